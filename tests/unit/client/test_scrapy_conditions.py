"""The Scrapy add-on's conditional requests, with no crawl."""

import pytest
from scrapy import Request, Spider
from scrapy.crawler import Crawler

from pagecover import scrapy
from pagecover.client.recrawl import RecrawlClient
from pagecover.recrawl.advice import Advice

OLD, NEW = "https://a.example/old", "https://a.example/new"


@pytest.mark.parametrize(("final_url", "sent"), [(None, [True, False]), (NEW, [False, True])])
async def test_validators_go_only_to_their_own_file(monkeypatch, final_url, sent):
    async def ask(_self, question):
        blank = {"id": "", "rule": "", "next_due_at": None, "last_modified": None}
        return Advice(url=question.url, due=True, etag='"1"', final_url=final_url, **blank)

    monkeypatch.setattr(RecrawlClient, "ask", ask)
    monkeypatch.setattr(scrapy, "is_asyncio_available", lambda: True)
    middleware = scrapy.Middleware(Crawler(Spider))
    await middleware.process_request(first := Request(OLD))
    second = first.replace(url=NEW, meta=first.meta | {"redirect_urls": [OLD]})
    await middleware.process_request(second)
    assert ["If-None-Match" in each.headers for each in (first, second)] == sent
