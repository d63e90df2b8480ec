"""The start of a story's own prose."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from selectolax.lexbor import LexborNode

from pagecover.page import vocabulary as v
from pagecover.page.fields.names import BY
from pagecover.page.fields.nearby import Nearby, ancestors
from pagecover.page.fields.stated import filled
from pagecover.page.fingerprint import has_stamp
from pagecover.page.layout import SHORTEST_PROSE, Layout
from pagecover.page.metadata import Metadata
from pagecover.page.text import shown_text

MAX_EXCERPT = 300
_ENOUGH = 150  # characters
_MAX_TRIED = 12  # paragraphs
_NOT_STORY = (
    v.COMMENT | v.FOOTER | v.OVERLAY | v.MENU | v.TEASER | v.SIDEBAR | v.FIGURE | v.ADVERT
    | v.PROMOTION | v.HIDDEN | v.PORTRAIT | v.SHARING
)  # fmt: skip
_NOT_STORY_TAGS = frozenset({"noscript", "form", "video", "audio", "figcaption"})
_NOTICES = (
    "affiliate link", "affiliate commission", "earn a commission", "small commission", "©",
    "use cookies", "uses cookies", "verwendet cookies", "enable javascript", "your browser does",
    "all rights reserved",
)  # fmt: skip
_SENTENCE_END = re.compile(
    r"""[.!?…؟।](?<!\b\w\.)(?<![A-Z][a-z]\.)(?<!\d\.)["'”’»)]?(?= |$)|[。！？]」?"""
)
_STOP = re.compile(r"[.!?…؟।:。！？\u0e00-\u0eff]")  # Thai and Lao mark no sentence's end


def excerpt(page: Metadata, layout: Layout, nearby: Nearby) -> str | None:
    text = ""
    for paragraph in _paragraphs(layout, nearby):
        if _is_prose(paragraph, page) and paragraph not in text:
            text = f"{text} {paragraph}".lstrip()
            if len(text) >= _ENOUGH:
                break
    return _shortened(text) or None


def _paragraphs(layout: Layout, nearby: Nearby) -> Iterator[str]:
    nodes = _of_story(layout)
    node = next((node for node in islice(nodes, _MAX_TRIED) if _is_own(node, layout)), None)
    if node is None:  # the prose is short, or is not in <p>
        for piece in nearby.after():
            is_sentence = len(piece.text) >= SHORTEST_PROSE or piece.text.endswith((".", "。"))
            if is_sentence and len(piece.text) > 15 and _is_own(piece.element, layout):
                yield shown_text(piece.element) if piece.element.tag == "p" else piece.text
        return
    # Short paragraphs are not listed, but those beside the first long one belong to it.
    opening = [node, *islice(_siblings(node, forwards=False), 3)][::-1]
    for each in chain(opening, islice(_siblings(node, forwards=True), 3)):
        if each is node or (each.attributes == node.attributes and _is_own(each, layout)):
            yield shown_text(each)
    yield from (shown_text(node) for node in islice(nodes, _MAX_TRIED) if _is_own(node, layout))


def _of_story(layout: Layout) -> Iterator[LexborNode]:
    return (node for node in layout.paragraphs if layout.body and layout.encloses(node))


def _siblings(node: LexborNode, forwards: bool) -> Iterator[LexborNode]:
    """The paragraphs that follow or precede it with nothing between."""
    other = node.next if forwards else node.prev
    while other is not None and (other.tag == "p" or other.is_empty_text_node):
        if other.tag == "p":
            yield other
        other = other.next if forwards else other.prev


def _is_own(element: LexborNode, layout: Layout) -> bool:
    context = layout.context(element)
    if context.roles & _NOT_STORY or context.link:
        return False
    for node in islice(ancestors(element), 5):
        is_aside = node.tag in _NOT_STORY_TAGS and not layout.holds_content(node)
        if is_aside or "data-nosnippet" in node.attrs:
            return False
    inline = (node for node in islice(element.iter(), 50) if node.tag in ("a", "span", "time"))
    children = [(node.tag, node.text_lexbor()) for node in inline]
    if any(tag != "a" and len(text) < SHORTEST_PROSE and has_stamp(text) for tag, text in children):
        return False
    linked = sum(len(text) for tag, text in children if tag == "a")
    return not linked or linked < 0.7 * len(element.text_lexbor().strip())


def _is_prose(text: str, page: Metadata) -> bool:
    # A short text is prose only if it ends as a sentence does.
    if not _STOP.search(text if len(text) >= SHORTEST_PROSE else text.rstrip("\"'”’»)」")[-1:]):
        return False
    is_short = len(text) < 2 * SHORTEST_PROSE
    if is_short and (has_stamp(text) or (BY.match(text) and not text.endswith("."))):
        return False
    return not (len(text) < MAX_EXCERPT and any(map(text.lower().__contains__, _NOTICES))) and bool(
        filled(text, page)
    )


def _shortened(text: str) -> str:
    if len(text) <= MAX_EXCERPT:
        return text
    ends = [end.end() for end in _SENTENCE_END.finditer(text, _ENOUGH, MAX_EXCERPT + 2)]
    end = max((end for end in ends if end <= MAX_EXCERPT), default=0)
    end = end or text.rfind(" ", _ENOUGH, MAX_EXCERPT + 1)
    return text[: end if end > 0 else MAX_EXCERPT].rstrip(" ,;:–—-")
