"""Which of a page's picture elements are worth a look."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from pagecover.page import vocabulary as v
from pagecover.page.candidates.occurrences import FURNITURE, Occurrence, OccurrenceReader
from pagecover.page.layout import Layout

MAX_ELEMENTS = 1000


class Reach(NamedTuple):
    """How far to look in each direction: until any one of these is used up."""

    pictures: int  # plausible ones
    strays: int  # pieces of furniture outside the story
    elements: int
    ignored: int = 0  # roles in which an element is not even read


FOR_RUNNERS_UP = Reach(pictures=3, strays=2, elements=30, ignored=FURNITURE & ~v.SIDEBAR)
FOR_A_WINNER = Reach(pictures=30, strays=12, elements=200)


class Search:
    def __init__(self, layout: Layout, reader: OccurrenceReader) -> None:
        self._layout, self._observe = layout, reader.observe

    def near_headline(self, reach: Reach, declared_names: list[str]) -> list[Occurrence]:
        """Work outwards from the headline. Most pictures lie far off and could never pass."""
        start, elements = self._layout.start, self._layout.elements
        before = list(self._outwards(range(start - 1, -1, -1), reach._replace(pictures=30)))
        found = [*reversed(before), *self._outwards(range(start, len(elements)), reach)]
        # A declared picture that the story does not show may turn out to be the logo elsewhere.
        shown = {each.element.identity.name for each in found if each.plausible}
        if names := [name for name in declared_names if name not in shown]:
            seen = {start + occurrence.order for occurrence in found}
            far = (index for index in range(len(elements))[:MAX_ELEMENTS] if index not in seen)
            again = (index for index in far if _mentions(elements[index][0], names))
            found += filter(None, map(self._at, islice(again, 2)))
        return found

    def everywhere(self, chosen: Iterable[LexborNode]) -> list[Occurrence]:
        """All of them, and the elements of any tag that the user has `chosen`."""
        wanted = {node.mem_id: node for node in chosen}
        found: list[Occurrence | None] = []
        for index, (node, _) in enumerate(self._layout.elements):
            is_wanted = wanted.pop(node.mem_id, None) is not None
            if index < MAX_ELEMENTS or (is_wanted and len(found) < 2 * MAX_ELEMENTS):
                found.append(self._at(index, is_wanted))
        found += [self._observe(node, 0, 0, True) for node in list(wanted.values())[:MAX_ELEMENTS]]
        return list(filter(None, found))

    def _outwards(self, indexes: range, reach: Reach) -> Iterator[Occurrence]:
        pictures = strays = 0
        layout = self._layout
        for index in indexes[: reach.elements]:
            context = layout.context(layout.elements[index][0])
            if context.roles & reach.ignored and not context.roles & (v.LEAD | v.ITEM | v.FIGURE):
                if layout.levels_outside(context):
                    if context.roles & (v.MENU | v.FOOTER):  # the edge of the page
                        return
                    strays += 1
            elif occurrence := self._at(index):
                yield occurrence
                pictures += occurrence.plausible
                strays += not occurrence.plausible and occurrence.outside > 0
            if pictures == reach.pictures or strays == reach.strays:
                return

    def _at(self, index: int, chosen: bool = False) -> Occurrence | None:
        layout = self._layout
        node, prose = layout.elements[index]
        return self._observe(node, index - layout.start, prose - layout.prose_before, chosen)


def _mentions(node: LexborNode, names: list[str]) -> bool:
    attributes = node.attributes
    address = attributes.get("data-lazy-src") or attributes.get("data-src") or attributes.get("src")
    address = (address or "")[:500].lower()
    return any(map(address.__contains__, names))
