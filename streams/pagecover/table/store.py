"""Reads and writes rows. A row and its index entry are written in one batch."""

import asyncio
import itertools
from collections.abc import Iterator, Mapping
from typing import cast

from rocksdict import Rdict, WriteBatch

from pagecover.record import retry_in
from pagecover.table.retry_index import PREFIX, RetryIndex

_ROWS_A_TURN = 5000  # of the event loop
_ID_LENGTHS = (32, 64)  # a page's id, as bytes or in hex


class RowStore:
    """Keys of any other length than a page id's are free for the owner's own marks."""

    def __init__(self, db: Rdict) -> None:
        self._db = db
        self.retries = RetryIndex(db)

    def __iter__(self) -> Iterator[tuple[bytes, bytes]]:
        for key, row in self._db.items():
            if isinstance(key, bytes) and len(key) in _ID_LENGTHS and not key.startswith(PREFIX):
                yield key, row

    def keys(self, prefix: bytes) -> Iterator[bytes]:
        keys = cast(Iterator[bytes], self._db.keys(from_key=prefix))
        return itertools.takewhile(lambda key: key.startswith(prefix), keys)

    def get(self, key: bytes) -> bytes | None:
        row: bytes | None = self._db.get(key)
        return row

    def write(self, rows: Mapping[bytes, bytes | None]) -> None:
        """None deletes a row."""
        batch = WriteBatch(raw_mode=True)
        for key, row in rows.items():
            before = retry_in(self.get(key)) if self.retries.counts.total() else None
            self.retries.replace(batch, key, before, retry_in(row))
            batch.put(key, row) if row else batch.delete(key)
        self._db.write(batch)

    async def reindex(self) -> None:
        """For a disk that was written by a release that kept no index."""
        self._db.delete_range(PREFIX, PREFIX + b"\xff")
        self.retries = RetryIndex(self._db)
        for count, (key, row) in enumerate(self):
            if retry := retry_in(row):
                batch = WriteBatch(raw_mode=True)
                self.retries.replace(batch, key, None, retry)
                self._db.write(batch)
            if count % _ROWS_A_TURN == 0:
                await asyncio.sleep(0)
