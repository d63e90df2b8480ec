"""What the markup says of a picture, as named facts that each lie between 0 and 1."""

import math
import re

from pagecover.page import vocabulary as v
from pagecover.page.candidates.addresses import is_inline, names_a_picture
from pagecover.page.candidates.declarations import PRELOAD
from pagecover.page.candidates.gathering import CandidateGroup
from pagecover.page.candidates.occurrences import FURNITURE, Occurrence
from pagecover.page.candidates.subject import PageSubject
from pagecover.page.layout import Layout
from pagecover.page.text import words

Facts = dict[str, float]
_MODEST = 260  # pixels

_AROUND = {
    v.LEAD: "marked as the lead",
    v.ITEM: "marked as the product or dish",
    v.FIGURE: "in a figure",
    v.GALLERY: "in a gallery",
    v.THUMBNAIL: "among thumbnails",
    v.LOGO: "marked as a logo",
    v.ICON: "marked as an icon",
    v.PORTRAIT: "marked as a portrait",
    v.ADVERT: "in an advert",
    v.PROMOTION: "in a promotion",
    v.TEASER: "among other stories",
    v.CARD: "in a card",
    v.MENU: "in a menu",
    v.SIDEBAR: "in a sidebar",
    v.FOOTER: "in a footer",
    v.COMMENT: "in a comment",
    v.OVERLAY: "in a pop-up",
    v.HIDDEN: "hidden",
}
_NAMED = {
    v.LEAD: "named as the lead",
    v.LOGO: "named as a logo",
    v.ICON: "named as an icon",
    v.PORTRAIT: "named as a portrait",
    v.ADVERT | v.PROMOTION: "named as an advert",
    v.DECORATION: "named as decoration",
    v.GENERIC: "named as a default",
}
_LINKS = {
    "home": "links home",
    "viewer": "links to a picture page",
    "page": "links to another page",
    "site": "links to another site",
}
_SOURCES = {
    "background": "a background",
    "style": "a background in a style block",
    "attribute": "named in an element's data",
    "youtube": "a video's still",
}
THEME_FOLDER = re.compile(r"/(?:themes?|templates?|skins?|plugins|icons?|logos?|avatars?)(?:/|$)")
SHELL = 200  # characters of prose; with fewer, scripts may be what fills the page
_LISTED = 4  # linked pictures in a row make a listing


class MarkupEvidence:
    def __init__(
        self,
        pictures: list[CandidateGroup],
        layout: Layout,
        subject: PageSubject,
        is_dated: bool,
        emphasis: dict[str, Facts],
    ) -> None:
        self._layout, self._subject, self._emphasis = layout, subject, emphasis
        shown = [occurrence for picture in pictures if (occurrence := picture.occurrence)]
        shown.sort(key=lambda occurrence: occurrence.order)
        self._order = _order_facts(shown)
        if not layout.around_story("article") and (not is_dated or layout.is_one_of_many()):
            self._order |= _listing_facts(shown, layout)

    def facts(self, picture: CandidateGroup) -> Facts:
        occurrence = picture.occurrence
        if occurrence is None:
            return self._unshown(picture) if picture.hints else {}
        facts: Facts = {"shown": 1}
        self._position(occurrence, facts)
        _size(occurrence, facts)
        facts |= self._emphasis.get(picture.identity.key, {})
        element = occurrence.element
        attributes = element.attributes
        roles = occurrence.context.roles
        for flag, name in _AROUND.items() if roles else ():
            if roles & flag:
                facts[name] = 1
        if "heads a listing" in facts:
            facts.pop(_AROUND[v.CARD], None)
        elif occurrence.link:
            facts[_LINKS[occurrence.link]] = 1
        alt = occurrence.alt
        facts |= self._naming(picture, occurrence.named)
        if alt:
            facts["alt is like the title"] = self._subject.likeness(alt)
        if occurrence.alt_names:
            facts["alt names furniture"] = 1
        elif alt and alt <= self._subject.site:
            facts["alt is the site's name"] = 1
        if element.source in _SOURCES:
            facts[_SOURCES[element.source]] = 1
        if element.srcsets:
            facts["offered in several sizes"] = 1
        hinted = {hint.source for hint in picture.hints}
        if hinted - {PRELOAD}:
            facts["named in the page's data"] = 1
        if PRELOAD in hinted or attributes.get("fetchpriority") == "high":
            facts["loaded first"] = 1
        if attributes.get("loading") == "lazy":
            facts["loaded last"] = 1
        if "wp-post-image" in (attributes.get("class") or "") and not occurrence.link:
            facts["a post's featured image"] = 1
        address = element.address[:500].lower()
        if address.startswith("data:"):
            facts["a data URI"] = 1
        elif ".svg" in address:
            facts["an SVG"] = 1
        elif ".gif" in address:
            facts["a GIF"] = 1
        elif ".jp" in address:
            facts["a JPEG"] = 1
        elif "?" in address and not (
            alt or occurrence.width or "image" in address or names_a_picture(address)
        ):
            facts["like a visit counter"] = 1
        return facts

    def _unshown(self, picture: CandidateGroup) -> Facts:
        facts = self._naming(picture, v.file_meaning(picture.identity.name) & ~v.LEAD)
        if picture.hints[-1].source != PRELOAD:
            return facts | {"only in the page's data": 1}
        if self._layout.prose < SHELL:
            facts["preloaded by a page without text"] = 1
        return facts | {"only preloaded": 1}

    def _position(self, occurrence: Occurrence, facts: Facts) -> None:
        layout = self._layout
        facts |= self._order.get(id(occurrence), {})
        if occurrence.outside:
            facts["outside the story"] = min(1, occurrence.outside / 5)
            if occurrence.context.roles & v.HEADER:
                facts["in the site's header"] = 1
            is_boxed = occurrence.context.roles & (v.SIDEBAR | v.PROMOTION)
            if occurrence.order >= 0 and (is_boxed or layout.is_outside_main(occurrence.context)):
                facts["in a box beside the story"] = 1
        elif layout.beside_headline(occurrence.context):
            facts["beside the headline"] = 1
        if occurrence.order < 0:
            facts["before the headline"] = 1
        elif occurrence.prose > 0:
            facts["prose before it"] = min(1, math.log2(1 + occurrence.prose / 250) / 5)
            if layout.is_after_prose(occurrence.prose):
                facts["after the prose"] = 1

    def _naming(self, picture: CandidateGroup, named: int) -> Facts:
        identity = picture.identity
        named = self._subject.unexplained(named)
        facts: Facts = {name: 1 for flag, name in _NAMED.items() if named & flag} if named else {}
        if THEME_FOLDER.search(identity.folder):
            facts["in the theme's folder"] = 1
        facts["name is like the title"] = self._subject.likeness(words(identity.name[:200]))
        return facts


def _order_facts(occurrences: list[Occurrence]) -> dict[int, Facts]:
    """Each plausible picture's turn among the others, by the id of its occurrence."""
    found: dict[int, Facts] = {}
    earlier = 0  # pictures of some size in the story
    previous = None
    above: Facts = {}  # of the first picture of the last group above the headline
    plausible = [each for each in occurrences if each.plausible]
    # A rail of thumbnails stands beside the photograph that it enlarges, and is not ahead of it.
    for occurrence in [o for o in plausible if not o.context.roles & v.THUMBNAIL] or plausible:
        facts = found[id(occurrence)] = {}
        if previous and previous.context.joins == occurrence.context.joins:
            facts["follows a picture"] = 1
        elif occurrence.order < 0 and _takes_a_turn(occurrence):
            above = facts
        if occurrence.order >= 0 or not occurrence.outside:
            if earlier:
                facts["pictures before it"] = min(1, math.log2(1 + earlier) / 3)
            else:
                facts["first in the story"] = 1
        if _takes_a_turn(occurrence):
            earlier += occurrence.order >= 0 or not occurrence.outside
            previous = occurrence
    above["just above the headline"] = 1
    return found


def _takes_a_turn(occurrence: Occurrence) -> bool:
    """Small pictures, videos, inline previews and bare GIFs do not push the next one back."""
    if occurrence.element.source == "youtube" or is_inline(occurrence.element.address):
        return False
    if side := max(occurrence.width or 0, occurrence.height or 0):
        return side >= _MODEST
    return bool(occurrence.alt) or not occurrence.element.address.endswith(".gif")


def _listing_facts(occurrences: list[Occurrence], layout: Layout) -> dict[int, Facts]:
    """A listing has no picture but those of its items, so the first of them stand for it."""
    items = [
        occurrence
        for occurrence in occurrences
        if occurrence.order >= 0
        and occurrence.link == "page"
        and not occurrence.context.roles & FURNITURE
        and occurrence.outside <= 2
    ]
    if len(items) < _LISTED or items[0].prose > 400:
        return {}
    if items[0].prose and layout.has_section_before(items[0].order):  # as in "More stories"
        return {}
    if any(
        occurrence.plausible and -3 <= occurrence.order < items[0].order
        for occurrence in occurrences
    ):
        return {}
    return {id(item): {"heads a listing": 1 - turn / 8} for turn, item in enumerate(items[:3])}


def _size(occurrence: Occurrence, facts: Facts) -> None:
    width, height = occurrence.width, occurrence.height
    side = max(width or 0, height or 0)
    if side >= _MODEST:
        facts["large"] = min(1, math.log2(side / _MODEST) / 2)
    elif side:
        facts["tiny" if side < 120 else "small"] = 1
    if width and height and (width > 3.2 * height or height > 2.5 * width):
        facts["a strip"] = 1
