"""Follows the due topic, for `publish --due --follow`."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.errors import CommitFailedError, IllegalStateError
from pydantic import ValidationError

from pagecover import kafka
from pagecover.client import topics
from pagecover.client.outcomes import place
from pagecover.config import Config
from pagecover.errors import ConfigError
from pagecover.events.due import Due
from pagecover.fetch.pages import conditions_for
from pagecover.inputs.url_lists import Listed, Receipt
from pagecover.record import Validators

_BATCH = 500
_LEAVE_SECONDS = 10

log = logging.getLogger(__name__)


async def follow_due(
    config: Config, flush: Callable[[], Awaitable[None]]
) -> AsyncGenerator[Sequence[Listed], None]:
    """For ever. A URL is committed once it is `done`, and `flush` has had its event acked."""
    if not (topic := config.kafka.topics.due):
        raise ConfigError("--follow needs kafka.topics.due, here and for the workers")
    await topics.ensure(config, topic)
    options = kafka.consumer_options(config.kafka)
    consumer = AIOKafkaConsumer(topic, group_id=f"{config.kafka.app_id}-crawler", **options)
    unfinished: dict[TopicPartition, set[int]] = {}
    ends: dict[TopicPartition, int] = {}
    committed: dict[TopicPartition, int] = {}
    try:
        with topics.translated():
            await consumer.start()
            while True:
                batch = []
                for tp, records in (
                    await consumer.getmany(timeout_ms=1000, max_records=_BATCH)
                ).items():
                    offsets, ends[tp] = unfinished.setdefault(tp, set()), records[-1].offset + 1
                    for record in records:
                        try:
                            due = Due.model_validate_json(record.value or b"")
                        except ValidationError:
                            log.warning(
                                "passed over the record at %s, which is no due URL", place(record)
                            )
                            continue
                        offsets.add(record.offset)
                        batch.append(_entry(due, partial(offsets.discard, record.offset)))
                yield batch
                for tp in ends.keys() - consumer.assignment():  # or we might undo another's commits
                    del ends[tp], unfinished[tp]
                settled = {tp: min(unfinished[tp], default=end) for tp, end in ends.items()}
                if settled and settled != committed:
                    await flush()
                    with suppress(CommitFailedError, IllegalStateError):  # a rebalance
                        await consumer.commit(settled)
                        committed = settled
    finally:
        with suppress(TimeoutError):
            await asyncio.wait_for(consumer.stop(), _LEAVE_SECONDS)


def _entry(due: Due, done: Callable[[], None]) -> Listed:
    validators = Validators(etag=due.etag, last_modified=due.last_modified)
    return Listed(
        due.url,
        due.url,
        due.sitemap,
        fields={"query": due.query, "metadata": due.metadata},
        receipt=Receipt(conditions_for(due.url, due.final_url, validators), done),
    )
