"""Reading outside the consumer group: the changelog, site memory, and a record again."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Self

from aiokafka import AIOKafkaConsumer

from pagecover import kafka
from pagecover.config.kafka import KafkaSettings
from pagecover.kafka.reading import record_at
from pagecover.worker.input_record import InputRecord


class Readers:
    def __init__(
        self, changelog: AIOKafkaConsumer, sites: AIOKafkaConsumer, single: AIOKafkaConsumer
    ) -> None:
        self.changelog, self.sites = changelog, sites
        self._single = single
        self._turn = asyncio.Lock()

    @classmethod
    @asynccontextmanager
    async def open(cls, settings: KafkaSettings) -> AsyncIterator[Self]:
        def reader(wait_ms: int) -> AIOKafkaConsumer:
            options = kafka.consumer_options(settings) | {"fetch_max_wait_ms": wait_ms}
            return AIOKafkaConsumer(**options)

        async with reader(10) as changelog, reader(500) as sites, reader(10) as single:
            # Stopped before its tasks have begun, aiokafka hides any error behind CancelledError.
            await asyncio.sleep(0)
            yield cls(changelog, sites, single)

    async def reread(self, record: InputRecord) -> bytes | None:
        """The record's value, or None if retention or compaction has removed it since."""
        async with self._turn:
            self._single.assign([record.tp])
            try:
                found = await record_at(self._single, record.tp, record.offset)
            finally:
                self._single.pause(record.tp)
        return found.value if found else None
