"""Remembered URLs that are due, as entries to fetch."""

from collections.abc import AsyncGenerator, AsyncIterator, Sequence

from pagecover import times
from pagecover.config import Config
from pagecover.inputs.sources import Tally
from pagecover.inputs.url_lists import Listed
from pagecover.record import Record
from pagecover.record.filter import Filter
from pagecover.recrawl.gate import Gate
from pagecover.recrawl.revisit import revisit

_BATCH = 500


async def due_entries(
    records: AsyncIterator[tuple[str, Record]], wanted: Filter, config: Config, tally: Tally
) -> AsyncGenerator[Sequence[Listed], None]:
    gate, batch = Gate(config.recrawl), []
    async for _, record in records:
        if wanted.admits(record, tally.left_out) and record.url:
            (due_ms, sitemap), visit = revisit(gate, record), record.visit
            if due_ms is not None and due_ms <= times.now_ms():
                fields = {"query": visit.query, "metadata": visit.metadata}
                batch.append(Listed(record.url, record.url, sitemap, fields=fields))
        if len(batch) >= _BATCH:
            yield batch
            batch = []
    yield batch
