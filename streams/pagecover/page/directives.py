"""Robots directives, from meta tags and from `X-Robots-Tag`. Imports no parser."""

import re
from collections.abc import Iterable, Iterator

MAX_DIRECTIVES = 32
MAX_CHARS = 64  # of one directive
_MAX_LIST_CHARS = 8192
_NO_IMAGE = frozenset({"noimageindex", "max-image-preview:none"})
_NO_SNIPPET = frozenset({"nosnippet", "max-snippet:0"})
# A date may hold a comma after its weekday, or between its day and its year.
_DATE = r"(?:[a-z]{3,9},)?[^,;]*+(?:(?<=\d),\s?\d{4}[^,;]*+)?"
_TOKEN = re.compile(
    rf"unavailable_after\s*+:\s*+(?P<date>{_DATE})"
    r"|(?P<limit>max-[a-z-]++)\s*+[:=]\s*+(?P<value>[\w-]*+)"
    r"|(?P<word>[^\s,;:]++)(?P<colon>\s*+:)?"
)
_NAME = re.compile(r"[a-z][a-z_-]*")


def from_header(value: str, agent: str) -> tuple[str, ...]:
    """`value` has one line for each header. "name:" gives the rest of its line to that agent."""
    lines = value[:_MAX_LIST_CHARS].split("\n")
    return _bounded(each for line in lines for each in _directives(line, agent))


def from_metas(metas: Iterable[tuple[str, str]], agent: str) -> tuple[str, ...]:
    """`metas` are names in lower case, each with its content."""
    ours = ("robots", "x-robots-tag", agent.lower())
    lists = (content[:_MAX_LIST_CHARS] for name, content in metas if name in ours)
    return _bounded(each for text in lists for each in _directives(text, agent))


def forbids_image(directives: Iterable[str]) -> bool:
    return not _NO_IMAGE.isdisjoint(directives)


def forbids_snippet(directives: Iterable[str]) -> bool:
    return not _NO_SNIPPET.isdisjoint(directives)


def _directives(text: str, agent: str) -> Iterator[str]:
    applies = True
    for token in _TOKEN.finditer(text.lower()):
        if token["colon"]:
            applies = token["word"] in (agent.lower(), "*", "robots")
        elif not applies:
            continue
        elif token["date"]:
            yield f"unavailable_after:{' '.join(token['date'].split())}"
        elif token["value"]:
            yield f"{token['limit']}:{token['value']}"
        elif token["word"] and _NAME.fullmatch(token["word"]):
            yield token["word"]


def _bounded(directives: Iterable[str]) -> tuple[str, ...]:
    """Each once. Those that we obey are never the ones left out."""
    found = [each for each in dict.fromkeys(directives) if len(each) <= MAX_CHARS]
    if len(found) > MAX_DIRECTIVES:
        found.sort(key=lambda each: each not in _NO_IMAGE | _NO_SNIPPET)
    return tuple(filter(str.isprintable, found[:MAX_DIRECTIVES]))
