"""Publishes page events."""

import asyncio
import logging
from collections.abc import Mapping
from contextlib import AsyncExitStack
from typing import TYPE_CHECKING, Any, Self

from pydantic import ValidationError

from pagecover import kafka, times
from pagecover.client import topics
from pagecover.client.sender import Sender
from pagecover.config import Config
from pagecover.config.limits import MIB
from pagecover.errors import BadEvent
from pagecover.events.page import PageEvent, describe, encode
from pagecover.kafka.topics import Topic
from pagecover.page.sniffing import is_file_type

if TYPE_CHECKING:
    from pagecover.client.bodies import Bodies
    from pagecover.images.archives import LocalArchives

log = logging.getLogger(__name__)

# With an object store, a larger event leaves its body there.
LARGE_BYTES = MIB


class Producer:
    """Use it in `async with`. Leaving the block waits for every ack, or raises `Unavailable`."""

    topic: Topic
    sender: Sender

    def __init__(self, config: Config, archives: "LocalArchives | None" = None) -> None:
        """`archives` are those of the files that the events are read from."""
        self._config, self._archives = config, archives
        self._stored: dict[str, str] = {}  # each one's prefix in the object store
        self._has_warned = False
        self._opened = AsyncExitStack()
        self._bodies: Bodies | None = None
        # First come, first served: an event must not overtake one whose body is being stored.
        self._turn = asyncio.Lock()

    async def __aenter__(self) -> Self:
        name = self._config.kafka.topics.pages
        self.topic = (await topics.ensure(self._config, name))[name]
        sender = Sender.open(self._config, self.topic.record_bytes)
        self.sender = await self._opened.enter_async_context(sender)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._opened.aclose()

    @property
    def acked(self) -> int:
        """How many events Kafka has taken so far."""
        return self.sender.acked

    async def send(self, event: PageEvent | Mapping[str, Any]) -> None:
        """Queue an event. Calls keep their order, and wait while the queue is full.

        Raises `BadEvent` for this event alone, and `Unavailable` if this one could not be queued
        or an earlier one has failed. `fetched_at` defaults to now.
        """
        page = _checked(event, self._config.limits.page_bytes)
        key = page.identity.encode()
        async with self._turn:
            if page.archive_ref and not page.archive_ref.startswith("s3://"):
                page.archive_ref = await self._stored_archive(page.archive_ref)
            value = encode(page)
            large = len(value) > LARGE_BYTES or not self.fits(key, value)
            if large and self._config.object_store and (page.body or page.body_base64):
                value = encode(await (await self._open_bodies()).move(page))
            if not self.fits(key, value):
                raise BadEvent(
                    f"the event has {len(value)} bytes, more than {self.topic.name} or "
                    "limits.eventBytes allows: with an objectStore, its body would go there"
                )
            await self.sender.send(self.topic.name, key, value, self.partition(page))

    async def flush(self) -> None:
        """Return once Kafka has acked every event sent so far, or raise `Unavailable`."""
        async with self._turn:
            await self.sender.flush()

    def fits(self, key: bytes | None, value: bytes) -> bool:
        """Whether both the topic and a worker take this record."""
        return (
            len(key or b"") + len(value) <= self.topic.record_bytes
            and len(value) <= self._config.limits.event_bytes
        )

    def partition(self, page: PageEvent) -> int:
        return kafka.state_partition(page.identity, len(self.topic.partitions))

    async def _stored_archive(self, reference: str) -> str | None:
        """A worker cannot see our disk, so an archive is copied before its first page is sent."""
        from pagecover.client.bodies import new_archive

        if not self._archives:
            return None
        local, mark, part = reference.partition("#")
        has_images = local not in self._stored and any(self._archives.names(local))
        if not self._config.object_store:
            if has_images and not self._has_warned:
                log.warning("with no objectStore, workers cannot get the pictures in these files")
                self._has_warned = True
            return None
        if local not in self._stored:
            stored = new_archive(self._config)
            if has_images:
                await (await self._open_bodies()).copy(self._archives, local, stored)
            self._stored[local] = stored
        return self._stored[local] + mark + part

    async def _open_bodies(self) -> "Bodies":
        from pagecover.client.bodies import Bodies  # slow to import, and seldom needed

        if not self._bodies:
            self._bodies = await self._opened.enter_async_context(Bodies.open(self._config))
        return self._bodies


def _checked(event: PageEvent | Mapping[str, Any], page_bytes: int) -> PageEvent:
    try:
        page = PageEvent.model_validate(event)
    except ValidationError as error:
        raise BadEvent(describe(error)) from None
    except TypeError as error:
        raise BadEvent(f"metadata: {error}") from None
    if len(page.body or page.body_base64 or b"") > page_bytes:
        if not is_file_type(page.media_type):
            raise BadEvent(f"the body is over limits.pageBytes ({page_bytes} bytes)")
        page = page.model_copy(update={"body": None, "body_base64": None})
    # In the event, not as the record's timestamp: retention would soon drop an old one.
    return page.model_copy(update={"fetched_at": page.fetched_at or times.from_ms(times.now_ms())})
