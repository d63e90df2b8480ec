"""Reading outside the consumer group: the changelog, and single records a second time."""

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
    def __init__(self, changelog: AIOKafkaConsumer, single: AIOKafkaConsumer) -> None:
        self.changelog = changelog
        self._single = single
        self._turn = asyncio.Lock()

    @classmethod
    @asynccontextmanager
    async def open(cls, settings: KafkaSettings) -> AsyncIterator[Self]:
        options = kafka.consumer_options(settings) | {"fetch_max_wait_ms": 10}
        async with AIOKafkaConsumer(**options) as first, AIOKafkaConsumer(**options) as second:
            # Stopped before its tasks have begun, aiokafka hides any error behind CancelledError.
            await asyncio.sleep(0)
            yield cls(first, second)

    async def reread(self, record: InputRecord) -> bytes | None:
        """The record's value, or None if retention or compaction has removed it since."""
        async with self._turn:
            self._single.assign([record.tp])
            try:
                found = await record_at(self._single, record.tp, record.offset)
            finally:
                self._single.pause(record.tp)
        return found.value if found else None
