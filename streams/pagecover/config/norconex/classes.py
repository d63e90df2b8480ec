"""The classes that a block may name, and the defaults that each brings."""

from typing import Any

from pagecover.config.section import fold

_V4_DEFAULTS: dict[str, Any] = {
    "strategy": "first",
    "minDimensions": "400x400",
    "imageCacheSize": 200,
    "storages": ["URL"],
    "obeyRobots": False,
    "siteMemory": False,
}
IMAGE_DEFAULTS = {
    "FeaturedImageResolver": _V4_DEFAULTS,
    "FeaturedImageProcessor": _V4_DEFAULTS
    | {
        "imageCacheSize": 1000,
        "storageUrlField": "collector.featured-image-url",
        "storageInlineField": "collector.featured-image-inline",
        "storageDiskField": "collector.featured-image-path",
    },
}
RECRAWL_CLASS = "GenericRecrawlableResolver"


def simple_name(name: object) -> object:
    """A class may be named with its package, and in any case."""
    if not isinstance(name, str):
        return name
    simple = name.strip().rpartition(".")[2]
    known = (known for known in (*IMAGE_DEFAULTS, RECRAWL_CLASS) if fold(known) == fold(simple))
    return next(known, name)
