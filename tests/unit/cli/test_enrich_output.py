"""`pagecover enrich` loses no document, whatever becomes of it or of its standard output."""

import asyncio
import os
import resource
import time

import pytest
from aiohttp import web

from pagecover.batch.sink import Sink
from tests.support.commands import ENVIRONMENT, event, parsed, run, started
from tests.support.pictures import picture

URLS = 150
PADDING = {"padding": "x" * 9000}  # a few such documents fill a pipe
CALL = "enrich", "pages.jsonl", "--config", "daily.yaml"


@pytest.fixture
def pages(tmp_path):
    """Three visits of each URL. The last is not due, so the second gives its latest document."""
    visits = {"old": "01T00", "latest": "03T00", "early": "03T01"}
    lines = (
        event(n, body=f"<title>{title}</title>", fetched_at=f"2024-01-{at}:00Z", metadata=PADDING)
        for n in range(URLS)
        for title, at in visits.items()
    )
    (tmp_path / "pages.jsonl").write_text("".join(lines))
    (tmp_path / "daily.yaml").write_text("recrawl: {minFrequencies: [{value: daily}]}")
    return tmp_path


def assert_whole(output):
    latest = {document["url"]: document["title"] for document in parsed(output)}
    assert list(latest.values()) == ["latest"] * URLS


def test_killed_halfway_and_run_again_it_prints_every_latest_document(pages):
    with started(pages, *CALL) as process:
        for _ in range(URLS + URLS // 3):
            assert process.stdout.readline()
    again = run(pages, *CALL)
    assert again.returncode == 0
    assert_whole(again.stdout)


def test_so_it_does_after_its_pipe_was_closed(pages):
    with started(pages, *CALL) as process:
        for _ in range(URLS):
            assert process.stdout.readline()
        process.stdout.close()
        assert process.wait(60) == 3
        assert process.stderr.read().endswith("cannot write to standard output: Broken pipe\n")
    assert_whole(run(pages, *CALL).stdout)


def test_so_it_does_after_the_disk_was_full_and_no_half_line_is_left(pages):
    room, full = 1_000_000, 50_000_000  # the limit is on every file, so this one starts large
    with (pages / "out").open("ab") as out:
        out.truncate(full - room)

        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (full, full))

        stopped = run(pages, *CALL, stdout=out, preexec_fn=limit)
        assert stopped.returncode == 3 and "cannot write to standard output" in stopped.stderr
        before = out.seek(0, os.SEEK_END)
        assert run(pages, *CALL, stdout=out).returncode == 0
    written = (pages / "out").read_text()
    assert len(parsed(written[full - room : before])) > 50
    assert_whole(written[before:])


@pytest.mark.parametrize("blocking", [True, False])
def test_a_stalled_pipe_loses_nothing_and_times_no_download_out(tmp_path, origin, blocking):
    async def late(_request):
        await asyncio.sleep(1)
        return web.Response(body=picture())

    slow = event(
        "slow", body=f'<meta property="og:image" content="{origin.handle("/a.jpg", late)}">'
    )
    others = "".join(event(n, metadata=PADDING) for n in range(50))
    (tmp_path / "pages.jsonl").write_text(slow + others)
    reading, writing = os.pipe()
    os.set_blocking(writing, blocking)
    environment = ENVIRONMENT | {"PAGECOVER_FETCH__TIMEOUTSECONDS": "3"}
    with started(tmp_path, "enrich", "pages.jsonl", stdout=writing, env=environment) as process:
        os.close(writing)
        # The picture is stored while nobody reads.
        deadline = time.monotonic() + 60
        while not any(tmp_path.glob(".pagecover/objects/*/*.jpg")):
            assert time.monotonic() < deadline
            time.sleep(0.05)
        with os.fdopen(reading) as pipe:
            statuses = [document["image_status"] for document in parsed(pipe.read())]
        assert process.wait(30) == 0
    assert sorted(statuses) == ["none"] * 50 + ["ok"]


async def test_long_lines_written_at_once_do_not_mix():
    reading, writing = os.pipe()
    lines = [letter * 200_000 for letter in (b"a", b"b", b"c")]
    with os.fdopen(reading, "rb") as pipe:
        received = asyncio.create_task(asyncio.to_thread(pipe.read))
        await asyncio.gather(*map(Sink(writing, "pipe").write, lines))
        os.close(writing)
        assert (await received).split() == lines
