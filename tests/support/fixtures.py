"""Fixtures that tests of every area use."""

import contextlib
import json

import pytest

from pagecover import times, urls
from pagecover.config.load import parse_config
from pagecover.events.page import decode
from pagecover.pipeline import Job, Pipeline
from pagecover.pipeline.turns import Turn
from pagecover.record import from_row, to_row
from tests.support.origin import Origin

LOOPBACK = {"allowNetworks": ["127.0.0.1/32"]}


def config(**sections):
    """Settings under which the `origin` fixture may be contacted."""
    return parse_config(sections | {"fetch": LOOPBACK | sections.get("fetch", {})})


@pytest.fixture
def origin():
    with contextlib.closing(Origin()) as server:
        yield server


class Caller:
    """The least that can call a pipeline: a dict of stored rows."""

    def __init__(self, pipeline, rows):
        self.pipeline, self.rows = pipeline, rows

    def record(self, url):
        row = self.rows.get(urls.page_id(url))
        return row and from_row(row)

    async def result(self, repeat=False, **event):
        page = decode(json.dumps({"content_type": "text/html"} | event).encode(), times.now_ms())
        step = await self.pipeline.read(page, self.record(page.url), repeat=repeat)
        if isinstance(step, Job):
            step = await self.pipeline.finish(step, Turn())
        return self._kept(step)

    async def refresh(self, url):
        """The document, if there is one."""
        job = await self.pipeline.retry(self.record(url))
        return self._kept(await self.pipeline.finish(job)).outcome

    def _kept(self, result):
        if result.record:
            self.rows[urls.page_id(result.record.url or result.outcome.url)] = to_row(result.record)
        return result

    async def visit(self, **event):
        return (await self.result(**event)).outcome


@pytest.fixture
async def start(tmp_path):
    """`await start(featuredImage=...)` gives a `Caller`. All those of a test share their rows."""
    rows = {}
    async with contextlib.AsyncExitStack() as opened:

        async def start(**sections):
            pipeline = Pipeline.open(config(**sections), tmp_path, prefix="test")
            return Caller(await opened.enter_async_context(pipeline), rows)

        yield start
