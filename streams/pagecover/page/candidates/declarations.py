"""Every way in which a page declares its picture."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple
from urllib.parse import unquote

from selectolax.lexbor import LexborNode

from pagecover.page.candidates.addresses import (
    Identity,
    identify,
    is_svg,
    names_a_picture,
    size_in,
    usable,
)
from pagecover.page.candidates.markup import pixels, read_element
from pagecover.page.candidates.subject import PageSubject
from pagecover.page.jsonld import is_beside, is_work_or_page, kind_of
from pagecover.page.layout import Layout
from pagecover.page.metadata import Metadata
from pagecover.page.model import Variant

MAX_OF_A_SOURCE = 6
_BARE_SITE = re.compile(r"(?:https?:)?//[^/?]*/?|/")
# Templates put the site's address before one that is absolute already.
_PREFIXED = re.compile(r"https?://[^/]+?(?=https?://)|(https?://[^/]+/)(?=\1)")
_IMAGE_PROPERTIES = (
    "image",
    "primaryImageOfPage",
    "thumbnailUrl",
    "thumbnail",
    "photo",
    "screenshot",
)
# Where the subject has no picture of its own, one of these parts stands for it.
_PARTS = ("mainEntity", "associatedMedia", "video", "mainEntityOfPage", "isVariantOf", "offers")


class Claim(NamedTuple):
    address: object
    width: object = None
    height: object = None
    alt: object = None


@dataclass(slots=True)
class Declaration:
    source: str
    first: bool  # the first picture that this source names
    identity: Identity
    variant: Variant
    alt: object


def _card(prefix: str, page: Metadata, _: Layout) -> Iterator[Claim]:
    """Open Graph and Twitter: each address is followed by its own properties."""
    found: list[dict[str, str]] = []
    for name, content in page.metas:
        if name.startswith(prefix):
            detail = name[len(prefix) :].lstrip(":")
            if detail in ("", "url", "secure_url", "src", "0"):
                if not found or found[-1]["address"].split(":")[-1] != content.split(":")[-1]:
                    found.append({"address": content})
                elif detail == "secure_url":
                    found[-1]["address"] = content
            elif found and detail in Claim._fields[1:]:
                found[-1][detail] = content
    return (Claim(**details) for details in found)


def _metas(names: tuple[str, ...], page: Metadata, _: Layout) -> Iterator[Claim]:
    return (Claim(page.meta[name]) for name in names if name in page.meta)


def _image_src(page: Metadata, _: Layout) -> Iterator[Claim]:
    return map(Claim, page.hrefs("image_src"))


def _preloads(page: Metadata, _: Layout) -> Iterator[Claim]:
    for link in page.links.get("preload", ()):
        if link.get("as") == "image":
            offered = (link.get("imagesrcset") or "").rpartition(", ")[2].split()
            yield Claim(link.get("href") or (offered and offered[0]))


def _json_ld(page: Metadata, _: Layout) -> Iterator[Claim]:
    graph = page.graph
    for subject in chain(graph.subjects, *map(graph.parts, _PARTS)):
        if kind_of(subject) == "imageobject" or names_a_picture(str(subject.get("contentUrl"))):
            return iter([_image_object(subject)])
        for key in _IMAGE_PROPERTIES:
            if images := graph.values(subject, key):
                return map(_image_object, images)
    # A photograph's own page describes the photograph and nothing else.
    photographs = (each for each in graph.entities if kind_of(each) == "imageobject")
    return (
        _image_object(each)
        for each in photographs
        if str(each.get("representativeOfPage")).lower() == "true"
        or not (graph.subjects or graph.is_referred_to(each))
    )


def _image_object(image: Any) -> Claim:
    if not isinstance(image, dict):
        return Claim(image)
    address = image.get("contentUrl") or image.get("url") or image.get("@id")
    if isinstance(address, list) and address:
        address = address[0]
    if isinstance(address, dict):  # in JSON-LD's expanded form
        address = address.get("@id") or address.get("@value")
    if isinstance(address, str) and "#" in address and address == image.get("@id"):
        address = None  # a reference to nothing
    return Claim(address, image.get("width"), image.get("height"), image.get("caption"))


def _microdata(page: Metadata, layout: Layout) -> Iterator[Claim]:
    nodes = (page.items.get(name.lower()) for name in (*_IMAGE_PROPERTIES, "associatedMedia"))
    for node in next(filter(None, nodes), [])[:20]:
        if _describes_page(node, layout):
            yield _item_image(node, page)


def _item_image(node: LexborNode, page: Metadata) -> Claim:
    if "itemscope" in node.attrs:
        node = node.css_first("[itemprop=url], [itemprop=contentUrl], img") or node
    shown = read_element(node, page.base, chosen=True, svg=True)
    return Claim(shown and shown.address)


def _describes_page(node: LexborNode, layout: Layout) -> bool:
    """Whether the item that a property belongs to is the page's subject."""
    scope = node.parent
    for _ in range(40):
        if scope is None or layout.holds_content(scope):
            return True
        if "itemscope" in scope.attributes:
            kind = (scope.attributes.get("itemtype") or "").rpartition("/")[2].lower()
            if kind != "imageobject":
                return node.tag in ("meta", "link") and not is_beside(kind)
        scope = scope.parent
    return False


_THUMBNAILS = (
    "thumbnail",
    "image",
    "schema:image",
    "parsely-image-url",
    "sailthru.image.full",
    "lp:image",
)
FOR_SHARING = ("og:image", "twitter:image", "json-ld")
PRELOAD = "preload"
HINTS = (PRELOAD, "page-data", "rdfa")  # sources that add to what the markup says of a picture
SOURCES: dict[str, Callable[[Metadata, Layout], Iterator[Claim]]] = {
    "og:image": partial(_card, "og:image"),
    "twitter:image": partial(_card, "twitter:image"),
    "json-ld": _json_ld,
    "microdata": _microdata,
    "image_src": _image_src,
    "meta": partial(_metas, _THUMBNAILS),
    PRELOAD: _preloads,
}


def declarations(page: Metadata, layout: Layout, svg: bool) -> Iterator[Declaration]:
    identities: dict[str, Identity] = {}  # sources mostly repeat one address
    for source, find in SOURCES.items():
        first = True
        for claim in islice(find(page, layout), MAX_OF_A_SOURCE):
            if address := _address(claim, svg and source in FOR_SHARING):
                if address not in identities:
                    identities[address] = identify(address, page.base)
                width, height = size_in(address)
                if not width and not height:
                    width, height = pixels(claim.width), pixels(claim.height)
                variant = Variant(address, width, height)
                yield Declaration(source, first, identities[address], variant, claim.alt)
                first = first and is_svg(address)


def logos(page: Metadata) -> Iterator[str]:
    """The addresses that the page gives for its publisher's logo."""
    return filter(None, map(_address, _logos(page)))


def _logos(page: Metadata) -> Iterator[Claim]:
    graph = page.graph
    for owner in chain(graph.parts("publisher"), graph.entities[:20]):
        if "logo" in owner:
            yield from map(_image_object, graph.values(owner, "logo"))
    for node in page.items.get("logo", [])[:3]:
        yield _item_image(node, page)
    yield Claim(page.meta.get("og:logo"))


def site_marks(page: Metadata, subject: PageSubject) -> list[Claim]:
    """The pictures that the page calls its site's logo or icon, or a picture of its owner."""
    graph = page.graph
    marks = []
    for entity in graph.subjects:
        name = entity.get("name")
        if not is_work_or_page(entity) and isinstance(name, str) and subject.is_site(name[:200]):
            marks += graph.values(entity, "image")
    icons = [*page.hrefs("icon"), *page.hrefs("apple-touch-icon")]
    return [*_logos(page), *map(_image_object, marks), *map(Claim, icons)]


def portraits(page: Metadata) -> list[Claim]:
    """The pictures that the page calls its authors'."""
    graph = page.graph
    images = (image for author in graph.parts("author") for image in graph.values(author, "image"))
    return list(map(_image_object, images))


def is_among(identity: Identity, claims: list[Claim], base: str) -> bool:
    """Addresses without the picture's name are passed over, as identifying one takes time."""
    named = (c for c in claims[:20] if identity.name in unquote(str(c.address)[:500]).lower())
    addresses = filter(None, map(_address, named))
    return any(identify(address, base).key == identity.key for address in addresses)


def _address(claim: Claim, svg: bool = True) -> str | None:
    if not isinstance(claim.address, str):
        return None
    address = claim.address.strip().replace("&amp;", "&").replace("&#038;", "&")
    if prefix := _PREFIXED.match(address[:300]):
        address = address[prefix.end() :]
    elif address.startswith("www.") and "/" in address:
        address = f"//{address}"
    # Templates write "null", "None" or just the site's address where there is no picture.
    named = ("/" in address or "." in address) and not _BARE_SITE.fullmatch(address)
    return address if named and (usable(address) or (svg and is_svg(address))) else None
