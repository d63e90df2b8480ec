"""The worker on real Kafka and MinIO, beside `enrich`. The servers' own time is left out."""

import asyncio
import random
import time
from collections import defaultdict
from statistics import median

from benchmarks import batch
from benchmarks.bench import PATIENCE, event
from benchmarks.fleet import VISITS, fleet
from benchmarks.report import figure, number, percentiles, ratio, table
from infra.stack import Stack

# Each row, and the row that it is compared with.
BASES = {
    "enrich": "enrich",
    "enrich, to MinIO": "enrich",
    "new": "enrich",
    "not-due": "new",
    "unchanged": "new",
    "new, two workers": "new",
    "new, two workers, no key": "new",
}


async def run(bench):
    warm_up = bench.count(40)
    pages = bench.pages(warm_up + bench.count(400))
    early, rest = pages[:warm_up], pages[warm_up:]
    costs = defaultdict(list)
    with Stack() as stack:
        store = {"objectStore": stack.config()["objectStore"]}
        for _ in range(bench.rounds):
            costs["enrich"].append(batch.enriched(bench, pages, warm_up).cost)
            stored = batch.enriched(bench, pages, warm_up, config=store)
            costs["enrich, to MinIO"].append(stored.cost)
            async with fleet(bench, stack) as one:
                await one.visit(early)
                for expected in VISITS:
                    costs[expected].append(await one.visit(rest, expected))
            async with fleet(bench, stack, workers=2) as two:
                await two.visit(early)
                costs["new, two workers"].append(await two.visit(rest[::2]))
                costs["new, two workers, no key"].append(await two.visit(rest[1::2], keyed=False))
        _report(costs, len(rest))
        half_load = median(cost.per_second for cost in costs["new"]) / 2
        async with fleet(bench, stack) as one:
            await one.visit(early)
            seconds = await _latencies(one.topics, rest, half_load)
    table(
        "From publish to document, at half the rate above",
        ["pages a second", "p50 ms", "p95 ms", "p99 ms"],
        [[number(half_load), *percentiles(seconds)]],
    )


def _report(costs, count):
    table(
        f"{count} pages. Each visit has another token in its markup",
        ["", "pages per CPU-second", "ratio", "to", "pages a second", "peak MB"],
        [
            [
                name,
                figure(costs[name], "per_cpu_second"),
                ratio(costs[name], costs[base]),
                base,
                figure(costs[name], "per_second"),
                figure(costs[name], "megabytes"),
            ]
            for name, base in BASES.items()
        ],
    )


async def _latencies(topics, pages, rate):
    """Pages arrive at random. Each is timed from when it was due, even if it was sent late."""
    events, rng, due, seconds = [event(page) for page in pages], random.Random(0), {}, []
    topics.outcomes.clear()

    async def publish():
        moment = time.perf_counter()
        for page, value in zip(pages, events, strict=True):
            due[page.url] = moment = moment + rng.expovariate(rate)
            await asyncio.sleep(moment - time.perf_counter())
            await topics.publish(value, page.url.encode())

    async with asyncio.timeout(PATIENCE), asyncio.TaskGroup() as tasks:
        tasks.create_task(publish())
        while len(seconds) < len(pages):
            await asyncio.sleep(0.002)
            now = time.perf_counter()
            seconds += [now - due[each["url"]] for each in topics.outcomes[len(seconds) :]]
    return seconds
