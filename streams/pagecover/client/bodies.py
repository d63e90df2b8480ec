"""Large bodies and the pictures of archives, which wait for a worker in the object store."""

import asyncio
import codecs
import hashlib
import logging
import math
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Self

from pagecover import times
from pagecover.config import Config
from pagecover.errors import first_failure
from pagecover.events.page import PageEvent
from pagecover.images.archives import LocalArchives
from pagecover.storage import lifecycle
from pagecover.storage.s3 import S3Store

# What follows `<appId>/` in the key of a body, or of an archive's object.
STORED_NAME = r"[0-9a-f]{64}|archives/[0-9a-f]{32}/[0-9a-f]{32,64}(\.json)?"
_UPLOADS_AT_ONCE = 6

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

    async def copy(self, archives: LocalArchives, local: str, reference: str) -> None:
        """Every object of a local archive, to a reference from `new_archive`."""
        names, prefix = archives.names(local), reference.split("/", 3)[3]

        async def upload() -> None:
            for name in names:
                if (data := await asyncio.to_thread(archives.get, local, name)) is not None:
                    await self._store.put(f"{prefix}/{name}", data, "application/octet-stream")

        try:
            async with asyncio.TaskGroup() as tasks:
                for _ in range(_UPLOADS_AT_ONCE):
                    tasks.create_task(upload())
        except ExceptionGroup as failures:
            raise first_failure(failures) from None


def new_archive(config: Config) -> str:
    """Never used twice, so it mixes no two captures and names nothing that is about to expire."""
    assert config.object_store
    bucket, app_id = config.object_store.pages_bucket, config.kafka.app_id
    return f"s3://{bucket}/{app_id}/archives/{secrets.token_hex(16)}"


def days_needed(config: Config) -> int:
    """An event may wait in the input topic, and then as a dead letter."""
    retention = config.kafka.retention_days
    return math.ceil(retention.pages + retention.dead_letter)
