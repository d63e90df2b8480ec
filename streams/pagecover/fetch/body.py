"""Reads response bodies within a size limit, and all of them together within a memory budget."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Iterator
from weakref import WeakValueDictionary

import aiohttp

from pagecover.budget import Budget
from pagecover.fetch import codings
from pagecover.fetch.errors import FetchError

# Looks at the start of a long body, and raises `FetchError` to give up on the rest.
Screen = Callable[[bytes], Awaitable[None]]

_BUDGET_BYTES = 48 * 2**20
_LONG_BYTES = 2**20
_SCREEN_AFTER_BYTES = 64 * 2**10


class TooLarge(FetchError):
    """With all of the response but its body."""

    def __init__(self, max_bytes: int, response: aiohttp.ClientResponse) -> None:
        super().__init__("too-large", f"over {max_bytes} bytes")
        self.url, self.status, self.headers = str(response.url), response.status, response.headers


class _Allowance(Budget):
    """When it is full, one download alone goes on, so that half-read bodies cannot deadlock."""

    overdrawn_by: "Body | None" = None


class BodyMemory:
    def __init__(self) -> None:
        self.budget = _Allowance(_BUDGET_BYTES)
        # Long bodies may fill only a part, and one host's a part of that, so that a host which
        # stalls them holds up no other.
        self.long = Budget(_BUDGET_BYTES * 2 // 3)
        self._hosts = WeakValueDictionary[str, _Allowance]()

    def is_full(self, long: bool = True) -> bool:
        return self.budget.full or (long and self.long.full)

    def long_of(self, host: str) -> _Allowance:
        return self._hosts.setdefault(host, _Allowance(_BUDGET_BYTES // 4))


class Body:
    """One response's bytes. They count against the budget until it is closed."""

    def __init__(self, memory: BodyMemory, max_bytes: int, screen: Screen | None) -> None:
        self._memory, self._max_bytes, self._screen = memory, max_bytes, screen
        self._size = self._long_size = 0
        self._of_host: _Allowance | None = None  # once it has proved long

    def close(self) -> None:
        for allowance in (self._memory.budget, self._of_host):
            if allowance and allowance.overdrawn_by is self:
                allowance.overdrawn_by = None
        if self._of_host:
            self._of_host.give(self._long_size)
        self._memory.long.give(self._long_size)
        self._memory.budget.give(self._size)

    async def read(self, response: aiohttp.ClientResponse, clock: asyncio.Timeout) -> bytes:
        announced, chunks = response.content_length or 0, []
        self._check(announced, response)
        coded = codings.left_on(response)
        while not response.content.at_eof():
            if not self._of_host and max(announced, self._size) > _LONG_BYTES:
                self._of_host = self._memory.long_of(response.url.host or "")
            if not self._may_go_on():
                with _stopped(clock):
                    while not self._may_go_on():
                        await self._memory.budget.freed()
            chunks.append(chunk := await response.content.readany())
            self._size += len(chunk)
            self._memory.budget.take(len(chunk))
            self._check(self._size, response)
            if self._of_host:
                self._memory.long.take(self._size - self._long_size)
                self._of_host.take(self._size - self._long_size)
                self._long_size = self._size
                if self._screen and not coded and self._size >= _SCREEN_AFTER_BYTES:
                    screen, self._screen = self._screen, None
                    with _stopped(clock):
                        await screen(b"".join(chunks))
        data = b"".join(chunks)
        if coded and data:
            kind = response.headers.get("Content-Type", "")
            with _stopped(clock):
                data = await asyncio.to_thread(codings.undo, data, coded, kind, self._max_bytes)
            self._check(len(data), response)
            self._memory.budget.take(more := max(len(data) - self._size, 0))
            self._size += more
        return data

    def _check(self, size: int, response: aiohttp.ClientResponse) -> None:
        if size > self._max_bytes:
            raise TooLarge(self._max_bytes, response)

    def _may_go_on(self) -> bool:
        everyone, host = self._memory.budget, self._of_host
        if everyone.overdrawn_by is self:
            return True
        if host and host.full and not self._overdraws(host):
            return False
        return not self._memory.is_full(long=bool(host)) or self._overdraws(everyone)

    def _overdraws(self, allowance: _Allowance) -> bool:
        allowance.overdrawn_by = allowance.overdrawn_by or self
        return allowance.overdrawn_by is self


@contextlib.contextmanager
def _stopped(clock: asyncio.Timeout) -> Iterator[None]:
    """A wait of our own making must not look like the server's timeout."""
    loop = asyncio.get_running_loop()
    left = (clock.when() or 0) - loop.time()
    clock.reschedule(None)
    yield
    clock.reschedule(loop.time() + left)
