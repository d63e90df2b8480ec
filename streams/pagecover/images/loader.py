"""One address to a verified, scaled and stored picture, or to the reason why not.

The steps are: look in the cache, open the source, decode, store.
"""

import contextlib
import logging
import time
from collections.abc import AsyncIterator, Callable, Coroutine
from functools import partial
from typing import Any, NamedTuple, TypeVar

from cachetools import TTLCache

from pagecover import metrics, times, urls
from pagecover.cache import LoadingCache
from pagecover.config import Config
from pagecover.events.outcomes import Image
from pagecover.failure import Failure
from pagecover.fetch.client import Fetcher, Permit, Referrer
from pagecover.fetch.errors import FetchError, shown
from pagecover.images.archives import PageArchive
from pagecover.images.model import Dimensions, Rendered
from pagecover.images.notices import is_notice
from pagecover.images.renditions import Storages, render_spec
from pagecover.images.sources import BodySource, DataUriSource, Download, HttpSource, ImageSource
from pagecover.page import referrer
from pagecover.record import StoredImage, digest
from pagecover.sandbox.pool import CallFailed, Overrun, Sandbox

T = TypeVar("T")
log = logging.getLogger(__name__)

# No longer than the object store skips an upload for: both hand out objects without touching them.
KEEP_SECONDS = 600
_FAILURE_SECONDS = {"final": 120, "refusal": 120, "temporary": 20, "waiting": 0}
_MEMORY_BYTES = 768 * 2**20
_MEASURED_BYTES = 32 * 2**20
_BYTES_PER_ENTRY = 16 * 2**10
_DATA_URI_CHARS = 40  # enough to say which it was


class ImageRequest(NamedTuple):
    """The page that wants a picture."""

    page_url: str
    # The one it had last time. It is asked for conditionally, and not scaled again.
    known: StoredImage | None = None
    # Take no failure from the cache, except a timeout while other pages wait behind this one.
    retry: bool = False
    force: bool = False  # take nothing from any cache
    objects_lost: bool = False  # so a cached picture's may be gone too
    # Since when its URL has held a place in the input, which it may be asked to give up.
    waiting_since: float | None = None
    referrer_policies: referrer.Policies | None = None
    is_file: bool = False  # the page is itself the picture, or a PDF
    body: Download | None = None  # that file, if its event brought it
    archive: PageArchive | None = None
    # In place of the site. What it gives is cached under `source_key`, apart from all else.
    source: ImageSource | None = None
    source_key: str = ""

    def referrer_policy(self, url: str) -> str:
        found = self.referrer_policies
        return referrer.policy_for(url, found) if found else referrer.DEFAULT_POLICY


class ImageLoader:
    def __init__(
        self,
        config: Config,
        fetcher: Fetcher,
        sandbox: Sandbox,
        storages: Storages,
        permit: Permit | None = None,
    ) -> None:
        self._limits = limits = config.limits
        self._fetcher, self._sandbox, self._storages = fetcher, sandbox, storages
        self.http = HttpSource(fetcher, limits.picture_bytes, permit)
        self._data_uris = DataUriSource(limits.picture_bytes)
        self._spec = render_spec(config)
        entries = config.featured_image.image_cache_size
        self._images = LoadingCache[StoredImage | Failure](entries, _seconds, _weight)
        self._sizes = LoadingCache[Dimensions | Failure](entries, _seconds)
        # So that the winner among the measured is not downloaded twice.
        self._measured = TTLCache[str, Download](
            _MEASURED_BYTES, limits.page_seconds, getsizeof=lambda d: len(d.data or b"") + 1024
        )

    async def close(self) -> None:
        await self._images.close()
        await self._sizes.close()

    async def load(self, url: str, request: ImageRequest) -> StoredImage | Failure:
        """The picture's `alt`, `source` and `score` are the page's to fill in."""
        if url.startswith("data:"):
            return await self._make(url, request)
        if request.is_file:  # not shared, since what is no picture for a web page may be one here
            return await self._make(url, request, self.reusable(url, request))
        cached = _usable(self._images.get(_key(url, request)), request)
        if isinstance(cached, StoredImage):
            # `forget` deletes objects however young they are, so no cache can vouch for them.
            ask = request.objects_lost or not self._storages.just_seen(cached)
            cached = await self._storages.existing(cached, ask)
        if cached:
            return cached
        if known := self.reusable(url, request):
            # Not shared: its objects may be old, and only this page's record keeps them alive.
            return await self._make(url, request, known)
        return await self._shared(self._images, url, request, self._make)

    async def measure(self, url: str, request: ImageRequest) -> Dimensions | Failure:
        """The size that the header gives. Nothing is decoded."""
        if url.startswith("data:") or request.is_file:
            return await self._measure(url, request)
        cached = _usable(self._sizes.get(_key(url, request)), request)
        return cached or await self._shared(self._sizes, url, request, self._measure)

    async def _shared(
        self,
        cache: LoadingCache[T],
        url: str,
        request: ImageRequest,
        work: Callable[[str, ImageRequest], Coroutine[Any, Any, T]],
    ) -> T:
        def has_begun() -> bool:
            """Then it goes on when its page is parked, and the page finds it in the cache."""
            transfer = self._fetcher.transfer(url)
            return not (transfer and transfer.queued)

        result = await cache.load(_key(url, request), partial(work, url, request), has_begun)
        return await work(url, request) if _is_another_sites(result, request) else result

    async def _measure(self, url: str, request: ImageRequest) -> Dimensions | Failure:
        try:
            async with self._open(url, request) as got:
                size: Dimensions = await self._decode("measure", request, got.data or b"")
        except FetchError as error:
            return _failure(error, url, request)
        if not url.startswith("data:") and len(got.data or b"") < _MEASURED_BYTES // 4:
            self._measured[_key(url, request)] = got
        metrics.FETCHES.labels("ok").inc()
        return size

    async def _make(
        self, url: str, request: ImageRequest, known: StoredImage | None = None
    ) -> StoredImage | Failure:
        try:
            async with self._open(url, request, known) as got:
                content = digest(got.data)
                if known and (got.data is None or content == known.digest):
                    metrics.FETCHES.labels("not-modified").inc()
                    where = {"validators": got.validators, "final_url": got.final_url}
                    return known.model_copy(update=where)
                with metrics.STAGE_SECONDS.labels("scale").time():
                    made: Rendered = await self._decode("render", request, got.data or b"")
                # Inside the block, so that a slow store holds back further downloads.
                with metrics.STAGE_SECONDS.labels("store").time():
                    stored = await self._storages.store(
                        made.copies, url, request.page_url, again=request.force
                    )
        except FetchError as error:
            return _failure(error, url, request)
        metrics.FETCHES.labels("ok").inc()
        image = Image(
            url=url,
            width=made.width,
            height=made.height,
            alt=None,
            source="",
            score=0,
            renditions=stored.renditions,
            thumbhash=made.thumbhash,
            color=made.color,
        )
        return StoredImage(
            image=image,
            fields=stored.fields,
            validators=got.validators,
            final_url=got.final_url,
            digest=content,
            rendition_key=self._storages.key,
            store_id=stored.store_id,
        )

    @contextlib.asynccontextmanager
    async def _open(
        self, url: str, request: ImageRequest, known: StoredImage | None = None
    ) -> AsyncIterator[Download]:
        if measured := self._measured.pop(_key(url, request), None):
            yield measured
            return
        started = time.monotonic()
        source: ImageSource = self._data_uris if url.startswith("data:") else self.http
        source = request.source or source
        if request.body:
            source = BodySource(request.body, self._limits.picture_bytes)
        page = Referrer(request.page_url, request.referrer_policy(url))
        async with source.open(url, page, known, partial(self._decode, "screen", request)) as got:
            metrics.STAGE_SECONDS.labels("fetch").observe(time.monotonic() - started)
            if got.final_url and is_notice(url, got.final_url):
                detail = f"it redirects to the host's notice, {shown(got.final_url)}"
                raise FetchError("not-a-picture", detail, "refusal")
            yield got

    async def _decode(self, step: str, request: ImageRequest, data: bytes) -> Any:
        function, seconds = f"pagecover.images.pixels.render:{step}", 4 * self._limits.cpu_seconds
        spec = self._spec._replace(svg=True, pdf=True) if request.is_file else self._spec
        try:
            result = await self._sandbox.run(
                function, data, spec, cpu_seconds=seconds, memory_bytes=_MEMORY_BYTES
            )
        except Overrun as error:
            raise FetchError("too-costly", f"decoding it ended in {error}") from None
        except CallFailed as error:
            log.error("%s: a picture could not be decoded: %s", shown(request.page_url), error)
            raise FetchError("broken", "it could not be decoded") from None
        if isinstance(result, Failure):
            raise FetchError(result.reason, result.detail, result.kind)
        return result

    def reusable(self, url: str, request: ImageRequest) -> StoredImage | None:
        if not (known := request.known) or known.image.url != url:
            return None
        width, height = self._spec.min_size
        return known if known.image.width >= width and known.image.height >= height else None


def _key(url: str, request: ImageRequest) -> str:
    """What one page's password or referrer policy has led to is not for pages that lack it."""
    login = urls.authorization(url, request.page_url)
    return f"{request.source_key} {login} {request.referrer_policy(url)} {url}"


def _seconds(result: object) -> float:
    if isinstance(result, Failure) and result.reason != "too-small":
        return _FAILURE_SECONDS[result.kind]
    return KEEP_SECONDS


def _weight(result: StoredImage | Failure) -> int:
    inline = 0 if isinstance(result, Failure) else sum(map(len, result.fields.values()))
    return 1 + inline // _BYTES_PER_ENTRY


def _usable(cached: T | None, request: ImageRequest) -> T | None:
    metrics.CACHE.labels("miss" if cached is None else "hit").inc()
    if request.force or _is_another_sites(cached, request):
        return None
    if request.retry and isinstance(cached, Failure):
        # Otherwise each of a URL's queued events would spend a timeout of its own.
        return cached if request.waiting_since and cached.reason == "timeout" else None
    return cached


def _is_another_sites(result: object, request: ImageRequest) -> bool:
    """A server that is against hotlinking refuses one `Referer`, and serves the next."""
    return isinstance(result, Failure) and result.site not in ("", urls.host(request.page_url))


def _failure(error: FetchError, url: str, request: ImageRequest) -> Failure:
    metrics.FETCHES.labels(error.reason).inc()
    if url.startswith("data:"):  # the same bytes would fail again
        return Failure(error.reason, str(error), url=url[:_DATA_URI_CHARS])
    return Failure(
        error.reason,
        str(error),
        error.kind,
        url=url,
        host=error.host or urls.host(url),
        site="" if error.temporary else urls.host(request.page_url),
        at_ms=times.now_ms(),
        retry_after_ms=round(error.retry_after * 1000),
    )
