"""An https page's http pictures, which a browser asks for over https."""

import re

from pagecover.page.model import Candidate, Variant

# Not an IP address, which browsers leave alone, nor a port, which speaks only one of the two.
_UPGRADABLE = re.compile(r"http://(?![\d.]+/)[^/:]+/")


def upgrade(candidate: Candidate) -> None:
    """Each http address stays as the next to try, since some hosts still have no https."""
    variants: dict[str, Variant] = {}
    for variant in candidate.variants:
        if _UPGRADABLE.match(variant.url):
            secure = variant.url.replace("http", "https", 1)
            variants.setdefault(secure, variant._replace(url=secure))
        variants.setdefault(variant.url, variant)
    candidate.variants = list(variants.values())
