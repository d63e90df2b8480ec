"""Lists rows, latest change first, by site, by picture status and by what is owed.

Each row has two entries in one index, the first under its host and the second under none:

    HOST \\0 STATUS OWED RENDITION_KEY \\0 POSITION

The rows of one such group lie together, in order. There are few groups, so any filter is a merge
of some of them, and a page costs the same at any depth and any size of table.
"""

import heapq
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from pagecover import urls
from pagecover.record import Record, from_row
from pagecover.record.summary import summary_in
from pagecover.table.store import Index, RowStore

_TIME_BYTES, _ID_BYTES = 6, 32
_END_OF_TIME = 2 ** (8 * _TIME_BYTES) - 1


class Group(NamedTuple):
    """As in `Summary`, with empty text for None."""

    status: str
    owed: str
    rendition_key: str


class Listed(NamedTuple):
    position: bytes
    id: str
    record: Record


def position(changed_ms: int, page_id: bytes) -> bytes:
    """The latest sorts first, and the same way on every worker."""
    return max(_END_OF_TIME - max(changed_ms, 0), 0).to_bytes(_TIME_BYTES) + page_id


def _entries(key: bytes, row: bytes) -> list[bytes]:
    if not (summary := summary_in(row)):
        return []
    group = f"\0{summary.status} {summary.owed or ''} {summary.rendition_key or ''}\0".encode()
    page_id = key if len(key) == _ID_BYTES else bytes.fromhex(key.decode())
    entry = group + position(summary.changed_ms, page_id)
    return [entry, urls.host(summary.url).encode() + entry] if summary.url else [entry]


def _stays(old: bytes, new: bytes) -> bool:
    """As after most visits, which find a page unchanged."""
    return summary_in(old) == summary_in(new)


LISTING = Index(b"listing", b"1", _entries, stays=_stays)


def latest(
    stores: Iterable[RowStore], site: str, admits: Callable[[Group], bool], after: bytes = b""
) -> Iterator[Listed]:
    """An empty `site` means all. Read what you need of it before the next write."""
    runs = [
        zip(_positions(rows, prefix, after), itertools.repeat(rows))
        for rows in stores
        for prefix, group in _groups(rows, site)
        if admits(group)
    ]
    for place, rows in heapq.merge(*runs, key=lambda pair: pair[0]):
        page_id = place[_TIME_BYTES:].hex()
        if record := record_of(rows, page_id):
            yield Listed(place, page_id, record)


def record_of(rows: RowStore, page_id: str) -> Record | None:
    """Workers key their rows by the id in hex, and a work directory by its bytes."""
    row = rows.get(page_id.encode()) or rows.get(bytes.fromhex(page_id))
    return from_row(row) if row else None


def _groups(rows: RowStore, site: str) -> Iterator[tuple[bytes, Group]]:
    start = host = site.encode() + b"\0"
    while entry := next(rows.entries(LISTING, host, start), None):
        prefix = entry[: -_TIME_BYTES - _ID_BYTES]
        yield prefix, Group(*prefix[len(host) : -1].decode().split(" "))
        start = prefix[:-1] + b"\1"


def _positions(rows: RowStore, prefix: bytes, after: bytes) -> Iterator[bytes]:
    start = prefix + after + b"\0" if after else prefix
    return (entry[len(prefix) :] for entry in rows.entries(LISTING, prefix, start))
