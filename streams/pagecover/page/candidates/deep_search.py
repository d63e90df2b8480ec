"""The places that are too costly to search on a page that has a good picture elsewhere."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from pagecover.page import vocabulary as v
from pagecover.page.candidates import page_data, styles, youtube
from pagecover.page.candidates.addresses import identify, size_in, usable
from pagecover.page.candidates.declarations import Declaration
from pagecover.page.candidates.evidence import SHELL
from pagecover.page.candidates.markup import (
    MARK,
    PLACED_ELEMENTS,
    Element,
    addresses_in_json,
    element_of,
    read_element,
)
from pagecover.page.candidates.occurrences import FURNITURE
from pagecover.page.layout import Layout, role_of
from pagecover.page.metadata import Metadata
from pagecover.page.model import TextFields, Variant
from pagecover.page.text import words

_MAX_NODES = 300
_MAX_ATTRIBUTES = 4  # names
_JSON_VALUE = re.compile(rb"""=(?:"[\[{][^"]{20}[^"]*+|'[\[{][^']{20}[^']*+)""")
_ATTRIBUTE_NAME = re.compile(rb"\s(:?[a-z][\w-]*)\Z")
_IMAGE_FILE = re.compile(rb"\.(?:jpe?g|png|webp|avif)")


class Finds(NamedTuple):
    layout: Layout  # which also places `elements`
    elements: dict[int, Element]  # by the id of their node
    hints: list[Declaration]


def search_deeper(
    tree: LexborHTMLParser, page: Metadata, layout: Layout, fields: TextFields, videos: bool
) -> Finds | None:
    """Style blocks, embedded `videos`, RDFa, and JSON in scripts and attributes."""
    sheets, scripts, hints, shown = [], [], [], []
    for node in tree.css(f"style, script, link[property], {youtube.PLAYERS}")[:_MAX_NODES]:
        if node.tag == "style":
            sheets.append(node.text_lexbor())
        elif node.tag == "script":
            if "ld+json" not in node.attrs.sget("type"):
                scripts.append(node.text_lexbor().lstrip())
        elif node.tag == "link":
            if node.attrs.sget("property").rpartition(":")[2] == "image":
                hints.append(("rdfa", node.attrs.sget("href").strip()))
        elif videos and (still := youtube.still(node, page.base)):
            shown.append(still)
    for node, address in styles.backgrounds(tree, sheets):
        shown.append(element_of(node, "style", [address], page.base))
    for node, text in _json_attributes(tree):
        scripts.append(text)
        if not layout.holds_content(node) and (addresses := addresses_in_json(text, page.base)):
            shown.append(element_of(node, "attribute", addresses, page.base))

    slug = page.url.partition("?")[0].rstrip("/").rpartition("/")[2]
    title = words(fields.title or "") if fields.title != fields.site_name else set()
    own = page_data.own_image(page_data.json_in(scripts), title, slug, layout.prose < SHELL)
    hints.append(("page-data", own or ""))
    declared = [_hint(source, url, page.base) for source, url in hints if usable(url)]
    elements = {each.node.mem_id: each for each in shown if _may_lead(each, layout, page.base)}
    if elements:
        for element in elements.values():
            element.node.attrs[MARK] = ""
        layout = Layout(tree, fields.title or "", PLACED_ELEMENTS)
    return Finds(layout, elements, declared) if elements or declared else None


def _hint(source: str, address: str, base: str) -> Declaration:
    variant = Variant(address, *size_in(address))
    return Declaration(source, True, identify(address, base), variant, None)


def _may_lead(element: Element, layout: Layout, base: str) -> bool:
    node = element.node
    if element.source != "youtube" and read_element(node, base):  # it shows a picture of its own
        return False
    if node.mem_id in layout.above_body:  # the whole page's backdrop, unless it says otherwise
        return node.tag != "body" and bool(role_of(node.tag, element.attributes) & v.LEAD)
    roles = layout.context(node).roles | v.meaning(element.identity.name)
    return not roles & (FURNITURE | v.ICON | v.SHARING | v.CARD)


def _json_attributes(tree: LexborHTMLParser) -> Iterator[tuple[LexborNode, str]]:
    """No selector finds an attribute by its value alone, so the markup is searched for names."""
    markup, names = tree.raw_html, set()
    for value in _JSON_VALUE.finditer(markup):
        name = _ATTRIBUTE_NAME.search(markup, max(0, value.start() - 60), value.start())
        if name and _IMAGE_FILE.search(value[0]):
            names.add(name[1].decode())
            if len(names) == _MAX_ATTRIBUTES:
                break
    for attribute in sorted(names):
        for node in tree.css(f"[{attribute}]".replace(":", r"\:"))[: _MAX_NODES // 10]:
            if node.tag != "img" and (text := node.attrs.sget(attribute)).startswith(("{", "[")):
                yield node, text
