"""An element that shows a picture, with where it sits and whether it looks like furniture."""

import re
from dataclasses import dataclass

from selectolax.lexbor import LexborNode

from pagecover.page import vocabulary as v
from pagecover.page.candidates.addresses import is_svg, names_a_picture, size_in, usable
from pagecover.page.candidates.links import Links
from pagecover.page.candidates.markup import Element, named_as_stand_in, read_element
from pagecover.page.candidates.subject import PageSubject
from pagecover.page.candidates.teasers import Teasers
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
_DRAWING = 300  # pixels
_ADVERT_SIZES = {(300, 250), (336, 280), (300, 600), (160, 600), (728, 90), (970, 250), (320, 100)}
_ICON_CLASS = re.compile(r"smil(?:ie|ey)|emoji|emoticon|sprite|\bicon\b")
_RATIOS = {(16, 9), (4, 3), (3, 2)}  # given as a width and a height, they only reserve a shape
# Bootstrap's "w-25" and its like are percentages.
_UTILITY_WIDTH = re.compile(r"(?<!\S)(?:w|size)-(?!25|50|75)([1-9]\d?)(?!\S)")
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
    def __init__(
        self,
        layout: Layout,
        links: Links,
        subject: PageSubject,
        known: dict[int, Element],
        svg: bool,
    ) -> None:
        """`known` has what some nodes show, by their id."""
        self._layout, self._links, self._subject = layout, links, subject
        self._known, self._svg = known, svg
        self._teasers = Teasers(layout, links)

    def observe(self, node: LexborNode, order: int, prose: int, chosen: bool) -> Occurrence | None:
        layout = self._layout
        roles, href, joins = layout.context(node)
        svg = self._svg and not roles & (FURNITURE | v.ICON)
        element = self._known.get(node.mem_id)
        element = element or read_element(node, self._links.base, chosen=chosen, svg=svg)
        if element is None:
            return None
        identity = element.identity
        link = self._links.kind(href, identity.name) if href else ""
        width, height = _size(element)
        is_thumbnail = min(width or 0, height or _THUMBNAIL) < _THUMBNAIL
        enlarged = href if href and is_thumbnail and _is_picture(href) else None
        if enlarged and width and not roles & _NOT_A_SCENE:
            width, height = size_in(enlarged)
        text = (element.attributes.get("alt") or element.attributes.get("title") or "")[:300]
        alt = words(text) if text else set()
        named, alt_names = v.file_meaning(identity.name), self._subject.furniture_in(text, alt)

        outside = layout.levels_outside(DomContext(roles, href, joins))
        if not link:
            roles = _settled(roles, outside)
        is_set_apart = roles & v.FIGURE or (roles & v.LEAD and not link)
        if (element.width, element.height) in _ADVERT_SIZES and not is_set_apart:
            roles |= v.ADVERT
        if folder := _FOLDER.search(identity.folder):
            named, roles = named | _FOLDERS[folder[1]], roles | _FOLDERS[folder[1]]
        if roles & v.FIGURE or (width or 0) >= _LARGE:  # a photograph of a flag, or of the stars
            named, alt_names = named & ~v.ICON, alt_names & ~v.ICON
        elif ".jp" not in element.address and (roles & v.SHARING or _is_called_icon(element)):
            named |= v.ICON
        if roles & v.PORTRAIT and not link and alt and telling(alt) == self._subject.title:
            roles &= ~v.PORTRAIT  # the page is about this person

        context = DomContext(roles, href, joins)
        occurrence = Occurrence(
            element, context, order, prose, outside,
            width, height, link, named, alt, alt_names, enlarged,
        )  # fmt: skip
        occurrence.plausible = not self._is_furniture(occurrence)
        may_be_teaser = not href and (roles & v.CARD or not roles & v.FIGURE)
        if may_be_teaser and (occurrence.plausible or roles & v.LEAD):
            is_late = not roles & v.FIGURE and layout.is_after_prose(prose)
            occurrence.link = "page" if self._teasers.holds(node, is_late) else ""
            is_boxed = is_late and (roles & v.PROMOTION or layout.is_outside_main(context))
            occurrence.plausible &= not (occurrence.link or is_boxed)
        return None if svg and is_svg(element.address) and _is_svg_icon(occurrence) else occurrence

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


def _settled(roles: int, outside: int) -> int:
    """Without those that other names around an unlinked picture explain."""
    if roles & v.LEAD:  # as in "hero ads-after", or an infobox in an <aside>
        roles &= ~(v.ADVERT | (0 if outside or not roles & v.FIGURE else v.SIDEBAR))
    if roles & (v.LEAD | v.ITEM) and not roles & v.PROMOTION:  # a click opens it in a pop-up
        roles &= ~v.OVERLAY
    if roles & v.GALLERY:  # a script reveals the slides, and "slider-nav" turns them
        roles &= ~(v.HIDDEN | (v.MENU if roles & v.ITEM else 0))
    return roles


def _is_called_icon(element: Element) -> bool:
    """By its own class. Those around it may only tell of a button or a loader."""
    return bool(_ICON_CLASS.search((element.attributes.get("class") or "")[:300].lower()))


def _is_svg_icon(drawing: Occurrence) -> bool:
    """An SVG file is drawn at any size, so only the page can say that it is no icon."""
    if not drawing.plausible or drawing.outside or drawing.named & (v.DECORATION | v.GENERIC):
        return True
    is_set_apart = drawing.context.roles & (v.FIGURE | v.LEAD) or len(drawing.alt) > 2
    return drawing.width < _DRAWING if drawing.width else not is_set_apart


def _stands_in(address: str, named: int) -> bool:
    """A script would swap it for a picture that the markup does not name."""
    return bool(named & v.GENERIC or ".gif" in address) and named_as_stand_in(address)


def _is_picture(href: str) -> bool:
    """A wiki's "File:Pears.jpg" is a page, and so is "share/url=https://..."."""
    path = href.partition("?")[0]
    name = path.rpartition("/")[2]
    return names_a_picture(name) and ":" not in name and "=http" not in path and usable(href)


def _utility_width(element: Element) -> int | None:
    """Tailwind's classes state a size in quarters of a rem, on a picture or on its frame."""
    names = element.attributes.get("class") or ""
    if "-full" in names and (frame := element.node.parent):
        names = frame.attrs.sget("class")
    if "-" in names and ":w-" not in names and (found := _UTILITY_WIDTH.search(names)):
        return 4 * int(found[1])
    return None


def _size(element: Element) -> tuple[int | None, int | None]:
    """As laid out, or else as offered. Lazy loaders lay their stand-ins out at one pixel."""
    is_ratio = (element.width, element.height) in _RATIOS
    if element.width and element.width > 1 and not is_ratio:
        return element.width, element.height
    if side := _utility_width(element):
        return side, None
    width, height = size_in(element.address)
    if (widest := element.widest()) > (width or 0):
        return widest, height * widest // width if width and height else None
    if width or height or element.is_lazy or is_ratio:
        return width, height
    return element.width, element.height
