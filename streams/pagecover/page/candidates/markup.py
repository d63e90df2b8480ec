"""Every way in which an element shows a picture."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import srcset
from selectolax.lexbor import LexborNode

from pagecover.page import referrer
from pagecover.page.candidates.addresses import (
    Identity,
    identify,
    is_inline,
    is_svg,
    names_a_picture,
    size_in,
    usable,
)
from pagecover.page.metadata import Attributes
from pagecover.page.model import Candidate, Variant
from pagecover.page.text import clean, words

# Elements that show a picture. A new kind is one more entry.
ELEMENTS = (
    "img, amp-img, video, [style*='url(' i], [data-bg], section[data-background], "
    "div:is([data-background], [data-background-image], [data-image-src], [data-src])"
)
# Each entry slows the search of every page, so these are sought on AMP pages alone.
AMP_ELEMENTS = f"{ELEMENTS}, amp-anim, amp-story, amp-video"
# The deep search gives this attribute to its finds, so that one selector places them all.
MARK = "data-pagecover"
PLACED_ELEMENTS = f"{AMP_ELEMENTS}, [{MARK}]"
# Lazy loaders each have their own attribute, and put a stand-in in `src` meanwhile.
_LAZY = re.compile(r".*lazy.*src|data-(?:src|cfsrc|actualsrc|original|lazy|lazyload|echo|bg)")
# These may also hold another picture or a link, so they count only when `src` has no picture.
_PERHAPS_LAZY = re.compile(
    r"(?!.*(?:fallback|error|hover|placeholder))"
    r"(?:.*src|file$|data-(?:background|image|img|url|full))"
)
_POSTERS = {"video": "data-poster", "amp-story": "poster-portrait-src"}  # failing `poster`
_OWN = {"meta": "content", "link": "href", "a": "href", "object": "data", **_POSTERS}
_IMAGES = ("img", "amp-img", "amp-anim")
_NO_PICTURES = ("iframe", "script", "audio", "source", "amp-video", "amp-iframe", "html", "body")
_BACKGROUND = re.compile(
    r"""(?:background|--)[^;]{0,200}?url\(\s*+"""
    r"""(?:"([^"]*+)"|'([^']*+)'|([^)]*+))""",
    re.IGNORECASE,
)
_STAND_IN_WORDS = words("blank spacer pixel transparent placeholder lazy lazyload loading 1x1")
_STAND_IN_NAMES = words("grey gray none empty clear dummy px dot")
_LOOKS_LIKE_ADDRESS = re.compile(r"(?!<)\S*?(?:/|\.[a-zA-Z]{3})")
_JSON_STRING = re.compile(r'"([^"\s]*+)"')
_PIXELS = re.compile(r"\s*(\d{1,5})(?:\.\d*)?(?:px)?\s*")
_STYLED = re.compile(r"(?<![-\w])(width|height):\s*(\d{1,5})(?:\.\d*)?px")
_DESCRIPTOR = re.compile(r" (\d{1,5})w")
MAX_SRCSET = 16_000  # characters
MAX_SRCSETS = 4
SMALLEST_INLINE = 200  # characters: a shorter data URI is a spacer


@dataclass(slots=True)
class Element:
    """One element that shows a picture. Its source sets are parsed only if it is a finalist."""

    node: LexborNode
    source: str
    attributes: Attributes
    addresses: list[str]
    srcsets: list[str]
    address: str  # any one of them all
    identity: Identity
    width: int | None  # as laid out
    height: int | None

    @property
    def is_lazy(self) -> bool:
        return self.address != (self.attributes.get("src") or "").strip()

    def widest(self) -> int:
        """The greatest width on offer, or 0."""
        offered = _DESCRIPTOR.findall(" ".join(self.srcsets)) if self.srcsets else ()
        return max(map(int, offered), default=0)

    def variants(self, densest_first: bool = False, brief: bool = False) -> Iterator[Variant]:
        texts = list(dict.fromkeys(self.srcsets))[: 1 if brief and self.addresses else MAX_SRCSETS]
        offered = [entry for text in texts for entry in srcset.parse(text)]
        if densest_first:  # without a width, only "2x" tells that an address is the larger
            dense = [entry for entry in offered if (entry.density or 1) > 1 and usable(entry.url)]
            for entry in sorted(dense, key=lambda entry: -(entry.density or 1)):
                yield self._variant(entry.url, None, entry.density or 1)
        widths = {entry.url: entry.width for entry in offered if entry.width}
        for address in self.addresses:
            # Beside a set of widths, the laid-out size says little about the file in `src`.
            yield self._variant(address, widths.get(address), 0 if widths else 1)
        named_so = offered and named_as_stand_in(self.address)
        for entry in offered:
            stands_in = is_inline(entry.url) or (named_as_stand_in(entry.url) and not named_so)
            if usable(entry.url) and not stands_in:
                yield self._variant(entry.url, entry.width, entry.density or 1)

    def caption(self) -> str | None:
        """The caption of the figure that holds the element."""
        node = self.node.parent
        for _ in range(4):
            if node is None:
                break
            if node.tag == "figure" or "caption" in (node.attributes.get("class") or ""):
                return (node.css_first("figcaption") or node).text_lexbor().strip()
            node = node.parent
        return None

    def candidate(self, variants: list[Variant], score: float) -> Candidate:
        alt, title, names = (clean(self.attributes.get(key)) for key in ("alt", "title", "class"))
        found = Candidate(variants, self.source, score, False, alt, title, names)
        found.referrer_policy = referrer.from_attribute(self.attributes.get("referrerpolicy"))
        return found

    def _variant(self, address: str, offered: int | None, density: float) -> Variant:
        width, height = size_in(address)
        if offered and offered < 100_000 and not (width and width < offered):
            return Variant(address, offered, height if width == offered else None)
        if width or height or not self.width or not 0 < density < 10:
            return Variant(address, width, height)
        height = int(self.height * density) if self.height else None
        return Variant(address, int(self.width * density), height)


def element_of(
    node: LexborNode, source: str, addresses: list[str], base: str, srcsets: Iterable[str] = ()
) -> Element:
    """For a node whose picture was found elsewhere than in its usual attributes."""
    attributes, first = node.attributes, addresses[0]
    identity, size = identify(first, base), _laid_out(attributes)
    return Element(node, source, attributes, addresses, [*srcsets], first, identity, *size)


def read_element(
    node: LexborNode, base: str, *, chosen: bool = False, svg: bool = False
) -> Element | None:
    """What `node` shows, if anything. An element that the user has `chosen` may have any tag.

    An `svg` file counts only if the element offers no bitmap, as it is often a stand-in.
    """
    tag, attributes = node.tag or "", node.attributes
    if tag in _NO_PICTURES and not chosen and "poster" not in attributes:
        return None
    own = attributes.get("poster") or attributes.get(_OWN.get(tag, "src"))
    own = own.strip() if own and (tag != "a" or (chosen and names_a_picture(own))) else ""
    is_waiting = not own or is_inline(own) or "lazy" in (attributes.get("class") or "")
    is_waiting = is_waiting or named_as_stand_in(own)
    lazy, srcsets = _deferred(attributes, is_waiting)
    if tag in _IMAGES:
        source = tag
        srcsets += _sources(node.parent)
        if is_waiting and not (lazy or srcsets):
            lazy = _in_json_attribute(attributes, base)
    elif tag == "picture" and (image := node.css_first("img")):
        return read_element(image, base)
    elif tag in _POSTERS or "poster" in attributes:
        source, lazy = "poster", []
    elif own:
        source = tag
    else:
        source = "background"
        own = background_in(attributes.get("style") or "")
    addresses = [address for address in lazy if usable(address)]
    address = addresses[0] if addresses else None  # `src` may be a small preview of it
    if usable(own) and not _stands_in(own, addresses, srcsets, base):
        addresses.insert(0, own)
    address = address or (addresses[0] if addresses else _first_of(srcsets))
    if not address:
        drawings = [each for each in (*lazy, own) if is_svg(each)] if svg and tag in _IMAGES else []
        return element_of(node, source, drawings[:1], base) if drawings else None
    identity = identify(address, base)
    return Element(
        node, source, attributes, addresses, srcsets, address, identity, *_laid_out(attributes)
    )


def background_in(declarations: str) -> str:
    """The address of the background that these CSS declarations give, or an empty string."""
    found = _BACKGROUND.search(declarations)
    return (found[1] or found[2] or found[3] or "").strip() if found else ""


def addresses_in_json(text: str, base: str) -> list[str]:
    """Those of the first picture that it names. They may be keys as well as values."""
    strings = (each.replace(r"\/", "/") for each in _JSON_STRING.findall(text, 0, MAX_SRCSET))
    strings = (each.replace(r"\u0026", "&") for each in strings if each.startswith(("http", "/")))
    found = list(islice((each for each in strings if names_a_picture(each) and usable(each)), 8))
    keys = [identify(address, base).key for address in found]
    return [address for address, key in zip(found, keys, strict=True) if key == keys[0]]


def _in_json_attribute(attributes: Attributes, base: str) -> list[str]:
    texts = (value for value in attributes.values() if value and value[0] in "{[")
    return next(filter(None, (addresses_in_json(text, base) for text in texts)), [])


def _deferred(attributes: Attributes, is_waiting: bool = False) -> tuple[list[str], list[str]]:
    """The addresses that a script would load, and the source sets."""
    lazy: list[str] = []
    perhaps: list[str] = []
    srcsets = []
    for name, value in attributes.items():
        if not value or name == "src" or not ("src" in name or name.startswith(("data-", "file"))):
            continue
        if value[0] in "{[":
            continue
        if "srcset" in name or (value[-1] == "w" and _DESCRIPTOR.search(value)):
            if value := value.partition(", ")[2] if value.startswith("data:") else value:
                srcsets.append(_capped(value))
            continue
        sure = _LAZY.fullmatch(name[:60])
        if sure or (is_waiting and _PERHAPS_LAZY.match(name[:60])):
            value = value[4:].rstrip(") ") if value.startswith("url(") else value.strip()
            if _LOOKS_LIKE_ADDRESS.match(value):
                (lazy if sure else perhaps).append(value.strip("'\""))
    return (lazy or perhaps)[:4], srcsets


def _sources(parent: LexborNode | None) -> list[str]:
    """The source sets of the <picture> around an image."""
    if parent is None or parent.tag != "picture":
        return []
    found = []
    child = parent.first_child
    for _ in range(40):
        if child is None:
            break
        if child.tag == "source":
            found += _deferred(child.attributes)[1]
        child = child.next
    return found


def _capped(text: str) -> str:
    return text if len(text) <= MAX_SRCSET else text[:MAX_SRCSET].rpartition(",")[0]


def _first_of(srcsets: list[str]) -> str | None:
    starts = (start.rstrip(",") for text in srcsets for start in text.split(None, 1)[:1])
    return next(filter(usable, starts), None)


def _stands_in(own: str, lazy: list[str], srcsets: list[str], base: str) -> bool:
    if is_inline(own):
        return bool(lazy or srcsets) or len(own) < SMALLEST_INLINE
    if lazy and own not in lazy:
        name = identify(own, base).name
        return all(identify(address, base).name != name for address in lazy)
    return bool(srcsets) and own not in srcsets[0] and bool(named_as_stand_in(own))


def named_as_stand_in(address: str) -> bool:
    stem = address[address.rfind("/") + 1 :][:200].partition(".")[0].lower()
    parts = stem.replace("_", "-").split("-")
    return stem in _STAND_IN_NAMES or not _STAND_IN_WORDS.isdisjoint(parts)


def _laid_out(attributes: Attributes) -> tuple[int | None, int | None]:
    width, height = pixels(attributes.get("width")), pixels(attributes.get("height"))
    if not width and "px" in (style := attributes.get("style") or ""):
        styled = dict(_STYLED.findall(style))
        return pixels(styled.get("width")), height or pixels(styled.get("height"))
    return width, height


def pixels(value: object) -> int | None:
    match = _PIXELS.fullmatch(str(value)) if value and isinstance(value, str | int) else None
    return int(match[1]) or None if match else None
