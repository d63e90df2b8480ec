"""A work directory as the HTTP endpoints see it: a worker that owns every URL."""

import asyncio
from collections.abc import Callable

from pagecover import urls
from pagecover.batch.journal import FileJournal
from pagecover.batch.outputs import Outputs
from pagecover.batch.runner import Runner
from pagecover.errors import is_fatal
from pagecover.events.page import PageEvent
from pagecover.inputs.item import Item
from pagecover.pipeline import Result
from pagecover.record import Record
from pagecover.table.store import RowStore
from pagecover.web.view import Subscriber


class AnnouncedOutputs:
    """A `Receiver` that tells its subscribers of each outcome, once that is written."""

    def __init__(self, outputs: Outputs) -> None:
        self._outputs = outputs
        self.subscribers: list[Subscriber] = []

    async def result(self, done: Result, resumed: Record | None = None) -> None:
        await self._outputs.result(done, resumed)
        if done.outcome:
            for subscriber in self.subscribers:
                subscriber(done.outcome)

    async def dead_letter(self, item: Item, error: str) -> None:
        await self._outputs.dead_letter(item, error)


class WorkDirView:
    uses_kafka = False

    def __init__(self, runner: Runner, outputs: AnnouncedOutputs) -> None:
        self._runner, self._outputs = runner, outputs
        self.table, self.pipeline = runner.table, runner.pipeline
        self.config = runner.pipeline.config
        self.journal = FileJournal(runner.table.work_dir)
        # Gets the first failure that must end the command, such as a closed standard output.
        self.failure = asyncio.Future[None]()

    def trouble(self) -> str | None:
        return None  # a failure ends the command

    def ready(self) -> bool:
        return not self.failure.done()

    def owner(self, url: str) -> str | None:
        urls.identity(url)
        return None

    def record(self, url: str) -> Record | None:
        return self.table.get(urls.page_id(url))

    async def submit(self, event: PageEvent, release: Callable[[], None]) -> Result:
        try:
            return await self._runner.submit(event, release)
        except Exception as error:
            if is_fatal(error) and not self.failure.done():
                self.failure.set_exception(error)
            raise

    def stores(self) -> list[RowStore]:
        return [self.table.rows]

    def peers(self) -> list[str]:
        return []

    def lag(self) -> int:
        return 0

    def subscribe(self, callback: Subscriber) -> None:
        self._outputs.subscribers.append(callback)
