"""`export` of a million rows, from a work directory and from the workers' changelog."""

import asyncio
import contextlib
import itertools
import json
import os
import subprocess

from benchmarks import batch
from benchmarks.fleet import DAILY
from benchmarks.meter import Meter
from benchmarks.report import figure, table
from benchmarks.web.pages import Shape
from infra.stack import Stack
from pagecover import urls
from pagecover.batch.table import Table
from pagecover.record import from_row
from pagecover.record.rows import pack, unpack
from pagecover.storage.s3 import connect
from tests.support.topics import Topics
from tests.support.workers import PAGECOVER

ROWS = 1_000_000
_SAMPLES, _AT_ONCE = 200, 10_000


async def run(bench):
    count, work_dir = bench.count(ROWS), bench.folder()
    batch.run(
        bench,
        bench.pages(_SAMPLES, Shape(30, (640, 427), "jpeg")),
        2,
        config=DAILY,
        work_dir=work_dir,
    )
    with contextlib.closing(Table(work_dir)) as records:
        samples = dict(iter(records.rows))
        records.rows.write(dict.fromkeys(samples))
        rows = ((bytes.fromhex(page_id), row) for page_id, row in _rows(samples.values(), count))
        while some := dict(itertools.islice(rows, _AT_ONCE)):
            records.rows.write(some)
        records.compact()  # or export would pay for the filling
    rounds = range(bench.rounds)
    costs = {"a work directory": [_export(bench, count, "--work-dir", work_dir) for _ in rounds]}
    with Stack() as stack:
        (config := bench.folder() / "config.json").write_text(json.dumps(stack.config()))
        async with Topics(stack.config()) as topics:
            connect(store := topics.config.object_store).make_bucket(store.bucket)
            await _fill(topics, _rows(samples.values(), count))
        costs["a changelog"] = [_export(bench, count, "--config", config) for _ in rounds]
    size = sum(map(len, samples.values())) / len(samples)
    table(
        f"Export of {count:,} rows of {size:,.0f} bytes, to a file",
        ["from", "CPU seconds", "seconds", "peak MB"],
        [
            [name, *(figure(each, what) for what in ("cpu", "wall", "megabytes"))]
            for name, each in costs.items()
        ],
    )


def _rows(samples, count):
    """Real rows, each under a URL of its own."""
    known = itertools.cycle([(from_row(row).url, unpack(row)) for row in samples])
    for number, (url, text) in zip(range(count), known, strict=False):
        new = f"{url}?{number}"
        yield urls.page_id(new), pack(text.replace(url.encode(), new.encode(), 1))


async def _fill(topics, rows):
    """In whole batches, which is several times as fast as a record at a time."""
    partitions = itertools.cycle(range(topics.config.kafka.state_partitions))
    sent, row = [], next(rows)
    while row:
        records = topics.producer.create_batch()
        while row and records.append(key=row[0].encode(), value=row[1], timestamp=None):
            row = next(rows, None)
        partition = next(partitions)
        sent.append(
            await topics.producer.send_batch(records, topics.changelog, partition=partition)
        )
    await asyncio.gather(*sent)


def _export(bench, count, *arguments):
    path = bench.folder() / "documents.jsonl"
    with path.open("wb") as output, Meter() as meter:
        command = [*PAGECOVER, "export", *arguments]
        process = subprocess.Popen(command, stdout=output, stderr=subprocess.PIPE, text=True)
        meter.pids.append(process.pid)
        said = process.stderr.read()
        _, _, usage = os.wait4(process.pid, 0)
    with path.open("rb") as output:
        if (lines := sum(1 for _ in output)) != count:
            raise SystemExit(f"export printed {lines:,} of {count:,} documents:\n{said}")
    path.unlink()
    return meter.cost(count, usage.ru_utime + usage.ru_stime)
