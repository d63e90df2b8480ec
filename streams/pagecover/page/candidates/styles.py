"""The backgrounds that a page's own <style> blocks give to its elements."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from pagecover.page.candidates.addresses import names_a_picture, usable
from pagecover.page.candidates.markup import background_in
from pagecover.page.layout import MAX_CLIMB

_MAX_URLS = 300
_MAX_RULES = 24  # each slows the search for their elements
_MAX_NODES = 60
_REACH = 1000  # characters of a rule on each side of its address
_URL = re.compile(r"""url\((?!["']?data:)""")
_TILED = re.compile(r"(?<!-)repeat(?:-[xy])?\s*(?:[;!\d]|$|top|left|center|scroll)")
_IGNORED = re.compile(r"/\*[^*]*+\*/|:not\([^()]*+\)|::?(?:before|after)")
_PLAIN = re.compile(r"[\w\s.#>-]+", re.ASCII)
_NAME = re.compile(r"[.#]?[\w-]+")
_IDENTIFIER = re.compile(r"[.#]-?[a-zA-Z_][\w-]*")


class _Rule(NamedTuple):
    key: str  # a class or id of the element, by which it is looked for
    own: set[str]  # its tag, classes and id, as a selector writes them
    around: set[str]  # those of its ancestors
    address: str


def backgrounds(tree: LexborHTMLParser, sheets: Iterable[str]) -> Iterator[tuple[LexborNode, str]]:
    """A page's selectors could take any time to match, so only their names are compared."""
    rules = list(islice((rule for sheet in sheets for rule in _rules(sheet)), _MAX_RULES))
    if not rules:
        return
    for node in tree.css(", ".join({rule.key for rule in rules}))[:_MAX_NODES]:
        own, around = _names(node), _names_around(node)
        for rule in reversed(rules):  # the last one wins
            if rule.own <= own and rule.around <= around:
                yield node, rule.address
                break


def _rules(sheet: str) -> Iterator[_Rule]:
    for url in islice(_URL.finditer(sheet), _MAX_URLS):
        before, _, opening = sheet[max(0, url.start() - _REACH) : url.start()].rpartition("{")
        block = opening + sheet[url.start() : url.start() + _REACH].partition("}")[0]
        address = background_in(block)
        if not (usable(address) and names_a_picture(address)) or _TILED.search(block):
            continue
        selectors = before[max(map(before.rfind, "{};")) + 1 :]
        for selector in _IGNORED.sub("", selectors).split(",")[:3]:
            *outer, last = selector.replace(">", " ").split() or [""]
            if _PLAIN.fullmatch(selector) and (keys := _IDENTIFIER.findall(last)):
                around = set(_NAME.findall(" ".join(outer)))
                yield _Rule(keys[-1], set(_NAME.findall(last)), around, address)


def _names(node: LexborNode) -> set[str]:
    attributes = node.attributes
    classes = (attributes.get("class") or "")[:_REACH].split()
    return {node.tag or "", f"#{attributes.get('id')}", *(f".{name}" for name in classes)}


def _names_around(node: LexborNode) -> set[str]:
    found: set[str] = set()
    for _ in range(MAX_CLIMB):
        if (parent := node.parent) is None or not parent.is_element_node:
            break
        found |= _names(node := parent)
    return found
