"""One event of a URL at a time."""

import asyncio
from weakref import WeakValueDictionary


class Turns:
    def __init__(self) -> None:
        self._locks = WeakValueDictionary[str, asyncio.Lock]()

    def of(self, page_id: str) -> asyncio.Lock:
        """Those who wait for it get it in the order in which they came."""
        return self._locks.setdefault(page_id, asyncio.Lock())
