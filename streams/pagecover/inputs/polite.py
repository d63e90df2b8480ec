"""Fetches pages and sitemaps, asking robots.txt before every hop of a redirect."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import TypeVar

from pagecover.budget import Budget
from pagecover.config import Config
from pagecover.events.page import PageEvent
from pagecover.fetch.client import Conditions, Response
from pagecover.fetch.errors import FetchError
from pagecover.fetch.hosts import QUEUE_SECONDS
from pagecover.fetch.pages import fetch_page
from pagecover.fetch.robots import Robots
from pagecover.fetch.slots import Slots

T = TypeVar("T")


class PoliteFetcher:
    """No request starts while `unclaimed` is full: the pages before it are still in memory."""

    def __init__(self, config: Config, robots: Robots, unclaimed: Budget) -> None:
        self.robots, self._fetcher, self._unclaimed = robots, robots.fetcher, unclaimed
        self._page_bytes = config.limits.page_bytes
        self._slots = Slots(config.fetch.connections, lambda: self._fetcher.memory_full)
        self._next = asyncio.Lock()

    async def page(self, url: str, conditions: Conditions | None) -> PageEvent:
        """Raises `FetchError`."""
        return await _after_pauses(
            lambda: fetch_page(self._fetcher, url, self._page_bytes, conditions, self._permit)
        )

    async def file(self, url: str, max_bytes: int) -> Response:
        """Raises `FetchError`."""

        async def fetch() -> Response:
            async with self._fetcher.get(url, max_bytes=max_bytes, permit=self._permit) as response:
                return response

        return await _after_pauses(fetch)

    @contextlib.asynccontextmanager
    async def _permit(self, url: str) -> AsyncIterator[None]:
        async with self.robots.turn(url), contextlib.AsyncExitStack() as held:
            # Check for room under the lock; otherwise every waiting task passes the check together.
            async with self._next:
                await self._unclaimed.room()
                await held.enter_async_context(self._slots.one())
            yield


async def _after_pauses(fetch: Callable[[], Awaitable[T]]) -> T:
    """A host that asks for a pause of a few minutes gets it."""
    while True:
        try:
            return await fetch()
        except FetchError as error:
            if error.kind != "waiting" or not 0 < error.retry_after <= QUEUE_SECONDS:
                raise
            await asyncio.sleep(error.retry_after)
