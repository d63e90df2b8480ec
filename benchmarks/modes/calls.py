"""How long one caller waits: `enrich` and the library on one page, and /recrawl/check."""

import json
import subprocess
import sys
import time
from collections import defaultdict
from datetime import timedelta

import aiohttp

from benchmarks import batch, library_probe
from benchmarks.bench import FIRST_VISIT, event
from benchmarks.fleet import fleet
from benchmarks.meter import cpu_seconds
from benchmarks.report import number, percentiles, spread, table
from benchmarks.web.pages import Shape
from infra.stack import Stack


async def run(bench):
    async with bench.served(delay_ms=0) as near:
        _one_page(near)
        with Stack() as stack:
            rows = [row for workers in (1, 2) for row in await _checks(near, stack, workers)]
    header = ["workers", "URLs", "p50 ms", "p95 ms", "p99 ms", "CPU µs a URL"]
    table("POST /recrawl/check, one request at a time, for remembered URLs", header, rows)


def _one_page(bench):
    pages = bench.pages(bench.count(60))
    file = bench.folder() / "pages.jsonl"
    file.write_bytes(b"\n".join(map(event, pages)))
    probe = bench.origin.trusted_by([sys.executable, "-P", library_probe.__file__, file])
    seconds = defaultdict(list)
    for _ in range(bench.rounds):
        seconds["enrich: launch to document"].append(batch.run(bench, pages[:1], 1).start.wall)
        for name, times in json.loads(subprocess.check_output(probe)).items():
            seconds[f"library: {name}"] += times
    table(
        "One page in hand, with its picture on an origin that answers at once",
        ["", "ms"],
        [[name, spread(1000 * each for each in times)] for name, times in seconds.items()],
    )


async def _checks(bench, stack, workers):
    pages = bench.pages(bench.count(1000), Shape(5, (300, 225), "jpeg"))
    at = (FIRST_VISIT + timedelta(hours=1)).isoformat()
    rows = []
    async with fleet(bench, stack, workers) as running, aiohttp.ClientSession() as session:
        await running.visit(pages)
        address = f"{running.workers[0].url}/recrawl/check"
        for size, requests in ((1, 1000), (1000, 40)):
            seconds, cpu = [], cpu_seconds(running.pids)
            for first in range(bench.count(requests)):
                urls = [pages[(first + n) % len(pages)].url for n in range(size)]
                started = time.perf_counter()
                async with session.post(address, json={"urls": urls, "at": at}) as response:
                    body = await response.read()
                seconds.append(time.perf_counter() - started)
                if response.status != 200 or any(r["due"] for r in json.loads(body)["results"]):
                    raise SystemExit(f"/recrawl/check answered {response.status}: {body[:300]}")
            each = (cpu_seconds(running.pids) - cpu) / len(seconds) / size
            rows.append([workers, size, *percentiles(seconds), number(1e6 * each)])
    return rows
