"""Runs `pagecover enrich`, or a peer with the same arguments, over files of pages."""

import json
import os
import shutil
import subprocess
import threading
from contextlib import contextmanager
from itertools import islice
from typing import NamedTuple

from benchmarks.bench import LOOPBACK, PATIENCE, event
from benchmarks.meter import Cost, Meter, cpu_seconds
from tests.support.workers import PAGECOVER, merged

ENRICH = [*PAGECOVER, "enrich"]
PEERS_JOB = {"featuredImage": {"imageFormat": "png"}}  # a PNG that fits 150x150


class Run(NamedTuple):
    start: Cost
    """From launch to the first page's document."""
    cost: Cost
    """Of the pages after the warm-up."""
    documents: list

    @property
    def scaled(self):
        """The share of pages that got a rendition."""
        images = [document["image"] or {} for document in self.documents]
        return sum(bool(image.get("renditions")) for image in images) / len(images)


def run(bench, pages, warm_up, command=ENRICH, config=None, work_dir=None):
    """One process takes three files: the first page, the warm-up, and the pages that count.

    After each file comes an empty named pipe. The process waits there while its clock is read.
    """
    folder, parts = bench.folder(), (pages[:1], pages[1:warm_up], pages[warm_up:])
    arguments, pipes = [], []
    for number, part in enumerate(parts):
        source, pipe = folder / f"{number}.jsonl", folder / f"{number}-pause.jsonl"
        with source.open("wb") as file:
            file.writelines(event(page) + b"\n" for page in part)
        os.mkfifo(pipe)
        arguments += [source, pipe]
        pipes.append(pipe)
    (folder / "config.json").write_text(json.dumps(merged(LOOPBACK, config or {})))
    arguments += ["--config", folder / "config.json", "--work-dir", work_dir or folder / "work"]
    costs, lines, cpu = [], [], 0
    with _started(bench.origin.trusted_by([*command, *arguments]), folder / "log") as process:
        for part, pipe in zip(parts, pipes, strict=True):
            with Meter([process.pid]) as meter:
                answers = list(islice(process.stdout, len(part)))
            if len(answers) < len(part):
                raise SystemExit(f"{command} ended early:\n{(folder / 'log').read_text()[-3000:]}")
            before, cpu = cpu, cpu_seconds([process.pid])
            costs.append(meter.cost(len(part), cpu - before))
            lines += answers
            pipe.write_bytes(b"\n")
    shutil.rmtree(folder)
    return Run(costs[0], costs[2], [json.loads(line) for line in lines])


def enriched(bench, pages, warm_up, command=ENRICH, config=None):
    """`run`, where every page must get its picture."""
    done = run(bench, pages, warm_up, command, config)
    if done.scaled < 1:
        print(
            f"Void: only {done.scaled:.1%} of the pages of a run in the next table got a picture."
        )
    return done


@contextmanager
def _started(command, log_file):
    with log_file.open("wb") as log:
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log)
    stalled = threading.Timer(PATIENCE, process.kill)
    stalled.start()
    with process:
        try:
            yield process
            process.wait()
        finally:
            stalled.cancel()
            process.kill()
