"""Expires the stored bodies and archives of a bucket that has no lifecycle rule of ours."""

import logging
import math
import re
from collections.abc import Callable

from minio.error import S3Error

from pagecover.client import topics
from pagecover.client.bodies import STORED_NAME, days_needed
from pagecover.config import Config
from pagecover.prune.stores import Bucket, Listed
from pagecover.prune.sweep import Fate
from pagecover.storage import lifecycle
from pagecover.storage.s3 import S3Store
from pagecover.times import DAY_MS

log = logging.getLogger(__name__)


async def expire(
    config: Config, store: S3Store, report: Callable[[Fate, Listed], None], *, delete: bool
) -> None:
    assert config.object_store
    name, app_id = config.object_store.pages_bucket, config.kafka.app_id
    if not await store.call(lambda: _ours_to_expire(store, name, app_id)):
        return
    bucket, seconds = Bucket(store, name), await _needed_ms(config) / 1000
    async for page in bucket.pages(f"{app_id}/"):
        for listed in page:
            ours = re.fullmatch(STORED_NAME, listed.key.removeprefix(f"{app_id}/"))
            expired = ours and listed.age_seconds >= seconds
            if expired and (not delete or await bucket.take(listed.key, seconds)):
                report("unused", listed._replace(key=f"s3://{name}/{listed.key}"))


def _ours_to_expire(store: S3Store, bucket: str, app_id: str) -> bool:
    try:
        any_body = next(store.client.list_objects(bucket, f"{app_id}/"), None)
    except S3Error as error:
        if error.code == "AccessDenied":
            log.warning("bodies are not pruned: these keys may not list the bucket %s", bucket)
        elif error.code != "NoSuchBucket":
            raise
        return False
    return bool(any_body) and not lifecycle.has_our_rule(store.client, bucket, app_id)


async def _needed_ms(config: Config) -> float:
    """A topic may keep its records for longer than the config says, or for ever."""
    found = await topics.find(config, config.kafka.topics.pages, config.kafka.topics.dead_letter)
    kept = [int(topic.settings.get("retention.ms", 0)) for topic in found.values()]
    return math.inf if -1 in kept else max(sum(kept), days_needed(config) * DAY_MS)
