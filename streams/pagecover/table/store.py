"""Reads and writes rows. A row and its index entries are written in one batch."""

import asyncio
import itertools
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, cast

from rocksdict import Rdict, WriteBatch

from pagecover.record import retry_in
from pagecover.table.retry_index import PREFIX, RetryIndex

_ROWS_A_TURN = 500  # of the event loop
_ID_LENGTHS = (32, 64)  # a page's id, as bytes or in hex
_ENTRIES, _VERSIONS = b"index/", b"index-version/"
# The key at which an unfinished `build` goes on.
_UNBUILT = b"index-unbuilt/"
_ROWS_A_STEP = 50
_PAUSE_FACTOR = 1  # after each step, times its length: a build leaves half the event loop to pages


class Index(NamedTuple):
    """A sorted set of entries, which follow from the rows. It lives on this disk alone."""

    name: bytes
    # It is made again when this changes, so it must cover all that `entries` depends on.
    version: bytes
    # For a row's key and bytes. No two rows may give the same entry. Every write calls it.
    entries: Callable[[bytes, bytes], Iterable[bytes]]
    # A quicker way to tell that an old and a new row have the same entries.
    stays: Callable[[bytes, bytes], bool] = bytes.__eq__

    @property
    def prefix(self) -> bytes:
        return _ENTRIES + self.name + b"/"


class RowStore:
    """Keys of any other length than a page id's are free for the owner's own marks.

    An index is whole once `build` has returned for it. One that this disk lacks costs writes
    nothing until its build begins, so a recovery does not wait for it.
    """

    def __init__(self, db: Rdict, indexes: Sequence[Index] = ()) -> None:
        self._db = db
        self.rows_mended = 0
        self._kept = [each for each in indexes if self.get(_VERSIONS + each.name) == each.version]
        self.retries = RetryIndex(db)
        # Indexes that an earlier run kept and this one does not. The first write outdates them.
        self._unkept = set(self.keys(_VERSIONS)) - {_VERSIONS + each.name for each in self._kept}
        # No entry lies before these. RocksDB would otherwise step over all the deleted ones.
        self._fronts = {index.name: index.prefix for index in indexes}

    def __iter__(self) -> Iterator[tuple[bytes, bytes]]:
        return self._rows()

    def keys(self, prefix: bytes, start: bytes = b"") -> Iterator[bytes]:
        keys = cast(Iterator[bytes], self._db.keys(from_key=max(prefix, start)))
        return itertools.takewhile(lambda key: key.startswith(prefix), keys)

    def entries(self, index: Index, prefix: bytes = b"", start: bytes = b"") -> Iterator[bytes]:
        """In order: those that begin with `prefix`, from `start` on."""
        found = self.keys(index.prefix + prefix, index.prefix + start)
        return (key.removeprefix(index.prefix) for key in found)

    def first_entries(self, index: Index, count: int) -> list[bytes]:
        """Quick even for an index whose first entries keep being deleted."""
        found = list(itertools.islice(self.keys(index.prefix, self._fronts[index.name]), count))
        self._fronts[index.name] = found[0] if found else index.prefix + b"\xff"
        return [key.removeprefix(index.prefix) for key in found]

    def get(self, key: bytes) -> bytes | None:
        row: bytes | None = self._db.get(key)
        return row

    def get_many(self, keys: list[bytes]) -> list[bytes | None]:
        return cast(list[bytes | None], self._db.get([*keys]))

    def write(self, rows: Mapping[bytes, bytes | None]) -> None:
        """None deletes a row."""
        batch = WriteBatch(raw_mode=True)
        for key, row in rows.items():
            if _is_row(key):
                old = self.get(key) if self._kept or self.retries.counts.total() else None
                self.retries.replace(batch, key, retry_in(old), retry_in(row))
                self._replace_entries(batch, self._kept, key, old, row)
                while self._unkept:  # its entries go too, since they may name a forgotten page
                    batch.delete(version := self._unkept.pop())
                    batch.delete_range(*_range(_ENTRIES + version.removeprefix(_VERSIONS) + b"/"))
            batch.put(key, row) if row else batch.delete(key)
        self._db.write(batch)

    async def mend(self) -> None:
        """Make the retry index again and drop the others, after an old release has written rows."""
        self._clear(_VERSIONS, _ENTRIES, PREFIX)
        self._kept, self.retries = [], RetryIndex(self._db)
        rows = iter(self)
        while some := list(itertools.islice(rows, _ROWS_A_TURN)):
            batch = WriteBatch(raw_mode=True)
            for key, row in some:
                self.retries.replace(batch, key, None, retry_in(row))
            self._db.write(batch)
            self.rows_mended += len(some)
            await asyncio.sleep(0)

    async def build(self, *indexes: Index) -> None:
        """Make them, from where the last call stopped. Writes may go on meanwhile."""
        for index in indexes:
            if index not in self._kept:
                self._clear(index.prefix)
                self.write({_VERSIONS + index.name: index.version, _UNBUILT + index.name: b"\0"})
                self._unkept.discard(_VERSIONS + index.name)
                self._kept.append(index)
        while starts := {each: at for each in indexes if (at := self.get(_UNBUILT + each.name))}:
            start, began = min(starts.values()), time.monotonic()
            if self._build_step([each for each in starts if starts[each] == start], start):
                await asyncio.sleep(_PAUSE_FACTOR * (time.monotonic() - began))

    def is_built(self, index: Index) -> bool:
        return index in self._kept and not self.get(_UNBUILT + index.name)

    def _build_step(self, indexes: Sequence[Index], start: bytes) -> bool:
        """Indexes that have got equally far share the reading. Are there more rows?"""
        # Read anew each time, since an iterator would give rows as they once were.
        some = list(itertools.islice(self._rows(start), _ROWS_A_STEP))
        batch = WriteBatch(raw_mode=True)
        for key, row in some:
            self._replace_entries(batch, indexes, key, None, row)
        more = len(some) == _ROWS_A_STEP
        for unbuilt in (_UNBUILT + index.name for index in indexes):
            batch.put(unbuilt, some[-1][0] + b"\0") if more else batch.delete(unbuilt)
        self._db.write(batch)
        return more

    def _rows(self, start: bytes = b"\0") -> Iterator[tuple[bytes, bytes]]:
        """It leaps over the indexes' entries, which may be millions in a row."""
        items, beyond = self._db.iter(), _range(_ENTRIES)[1]
        items.seek(start)
        while items.valid():
            key = cast(bytes, items.key())
            if key.startswith(_ENTRIES):
                items.seek(beyond)
                continue
            if _is_row(key):
                yield key, items.value()
            items.next()
        items.status()  # raises if a failure ended it

    def _replace_entries(
        self,
        batch: WriteBatch,
        indexes: Sequence[Index],
        key: bytes,
        old: bytes | None,
        new: bytes | None,
    ) -> None:
        for index in indexes:
            if old and new and index.stays(old, new):
                continue
            prefix = index.prefix
            before = set(index.entries(key, old) if old else ())
            after = set(index.entries(key, new) if new else ())
            for entry in before - after:
                batch.delete(prefix + entry)
            for entry in after - before:
                batch.put(prefix + entry, b"")
                self._fronts[index.name] = min(self._fronts[index.name], prefix + entry)

    def _clear(self, *prefixes: bytes) -> None:
        for prefix in prefixes:
            self._db.delete_range(*_range(prefix))


def _range(prefix: bytes) -> tuple[bytes, bytes]:
    return prefix, prefix[:-1] + b"0"  # the byte after the final slash


def _is_row(key: bytes) -> bool:
    return len(key) in _ID_LENGTHS and not key.startswith((PREFIX, _ENTRIES, _VERSIONS, _UNBUILT))
