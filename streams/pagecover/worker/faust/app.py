"""The Faust app: one agent, one table, and the assignment that they serve just now."""

import asyncio
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import structlog
from aiokafka import TopicPartition

from pagecover import kafka, urls
from pagecover.config import Config
from pagecover.config.limits import MIB
from pagecover.errors import PagecoverError, Unavailable
from pagecover.events.outcomes import DeadLetter, Outcome
from pagecover.events.page import PageEvent
from pagecover.kafka.other_apps import worker_client_id
from pagecover.kafka.topics import TABLE
from pagecover.pipeline import Pipeline, Result
from pagecover.record import Record
from pagecover.table.store import RowStore
from pagecover.web.view import Subscriber
from pagecover.worker import metrics
from pagecover.worker.assignment import Assignment, Services
from pagecover.worker.faust import hooks
from pagecover.worker.input_record import InputRecord, Origin
from pagecover.worker.journal import TopicJournal
from pagecover.worker.quarantine import Quarantine
from pagecover.worker.reader import Readers

# The whole group waits while one member drains for a rebalance.
REBALANCE_DRAIN_SECONDS = 3
# For each partition. Faust's defaults are 2 GiB of cache and 192 MiB of buffers.
ROCKSDB = {
    "block_cache_size": MIB,
    "write_buffer_size": MIB,
    "max_write_buffer_number": 2,
    "bloom_filter_size": 10,
    "max_open_files": 256,
}

log = structlog.get_logger(__name__)


class Worker:
    """It is also the `WorkerView` of the HTTP endpoints."""

    uses_kafka = True

    def __init__(
        self,
        config: Config,
        work_dir: Path,
        url: str,
        pipeline: Pipeline,
        readers: Readers,
        quarantine: Quarantine,
        row_bytes: int,
    ) -> None:
        self.config = config
        self.pipeline = pipeline
        self.journal = TopicJournal(config)
        self.assignment: Assignment | None = None
        # Set by the first failure, or by a signal.
        self.stopping = asyncio.Event()
        self.failure: BaseException | None = None
        self._subscribers: list[Subscriber] = []
        self.app = app = self._new_app(work_dir, url)
        table = app.Table(TABLE, key_type=bytes, value_type=bytes, options=dict(ROCKSDB))
        pages = app.topic(
            config.kafka.topics.pages,
            kafka.forward_topic(config.kafka),
            key_type=bytes,
            value_type=bytes,
            allow_empty=True,
            acks=False,
        )
        app.agent(pages, name="enrich")(self._agent)
        assert isinstance(app.consumer, hooks.Consumer)
        self.consumer = app.consumer
        self._services = Services(
            config,
            pipeline,
            self.consumer,
            partial(hooks.send, app.producer),
            readers,
            partial(hooks.database, table),
            partial(hooks.on_disk, table),
            quarantine,
            self._announce,
            self.fail,
            row_bytes,
        )

    def fail(self, error: BaseException) -> None:
        self.failure = self.failure or error
        self.stopping.set()

    def progress(self) -> dict[str, Hashable]:
        return (
            self.assignment.progress()
            if self.assignment
            else {"joining the group": self.app.rebalancing_count}
        )

    def trouble(self) -> str | None:
        if isinstance(self.failure, PagecoverError):
            return str(self.failure)
        return f"a bug in pagecover: {type(self.failure).__name__}" if self.failure else None

    def ready(self) -> bool:
        return bool(self.assignment and self.assignment.serving and self.consumer.lease_valid())

    def owner(self, url: str) -> str | None:
        partition = self._partition(url)
        if partition in self._serving().table:
            return None
        for owner, partitions in self._owners().items():
            if partition in partitions:
                return owner
        raise Unavailable("two workers advertise one address: give each its own web.advertisedUrl")

    def record(self, url: str) -> Record | None:
        return self._serving().table.get(self._own_partition(url), urls.page_id(url))

    async def submit(self, event: PageEvent, release: Callable[[], None]) -> Result:
        return await self._serving().submit(event, self._own_partition(event.url), release)

    def stores(self) -> list[RowStore]:
        return list(self._serving().table.stores.values())

    def peers(self) -> list[str]:
        return sorted(self._owners())

    def lag(self) -> int:
        return sum(self.assignment.lag().values()) if self.assignment else 0

    def subscribe(self, callback: Subscriber) -> None:
        self._subscribers.append(callback)

    async def _agent(self, stream: Any) -> None:
        forwarded = kafka.forward_topic(self.config.kafka)
        async for event in stream.noack().events():
            if self.assignment:
                self.assignment.take(_input_record(event.message, event.message.topic == forwarded))

    def _begin_assignment(self, assigned: set[TopicPartition]) -> None:
        metrics.REBALANCES.inc()
        if not self.stopping.is_set():
            self.assignment = Assignment(self._services, assigned)

    async def _end_assignment(self) -> None:
        if self.assignment:
            await self.assignment.end(min(REBALANCE_DRAIN_SECONDS, self.config.kafka.drain_seconds))
        self.assignment = None

    def _announce(self, outcome: Outcome | DeadLetter) -> None:
        for subscriber in self._subscribers:
            try:
                subscriber(outcome)
            except Exception:
                log.exception("a subscriber failed")  # the outcome has been delivered all the same

    def _owners(self) -> dict[str, list[int]]:
        """The state partitions of each other worker that has some."""
        changelog = kafka.changelog_topic(self.config.kafka)
        return {
            owner: topics[changelog]
            for owner, topics in self.app.router.table_metadata(TABLE).items()
            if topics.get(changelog) and owner != str(self.app.conf.canonical_url)
        }

    def _partition(self, url: str) -> int:
        return kafka.state_partition(urls.identity(url), self.config.kafka.state_partitions)

    def _own_partition(self, url: str) -> int:
        if (partition := self._partition(url)) not in self._serving().table:
            raise Unavailable("another worker owns this URL")
        return partition

    def _serving(self) -> Assignment:
        if self.assignment and self.ready():
            return self.assignment
        raise Unavailable("this worker is rebalancing, recovering, or out of touch with Kafka")

    def _new_app(self, work_dir: Path, url: str) -> hooks.App:
        settings = self.config.kafka
        session_ms = round(settings.session_timeout_seconds * 1000)
        group_options = {
            "client_id": worker_client_id(settings),
            "session_timeout_ms": session_ms,
            "heartbeat_interval_ms": min(1000, session_ms // 5),
            # Above the longest drain, and below the request that waits for it.
            "rebalance_timeout_ms": 60_000,
            "request_timeout_ms": 70_000,
            # Backpressure is no reason to leave the group. The watchdog tells it from a stall.
            "max_poll_interval_ms": 2**31 - 1,
            # A fetch of idle partitions holds up the next fetch of busy ones for this long.
            "fetch_max_wait_ms": 200,
            "fetch_max_bytes": 8 * MIB,
            # How soon new input partitions are noticed.
            "metadata_max_age_ms": 10_000,
        }
        wiring = hooks.Wiring(
            consumer_options=kafka.consumer_options(settings) | group_options,
            # A page would linger twice. Under load, batches form behind the request in flight.
            producer_options=kafka.producer_options(self.config) | {"linger_ms": 0},
            input_topic=settings.topics.pages,
            member_file=work_dir / "group-member",
            on_assigned=self._begin_assignment,
            on_revoked=self._end_assignment,
        )
        tables = work_dir.absolute() / "tables" / settings.app_id
        tables.mkdir(parents=True, exist_ok=True)
        return hooks.App(
            settings.app_id,
            wiring,
            store="rocksdb://",
            datadir=str(tables).replace("{", "{{").replace("}", "}}"),  # Faust formats it
            canonical_url=url,
            table_standby_replicas=0,
            # `OffsetTracker` is the only backpressure.
            stream_buffer_maxsize=2 * self.config.limits.pages_in_flight + 16,
            stream_wait_empty=False,
            key_serializer="raw",
            value_serializer="raw",
            topic_allow_declare=False,
            topic_disable_leader=True,
            web_enabled=False,
            # Otherwise variables such as STORE_URL override these.
            env_prefix="PAGECOVER_FAUST",
        )


def _input_record(message: Any, forwarded: bool) -> InputRecord:
    tp = TopicPartition(message.topic, message.partition)
    origin = Origin(tp.topic, tp.partition, message.offset, round(message.timestamp * 1000))
    if forwarded:
        with suppress(KeyError, ValueError):  # someone else wrote to our topic
            origin = Origin.from_headers(message.headers)
    return InputRecord(tp, message.offset, origin, message.key, message.value)
