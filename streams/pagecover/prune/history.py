"""Refuses a changelog that may lack rows: their pages would be left out, and their objects go."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Self

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, ConsumerRecord, TopicPartition
from aiokafka.errors import TopicAuthorizationFailedError

from pagecover import kafka
from pagecover.client import topics
from pagecover.config import Config
from pagecover.errors import ConfigError
from pagecover.history.checkpoint import Checkpoint, Marker, new_id, new_marker_key, offsets_of
from pagecover.history.store import CheckpointStore
from pagecover.kafka.topics import Topic

_SAMPLE = 100


@dataclass
class History:
    config: Config
    topic: Topic
    store: CheckpointStore | None  # None: the workers have no object store
    reader: AIOKafkaConsumer
    # As they were before any row was read.
    checkpoints: dict[TopicPartition, Checkpoint | None]
    # The ids of some documents, until their rows are read. They show a loss that came before the
    # first checkpoint.
    awaited: set[bytes | None]

    @classmethod
    @asynccontextmanager
    async def open(
        cls, config: Config, topic: Topic, store: CheckpointStore | None
    ) -> AsyncIterator[Self]:
        if topic.settings.get("cleanup.policy") != "compact":
            raise ConfigError(
                f"{topic.name} is not known to be compacted only, so it may have lost rows"
            )
        checkpoints = {
            tp: await store.get(tp.partition) if store else None for tp in topic.partitions
        }
        options = kafka.consumer_options(config.kafka) | {"fetch_max_wait_ms": 10}
        with topics.translated():
            async with AIOKafkaConsumer(**options) as reader:
                accepted = store and await store.loss_was_accepted()
                awaited = set() if accepted else await _oldest_documents(config, reader)
                yield cls(config, topic, store, reader, checkpoints, awaited)

    def has_read(self, records: Iterable[ConsumerRecord]) -> None:
        self.awaited.difference_update(record.key for record in records)

    async def check(self) -> None:
        """Call it once the changelog has been read to its end."""
        if (in_doubt := await self._in_doubt()) or self.awaited:
            numbers = ", ".join(str(tp.partition) for tp in in_doubt)
            sign = f"partition {numbers}" if in_doubt else "a document has no row"
            raise ConfigError(
                f"{self.topic.name} may have lost rows ({sign}): start the workers "
                "whose disks have them or, if they are lost for good, use --accept-loss"
            )

    async def accept_loss(self) -> None:
        """Record that what the changelog holds now is all that there is."""
        assert self.store
        async with AIOKafkaProducer(**kafka.producer_options(self.config)) as producer:
            for tp, offsets in (await self._in_doubt()).items():
                key, old = new_marker_key(), self.checkpoints[tp]
                sent = await producer.send_and_wait(tp.topic, b"", key, tp.partition)
                marker = Marker(key=key, offset=sent.offset, log_start=offsets.start)
                new = Checkpoint(table_id=old.table_id if old else new_id(), marker=marker)
                await self.store.put(tp.partition, new, replace=True)
                self.checkpoints[tp] = new
        await self.store.note_accepted_loss()
        self.awaited.clear()

    async def _in_doubt(self) -> dict[TopicPartition, range]:
        """Earlier releases wrote no checkpoints. Their changelog counts if it has its start."""
        in_doubt = {}
        async with asyncio.timeout(topics.PATIENCE_SECONDS):
            for tp, offsets in (await offsets_of(self.reader, self.topic.partitions)).items():
                self.reader.assign([tp])
                checkpoint = self.checkpoints[tp]
                if not (
                    await checkpoint.holds(self.reader, tp, offsets)
                    if checkpoint
                    else offsets.start == 0
                ):
                    in_doubt[tp] = offsets
                self.reader.pause(tp)
        return in_doubt


async def _oldest_documents(config: Config, reader: AIOKafkaConsumer) -> set[bytes | None]:
    """The ids of each partition's first documents, if we may read them."""
    name = config.kafka.topics.documents
    # Applications may share the topic, and only an object's key tells theirs from ours.
    ours = f'"key":"{config.kafka.app_id}/'.encode() if config.object_store else b""
    ids: set[bytes | None] = set()
    if not (topic := (await topics.find(config, name)).get(name)):
        return ids
    with suppress(TopicAuthorizationFailedError):
        async with asyncio.timeout(topics.PATIENCE_SECONDS):
            for tp, offsets in (await offsets_of(reader, topic.partitions)).items():
                reader.assign([tp])
                reader.seek(tp, offsets.start)
                while await reader.position(tp) in offsets[:_SAMPLE]:
                    batch = await reader.getmany(tp, timeout_ms=200, max_records=_SAMPLE)
                    ids.update(r.key for r in batch.get(tp, ()) if ours in (r.value or b""))
    return ids
