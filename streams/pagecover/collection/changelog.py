"""Finds each page's latest row in the changelog. Rows wait on disk, so memory does not grow."""

import itertools
import os
import sqlite3
import tempfile
from collections.abc import AsyncIterator, Collection, Iterable
from contextlib import closing
from operator import itemgetter

from aiokafka import ConsumerRecord

from pagecover.errors import Unavailable
from pagecover.history.checkpoint import is_marker
from pagecover.record import Record, from_row

_SCHEMA = """
    PRAGMA journal_mode = OFF;
    PRAGMA cache_size = -32000;
    CREATE TABLE rows (page TEXT, start INTEGER, size INTEGER);
"""
_BATCH = 30
_BY_PAGE = "SELECT page, start, size FROM rows ORDER BY page, rowid"


async def latest_records(
    log: AsyncIterator[list[ConsumerRecord]], ids: Collection[str] | None
) -> AsyncIterator[tuple[str, Record]]:
    """The first comes once all of `log` has been read."""
    try:
        with closing(sqlite3.connect("")) as db, tempfile.TemporaryFile(buffering=2**20) as spool:
            db.executescript(_SCHEMA)
            end = 0
            async for batch in log:
                places = []
                for each in batch:
                    page_id = (each.key or b"").decode(errors="replace")
                    if page_id and not is_marker(each.key) and (ids is None or page_id in ids):
                        places.append((page_id, end, size := spool.write(each.value or b"")))
                        end += size
                db.executemany("INSERT INTO rows VALUES (?, ?, ?)", places)
            spool.flush()
            pages = (
                (page_id, [os.pread(spool.fileno(), size, start) for _, start, size in found])
                for page_id, found in itertools.groupby(db.execute(_BY_PAGE), itemgetter(0))
            )
            while some := list(itertools.islice(pages, _BATCH)):
                for page_id, record in [(page, _latest(page, rows)) for page, rows in some]:
                    if record:
                        yield page_id, record
    except (sqlite3.OperationalError, OSError) as error:
        raise Unavailable(f"cannot keep a temporary index (see TMPDIR): {error}") from None


def _latest(page_id: str, rows: Iterable[bytes]) -> Record | None:
    """As a worker would recover it from these, which are in the log's order."""
    latest = None
    for row in rows:
        try:
            record = from_row(row) if row else None
        except ValueError:
            raise Unavailable(f"the changelog's row for {page_id!r:.80} cannot be read") from None
        if not (record and latest and latest.order > record.order):
            latest = record
    return latest
