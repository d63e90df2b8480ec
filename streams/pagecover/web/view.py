"""What the HTTP endpoints may ask of a running worker. Nothing here imports Faust."""

from collections.abc import Callable, Collection
from typing import Protocol

from pagecover.config import Config
from pagecover.events.outcomes import DeadLetter, Outcome
from pagecover.events.page import PageEvent
from pagecover.pipeline import Pipeline, Result
from pagecover.record import Record
from pagecover.table.store import RowStore
from pagecover.web.journal import Journal

Subscriber = Callable[[Outcome | DeadLetter], None]


class WorkerView(Protocol):
    """Call it from the worker's event loop. Only `submit` waits."""

    @property
    def config(self) -> Config: ...

    @property
    def pipeline(self) -> Pipeline: ...

    @property
    def journal(self) -> Journal: ...

    @property
    def uses_kafka(self) -> bool: ...

    def trouble(self) -> str | None:
        """Why this worker can no longer make progress. Waiting out an outage is not trouble."""

    def ready(self) -> bool:
        """Is it in the group, with its part of the table recovered, and not stopping?"""

    def owner(self, url: str) -> str | None:
        """None when this worker owns the URL, else the owner's advertised base URL.

        Raises `Unavailable` unless `ready`, and `ValueError` for what is not an http(s) URL.
        """

    def record(self, url: str) -> Record | None:
        """What is remembered of a URL. Raises as `owner` does, and `Unavailable` if not ours."""

    async def submit(self, event: PageEvent, release: Callable[[], None]) -> Result:
        """Handle an event of a URL of ours in its turn, and publish its outcome.

        `release` is called once the body has been read. The result has the record that then
        stands, changed or not. Raises `BadEvent`, and as `record` does.
        """

    def stores(self) -> Collection[RowStore]:
        """This worker's rows. Raises `Unavailable` unless `ready`."""

    def peers(self) -> list[str]:
        """The advertised base URLs of the workers that own the other rows."""

    def lag(self) -> int:
        """Records of this worker's partitions that have no outcome yet."""

    def subscribe(self, callback: Subscriber) -> None:
        """Call back with each outcome that the broker took. The callback must be quick."""
