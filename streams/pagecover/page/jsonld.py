"""JSON-LD as it is really written, and the thing on the page that it describes."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from html import unescape
from itertools import chain
from typing import Any

import orjson

Entity = dict[str, Any]
MAX_ENTITIES = 500
_WORK = re.compile(
    "article|posting|product|recipe|event|review$|report|book|movie|course|howto|question"
    "|application|game|episode|series|album|vehicle|^car$|listing|dataset"
)
# What is described beside the page's subject: its publisher, its author and its menus.
_BESIDE = re.compile(
    "organi[sz]ation|corporation|person|website|brand|list$|listitem|navigation|^wp"
    "|imageobject|rating|comment|action|address|contactpoint|^blog$|periodical"
)
_STRING_OR_SLIP = re.compile(
    r'("(?:[^"\\]++|\\.)*+"?)|/\*(?:[^*]++|\*(?!/))*+(?:\*/)?|//[^\n]*+|,(?=\s*+[}\]])', re.DOTALL
)
_ESCAPE = re.compile(r'(\\["\\/bfnrtu])|\\')
# A quotation mark that neither follows nor precedes JSON's punctuation is part of a text.
_STRAY_QUOTE = re.compile(r'([{\[,:]\s*+"|"(?=\s*+[,:}\]])|\\.)|"')
_START = re.compile(r"\{|\[\s*+\{")


def is_beside(kind: str) -> bool:
    return bool(_BESIDE.search(kind))


def kind_of(entity: Entity) -> str:
    """The first type, in lower case and without its vocabulary."""
    kind = entity.get("@type")
    kind = kind[0] if isinstance(kind, list) and kind else kind
    return _unprefixed(kind[-100:]).lower() if isinstance(kind, str) else ""


def _unprefixed(term: str) -> str:
    """A term may be written in full, or behind a prefix such as "schema:"."""
    return term.rpartition("/")[2].rpartition(":")[2]


def _with_plain_keys(value: Any, depth: int = 0) -> Any:
    if depth > 8:
        return value
    if isinstance(value, list):
        return [_with_plain_keys(item, depth + 1) for item in value[:MAX_ENTITIES]]
    if isinstance(value, dict):
        keys = sorted(value, key=lambda key: ":" not in key)  # so that a plain key wins
        return {_unprefixed(key): _with_plain_keys(value[key], depth + 1) for key in keys}
    return value


class Graph:
    """All the entities of a page's JSON-LD blocks."""

    def __init__(self, blocks: Iterable[str]) -> None:
        self.entities: list[Entity] = []
        for block in blocks:
            for value in _values(block):
                self._add(value, depth=0)
        self._by_id = {
            entity["@id"]: entity
            for entity in reversed(self.entities)
            if isinstance(entity.get("@id"), str) and len(entity) > 1
        }
        ranked = [(rank, entity) for entity in self.entities if (rank := _rank(entity))]
        # What the page is about, the likeliest first.
        self.subjects = [entity for _, entity in sorted(ranked, key=lambda pair: pair[0])][:5]

    def _add(self, value: Any, depth: int) -> None:
        if depth > 5 or len(self.entities) >= MAX_ENTITIES:
            return
        if isinstance(value, list):
            for item in value[:MAX_ENTITIES]:
                self._add(item, depth + 1)
        elif isinstance(value, dict):
            if ":" in "".join(value):
                value = _with_plain_keys(value)
            self.entities.append(value)
            for key in ("@graph", "mainEntity", "itemReviewed", "hasVariant"):
                if key in value and kind_of(value) != "faqpage":
                    self._add(value[key], depth + 1)

    def values(self, entity: Entity, key: str) -> list[Any]:
        """A property's values as a list, with references replaced by what they name."""
        value = entity.get(key)
        if isinstance(value, dict):
            value = value.get("@list") or value.get("@set") or value
        if not value:
            return []
        return [self._named(item) for item in (value[:20] if isinstance(value, list) else [value])]

    def _named(self, value: Any) -> Any:
        if isinstance(value, dict):
            if "@value" in value:
                return value["@value"]
            name = value.get("@id")
            return self._by_id.get(name, {}) | value if isinstance(name, str) else value
        return self._by_id.get(value, value) if isinstance(value, str) and "#" in value else value

    def is_referred_to(self, entity: Entity) -> bool:
        """Whether another entity has it as a value, as an organisation has its logo."""
        return isinstance(name := entity.get("@id"), str) and name in self._references

    @cached_property
    def _references(self) -> set[str]:
        properties = (v for each in self.entities for k, v in each.items() if k[:1] != "@")
        lists = (v[:20] if isinstance(v, list) else [v] for v in properties)
        values = chain.from_iterable(lists)
        names = (value.get("@id") if isinstance(value, dict) else value for value in values)
        return {name for name in names if isinstance(name, str)}

    def about(self, key: str) -> list[Any]:
        """The values of the first subject that has this property."""
        for subject in self.subjects:
            if found := self.values(subject, key):
                return found
        return []

    def parts(self, key: str) -> Iterator[Entity]:
        """Those values of `about` that are entities."""
        yield from (value for value in self.about(key) if isinstance(value, dict))


def is_work_or_page(entity: Entity) -> bool:
    return _rank(entity) in (1, 2)


def _rank(entity: Entity) -> int:
    kind = kind_of(entity)
    if "@graph" in entity or is_beside(kind):
        return 0
    return 1 if _WORK.search(kind) else 2 if kind.endswith("page") else 3


def _values(block: str) -> Iterator[object]:
    try:
        yield orjson.loads(block)
    except orjson.JSONDecodeError:
        yield from list(_sloppy_values(block)) or _sloppy_values(
            _STRAY_QUOTE.sub(lambda quote: quote[1] or r"\"", block)
        )


def _sloppy_values(block: str) -> Iterator[object]:
    """Forgive wrappers, comments, trailing commas, bad escapes and values set end to end."""
    if '"' not in block:
        block = unescape(block)
    block = _STRING_OR_SLIP.sub(r"\1", _ESCAPE.sub(r"\1", block))
    decoder, end = json.JSONDecoder(strict=False), 0
    while start := _START.search(block, end):
        try:
            value, end = decoder.raw_decode(block, start.start())
        except (ValueError, RecursionError):
            return
        yield value
