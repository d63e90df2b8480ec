"""Reads response bodies within a size limit, and all of them together within a memory budget."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Iterator

import aiohttp

from pagecover.budget import Budget
from pagecover.fetch.errors import FetchError

# Looks at the start of a long body, and raises `FetchError` to give up on the rest.
Screen = Callable[[bytes], Awaitable[None]]

_BUDGET_BYTES = 48 * 2**20
_LONG_BYTES = 2**20
_SCREEN_AFTER_BYTES = 64 * 2**10


class BodyMemory:
    """When it is full, one download alone goes on, so that half-read bodies cannot deadlock."""

    def __init__(self) -> None:
        self.budget = Budget(_BUDGET_BYTES)
        # Long bodies may fill only half, or one slow host of them would hold up all others.
        self.long = Budget(_BUDGET_BYTES // 2)
        self.overdrawn_by: Body | None = None

    def is_full(self, long: bool = True) -> bool:
        return self.budget.full or (long and self.long.full)


class Body:
    """One response's bytes. They count against the budget until it is closed."""

    def __init__(self, memory: BodyMemory, max_bytes: int, screen: Screen | None) -> None:
        self._memory, self._max_bytes, self._screen = memory, max_bytes, screen
        self._size = self._long_size = 0

    def close(self) -> None:
        if self._memory.overdrawn_by is self:
            self._memory.overdrawn_by = None
        self._memory.long.give(self._long_size)
        self._memory.budget.give(self._size)

    async def read(self, response: aiohttp.ClientResponse, clock: asyncio.Timeout) -> bytes:
        announced = response.content_length or 0
        self._check(announced)
        chunks, long = [], announced > _LONG_BYTES
        while not response.content.at_eof():
            if self._memory.is_full(long):
                with _stopped(clock):
                    await self._room(long)
            chunks.append(chunk := await response.content.readany())
            self._size += len(chunk)
            self._memory.budget.take(len(chunk))
            if long := long or self._size > _LONG_BYTES:
                self._memory.long.take(self._size - self._long_size)
                self._long_size = self._size
            self._check(self._size)
            if self._screen and long and self._size >= _SCREEN_AFTER_BYTES:
                screen, self._screen = self._screen, None
                with _stopped(clock):
                    await screen(b"".join(chunks))
        return b"".join(chunks)

    def _check(self, size: int) -> None:
        if size > self._max_bytes:
            raise FetchError("too-large", f"over {self._max_bytes} bytes")

    async def _room(self, long: bool) -> None:
        memory = self._memory
        while memory.is_full(long) and memory.overdrawn_by not in (None, self):
            await memory.budget.freed()
        if memory.is_full(long):
            memory.overdrawn_by = self


@contextlib.contextmanager
def _stopped(clock: asyncio.Timeout) -> Iterator[None]:
    """A wait of our own making must not look like the server's timeout."""
    loop = asyncio.get_running_loop()
    left = (clock.when() or 0) - loop.time()
    clock.reschedule(None)
    yield
    clock.reschedule(loop.time() + left)
