"""Large bodies, which wait for a worker in the object store."""

import codecs
import hashlib
import logging
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Self

from pagecover import times
from pagecover.config import Config
from pagecover.events.page import PageEvent
from pagecover.storage import lifecycle
from pagecover.storage.s3 import S3Store

log = logging.getLogger(__name__)


class Bodies:
    def __init__(self, store: S3Store, prefix: str) -> None:
        self._store, self._prefix = store, prefix

    @classmethod
    @asynccontextmanager
    async def open(cls, config: Config) -> AsyncIterator[Self]:
        assert config.object_store
        pages = config.object_store.model_copy(update={"bucket": config.object_store.pages_bucket})
        app_id, days = config.kafka.app_id, days_needed(config)
        async with S3Store.open(pages, patient=False) as store:
            # A bucket with a very long name can be its own pages bucket, and images must stay.
            if pages.bucket == config.object_store.bucket or not await store.call(
                lambda: lifecycle.expire_bodies(store.client, pages.bucket, app_id, days)
            ):
                log.warning(
                    "the bucket %s has no lifecycle rule for %s/: prune expires those bodies",
                    *(pages.bucket, app_id),
                )
            yield cls(store, f"{app_id}/")

    async def move(self, page: PageEvent) -> PageEvent:
        """The same event with a `body_ref`."""
        data = page.body_base64 or b""
        if page.body:
            # Stored bytes are decoded as the page says. Only a byte order mark outranks that.
            data = codecs.BOM_UTF8 + page.body.removeprefix(codecs.BOM_UTF8)
        # With the day in its hash, a key that is about to expire is never named by a new event.
        day = b"%d " % (times.now_ms() // times.DAY_MS)
        key = self._prefix + hashlib.sha256(day + data).hexdigest()
        await self._store.put(key, data, "application/octet-stream")
        reference = f"s3://{self._store.bucket}/{key}"
        return page.model_copy(update={"body": None, "body_base64": None, "body_ref": reference})


def days_needed(config: Config) -> int:
    """An event may wait in the input topic, and then as a dead letter."""
    retention = config.kafka.retention_days
    return math.ceil(retention.pages + retention.dead_letter)
