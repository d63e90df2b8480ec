"""Reads the topics of skips and dead letters from the end. A place is an offset a partition."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncGenerator
from typing import NamedTuple

from aiokafka import ConsumerRecord, TopicPartition

from pagecover import times, urls
from pagecover.client import topics
from pagecover.client.outcomes import dead_record
from pagecover.client.topic_reader import TopicReader
from pagecover.config import Config
from pagecover.web.journal import ENTRIES, Entry, Kind, skip_in, url_in

# Offsets to read back at a time, in each partition. A dead letter can take megabytes.
_STEP: dict[Kind, int] = {"skips": 4 * ENTRIES, "dead-letters": ENTRIES // 5}


class _Read(NamedTuple):
    timestamp: int
    offset: int
    entry: Entry | None


class TopicJournal:
    def __init__(self, config: Config) -> None:
        self._config = config

    async def read(self, kind: Kind, before: str) -> AsyncGenerator[tuple[str, Entry | None], None]:
        names = self._config.kafka.topics
        name = names.skipped if kind == "skips" else names.dead_letter
        given = [int(offset) for offset in before.split(".")] if before else []
        if not (found := await topics.find(self._config, name)):
            return
        async with TopicReader.open(self._config, found.values()) as log:
            firsts, places = await log.bounds()
            for tp, end in places.items():
                if given:  # a partition that has been added since holds only later records
                    places[tp] = min(end, given[tp.partition] if tp.partition < len(given) else 0)
            unread = dict(places)  # the records before these
            held = defaultdict[TopicPartition, list[_Read]](list)  # in the partition's order
            while True:
                while spans := {
                    tp: range(max(end - _STEP[kind], firsts[tp]), end)
                    for tp, end in unread.items()
                    if end > firsts[tp] and not held[tp]
                }:
                    async for records in log.within(spans):
                        for record in records:
                            read = _Read(record.timestamp, record.offset, self._entry(kind, record))
                            held[TopicPartition(name, record.partition)].append(read)
                        await asyncio.sleep(0)
                    unread |= {tp: span.start for tp, span in spans.items()}
                lasts = [(reads[-1].timestamp, tp) for tp, reads in held.items() if reads]
                if not lasts:
                    return
                _, tp = max(lasts)
                _, places[tp], entry = held[tp].pop()
                yield ".".join(str(places[each]) for each in sorted(places)), entry

    def _entry(self, kind: Kind, record: ConsumerRecord) -> Entry | None:
        if kind == "skips":
            return skip_in(record.value)
        letter = dead_record(record)
        if not letter or letter.topic != self._config.kafka.topics.pages:
            return None
        url = url_in(letter.value or b"") or urls.absolute(
            (letter.key or b"").decode(errors="replace")
        )
        source = f"{letter.topic}, partition {letter.partition}, offset {letter.offset}"
        return Entry(url, times.rfc3339(record.timestamp), letter.error, source=source)
