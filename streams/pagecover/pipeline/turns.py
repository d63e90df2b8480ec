"""One event of a URL at a time."""

import asyncio
import time
from weakref import WeakValueDictionary


class Turn(asyncio.Lock):
    """Those who wait for it get it in the order in which they came."""

    def __init__(self) -> None:
        super().__init__()
        self.since = time.monotonic()  # it has been wanted without a break


class Turns:
    def __init__(self) -> None:
        self._turns = WeakValueDictionary[str, Turn]()

    def of(self, page_id: str) -> Turn:
        return self._turns.setdefault(page_id, Turn())
