"""What a fault acts on, and the waits that follow it."""

import asyncio
import random
import time
from dataclasses import dataclass

from infra.stack import Stack
from tests.chaos.crawl import Crawl
from tests.chaos.troubled import Troubled
from tests.support.proxy import Proxy
from tests.support.topics import Topics
from tests.support.workers import Worker, until

SESSION_SECONDS = 5
RECOVERY_SECONDS = 45


@dataclass
class Scene:
    stack: Stack
    proxies: list[Proxy]
    topics: Topics
    crawl: Crawl
    troubled: Troubled
    # The last is a spare, which runs only while scaling.
    workers: list[Worker]
    chance: random.Random
    connections_reset: int = 0
    slowest_recovery: float = 0

    def victim(self):
        return self.chance.choice(self.workers[:2])

    async def flowing(self):
        """Wait until outcomes come again, and check that no worker has died by itself."""
        for worker in self.workers:
            if worker.running or worker is not self.workers[-1]:
                await worker.ready(120)
        count = len(self.topics.outcomes)
        await until(lambda: len(self.topics.outcomes) > count + 100, 120, "pages to flow")

    async def recovers(self):
        """After a broker's fault, the group commits and each worker handles pages, in good time."""
        started = time.monotonic()
        async with asyncio.timeout(RECOVERY_SECONDS):
            for _ in range(2):  # the first commit may be of work from before the fault
                await _grows(self._committed)
            await asyncio.gather(*map(_works, self.workers[:2]))
        self.slowest_recovery = max(self.slowest_recovery, time.monotonic() - started)

    async def _committed(self):
        return sum((await self.topics.committed()).values())


async def _works(worker):
    await worker.ready()
    await _grows(lambda: worker.metric("pagecover_outcomes_total"))


async def _grows(measure):
    before = await until(measure)

    async def grown():
        return await measure() > before

    await until(grown)
