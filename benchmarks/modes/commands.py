"""The life of a crawl whose pictures fail at first, command by command, small and large."""

import asyncio
import json
import resource
import secrets
import subprocess
from collections import Counter

from benchmarks.bench import LOOPBACK, PATIENCE, event
from benchmarks.fleet import fleet
from benchmarks.meter import cpu_seconds
from benchmarks.report import number, table
from benchmarks.web.origin import HOSTS
from benchmarks.web.pages import Shape
from infra.stack import Stack
from tests.support.workers import PAGECOVER, until

SIZES = (100, 3000)
SMALL = Shape(20, (300, 225), "jpeg", pictures=10**6)
EVERY_SITE = [f"--site={host}" for host in HOSTS]
# Each command after the first, and what all its documents must say.
STEPS = {
    "refresh, which heals every picture": (["refresh"], "ok"),
    "export": (["export"], "ok"),
    "pin --none": (["pin", "--none", *EVERY_SITE], "none"),
    "pin --clear": (["pin", "--clear", *EVERY_SITE], "ok"),
    "forget": (["forget", *EVERY_SITE], "gone"),
}
FIRST = "enrich or publish, while the pictures fail"


async def run(bench):
    sizes, columns = [bench.count(size) for size in SIZES], {}
    for count in sizes:
        columns[f"{count:,} on a work directory"] = await _on_a_work_dir(bench, count)
    with Stack() as stack:
        for count in sizes:
            async with fleet(bench, stack) as running:
                columns[f"{count:,} on a worker"] = await _on_a_worker(bench, count, running)
    rows = zip([FIRST, *STEPS], *(map(number, each) for each in columns.values()), strict=True)
    table("CPU seconds of the command, its start and the worker; one run", ["", *columns], rows)


async def _on_a_work_dir(bench, count):
    crawl, config = Crawl(bench, count), bench.folder() / "config.json"
    config.write_text(json.dumps(LOOPBACK))
    options = ["--config", config, "--work-dir", bench.folder()]
    seconds = [await crawl.command(["enrich", crawl.file, *options], "failed")]
    crawl.serve_pictures()
    return seconds + [await crawl.command([*step, *options], said) for step, said in STEPS.values()]


async def _on_a_worker(bench, count, running):
    crawl, options = Crawl(bench, count), ["--config", running.workers[0].directory / "config.json"]

    async def with_the_worker(arguments, said=None):
        cpu = cpu_seconds(running.pids)
        own = await crawl.command([*arguments, *options], said)
        await until(lambda: len(running.topics.outcomes) >= count, PATIENCE)
        return own + cpu_seconds(running.pids) - cpu

    seconds = [await with_the_worker(["publish", crawl.file])]
    crawl.serve_pictures()
    return seconds + [await with_the_worker(*step) for step in STEPS.values()]


class Crawl:
    """A file of pages. The origin answers 500 for their pictures until `serve_pictures`."""

    def __init__(self, bench, count):
        self._bench, self._count, self._pictures = bench, count, {}
        self.file = bench.folder() / "pages.jsonl"
        with self.file.open("wb") as file:
            for index, page in enumerate(bench.pages(count, SMALL)):
                self._pictures[name := f"{secrets.token_hex(8)}.jpg"] = page.pictures[0].file()
                html = page.html.replace(f"/uploads/{index}/", f"/files/{name}?")
                file.write(event(page._replace(html=html)) + b"\n")

    def serve_pictures(self):
        for name, file in self._pictures.items():
            (self._bench.origin.folder / name).symlink_to(file)

    async def command(self, arguments, expected):
        """Its CPU seconds. Each page must get a document with this `image_status`, or be gone."""
        command = self._bench.origin.trusted_by([*PAGECOVER, *arguments])
        before = _children_cpu()
        done = await asyncio.to_thread(subprocess.run, command, capture_output=True)
        documents = {each["url"]: each for each in map(json.loads, done.stdout.splitlines())}
        said = Counter(
            "gone" if each["change"] == "gone" else each["image_status"]
            for each in documents.values()
        )
        if done.returncode or (expected and said != {expected: self._count}):
            raise SystemExit(f"{arguments[0]} gave {said}:\n{done.stderr.decode()[-2000:]}")
        return _children_cpu() - before


def _children_cpu():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
