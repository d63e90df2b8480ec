"""One address to a verified, scaled and stored picture, or to the reason why not."""

import contextlib
import logging
import time
from collections.abc import AsyncIterator, Callable, Coroutine
from typing import Any, NamedTuple, TypeVar

from cachetools import TTLCache

from pagecover import metrics, urls
from pagecover.config import Config
from pagecover.events.outcomes import Image
from pagecover.fetch.client import Fetcher
from pagecover.fetch.errors import FetchError, shown
from pagecover.images.cache import Cache
from pagecover.images.model import Dimensions, Failure, Rendered, RenderSpec
from pagecover.images.renditions import Storages, needed_boxes
from pagecover.images.sources import Download, download
from pagecover.record import StoredImage, Validators, digest
from pagecover.sandbox.pool import CallFailed, Overrun, Sandbox

T = TypeVar("T")
log = logging.getLogger(__name__)

_MEMORY_BYTES = 768 * 2**20
_MEASURED_BYTES = 32 * 2**20
_BYTES_PER_ENTRY = 16 * 2**10


class ImageRequest(NamedTuple):
    """The page that wants a picture."""

    page_url: str
    known: StoredImage | None = None  # the one it had last time, under the same settings
    retry: bool = False  # ask again where the cache holds a failure
    force: bool = False  # take nothing from the cache or from `known`


def _weight(result: StoredImage | Failure) -> int:
    inline = 0 if isinstance(result, Failure) else sum(map(len, result.fields.values()))
    return 1 + inline // _BYTES_PER_ENTRY


class ImageLoader:
    def __init__(
        self, config: Config, fetcher: Fetcher, sandbox: Sandbox, storages: Storages
    ) -> None:
        settings = config.featured_image
        self._limits = config.limits
        self._fetcher, self._sandbox, self._storages = fetcher, sandbox, storages
        self._spec = RenderSpec(
            min_size=settings.min_dimensions or (1, 1),
            max_pixels=config.limits.picture_pixels,
            boxes=needed_boxes(settings),
            refuse_blank=settings.strategy == "best",  # the others go by size alone
            placeholder=settings.placeholder,
        )
        self._pictures = Cache[StoredImage | Failure](settings.image_cache_size, _weight)
        self._sizes = Cache[Dimensions | Failure](settings.image_cache_size)
        # So that the winner among the measured is not downloaded twice.
        self._measured = TTLCache[str, Download](
            _MEASURED_BYTES,
            config.limits.page_seconds,
            getsizeof=lambda d: len(d.data or b"") + 1024,
        )

    async def close(self) -> None:
        await self._pictures.close()
        await self._sizes.close()

    async def load(self, url: str, visit: ImageRequest) -> StoredImage | Failure:
        """The picture's `alt`, `source` and `score` are the page's to fill in."""
        if url.startswith("data:"):
            return await self._make(url, visit.page_url)
        if cached := _usable(self._pictures.get(url), visit):
            return cached
        known = visit.known
        if known and known.image.url == url and not visit.force:
            # Not shared: its objects may be old, and only this page's record keeps them alive.
            return await self._make(url, visit.page_url, known)
        return await _shared(self._pictures, url, visit, self._make)

    async def measure(self, url: str, visit: ImageRequest) -> Dimensions | Failure:
        """The size that the header gives. Nothing is decoded."""
        if url.startswith("data:"):
            return await self._measure(url, visit.page_url)
        cached = _usable(self._sizes.get(url), visit)
        return cached or await _shared(self._sizes, url, visit, self._measure)

    async def _measure(self, url: str, page_url: str) -> Dimensions | Failure:
        try:
            async with self._download(url, page_url) as got:
                size: Dimensions = await self._run("measure", got.data or b"", page_url)
        except FetchError as error:
            return _failed(error, page_url)
        if not url.startswith("data:") and len(got.data or b"") < _MEASURED_BYTES // 4:
            self._measured[url] = got
        metrics.FETCHES.labels("ok").inc()
        return size

    async def _make(
        self, url: str, page_url: str, known: StoredImage | None = None
    ) -> StoredImage | Failure:
        try:
            async with self._download(url, page_url, known.validators if known else None) as got:
                content = digest(got.data)
                if known and (got.data is None or content == known.digest):
                    metrics.FETCHES.labels("not-modified").inc()
                    return known.model_copy(update={"validators": got.validators})
                with metrics.STAGE_SECONDS.labels("scale").time():
                    rendered: Rendered = await self._run("render", got.data or b"", page_url)
                # Inside the block, so that a slow store holds back further downloads.
                with metrics.STAGE_SECONDS.labels("store").time():
                    stored = await self._storages.store(rendered.copies, url, page_url)
        except FetchError as error:
            return _failed(error, page_url)
        metrics.FETCHES.labels("ok").inc()
        image = Image(
            url=url,
            width=rendered.width,
            height=rendered.height,
            alt=None,
            source="",
            score=0,
            renditions=stored.renditions,
            thumbhash=rendered.thumbhash,
            color=rendered.color,
        )
        return StoredImage(
            image=image, fields=stored.fields, validators=got.validators, digest=content
        )

    @contextlib.asynccontextmanager
    async def _download(
        self, url: str, page_url: str, unless: Validators | None = None
    ) -> AsyncIterator[Download]:
        if measured := self._measured.pop(url, None):
            yield measured
            return
        started = time.monotonic()
        async with download(
            self._fetcher,
            url,
            page_url,
            max_bytes=self._limits.picture_bytes,
            screen=lambda start: self._run("screen", start, page_url),
            unless=unless,
        ) as got:
            metrics.STAGE_SECONDS.labels("fetch").observe(time.monotonic() - started)
            yield got

    async def _run(self, step: str, data: bytes, page_url: str) -> Any:
        function, seconds = f"pagecover.images.pixels.render:{step}", 4 * self._limits.cpu_seconds
        try:
            result = await self._sandbox.run(
                function, data, self._spec, cpu_seconds=seconds, memory_bytes=_MEMORY_BYTES
            )
        except Overrun as error:
            raise FetchError("too-costly", f"decoding it ended in {error}") from None
        except CallFailed as error:
            log.error("%s: a picture could not be decoded: %s", shown(page_url), error)
            raise FetchError("broken", "it could not be decoded") from None
        if isinstance(result, Failure):
            raise FetchError(result.reason, result.detail)
        return result


async def _shared(
    cache: Cache[T],
    url: str,
    visit: ImageRequest,
    work: Callable[[str, str], Coroutine[Any, Any, T]],
) -> T:
    result = await cache.share(url, lambda: work(url, visit.page_url))
    return await work(url, visit.page_url) if _is_another_sites(result, visit) else result


def _usable(cached: T | None, visit: ImageRequest) -> T | None:
    if visit.force or (visit.retry and isinstance(cached, Failure)):
        return None
    return None if _is_another_sites(cached, visit) else cached


def _is_another_sites(result: object, visit: ImageRequest) -> bool:
    """A server that is against hotlinking refuses one `Referer`, and serves the next."""
    return isinstance(result, Failure) and result.site not in ("", urls.host(visit.page_url))


def _failed(error: FetchError, page_url: str) -> Failure:
    metrics.FETCHES.labels(error.reason).inc()
    site = "" if error.temporary else urls.host(page_url)
    return Failure(error.reason, str(error), error.temporary, site)
