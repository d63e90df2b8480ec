"""The collection of `enrich`. The table's lock keeps every other writer out meanwhile."""

import contextlib
from collections.abc import AsyncGenerator, AsyncIterator, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pagecover import times
from pagecover.batch.runner import Runner
from pagecover.batch.table import Table
from pagecover.collection.model import Action, OnOutcome
from pagecover.config import Config
from pagecover.errors import ConfigError
from pagecover.inputs.item import Item
from pagecover.pipeline import Result
from pagecover.prune import erase, records
from pagecover.record import Record


@dataclass
class WorkDirCollection:
    config: Config
    work_dir: Path
    table: Table

    @classmethod
    @contextlib.contextmanager
    def open(cls, config: Config, work_dir: Path, read_only: bool = False) -> Iterator[Self]:
        with contextlib.closing(Table.existing(work_dir, read_only)) as table:
            yield cls(config, work_dir, table)

    async def records(
        self, ids: Collection[str] | None = None
    ) -> AsyncIterator[tuple[str, Record]]:
        if ids is None:
            async for found in self.table.scan():
                yield found
        for page_id in ids or ():
            if record := self.table.get(page_id):
                yield page_id, record

    async def apply(self, actions: AsyncIterator[Action], on_outcome: OnOutcome) -> None:
        async def items() -> AsyncGenerator[Item, None]:
            async for action in actions:
                yield Item.of(str(action["url"]), times.now_ms(), b"", **action)

        async with Runner.open(
            self.config, self.work_dir, self.table, _Relay(on_outcome)
        ) as runner:
            await runner.feed(items())

    async def erase(self, keys: Collection[str]) -> int:
        self.table.compact()
        if not keys:
            return 0
        source = records.of_table(self.table, self.work_dir)
        return await erase.in_work_dir(self.config, self.work_dir, source, keys)


@dataclass
class _Relay:
    on_outcome: OnOutcome

    async def result(self, done: Result, resumed: Record | None = None) -> None:
        if done.outcome:
            await self.on_outcome(done.outcome)

    async def dead_letter(self, item: Item, error: str) -> None:
        raise ConfigError(error)
