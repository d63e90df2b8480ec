"""`enrich` beside slow, paused and failing hosts."""

import asyncio
import contextlib
import json
import threading

import pytest
from aiohttp import web

from tests.support import commands
from tests.support.origin import Origin
from tests.support.pictures import picture


@pytest.fixture
def other():
    with contextlib.closing(Origin("127.0.0.2")) as server:
        yield server


def page(name, image, **fields):
    return commands.event(name, body=f"<meta property=og:image content={image}>", **fields)


def arguments(directory, events, **settings):
    settings["fetch"] = {"allowNetworks": ["127.0.0.0/8"]} | settings.get("fetch", {})
    (directory / "settings.json").write_text(json.dumps(settings))
    (directory / "pages.jsonl").write_text("".join(events))
    return "enrich", "pages.jsonl", "-c", "settings.json"


def held(origin):
    """Every picture of this origin waits until the returned event is set."""
    released = threading.Event()

    async def answer(request):
        while not released.is_set():  # noqa: ASYNC110
            await asyncio.sleep(0.02)
        return web.Response(body=picture(seed=request.path))

    origin.fallback = answer
    return released


def until_healthy(process):
    documents = []
    while not documents or not documents[-1]["url"].endswith("/healthy"):
        documents.append(json.loads(process.stdout.readline()))
    return documents


def test_a_slow_hosts_pages_are_parked_and_then_finished(tmp_path, origin, other):
    released = held(other)
    events = [page(n, f"{other.url}/{n}.jpg") for n in range(40)]
    events.append(page("healthy", origin.picture("/a.jpg")))
    settings = {"limits": {"pagesInFlight": 10}, "fetch": {"connectionsPerHost": 2}}
    with commands.started(
        tmp_path, *arguments(tmp_path, events, **settings), env=commands.CLEAN
    ) as run:
        *parked, healthy = until_healthy(run)
        released.set()
        rest, summary = commands.parsed(run.stdout.read()), run.stderr.read()
        assert run.wait() == 0
    assert (healthy["image_status"], len(parked) >= 30) == ("ok", True)
    assert {(each["change"], each["image_status"]) for each in parked} == {("new", "failed")}
    latest = {each["url"]: each["image_status"] for each in parked + rest}
    assert list(latest.values()) == ["ok"] * 40
    assert sorted(other.paths) == sorted(f"/{n}.jpg" for n in range(40))
    assert "41 pages" in summary and "41 ok" in summary and "waited for a host" in summary


def test_queued_events_of_one_url_do_not_hold_the_input(tmp_path, origin, other):
    released, at = held(other), "2024-03-{:02}T12:00:00Z".format
    events = [
        page(0, f"{other.url}/a.jpg", fetched_at=at(day), pad="x" * 5000) for day in range(1, 21)
    ]
    events.append(page("healthy", origin.picture("/a.jpg")))
    call = arguments(tmp_path, events, limits={"bytesInFlight": 20_000})
    with commands.started(tmp_path, *call, env=commands.CLEAN) as run:
        until_healthy(run)
        released.set()
        last = commands.parsed(run.stdout.read())[-1]
    assert (last["fetched_at"], last["image_status"], other.paths) == (at(20), "ok", ["/a.jpg"])


def test_nor_do_they_when_each_is_only_a_little_slow(tmp_path, origin, other):
    async def answer(request):
        await asyncio.sleep(1)
        return web.Response(body=picture(seed=request.path))

    other.fallback, at = answer, "2024-03-{:02}T12:00:00Z".format
    events = [
        page(0, f"{other.url}/{day}.jpg", fetched_at=at(day), pad="x" * 5000)
        for day in range(1, 29)
    ]
    events.append(page("healthy", origin.picture("/a.jpg")))
    call = arguments(tmp_path, events, limits={"bytesInFlight": 20_000})
    with commands.started(tmp_path, *call, env=commands.CLEAN) as run:
        assert "kept" in {each["image_status"] for each in until_healthy(run)}


def test_parked_pages_outlast_a_kill(tmp_path, origin, other):
    released = held(other)
    events = [page(n, f"{other.url}/{n}.jpg") for n in range(5)]
    events.append(page("healthy", origin.picture("/a.jpg")))
    call = arguments(tmp_path, events, limits={"pagesInFlight": 5})
    with commands.started(tmp_path, *call, env=commands.CLEAN) as run:
        *parked, _ = until_healthy(run)
    released.set()
    done = commands.run(tmp_path, *arguments(tmp_path, [commands.event("x")]), env=commands.CLEAN)
    healed = {each["url"] for each in commands.parsed(done.stdout) if each["image"]}
    assert healed >= {each["url"] for each in parked} != set()


def test_a_long_pause_is_left_for_later_and_the_summary_gives_the_causes(tmp_path, origin, other):
    other.serve("/0.jpg", status=429, headers={"Retry-After": "3000"})
    events = [page(n, f"{other.url}/{n}.jpg") for n in range(3)]
    events += [page("missing", f"{origin.url}/a.jpg")]
    events += [commands.event("wall", headers={"cf-mitigated": "challenge"})]
    done = commands.run(
        tmp_path, *arguments(tmp_path, events, limits={"pagesInFlight": 1}), env=commands.CLEAN
    )
    documents = commands.parsed(done.stdout)
    assert [each["image_status"] for each in documents] == ["failed"] * 3 + ["none"]
    assert (all(each["image_retry_at"] for each in documents), other.paths) == (True, ["/0.jpg"])
    assert [
        cause in done.stderr for cause in ("1 status 429", "1 status 404", "1 bot challenge")
    ] == [True] * 3
