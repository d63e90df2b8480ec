"""One partition's rows on this worker's disk, and how they stand to the changelog."""

import asyncio
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from aiokafka import ConsumerRecord
from rocksdict import Rdict

from pagecover.errors import disk_errors
from pagecover.history.checkpoint import is_marker, new_id
from pagecover.record import from_row
from pagecover.table.store import Index, RowStore
from pagecover.worker import metrics

# The offset and timestamp of the last changelog record that the disk has taken in.
BOOKMARK = b"bookmark"
# The same, written only by releases that keep the retry index. If they differ, it is made again.
INDEXED = b"indexed"
_LOG_START = b"log-start"
_DISK_ID = b"disk-id"
_TABLE_ID = b"table-id"
# Before the key of each row that has not been read back from the changelog.
_UNSEEN = b"unseen/"
_BATCH = 1000


class Bookmark(NamedTuple):
    offset: int
    timestamp: int
    log_start: int  # the changelog's first offset, when we last read it from there


class Replica:
    def __init__(self, db: Rdict, indexes: Sequence[Index] = ()) -> None:
        self.overtaken: set[bytes] = set()  # rows that an older one follows in the changelog
        self.markers: dict[bytes, int] = {}  # the offsets of those that have been read
        with disk_errors():
            self.rows = RowStore(db, indexes)
        self.disk_id = self._text(_DISK_ID) or new_id()
        self._write({_DISK_ID: self.disk_id.encode()})

    @property
    def table_id(self) -> str | None:
        return self._text(_TABLE_ID)

    @table_id.setter
    def table_id(self, value: str) -> None:
        self._write({_TABLE_ID: value.encode()})

    @property
    def bookmark(self) -> Bookmark | None:
        if not (mark := self.get(BOOKMARK)):
            return None
        offset, timestamp = map(int, mark.split())
        return Bookmark(offset, timestamp, int(self.get(_LOG_START) or 0))

    def get(self, key: bytes) -> bytes | None:
        with disk_errors():
            return self.rows.get(key)

    def put(self, key: bytes, row: bytes) -> None:
        if row != self.get(key):  # or it has been read back already
            self._write({key: row, _UNSEEN + key: b"1"})

    def keys(self) -> Iterator[bytes]:
        return (key for key, _ in self.rows)

    def unseen(self) -> Iterator[bytes]:
        """Once the changelog has been read to its end, these are the rows that it lacks."""
        return (key.removeprefix(_UNSEEN) for key in self.rows.keys(_UNSEEN))

    async def mend_index(self) -> None:
        if (bookmark := self.get(BOOKMARK)) != self.get(INDEXED):
            with disk_errors():
                await self.rows.mend()
            self._write({INDEXED: bookmark})

    async def rewind(self, log_start: int) -> None:
        """Prepare to read the changelog from its start, and to find the rows that it lacks."""
        keys = self.keys()
        while batch := list(itertools.islice(keys, _BATCH)):
            self._write({_UNSEEN + key: b"1" for key in batch})
            await asyncio.sleep(0)
        self._write({BOOKMARK: None, INDEXED: None, _LOG_START: b"%d" % log_start})

    def apply(self, records: list[ConsumerRecord], live: bool) -> None:
        """Of two rows of one document the log's last wins, unless we are `live` and wrote ours."""
        with disk_errors():
            stored = self.rows.get_many([record.key for record in records])
        rows: dict[bytes, bytes | None] = {}
        marks: dict[bytes, bytes | None] = {}
        for record, on_disk in zip(records, stored, strict=True):
            key, row = record.key, record.value
            if is_marker(key):
                self.markers[key] = record.offset
                continue
            held = rows.get(key, on_disk)
            if held and row and row != held and _keeps(held, row, live):
                self.overtaken.add(key)
                continue
            self.overtaken.discard(key)
            if held:
                marks[_UNSEEN + key] = None
            if row != held:
                rows[key] = row
        marks[BOOKMARK] = marks[INDEXED] = b"%d %d" % (records[-1].offset, records[-1].timestamp)
        self._write(rows | marks)
        metrics.RECOVERED_ROWS.inc(len(rows))

    def _text(self, key: bytes) -> str | None:
        return (self.get(key) or b"").decode() or None

    def _write(self, rows: dict[bytes, bytes | None]) -> None:
        with disk_errors():
            self.rows.write(rows)


def _keeps(held: bytes, row: bytes, live: bool) -> bool:
    ours, theirs = from_row(held).order, from_row(row).order
    return ours > theirs or (ours == theirs and live)
