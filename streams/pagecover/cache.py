"""Remembers what was loaded, and lets callers that want the same thing share one load."""

import asyncio
from collections import Counter
from collections.abc import Callable, Coroutine
from typing import Any, Generic, TypeVar

from cachetools import TLRUCache

T = TypeVar("T")


class LoadingCache(Generic[T]):
    """`seconds` says how long a value is kept, and `weight` for how many `entries` it counts."""

    def __init__(
        self, entries: int, seconds: Callable[[T], float], weight: Callable[[T], int] = lambda _: 1
    ) -> None:
        self._values: TLRUCache[str, T] = TLRUCache(
            entries, lambda _key, value, now: now + seconds(value), getsizeof=weight
        )
        self._weight = weight
        self._loads: dict[str, asyncio.Task[T]] = {}
        self._callers = Counter[str]()

    async def close(self) -> None:
        tasks = list(self._loads.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def get(self, key: str) -> T | None:
        return self._values.get(key)

    async def load(
        self,
        key: str,
        work: Callable[[], Coroutine[Any, Any, T]],
        worth_finishing: Callable[[], bool] = lambda: True,
    ) -> T:
        """Join the load under way for `key`, or start it.

        When its last caller is cancelled, the load goes on only if it is `worth_finishing`.
        """
        if key not in self._loads:
            self._loads[key] = asyncio.create_task(self._keep(key, work))
        task = self._loads[key]
        self._callers[key] += 1
        try:
            return await asyncio.shield(task)
        finally:
            self._callers[key] -= 1
            if not self._callers[key]:
                del self._callers[key]
                if self._loads.get(key) is task and not worth_finishing():
                    self._loads.pop(key).cancel()

    async def _keep(self, key: str, work: Callable[[], Coroutine[Any, Any, T]]) -> T:
        try:
            value = await work()
        finally:
            if self._loads.get(key) is asyncio.current_task():
                del self._loads[key]
        self._values.pop(key, None)
        if self._weight(value) <= self._values.maxsize:
            self._values[key] = value
        return value
