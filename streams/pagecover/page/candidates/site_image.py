"""The logo or default card that a page offers for its whole site."""

from collections.abc import Iterator

from pagecover import urls
from pagecover.page import vocabulary as v
from pagecover.page.candidates.declarations import logos
from pagecover.page.candidates.links import Links
from pagecover.page.candidates.markup import read_element
from pagecover.page.layout import Layout
from pagecover.page.metadata import Metadata

_MAX_ELEMENTS = 8  # a logo is among the first pictures of a page
_NOT_THE_SITES = v.ADVERT | v.PROMOTION | v.TEASER | v.OVERLAY | v.SHARING | v.FOOTER


def site_image_url(default_card: str | None, page: Metadata, layout: Layout) -> str | None:
    """`default_card` is a declared picture that the ranking takes for the site's."""
    for address in _offered(default_card, page, layout):
        if url := urls.absolute(address, page.base):
            return urls.without_credentials(url)
    return None


def _offered(default_card: str | None, page: Metadata, layout: Layout) -> Iterator[str]:
    if default_card:
        yield default_card
    yield from logos(page)
    links = Links(page.url, page.base, None)
    for node, _ in layout.elements[: min(layout.start or _MAX_ELEMENTS, _MAX_ELEMENTS)]:
        roles, href, _ = layout.context(node)
        if roles & _NOT_THE_SITES:
            continue
        link = links.kind(href, "") if href else ""
        is_logo = roles & v.LOGO or (link == "home" and not roles & v.ICON)
        is_logo = is_logo or v.meaning(node.attrs.sget("src")[-80:]) & v.LOGO
        if is_logo and link in ("home", "") and (logo := read_element(node, page.base, svg=True)):
            yield logo.address
