"""Workers on real Kafka and MinIO, with topics and a table of their own."""

import asyncio
import secrets
from contextlib import AsyncExitStack, asynccontextmanager

from benchmarks.bench import PATIENCE, event
from benchmarks.meter import Meter, cpu_seconds
from tests.support.topics import Topics
from tests.support.workers import PAGECOVER, Worker, merged, until

DAILY = {"recrawl": {"minFrequencies": [{"value": "daily"}]}}
# When to fetch a page again, in hours, for each outcome under that rule.
VISITS = {"new": 0, "not-due": 1, "unchanged": 48}


class Fleet:
    def __init__(self, topics, workers):
        self.topics, self.workers = topics, workers

    @property
    def pids(self):
        return [worker.process.pid for worker in self.workers]

    async def visit(self, pages, expected="new", keyed=True, status="ok"):
        """The workers' cost from the first publish to the last outcome."""
        events = [(event(page, VISITS[expected]), page.url.encode()) for page in pages]
        outcomes = self.topics.outcomes
        outcomes.clear()
        cpu = cpu_seconds(self.pids)
        with Meter(self.pids) as meter:
            for value, key in events:
                await self.topics.publish(value, key if keyed else None)
            async with asyncio.timeout(PATIENCE):
                while len(outcomes) < len(pages):  # noqa: ASYNC110 (the list has no event)
                    await asyncio.sleep(0.01)
        await asyncio.sleep(0.2)  # a page's row is written after its outcome
        cpu = cpu_seconds(self.pids) - cpu
        for outcome in outcomes:
            kind = outcome.get("change") or outcome["reason"]
            if kind != expected or outcome.get("image_status", status) != status:
                raise SystemExit(f"Expected {expected} and {status}, and got {outcome}")
        return meter.cost(len(pages), cpu)

    async def balanced(self):
        """Wait until the group has settled, with a share for every worker."""

        async def settled():
            (answer,) = await self.topics.admin.describe_consumer_groups([group])
            ((_, _, state, _, _, members, *_),) = answer.groups
            return state == "Stable" and len(members) == len(self.workers)

        group = self.topics.config.kafka.app_id
        await self.workers[0].ready(PATIENCE)
        await until(settled)
        for worker in self.workers:
            await worker.ready(PATIENCE)


@asynccontextmanager
async def fleet(bench, stack, workers=1, launcher=(), config=None):
    name = f"bench-{secrets.token_hex(4)}"
    roles = {role: f"{name}.{role}" for role in ("pages", "documents", "skipped", "deadLetter")}
    own = {"kafka": {"appId": name, "topics": roles}}
    config = merged(stack.config(), DAILY, own, config or {})
    command = bench.origin.trusted_by([*launcher, *PAGECOVER])
    async with AsyncExitStack() as opened:
        topics = await opened.enter_async_context(Topics(config))
        started = [Worker(config, bench.folder(), command) for _ in range(workers)]
        running = Fleet(topics, [opened.enter_context(worker) for worker in started])
        await running.balanced()
        yield running
