"""Where remembered URLs are read from. Any doubt is a refusal: what is not read gets deleted."""

import itertools
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing
from pathlib import Path
from typing import Literal, NamedTuple

from aiokafka import ConsumerRecord

from pagecover import kafka, times
from pagecover.batch.table import Table
from pagecover.client import topics
from pagecover.client.outcomes import place
from pagecover.client.topic_reader import TopicReader
from pagecover.config import Config
from pagecover.errors import ConfigError, Unavailable
from pagecover.history.checkpoint import is_marker
from pagecover.history.store import CheckpointStore
from pagecover.prune.history import History
from pagecover.prune.index import Row
from pagecover.record import Record, from_row
from pagecover.storage.objects import CONFIRM_SECONDS
from pagecover.storage.s3 import S3Store

# What to do if the changelog may lack rows. A dry run can overlook that, and records nothing.
Loss = Literal["refuse", "overlook", "accept"]


class RecordSource(NamedTuple):
    name: str
    prefix: str
    # The rows that have not been read yet, in batches.
    unread: Callable[[], AsyncIterator[list[Row]]]
    # How long a deleted object is held for a row that may name it. Zero if nothing else runs.
    lag_seconds: float


@asynccontextmanager
async def of_workers(
    config: Config, store: S3Store, grace_seconds: float, loss: Loss = "refuse"
) -> AsyncIterator[RecordSource]:
    name = kafka.changelog_topic(config.kafka)
    if not (topic := (await topics.find(config, name)).get(name)):
        raise ConfigError(
            f"kafka.appId: there is no topic {name}, so nothing says which objects are in use"
        )
    settled_ms = times.now_ms() - grace_seconds * 1000
    async with (
        History.open(config, topic, CheckpointStore(store, config.kafka.app_id)) as history,
        TopicReader.open(config, [topic]) as log,
    ):
        if loss == "accept":
            await history.accept_loss()

        async def unread() -> AsyncIterator[list[Row]]:
            async for records in log.to_end():
                history.has_read(records)
                rows = (record for record in records if not is_marker(record.key))
                yield [Row(r.key or b"", _record(r), r.timestamp < settled_ms) for r in rows]
            if loss != "overlook":  # after each read, as the topic may go while we run
                await history.check()

        # Workers of earlier releases do not look for their objects again, so wait for their pages.
        lag_seconds = max(CONFIRM_SECONDS, config.limits.page_seconds)
        yield RecordSource(name, config.kafka.app_id, unread, lag_seconds)


@asynccontextmanager
async def of_enrich(work_dir: Path) -> AsyncIterator[RecordSource]:
    """The table's lock keeps `enrich` out meanwhile."""
    with closing(Table.existing(work_dir)) as table:
        yield of_table(table, work_dir)


def of_table(table: Table, work_dir: Path) -> RecordSource:
    rows = (Row(b"%d" % n, record, True) for n, record in enumerate(table.records()))

    async def unread() -> AsyncIterator[list[Row]]:
        try:
            while batch := list(itertools.islice(rows, 2000)):
                yield batch
        except ValueError:
            raise Unavailable(f"a record in {work_dir} cannot be read") from None

    return RecordSource(str(work_dir), table.prefix(), unread, 0)


def _record(record: ConsumerRecord) -> Record | None:
    try:
        return from_row(record.value) if record.value else None
    except ValueError:
        raise Unavailable(f"the record at {place(record)} cannot be read") from None
