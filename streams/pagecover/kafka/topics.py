"""The topics: their names, how pages are spread over them, and the settings they need."""

import asyncio
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from aiokafka import TopicPartition
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import (
    GroupCoordinatorNotAvailableError,
    KafkaError,
    UnknownTopicOrPartitionError,
)
from aiokafka.partitioner import murmur2

from pagecover.config import Config
from pagecover.config.kafka import KafkaSettings
from pagecover.config.limits import MIB
from pagecover.errors import ConfigError, Unavailable
from pagecover.kafka.admin import (
    FALLBACK_SIZES,
    KAFKA_DEFAULTS,
    SIZE,
    alter,
    create,
    has_records,
    spelt,
)
from pagecover.kafka.clients import BATCH_BYTES, record_bytes
from pagecover.times import DAY_MS

TABLE = "records"
_FRAMING_BYTES = 2048  # of a record and its batch, with room for compression that gains nothing


def changelog_topic(kafka: KafkaSettings) -> str:
    """The table: a page's id, and its `Record`. Faust chooses this name."""
    return f"{kafka.app_id}-{TABLE}-changelog"


def forward_topic(kafka: KafkaSettings) -> str:
    """Page events on their way to the worker that remembers their URL."""
    return f"{kafka.app_id}-forwarded"


def sites_topic(kafka: KafkaSettings) -> str:
    """Each host's samples of pages, for site memory. Every worker reads all of it."""
    return f"{kafka.app_id}-site-memory"


def state_partition(identity: str, partitions: int) -> int:
    """Where Java's partitioner puts a record keyed by the URL, so such records need no forward."""
    return int(murmur2(identity.encode()) & 0x7FFFFFFF) % partitions


class Wanted(NamedTuple):
    # Asked for at creation, as far as the cluster allows.
    initial: dict[str, object]
    # Settings that correctness depends on. Only our internal topics have any.
    needed: dict[str, str]


class Topic(NamedTuple):
    name: str
    partitions: list[TopicPartition]
    settings: dict[str, str]  # empty when we may not see them

    @property
    def record_bytes(self) -> int:
        """A key and value of up to this size always fit."""
        return int(self.settings.get(SIZE, MIB)) - _FRAMING_BYTES


def wanted_topics(config: Config) -> dict[str, Wanted]:
    kafka = config.kafka
    public = {
        name: Wanted({"retention.ms": round(getattr(kafka.retention_days, role) * DAY_MS)}, {})
        for role, name in kafka.topics
        if name
    }
    segments: dict[str, object] = {"segment.bytes": max(64 * MIB, 2 * record_bytes(config))}
    internal = {
        # No clock may drop an unhandled page. Workers delete the handled ones.
        forward_topic(kafka): Wanted(
            segments, {"cleanup.policy": "delete", "retention.ms": "-1", "retention.bytes": "-1"}
        ),
        # The lag keeps a row beside a late, older one until its owner has written it again.
        changelog_topic(kafka): Wanted(
            segments | {"min.compaction.lag.ms": DAY_MS}, {"cleanup.policy": "compact"}
        ),
    }
    if config.featured_image.site_memory:
        internal[sites_topic(kafka)] = Wanted(segments, {"cleanup.policy": "compact"})
    return public | internal


async def provision(admin: AIOKafkaAdminClient, config: Config) -> dict[str, Topic]:
    """Create the missing topics and check them all. Safe beside other workers doing the same."""
    wanted = wanted_topics(config)
    try:
        async with asyncio.timeout(60):
            topics = await ensure(admin, config, wanted)
            for name, topic in topics.items():
                if wanted[name].needed:
                    topics[name] = await _correct(admin, config, topic, wanted[name].needed)
    except (KafkaError, TimeoutError) as error:
        raise Unavailable(f"Kafka did not set up the topics: {error!r}") from None
    for name, topic in topics.items():
        # A batch that is refused for its size must be one record, or good ones would share its end.
        if name != config.kafka.topics.pages and _size(topic) < 2 * BATCH_BYTES:
            raise ConfigError(f"kafka.topics: {name} needs a {SIZE} of {2 * BATCH_BYTES} or more")
    return topics


async def ensure(
    admin: AIOKafkaAdminClient, config: Config, wanted: Mapping[str, Wanted]
) -> dict[str, Topic]:
    """Create the missing ones, and wait for them. It changes none that exists."""
    kafka = config.kafka
    found = await describe(admin, wanted)
    if missing := [name for name in wanted if name not in found]:
        copies = kafka.replication or min(3, len((await admin.describe_cluster())["brokers"]))
        common = {
            SIZE: record_bytes(config),
            "min.insync.replicas": copies // 2 + 1 if copies > 2 else 1,
            "message.timestamp.type": "CreateTime",
        }
        for name in missing:
            initial, needed = wanted[name]
            settings = {key: str(value) for key, value in (common | initial | needed).items()}
            await create(
                admin, NewTopic(name, kafka.state_partitions, copies, None, settings), needed
            )
    while len(found) < len(wanted):
        await asyncio.sleep(0.05)  # brokers learn of a new topic a moment after the controller
        found = await describe(admin, wanted)
    return found


async def describe(admin: AIOKafkaAdminClient, names: Iterable[str]) -> dict[str, Topic]:
    """Those that exist."""
    # Asking for a topic's metadata by name could make the broker create it.
    listed = {t["topic"]: len(t["partitions"]) for t in await admin.describe_topics()}
    names = [name for name in names if listed.get(name)]
    settings = await _settings(admin, names)
    return {
        name: Topic(name, [TopicPartition(name, n) for n in range(listed[name])], settings[name])
        for name in names
        if name in settings
    }


async def absent(admin: AIOKafkaAdminClient, names: Iterable[str]) -> set[str]:
    """Which of these do not exist? It is cheap on a cluster with many topics."""
    asked = set(names)
    return asked - (await _settings(admin, asked)).keys()


async def committed_topics(admin: AIOKafkaAdminClient, group: str) -> set[str]:
    """The topics that a consumer group has offsets in."""
    try:
        return {tp.topic for tp in await admin.list_consumer_group_offsets(group)}
    except GroupCoordinatorNotAvailableError:  # as on a cluster that has had no group yet
        return set()


async def _settings(admin: AIOKafkaAdminClient, names: Iterable[str]) -> dict[str, dict[str, str]]:
    topics = [ConfigResource(ConfigResourceType.TOPIC, name) for name in names]
    return {
        name: {key: value for key, value, *_ in entries}
        for answer in await admin.describe_configs(topics)
        for code, _, _, name, entries in answer.resources
        if code != UnknownTopicOrPartitionError.errno
    }


def _size(topic: Topic) -> int:
    return topic.record_bytes + _FRAMING_BYTES


async def _correct(
    admin: AIOKafkaAdminClient, config: Config, topic: Topic, needed: dict[str, str]
) -> Topic:
    """Give an internal topic the settings that it needs, and room for our records if allowed."""
    name, partitions, settings = topic
    if len(partitions) != config.kafka.state_partitions:
        raise ConfigError(
            f"kafka.statePartitions: is {config.kafka.state_partitions}, but it was "
            f"fixed at first start, and {name} has {len(partitions)} partitions"
        )
    if not settings:
        raise Unavailable(f"Kafka refuses to describe the settings of the topic {name}")
    settings = KAFKA_DEFAULTS | settings  # some services list only those that they implement
    if wrong := {key: value for key, value in needed.items() if settings.get(key) != value}:
        if not await _is_ours(admin, config.kafka, topic):
            raise ConfigError(
                f"kafka.appId: the topic {name} holds records that may be another program's; "
                f"choose another appId, or set {spelt(wrong)} on the topic yourself"
            )
        if cause := await alter(admin, name, wrong):
            raise Unavailable(
                f"the topic {name} needs {spelt(wrong)}, which Kafka refuses: {cause}"
            )
    # A fallback size is the most that the cluster allowed.
    small = _size(topic) < record_bytes(config) and _size(topic) not in FALLBACK_SIZES
    if small and await _is_ours(admin, config.kafka, topic):
        larger = {SIZE: str(record_bytes(config))}
        if not await alter(admin, name, larger):
            wrong |= larger
    return topic._replace(settings=settings | wrong)


async def _is_ours(admin: AIOKafkaAdminClient, kafka: KafkaSettings, topic: Topic) -> bool:
    """Its name is no proof. It must be unused, or our group must have handled pages here."""
    return not await has_records(kafka, topic.partitions) or bool(
        {kafka.topics.pages, forward_topic(kafka)} & await committed_topics(admin, kafka.app_id)
    )
