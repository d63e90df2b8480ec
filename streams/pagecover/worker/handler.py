"""One record, from its bytes to the broker's ack of its outcome.

step                      a crash after it leaves
1. store the binaries     objects that nothing names; the page is handled again
2. send the outcome       a repeat of that outcome
3. write the changelog    a `duplicate` skip after the document
4. write the row          the same
5. close the record       the same, until the next commit
"""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

import structlog

from pagecover import kafka
from pagecover.config import Config
from pagecover.errors import BadEvent, PagecoverError
from pagecover.events.outcomes import DeadLetter, Document
from pagecover.events.page import PageEvent, decode
from pagecover.pipeline import Pipeline, Result
from pagecover.web.view import Subscriber
from pagecover.worker import metrics
from pagecover.worker.input_record import InputRecord
from pagecover.worker.producer import AckedProducer, TooLarge
from pagecover.worker.table import Table

# With no document between them, this many unexpected errors are not the pages' doing.
MAX_BUGS_IN_A_ROW = 100

log = structlog.get_logger(__name__)


@dataclass
class RecordHandler:
    config: Config
    pipeline: Pipeline
    table: Table
    producer: AckedProducer
    # Fetches the value of a record that has dropped it.
    reread: Callable[[InputRecord], Awaitable[bytes | None]]
    announce: Subscriber
    _turns: WeakValueDictionary[str, asyncio.Lock] = field(default_factory=WeakValueDictionary)
    _bugs: int = 0

    async def handle(self, record: InputRecord, on_read: Callable[[], None]) -> None:
        """Return once the record may be committed. Calls for one URL take turns, in order."""
        try:
            page = self._decode(record)
            structlog.contextvars.bind_contextvars(url=page.url)
            partition = kafka.state_partition(page.identity, self.config.kafka.state_partitions)
            async with self._turns.setdefault(page.id, asyncio.Lock()):
                if partition in self.table:
                    await self._answer(page, partition, on_read)
                else:
                    await self._forward(record, partition)
            return
        except (BadEvent, TooLarge) as error:
            reason = str(error)
        except BaseException as error:  # a panic in Rust is no `Exception`
            reason = self._blame(error)
        await self.dead_letter(record, reason)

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

    async def _forward(self, record: InputRecord, partition: int) -> None:
        topic = kafka.forward_topic(self.config.kafka)
        headers = record.origin.to_headers()
        await self.producer.send(topic, record.key, record.value, partition, headers)
        metrics.FORWARDED.inc()

    async def _answer(self, page: PageEvent, partition: int, on_read: Callable[[], None]) -> None:
        last = self.table.get(partition, page.id)
        result = await self.pipeline.process(page, last, on_read=on_read)
        try:
            row = await self._send(result)
        except TooLarge:
            result = result.without_inline()
            row = await self._send(result)
        if row:
            await self.table.put(partition, page.id, row)
        outcome = result.outcome
        if isinstance(outcome, Document):
            self._bugs = 0
            log.info("document", change=outcome.change, image_status=outcome.image_status)
        self.announce(outcome)

    async def _send(self, result: Result) -> bytes | None:
        """Send the outcome, provided that its row will fit too, and return that row."""
        outcome, topics = result.outcome, self.config.kafka.topics
        value, row = outcome.to_json(), result.record.to_bytes() if result.record else None
        topic = topics.documents if isinstance(outcome, Document) else topics.skipped
        try:
            if max(len(value), len(row or b"")) > self.config.limits.event_bytes:
                raise TooLarge("over limits.eventBytes")
            await self.producer.send(topic, outcome.id.encode(), value)
        except TooLarge as error:
            raise TooLarge(f"the outcome is {error}") from None
        return row

    def _blame(self, error: BaseException) -> str:
        """A bug that one page sets off costs that page. Trouble with the machine stops us."""
        task = asyncio.current_task()
        if isinstance(error, PagecoverError | OSError | MemoryError) or (
            task and task.cancelling()
        ):
            raise error
        self._bugs += 1
        if self._bugs >= MAX_BUGS_IN_A_ROW:
            raise RuntimeError(f"{self._bugs} pages in a row set off a bug") from error
        log.error("a page set off a bug in pagecover", exc_info=error)
        return f"a bug in pagecover: {type(error).__name__}; see the worker's log"
