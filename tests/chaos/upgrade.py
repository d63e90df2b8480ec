"""A rolling upgrade from the last release, whose code comes from this repository's history."""

import io
import subprocess
import sys
import tarfile

from tests.support.workers import ROOT, until

RELEASE = "501e97c"


def start_release(worker, directory):
    worker.command = _released_command(directory)
    worker.config["objectStore"] = {
        key: value for key, value in worker.config["objectStore"].items() if key != "publicRead"
    }
    worker.start()


def _released_command(directory):
    archive = subprocess.check_output(["git", "archive", RELEASE, "streams"], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(directory / "release", filter="data")
    sources = str(directory / "release/streams")
    start = f"import sys; sys.path.insert(0, {sources!r}); from pagecover.cli import main; main()"
    return [sys.executable, "-c", start]


async def upgrade(scene, command):
    """One worker at a time, each with its disk, while they share the group and the changelog."""
    outcomes = scene.topics.outcomes
    await until(lambda: len(outcomes) > 3000, 300, "the release to do some work")
    assert not any("revision" in outcome for outcome in outcomes)
    for worker in scene.workers[:2]:
        # One that is given a row of the new format exits 3, and leaves that row alone.
        assert (await worker.stop() if worker.running else worker.process.returncode) in (0, 3)
        worker.command = command
        await worker.start().ready(120)
        count = len(outcomes)
        await until(lambda count=count: len(outcomes) > count + 1000, 120, "pages to flow")
