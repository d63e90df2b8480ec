"""Looks after a running worker: it tells a stall from an outage, and does the chores."""

import asyncio
from collections.abc import Hashable, Mapping
from typing import NoReturn

import structlog
from aiokafka.admin import AIOKafkaAdminClient, RecordsToDelete
from aiokafka.errors import KafkaError

from pagecover import kafka, process
from pagecover.config.limits import Limits
from pagecover.errors import Unavailable
from pagecover.kafka.clients import reach
from pagecover.kafka.topics import absent, wanted_topics
from pagecover.worker import metrics
from pagecover.worker.faust.app import Worker
from pagecover.worker.faust.hooks import Offsets
from pagecover.worker.quarantine import Quarantine

STALL_SECONDS = 600
PROBE_SECONDS = 10
TRIM_SECONDS = 60

log = structlog.get_logger(__name__)


def stall_seconds(limits: Limits) -> float:
    """Far above the longest that one page can take."""
    return STALL_SECONDS * max(1, limits.page_seconds / 40)


class Stalls:
    """Counts ticks, not time, so that a process that was frozen is not held to account for it."""

    def __init__(self, limit: float) -> None:
        self._limit = limit
        self._ages: dict[tuple[str, Hashable], int] = {}

    def tick(self, progress: Mapping[str, Hashable]) -> str | None:
        """The activity that has stood still for too long, if any."""
        self._ages = {activity: self._ages.get(activity, 0) + 1 for activity in progress.items()}
        return next((name for (name, _), age in self._ages.items() if age > self._limit), None)


class Watchdog:
    def __init__(self, worker: Worker, admin: AIOKafkaAdminClient, quarantine: Quarantine) -> None:
        self._worker = worker
        self._admin = admin
        self._quarantine = quarantine
        self._kafka_down = False

    async def watch(self) -> NoReturn:
        """Raise when the worker can no longer make progress."""
        worker = self._worker
        limit = stall_seconds(worker.config.limits)
        stalls = Stalls(limit)
        while True:
            self._quarantine.expect_call_within(limit)
            self._report()
            if worker.app.crash_reason:
                raise worker.app.crash_reason
            await worker.consumer.check()
            refused = bool(worker.assignment and worker.assignment.producer.refused)
            outage = self._kafka_down or refused or worker.pipeline.store_down
            self._quarantine.note_outage(outage)
            if activity := stalls.tick({} if outage else worker.progress()):
                self._quarantine.blame_stall()
                raise Unavailable(f"no progress with {activity} in {limit:.0f} s")
            await asyncio.sleep(1)

    async def probe(self) -> NoReturn:
        """Notice outages, and raise if a topic has gone. The next start creates it."""
        missed: set[str] = set()
        while True:
            await asyncio.sleep(PROBE_SECONDS)
            process.release_memory()
            try:
                missing = await absent(self._admin, wanted_topics(self._worker.config))
            except KafkaError as error:
                log.warning("waiting for Kafka", error=await self._cause(error))
                self._kafka_down = True
                continue
            if self._kafka_down:
                log.info("Kafka is back")
            self._kafka_down = False
            if gone := missing & missed:
                raise Unavailable(f"the topic {min(gone)} has been deleted")
            missed = missing

    async def trim(self) -> NoReturn:
        """Delete the forwarded records that have been handled. Nothing else ever does."""
        topic = kafka.forward_topic(self._worker.config.kafka)
        trimmed: Offsets = {}
        while True:
            await asyncio.sleep(TRIM_SECONDS)
            committed = self._worker.assignment.committed if self._worker.assignment else {}
            due = {
                tp: offset
                for tp, offset in committed.items()
                if tp.topic == topic and offset > trimmed.get(tp, 0)
            }
            try:
                if due:
                    await self._admin.delete_records({tp: RecordsToDelete(due[tp]) for tp in due})
                    trimmed |= due
            except KafkaError as error:
                log.warning("handled records were not deleted", topic=topic, error=str(error))

    async def _cause(self, error: KafkaError) -> str:
        try:
            await reach(self._worker.config.kafka)
        except Unavailable as cause:
            return str(cause)
        return str(error)

    def _report(self) -> None:
        assignment = self._worker.assignment
        metrics.PAGES_IN_FLIGHT.set(assignment.offsets.pages if assignment else 0)
        metrics.BYTES_IN_FLIGHT.set(assignment.offsets.bytes if assignment else 0)
        for state in ("waiting", "failed"):
            metrics.OWED.labels(state).set(assignment.table.owed(state) if assignment else 0)
        metrics.LAG.clear()
        for tp, lag in assignment.lag().items() if assignment else ():
            metrics.LAG.labels(*tp).set(lag)
