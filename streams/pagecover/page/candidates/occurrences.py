"""An element that shows a picture, with where it sits and whether it looks like furniture."""

import re
from dataclasses import dataclass

from selectolax.lexbor import LexborNode

from pagecover.page import vocabulary as v
from pagecover.page.candidates.addresses import names_a_picture, size_in, usable
from pagecover.page.candidates.links import Links
from pagecover.page.candidates.markup import Element, named_as_stand_in, read_element
from pagecover.page.candidates.subject import PageSubject
from pagecover.page.layout import DomContext, Layout
from pagecover.page.text import telling, words

SMALL = 150  # pixels
FURNITURE = (
    v.LOGO | v.PORTRAIT | v.ADVERT | v.TEASER | v.MENU | v.FOOTER | v.SIDEBAR | v.OVERLAY | v.HIDDEN
) | v.COMMENT
_NOT_A_SCENE = v.LOGO | v.ICON | v.PORTRAIT
_THUMBNAIL = 200
_BANNER = 4.5  # times as wide as high
_LARGE = 400  # pixels: an icon is not laid out so wide
_ADVERT_SIZES = {(300, 250), (336, 280), (300, 600), (160, 600), (728, 90), (970, 250), (320, 100)}
_FOLDERS = {
    **dict.fromkeys(("ads", "adverts", "advertising", "sponsors"), v.ADVERT),
    **dict.fromkeys(("avatar", "avatars"), v.PORTRAIT),
    **dict.fromkeys(("emoji", "emojis", "emoticons", "smilies", "smileys"), v.ICON),
}
_FOLDER = re.compile(rf"/({'|'.join(_FOLDERS)})(?:/|$)")


@dataclass(slots=True)
class Occurrence:
    element: Element
    context: DomContext
    order: int  # 0 for the first element after the headline, and negative before it
    prose: int  # characters of prose between the headline and the element
    outside: int  # levels outside the story
    width: int | None
    height: int | None
    link: str  # see `Links.kind`
    named: int  # what the file's name says, as flags of `vocabulary`
    alt: set[str]  # the words of its alternative text
    alt_names: int  # the furniture that they name
    enlarged: str | None  # the picture that it links to, if it may be a thumbnail of that
    plausible: bool = False  # nothing marks it as furniture


class OccurrenceReader:
    def __init__(self, layout: Layout, links: Links, subject: PageSubject) -> None:
        self._layout, self._links, self._subject = layout, links, subject
        self._card_links: dict[int, str] = {}  # so that a long text is read only once

    def observe(self, node: LexborNode, order: int, prose: int, chosen: bool) -> Occurrence | None:
        element = read_element(node, self._links.base, chosen=chosen)
        if element is None:
            return None
        layout, identity = self._layout, element.identity
        roles, href, joins = layout.context(node)
        link = self._links.kind(href, identity.name) if href else ""
        width, height = _size(element)
        enlarged = href if href and (width or 0) < _THUMBNAIL and _is_picture(href) else None
        if enlarged and width and not roles & _NOT_A_SCENE:
            width, height = size_in(enlarged)
        text = (element.attributes.get("alt") or element.attributes.get("title") or "")[:300]
        alt = words(text) if text else set()
        named, alt_names = v.meaning(identity.name), self._subject.furniture_in(text, alt)

        if roles & v.LEAD and not link:  # as in "hero ads-after": no advert itself
            roles &= ~(v.ADVERT | (v.OVERLAY if roles & v.FIGURE else 0))
        elif (element.width, element.height) in _ADVERT_SIZES and not roles & v.FIGURE:
            roles |= v.ADVERT
        if folder := _FOLDER.search(identity.folder):
            named, roles = named | _FOLDERS[folder[1]], roles | _FOLDERS[folder[1]]
        if roles & v.FIGURE or (width or 0) >= _LARGE:  # a photograph of a flag, or of the stars
            named, alt_names = named & ~v.ICON, alt_names & ~v.ICON
        elif roles & v.SHARING and ".jp" not in element.address:
            named |= v.ICON
        if roles & v.PORTRAIT and not link and alt and telling(alt) == self._subject.title:
            roles &= ~v.PORTRAIT  # the page is about this person

        context = DomContext(roles, href, joins)
        occurrence = Occurrence(
            element, context, order, prose, layout.levels_outside(context),
            width, height, link, named, alt, alt_names, enlarged,
        )  # fmt: skip
        occurrence.plausible = not self._is_furniture(occurrence)
        if (
            occurrence.plausible
            and not href
            and not roles & v.FIGURE
            and layout.is_after_prose(prose)
        ):
            occurrence.link = self._link_beside(node)
            is_boxed = roles & v.PROMOTION or layout.is_outside_main(context)
            occurrence.plausible = not (occurrence.link or is_boxed)
        return occurrence

    def _is_furniture(self, occurrence: Occurrence) -> bool:
        context, width, height = occurrence.context, occurrence.width, occurrence.height
        if (
            occurrence.link
            or context.roles & FURNITURE
            or min(width or SMALL, height or SMALL) < SMALL
        ):
            return True
        if (occurrence.named | occurrence.alt_names) & _NOT_A_SCENE:
            return True
        if occurrence.order < 0:  # perhaps the site's masthead
            is_site = occurrence.alt and occurrence.alt <= self._subject.site
            is_banner = width and height and width > _BANNER * height
            if (is_banner and not context.roles & v.LEAD) or is_site:
                return True
            in_header = context.roles & (v.HEADER | v.LEAD | v.FIGURE) == v.HEADER
            if in_header and self._layout.is_outside_main(context):
                return True
        return _stands_in(occurrence.element.address, occurrence.named)

    def _link_beside(self, node: LexborNode) -> str:
        """A teaser often links its title and not its picture."""
        card = node.parent
        for _ in range(3):
            if card is None or card.tag == "body" or self._layout.holds_content(card):
                break
            if card.mem_id not in self._card_links and (text := card.text(strip=True)):
                kind = self._links.kind(_title_link(card, text), "")
                self._card_links[card.mem_id] = kind if kind == "page" else ""
            if card.mem_id in self._card_links:
                return self._card_links[card.mem_id]
            card = card.parent
        return ""


def _title_link(card: LexborNode, text: str) -> str:
    """Where a short card's heading, or most of its text, leads. "#" for nowhere."""
    anchor = card.css_first("a[href]") if len(text) < 500 else None
    if anchor is None or anchor.parent is None:
        return "#"
    is_title = anchor.parent.tag in ("h2", "h3", "h4") or 2 * len(anchor.text()) > len(text)
    return (is_title and anchor.attrs.get("href")) or "#"


def _stands_in(address: str, named: int) -> bool:
    """A script would swap it for a picture that the markup does not name."""
    return bool(named & v.GENERIC or ".gif" in address) and named_as_stand_in(address)


def _is_picture(href: str) -> bool:
    """A wiki's "File:Pears.jpg" is a page, and so is "share/url=https://..."."""
    path = href.partition("?")[0]
    name = path.rpartition("/")[2]
    return names_a_picture(name) and ":" not in name and "=http" not in path and usable(href)


def _size(element: Element) -> tuple[int | None, int | None]:
    """As laid out, or else as offered. Lazy loaders lay their stand-ins out at one pixel."""
    if element.width and element.width > 1:
        return element.width, element.height
    width, height = size_in(element.address)
    if (widest := element.widest()) > (width or 0):
        return widest, height * widest // width if width and height else None
    if width or height or element.is_lazy:
        return width, height
    return element.width, element.height
