"""CSS selectors that users write."""

import re
from collections.abc import Iterable
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from pagecover.page.candidates.addresses import identify
from pagecover.page.candidates.markup import PLACED_ELEMENTS, Element, read_element

MAX_MATCHES = 2000
_LITERAL = re.compile(r"""\\.|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'""")
_INNERMOST = re.compile(r"(:is|:where)?(?:\([^()\[\]]*\)|\[[^()\[\]]*\])", re.IGNORECASE)
_GROUP = "\0"  # stands for an :is() or a :where()
_GROUP_THEN_COMBINATOR = re.compile(r"\0[^\s,>+~)]*+[\s>+~]++[^,)]")


def check_selector(selector: str) -> None:
    """Raise ValueError unless pages can be searched with `selector`."""
    try:
        LexborHTMLParser("<p>").css(selector)
    except (SelectolaxError, UnicodeError):
        raise ValueError(f"{selector!r} is not a CSS selector") from None
    # Left of a combinator, lexbor tries these on the nearest element only, and so misses matches.
    text, shorter = "", _LITERAL.sub("x", selector)
    while shorter != text:
        text = shorter
        if _GROUP_THEN_COMBINATOR.search(text):
            raise ValueError(
                f"{selector!r} has :is() or :where() before a combinator, which is not supported;"
                " write a list, such as 'main img, article img'"
            )
        shorter = _INNERMOST.sub(lambda group: _GROUP if group[1] else "x", text)


def matching(tree: LexborHTMLParser, selector: str) -> list[LexborNode]:
    """In document order, and once each even if several of a list of selectors match."""
    return list({node.mem_id: node for node in tree.css(selector)}.values())


def matching_or_inside(tree: LexborHTMLParser, selectors: tuple[str, ...]) -> list[LexborNode]:
    """A selector may name pictures or what contains them."""
    found: dict[int, LexborNode] = {}
    for selector in selectors:
        searched: set[int] = set()  # so that nested containers are not searched again
        for node in tree.css(selector)[:MAX_MATCHES]:
            found[node.mem_id] = node
            if node.mem_id not in searched:
                searched.update(inner.mem_id for inner in node.css("*"))
                found |= {inner.mem_id: inner for inner in node.css(PLACED_ELEMENTS)}
    return list(found.values())


def picture_keys(
    nodes: Iterable[LexborNode], base: str, known: dict[int, Element] | None = None
) -> set[str]:
    """The keys of the pictures that these elements show, under any of their addresses."""
    keys: set[str] = set()
    for node in islice(nodes, MAX_MATCHES):
        element = known.get(node.mem_id) if known else None
        if element := element or read_element(node, base, chosen=True, svg=True):
            keys.add(element.identity.key)
            keys.update(identify(variant.url, base).key for variant in element.variants())
    return keys
