"""Runs the pipeline over a work directory: many URLs at once, and each URL's events in order."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from pathlib import Path
from typing import Protocol, Self

from pagecover.batch.table import Table
from pagecover.budget import Budget
from pagecover.config import Config
from pagecover.errors import BadEvent, first_failure, is_fatal
from pagecover.events.page import PageEvent
from pagecover.inputs.item import Item
from pagecover.pipeline import Job, Pipeline, Result
from pagecover.pipeline.changes import rebased
from pagecover.pipeline.parking import park_slow_pages
from pagecover.pipeline.retries import RetryRunner
from pagecover.pipeline.turns import Turns
from pagecover.record import Record
from pagecover.sites.corrections import TRAITS
from pagecover.table.retry_index import Owed

log = logging.getLogger(__name__)


class Receiver(Protocol):
    """It has each outcome before the record is written, so a crash can only repeat one."""

    async def result(self, done: Result, resumed: Record | None = None) -> None:
        """With no new event, `resumed` is the record that the result follows."""

    async def dead_letter(self, item: Item, error: str) -> None: ...


class Runner:
    def __init__(self, pipeline: Pipeline, table: Table, receiver: Receiver) -> None:
        self.pipeline, self.table, self.receiver = pipeline, table, receiver
        self.turns = Turns()
        self._pages = Budget(pipeline.config.limits.pages_in_flight)
        self._bytes = Budget(pipeline.config.limits.bytes_in_flight)

    @classmethod
    @contextlib.asynccontextmanager
    async def open(
        cls,
        config: Config,
        work_dir: Path,
        table: Table,
        receiver: Receiver,
        retried: tuple[Owed, ...] = ("waiting",),
        patient: bool = False,
    ) -> AsyncIterator[Self]:
        """Leaving the block finishes the parked pages. The first failure ends all.

        A `patient` runner outlasts the object store's outages, and a bug that one retry sets off.
        """
        await table.build(TRAITS)
        async with Pipeline.open(
            config, work_dir, prefix=table.prefix(), patient=patient, sites=table.sites
        ) as pipeline:
            runner = cls(pipeline, table, receiver)
            resume = runner._resume_or_drop if patient else runner._resume
            retries = RetryRunner(pipeline, {0: table.rows}, retried, resume)
            try:
                async with asyncio.TaskGroup() as background:
                    background.create_task(retries.run())
                    parking = background.create_task(park_slow_pages(pipeline, runner._load))
                    yield runner
                    parking.cancel()
                    retries.stop_when_idle()
            except ExceptionGroup as failures:
                raise first_failure(failures) from None

    async def feed(self, items: AsyncGenerator[Item, None]) -> None:
        async with asyncio.TaskGroup() as tasks, contextlib.aclosing(items):
            async for item in items:
                await self._start(item, tasks)
                await self._pages.room()
                await self._bytes.room()

    async def submit(self, event: PageEvent, release: Callable[[], None]) -> Result:
        """One event, for a caller that waits. It gets the record that stands, or `BadEvent`."""
        async with (turn := self.turns.of(page_id := event.id)):
            step = await self.pipeline.read(event, self.table.get(page_id))
            release()
            done = await self.pipeline.finish(step, turn) if isinstance(step, Job) else step
            await self._save(page_id, done)
            return done._replace(record=self.table.get(page_id))

    def _load(self) -> float:
        return max(self._pages.load, self._bytes.load)

    async def _start(self, item: Item, tasks: asyncio.TaskGroup) -> None:
        try:
            event = item.page()
        except BadEvent as error:
            await self.receiver.dead_letter(item, str(error))
            return
        self._pages.take(1)
        self._bytes.take(item.size)
        tasks.create_task(self._handle(item, event))

    async def _handle(self, item: Item, event: PageEvent) -> None:
        page_id = event.id
        async with (turn := self.turns.of(page_id)):
            try:
                step = await self.pipeline.read(event, self.table.get(page_id), repeat=True)
            except BadEvent as error:
                step = None
                await self.receiver.dead_letter(item, str(error))
            self._bytes.give(item.size)
            del item, event  # so that a slow origin holds no page in memory
            if isinstance(step, Job):
                step = await self.pipeline.finish(step, turn)
            if step:
                await self._save(page_id, step)
        self._pages.give(1)

    async def _resume(self, _: int, key: bytes) -> None:
        """New events of the URL go on meanwhile."""
        last = self.table.get(page_id := key.hex())
        if not (last and last.url):  # forgotten while its correction was queued
            return
        tried = await self.pipeline.retry(last)
        async with self.turns.of(page_id):
            if job := rebased(tried, last, self.table.get(page_id)):
                await self._save(page_id, await self.pipeline.finish(job), resumed=job.last)

    async def _resume_or_drop(self, name: int, key: bytes) -> None:
        try:
            await self._resume(name, key)
        except Exception as error:
            if is_fatal(error):
                raise
            log.exception("a retry set off a bug in pagecover")

    async def _save(self, page_id: str, done: Result, resumed: Record | None = None) -> None:
        await self.receiver.result(done, resumed)
        if done.record:
            self.table.put(page_id, done.record)
            self.pipeline.stored(done.record)
