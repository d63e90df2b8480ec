"""Goes through a page's candidates until one proves to be a picture."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

from pagecover import urls
from pagecover.config import Config
from pagecover.events.outcomes import RunnerUp
from pagecover.fetch.client import Fetcher
from pagecover.images.loader import ImageLoader, ImageRequest
from pagecover.images.model import Failure
from pagecover.page.model import Candidate
from pagecover.record import StoredImage

T = TypeVar("T")

_VARIANTS_TRIED = 3
_MEASURED_AT_ONCE = 5
# With its waits in our queues, a page may take this many times `limits.pageSeconds`.
_PATIENCE = 7
# After one of these, another size from the same host would only waste as much time again.
_SILENT = frozenset({"timeout", "host-down", "host-busy", "host-paused"})


class Selection(NamedTuple):
    picture: StoredImage | None
    failures: dict[str, Failure]  # by address
    # A temporary failure got in the way, so the next visit may well choose otherwise.
    provisional: bool
    winner: Candidate | None = None


class _Attempts:
    """One page's allowance of downloads and time, and what it has been spent on."""

    def __init__(self, downloads: int, seconds: float, fetcher: Fetcher) -> None:
        self._fetcher, self._latest = fetcher, time.monotonic() + _PATIENCE * seconds
        self.failures: dict[str, Failure] = {}
        self.cut_short = False
        self.renew(downloads, seconds)

    def renew(self, downloads: int, seconds: float) -> None:
        self._downloads, self._deadline = downloads, time.monotonic() + seconds

    @property
    def provisional(self) -> bool:
        return self.cut_short or any(failure.temporary for failure in self.failures.values())

    async def first(
        self, candidate: Candidate, attempt: Callable[[str], Awaitable[T | Failure]]
    ) -> tuple[str, T] | None:
        """The first of a candidate's size variants that works."""
        silent = set[str]()
        for url in (variant.url for variant in candidate.variants[:_VARIANTS_TRIED]):
            if url in self.failures or (silent and urls.host(url) in silent):
                continue
            if self._downloads <= 0:
                break
            if (started := time.monotonic()) > (deadline := self._deadline):
                self.cut_short = True
                break
            self._downloads -= 1
            result = await attempt(url)
            if queued := self._fetcher.queued_seconds(url):  # no fault of the page's
                deadline += min(queued, time.monotonic() - started)
                self._deadline = max(self._deadline, min(deadline, self._latest))
            if not isinstance(result, Failure):
                return url, result
            self.failures[url] = result
            if result.reason in _SILENT:
                silent.add(urls.host(url))
        return None


class ImageSelector:
    def __init__(self, config: Config, loader: ImageLoader, fetcher: Fetcher) -> None:
        self._settings, self._limits = config.featured_image, config.limits
        self._loader, self._fetcher = loader, fetcher

    async def select(self, candidates: Sequence[Candidate], visit: ImageRequest) -> Selection:
        limits, strategy = self._limits, self._settings.strategy
        downloads = limits.candidates if strategy == "best" else limits.ordered_candidates
        attempts = _Attempts(downloads, limits.page_seconds, self._fetcher)
        if strategy == "largest":
            candidates = await self._by_area(candidates, visit, attempts)
            attempts.renew(limits.candidates, limits.page_seconds)
        for place, candidate in enumerate(candidates):
            found = await attempts.first(candidate, lambda url: self._loader.load(url, visit))
            if found:
                picture = self._described(found[1], candidate, candidates[place + 1 :])
                return Selection(picture, attempts.failures, attempts.provisional, candidate)
            if _is_down_for_now(visit.known, candidate, attempts):
                break  # the last good picture stands, rather than a worse one
        return Selection(None, attempts.failures, attempts.provisional)

    async def _by_area(
        self, candidates: Sequence[Candidate], visit: ImageRequest, attempts: _Attempts
    ) -> list[Candidate]:
        """Those that are large enough, each under the address that was measured.

        Scores come before areas: they differ only where the user's rules have had a say.
        """
        turns = asyncio.Semaphore(_MEASURED_AT_ONCE)

        async def measured(candidate: Candidate) -> tuple[int, Candidate]:
            async with turns:
                found = await attempts.first(
                    candidate, lambda url: self._loader.measure(url, visit)
                )
            if not found:
                return 0, candidate
            variants = sorted(candidate.variants, key=lambda variant: variant.url != found[0])
            return math.prod(found[1]), replace(candidate, variants=variants)

        sized = await asyncio.gather(*map(measured, candidates))
        if any(not area and _is_down_for_now(visit.known, c, attempts) for area, c in sized):
            return []
        sized.sort(key=lambda pair: (-pair[1].score, -pair[0]))
        return [candidate for area, candidate in sized if area]

    def _described(
        self, picture: StoredImage, winner: Candidate, rest: Sequence[Candidate]
    ) -> StoredImage:
        runners_up = tuple(
            RunnerUp(url=other.url, alt=other.alt, source=other.source, score=round(other.score, 3))
            for other in rest[: self._settings.runners_up]
        )
        said = {"alt": winner.alt, "source": winner.source, "score": round(winner.score, 3)}
        image = picture.image.model_copy(update=said | {"runners_up": runners_up})
        return picture.model_copy(update={"image": image})


def _is_down_for_now(known: StoredImage | None, candidate: Candidate, attempts: _Attempts) -> bool:
    if not known or all(variant.url != known.image.url for variant in candidate.variants):
        return False
    failures = (attempts.failures.get(variant.url) for variant in candidate.variants)
    return any(failure and failure.temporary for failure in failures)
