"""A large table: what it costs a page, its bytes, and the time to rebuild it on a new disk."""

import asyncio
import random
from statistics import mean
from typing import NamedTuple

from benchmarks.bench import PATIENCE
from benchmarks.fleet import fleet
from benchmarks.meter import Cost, Meter, cpu_seconds
from benchmarks.report import number, table
from infra.stack import Stack

SIZES = (50_000, 500_000, 5_000_000)
ESTIMATES = {"1 million": 10**6, "100 million": 10**8, "1 billion": 10**9}


class Step(NamedTuple):
    urls: int
    recovery: Cost
    indexing: float
    """CPU seconds that follow the recovery."""
    disk_bytes: int
    new: Cost
    held: Cost


async def run(bench):
    count = bench.count(200)
    pages = bench.pages(count * (1 + len(SIZES)))
    first, *others = (pages[start : start + count] for start in range(0, len(pages), count))
    with Stack() as stack:
        async with fleet(bench, stack) as running:
            topics, (worker,) = running.topics, running.workers
            await running.visit(first)
            await topics.settled()
            records = await topics.read(topics.changelog)
            log_bytes = _bytes(stack.directory, f"{topics.changelog}-*/*.log") / count
            start, steps, urls = await _recover(running, count), [], count
            for size, fresh in zip(map(bench.count, SIZES), others, strict=True):
                await worker.stop()
                await _fill(topics, [record.value for record in records], size - urls)
                recovery = await _recover(running, size)
                indexing = await _until_idle(running.pids)
                await running.visit(fresh[: count // 5])
                new = await running.visit(fresh[count // 5 :])
                held = await running.visit(first, "not-due")
                disk_bytes = _bytes(worker.work_dir / "tables", "*")
                steps.append(Step(size, recovery, indexing, disk_bytes, new, held))
                urls = size + count
    _report(steps, start)
    row_bytes = mean(len(record.key) + len(record.value) for record in records)
    _estimate(steps[-1], row_bytes, log_bytes)


def _bytes(folder, pattern):
    return sum(file.stat().st_size for file in folder.rglob(pattern) if file.is_file())


async def _fill(topics, rows, count):
    """Real rows under random keys. No batch has a row twice, which would compress too well."""
    rng, partitions = random.Random(count), len(await topics.partitions(topics.changelog))
    sent = []
    while count > 0:
        batch = topics.producer.create_batch()
        for row in rows[:count]:
            if not batch.append(key=rng.randbytes(32).hex().encode(), value=row, timestamp=None):
                break
        count -= batch.record_count()
        partition = len(sent) % partitions
        sent.append(await topics.producer.send_batch(batch, topics.changelog, partition=partition))
    await asyncio.gather(*sent)


async def _recover(running, urls):
    """From a start with an empty disk until the worker is ready."""
    (worker,) = running.workers
    if worker.running:
        await worker.stop()
    worker.kill(lose_disk=True)
    # It left the group when it stopped, so there is no session to wait out.
    with Meter() as meter:
        meter.pids.append(worker.start().process.pid)
        await worker.ready(2 * PATIENCE)
    if (rows := await worker.metric("pagecover_recovered_rows_total")) != urls:
        raise SystemExit(f"The worker recovered {rows:,.0f} rows of {urls:,}.")
    return meter.cost(urls, cpu_seconds(running.pids))


async def _until_idle(pids):
    """The CPU seconds of indexing and compacting, which are no cost of the next pages."""
    first = cpu_seconds(pids)
    async with asyncio.timeout(PATIENCE):
        while True:
            cpu = cpu_seconds(pids)
            await asyncio.sleep(1)
            if cpu_seconds(pids) - cpu < 0.05:
                return cpu - first


def _report(steps, start):
    header = ["URLs", "recovery, s", "its CPU s", "its peak MB", "indexing, CPU s"]
    header += ["disk bytes a URL", "CPU ms a new page", "a held page", "peak MB"]
    rows = [
        map(
            number,
            (
                *(urls, recovery.wall, recovery.cpu, recovery.megabytes, indexing),
                *(disk_bytes / urls, new.cpu_ms, held.cpu_ms, new.megabytes),
            ),
        )
        for urls, recovery, indexing, disk_bytes, new, held in steps
    ]
    table(f"One worker, one round. Recovery includes {start.wall:.1f} s to start", header, rows)


def _estimate(largest, row_bytes, log_bytes):
    disk_bytes = largest.disk_bytes / largest.urls
    rate = largest.recovery.per_second
    table(
        f"An estimate, in proportion: a row is {row_bytes:.0f} bytes, {disk_bytes:.0f} on disk and "
        f"{log_bytes:.0f} in the changelog, and a worker recovers {rate:,.0f} a second",
        ["URLs", "table, GB", "changelog, GB a replica", "recovery, worker-minutes"],
        [
            [
                name,
                *map(number, (urls * disk_bytes / 1e9, urls * log_bytes / 1e9, urls / rate / 60)),
            ]
            for name, urls in ESTIMATES.items()
        ],
    )
