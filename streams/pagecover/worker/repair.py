"""When the object store is emptied or replaced, has every page's objects made again.

Pages that are visited heal by themselves. This is for those that are not due for a long time.
"""

import asyncio
from collections.abc import Collection

import structlog

from pagecover import urls
from pagecover.pipeline import Pipeline
from pagecover.record import from_row
from pagecover.record.rows import mentions
from pagecover.table.store import RowStore

# The identity of the store for which these rows were last gone through.
_CHECKED_FOR = b"store"
_ROWS_A_TURN = 500  # of the event loop

log = structlog.get_logger(__name__)


async def queue_repairs(pipeline: Pipeline, tables: Collection[RowStore]) -> None:
    """Queue, like a retry, each page whose objects were last seen in another store."""
    if "OBJECT" not in pipeline.config.featured_image.storages:
        return
    store_id = await pipeline.resources.storages.store_id() or ""
    for table in tables:
        if (before := table.get(_CHECKED_FOR)) != store_id.encode():
            # A row of format 1 names no store, so it is in doubt only once the store has changed.
            if pages := await _queue(table, store_id, unnamed_too=bool(before)):
                log.warning("the object store is not the one that was written to", pages=pages)
            table.write({_CHECKED_FOR: store_id.encode()})


async def _queue(table: RowStore, store_id: str, unnamed_too: bool) -> int:
    pages, named = 0, f'"store_id":"{store_id}"'.encode()
    for count, (key, row) in enumerate(table):
        # Most rows are ruled out by their text, which is far quicker than reading them.
        if not mentions(row, named) and (unnamed_too or mentions(row, b'"store_id":')):
            record = from_row(row)
            stored = record.image.stored if record.is_live else None
            if stored and stored.store_id != store_id and (stored.store_id or unnamed_too):
                table.retries.enqueue(urls.host(stored.image.url), key)
                pages += 1
        if count % _ROWS_A_TURN == 0:
            await asyncio.sleep(0)
    return pages
