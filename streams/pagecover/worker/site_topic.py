"""Keeps this worker's site memory like every other's: all of them write and read one topic."""

import asyncio
from functools import partial
from typing import NoReturn

import orjson
import structlog
from aiokafka import AIOKafkaConsumer, TopicPartition

from pagecover import kafka, times
from pagecover.config.kafka import KafkaSettings
from pagecover.history.checkpoint import offsets_of
from pagecover.record.traits import TRAIT_CHARS
from pagecover.sites.memory import SiteMemory
from pagecover.worker.producer import AckedProducer, retry_forever

_AT_ONCE = 500
# Kafka keeps a deletion for a day by default, so a disk that was away may have missed some.
_STALE_MS = times.DAY_MS // 2

log = structlog.get_logger(__name__)


class SiteTopic:
    def __init__(
        self,
        settings: KafkaSettings,
        memory: SiteMemory,
        reader: AIOKafkaConsumer,
        producer: AckedProducer,
    ) -> None:
        self._memory, self._reader, self._producer = memory, reader, producer
        self._name = kafka.sites_topic(settings)
        self._tps = [TopicPartition(self._name, n) for n in range(settings.state_partitions)]
        self._positions = [0] * len(self._tps)
        # While it is free, an unsent line is sure to land after all that has been read.
        self._sending = asyncio.Lock()
        self._sent_version = -1  # the disk may hold unsent lines from before this assignment
        self.records_read = 0

    async def catch_up(self) -> None:
        """Before any page is judged, or a new disk would give every site's picture back."""
        self._reader.assign(self._tps)
        offsets = await retry_forever(partial(offsets_of, self._reader, self._tps))
        ends = [offsets[tp].stop for tp in self._tps]
        read_ms, positions = orjson.loads(self._memory.bookmark or b"[0, []]")
        if any(position > end for position, end in zip(positions, ends, strict=False)):
            log.warning("the topic has lost records: writing them again", topic=self._name)
            for _ in self._memory.send_again():
                self.records_read += 1
                await asyncio.sleep(0)
        elif positions and times.now_ms() - read_ms > _STALE_MS:
            self._memory.clear()
        elif len(positions) == len(ends):
            self._positions = positions
        for tp, position in zip(self._tps, self._positions, strict=True):
            self._reader.seek(tp, max(position, offsets[tp].start))
        await self.send()
        offsets = await retry_forever(partial(offsets_of, self._reader, self._tps))
        for tp in self._tps:
            while await self._reader.position(tp) < offsets[tp].stop:
                await self._read()

    async def follow(self) -> NoReturn:
        while True:
            await self._read()

    async def send(self) -> None:
        """Return once the topic has all that was learnt so far. Callers that wait share a send."""
        if (wanted := self._memory.version) <= self._sent_version:
            return
        async with self._sending:
            while self._sent_version < wanted:
                version, lines = self._memory.version, self._memory.unsent(_AT_ONCE)
                await asyncio.gather(*map(self._send_line, lines, lines.values()))
                self._memory.sent(lines)
                if len(lines) < _AT_ONCE:
                    self._sent_version = version

    async def _send_line(self, key: bytes, line: bytes) -> None:
        """A sample's lines share a partition, so that all workers read them in one order."""
        partition = kafka.state_partition(key[:TRAIT_CHARS].decode(), len(self._tps))
        await self._producer.send(self._name, key, line or None, partition)

    async def _read(self) -> None:
        batches = await self._reader.getmany(timeout_ms=200, max_records=_AT_ONCE)
        if not (records := [record for batch in batches.values() for record in batch]):
            return
        async with self._sending:
            for record in records:
                self._positions[record.partition] = record.offset + 1
            lines = [(record.key, record.value) for record in records if record.key]
            self._memory.apply(lines, orjson.dumps([times.now_ms(), self._positions]))
        self.records_read += len(records)
        await asyncio.sleep(0)
