"""Sends dead letters back to the input topic, each of them once."""

from collections.abc import AsyncGenerator
from contextlib import AsyncExitStack
from typing import Literal, NamedTuple

from aiokafka import ConsumerRecord

from pagecover import times
from pagecover.client import topics
from pagecover.client.outcomes import DeadRecord, dead_record, place
from pagecover.client.producer import Producer
from pagecover.client.topic_reader import TopicReader
from pagecover.config import Config
from pagecover.errors import BadEvent, ConfigError
from pagecover.events.page import PageEvent, decode
from pagecover.kafka.topics import Topic, Wanted
from pagecover.record import digest

Fate = Literal["replayed", "replayed before", "repeated", "not matched", "left"]
# A group's offsets would lapse before the letters do, and could not skip some of them.
_MARKS = Wanted({"retention.ms": -1}, {"cleanup.policy": "compact"})


class Step(NamedTuple):
    place: str
    fate: Fate
    cause: str  # the letter's error, or why it was left


def marks_topic(config: Config) -> str:
    """One key for each letter that has been replayed."""
    return f"{config.kafka.app_id}-replayed"


async def replay(
    config: Config, *, dry_run: bool = False, again: bool = False, error: str = ""
) -> AsyncGenerator[Step, None]:
    """Takes the letters whose error contains `error`. Those that arrive meanwhile are not taken."""
    source, marks = config.kafka.topics.dead_letter, marks_topic(config)
    found = await topics.find(config, source, marks)
    if source not in found:
        raise ConfigError(f"kafka.topics.deadLetter: there is no topic {source}")
    before = await _keys(config, found[marks]) if marks in found and not again else set()
    async with AsyncExitStack() as opened:
        if not dry_run:
            await topics.ensure(config, marks, extra={marks: _MARKS})
        producer = None if dry_run else await opened.enter_async_context(Producer(config))
        log = await opened.enter_async_context(TopicReader.open(config, [found[source]]))
        run = _Run(config, producer, before, error)
        async for records in log.to_end():
            steps = [await run.take(record) for record in records]
            if producer:
                # Marks come after acks, so a crash may repeat a letter but cannot lose one.
                await producer.flush()
                for record, step in zip(records, steps, strict=True):
                    if step.fate in ("replayed", "repeated"):
                        await producer.sender.send(marks, _mark(record), b"")
            for step in steps:
                yield step


class _Run:
    def __init__(
        self, config: Config, producer: Producer | None, before: set[bytes], error: str
    ) -> None:
        self._input = config.kafka.topics.pages
        self._producer, self._before, self._error = producer, before, error.casefold()
        self._sent: set[str] = set()

    async def take(self, record: ConsumerRecord) -> Step:
        where, letter = place(record), dead_record(record)
        if not letter:
            return Step(where, "not matched", "it is not a dead letter")
        if letter.topic != self._input or self._error not in letter.error.casefold():
            return Step(where, "not matched", letter.error)
        if _mark(record) in self._before:
            return Step(where, "replayed before", letter.error)
        if not letter.value:
            origin = f"{letter.topic}:{letter.partition}:{letter.offset}"
            return Step(where, "left", f"it holds nothing of {origin}: {letter.error}")
        # A record has several letters after a worker's crash, or after a replay that failed too.
        event = digest(letter.key, letter.value, str(letter.timestamp))
        if event in self._sent:
            return Step(where, "repeated", letter.error)
        try:
            if self._producer:
                await _send(self._producer, letter, letter.value)
        except BadEvent as error:
            return Step(where, "left", str(error))
        self._sent.add(event)
        return Step(where, "replayed", letter.error)


async def _send(producer: Producer, letter: DeadRecord, value: bytes) -> None:
    """Untouched where that is safe. Otherwise as the same event, with its time written in it."""
    page: PageEvent | None
    try:
        page = decode(value, letter.timestamp)
    except BadEvent:  # the workers may be a later release, which reads it
        page = None
    fits = producer.fits(letter.key, value)
    if page and not (fits and _keeps(producer.topic, letter.timestamp)):
        await producer.send(page)
    elif fits:
        partition = producer.partition(page) if page else None
        timestamp = letter.timestamp if letter.timestamp >= 0 else None
        await producer.sender.send(producer.topic.name, letter.key, value, partition, timestamp)
    else:
        raise BadEvent(f"it is too large for {producer.topic.name}, and is not a valid event")


def _keeps(topic: Topic, timestamp_ms: int) -> bool:
    """Retention goes by a record's timestamp, and could drop an old one before it is read."""
    if topic.settings.get("message.timestamp.type") == "LogAppendTime":
        return False
    retention_ms = int(topic.settings.get("retention.ms", times.DAY_MS))
    return retention_ms < 0 or times.now_ms() - timestamp_ms < retention_ms / 2


def _mark(record: ConsumerRecord) -> bytes:
    """The timestamp tells apart a topic that was deleted and made again."""
    return digest(place(record), str(record.timestamp)).encode()


async def _keys(config: Config, topic: Topic) -> set[bytes]:
    async with TopicReader.open(config, [topic]) as log:
        return {record.key async for records in log.to_end() for record in records}
