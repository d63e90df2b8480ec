"""The work on one assignment of partitions, until the next rebalance.

Nothing in memory outlives it. The next one starts from the committed offsets and the changelog.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import structlog
from aiokafka import TopicPartition
from rocksdict import Rdict

from pagecover import kafka, times
from pagecover.config import Config
from pagecover.errors import BadEvent, Unavailable, is_fatal
from pagecover.events.page import PageEvent
from pagecover.history.store import CheckpointStore
from pagecover.pipeline import Pipeline, Result
from pagecover.pipeline.parking import park_slow_pages
from pagecover.pipeline.retries import RetryRunner
from pagecover.sites.corrections import TRAITS, queue_all
from pagecover.storage.s3 import S3Store
from pagecover.table.listing import LISTING
from pagecover.web.view import Subscriber
from pagecover.worker.due import DueAnnouncer, due_index
from pagecover.worker.faust.hooks import Consumer, Offsets
from pagecover.worker.handler import RecordHandler
from pagecover.worker.input_record import InputRecord
from pagecover.worker.offsets import OffsetTracker
from pagecover.worker.producer import AckedProducer, Send, retry_forever
from pagecover.worker.quarantine import Quarantine
from pagecover.worker.reader import Readers
from pagecover.worker.repair import queue_repairs
from pagecover.worker.site_topic import SiteTopic
from pagecover.worker.table import Table

# The least time between fetches, so that pages which come quickly share requests to Kafka.
FETCH_SECONDS = 0.02
COMMIT_SECONDS = 1
SURVEY_SECONDS = 5
DUE_SECONDS = 0.5
LAST_COMMIT_SECONDS = 5

log = structlog.get_logger(__name__)


@dataclass(frozen=True)
class Services:
    """What all of a worker's assignments share."""

    config: Config
    pipeline: Pipeline
    consumer: Consumer
    send: Send
    readers: Readers
    database: Callable[[int], Rdict]
    on_disk: Callable[[int], bool]
    quarantine: Quarantine
    announce: Subscriber
    fail: Callable[[BaseException], None]
    row_bytes: int


class Assignment:
    def __init__(self, services: Services, assigned: set[TopicPartition]) -> None:
        config = services.config
        changelogs = {tp for tp in assigned if tp.topic == kafka.changelog_topic(config.kafka)}
        self._services = services
        self._consumer = services.consumer
        self._sources = assigned - changelogs
        self._forwarded = {tp for tp in assigned if tp.topic == kafka.forward_topic(config.kafka)}
        self.producer = AckedProducer(services.send, services.consumer.lease_valid)
        objects = services.pipeline.objects
        self.table = Table(
            config.kafka,
            {tp.partition for tp in changelogs},
            services.database,
            services.on_disk,
            services.readers.changelog,
            self.producer,
            CheckpointStore(objects, config.kafka.app_id) if isinstance(objects, S3Store) else None,
            [LISTING, TRAITS, *([due_index(services.pipeline)] if config.kafka.topics.due else [])],
        )
        self._sites: SiteTopic | None = None
        if sites := services.pipeline.sites:
            self._sites = SiteTopic(config.kafka, sites, services.readers.sites, self.producer)
        self.offsets = OffsetTracker({}, config.limits)
        self.committed: Offsets = {}
        self.serving = False
        self._ends: Offsets = {}
        self._next_fetch = 0.0
        self._handler = RecordHandler(
            config,
            services.pipeline,
            self.table,
            self._sites,
            self.producer,
            services.readers.reread,
            self._release,
            services.announce,
            services.row_bytes,
        )
        self._loops: set[asyncio.Task[None]] = set()
        self._handling: set[asyncio.Task[None]] = set()
        self._ending: asyncio.Task[None] | None = None
        self._spawn(self._loops, self._begin)

    def take(self, record: InputRecord) -> None:
        """Start on a record that the agent has received."""
        if self.serving:
            self._spawn(self._handling, partial(self._handle, record))

    async def submit(self, event: PageEvent, partition: int, release: Callable[[], None]) -> Result:
        """Handle an event that came by HTTP. It drains, and can fail the worker, as a page does."""
        quarantine = self._services.quarantine
        work = "preview", event.id, times.now_ms() // times.DAY_MS  # so that strikes lapse
        if quarantine.standing(work) == "guilty":
            raise BadEvent("the page keeps ending a worker; see its log")
        answer = asyncio.Future[Result]()

        async def handle() -> None:
            try:
                async with quarantine.in_flight(work):
                    answer.set_result(await self._handler.submit(event, partition, release))
            except Exception as error:
                if is_fatal(error):
                    raise
                answer.set_exception(error)

        await asyncio.wait([self._spawn(self._handling, handle)])
        if not answer.done():
            raise Unavailable("this worker is rebalancing or stopping")
        return answer.result()

    async def end(self, grace_seconds: float) -> None:
        """Let the pages in flight finish, give up on the rest, and commit."""
        self._ending = self._ending or asyncio.create_task(self._end(grace_seconds))
        await asyncio.shield(self._ending)

    def lag(self) -> Offsets:
        return self.offsets.lag(self._ends)

    def progress(self) -> dict[str, Hashable]:
        """What is under way, each with a value that changes whenever it gets further."""
        if not self.serving:
            table = self.table
            done = table.records_read + table.rows_sent_again + table.rows_mended
            return {"recovering the table": done + (self._sites.records_read if self._sites else 0)}
        progress: dict[str, Hashable] = {
            f"a page of {tp.topic} partition {tp.partition}": offset
            for tp, offset in self.offsets.oldest().items()
        }
        if not progress and any(self.lag().values()):
            progress["fetching"] = sum(self.offsets.positions.values())
        if self.committed != self.offsets.settled():
            progress["committing"] = sum(self.committed.values())
        return progress

    async def _begin(self) -> None:
        started = time.monotonic()
        await self.table.recover()
        if self._sites:
            await self._sites.catch_up()
            self._spawn(self._loops, self._sites.follow)
        self.offsets = OffsetTracker(
            await self._consumer.positions(self._sources), self._services.config.limits
        )
        await self._measure()
        self._consumer.open_flow()
        self.serving = True
        log.info(
            "serving",
            state_partitions=sorted(tp.partition for tp in self._forwarded),
            input_partitions=sorted(tp.partition for tp in self._sources - self._forwarded),
            changelog_records=self.table.records_read,
            seconds=round(time.monotonic() - started, 2),
        )
        self._every(COMMIT_SECONDS, self._commit)
        self._every(SURVEY_SECONDS, self._measure)
        self._every(SURVEY_SECONDS, self.table.catch_up)
        pipeline, stores = self._services.pipeline, self.table.stores
        self._every(SURVEY_SECONDS, partial(queue_repairs, pipeline, stores.values()))
        retries = RetryRunner(pipeline, stores, ["waiting", "failed"], self._retry)
        self._spawn(self._loops, retries.run)
        self._spawn(self._loops, self._index)
        if topic := pipeline.config.kafka.topics.due:
            due = DueAnnouncer(topic, pipeline, self.table, self.producer, self._handler.turns)
            self._every(DUE_SECONDS, partial(self._drained, due.send_due))
        self._spawn(self._loops, partial(park_slow_pages, pipeline, self.offsets.load))
        # A page of ours goes straight to its turn, so it must not pass an earlier page of the same
        # URL that was forwarded before the rebalance. Those all lie before these offsets.
        backlog = {tp: self._ends[tp] for tp in self._forwarded}
        while any(self.offsets.positions[tp] < end for tp, end in backlog.items()):
            await self._fetch(self._forwarded)
        while self._sources:
            await self._fetch(self._sources)

    async def _index(self) -> None:
        """Build the indexes while pages are handled, then queue every correction that is owed."""
        await self.table.build_indexes()
        await queue_all(self._services.pipeline.sites, self.table.stores.values())

    async def _fetch(self, tps: set[TopicPartition]) -> None:
        await asyncio.sleep(self._next_fetch - time.monotonic())
        while min(self.offsets.room()) <= 0:  # noqa: ASYNC110 - lets room gather for a batch
            await asyncio.sleep(0.01)
        began = time.monotonic()
        records, positions = await self._consumer.fetch(tps, *self.offsets.room())
        for record in records:
            tp = TopicPartition(record.topic, record.partition)
            self.offsets.open(tp, record.offset, len(record.value or b""))
        self.offsets.positions |= positions
        if min(self.offsets.room()) > 0:  # or there may be a backlog, which must not wait
            self._next_fetch = began + FETCH_SECONDS
        for record in records:
            await self._consumer.to_agent(record)

    async def _handle(self, record: InputRecord) -> None:
        origin, quarantine = record.origin, self._services.quarantine
        structlog.contextvars.bind_contextvars(partition=origin.partition, offset=origin.offset)
        if quarantine.standing(origin) == "guilty":
            await self._handler.dead_letter(record, "the record keeps ending a worker; see its log")
        else:
            async with quarantine.in_flight(origin):
                await self._handler.handle(record)
        self.offsets.close(record.tp, record.offset)

    async def _retry(self, partition: int, key: bytes) -> None:
        quarantine, last = self._services.quarantine, self.table.get(partition, key.decode())
        work = key, last and last.order  # so a page's next document has no strikes
        if quarantine.standing(work) == "guilty":
            log.error("a retry was dropped", id=key.decode(), error="it keeps ending a worker")
        else:
            async with quarantine.in_flight(work):
                await self._handler.retry(partition, key)

    def _release(self, record: InputRecord) -> None:
        record.value, record.dropped = None, True
        self.offsets.release_bytes(record.tp, record.offset)

    async def _drained(self, work: Callable[[Callable[[], bool]], Awaitable[None]]) -> None:
        """Like a page, it may finish what it has begun when the assignment ends."""
        await asyncio.wait([self._spawn(self._handling, partial(work, lambda: self.serving))])

    async def _commit(self) -> None:
        settled = self.offsets.settled()
        news = {tp: offset for tp, offset in settled.items() if offset != self.committed.get(tp)}
        if news and await self._consumer.commit_offsets(news):
            self.committed |= news

    async def _measure(self) -> None:
        if self._sources:
            self._ends = await retry_forever(partial(self._consumer.end_offsets, self._sources))

    async def _end(self, grace_seconds: float) -> None:
        self.serving = False
        await _cancel(self._loops)
        deadline = time.monotonic() + grace_seconds
        while self._handling and self._consumer.lease_valid() and time.monotonic() < deadline:
            await asyncio.wait(self._handling, timeout=0.25)
        await _cancel(self._handling)
        if self._consumer.lease_valid():
            with suppress(TimeoutError):
                await asyncio.wait_for(self._commit(), LAST_COMMIT_SECONDS)

    def _every(self, seconds: float, chore: Callable[[], Awaitable[None]]) -> None:
        async def loop() -> None:
            while True:
                await asyncio.sleep(seconds)
                await chore()

        self._spawn(self._loops, loop)

    def _spawn(
        self, tasks: set[asyncio.Task[None]], work: Callable[[], Awaitable[None]]
    ) -> asyncio.Task[None]:
        async def guarded() -> None:
            try:
                await work()
            except Exception as error:
                # At once: the next page of a failed page's URL must not take its turn.
                self.serving = False
                for task in self._handling:
                    task.cancel()
                self._services.fail(error)

        task = asyncio.create_task(guarded())
        tasks.add(task)
        task.add_done_callback(tasks.discard)
        return task


async def _cancel(tasks: set[asyncio.Task[None]]) -> None:
    # Again and again, as aiokafka and `wait_for` can swallow a cancellation.
    while tasks:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks, timeout=0.25)
