"""Kafka in memory, as far as an `Assignment` sees it. A test decides when each send is acked."""

import asyncio
from collections import defaultdict
from typing import NamedTuple

from aiokafka import TopicPartition

from pagecover.worker.input_record import InputRecord, Origin


class Stored(NamedTuple):
    topic: str
    partition: int
    offset: int
    key: bytes | None
    value: bytes | None
    headers: list
    timestamp: int = 1_700_000_000_000


class FakeKafka:
    """It is the producer and the group's consumer."""

    def __init__(self):
        self.logs = defaultdict(list)
        self.committed = {}
        self.commits_tried = 0
        self.in_group = self.takes_commits = True
        # Each is awaited with the topic and the value before a send. It may wait, or raise.
        self.before_send = []
        self.agent = None
        self._positions = {}

    def append(self, topic, value, partition=0, key=None, headers=None):
        log = self.logs[TopicPartition(topic, partition)]
        log.append(Stored(topic, partition, len(log), key, value, headers or []))

    def records(self, topic):
        return [record for tp, log in self.logs.items() if tp.topic == topic for record in log]

    async def send(self, topic, key, value, partition, headers):
        for hook in self.before_send:
            await hook(topic, value)
        self.append(topic, value, partition or 0, key, headers)

    def lease_valid(self):
        return self.in_group

    def open_flow(self):
        pass

    async def positions(self, tps):
        self._positions = {tp: self.committed.get(tp, 0) for tp in tps}
        return dict(self._positions)

    async def end_offsets(self, tps):
        return {tp: len(self.logs[tp]) for tp in tps}

    async def fetch(self, tps, count, _size):
        await asyncio.sleep(0.001)
        # The input first, which is the order that a worker must guard against.
        ordered = sorted(tps, key=lambda tp: tp.topic.endswith("-forwarded"))
        records = [record for tp in ordered for record in self.logs[tp][self._positions[tp] :]]
        for record in records[:count]:
            self._positions[TopicPartition(record.topic, record.partition)] += 1
        return records[:count], {tp: self._positions[tp] for tp in tps}

    async def to_agent(self, record):
        tp = TopicPartition(record.topic, record.partition)
        origin = Origin(*tp, record.offset, record.timestamp)
        self.agent(InputRecord(tp, record.offset, origin, record.key, record.value))

    async def commit_offsets(self, offsets):
        self.commits_tried += 1
        if self.takes_commits:
            self.committed |= offsets
        return self.takes_commits


class FakeReader:
    """An `AIOKafkaConsumer` outside the group."""

    def __init__(self, kafka):
        self._logs, self._positions = kafka.logs, {}
        self.end_offsets = kafka.end_offsets
        self.assign = self.pause = self.resume = lambda *_: None

    async def beginning_offsets(self, tps):
        return dict.fromkeys(tps, 0)

    def seek(self, tp, offset):
        self._positions[tp] = offset

    async def seek_to_beginning(self, tp):
        self.seek(tp, 0)

    async def position(self, tp):
        return self._positions[tp]

    async def getmany(self, *tps, timeout_ms, max_records):
        batches = {tp: self._logs[tp][self._positions[tp] :][:max_records] for tp in tps}
        for tp, batch in batches.items():
            self._positions[tp] += len(batch)
        return {tp: batch for tp, batch in batches.items() if batch}
