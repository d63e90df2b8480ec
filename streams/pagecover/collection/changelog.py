"""Reads each page's latest row from the changelog. Rows wait on disk, so memory does not grow."""

import sqlite3
import tempfile
from collections.abc import AsyncIterator, Collection, Iterator
from contextlib import closing
from typing import IO

from pagecover.client.topic_reader import TopicReader
from pagecover.errors import Unavailable
from pagecover.history.checkpoint import is_marker
from pagecover.record import Record, from_row

_SCHEMA = """
    PRAGMA journal_mode = OFF;
    PRAGMA cache_size = -32000;
    CREATE TABLE rows (page TEXT, start INTEGER, size INTEGER);
"""
_BY_PAGE = "SELECT page, group_concat(start || ' ' || size) FROM rows GROUP BY page"


async def latest_records(
    log: TopicReader, ids: Collection[str] | None
) -> AsyncIterator[tuple[str, Record]]:
    try:
        with closing(sqlite3.connect("")) as db, tempfile.TemporaryFile() as spool:
            db.executescript(_SCHEMA)
            # While we read, compaction may drop rows whose successors lie past our end.
            for _ in range(2):
                async for batch in log.to_end():
                    places = [
                        (page_id, spool.tell(), spool.write(each.value or b""))
                        for each in batch
                        if each.key and not is_marker(each.key)
                        if (page_id := each.key.decode(errors="replace")) in (ids or ())
                        or ids is None
                    ]
                    db.executemany("INSERT INTO rows VALUES (?, ?, ?)", places)
            for page_id, places in db.execute(_BY_PAGE):
                if record := _latest(_rows(spool, str(places))):
                    yield page_id, record
    except sqlite3.OperationalError as error:
        raise Unavailable(f"cannot keep a temporary index (see TMPDIR): {error}") from None


def _rows(spool: IO[bytes], places: str) -> Iterator[bytes]:
    """In the log's order."""
    for start, size in sorted(tuple(map(int, place.split())) for place in places.split(",")):
        spool.seek(start)
        yield spool.read(size)


def _latest(rows: Iterator[bytes]) -> Record | None:
    """As a worker would recover it."""
    latest = None
    for row in rows:
        record = from_row(row) if row else None
        if not (record and latest and latest.order > record.order):
            latest = record
    return latest
