"""Fetches listed URLs, many at once: those that are due, and that robots.txt allows."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence

from cachetools import TTLCache

from pagecover import times, urls
from pagecover.budget import Budget
from pagecover.config import Config
from pagecover.errors import first_failure
from pagecover.fetch.client import Conditions
from pagecover.fetch.errors import FetchError
from pagecover.fetch.guard_hints import explained
from pagecover.fetch.pages import conditions_for
from pagecover.fetch.robots import DISALLOWED, Robots
from pagecover.inputs.item import Item
from pagecover.inputs.listing import Batches, Listing
from pagecover.inputs.polite import PoliteFetcher
from pagecover.inputs.sources import Sources, Tally
from pagecover.inputs.url_lists import Listed
from pagecover.recrawl.advice import Advice, Question

# Answers in the order asked. None: nobody can say, so the URL is fetched.
Advise = Callable[[Sequence[Question]], Awaitable[Sequence[Advice | None]]]

# So many, so that a list sorted by site keeps other sites busy while one is slow.
_URLS_WAITING = 10_000
_REPEATS_KEPT, _REPEAT_SECONDS = 200_000, 600

log = logging.getLogger(__name__)


class Crawl:
    def __init__(self, config: Config, tally: Tally, advise: Advise | None, robots: Robots) -> None:
        self._tally, self._advise = tally, advise
        self._waiting = Budget(_URLS_WAITING)
        self._unclaimed = Budget(config.limits.bytes_in_flight)
        self._fetcher = PoliteFetcher(config, robots, self._unclaimed)
        self._ready: asyncio.Queue[tuple[Item, Listed | None] | None] = asyncio.Queue()
        self._recent: TTLCache[int, bool] = TTLCache(_REPEATS_KEPT, _REPEAT_SECONDS)

    async def items(self, sources: Sources, more: Batches | None) -> AsyncGenerator[Item, None]:
        """In the order in which they arrive."""
        crawling = asyncio.create_task(self._crawl(sources, more))
        crawling.add_done_callback(lambda _: self._ready.put_nowait(None))
        try:
            while ready := await self._ready.get():
                item, entry = ready
                self._unclaimed.give(item.size)
                yield item
                self._settle(entry)
            await crawling
        finally:
            crawling.cancel()
            await asyncio.wait([crawling])

    async def _crawl(self, sources: Sources, more: Batches | None) -> None:
        listed = Listing(self._fetcher, self._tally).batches(sources)
        try:
            async with asyncio.TaskGroup() as tasks:
                for listing in filter(None, (listed, more)):
                    async with contextlib.aclosing(listing):
                        async for batch in listing:
                            await self._start(batch, sources.force, tasks)
                            await self._waiting.room()
        except ExceptionGroup as failures:
            raise first_failure(failures) from None

    async def _start(
        self, batch: Sequence[Listed | Item], force: bool, tasks: asyncio.TaskGroup
    ) -> None:
        self._waiting.take(len(batch))
        self._tally.total = (self._tally.total or 0) + len(batch)
        wanted = []
        for entry in batch:
            if isinstance(entry, Item):
                self._hand_over(entry, None)
            elif entry.receipt:
                tasks.create_task(self._fetch(entry, None if force else entry.receipt.conditions))
            elif (page := hash(urls.identity(entry.url))) in self._recent:
                self._leave_out("listed twice", entry)
            else:
                self._recent[page] = True
                wanted.append(entry)
        answers: Sequence[Advice | None] = [None] * len(wanted)
        if self._advise and wanted:
            answers = await self._advise([Question(url=e.url, sitemap=e.sitemap) for e in wanted])
        for entry, advice in zip(wanted, answers, strict=True):
            if advice and not advice.allows(force):
                self._leave_out("not due", entry)
            elif advice and not force:
                conditions = conditions_for(entry.url, advice.final_url, advice.validators)
                tasks.create_task(self._fetch(entry, conditions))
            else:
                tasks.create_task(self._fetch(entry, None))

    async def _fetch(self, entry: Listed, conditions: Conditions | None) -> None:
        said = entry.sitemap and entry.sitemap.model_dump()
        fields: dict[str, object] = {"url": entry.url, "sitemap": said, **(entry.fields or {})}
        body = b""
        try:
            page = await self._fetcher.page(entry.url, conditions)
            fields |= page.model_dump(include={"status", "final_url", "headers"})
            body = page.body_base64 or b""
        except FetchError as error:
            if not error.temporary and error.reason != DISALLOWED:
                return self._hand_over(Item.broken(entry.url, explained(error), entry.url), entry)
            log.warning("%s: not fetched: %s", entry.url, error)
            if error.reason == DISALLOWED:
                return self._leave_out("robots.txt", entry)
            fields["status"] = 0
        # The time is taken now, since the wait for a turn may have been long.
        return self._hand_over(Item.of(entry.url, times.now_ms(), body, **fields), entry)

    def _hand_over(self, item: Item, entry: Listed | None) -> None:
        self._unclaimed.take(item.size)
        self._ready.put_nowait((item, entry))

    def _leave_out(self, cause: str, entry: Listed) -> None:
        self._tally.left_out[cause] += 1
        self._settle(entry)

    def _settle(self, entry: Listed | None) -> None:
        self._tally.done += 1
        self._waiting.give(1)
        if entry and entry.receipt:
            entry.receipt.done()
