"""A limit on requests at once, which slow hosts cannot use up."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable

_RELEASE_SECONDS = 3


class Slots:
    """A request that has taken a few seconds goes on, but gives its slot to the next.

    It keeps the slot while `memory_full()`: that delay is ours, and each connection has buffers.
    """

    def __init__(self, count: int, memory_full: Callable[[], bool]) -> None:
        self._free, self._memory_full = asyncio.Semaphore(count), memory_full

    @contextlib.asynccontextmanager
    async def one(self) -> AsyncIterator[None]:
        await self._free.acquire()
        later = asyncio.get_running_loop().call_later
        timer: asyncio.TimerHandle

        def release_early() -> None:
            nonlocal timer
            if self._memory_full():
                timer = later(_RELEASE_SECONDS, release_early)
            else:
                slot.close()

        with contextlib.ExitStack() as slot:
            slot.callback(self._free.release)
            timer = later(_RELEASE_SECONDS, release_early)
            slot.callback(lambda: timer.cancel())
            yield
