"""Our use of Faust's and aiokafka's private parts. Their versions are pinned for its sake.

Faust keeps the group, the assignment, the agent's stream, the producer and the RocksDB table.
Three of its loops are switched off, and `Assignment` runs its own through the methods below:

- Commits: with many events in flight, Faust commits offsets of events that are not finished.
- Fetching: Faust bounds its buffers by count, not by bytes, and sees aborted transactions.
- Recovery: Faust's can drop changelog records, and never resumes after a long outage.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Collection, Coroutine, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import faust
import uvloop
from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from aiokafka.errors import CommitFailedError, KafkaError, NoError, RebalanceInProgressError
from aiokafka.protocol.group import HeartbeatRequest, LeaveGroupRequest, SyncGroupRequest
from faust.assignor import PartitionAssignor
from faust.exceptions import ProducerSendError
from faust.tables import TableManager
from faust.transport.drivers import aiokafka as driver
from faust.types import ProducerT
from mode.threads import WorkerThread
from rocksdict import Rdict

from pagecover.worker.faust import header_names
from pagecover.worker.input_record import Headers

T = TypeVar("T")
Offsets = dict[TopicPartition, int]


class Wiring(NamedTuple):
    """What the classes below need. Faust builds them, so they find it on the app."""

    consumer_options: dict[str, Any]
    producer_options: dict[str, Any]
    input_topic: str
    # Holds our name in the group, for the next process to withdraw.
    member_file: Path
    on_assigned: Callable[[set[TopicPartition]], None]
    on_revoked: Callable[[], Awaitable[None]]


class App(faust.App):
    def __init__(self, id: str, wiring: Wiring, **settings: Any) -> None:
        super().__init__(id, TableManager=_Tables, PartitionAssignor=_Assignor, **settings)
        self.wiring = wiring
        self.transport.Consumer = Consumer  # type: ignore[misc]
        self.transport.Producer = _Producer  # type: ignore[misc]


async def send(
    producer: ProducerT,
    topic: str,
    key: bytes | None,
    value: bytes | None,
    partition: int | None,
    headers: Headers | None,
) -> None:
    """Wait for the broker's ack. Raises aiokafka's errors, of which Faust wraps some."""
    try:
        await producer.send_and_wait(topic, key, value, partition, None, headers)
    except ProducerSendError as error:
        raise error.__cause__ or error from None


def database(table: Any, partition: int) -> Rdict:
    """A table's own accessors take the partition from the current event, which may be another."""
    db: Rdict = table.data._db_for_partition(partition)
    return db


def on_disk(table: Any, partition: int) -> bool:
    return bool(table.data.partition_path(partition).exists())


class Consumer(driver.Consumer):
    app: App
    _thread: "_Thread"

    def lease_valid(self) -> bool:
        """Is it certain that the group has not given our partitions to another worker?"""
        return time.monotonic() < self._thread.lease_until and self._coordinator.generation > 0

    def open_flow(self) -> None:
        """What Faust does when its recovery ends."""
        self.app.flow_control.resume()
        self.resume_flow()
        self.app.on_rebalance_end()

    async def positions(self, tps: Collection[TopicPartition]) -> Offsets:
        return {tp: await self._call(self._client.position(tp)) for tp in tps}

    async def end_offsets(self, tps: Collection[TopicPartition]) -> Offsets:
        return dict(await self._call(self._client.end_offsets(list(tps))))

    async def fetch(
        self, tps: Collection[TopicPartition], count: int, size: int
    ) -> tuple[list[ConsumerRecord], Offsets]:
        """Up to `count` records, ending once they pass `size` bytes, and the new positions."""

        async def in_thread() -> tuple[list[ConsumerRecord], Offsets]:
            records: list[ConsumerRecord] = []
            room = size
            while len(records) < count and room > 0:
                wait_ms = 0 if records else 1000
                try:
                    batch = await self._client.getmany(*tps, timeout_ms=wait_ms, max_records=1)
                except UnicodeDecodeError:
                    header_names.read_leniently()  # the record is then fetched again
                    continue
                if not batch:
                    break
                ((record,),) = batch.values()
                records.append(record)
                room -= record.serialized_value_size
            return records, {tp: await self._client.position(tp) for tp in tps}

        return await self._call(in_thread())

    async def to_agent(self, record: ConsumerRecord) -> None:
        await self.callback(
            self._to_message(faust.types.TP(record.topic, record.partition), record)
        )

    async def commit_offsets(self, offsets: Offsets) -> bool:
        """False when the group has moved on without us."""
        with suppress(CommitFailedError):
            await self._call(self._client.commit(offsets))
            return True
        return False

    async def check(self) -> None:
        """Raise what has stopped aiokafka's background tasks. Faust never asks."""

        async def in_thread() -> None:
            self._coordinator.check_errors()
            if self._client._fetcher.error_future.done():
                self._client._fetcher.error_future.result()

        if self._thread.ready:
            await self._call(in_thread())

    async def on_partitions_revoked(self, revoked: set[Any]) -> None:
        await self.app.wiring.on_revoked()
        await super().on_partitions_revoked(revoked)

    async def on_partitions_assigned(self, assigned: set[Any], generation_id: int = 0) -> None:
        await super().on_partitions_assigned(assigned, generation_id)
        tps = {TopicPartition(*tp) for tp in assigned}
        changelogs = [tp for tp in tps if self._is_changelog_tp(tp)]
        self._thread.thread_loop.call_soon_threadsafe(self._client.pause, *changelogs)
        self.app.wiring.on_assigned(tps)

    async def commit(self, *_: Any, **__: Any) -> bool:
        return False

    def _get_tasks(self) -> tuple[()]:
        return ()

    def _new_consumer_thread(self) -> "_Thread":
        loop = uvloop.new_event_loop()
        return _Thread(self, loop=self.loop, thread_loop=loop, beacon=self.beacon, Worker=_Daemon)

    @property
    def _client(self) -> Any:
        return self._thread._ensure_consumer()

    @property
    def _coordinator(self) -> Any:
        return self._client._coordinator

    async def _call(self, call: Coroutine[Any, Any, T]) -> T:
        """Faust's own way into the thread has two lanes, and cannot be cancelled."""
        loop = self._thread.thread_loop
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(call, loop))


class _Daemon(WorkerThread):
    def start(self) -> None:
        self.daemon = True  # in an outage it never ends
        super().start()


class _Thread(driver.AIOKafkaConsumerThread):
    app: App
    ready = False
    lease_until = 0.0

    def _create_worker_consumer(self, transport: Any) -> Any:
        return AIOKafkaConsumer(
            group_id=self.app.conf.id,
            partition_assignment_strategy=[self.app.assignor],
            **self.app.wiring.consumer_options,
        )

    async def on_start(self) -> None:
        await super().on_start()
        wiring = self.app.wiring
        coordinator = self._ensure_consumer()._coordinator
        send = coordinator._send_req
        lease = 0.9 * wiring.consumer_options["session_timeout_ms"] / 1000

        async def watched(request: Any) -> Any:
            asked = time.monotonic()
            response = await send(request)
            if isinstance(request, SyncGroupRequest):
                self.lease_until = 0 if response.error_code else asked + lease
            elif isinstance(request, HeartbeatRequest):
                if response.error_code in (NoError.errno, RebalanceInProgressError.errno):
                    self.lease_until = asked + lease
            elif member := getattr(response, "member_id", None):
                wiring.member_file.write_text(member)
            return response

        coordinator._send_req = watched
        # The group would wait a whole session for the process that was killed before us.
        with suppress(FileNotFoundError, KafkaError):
            leave = LeaveGroupRequest(self.app.conf.id, wiring.member_file.read_text())
            await coordinator.ensure_coordinator_known()
            await send(leave)
        self.ready = True


class _Producer(driver.Producer):
    app: App

    def _new_producer(self, transactional_id: str | None = None) -> Any:
        return self._producer_type(**self.app.wiring.producer_options)


class _Tables(TableManager):
    async def on_start(self) -> None:
        await self._update_channels()


class _Assignor(PartitionAssignor):
    app: App

    def _protocol_assignments(self, assignments: Mapping[str, Any], *rest: Any) -> Any:
        """Faust pairs topics only if their partition counts are equal. A multiple pairs as well."""
        pages, (changelog,) = self.app.wiring.input_topic, self.app.tables.changelog_topics
        shares = [assignment.actives for assignment in assignments.values()]
        inputs, states = (
            sum(len(s.get(topic, ())) for s in shares) for topic in (pages, changelog)
        )
        if states and inputs % states == 0 and all(pages in share for share in shares):
            for share in shares:
                share[pages] = [n for n in range(inputs) if n % states in share[changelog]]
        return super()._protocol_assignments(assignments, *rest)  # type: ignore[arg-type]
