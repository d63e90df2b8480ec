"""Goes through a page's candidates until one proves to be a picture."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeVar

from pagecover import times, urls
from pagecover.config import Config
from pagecover.events.outcomes import RunnerUp
from pagecover.failure import Failure
from pagecover.fetch.client import Fetcher, Transfer
from pagecover.images.archive_loader import ArchiveLoader
from pagecover.images.loader import ImageRequest
from pagecover.page.model import Candidate
from pagecover.record import StoredImage

T = TypeVar("T")

VARIANTS_TRIED = 3
_MEASURED_AT_ONCE = 5
# With its waits in our queues, a page may take this many times `limits.pageSeconds`.
_PATIENCE = 7
# After one of these, another size from the same host would only waste as much time again.
_SILENT = frozenset({"timeout", "host-down"})
_UNREACHED = _SILENT | {"connection"}


class Incumbent(NamedTuple):
    """The page's earlier picture. If that fails, the search ends rather than take a worse one."""

    url: str
    through_refusal: bool  # and not only through a temporary failure


class Selection(NamedTuple):
    failures: dict[str, Failure]  # by address, in the order tried
    stored: StoredImage | None = None
    winner: Candidate | None = None
    # Without a winner, the search may have ended early:
    kept: bool = False  # at the page's earlier picture
    wait: Failure | None = None  # at a host where it is not our turn


class Wait(NamedTuple):
    seconds: float  # of its search, and of those of the events of its URL ahead of it
    host: str
    queued: bool  # for its turn there, rather than for an answer
    park: Callable[[], None]  # ends the search, with a `Selection.wait`


class _Search:
    """One page's allowance of downloads and time, and what it has been spent on."""

    def __init__(
        self, queued_seconds: Callable[[str], float], seconds: float, failed: Iterable[Failure]
    ) -> None:
        self._queued_seconds, self._seconds = queued_seconds, seconds
        self._started = time.monotonic()
        self._failed = {failure.url: failure for failure in failed}
        self.failures: dict[str, Failure] = {}
        self.wait: Failure | None = None
        self.asking: list[str] = []

    def allow(self, downloads: int) -> None:
        self._downloads, self._deadline = downloads, time.monotonic() + self._seconds

    async def first(
        self, candidate: Candidate, attempt: Callable[[str], Awaitable[T | Failure]]
    ) -> tuple[str, T] | None:
        """The first of a candidate's size variants that works."""
        silent = set[str]()
        for url in (variant.url for variant in candidate.variants[:VARIANTS_TRIED]):
            if self._downloads <= 0 or self.wait:
                break
            if url in self.failures or (silent and _origin(url) in silent):
                continue
            result: T | Failure = (
                self._failed[url] if url in self._failed else await self._timed(url, attempt)
            )
            if not isinstance(result, Failure):
                return url, result
            if result.kind == "waiting" and not self._has_failed_at(result.host):
                self.wait = result
                break
            self.failures[url] = result
            secure = self.failures.get(url.replace("http:", "https:", 1))
            if secure and secure is not result and secure.reason in _UNREACHED:
                del self.failures[secure.url]  # the host has no https, and owes no retry for that
            if result.reason in _SILENT:
                silent.add(_origin(url))
        return None

    def ends_at(self, incumbent: Incumbent | None, candidate: Candidate) -> bool:
        if not incumbent or all(variant.url != incumbent.url for variant in candidate.variants):
            return False
        kinds = {self.failures[v.url].kind for v in candidate.variants if v.url in self.failures}
        return bool(kinds & {"temporary", "waiting"}) or (
            incumbent.through_refusal and "refusal" in kinds
        )

    async def _timed(
        self, url: str, attempt: Callable[[str], Awaitable[T | Failure]]
    ) -> T | Failure:
        if (started := time.monotonic()) > (deadline := self._deadline):
            self._downloads = 0
            detail, host = "the page ran out of time", urls.host(url)
            return Failure("out-of-time", detail, "temporary", url, host, at_ms=times.now_ms())
        self._downloads -= 1
        self.asking.append(url)
        try:
            result = await attempt(url)
        finally:
            self.asking.remove(url)
        if queued := self._queued_seconds(url):  # no fault of the page's
            deadline += min(queued, time.monotonic() - started)
            latest = self._started + _PATIENCE * self._seconds
            self._deadline = max(self._deadline, min(deadline, latest))
        return result

    def _has_failed_at(self, host: str) -> bool:
        """Then the page is to be tried again anyway, and no sooner than the host allows."""
        return any(each.host == host and each.retry_after_ms for each in self.failures.values())


def _origin(url: str) -> str:
    """With the scheme, since a host that is silent on https may answer on http."""
    return f"{url.partition(':')[0]}://{urls.host(url)}"


class ImageSelector:
    def __init__(self, config: Config, loader: ArchiveLoader, fetcher: Fetcher) -> None:
        self._settings, self._limits = config.featured_image, config.limits
        self._loader, self._fetcher = loader, fetcher
        self._parkable: dict[_Search, tuple[asyncio.Timeout, float]] = {}

    async def select(
        self,
        candidates: Sequence[Candidate],
        request: ImageRequest,
        incumbent: Incumbent | None = None,
        failed: Iterable[Failure] = (),
    ) -> Selection:
        """What has `failed` counts as failing again, and is not asked for."""
        search = _Search(self._queued_seconds, self._limits.page_seconds, failed)
        try:
            async with asyncio.timeout(None) as interrupter:
                if request.waiting_since:
                    self._parkable[search] = interrupter, request.waiting_since
                return await self._select(candidates, request, incumbent, search)
        except TimeoutError:
            if not interrupter.expired():
                raise
            return Selection(search.failures, wait=search.wait)
        finally:
            self._parkable.pop(search, None)

    def waits(self) -> Iterator[Wait]:
        """The pages that could be parked, since a host is holding them up just now."""
        now = time.monotonic()
        for search, (_, since) in list(self._parkable.items()):
            for url in search.asking:
                if transfer := self._fetcher.transfer(url):
                    park = partial(self._park, search, url, transfer)
                    yield Wait(now - since, transfer.host, transfer.queued, park)
                    break

    def _queued_seconds(self, url: str) -> float:
        return self._fetcher.queued_seconds(url) + self._loader.queued_seconds(url)

    def _park(self, search: _Search, url: str, transfer: Transfer) -> None:
        detail = "the host has a long queue" if transfer.queued else "the host is slow"
        search.wait = Failure(
            "host-busy", detail, "waiting", url, transfer.host, at_ms=times.now_ms()
        )
        interrupter, _ = self._parkable.pop(search)
        interrupter.reschedule(0)

    async def _select(
        self,
        candidates: Sequence[Candidate],
        request: ImageRequest,
        incumbent: Incumbent | None,
        search: _Search,
    ) -> Selection:
        limits, strategy = self._limits, self._settings.strategy
        search.allow(limits.candidates if strategy == "best" else limits.ordered_candidates)
        if strategy == "largest":
            sized = await self._measured(candidates, request, search)
            if any(not area and search.ends_at(incumbent, candidate) for area, candidate in sized):
                return Selection(search.failures, kept=True, wait=search.wait)
            # Scores come before areas: they differ only where the user's rules have had a say.
            sized.sort(key=lambda pair: (-pair[1].score, -pair[0]))
            candidates = [candidate for area, candidate in sized if area]
            search.allow(limits.candidates)
        for place, candidate in enumerate(candidates):
            sizes = await self._loader.arranged(candidate, request)
            if found := await search.first(sizes, lambda url: self._loader.load(url, request)):
                stored = self._described(found[1], candidate, candidates[place + 1 :])
                return Selection(search.failures, stored, candidate)
            if search.ends_at(incumbent, candidate):
                return Selection(search.failures, kept=True, wait=search.wait)
        return Selection(search.failures, wait=search.wait)

    async def _measured(
        self, candidates: Sequence[Candidate], request: ImageRequest, search: _Search
    ) -> list[tuple[int, Candidate]]:
        """Each one's area, or 0. The address that was measured becomes its first."""
        turns = asyncio.Semaphore(_MEASURED_AT_ONCE)

        async def measured(candidate: Candidate) -> tuple[int, Candidate]:
            async with turns:
                sizes = await self._loader.arranged(candidate, request)
                found = await search.first(sizes, lambda url: self._loader.measure(url, request))
            if not found:
                return 0, candidate
            variants = sorted(candidate.variants, key=lambda variant: variant.url != found[0])
            return math.prod(found[1]), replace(candidate, variants=variants)

        return await asyncio.gather(*map(measured, candidates))

    def _described(
        self, stored: StoredImage, winner: Candidate, rest: Sequence[Candidate]
    ) -> StoredImage:
        runners_up = tuple(
            RunnerUp(url=other.url, alt=other.alt, source=other.source, score=round(other.score, 3))
            for other in rest[: self._settings.runners_up]
        )
        said = {"alt": winner.alt, "source": winner.source, "score": round(winner.score, 3)}
        image = stored.image.model_copy(update=said | {"runners_up": runners_up})
        return stored.model_copy(update={"image": image})
