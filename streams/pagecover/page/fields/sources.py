"""A document's text fields. For each, the sources are in order of trust and the first wins."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser

from pagecover.page.candidates.links import Links
from pagecover.page.fields.addresses import canonical_url, icon_url, video_url
from pagecover.page.fields.author import author
from pagecover.page.fields.excerpt import excerpt
from pagecover.page.fields.nearby import Nearby
from pagecover.page.fields.published import PageDates
from pagecover.page.fields.site import Site
from pagecover.page.fields.stated import filled, first, stated
from pagecover.page.fields.title import read_title
from pagecover.page.layout import Layout
from pagecover.page.metadata import Metadata, item_value
from pagecover.page.model import TextFields
from pagecover.page.text import without_tags

_DESCRIPTION = ("og:description", "description", "twitter:description", "dc.description")
_LANGUAGE = ("content-language", "og:locale", "language", "dc.language")
_LANGUAGE_TAG = re.compile(
    r"([a-z]{2,3})(?:-([a-z]{4}))?(?:-([a-z]{2}|\d{3}))?(?=$|[-,; .])", re.ASCII
)


def read_fields(tree: LexborHTMLParser, page: Metadata, layout: Layout) -> TextFields:
    canonical = canonical_url(page)
    links = Links(page.url, page.base, canonical)
    site = Site(page, links.host.partition(":")[0])
    language = first(_language, _languages(tree, page))
    title = read_title(page, layout, site, links)
    nearby = Nearby(page, layout, links, title.heading)
    dates = PageDates(page, layout, links, nearby, language or "")
    descriptions = stated(page, layout, _DESCRIPTION, "description")
    return TextFields(
        title=title.text,
        description=first(lambda value: filled(without_tags(value), page), descriptions),
        canonical_url=canonical,
        language=language,
        site_name=site.name,
        author=author(page, layout, nearby, site),
        published_at=dates.published(),
        modified_at=dates.modified(),
        excerpt=excerpt(page, layout, nearby),
        icon_url=icon_url(page),
        video_url=video_url(page, layout),
    )


def _languages(tree: LexborHTMLParser, page: Metadata) -> Iterator[object]:
    if tree.root:
        yield from map(tree.root.attrs.get, ("lang", "xml:lang"))
    yield from map(page.meta.get, _LANGUAGE)
    yield from page.graph.about("inLanguage")
    yield from map(item_value, page.items.get("inlanguage", [])[:1])


def _language(value: object) -> str | None:
    """BCP 47, in its usual case: en_us gives en-US."""
    text = value.strip()[:40].lower().replace("_", "-") if isinstance(value, str) else ""
    if not (match := _LANGUAGE_TAG.match(text)) or match[1] == "und":
        return None
    language, script, region = match.groups("")
    return "-".join(filter(None, (language, script.title(), region.upper())))
