"""Where remembered URLs are read from. Any doubt is a refusal: what is not read gets deleted."""

import itertools
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing
from pathlib import Path
from typing import NamedTuple

from aiokafka import ConsumerRecord
from pydantic import ValidationError

from pagecover import kafka, times
from pagecover.batch.table import Table
from pagecover.client import topics
from pagecover.client.outcomes import place
from pagecover.client.topic_reader import TopicReader
from pagecover.config import Config
from pagecover.errors import ConfigError, Unavailable
from pagecover.prune.index import Row
from pagecover.record import Record, from_row


class RecordSource(NamedTuple):
    name: str
    prefix: str
    # The rows that have not been read yet, in batches.
    unread: Callable[[], AsyncIterator[list[Row]]]
    # How long it may take from an upload to its row. Zero when nothing else is running.
    lag_seconds: float


@asynccontextmanager
async def of_workers(config: Config, grace_seconds: float) -> AsyncIterator[RecordSource]:
    name = kafka.changelog_topic(config.kafka)
    if not (topic := (await topics.find(config, name)).get(name)):
        raise ConfigError(
            f"kafka.appId: there is no topic {name}, so nothing says which objects are in use"
        )
    if topic.settings.get("cleanup.policy") != "compact":
        raise ConfigError(f"{name} is not known to be compacted only, so it may have lost rows")
    settled_ms = times.now_ms() - grace_seconds * 1000
    async with TopicReader.open(config, [topic]) as log:

        async def unread() -> AsyncIterator[list[Row]]:
            async for records in log.to_end():
                yield [Row(r.key or b"", _record(r), r.timestamp < settled_ms) for r in records]

        yield RecordSource(name, config.kafka.app_id, unread, config.limits.page_seconds)


@asynccontextmanager
async def of_enrich(work_dir: Path) -> AsyncIterator[RecordSource]:
    """The table's lock keeps `enrich` out meanwhile."""
    if not (work_dir / "records").is_dir():
        raise ConfigError(
            f"--work-dir: enrich has not used {work_dir}; for workers' objects, leave it out"
        )
    with closing(Table(work_dir)) as table:
        rows = (Row(b"%d" % n, record, True) for n, record in enumerate(table.records()))

        async def unread() -> AsyncIterator[list[Row]]:
            try:
                while batch := list(itertools.islice(rows, 2000)):
                    yield batch
            except ValidationError:
                raise Unavailable(f"a record in {work_dir} cannot be read") from None

        yield RecordSource(str(work_dir), table.prefix(), unread, 0)


def _record(record: ConsumerRecord) -> Record | None:
    try:
        return from_row(record.value) if record.value else None
    except ValidationError:
        raise Unavailable(f"the record at {place(record)} cannot be read") from None
