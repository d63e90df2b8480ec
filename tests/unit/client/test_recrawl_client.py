"""Asking what is due, of a server that answers as a worker may."""

import asyncio

import pytest
from aiohttp import web

from infra.stack import free_port
from pagecover import ConfigError, Unavailable
from pagecover.client import recrawl
from pagecover.client.recrawl import RecrawlClient, worker_url
from pagecover.config.web import WebSettings
from pagecover.recrawl.advice import Question

QUESTIONS = [Question(url=f"http://site.test/{n}") for n in range(5)]
URLS = [question.url for question in QUESTIONS]
UNKNOWN = {"id": "", "rule": "new", "next_due_at": None, "etag": None, "last_modified": None}


def serve(origin, *statuses):
    """Each status once, and then advice."""
    statuses = list(statuses)

    async def check(request):
        if statuses:
            return web.Response(status=statuses.pop(0))
        asked = (await request.json())["urls"]
        return web.json_response({"results": [q | UNKNOWN | {"due": True} for q in asked]})

    origin.handle("/recrawl/check", check)
    return statuses


async def test_overlapping_questions_share_requests_that_carry_the_token(origin, monkeypatch):
    monkeypatch.setattr(recrawl, "BATCH", 3)
    serve(origin)
    async with RecrawlClient(WebSettings(token="hush"), origin.url) as asking:
        answers = await asyncio.gather(*map(asking.ask, QUESTIONS))
    assert [advice.url for advice in answers] == URLS
    assert [seen.headers["Authorization"] for seen in origin.seen] == ["Bearer hush"] * 2


async def test_a_rebalance_is_waited_out(origin):
    serve(origin, 503, 503)
    async with RecrawlClient(WebSettings(), origin.url) as asking:
        assert [advice.url for advice in await asking.check(QUESTIONS)] == URLS


async def test_an_outage_costs_one_wait_and_one_warning(origin, monkeypatch, caplog):
    statuses = serve(origin, *[503] * 100)
    async with RecrawlClient(WebSettings(), origin.url, patience=0.3) as asking:
        assert await asking.ask(QUESTIONS[0]) is None
        origin.seen.clear()
        assert await asking.ask(QUESTIONS[0]) is None
        assert len(origin.seen) == 0
        monkeypatch.setattr(recrawl, "_REST_SECONDS", 0)
        assert await asking.ask(QUESTIONS[0]) is None
        assert len(origin.seen) == 1
        statuses.clear()
        assert (await asking.ask(QUESTIONS[0])).due
    assert caplog.text.count("fetching every URL") == 1


async def test_a_wrong_token_is_not_passed_over(origin):
    serve(origin, 401)
    async with RecrawlClient(WebSettings(), origin.url) as asking:
        with pytest.raises(ConfigError, match=r"web\.token"):
            await asking.ask(QUESTIONS[0])


async def test_a_wrong_address_is_named_at_once(origin):
    for url, cause in [
        (origin.url, "status 404"),
        (f"http://127.0.0.1:{free_port()}", "no worker"),
    ]:
        async with RecrawlClient(WebSettings(), url) as asking:
            with pytest.raises(Unavailable, match=cause):
                await asking.check(QUESTIONS)
    with pytest.raises(ConfigError, match="must be like"):
        RecrawlClient(WebSettings(), "worker:6066")


@pytest.mark.parametrize(
    ("settings", "url"),
    [
        ({}, "http://127.0.0.1:6066"),
        ({"host": "0.0.0.0", "port": 1}, "http://127.0.0.1:1"),
        ({"host": "::"}, "http://[::1]:6066"),
        ({"advertisedUrl": "https://worker.test"}, "https://worker.test"),
    ],
)
def test_the_default_address_comes_from_the_web_settings(settings, url):
    assert worker_url(WebSettings.model_validate(settings)) == url
