"""Finds the other `kafka.appId`s that send documents to our topic."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress

from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.errors import KafkaError

from pagecover.config.kafka import KafkaSettings
from pagecover.kafka.admin import has_records
from pagecover.kafka.topics import changelog_topic, committed_topics, describe

log = logging.getLogger(__name__)


def worker_client_id(kafka: KafkaSettings) -> str:
    """Anyone who describes the workers' group can read from it where their documents go."""
    return f"pagecover-to-{kafka.topics.documents}"


async def warn_of_other_apps(
    admin: AIOKafkaAdminClient, kafka: KafkaSettings, joined: Callable[[], bool]
) -> None:
    """It looks again once we have joined, so that of two that start together one sees the other."""
    named: set[str] = set()
    while True:
        last_look = joined()
        for app_id in await _other_apps(admin, kafka) - named:
            named.add(app_id)
            log.warning(
                "the appId %s also sends documents to %s, so a page that both read comes twice, "
                "naming different objects: share one kafka.appId, or give each its own topics",
                *(app_id, kafka.topics.documents),
            )
        if last_look:
            return
        while not joined():  # noqa: ASYNC110 - there is no event to wait for
            await asyncio.sleep(0.2)


async def _other_apps(admin: AIOKafkaAdminClient, kafka: KafkaSettings) -> set[str]:
    """Those that are running, and at our first start those that have answered our input before.

    Groups that we may not describe are left out.
    """
    found = set()
    with suppress(KafkaError):
        suffix = changelog_topic(kafka).removeprefix(kafka.app_id)
        names = {t.removesuffix(suffix) for t in await admin.list_topics() if t.endswith(suffix)}
        if others := names - {kafka.app_id}:
            answered = await _answered_by_another(admin, kafka)
        for app_id in others:
            with suppress(KafkaError):
                if worker_client_id(kafka) in await _client_ids(admin, app_id) or (
                    answered and kafka.topics.pages in await committed_topics(admin, app_id)
                ):
                    found.add(app_id)
    return found


async def _answered_by_another(admin: AIOKafkaAdminClient, kafka: KafkaSettings) -> bool:
    if await committed_topics(admin, kafka.app_id):
        return False
    topic = (await describe(admin, [kafka.topics.documents])).get(kafka.topics.documents)
    return bool(topic and await has_records(kafka, topic.partitions))


async def _client_ids(admin: AIOKafkaAdminClient, group: str) -> set[str]:
    (answer,) = await admin.describe_consumer_groups([group])
    return {m["client_id"] for found in answer.to_object()["groups"] for m in found["members"]}
