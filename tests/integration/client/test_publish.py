"""`pagecover publish` and the examples of docs/events.md, against a real worker."""

import asyncio
import hashlib
import io
import json
import os
import re
import shlex
import subprocess
import sys

import pytest

from infra.stack import free_port
from pagecover.config.load import parse_config
from pagecover.events.outcomes import DeadLetter, Document, Image, Skip
from pagecover.events.page import PageEvent
from pagecover.storage.s3 import connect
from tests.support.clients import answers, records, run, write
from tests.support.manual import examples, page, replaced, script
from tests.support.warcs import image, photo, record, story
from tests.support.workers import merged


async def test_good_lines_are_published_with_their_files_time(worker, origin, tmp_path):
    large = "<title>Large é</title><!--" + "x" * 17 * 2**20
    lines = [
        json.dumps({"url": f"{origin.url}/a", "body": "<title>A</title>"}),
        '{"url": "nowhere"}',
        json.dumps({"url": f"{origin.url}/b", "body": large, "fetched_at": "2021-01-01T00:00:00Z"}),
    ]
    (tmp_path / "pages.jsonl").write_text("\n".join(lines))
    os.utime(tmp_path / "pages.jsonl", (10**9, 10**9))
    (example,) = examples("events.md", "sh")
    done = await run(worker.config, tmp_path, *shlex.split(example)[1:])
    assert (done.returncode, done.stdout) == (1, "")
    assert "pagecover: pages.jsonl:2: url: must be an absolute http(s) URL\n" in done.stderr
    assert re.search(r"published +2\n +not valid +1\n", done.stderr)
    assert [
        (each["title"], each["fetched_at"]) for each in await answers(worker, origin.url, 2)
    ] == [
        ("A", "2001-09-09T01:46:40Z"),
        ("Large é", "2021-01-01T00:00:00Z"),
    ]


async def test_workers_get_the_pictures_of_archives(worker, origin, tmp_path):
    live, pages = origin.picture("/a.jpg", 800), [f"{origin.url}/{n}" for n in range(3)]
    for day, width in ((1, 400), (2, 500)):
        page = record(pages[day - 1], story("/a.jpg"), day=day)
        (tmp_path / f"{day}.warc").write_bytes(page + image(live, width, day=day))
    (tmp_path / "site").mkdir()
    (tmp_path / "site/a.jpg").write_bytes(photo(600))
    (tmp_path / "site/b.html").write_bytes(story("a.jpg?v=2"))
    (tmp_path / "site/c.html").write_bytes(story(live))
    files = "1.warc", "2.warc", "site", f"--url={origin.url}/site", "--offline"
    assert (await run(worker.config, tmp_path, "publish", *files)).returncode == 0

    # As the manual tells any other client to.
    config = parse_config(worker.config)
    bucket, name = config.object_store.pages_bucket, live.partition("//")[2].encode()
    key, data = f"mine/{hashlib.sha256(name).hexdigest()}", photo(700)
    connect(config.object_store).put_object(bucket, key, io.BytesIO(data), len(data))
    event = {"url": pages[2], "body": story(live).decode(), "archive_ref": f"s3://{bucket}/mine"}
    await write(config, config.kafka.topics.pages, {"value": json.dumps(event).encode()})

    found = {each["url"]: each["image"] for each in await answers(worker, origin.url, 5)}
    widths = {url.removeprefix(origin.url): each and each["width"] for url, each in found.items()}
    assert widths == {"/0": 400, "/1": 500, "/2": 700, "/site/b.html": 600, "/site/c.html": None}
    assert origin.paths == []


async def test_fetching_obeys_the_gate_and_is_conditional(worker, origin, tmp_path):
    urls = [origin.page(path, "<title>T</title>", {"ETag": '"1"'}) for path in ("/a", "/always")]
    assert (await run(worker.config, tmp_path, "publish", *urls)).returncode == 0
    await answers(worker, origin.url, 2)
    origin.seen.clear()
    done = await run(worker.config, tmp_path, "publish", *urls)
    assert "1 not due" in done.stderr
    fetched = [seen for seen in origin.seen if seen.path != "/robots.txt"]
    assert [(seen.path, seen.headers["If-None-Match"]) for seen in fetched] == [("/always", '"1"')]
    assert (await answers(worker, origin.url, 3))[2]["change"] == "unchanged"


async def test_only_a_worker_that_was_asked_for_must_answer(worker, origin, tmp_path):
    url, port = origin.page("/a", "<title>A</title>"), free_port()
    absent = f"http://127.0.0.1:{port}"
    done = await run(worker.config, tmp_path, "publish", url, "--check-with", absent)
    assert (done.returncode, origin.paths) == (3, [])
    assert done.stderr == f"pagecover: no worker answers at {absent}/recrawl/check\n"
    done = await run(merged(worker.config, {"web": {"port": port}}), tmp_path, "publish", url)
    assert (done.returncode, origin.paths[-1]) == (0, "/a")
    assert "fetching every URL" in done.stderr


async def test_the_examples_produce_and_consume(worker, tmp_path):
    kafka = worker.config["kafka"]
    (tmp_path / "pagecover.yaml").write_text(json.dumps(worker.config))
    ours = {
        "localhost:9092": kafka["brokers"][0],
        "pages.fetched": kafka["topics"]["pages"],
        "documents.enriched": kafka["topics"]["documents"],
    }

    async def start(name):
        code = replaced(script(name), ours)
        return await asyncio.create_subprocess_exec(
            sys.executable, "-c", code, cwd=tmp_path, stdout=subprocess.PIPE
        )

    for name in ("produce.py", "plain_produce.py"):
        assert await (await start(name)).wait() == 0
    for name in ("consume.py", "plain_consume.py"):
        consumer = await start(name)
        wanted = {b"https://example.com/one One\n", b"https://example.com/two Two\n"}
        try:
            while wanted:
                line = await asyncio.wait_for(consumer.stdout.readline(), 60)
                assert line, f"{name} ended"
                wanted.discard(line)
        finally:
            consumer.kill()
            await consumer.wait()
    config = parse_config(worker.config)
    assert await records(config, f"{config.kafka.app_id}-forwarded") == []


@pytest.mark.parametrize("model", [PageEvent, Document, Image, Skip, DeadLetter])
def test_the_page_names_every_field(model):
    named = re.findall(r"`(?:image\.)?(\w+)`", page("events.md"))
    assert set(model.model_fields) <= set(named)


@pytest.mark.parametrize("command", ["publish -", "tail", "replay", "prune"])
async def test_an_unreachable_broker_gets_one_line(stack_config, tmp_path, command):
    broker = f"127.0.0.1:{free_port()}"
    config = merged(stack_config, {"kafka": {"brokers": [broker]}, "web": {"port": free_port()}})
    store = parse_config(config).object_store
    connect(store).make_bucket(store.bucket)  # `prune` looks at the store first
    done = await run(config, tmp_path, *command.split(), input="")
    assert (done.returncode, done.stdout) == (3, "")
    assert done.stderr == f"pagecover: cannot reach Kafka at {broker} (connection refused)\n"
