"""Where a page's headline and prose are, and what surrounds any other element."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from pagecover.page import vocabulary as v
from pagecover.page.parsing import register_names
from pagecover.page.text import words

SHORTEST_PROSE = 60  # characters in a paragraph
MAX_HEADINGS = 12
MAX_MATCHES = 8
MAX_PARAGRAPHS = 200
MAX_MEASURED = 1_000_000  # characters; nested paragraphs would have us read a text many times
MAX_CLIMB = 200  # levels
_NOT_PROSE = v.COMMENT | v.FOOTER | v.OVERLAY | v.MENU | v.TEASER
_NOT_OWN = v.COMMENT | v.OVERLAY | v.MENU | v.TEASER | v.SIDEBAR | v.CARD


class DomContext(NamedTuple):
    """What lies between an element and the nearest ancestor of the headline or the prose."""

    roles: int  # flags of `vocabulary`
    link: str | None
    joins: int  # that ancestor


@dataclass(slots=True)
class _Block:
    """A heading, or an element with paragraphs of prose as its children."""

    node: LexborNode
    start: int  # picture elements before it
    prose_before: int
    length: int = 0


class Layout:
    def __init__(self, tree: LexborHTMLParser, title: str, picture_selector: str) -> None:
        # Each element that may show a picture, with the characters of prose before it.
        self.elements: list[tuple[LexborNode, int]] = []
        self.prose = 0
        self.paragraphs: list[LexborNode] = []  # the first ones that are long enough to be prose
        self._found: dict[str, list[LexborNode]] = {}
        headings: list[_Block] = []
        blocks: dict[int, _Block] = {}
        measured = 0
        register_names(tree, picture_selector)
        for node in tree.css(f"p, h1, h2, {picture_selector}"):
            tag = node.tag
            if tag == "p":
                text = node.text_lexbor() if measured < MAX_MEASURED else ""
                measured += len(text)
                length = len(text.strip())
                if length >= SHORTEST_PROSE and (parent := node.parent) is not None:
                    if parent.mem_id not in blocks:
                        blocks[parent.mem_id] = _Block(parent, len(self.elements), self.prose)
                    blocks[parent.mem_id].length += length
                    self.prose += length
                    if len(self.paragraphs) < MAX_PARAGRAPHS:
                        self.paragraphs.append(node)
            elif tag == "h1" or tag == "h2":
                headings.append(_Block(node, len(self.elements), self.prose))
            elif not self.elements or self.elements[-1][0].mem_id != node.mem_id:
                self.elements.append((node, self.prose))

        self._headings = headings
        heading = _headline(headings, title)
        self.headline = heading.node if heading else None
        # Elements by the number of levels that they lie above the headline, and above the prose.
        self.above_headline = _ancestors(self.headline)
        self.above_body: dict[int, int] = {}
        self._places: dict[int, DomContext] = {}
        body = self._body(list(blocks.values()), heading.prose_before if heading else 0)
        self.body = body.node if body else None
        self.above_body = _ancestors(self.body)
        self._places = {}  # they were found before the prose was known
        # How many elements, and how much prose, come before the story starts.
        opening = heading or body
        self.start, self.prose_before = (opening.start, opening.prose_before) if opening else (0, 0)
        # The story is the smallest element that holds both.
        self._spine = spine = self.above_headline or self.above_body
        shared = (level for node, level in spine.items() if node in self.above_body)
        self._story_level = next(shared, 1) if self.headline else 1
        self.story = self.headline or self.body
        for _ in range(self._story_level):
            self.story = self.story and self.story.parent
        self.main = self.around_story("main")

    def _body(self, blocks: list[_Block], prose_before: int) -> _Block | None:
        """The element with the most prose, preferring one that starts soon after the headline."""

        def weight(block: _Block) -> float:
            distance = block.prose_before - prose_before
            return block.length / (1 + (distance / 1500 if distance >= 0 else 3))

        likeliest = sorted(blocks, key=weight, reverse=True)[:4]
        return next((b for b in likeliest if not self.context(b.node).roles & _NOT_PROSE), None)

    def headings(self, tag: str) -> list[LexborNode]:
        """The first few of "h1" or "h2"."""
        return [each.node for each in self._headings if each.node.tag == tag][:MAX_HEADINGS]

    def holds_content(self, node: LexborNode) -> bool:
        return node.mem_id in self.above_headline or node.mem_id in self.above_body

    def is_after_prose(self, prose: int) -> bool:
        """`prose` counts the characters between the headline and an element."""
        return prose > 0 and prose >= 0.9 * (self.prose - self.prose_before)

    def has_section_before(self, order: int) -> bool:
        """Whether a heading stands between the opening prose and the picture of this turn."""
        return any(
            heading.prose_before > self.prose_before and heading.start <= self.start + order
            for heading in self._headings
        )

    def is_one_of_many(self) -> bool:
        """Whether the prose is that of one <article> among several under the headline."""
        return self.story is not None and len(self.story.css("article")) > 3

    def around_story(self, tag: str) -> LexborNode | None:
        """The story itself or its nearest ancestor with this tag."""
        node = self.story
        while node is not None and node.tag != tag:
            node = node.parent
        return node

    def own(self, nodes: list[LexborNode]) -> Iterator[LexborNode]:
        """Those of the first few that do not belong to a comment, a teaser or a menu."""
        for node in nodes[:MAX_MATCHES]:
            context = self.context(node)
            if not context.roles & _NOT_OWN:
                yield node

    def in_story(self, selector: str) -> Iterator[LexborNode]:
        """The story's own elements that match."""
        if selector not in self._found:
            self._found[selector] = self.story.css(selector) if self.story else []
        return self.own(self._found[selector])

    def encloses(self, node: LexborNode) -> bool | None:
        """Whether the story does; None for a node that has been taken out of the tree."""
        current: LexborNode | None = node
        for _ in range(MAX_CLIMB if self._spine else 0):
            if current is None:
                return None
            if current.mem_id in self._spine:
                return self._spine[current.mem_id] <= self._story_level
            current = current.parent
        return True

    def levels_outside(self, context: DomContext) -> int:
        """0 inside the story, else how far above it the element branches off."""
        return max(0, self._spine.get(context.joins, 0) - self._story_level)

    def is_outside_main(self, context: DomContext) -> bool:
        main = self.main
        return main is not None and self._spine.get(context.joins, 0) > self._spine[main.mem_id]

    def beside_headline(self, context: DomContext) -> bool:
        return context.joins in self.above_headline and context.joins not in self.above_body

    def context(self, node: LexborNode) -> DomContext:
        """Classes of the elements around the story do not count: they describe the whole page."""
        places = self._places
        path = []
        current: LexborNode | None = node
        while current is not None:
            key = current.mem_id
            if found := places.get(key):
                break
            if key in self.above_headline or key in self.above_body or current.tag == "body":
                found = places[key] = DomContext(0, None, key)
                break
            path.append(current)
            current = current.parent
        else:
            found = DomContext(0, None, 0)
        for step in reversed(path):
            tag, attributes = step.tag, step.attributes
            roles = found.roles | role_of(tag, attributes)
            link = attributes.get("href") if tag == "a" else found.link
            if roles != found.roles or link is not found.link:
                found = DomContext(roles, link, found.joins)
            places[step.mem_id] = found
        return found


def role_of(tag: str | None, attributes: dict[str, str | None]) -> int:
    """What an element is for, by its tag and its names."""
    roles = v.TAGS.get(tag, 0)
    names = attributes.get("class") or ""
    if len(attributes) > bool(names):
        for key in ("id", "role", "rel"):
            if key in attributes:
                names = f"{attributes[key]} {names}"
        if label := attributes.get("aria-label") or attributes.get("itemprop"):
            roles |= v.LABELS.get(label.lower(), 0)
        style = attributes.get("style")
        if "hidden" in attributes or (style and "display:none" in style.replace(" ", "")):
            roles |= v.HIDDEN
    return roles | v.role(names[:300]) if names else roles


def _headline(headings: list[_Block], title: str) -> _Block | None:
    """The heading most like the title. Sites put their own name in an h1, and headlines in h2."""
    wanted = words(title)
    best, best_likeness = None, 0.0
    for tag, bonus, least in (("h1", 0.2, 0.0), ("h2", 0.0, 0.5)):
        for heading in [each for each in headings if each.node.tag == tag][:MAX_HEADINGS]:
            found = words(heading.node.text(separator=" ").strip()[:300])
            likeness = 2 * len(found & wanted) / (len(found) + len(wanted)) if found else -1
            if likeness >= least and likeness + bonus > best_likeness:
                best, best_likeness = heading, likeness + bonus
        if best_likeness > 0.6:
            break
    return best


def _ancestors(node: LexborNode | None) -> dict[int, int]:
    found: dict[int, int] = {}
    while node is not None:
        found[node.mem_id] = len(found)
        node = node.parent
    return found
