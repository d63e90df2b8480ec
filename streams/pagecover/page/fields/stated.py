"""What a page states in its metadata, without what its templates have failed to fill."""

import re
from collections.abc import Callable, Iterable, Iterator

from pagecover.page.layout import Layout
from pagecover.page.metadata import Metadata, item_value

# Scripts without spaces set a bare dash or underscore. The look-ahead makes the search quick.
SEPARATOR = re.compile(
    r"(?=[ |｜_-])(?: (?:[-–—|·•»«›/~:>]|::|--|//|>>) | ?[|｜] ?"
    r"|(?<=[\u2e80-\uffff])[-_]|[-_](?=[\u2e80-\uffff]))"
)
PLACEHOLDER = re.compile(
    r"\{\{[^{}]{1,200}\}\}\}?|\{%[^{}]{1,200}%\}|[$#]\{[^{}]{1,200}\}|<%=?[^<>]{1,200}%>"
    r"|%%\w{1,50}%%|%[a-zA-Z_]{4,50}%|\[[a-z-]{3,20}:[a-z_:-]{3,60}\]|\[object Object\]"
    r"|\{[a-z]{2,20}[._][\w.]{2,50}\}|__[A-Z_]{4,50}__"
)
_NOTHING = frozenset({"undefined", "null", "None", "NaN", "%s"})
_SIGNS = ("{", "%", "[", "__", *_NOTHING)


def first(read: Callable[[object], str | None], values: Iterable[object]) -> str | None:
    return next(filter(None, map(read, filter(None, values))), None)


def stated(page: Metadata, layout: Layout, metas: Iterable[str], key: str) -> Iterator[object]:
    """Meta tags, then a schema.org property as JSON-LD and as microdata."""
    yield from map(page.meta.get, metas)
    yield from page.graph.about(key)
    yield from map(item_value, layout.own(page.items.get(key.lower(), [])))


def may_be_unfilled(text: str) -> bool:
    """A quick test, to spare the slow ones."""
    return any(map(text.__contains__, _SIGNS))


def filled(text: str | None, page: Metadata) -> str | None:
    """None for `{{ title }}` or `undefined | Shop`. A page that shows code may discuss either."""
    if not text or text in _NOTHING:
        return None
    if not may_be_unfilled(text):
        return text
    if not PLACEHOLDER.search(text) and _NOTHING.isdisjoint(SEPARATOR.split(text)):
        return text
    is_told = all(
        any(map(str.isalnum, PLACEHOLDER.sub("", part))) for part in SEPARATOR.split(text)
    )
    return text if is_told and page.tree.css_first("code, pre") else None
