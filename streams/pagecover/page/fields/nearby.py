"""The texts around a headline, where bylines and dates are printed whatever their markup."""

from collections.abc import Iterator
from copy import copy
from functools import cached_property
from itertools import chain, islice, tee
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from pagecover.page import vocabulary as v
from pagecover.page.candidates.links import Links
from pagecover.page.jsonld import kind_of
from pagecover.page.layout import Layout, role_of
from pagecover.page.metadata import Metadata
from pagecover.page.text import UNSHOWN

MAX_NODES = 400
MAX_AFTER, MAX_BEFORE = 40, 6  # texts
LONG = 120  # characters; a longer text is prose
_ENOUGH_PROSE = 600
_SKIPPED = UNSHOWN | {"svg", "nav", "noscript", "figcaption", "button", "select", "blockquote"}
_HEADINGS = frozenset({"h1", "h2", "h3", "h4"})
_NOT_OWN = v.COMMENT | v.OVERLAY | v.MENU | v.TEASER | v.ADVERT


class Piece(NamedTuple):
    """A text node."""

    text: str
    element: LexborNode
    before: str = ""  # the text before it, which may be its label


class Nearby:
    """Nothing is searched until it is asked for."""

    def __init__(
        self, page: Metadata, layout: Layout, links: Links, heading: LexborNode | None
    ) -> None:
        self._layout, self._links, self.heading = layout, links, heading
        kinds = [page.meta.get("og:type", ""), *map(kind_of, page.graph.subjects[:1])]
        is_product = any("product" in kind for kind in kinds) or "price" in page.items
        # The names and dates on these are those of customers' reviews, or of other stories.
        self.is_signed = not is_product and not links.is_home
        self.is_event = kinds[-1].endswith("event")
        self._teasers: dict[int, bool] = {}  # whether an element has another story's heading
        # Each copy of a `tee` starts at the beginning, and the page is walked only once.
        (self._after,) = tee(islice(_following(heading, links), MAX_AFTER), 1)

    def after(self) -> Iterator[Piece]:
        """Up to the first few hundred characters of prose, or to another story's heading."""
        return copy(self._after)

    @cached_property
    def before(self) -> list[Piece]:
        """The nearest first. The page's own header is left out, since it may print today's date."""
        if self.heading is None or (self.heading.parent or self.heading).tag == "body":
            return []
        texts = (node for node in _walk(self.heading, forwards=False) if node.is_text_node)
        found = filter(None, (_piece(node, "") for node in texts))
        pieces = list(islice(found, MAX_BEFORE))
        labels = [*(piece.text for piece in pieces[1:]), ""]
        return [piece._replace(before=label) for piece, label in zip(pieces, labels, strict=False)]

    def is_own(self, element: LexborNode) -> bool:
        """Whether it belongs neither to a comment or a menu, nor to another story."""
        around = list(islice(ancestors(element), 4))
        roles = self._layout.context(element).roles & _NOT_OWN
        # Themes style a story's line of details as a menu.
        if roles and (roles != v.MENU or not any("meta" in n.attrs.sget("class") for n in around)):
            return False
        own = self.heading.mem_id if self.heading else None
        for node in around:
            if self._layout.holds_content(node):
                break
            if node.mem_id not in self._teasers:
                heading = node.css_first("h2, h3, h4")
                self._teasers[node.mem_id] = bool(
                    heading and heading.mem_id != own and _leads_away(heading, self._links)
                )
            if self._teasers[node.mem_id]:
                return False
        return True


def _following(heading: LexborNode | None, links: Links) -> Iterator[Piece]:
    prose, before = 0, ""
    for node in _walk(heading, forwards=True):
        if node.is_element_node:
            if _leads_away(node, links):
                return
        elif piece := _piece(node, before):
            yield piece
            before = piece.text
            prose += len(before) * (len(before) > LONG)
            if prose > _ENOUGH_PROSE:
                return


def _leads_away(heading: LexborNode, links: Links) -> bool:
    """Whether it is the linked headline of another page. An author's name is shorter."""
    around = chain(islice(heading.traverse(), 9), islice(ancestors(heading.parent), 3))
    link = next((node for node in around if node.tag == "a"), None)
    href = link.attrs.get("href") if link else None
    if not href or links.kind(href, "") != "page":
        return False
    text = heading.text(strip=True)
    is_name = len(text.split()) < 4 and text.istitle()
    return len(text) > 5 and not is_name and "author" not in href + heading.attrs.sget("class")


def ancestors(element: LexborNode | None) -> Iterator[LexborNode]:
    """The element itself comes first."""
    while element is not None and element.is_element_node:
        yield element
        element = element.parent


def _piece(node: LexborNode, before: str) -> Piece | None:
    text = (node.text_content or "").strip()[:1000]
    text = " ".join(text.split()) if len(text) < 2 * LONG or "\n" in text else text
    parent = node.parent if text else None
    return Piece(text, parent, before) if parent else None


def _walk(start: LexborNode | None, forwards: bool) -> Iterator[LexborNode]:
    """The texts and headings that follow or precede `start`."""
    node, descend = start, False
    depth = 0  # below the level of `start`
    for _ in range(MAX_NODES):
        if node is None:
            return
        step = (node.first_child if forwards else node.last_child) if descend else None
        if step is not None:
            depth += 1
        elif (step := node.next if forwards else node.prev) is None:
            node, descend, depth = node.parent, False, depth - 1
            if not forwards and node and (depth < -3 or node.tag in ("article", "main", "body")):
                return
            continue
        node = step
        if node.is_text_node:
            descend = False
            if not node.is_empty_text_node:
                yield node
            continue
        tag = node.tag
        descend = tag not in _SKIPPED
        if not forwards and depth <= 0 and node.is_element_node and _is_header(node):
            return
        if tag in _HEADINGS:
            yield node


def _is_header(element: LexborNode) -> bool:
    if element.tag in _HEADINGS:
        return False
    return element.tag == "nav" or bool(role_of(element.tag, element.attributes) & v.HEADER)
