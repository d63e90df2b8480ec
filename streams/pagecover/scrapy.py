"""A Scrapy add-on: it publishes responses, and drops requests that are not due.

docs/events.md lists its settings and its request meta keys.
"""

import logging
import re
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError
from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider, IgnoreRequest
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK
from scrapy.settings import BaseSettings
from scrapy.spiders import CrawlSpider
from scrapy.utils.asyncio import is_asyncio_available

from pagecover.client.producer import Producer
from pagecover.client.recrawl import PATIENCE_SECONDS, RecrawlClient
from pagecover.config.load import load_config
from pagecover.errors import BadEvent, ConfigError, PagecoverError, Unavailable
from pagecover.events.page import USED_HEADERS
from pagecover.recrawl.advice import Question
from pagecover.urls import absolute, shown

# It sees a response once retries, redirects and decompression are done with it.
_PLACE = 540
# Feeds, sitemaps and API answers lead to pages. Were they remembered, they would be dropped.
_NOT_A_PAGE = re.compile(r"[^;]*(?<!xhtml\+)(xml|json|gzip)\s*(;|$)", re.IGNORECASE)
# How many of `redirect_urls` belong to an earlier request, whose meta the spider copied.
_OLD_HOPS = "_pagecover_old_hops"
# The headers that make a request conditional, with the one URL that they hold for.
_CONDITIONS = "_pagecover_conditions"

log = logging.getLogger(__name__)


class Addon:
    def update_settings(self, settings: BaseSettings) -> None:
        settings.setdefault_in_component_priority_dict("DOWNLOADER_MIDDLEWARES", Middleware, _PLACE)
        # Under Scrapy's default level it logs whole pages.
        logging.getLogger("aiokafka").setLevel(logging.CRITICAL)


class Middleware:
    def __init__(self, crawler: Crawler) -> None:
        settings = crawler.settings
        if not is_asyncio_available():
            raise ConfigError("TWISTED_REACTOR: pagecover needs Scrapy's default asyncio reactor")
        config = load_config([Path(file) for file in _several(settings.get("PAGECOVER_CONFIG"))])
        patience = settings.getfloat("PAGECOVER_CHECK_SECONDS", PATIENCE_SECONDS)
        self._crawler = crawler
        self._hubs = [re.compile(each) for each in _several(settings.get("PAGECOVER_ALWAYS_FETCH"))]
        self._producer = Producer(config)
        self._recrawl = RecrawlClient(config.web, settings.get("PAGECOVER_CHECK_WITH"), patience)
        self._opened = AsyncExitStack()
        crawler.signals.connect(self._open, signals.spider_opened)
        crawler.signals.connect(self._close, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_request(self, request: Request) -> None:
        if not _redirects(request):
            request.meta.pop(_CONDITIONS, None)  # the spider may have copied another's meta
            if _is_for_a_page(request) and self._may_drop(request):
                await self._check(request)
        url, conditions = request.meta.get(_CONDITIONS, (None, {}))
        for name, value in conditions.items():
            if absolute(request.url) == url:
                request.headers.setdefault(name, value)
            else:  # Scrapy copies headers from one hop of a redirect to the next
                request.headers.pop(name, None)

    async def _check(self, request: Request) -> None:
        try:
            question = Question(url=request.url, sitemap=_fields(request).get("sitemap"))
            advice = await self._recrawl.ask(question)
        except ValidationError:
            advice = None  # publishing its response will say what is wrong
        except ConfigError as error:
            raise _stop(error) from None
        if not advice:
            self._count("unchecked")
        elif not advice.due:
            self._count("not_due")
            raise IgnoreRequest(f"not due, by {advice.rule}")
        elif not self._crawler.settings.getbool("HTTPCACHE_ENABLED"):  # it would keep the 304
            url = absolute(advice.final_url or request.url)
            request.meta[_CONDITIONS] = url, advice.validators.conditions()

    async def process_response(self, request: Request, response: Response) -> Response:
        if _is_for_a_page(request) and request.meta.get(
            "pagecover_publish", not _NOT_A_PAGE.match(_header(response, "content-type") or "")
        ):
            try:
                await self._producer.send(_event(request, response))
            except BadEvent as error:
                log.error("pagecover cannot publish %s: %s", shown(response.url), error)
                self._count("refused")
            except Unavailable as error:
                raise _stop(error) from None
        request.meta[_OLD_HOPS] = len(request.meta.get("redirect_urls", ()))
        return response

    def _may_drop(self, request: Request) -> bool:
        """Not a page that the crawl needs for its links: neither a drop nor a 304 has any."""
        meta, spider = request.meta, self._crawler.spider
        only_followed = (
            isinstance(spider, CrawlSpider)
            and "rule" in meta
            and not spider.rules[meta["rule"]].callback
        )
        hub = only_followed or any(pattern.search(request.url) for pattern in self._hubs)
        usual = not (hub or meta.get("is_start_request") or _fields(request).get("force"))
        return bool(meta.get("pagecover_check", usual))

    async def _open(self) -> None:
        try:
            await self._opened.enter_async_context(self._recrawl)
            await self._opened.enter_async_context(self._producer)
        except PagecoverError as error:
            raise _stop(error) from None
        self._opened.push_async_callback(self._flush)

    async def _flush(self) -> None:
        try:
            await self._producer.flush()
        finally:
            self._count("published", self._producer.acked)

    async def _close(self) -> None:
        try:
            await self._opened.aclose()
        except Unavailable as error:
            log.error("pagecover: %s", error)

    def _count(self, name: str, amount: int = 1) -> None:
        assert self._crawler.stats
        self._crawler.stats.inc_value(f"pagecover/{name}", amount)


def _stop(error: PagecoverError) -> CloseSpider:
    log.error("pagecover: %s", error)
    return CloseSpider("pagecover_failed", error=True)


def _several(setting: Any) -> list[Any]:
    """Scrapy's `getlist` would cut a pattern or a path at its commas."""
    return list(setting) if isinstance(setting, list | tuple) else [setting] if setting else []


def _is_for_a_page(request: Request) -> bool:
    """Not robots.txt, a media pipeline's file, a form, or a `SitemapSpider`'s sitemap."""
    return (
        request.method == "GET"
        and request.url.startswith(("http://", "https://"))
        and request.callback is not NO_CALLBACK
        and getattr(request.callback, "__name__", "") != "_parse_sitemap"
    )


def _redirects(request: Request) -> list[str]:
    return list(request.meta.get("redirect_urls", ())[request.meta.get(_OLD_HOPS, 0) :])


def _fields(request: Request) -> dict[str, Any]:
    return dict(request.meta.get("pagecover") or {})


def _header(response: Response, name: str) -> str | None:
    value = response.headers.get(name)
    return value.decode(errors="replace") if value else None


def _event(request: Request, response: Response) -> dict[str, Any]:
    return {
        "url": next(iter(_redirects(request)), request.url),
        "final_url": response.url,
        "fetched_at": _header(response, "date") if "cached" in response.flags else None,
        "status": response.status,
        "headers": {
            name: [value.decode(errors="replace") for value in response.headers.getlist(name)]
            for name in USED_HEADERS
        },
        "body_base64": response.body if 200 <= response.status < 300 else None,
    } | _fields(request)
