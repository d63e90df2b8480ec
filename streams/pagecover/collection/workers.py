"""The workers' collection: it is read from their changelog, and changed through their input."""

import asyncio
import itertools
import secrets
from collections.abc import AsyncIterator, Collection
from contextlib import AsyncExitStack
from dataclasses import dataclass

from aiokafka import ConsumerRecord

from pagecover import kafka, urls
from pagecover.client import topics
from pagecover.client.outcomes import answer
from pagecover.client.producer import Producer
from pagecover.client.topic_reader import TopicReader
from pagecover.collection.changelog import latest_records
from pagecover.collection.model import Action, OnOutcome
from pagecover.collection.pending import Pending
from pagecover.config import Config
from pagecover.errors import ConfigError, Unavailable, first_failure
from pagecover.events.page import ACTION_HEADER
from pagecover.history.store import CheckpointStore
from pagecover.kafka.topics import Topic
from pagecover.prune import erase
from pagecover.prune.history import History
from pagecover.record import Record
from pagecover.storage.s3 import S3Store

# Fewer than a worker has in flight, so that they leave room for pages and are not parked.
_OUTSTANDING = 200
SILENCE_SECONDS = 120


@dataclass
class WorkersCollection:
    config: Config
    whole: bool = False  # refuse a changelog that may have lost rows

    async def records(
        self, ids: Collection[str] | None = None
    ) -> AsyncIterator[tuple[str, Record]]:
        async for found in latest_records(self._batches(), ids):
            yield found

    async def apply(self, actions: AsyncIterator[Action], on_outcome: OnOutcome) -> None:
        changelog = await self._changelog()
        names = self.config.kafka.topics
        outputs = await topics.ensure(self.config, names.documents, names.skipped)
        run, numbers = secrets.token_hex(6), itertools.count()
        awaited, answered = Pending(), asyncio.Event()

        async def collect() -> None:
            async for batch in log.follow():
                for record in batch:
                    action_id = dict(record.headers).get(ACTION_HEADER, b"")
                    if record.topic == changelog.name and record.value:
                        awaited.written(record.key, record.value)
                    elif awaited.awaits(action_id) and (outcome := answer(record)):
                        await on_outcome(outcome)
                        awaited.answered(action_id, outcome)
                if awaited.drop_finished():
                    answered.set()

        async def next_answer() -> None:
            answered.clear()
            try:
                await asyncio.wait_for(answered.wait(), SILENCE_SECONDS)
            except TimeoutError:
                raise Unavailable(
                    f"no worker has answered for {SILENCE_SECONDS} s; {len(awaited)} actions wait "
                    f"in {names.pages}, and will be done when a worker reaches them"
                ) from None

        async with (
            Producer(self.config) as producer,
            TopicReader.open(self.config, [*outputs.values(), changelog]) as log,
        ):
            await log.skip_to_end()
            try:
                async with asyncio.TaskGroup() as tasks:
                    collecting = tasks.create_task(collect())
                    async for action in actions:
                        while len(awaited) >= _OUTSTANDING:
                            await next_answer()
                        action_id = f"{run}-{next(numbers)}"
                        awaited.add(action_id.encode(), urls.page_id(str(action["url"])))
                        await producer.send(action | {"action_id": action_id})
                    await producer.flush()
                    while awaited:
                        await next_answer()
                    collecting.cancel()
            except ExceptionGroup as failures:
                raise first_failure(failures) from None

    async def erase(self, keys: Collection[str]) -> int:
        return await erase.for_workers(self.config, keys) if keys else 0

    async def _batches(self) -> AsyncIterator[list[ConsumerRecord]]:
        config, topic = self.config, await self._changelog()
        async with AsyncExitStack() as opened:
            enter, history, checkpoints = opened.enter_async_context, None, None
            if self.whole and config.object_store:
                store = await enter(S3Store.open(config.object_store, patient=False, create=False))
                checkpoints = CheckpointStore(store, config.kafka.app_id)
            if self.whole:
                history = await enter(History.open(config, topic, checkpoints))
            log = await enter(TopicReader.open(config, [topic]))
            # While we read, compaction may drop rows whose successors lie past our end.
            for _ in range(2):
                async for batch in log.to_end():
                    if history:
                        history.has_read(batch)
                    yield batch
            if history:
                await history.check()

    async def _changelog(self) -> Topic:
        name = kafka.changelog_topic(self.config.kafka)
        if topic := (await topics.find(self.config, name)).get(name):
            return topic
        raise ConfigError(
            f"kafka.appId: no worker has run, as there is no topic {name}; "
            "for what enrich remembers, give its --work-dir"
        )
