"""Which objects are named. It lives in a temporary SQLite file, so memory does not grow."""

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple, Self

from pagecover.errors import Unavailable
from pagecover.record import Record

_SCHEMA = """
    PRAGMA journal_mode = OFF;
    PRAGMA cache_size = -32000;
    CREATE TABLE rows (page BLOB, version BLOB, settled INTEGER, object INTEGER);
    CREATE TABLE forgotten (page BLOB PRIMARY KEY, until INTEGER);
    CREATE TABLE named (object INTEGER PRIMARY KEY);
"""
# A page's later document wins wherever it stands in the log, as it does for a worker.
_NAME = """
    INSERT OR IGNORE INTO named
    SELECT object FROM (
        SELECT *, max(CASE WHEN settled THEN version END) OVER (PARTITION BY page) AS latest
        FROM rows
        WHERE rowid > coalesce((SELECT until FROM forgotten WHERE page = rows.page), 0)
    )
    WHERE object NOT NULL AND (NOT settled OR version = latest)
    ORDER BY object
"""
_FORGET = "REPLACE INTO forgotten SELECT ?, coalesce(max(rowid), 0) FROM rows"


class Row(NamedTuple):
    page: bytes
    record: Record | None  # None: the URL was forgotten
    # Until a row is as old as the grace period, the one that it replaces counts too: consumers
    # may still be showing that picture.
    settled: bool


class Index:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self.rows = 0

    @classmethod
    @contextmanager
    def open(cls) -> Iterator[Self]:
        try:
            with closing(sqlite3.connect("")) as db:  # deleted when closed, also by a crash
                db.executescript(_SCHEMA)
                yield cls(db)
        except sqlite3.OperationalError as error:
            raise Unavailable(f"cannot keep a temporary index (see TMPDIR): {error}") from None

    def __contains__(self, key: str) -> bool:
        found = self._db.execute("SELECT 1 FROM named WHERE object = ?", (_number(key),))
        return found.fetchone() is not None

    def add(self, rows: Iterable[Row]) -> None:
        """In the log's order. They count from the next `update`."""
        for page, record, settled in rows:
            name = hashlib.blake2b(page, digest_size=16).digest()
            if record:
                self.rows += 1
                for number in list(_objects(record)) or [None]:
                    values = name, b"".join(n.to_bytes(8) for n in record.order), settled, number
                    self._db.execute("INSERT INTO rows VALUES (?, ?, ?, ?)", values)
            elif settled:
                self._db.execute(_FORGET, (name,))

    def update(self) -> None:
        """An object that is named once stays named."""
        self._db.executescript(f"{_NAME}; DELETE FROM rows; DELETE FROM forgotten")


def _objects(record: Record) -> Iterator[int | None]:
    if stored := record.image.stored:
        yield from (_number(rendition.key) for rendition in stored.image.renditions)


def _number(key: str) -> int:
    """Two keys that share a number can only spare an object."""
    return int.from_bytes(hashlib.blake2b(key.encode(), digest_size=8).digest(), signed=True)
