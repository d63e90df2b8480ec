"""The life of `pagecover serve`: its token, its retries, and how it ends."""

import asyncio
import contextlib
import json
import re
import threading
from functools import partial
from unittest.mock import AsyncMock

import aiohttp
from aiohttp import web

from pagecover import times
from pagecover.batch.runner import Runner
from pagecover.batch.table import Table
from pagecover.events.page import decode
from pagecover.pipeline import Pipeline, backoff
from tests.support import rigged
from tests.support.commands import parsed, run, started
from tests.support.fixtures import config
from tests.support.pictures import picture
from tests.support.serving import Server, call
from tests.support.workers import until

CONFIG = {
    "web": {"token": "correct-horse", "previewSeconds": 1},
    "limits": {"processes": 1},
    "recrawl": {"minFrequencies": [{"value": "daily"}]},
}


async def test_work_goes_on_without_a_caller_and_through_a_stop(tmp_path, origin):
    gates = {"/slow.jpg": threading.Event(), "/last.jpg": threading.Event()}

    async def held(request):
        await until(gates[request.path].is_set)
        return web.Response(body=picture(800, 600, "jpg", request.path))

    def page(name):
        return origin.page(f"/{name}", f"<meta property=og:image content=/{name}.jpg><p>{name}")

    slow, failing, last = page("slow"), page("failing"), page("last")
    for path in gates:
        origin.handle(path, held)
    origin.serve("/failing.jpg", status=500)

    async with aiohttp.ClientSession() as http:
        with Server(CONFIG, tmp_path, rigged.command(RETRY_SECONDS=0.2)) as server:
            preview = partial(call, http, await server.ready(), "/preview")
            for headers in ({}, {"Authorization": "Bearer wrong"}):
                assert (await preview({"url": slow}, headers)).status == 401
            assert origin.paths == []

            assert (await preview({"url": slow}))[:2] == (504, "timeout")
            gates["/slow.jpg"].set()
            (document,) = await until(lambda: server.documents(slow))
            by_proxy = {"Authorization": "Bearer correct-horse", "Via": "1.1 proxy"}
            assert await preview({"url": slow}, by_proxy) == (200, "remembered", document)

            await preview({"url": failing})
            await until(lambda: server.documents(failing))
            origin.picture("/failing.jpg")
            await until(lambda: server.documents(failing)[1:])
            assert [each["image_status"] for each in server.documents(failing)] == ["failed", "ok"]

            async def bug():
                reply = await preview({"url": f"{origin.url}/bug", "content_type": "text/plain"})
                return reply.status != 504 and reply

            assert (await until(bug))[:2] == (500, "bug")

            waiting = asyncio.create_task(preview({"url": last}))
            await until(lambda: "/last.jpg" in origin.paths)
            server.process.terminate()
            await until(lambda: server.logged("stopping"))
            gates["/last.jpg"].set()
            await waiting
            assert await server.exited() == 0

    exported = parsed(run(tmp_path, "export", "--work-dir", server.work_dir).stdout)
    assert {each["url"]: each for each in exported} == {
        url: server.documents(url)[-1] for url in (slow, failing, last)
    }
    assert "correct-horse" not in server.output()


async def test_a_bug_in_one_retry_does_not_end_it(tmp_path, origin, monkeypatch, caplog):
    async def retry(*_):
        raise ZeroDivisionError

    monkeypatch.setattr(backoff, "TEMPORARY_DELAYS_MS", (1,))
    monkeypatch.setattr(Pipeline, "retry", retry)
    body = f"<meta property=og:image content={origin.serve('/a.jpg', status=500)}>"
    event = decode(json.dumps({"url": origin.url, "body": body}).encode(), times.now_ms())
    with contextlib.closing(Table(tmp_path)) as table:
        opening = Runner.open(config(), tmp_path, table, AsyncMock(), ("failed",), patient=True)
        async with opening as runner:
            await runner.submit(event, lambda: None)
            await until(lambda: "a retry set off a bug" in caplog.text)
        assert table.get(event.id).retry  # for the next start


async def test_a_document_that_cannot_be_printed_is_not_remembered(tmp_path):
    (tmp_path / "config.yaml").write_text("{web: {port: 0}, limits: {processes: 1}}")
    with started(tmp_path, "serve", "-c", "config.yaml") as process:
        process.stdout.close()
        address = json.loads(await asyncio.to_thread(process.stderr.readline))["address"]
        event = {"url": "https://site.example/", "body": "<title>Lost</title>"}
        async with aiohttp.request("POST", f"{address}/preview", json=event) as response:
            assert response.status == 503
        assert await asyncio.to_thread(process.wait, 60) == 3
        assert re.search(
            r"^pagecover: cannot write to standard output", process.stderr.read(), re.M
        )
    assert run(tmp_path, "export", "--work-dir", ".pagecover").stdout == ""
