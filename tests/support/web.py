"""A worker's HTTP side without Kafka, and a browser to look at it with."""

import contextlib
import tempfile
from pathlib import Path

import aiohttp
import pytest
from playwright.async_api import async_playwright

from pagecover import urls, web
from pagecover.batch.journal import FileJournal
from pagecover.batch.table import Table
from pagecover.errors import Unavailable
from pagecover.table.listing import LISTING
from tests.support.fixtures import config

_QUIET = "--disable-gpu --disable-quic --no-first-run --disable-background-networking"
_QUIET += " --disable-component-update --disable-sync"


class View:
    """A `WorkerView` of a real pipeline. `owners` maps a word in a URL to another worker."""

    uses_kafka = True

    def __init__(self, settings, host, table):
        self.table, self.journal = table, FileJournal(table.work_dir)
        self.config, self.pipeline, self._host = settings, host.pipeline, host
        self.url = web.advertised_url(settings.web)
        self.owners, self.serving, self.failure = {}, True, None
        self.announce = None

    def trouble(self):
        return self.failure

    def ready(self):
        return self.serving

    def lag(self):
        return 1234

    def owner(self, url):
        if not self.serving:
            raise Unavailable("this worker is rebalancing")
        return next((owner for word, owner in self.owners.items() if word in url), None)

    def record(self, url):
        assert self.owner(url) is None
        return self._host.record(url)

    def stores(self):
        self.owner("")
        return [self.table.rows]

    def peers(self):
        return list(self.owners.values())

    def subscribe(self, callback):
        self.announce = callback

    async def visit(self, **event):
        outcome = await self._host.visit(**event)
        if record := self._host.record(event["url"]):
            self.table.put(urls.page_id(event["url"]), record)
        self.announce(outcome)
        return outcome


@pytest.fixture
async def serve(start, tmp_path):
    """`await serve(web=...)` gives a `View` that answers at its `url`."""
    async with contextlib.AsyncExitStack() as opened:

        async def serve(**sections):
            sections["web"] = {"port": 0} | sections.get("web", {})
            sections.setdefault("featuredImage", {"storages": ["INLINE"]})
            table = Table(Path(tempfile.mkdtemp(dir=tmp_path)))
            opened.callback(table.close)
            await table.build(LISTING)
            view = View(config(**sections), await start(**sections), table)
            await opened.enter_async_context(web.serve(view))
            return view

        yield serve


@pytest.fixture
async def http():
    async with aiohttp.ClientSession() as session:
        yield session


@contextlib.asynccontextmanager
async def browse(chromium, **options):
    """A tab. Its `asked` lists every URL requested, and its `faults` the errors in its console."""
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium, args=_QUIET.split())
        tab = await browser.new_page(**options)
        tab.asked, tab.faults = [], []

        def note(message):
            if message.type == "error" and "status of 4" not in message.text:
                tab.faults.append(message.text)

        tab.on("request", lambda request: tab.asked.append(request.url))
        tab.on("console", note)
        tab.on("pageerror", lambda error: tab.faults.append(str(error)))
        yield tab
        await browser.close()
