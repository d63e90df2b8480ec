"""Backpressure: a bound on how much of something is in flight."""

import asyncio


class Budget:
    """Taking never waits, so the bound can be passed by what one caller takes after `room`."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._used = 0
        self._freed = asyncio.Event()

    @property
    def full(self) -> bool:
        return self._used >= self._limit

    @property
    def load(self) -> float:
        return self._used / self._limit

    def take(self, amount: int) -> None:
        self._used += amount

    def give(self, amount: int) -> None:
        self._used -= amount
        self._freed.set()

    async def freed(self) -> None:
        self._freed.clear()
        await self._freed.wait()

    async def room(self) -> None:
        while self.full:
            await self.freed()
