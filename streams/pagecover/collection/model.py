"""What the commands need of a collection."""

from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from typing import Protocol

from pagecover.events.outcomes import Outcome
from pagecover.record import Record

Action = dict[str, object]  # an event with an `action`
OnOutcome = Callable[[Outcome], Awaitable[None]]


class PageCollection(Protocol):
    def records(self, ids: Collection[str] | None = None) -> AsyncIterator[tuple[str, Record]]:
        """Each page's id and latest record: all, or those with these `ids`. In no order."""

    async def apply(self, actions: AsyncIterator[Action], on_outcome: OnOutcome) -> None:
        """Return once each action has had its outcome, and `records` shows its change."""

    async def erase(self, keys: Collection[str]) -> int:
        """After a `forget`: delete those of these objects that no record names, and count them."""
