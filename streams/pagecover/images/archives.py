"""Finds a picture among those that were captured with its page.

An archive is a set of objects under one prefix, in the object store or in this process:

    ADDRESS         the picture at that address (see `object_name`)
    ADDRESS.json    or, if the address had several, a list of `Version`s

A page names it as `PREFIX`, or `PREFIX#PART` for the part of a crawl that the page is in.
"""

import asyncio
import contextlib
import hashlib
import os
import time
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from typing import Annotated, NamedTuple, Protocol
from urllib.parse import unquote_to_bytes

from cachetools import LRUCache
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from pagecover import urls
from pagecover.config import Config
from pagecover.errors import BadEvent
from pagecover.storage.objects import ObjectStore

LOCAL = "local:"  # no event can hold such a reference: only a reader of files sets one
FOLDER = "folder"  # the part that says to ignore queries, as a server of files does
_OPEN_AT_ONCE = max(8, os.cpu_count() or 0)
_WAITS_KEPT = 4096


class PageArchive(NamedTuple):
    """What a page says of its archive."""

    reference: str | None
    fetched_ms: int
    only: bool = False  # no site is to be asked
    taken: Mapping[str, str] = {}  # the digest of the picture that it had from one, by address
    incumbent: str | None = None  # the address of the picture that it has


class Version(BaseModel):
    name: Annotated[str, Field(pattern=r"^[0-9a-f]{32,64}$")]  # of its object
    fetched_ms: int
    part: str = ""


VERSIONS = TypeAdapter(Annotated[list[Version], Field(min_length=1)])


class LocalArchives(Protocol):
    """Those of the files that a command is reading. Both methods block."""

    def names(self, prefix: str) -> Iterator[str]: ...

    def get(self, prefix: str, name: str) -> bytes | None: ...


def object_name(url: str) -> str:
    """The same for http and https, and however the address is escaped."""
    address = urls.without_credentials(url).partition("//")[2]
    return hashlib.sha256(unquote_to_bytes(address)).hexdigest()


def nearest(versions: Iterable[Version], part: str, fetched_ms: int) -> Version:
    return min(versions, key=lambda each: (each.part != part, abs(each.fetched_ms - fetched_ms)))


class Archives:
    def __init__(self, config: Config, objects: ObjectStore | None) -> None:
        self.local: LocalArchives | None = None
        self.offline = False  # no site is asked, even for what earlier runs' pages are owed
        self.objects, self._store = objects, config.object_store
        self._max_bytes = config.limits.picture_bytes
        self._slots = asyncio.Semaphore(_OPEN_AT_ONCE)
        self._waits = LRUCache[str, float](_WAITS_KEPT)

    def check(self, reference: str) -> None:
        """Raises `BadEvent` for an archive that the settings put out of reach."""
        if reference.startswith(LOCAL):
            return
        if not self._store:
            raise BadEvent("archive_ref: no objectStore is configured")
        if reference.split("/")[2] not in self._store.readable_buckets:
            raise BadEvent("archive_ref: its bucket is not in objectStore.bodyBuckets")

    @contextlib.asynccontextmanager
    async def open(self, archive: PageArchive, url: str) -> AsyncIterator[bytes | None]:
        """None: the archive lacks it, or is gone. Only a few pictures are held at a time."""
        if not archive.reference:
            yield None
            return
        began = time.monotonic()
        async with self._slots:
            self._waits[url] = time.monotonic() - began
            yield await self._find(archive.reference, url, archive.fetched_ms)

    async def holds_any(self, archive: PageArchive, addresses: Iterable[str]) -> bool:
        for url in filter(urls.absolute, addresses):
            async with self.open(archive, url) as data:
                if data is not None:
                    return True
        return False

    def queued_seconds(self, url: str) -> float:
        """How long the last `open` of this URL had to wait for its turn."""
        return self._waits.get(url, 0)

    async def _find(self, reference: str, url: str, fetched_ms: int) -> bytes | None:
        prefix, _, part = reference.partition("#")
        url = urls.absolute(url) or url
        name = object_name(url.partition("?")[0] if part == FOLDER else url)
        if (data := await self._get(prefix, name)) is not None:
            return data
        try:
            listed = await self._get(prefix, f"{name}.json")
            versions = listed and VERSIONS.validate_json(listed)
        except ValidationError:
            return None
        if not versions:
            return None
        return await self._get(prefix, nearest(versions, part, fetched_ms).name)

    async def _get(self, prefix: str, name: str) -> bytes | None:
        if prefix.startswith(LOCAL):
            # A thread would cost more than the look-up, and most look-ups find nothing.
            return self.local.get(prefix, name) if self.local else None
        if self.objects:
            with contextlib.suppress(BadEvent):  # it is missing
                return await self.objects.body(f"{prefix.rstrip('/')}/{name}", self._max_bytes)
        return None
