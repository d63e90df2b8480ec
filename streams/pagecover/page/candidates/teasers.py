"""A teaser often links its title and not its picture, which is still the other page's."""

from operator import attrgetter

from selectolax.lexbor import LexborNode

from pagecover.page.candidates.links import Links
from pagecover.page.layout import MAX_MEASURED, Layout

_LEVELS = 4  # between a picture and its card
_SHORT = 500  # characters in a card


class Teasers:
    def __init__(self, layout: Layout, links: Links) -> None:
        self._layout, self._links = layout, links
        self._cards: dict[int, tuple[bool, bool]] = {}  # whether it leads away, and has a twin
        self._measured = 0

    def holds(self, node: LexborNode, is_late: bool) -> bool:
        """Whether the nearest text around a picture is a link to another page.

        A lead picture may have a link beside it too. So unless it `is_late`, after the prose,
        its card must be one of several.
        """
        card = node.parent
        for _ in range(_LEVELS if self._measured < MAX_MEASURED else 0):
            if card is None or card.tag == "body" or self._layout.holds_content(card):
                break
            if card.mem_id not in self._cards and (text := card.text(strip=True)):
                self._measured += len(text)
                leads_away = self._links.kind(_title_link(card, text), "") == "page"
                self._cards[card.mem_id] = leads_away, leads_away and _has_twin(card)
            if card.mem_id in self._cards:
                leads_away, has_twin = self._cards[card.mem_id]
                return leads_away if is_late else has_twin
            card = card.parent
        return False


def _title_link(card: LexborNode, text: str) -> str:
    """Where a short card's heading, or most of its text, leads. "#" for nowhere."""
    anchors = card.css("a[href]")[:3] if len(text) < _SHORT else []
    for anchor in anchors:
        in_heading = anchor.parent is not None and anchor.parent.tag in ("h2", "h3", "h4")
        if in_heading or 2 * len(anchor.text()) > len(text):
            return anchor.attrs.sget("href") or "#"
    return "#"


def _has_twin(card: LexborNode) -> bool:
    """Whether it, or a wrapper of it, has a neighbour of its own kind with a picture and a link."""
    for node in filter(None, (card, card.parent)):
        for step in (attrgetter("next"), attrgetter("prev")):
            other = step(node)
            other = step(other) if other is not None and not other.is_element_node else other
            if other is not None and other.is_element_node and _kind(other) == _kind(node):
                return all(other.css_first(part) for part in ("img", "a[href]"))
    return False


def _kind(node: LexborNode) -> tuple[str | None, list[str]]:
    return node.tag, node.attrs.sget("class").split()[:1]
