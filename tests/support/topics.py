"""A crawler's and a consumer's side of the topics, on plain aiokafka clients."""

import asyncio
import json
from contextlib import AsyncExitStack, suppress

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.admin import RecordsToDelete
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import KafkaError, KafkaTimeoutError, PolicyViolationError

from pagecover import kafka
from pagecover.client.topics import find
from pagecover.config import Config
from pagecover.history.checkpoint import is_marker
from tests.support.workers import until


class Topics:
    """Within `async with`, the topics exist, and outcomes gather in `outcomes` and `dead`."""

    def __init__(self, config):
        self.config = Config.model_validate(config)
        self.names = self.config.kafka.topics
        self.changelog = kafka.changelog_topic(self.config.kafka)
        self.forwarded = kafka.forward_topic(self.config.kafka)
        self.outcomes = []
        # When each outcome's sender stamped it.
        self.sent_ms = []
        self.dead = []

    async def __aenter__(self):
        settings, options = self.config.kafka, kafka.producer_options(self.config)
        async with AsyncExitStack() as stack:
            enter = stack.enter_async_context
            self.admin = await enter(kafka.connected(settings))
            await kafka.provision(self.admin, self.config)
            # It drops a batch that has had no leader for this long, and then all that follow.
            options |= {"enable_idempotence": True, "request_timeout_ms": 900_000}
            self.producer = AIOKafkaProducer(**options)
            await enter(self.producer)
            outputs = {self.names.documents, self.names.skipped, self.names.dead_letter}
            self._reader = await enter(AIOKafkaConsumer(*outputs, **self._options()))
            stack.callback(asyncio.create_task(self._gather()).cancel)
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *_):
        await self._stack.aclose()

    @property
    def documents(self):
        return [outcome for outcome in self.outcomes if "change" in outcome]

    async def publish(self, event, key=None, topic=None, **options):
        """Queue an event, or bytes. Calls made in turn keep their order, also through an outage."""
        value = json.dumps(event).encode() if isinstance(event, dict) else event
        while True:
            try:
                return await self.producer.send(topic or self.names.pages, value, key, **options)
            except KafkaTimeoutError:
                continue

    async def answers(self, count, seconds=90):
        await until(lambda: len(self.outcomes) >= count, seconds, f"{count} outcomes")
        return self.outcomes

    async def committed(self, topic=None):
        """The workers' offsets, by partition."""
        try:
            offsets = await self.admin.list_consumer_group_offsets(self.config.kafka.app_id)
        except KafkaError as error:
            if error.retriable:  # the group has no coordinator yet, or is changing it
                return {}
            raise
        topic = topic or self.names.pages
        return {tp.partition: at.offset for tp, at in offsets.items() if tp.topic == topic}

    async def partitions(self, topic):
        (found,) = await self.admin.describe_topics([topic])
        return [TopicPartition(topic, number) for number in range(len(found["partitions"]))]

    async def ends(self, topic):
        return await self._reader.end_offsets(await self.partitions(topic))

    async def settled(self, seconds=90):
        """Wait until the workers have committed everything, and their outcomes have been read."""

        async def caught_up():
            for topic in (self.names.pages, self.forwarded):
                ends, committed = await self.ends(topic), await self.committed(topic)
                if any(committed.get(tp.partition, 0) < end for tp, end in ends.items()):
                    return False
            ends = await self._reader.end_offsets(list(self._reader.assignment()))
            return all([await self._reader.position(tp) >= end for tp, end in ends.items()])

        await self.producer.flush()
        await until(caught_up, seconds, "the workers to commit every record")

    async def read(self, topic):
        """Every record that the topic holds now, but for the changelog's markers."""
        ends, records = await self.ends(topic), []
        async with AIOKafkaConsumer(**self._options()) as reader:
            reader.assign(list(ends))
            while any([await reader.position(tp) < end for tp, end in ends.items()]):
                for batch in (await reader.getmany(timeout_ms=200)).values():
                    records += [record for record in batch if not is_marker(record.key)]
        return records

    def _options(self):
        return kafka.consumer_options(self.config.kafka) | {"fetch_max_wait_ms": 100}

    async def _gather(self):
        while True:
            for tp, records in (await self._reader.getmany(timeout_ms=1000)).items():
                if tp.topic == self.names.dead_letter:
                    self.dead += records
                else:
                    self.outcomes += [json.loads(record.value) for record in records]
                    self.sent_ms += [record.timestamp for record in records]


async def truncate(admin, config, name):
    """Delete all the records of a compacted topic, which Kafka allows only under another policy."""

    async def set_policy(policy):
        topic = ConfigResource(ConfigResourceType.TOPIC, name, {"cleanup.policy": policy})
        await admin.alter_configs([topic])

    async def deleted():
        tps = (TopicPartition(name, n) for n in range(config.kafka.state_partitions))
        with suppress(PolicyViolationError):  # until the broker has the new policy
            return await admin.delete_records({tp: RecordsToDelete(-1) for tp in tps})

    async def compacted():
        return (await find(config, name))[name].settings["cleanup.policy"] == "compact"

    await set_policy("delete")
    await until(deleted)
    await set_policy("compact")
    await until(compacted)
