"""Where objects are deleted from: a bucket, or a work directory's folder."""

import itertools
import time
from collections.abc import AsyncIterator
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import NamedTuple, Protocol

from minio.error import S3Error

from pagecover.errors import Unavailable
from pagecover.storage.objects import FolderStore
from pagecover.storage.s3 import S3Store

PAGE = 1000


class Listed(NamedTuple):
    key: str
    size: int
    age_seconds: float  # by the store's clock, not ours


class Copy(NamedTuple):
    data: bytes
    content_type: str


class PrunableStore(Protocol):
    def pages(self, prefix: str) -> AsyncIterator[list[Listed]]: ...

    async def take(self, key: str, least_age_seconds: float) -> Copy | None:
        """Delete the object and return it, unless it is younger just now, or gone."""

    async def put_back(self, key: str, copy: Copy) -> None: ...


class Bucket:
    def __init__(self, store: S3Store, name: str | None = None) -> None:
        self._store, self._client, self._name = store, store.client, name or store.bucket

    async def pages(self, prefix: str) -> AsyncIterator[list[Listed]]:
        page: list[Listed] = []
        while page := await self._store.call(lambda: self._list(prefix, page)):
            yield page

    async def take(self, key: str, least_age_seconds: float) -> Copy | None:
        copy = None

        def request() -> None:
            # One request to retry, so that the age is never checked long before the delete.
            nonlocal copy
            if found := self._read(key, least_age_seconds):
                copy = found
                self._client.remove_object(self._name, key)

        await self._store.call(request)
        return copy

    async def put_back(self, key: str, copy: Copy) -> None:
        await self._store.put(key, copy.data, copy.content_type, again=True)

    def _list(self, prefix: str, before: list[Listed]) -> list[Listed]:
        after = before[-1].key if before else None
        listing = self._client.list_objects(self._name, prefix, recursive=True, start_after=after)
        if not (found := list(itertools.islice(listing, PAGE))):
            return []
        now = self._now(found[0].object_name or "")
        return [
            Listed(o.object_name or "", o.size or 0, now - o.last_modified.timestamp())
            for o in found
            if o.last_modified
        ]

    def _now(self, key: str) -> float:
        """The client shows a response's `Date` only for an object."""
        try:
            date = (self._client.stat_object(self._name, key).metadata or {}).get("date", "")
        except S3Error as error:
            if error.code != "NoSuchKey":
                raise
            date = error.response.headers.get("date", "")
        return parsedate_to_datetime(date).timestamp()

    def _read(self, key: str, least_age_seconds: float) -> Copy | None:
        try:
            with self._client.get_object(self._name, key) as response:
                data, headers = response.read(), response.headers
        except S3Error as error:
            if error.code == "NoSuchKey":
                return None
            raise
        now, then = (parsedate_to_datetime(headers.get(n, "")) for n in ("date", "last-modified"))
        old = (now - then).total_seconds() >= least_age_seconds
        return Copy(data, headers.get("content-type", "")) if old else None


class Folder:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    async def pages(self, prefix: str) -> AsyncIterator[list[Listed]]:
        for path in (self._folder / prefix).glob("*"):
            status = path.stat()
            yield [Listed(prefix + path.name, status.st_size, time.time() - status.st_mtime)]

    async def take(self, key: str, least_age_seconds: float) -> Copy | None:
        path = self._folder / key
        try:
            if time.time() - path.stat().st_mtime < least_age_seconds:
                return None
            copy = Copy(path.read_bytes(), "")
            path.unlink()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise Unavailable(f"cannot delete {path}: {error.strerror}") from None
        return copy

    async def put_back(self, key: str, copy: Copy) -> None:
        await FolderStore(self._folder).put(key, copy.data, copy.content_type)
