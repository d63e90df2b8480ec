"""Feeds items through the pipeline: many URLs at once, and each URL's events in order."""

import asyncio
import contextlib
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pagecover import times, urls
from pagecover.batch.outputs import Outputs
from pagecover.batch.table import Table
from pagecover.budget import Budget
from pagecover.config import Config
from pagecover.errors import BadEvent, first_failure
from pagecover.events.outcomes import Skip
from pagecover.events.page import PageEvent
from pagecover.inputs.item import Item
from pagecover.inputs.reader import read
from pagecover.inputs.sources import Sources, Tally
from pagecover.pipeline import Job, Pipeline, Result
from pagecover.pipeline.parking import park_slow_pages
from pagecover.pipeline.retries import RetryRunner
from pagecover.pipeline.turns import Turns

if TYPE_CHECKING:
    from pagecover.recrawl.advice import Advice, Question

log = logging.getLogger(__name__)


async def enrich(
    sources: Sources, config: Config, work_dir: Path, outputs: Outputs, tally: Tally
) -> None:
    """The first failure of ours cancels the rest, and is raised."""
    with contextlib.closing(Table(work_dir)) as table:
        async with Pipeline.open(config, work_dir, prefix=table.prefix()) as pipeline:
            await _Run(config, pipeline, table, outputs).feed(sources, tally)


class _Run:
    def __init__(self, config: Config, pipeline: Pipeline, table: Table, outputs: Outputs) -> None:
        self._config, self._pipeline, self._table, self._outputs = config, pipeline, table, outputs
        self._pages = Budget(config.limits.pages_in_flight)
        self._bytes = Budget(config.limits.bytes_in_flight)
        self._turns = Turns()

    async def feed(self, sources: Sources, tally: Tally) -> None:
        """Parked pages are finished before this returns. Failures are left for a later run."""
        retries = RetryRunner(self._pipeline, {0: self._table.retries}, ["waiting"], self._resume)
        items = read(sources, self._config, tally, self._advise, self._pipeline.resources.robots)
        try:
            async with asyncio.TaskGroup() as background:
                background.create_task(retries.run())
                parking = background.create_task(park_slow_pages(self._pipeline, self._load))
                async with asyncio.TaskGroup() as tasks, contextlib.aclosing(items):
                    async for item in items:
                        await self._start(item, tasks)
                        await self._pages.room()
                        await self._bytes.room()
                parking.cancel()
                retries.stop_when_idle()
        except ExceptionGroup as failures:
            raise first_failure(failures) from None
        tally.left_out.pop("not due", None)  # `_advise` has made skips of them

    def _load(self) -> float:
        return max(self._pages.load, self._bytes.load)

    async def _advise(self, questions: "Sequence[Question]") -> "list[Advice]":
        """A URL that is not due is not fetched, and gets its skip here."""
        answers = []
        for question in questions:
            async with self._turns.of(page_id := urls.page_id(question.url)):
                last, now_ms = self._table.get(page_id), times.now_ms()
            answers.append(
                said := self._pipeline.advise(question.url, question.sitemap, last, now_ms)
            )
            if not said.due:
                known = said.model_dump(include={"id", "url", "rule", "next_due_at"})
                skip = Skip(
                    **known, fetched_at=times.rfc3339(now_ms), metadata={}, reason="not-due"
                )
                await self._outputs.result(Result(skip, None))
        return answers

    async def _start(self, item: Item, tasks: asyncio.TaskGroup) -> None:
        try:
            event = item.page()
        except BadEvent as error:
            await self._dead_letter(item, error)
            return
        self._pages.take(1)
        self._bytes.take(item.size)
        tasks.create_task(self._handle(item, event))

    async def _handle(self, item: Item, event: PageEvent) -> None:
        page_id = event.id
        async with self._turns.of(page_id):
            try:
                step = await self._pipeline.read(event, self._table.get(page_id), repeat=True)
            except BadEvent as error:
                step = None
                await self._dead_letter(item, error)
            self._bytes.give(item.size)
            del item, event  # so that a slow origin holds no page in memory
            if step:
                done = await self._pipeline.finish(step) if isinstance(step, Job) else step
                await self._save(page_id, done)
        self._pages.give(1)

    async def _resume(self, _: int, key: bytes) -> None:
        """New events of the URL go on meanwhile. If one changes its record, this comes again."""
        last = self._table.get(page_id := key.hex())
        assert last
        done = await self._pipeline.refresh(last)
        async with self._turns.of(page_id):
            if self._table.get(page_id) == last:
                await self._save(page_id, done, resumed=True)

    async def _save(self, page_id: str, done: Result, resumed: bool = False) -> None:
        await self._outputs.result(done, resumed)
        if done.record:
            self._table.put(page_id, done.record)

    async def _dead_letter(self, item: Item, error: BadEvent) -> None:
        log.warning("%s: %s", item.source, error)
        await self._outputs.dead_letter(item, str(error))
