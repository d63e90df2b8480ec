"""One event of a URL at a time."""

import asyncio
from weakref import WeakValueDictionary


class Turn(asyncio.Lock):
    """Those who wait for it get it in the order in which they came."""

    def __init__(self) -> None:
        super().__init__()
        # What its holders have spent on pictures since it was last idle. Waits for Kafka are not.
        self.search_seconds = 0.0


class Turns:
    def __init__(self) -> None:
        self._turns = WeakValueDictionary[str, Turn]()

    def of(self, page_id: str) -> Turn:
        return self._turns.get(page_id) or self._turns.setdefault(page_id, Turn())
