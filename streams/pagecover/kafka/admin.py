"""Requests that create, change and look into topics, on clusters that restrict their settings."""

import logging
from collections.abc import Mapping

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.admin.config_resource import ConfigResourceType
from aiokafka.errors import (
    IncompatibleBrokerVersion,
    InvalidConfigurationError,
    InvalidRequestError,
    PolicyViolationError,
    TopicAlreadyExistsError,
    for_code,
)
from aiokafka.protocol.admin import AlterConfigsResponse_v0
from aiokafka.protocol.api import Request, RequestStruct
from aiokafka.protocol.types import Array, Boolean, Int8, Schema, String

from pagecover.config.kafka import KafkaSettings
from pagecover.config.limits import MIB
from pagecover.errors import Unavailable
from pagecover.kafka.clients import consumer_options

SIZE = "max.message.bytes"
# What to ask for in turn when a cluster refuses a record size.
FALLBACK_SIZES = tuple(count * MIB for count in (64, 32, 16, 8, 4, 2, 1))
# A topic may have these without being allowed to ask for them.
KAFKA_DEFAULTS = {"cleanup.policy": "delete", "retention.bytes": "-1"}
_FORBIDDEN = {
    e.errno for e in (PolicyViolationError, InvalidConfigurationError, InvalidRequestError)
}
_SET = 0  # an operation of IncrementalAlterConfigs

Settings = Mapping[str, str]

log = logging.getLogger(__name__)


async def create(admin: AIOKafkaAdminClient, topic: NewTopic, needed: Settings) -> None:
    """Leave out the settings that the cluster forbids, unless they are `needed`.

    A topic that another client has just created counts as created.
    """
    asked = topic.topic_configs
    code, cause = await _create(admin, topic, asked)
    allowed = asked
    if code in _FORBIDDEN:
        allowed = await _allowed(admin, topic, needed)
        code, cause = await _create(admin, topic, allowed)
    if code == TopicAlreadyExistsError.errno:
        return
    if code:
        raise Unavailable(f"Kafka refuses to create the topic {topic.name}: {cause}")
    log.info("created the topic %s with replication %d", topic.name, topic.replication_factor)
    if refused := dict(asked.items() - allowed.items()):
        size = allowed.get(SIZE, "the cluster's default")
        log.info("Kafka forbids %s on %s, whose %s is %s", spelt(refused), topic.name, SIZE, size)


async def alter(admin: AIOKafkaAdminClient, name: str, settings: Settings) -> str | None:
    """Change these settings and no other. Returns the cause if the cluster refuses."""
    try:
        answer = await admin._send_request(_IncrementalAlterConfigs(name, settings))
    except IncompatibleBrokerVersion:
        return "it does not support IncrementalAlterConfigs"
    ((code, message, *_),) = answer.resources
    if code:
        return str(message or for_code(code).message)
    log.info("set %s on the topic %s", spelt(settings), name)
    return None


async def has_records(kafka: KafkaSettings, partitions: list[TopicPartition]) -> bool:
    """Whether anything was ever written to these partitions."""
    async with AIOKafkaConsumer(**consumer_options(kafka)) as consumer:
        return any((await consumer.end_offsets(partitions)).values())


def spelt(settings: Settings) -> str:
    return ", ".join(f"{key}={value}" for key, value in sorted(settings.items()))


async def _allowed(admin: AIOKafkaAdminClient, topic: NewTopic, needed: Settings) -> Settings:
    """Every service words its refusals differently, so add one setting at a time in dry runs."""
    asked: Settings = topic.topic_configs
    allowed: Settings = {}
    if (await _create(admin, topic, allowed, dry_run=True))[0] in _FORBIDDEN:
        return asked  # no setting is at fault
    for key, value in asked.items():
        smaller = [str(size) for size in FALLBACK_SIZES if key == SIZE and size < int(value)]
        for choice in (value, *smaller):
            code, cause = await _create(admin, topic, {**allowed, key: choice}, dry_run=True)
            if code not in _FORBIDDEN:
                allowed = {**allowed, key: choice}
                break
        if key in needed and key not in allowed and KAFKA_DEFAULTS.get(key) != value:
            raise Unavailable(
                f"the topic {topic.name} needs {key}={value}, which Kafka refuses: {cause}"
            )
    return allowed


async def _create(
    admin: AIOKafkaAdminClient, topic: NewTopic, settings: Settings, dry_run: bool = False
) -> tuple[int, str]:
    request = NewTopic(topic.name, topic.num_partitions, topic.replication_factor, None, settings)
    ((_, code, message),) = (await admin.create_topics([request], None, dry_run)).topic_errors
    return code, message or for_code(code).message


class _IncrementalAlterConfigsV0(RequestStruct):  # type: ignore[misc]
    API_KEY = 44
    API_VERSION = 0
    RESPONSE_TYPE = AlterConfigsResponse_v0  # the two answers have the same fields
    _CHANGES = Array(("name", String()), ("operation", Int8), ("value", String()))
    SCHEMA = Schema(
        ("resources", Array(("type", Int8), ("name", String()), ("changes", _CHANGES))),
        ("validate_only", Boolean),
    )


class _IncrementalAlterConfigs(Request[_IncrementalAlterConfigsV0]):  # type: ignore[misc]
    """aiokafka has only AlterConfigs, which resets every setting that it is not given."""

    API_KEY = _IncrementalAlterConfigsV0.API_KEY

    def __init__(self, topic: str, settings: Settings) -> None:
        changes = [(key, _SET, value) for key, value in settings.items()]
        self._resources = [(ConfigResourceType.TOPIC, topic, changes)]

    def build(self, struct: type[RequestStruct]) -> RequestStruct:
        return struct(self._resources, False)
