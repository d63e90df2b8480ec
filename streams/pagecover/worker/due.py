"""Sends each URL to the due topic when its time comes."""

import asyncio
from collections.abc import Callable
from functools import partial

from pagecover import times, urls
from pagecover.events.due import Due
from pagecover.pipeline import Pipeline
from pagecover.pipeline.turns import Turns
from pagecover.record import FORMAT, Announcement, Record, digest, from_row, to_row
from pagecover.recrawl.revisit import revisit
from pagecover.table.store import Index
from pagecover.worker import metrics
from pagecover.worker.producer import AckedProducer, TooLarge
from pagecover.worker.table import Table

_TIME_BYTES = 8
_AT_ONCE = 200  # for each partition


def due_index(pipeline: Pipeline) -> Index:
    """Each entry is a time, then a row's key."""

    def entries(key: bytes, row: bytes) -> list[bytes]:
        at_ms = _send_ms(pipeline, from_row(row)) if row[0] <= FORMAT else None
        return [] if at_ms is None else [at_ms.to_bytes(_TIME_BYTES) + key]

    return Index(b"due", digest(pipeline.config.recrawl.model_dump_json()).encode(), entries)


class DueAnnouncer:
    """The row remembers that its URL was sent, so a restart or another worker does not send it."""

    def __init__(
        self, topic: str, pipeline: Pipeline, table: Table, producer: AckedProducer, turns: Turns
    ) -> None:
        self._topic, self._pipeline, self._index = topic, pipeline, due_index(pipeline)
        self._table, self._producer, self._turns = table, producer, turns

    async def send_due(self, serving: Callable[[], bool]) -> None:
        while serving():
            now = times.now_ms().to_bytes(_TIME_BYTES)
            sends = [
                partial(self._send, partition, entry[_TIME_BYTES:].decode())
                for partition, rows in self._table.stores.items()
                for entry in rows.first_entries(self._index, _AT_ONCE)
                if entry[:_TIME_BYTES] <= now
            ]
            if not any(await asyncio.gather(*(send() for send in sends))):
                return

    async def _send(self, partition: int, page_id: str) -> bool:
        if (turn := self._turns.of(page_id)).locked():
            return False  # it is being visited, and others must not wait for that
        async with turn:
            record, now_ms = self._table.get(partition, page_id), times.now_ms()
            at_ms = _send_ms(self._pipeline, record) if record else None
            if not (record and record.url) or at_ms is None or at_ms > now_ms:
                return False
            due_ms, sitemap = revisit(self._pipeline.gate, record)
            assert due_ms
            advice = self._pipeline.advise(record.url, sitemap, record, now_ms)
            due = Due(
                id=page_id,
                url=record.url,
                due_at=times.rfc3339(due_ms),
                etag=advice.etag,
                last_modified=advice.last_modified,
                final_url=advice.final_url,
                sitemap=sitemap,
                query=record.visit.query,
                metadata=record.visit.metadata,
            )
            key = urls.identity(record.url).encode()
            try:
                await self._producer.send(self._topic, key, due.to_json())
            except TooLarge:
                slim = due.model_copy(update={"metadata": {}})
                await self._producer.send(self._topic, key, slim.to_json())
            # If no fetch ever follows, the crawler has lost it.
            patience_ms = max(due_ms - record.visit.fetched_ms, times.DAY_MS)
            said = Announcement(due_ms=due_ms, again_ms=now_ms + patience_ms)
            row = to_row(record.model_copy(update={"announced": said}))
            await self._table.put(partition, page_id, row)
            metrics.DUE_URLS.inc()
            return True


def _send_ms(pipeline: Pipeline, record: Record) -> int | None:
    due_ms = revisit(pipeline.gate, record).due_ms
    if due_ms is None or due_ms <= record.visit.fetched_ms:  # never, or always
        return None
    said = record.announced
    return said.again_ms if said and said.due_ms == due_ms else due_ms
