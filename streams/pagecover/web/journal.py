"""Past skips and dead letters, read back from wherever they were sent."""

import re
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from typing import Literal, NamedTuple, Protocol

import orjson
from pydantic import ValidationError

from pagecover.events.outcomes import Skip

Kind = Literal["skips", "dead-letters"]

ENTRIES = 50
# A filter may match nothing for a long way. The next page goes on from where this gave up.
MOST_READ = 5000
_URL = re.compile(rb'"url"\s*:\s*"([^"]{1,2000})"')


class Entry(NamedTuple):
    url: str | None
    at: str | None  # RFC 3339
    cause: str
    reason: str = ""  # a skip's
    source: str = ""  # where a dead letter's record came in


class Journal(Protocol):
    def read(self, kind: Kind, before: str) -> AsyncGenerator[tuple[str, Entry | None], None]:
        """Each record, latest first, with the `before` that leads on from it.

        An empty `before` is the end. A record that is not of this kind gives None.
        Raises `Unavailable`, and `ValueError` for a `before` that it did not give.
        """


async def page_of(
    journal: Journal, kind: Kind, before: str, reason: str
) -> tuple[list[Entry], str | None]:
    """Some entries, and the `before` of the next page if there is one."""
    found, count = list[Entry](), 0
    async with aclosing(journal.read(kind, before)) as records:
        async for place, entry in records:
            if len(found) >= ENTRIES or count >= MOST_READ:
                return found, before
            before, count = place, count + 1
            if entry and reason in ("", entry.reason):
                found.append(entry)
    return found, None


def skip_in(value: bytes | None) -> Entry | None:
    try:
        skip = Skip.model_validate_json(value or b"")
    except ValidationError:
        return None
    return Entry(skip.url, skip.fetched_at, skip.rule, skip.reason)


def url_in(event: bytes) -> str | None:
    """What a broken event gives as its URL, even if it is not valid JSON."""
    with suppress(ValueError, LookupError, TypeError):
        return str(orjson.loads(event)["url"])
    found = _URL.search(event)
    return found[1].decode(errors="replace") if found else None
