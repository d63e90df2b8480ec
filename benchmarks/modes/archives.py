"""A WARC file whose pictures are far from their pages: all pages, then all pictures backwards."""

import json
import random
import resource
import shutil
import subprocess

from benchmarks.batch import ENRICH
from benchmarks.bench import PATIENCE
from benchmarks.meter import Meter
from benchmarks.report import number, table
from tests.support.warcs import photo, record, story

MEGABYTES = (250, 2000)
PAGE_BYTES, PICTURE_BYTES = 50_000, 450_000


async def run(bench):
    rows = []
    for megabytes in MEGABYTES:
        count = bench.count(megabytes * 10**6 / (PAGE_BYTES + PICTURE_BYTES))
        folder = bench.folder()
        size = _write(folder / "crawl.warc", count) / 1e6
        cost = _enriched(folder, count)
        shutil.rmtree(folder)
        cells = cost.wall, cost.cpu, 1000 * cost.cpu / size, cost.megabytes
        rows.append([f"{size:,.0f}", f"{count:,}", *map(number, cells)])
    header = ["MB", "pages", "seconds", "CPU seconds", "CPU seconds a GB", "peak MB"]
    table("enrich --offline, on a WARC file; one run each", header, rows)


def _write(path, count):
    """Each picture is small, and is made large and unlike the others by bytes after its end."""
    chance, prose = random.Random(0), b"<p>The work took most of the spring. " * (PAGE_BYTES // 37)
    with path.open("wb") as file:
        for n in range(count):
            file.write(record(f"https://site.example/{n}", story(f"/{n}.jpg") + prose))
        for n in reversed(range(count)):
            data = photo(400) + chance.randbytes(PICTURE_BYTES - len(photo(400)))
            kind = "Content-Type: image/jpeg\r\n"
            file.write(record(f"https://site.example/{n}.jpg", data, headers=kind))
        return file.tell()


def _enriched(folder, count):
    def children_cpu():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    command, before = [*ENRICH, "crawl.warc", "--offline"], children_cpu()
    with (
        (folder / "out").open("w+") as out,
        subprocess.Popen(command, cwd=folder, stdout=out, stderr=subprocess.DEVNULL) as process,
    ):
        with Meter([process.pid]) as meter:
            process.wait(PATIENCE)
        out.seek(0)
        found = {each["url"] for each in map(json.loads, out) if each["image"]}
    if len(found) < count:
        print(f"Void: only {len(found):,} of {count:,} pages in the next table got a picture.")
    return meter.cost(count, children_cpu() - before)
