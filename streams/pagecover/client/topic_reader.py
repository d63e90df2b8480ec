"""Reads whole topics, outside any consumer group."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager
from typing import Self

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition

from pagecover import kafka
from pagecover.client import topics
from pagecover.config import Config
from pagecover.kafka.topics import Topic


class TopicReader:
    """It starts at the beginning, and each read goes on from the last."""

    def __init__(self, consumer: AIOKafkaConsumer, partitions: list[TopicPartition]) -> None:
        self._consumer, self._partitions = consumer, partitions

    @classmethod
    @asynccontextmanager
    async def open(cls, config: Config, found: Iterable[Topic]) -> AsyncIterator[Self]:
        partitions = [tp for topic in found for tp in topic.partitions]
        # A request for the end offsets queues behind a fetch that is waiting for records.
        consumer = AIOKafkaConsumer(**kafka.consumer_options(config.kafka), fetch_max_wait_ms=100)
        with topics.translated():
            async with consumer:
                # Stopped before its tasks have begun, aiokafka raises CancelledError.
                await asyncio.sleep(0)
                consumer.assign(partitions)
                yield cls(consumer, partitions)

    async def skip_to_end(self) -> None:
        for tp, end in (await self._consumer.end_offsets(self._partitions)).items():
            self._consumer.seek(tp, end)

    async def to_end(self) -> AsyncIterator[list[ConsumerRecord]]:
        """Batches, up to where the topics ended when this began."""
        ends = await self._consumer.end_offsets(self._partitions)
        while records := await self._before(ends):
            yield records

    async def bounds(self) -> tuple[dict[TopicPartition, int], dict[TopicPartition, int]]:
        """Where each partition begins, and where it ends."""
        firsts = await self._consumer.beginning_offsets(self._partitions)
        return firsts, await self._consumer.end_offsets(self._partitions)

    async def within(
        self, spans: Mapping[TopicPartition, range]
    ) -> AsyncIterator[list[ConsumerRecord]]:
        """Batches of the records at these offsets, which must all have been written."""
        for tp, span in spans.items():
            self._consumer.seek(tp, span.start)
        ends = {tp: spans[tp].stop if tp in spans else 0 for tp in self._partitions}
        while records := await self._before(ends):
            yield records

    async def follow(self) -> AsyncIterator[list[ConsumerRecord]]:
        """Batches, for ever. It waits out an outage."""
        while True:
            for records in (await self._consumer.getmany(timeout_ms=1000)).values():
                yield records

    async def _before(self, ends: dict[TopicPartition, int]) -> list[ConsumerRecord]:
        consumer, found = self._consumer, list[ConsumerRecord]()
        try:
            async with asyncio.timeout(topics.PATIENCE_SECONDS):
                while not found and (
                    behind := [tp for tp in ends if await consumer.position(tp) < ends[tp]]
                ):
                    # What has been fetched for the others would hold up the next fetch.
                    consumer.pause(*ends.keys() - behind)
                    batches = await consumer.getmany(*behind, timeout_ms=200, max_records=2000)
                    for tp, records in batches.items():
                        found += [record for record in records if record.offset < ends[tp]]
                        if records[-1].offset >= ends[tp]:
                            consumer.seek(tp, ends[tp])
        finally:
            consumer.resume(*ends)
        return found
