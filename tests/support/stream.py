"""One test's topics, site and workers."""

import itertools
from contextlib import AsyncExitStack, asynccontextmanager

import pytest

from pagecover import kafka
from tests.support import site
from tests.support.topics import Topics
from tests.support.workers import PAGECOVER, Worker, merged


class Stream:
    def __init__(self, config, directory, topics, origin, opened):
        self.config, self.topics, self.site = config, topics, origin
        self._directories = (directory / f"worker-{n}" for n in itertools.count())
        self._opened = opened

    def worker(self, command=PAGECOVER, **sections):
        """Start one. It is killed when the test ends."""
        worker = Worker(merged(self.config, sections), next(self._directories), command)
        return self._opened.enter_context(worker)

    def partition(self, event):
        return kafka.state_partition(event["url"], self.topics.config.kafka.state_partitions)

    async def ask(self, event, **options):
        """Publish one event, and wait for the next outcome."""
        count = len(self.topics.outcomes)
        await self.topics.publish(event, **options)
        return (await self.topics.answers(count + 1))[count]


@asynccontextmanager
async def open_stream(config, directory):
    async with AsyncExitStack() as opened:
        topics = await opened.enter_async_context(Topics(config))
        origin = await opened.enter_async_context(site.serve())
        yield Stream(config, directory, topics, origin, opened)


@pytest.fixture
async def stream(stack_config, tmp_path):
    """Under a daily rule, with quick rebalances and stops."""
    quick = {
        "kafka": {"drainSeconds": 1, "sessionTimeoutSeconds": 5, "statePartitions": 4},
        "limits": {"processes": 1},
    }
    async with open_stream(merged(stack_config, site.DAILY, quick), tmp_path) as opened:
        yield opened
