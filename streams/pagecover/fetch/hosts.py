"""Turns at each host, so that we are polite to it and it cannot hold up the others."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator
from email.utils import parsedate_to_datetime

from aiolimiter import AsyncLimiter
from cachetools import LRUCache

from pagecover.config.fetch import FetchSettings
from pagecover.fetch.errors import FetchError

QUEUE_SECONDS = 300  # the longest wait for a turn
SHORT_PAUSE_SECONDS = 5  # a request sits out a pause up to this long; a longer one ends it
LONGEST_PAUSE_SECONDS = 3600
_LONGEST_RETRY_AFTER_SECONDS = 7 * 86_400
_HOSTS_KEPT = 10_000
_SILENCES = 3  # so many timeouts with no whole answer in between, and the host is thought down
_PROBE_SECONDS = 2
# A 429 doubles the gap between requests, and each other answer narrows it a little.
_BARE_PAUSE_SECONDS = 1
_FIRST_GAP_SECONDS = 0.1
_NARROWING = 0.98
_GAP_MEMORY_SECONDS = 600
# A host that only ever tells us to wait is thought down too, or its queue would never end. One
# that has served us gets longer, since its quota may be by the minute.
_THROTTLED_SECONDS, _THROTTLED_AFTER_SERVING_SECONDS = 10, 120


class Host:
    def __init__(self, connections: int, requests_per_second: float) -> None:
        self._slots = asyncio.Semaphore(connections)
        burst = max(1, requests_per_second)
        self._rate = AsyncLimiter(burst, burst / requests_per_second)
        self._pacing = asyncio.Lock()
        self._next_at = self._gap = self._slowed_at = self._answered_at = 0.0
        self._throttled_since: float | None = None
        self._has_served = self._refuses_all = False
        self._silences = 0
        # While the host is thought down, one request at a time finds out whether it still is.
        self._probe: asyncio.Event | None = None
        self._probe_deadline = 0.0

    @property
    def paused_seconds(self) -> float:
        """What is left of a pause that is too long to sit out."""
        left = self._next_at - time.monotonic()
        return left if left > SHORT_PAUSE_SECONDS and not self._refuses_all else 0

    def answered(self, status: int, retry_after: float, asked_at: float) -> float:
        """Learn from an answer, and say for how many seconds it pauses the host."""
        self._answered_at = now = time.monotonic()
        self._silences = 0
        if not (status == 429 or (status == 503 and retry_after)):
            forgotten = self._refuses_all or now - self._slowed_at > _GAP_MEMORY_SECONDS
            self._gap = 0 if forgotten else self._gap * _NARROWING
            self._has_served |= status < 400
            self._throttled_since, self._refuses_all = None, False
            return 0
        if status == 429 and asked_at >= self._slowed_at:  # those sent together count once
            self._gap = min(max(2 * self._gap, _FIRST_GAP_SECONDS), SHORT_PAUSE_SECONDS)
            self._slowed_at = now
        self._throttled_since = self._throttled_since or now
        patience = _THROTTLED_AFTER_SERVING_SECONDS if self._has_served else _THROTTLED_SECONDS
        self._refuses_all = now - self._throttled_since > patience
        pause = min(retry_after or _BARE_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS)
        self._next_at = max(self._next_at, now + pause)
        return pause

    @contextlib.asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        async with contextlib.AsyncExitStack() as held:
            try:
                async with asyncio.timeout(QUEUE_SECONDS):
                    await held.enter_async_context(self._slots)
                    await self._rate.acquire()
                    if await self._must_probe():
                        held.callback(self._end_probe)
                    await self._pace()
            except TimeoutError:
                raise FetchError("host-busy", "the host has a long queue", "waiting") from None
            started = time.monotonic()
            try:
                yield
            except TimeoutError:
                self._silences += self._answered_at < started
                raise

    async def _pace(self) -> None:
        async with self._pacing:
            while (left := self._next_at - time.monotonic()) > 0:
                if self._refuses_all:
                    detail = "the host answers every request with status 429 or 503"
                    raise FetchError("host-down", detail, "temporary", left)
                if left > SHORT_PAUSE_SECONDS:
                    raise FetchError("host-paused", "the host asked us to wait", "waiting", left)
                await asyncio.sleep(left)
            self._next_at = time.monotonic() + self._gap

    async def _must_probe(self) -> bool:
        while self._silences >= _SILENCES or self._refuses_all:
            if not self._probe:
                self._probe = asyncio.Event()
                self._probe_deadline = time.monotonic() + _PROBE_SECONDS
                return True
            try:
                await asyncio.wait_for(self._probe.wait(), self._probe_deadline - time.monotonic())
            except TimeoutError:
                raise FetchError("host-down", "the host does not answer", "temporary") from None
        return False

    def _end_probe(self) -> None:
        if self._probe:
            self._probe.set()
            self._probe = None


class Hosts:
    """The limits of every host. A process has one of these, for pages and pictures alike."""

    def __init__(self, settings: FetchSettings) -> None:
        self._limits = settings.connections_per_host, settings.requests_per_host_second
        self._hosts: LRUCache[str, Host] = LRUCache(_HOSTS_KEPT)

    def __contains__(self, name: str) -> bool:
        return name in self._hosts

    def __getitem__(self, name: str) -> Host:
        if (host := self._hosts.get(name)) is None:
            host = self._hosts[name] = Host(*self._limits)
        return host

    def paused_seconds(self, name: str) -> float:
        return self[name].paused_seconds if name in self else 0


def retry_after_seconds(header: str) -> float:
    """0 for a `Retry-After` that is missing, unreadable or in the past."""
    if header.isascii() and header.isdigit():
        seconds = float(header)
    else:
        try:
            seconds = parsedate_to_datetime(header).timestamp() - time.time()
        except (ValueError, OverflowError):
            return 0
    return min(max(seconds, 0), _LONGEST_RETRY_AFTER_SECONDS)
