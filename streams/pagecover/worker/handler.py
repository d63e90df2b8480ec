"""One record, from its bytes to the broker's ack of its outcome.

step                      a crash after it leaves
1. store the binaries     objects that nothing names; the page is handled again
2. send the outcome       a repeat of that outcome
3. write the changelog    a `duplicate` skip after the document
4. write the row          the same
5. confirm the objects    the same; the duplicate confirms them
6. close the record       the same, until the next commit
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

import structlog

from pagecover import kafka
from pagecover.client.bodies import Bodies
from pagecover.config import Config
from pagecover.errors import BadEvent, Unavailable, is_fatal
from pagecover.events.outcomes import DeadLetter, Document, Skip
from pagecover.events.page import ACTION_HEADER, PageEvent, decode, encode
from pagecover.pipeline import Job, Pipeline, Result
from pagecover.pipeline.changes import rebased
from pagecover.pipeline.turns import Turns
from pagecover.record import Record, to_row
from pagecover.web.view import Subscriber
from pagecover.worker import confirm, metrics
from pagecover.worker.input_record import InputRecord
from pagecover.worker.producer import AckedProducer, TooLarge
from pagecover.worker.site_topic import SiteTopic
from pagecover.worker.table import Table

# With no document between them, this many unexpected errors are not the pages' doing.
MAX_BUGS_IN_A_ROW = 100
_STORE_PAUSE_SECONDS = 5
_KEY_BYTES = 64
_LOGGED = {"change", "image_status", "image_error", "image_retry_at"}

log = structlog.get_logger(__name__)


@dataclass
class RecordHandler:
    config: Config
    pipeline: Pipeline
    table: Table
    sites: SiteTopic | None
    producer: AckedProducer
    # Fetches the value of a record that has dropped it.
    reread: Callable[[InputRecord], Awaitable[bytes | None]]
    # Drops the value of a record that has been read.
    release: Callable[[InputRecord], None]
    announce: Subscriber
    # The largest key and row that the changelog takes.
    row_bytes: int
    turns: Turns = field(default_factory=Turns)
    _bugs: int = 0

    async def handle(self, record: InputRecord) -> None:
        """Return once the record may be committed. Calls for one URL take turns, in order."""
        try:
            event = self._decode(record)
            structlog.contextvars.bind_contextvars(url=event.url, id=event.id)
            page_id, partitions = event.id, self.config.kafka.state_partitions
            partition = kafka.state_partition(event.identity, partitions)
            async with (turn := self.turns.of(page_id)):
                if partition not in self.table:
                    return await self._forward(record, event, partition)
                began, last = time.monotonic(), self.table.get(partition, page_id)
                step = await self.pipeline.read(event, last)
                del event  # downloads can take long, and must not hold the page in memory
                self.release(record)
                if isinstance(step, Job):
                    step = await self.pipeline.finish(step, turn)
                return await self._settle(step, partition, page_id, last, began)
        except (BadEvent, TooLarge) as error:
            reason = str(error)
        except BaseException as error:  # a panic in Rust is no `Exception`
            reason = self._blame(error)
        return await self.dead_letter(record, reason)

    async def submit(self, event: PageEvent, partition: int, release: Callable[[], None]) -> Result:
        """For an event that came by HTTP. Its caller gets the `BadEvent`, not the dead letters."""
        async with (turn := self.turns.of(page_id := event.id)):
            began, last = time.monotonic(), self.table.get(partition, page_id)
            step = await self.pipeline.read(event, last)
            release()
            done = await self.pipeline.finish(step, turn) if isinstance(step, Job) else step
            try:
                await self._settle(done, partition, page_id, last, began)
            except TooLarge as error:
                raise BadEvent(str(error)) from None
            return done._replace(record=self.table.get(partition, page_id))

    async def retry(self, partition: int, key: bytes) -> None:
        """Do what a row owes. New events of its URL go on meanwhile."""
        page_id = key.decode()
        try:
            began, last = time.monotonic(), self.table.get(partition, page_id)
            if not (last and last.url):  # forgotten while its correction was queued
                return
            structlog.contextvars.bind_contextvars(url=last.url, id=page_id)
            tried = await self.pipeline.retry(last)
            async with self.turns.of(page_id):
                if job := rebased(tried, last, self.table.get(partition, page_id)):
                    done = await self.pipeline.finish(job)
                    await self._settle(done, partition, page_id, last, began)
        except TooLarge as error:
            log.error("a retry was dropped", error=str(error))
        except BaseException as error:
            self._blame(error)

    async def dead_letter(self, record: InputRecord, reason: str) -> None:
        """Send the dead letter. If the record does not fit, the headers still say where it is."""
        topic = self.config.kafka.topics.dead_letter
        value = await self.reread(record) if record.dropped else record.value
        if value is None and record.key is None:
            value = b""  # the client sends no record that has neither
        letter = DeadLetter(error=reason, **record.origin._asdict())
        try:
            await self.producer.send(topic, record.key, value, headers=letter.to_headers())
        except TooLarge as error:
            reason = f"{reason}; the record is left out here, being {error}"
            letter = letter.model_copy(update={"error": reason})
            await self.producer.send(topic, None, b"", headers=letter.to_headers())
        log.warning("dead letter", error=reason)
        metrics.DEAD_LETTERS.inc()
        self.announce(letter)

    def _decode(self, record: InputRecord) -> PageEvent:
        limit = self.config.limits.event_bytes
        if len(record.value or b"") > limit:
            raise BadEvent(f"the record is over limits.eventBytes ({limit}): use body_ref")
        return decode(record.value, record.origin.timestamp)

    async def _forward(self, record: InputRecord, event: PageEvent, partition: int) -> None:
        topic = kafka.forward_topic(self.config.kafka)
        headers = record.origin.to_headers()
        try:
            await self.producer.send(topic, record.key, record.value, partition, headers)
        except TooLarge:
            if not (self.config.object_store and (event.body or event.body_base64)):
                raise
            value = encode(await self._with_body_in_store(event))
            await self.producer.send(topic, record.key, value, partition, headers)
        metrics.FORWARDED.inc()

    async def _with_body_in_store(self, event: PageEvent) -> PageEvent:
        while True:
            try:
                async with Bodies.open(self.config) as bodies:
                    return await bodies.move(event)
            except Unavailable as error:
                log.warning(
                    "waiting to store a body that is too large to forward", error=str(error)
                )
                await asyncio.sleep(_STORE_PAUSE_SECONDS)

    async def _settle(
        self, result: Result, partition: int, page_id: str, last: Record | None, began: float
    ) -> None:
        """Commit the result, and make again any object that `prune` has deleted meanwhile."""
        await self._commit(result, partition, page_id)
        record, objects = result.record, self.pipeline.objects
        if isinstance(result.outcome, Skip):
            if result.outcome.reason != "duplicate":
                return
            # Its first handling may have ended before this step.
            record, last = record or last, None
        if record and not await confirm.objects_exist(objects, record, last, began):
            log.warning("an object is missing: making it again")
            job = await self.pipeline.retry(confirm.unconfirmed(record))
            await self._commit(await self.pipeline.finish(job), partition, page_id)

    async def _commit(self, result: Result, partition: int, page_id: str) -> None:
        try:
            row = await self._send(result)
        except TooLarge:
            result = result.without_inline()
            row = await self._send(result)
        if row and result.record:
            if self.sites:  # first: once its row is logged, a page does not teach the same again
                await self.sites.send()
            await self.table.put(partition, page_id, row)
            self.pipeline.stored(result.record)
        self._log(result)
        if result.outcome:
            self.announce(result.outcome)

    async def _send(self, result: Result) -> bytes | None:
        """Send the outcome, provided that its row will fit too, and return that row."""
        outcome, topics = result.outcome, self.config.kafka.topics
        value = outcome.to_json() if outcome else b""
        row = to_row(result.record) if result.record else None
        topic = topics.documents if isinstance(outcome, Document) else topics.skipped
        headers = [(ACTION_HEADER, result.action_id.encode())] if result.action_id else None
        try:
            if max(len(value), len(row or b"")) > self.config.limits.event_bytes:
                raise TooLarge("over limits.eventBytes")
            if row and _KEY_BYTES + len(row) > self.row_bytes:
                raise TooLarge("too large to remember in the changelog")
            if outcome:
                await self.producer.send(topic, outcome.id.encode(), value, headers=headers)
        except TooLarge as error:
            raise TooLarge(f"the outcome is {error}") from None
        return row

    def _log(self, result: Result) -> None:
        if isinstance(document := result.outcome, Document):
            self._bugs = 0
            said = document.model_dump(include=_LOGGED, exclude_none=True)
            log.info("document", **said)
        elif result.not_content:
            log.info("not content", kind=result.not_content.kind)
        elif not result.outcome and result.record and (cause := result.record.image.cause):
            log.info("retry failed", image_error=cause.detail)

    def _blame(self, error: BaseException) -> str:
        """A bug that one page sets off costs that page. Trouble with the machine stops us."""
        task = asyncio.current_task()
        if isinstance(error, BadEvent) or is_fatal(error) or (task and task.cancelling()):
            raise error
        self._bugs += 1
        if self._bugs >= MAX_BUGS_IN_A_ROW:
            raise RuntimeError(f"{self._bugs} pages in a row set off a bug") from error
        log.error("a page set off a bug in pagecover", exc_info=error)
        return f"a bug in pagecover: {type(error).__name__}; see the worker's log"
