"""MinIO, or any other S3."""

import asyncio
import contextlib
import io
import logging
import math
import time
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Self, TypeVar

import urllib3
from cachetools import TTLCache
from minio import Minio
from minio.error import S3Error
from minio.helpers import MIN_PART_SIZE

from pagecover import metrics
from pagecover.config.store import StoreSettings
from pagecover.errors import BadEvent, Unavailable
from pagecover.retrying import attempts
from pagecover.storage import marker, public_read
from pagecover.storage.objects import CONFIRM_SECONDS
from pagecover.storage.s3_client import (
    CONNECTIONS,
    Content,
    bucket_url,
    connect,
    ensure_bucket,
    read_object,
    readable,
    translated,
)
from pagecover.storage.uploads import Uploader

T = TypeVar("T")
log = logging.getLogger(__name__)

# An upload is skipped for this long after the last. `prune` relies on it being short.
RECENT_SECONDS = 600
_IMPATIENT_SECONDS = 30
_STALLED_SECONDS = 2
_IDENTITY_SECONDS = 1
_UNREADABLE_IDENTITY_SECONDS = 60  # asking again takes a write, and seldom changes the answer
_MISSING = ("NoSuchKey", "NoSuchBucket", "XMinioInvalidObjectName", "XMinioInvalidResourceName")
_UNREADABLE = (
    "AccessDenied",
    "InvalidArgument",
    "InvalidObjectState",  # archived
    "InvalidRequest",  # encrypted with a key that its owner holds
    "KeyTooLongError",
)
# A key is a hash of its content, so what it names never changes.
_IMMUTABLE = "public, max-age=31536000, immutable"


@dataclass
class _Identity:
    value: str = ""
    expires: float = -math.inf
    request: asyncio.Task[str] | None = None


class S3Store:
    """A patient store waits out an outage for ever. Any other gives up with `Unavailable`."""

    _uploader: Uploader

    def __init__(self, settings: StoreSettings, client: Minio, patient: bool) -> None:
        self._settings = settings
        self.client, self.bucket = client, settings.bucket
        self._threads = ThreadPoolExecutor(CONNECTIONS, "s3")
        self._patience = None if patient else _IMPATIENT_SECONDS
        self._recent: TTLCache[str, float] = TTLCache(20_000, RECENT_SECONDS)  # when each began
        self._seen: TTLCache[str, float] = TTLCache(20_000, CONFIRM_SECONDS)  # when each was asked
        self._identities: dict[str, _Identity] = {}
        self._url = ""
        self._was_readable = False
        self._failing: set[object] = set()
        self._began: dict[object, float] = {}  # the requests under way, oldest first

    @classmethod
    @contextlib.asynccontextmanager
    async def open(
        cls, settings: StoreSettings, *, patient: bool, create: bool = True
    ) -> AsyncIterator[Self]:
        with translated(settings):
            store = cls(settings, await asyncio.to_thread(connect, settings), patient)
            check = ensure_bucket if create else readable
            store._was_readable = await asyncio.to_thread(check, store.client, store.bucket)
            own_url = await asyncio.to_thread(bucket_url, store.client, store.bucket)
            store._url = (settings.public_url or own_url).rstrip("/")
        store._uploader = Uploader(store.client, store.bucket)
        try:
            yield store
        finally:
            for identity in store._identities.values():
                if identity.request:
                    identity.request.cancel()
            store._threads.shutdown(wait=False, cancel_futures=True)
            await store._uploader.close()

    @property
    def down(self) -> bool:
        return bool(self._failing)

    @property
    def stalled(self) -> bool:
        now = time.monotonic()
        return self.down or now - next(iter(self._began.values()), now) > _STALLED_SECONDS

    def url(self, key: str) -> str:
        return f"{self._url}/{key}"

    async def put(self, key: str, data: bytes, content_type: str, again: bool = False) -> None:
        recent = self._recent  # if the store is replaced meanwhile, this upload is forgotten too
        if again or key not in recent or not (self.just_seen(key) or await self.has(key)):
            began = time.monotonic()
            with self._under_way():
                headers = {"Content-Type": content_type, "Cache-Control": _IMMUTABLE}
                stored = await self._uploader.put(key, data, headers)
            if not stored:
                await self.write(lambda: self._put(key, data, content_type))
            recent[key] = began

    def just_seen(self, key: str) -> bool:
        seen = max(self._recent.get(key, -math.inf), self._seen.get(key, -math.inf))
        return time.monotonic() - seen < CONFIRM_SECONDS

    async def has(self, key: str) -> bool:
        began = time.monotonic()
        refusal = await self.call(lambda: self._head(key))
        if refusal == "AccessDenied":
            # That is also the answer for a missing key, unless we may not read at all.
            found = await self.identity(key.rpartition("/")[0]) == marker.UNREADABLE
        else:
            found = refusal is None
        if found:
            self._seen[key] = began
        else:
            self._recent.pop(key, None)
            self._seen.pop(key, None)
        return found

    async def identity(self, prefix: str) -> str:
        known = self._identities.setdefault(prefix, _Identity())
        if time.monotonic() < known.expires:
            return known.value
        if not known.request or known.request.done():
            known.request = asyncio.create_task(self._identify(prefix, known))
        return await asyncio.shield(known.request)

    async def _identify(self, prefix: str, known: _Identity) -> str:
        asked = time.monotonic()
        value = await self.write(lambda: marker.read_or_create(self.client, self.bucket, prefix))
        if value != known.value:
            if self._settings.public_read:  # a bucket that was made again has lost its policy
                await self.call(lambda: public_read.allow(self.client, self.bucket, prefix))
            self._recent = TTLCache(self._recent.maxsize, RECENT_SECONDS)
            self._seen.clear()
        lasts = _UNREADABLE_IDENTITY_SECONDS if value == marker.UNREADABLE else _IDENTITY_SECONDS
        known.value, known.expires = value, asked + lasts
        return value

    async def body(self, reference: str, max_bytes: int) -> bytes:
        bucket, _, key = reference.removeprefix("s3://").partition("/")
        if bucket not in self._settings.readable_buckets:
            raise BadEvent("body_ref: its bucket is not in objectStore.bodyBuckets")
        if not _plain(key):
            raise BadEvent("body_ref: its key is not valid")
        return await self.call(lambda: self._get(bucket, key, max_bytes))

    async def read(self, key: str, max_bytes: int) -> Content | None:
        """One attempt, for a caller that would rather fail than wait. None if it is missing."""
        return await self._attempt(lambda: read_object(self.client, self.bucket, key, max_bytes))

    async def call(self, request: Callable[[], T]) -> T:
        """Run a request of `client`'s in a thread, with this store's patience."""
        try:
            async for attempt in attempts(Unavailable, self._patience):
                with attempt:
                    result = await self._once(request)
        finally:
            self._failing.discard(request)
        return result

    async def write(self, request: Callable[[], T]) -> T:
        """Like `call`, and it creates the bucket again if that was deleted."""

        def in_bucket() -> T:
            try:
                return request()
            except S3Error as error:
                if error.code != "NoSuchBucket":
                    raise
            ensure_bucket(self.client, self.bucket)
            return request()

        return await self.call(in_bucket)

    async def _once(self, request: Callable[[], T]) -> T:
        try:
            return await self._attempt(request)
        except Unavailable as error:
            if self._patience is None and not self.down:
                log.warning("%s; waiting for it", error)
            self._failing.add(request)
            raise

    async def _attempt(self, request: Callable[[], T]) -> T:
        counted = metrics.STORE_ERRORS.count_exceptions(Unavailable)
        with self._under_way(), counted, translated(self._settings):
            return await asyncio.get_running_loop().run_in_executor(self._threads, request)

    @contextlib.contextmanager
    def _under_way(self) -> Iterator[None]:
        self._began[request := object()] = time.monotonic()
        try:
            yield
        finally:
            del self._began[request]

    def _put(self, key: str, data: bytes, content_type: str) -> None:
        self.client.put_object(
            *(self.bucket, key, io.BytesIO(data), len(data), content_type),
            metadata={"Cache-Control": _IMMUTABLE},
            part_size=max(len(data), MIN_PART_SIZE),  # one request: a crash leaves no parts behind
        )
        self._uploader.prepare()

    def _head(self, key: str) -> str | None:
        """Why the object was not found, or None if it was."""
        try:
            self.client.stat_object(self.bucket, key)
        except S3Error as error:
            if error.code not in (*_MISSING, "AccessDenied"):
                raise
            return error.code
        return None

    def _get(self, bucket: str, key: str, max_bytes: int) -> bytes:
        try:
            with self.client.get_object(bucket, key) as response:
                return bytes(response.read(max_bytes + 1))
        except S3Error as error:
            if error.code in _MISSING:
                raise BadEvent("body_ref: there is no such object") from None
            # One forbidden object must not stall the stream, unless all of the store has closed.
            if error.code in _UNREADABLE and (
                readable(self.client, self.bucket) or not self._was_readable
            ):
                raise BadEvent(f"body_ref: the object cannot be read ({error.code})") from None
            raise
        except urllib3.exceptions.DecodeError:
            raise BadEvent("body_ref: the object does not match its Content-Encoding") from None


def _plain(key: str) -> bool:
    """A server may resolve dot segments and leave the bucket, or list it for a key of slashes."""
    return (
        bool(key.replace("/", "").strip())
        and min(key) >= " "
        and len(key.encode()) <= 1024
        and not {".", ".."} & set(key.replace("\\", "/").split("/"))
    )
