"""What every mode works with: its options, a scratch folder, an origin and pages for it."""

import base64
import itertools
import secrets
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import orjson

from benchmarks.web import origin as origins
from benchmarks.web.pages import TOKEN, Shape, article
from benchmarks.web.pictures import Picture

FIRST_VISIT = datetime(2024, 3, 1, tzinfo=UTC)
LOOPBACK = {"fetch": {"allowNetworks": ["127.0.0.0/8"]}}
ORIGIN_MS = 20
PATIENCE = 900  # seconds, for any one run
USUAL = Shape()


def event(page, hours=0):
    """A fetch of the page, some hours after the first. No two have the same bytes."""
    fetch = {"url": page.url, "fetched_at": FIRST_VISIT + timedelta(hours=hours)}
    if page.pdf:
        body = base64.b64encode(page.pdf).decode()
        return orjson.dumps(fetch | {"content_type": "application/pdf", "body_base64": body})
    body = page.html.replace(TOKEN, secrets.token_hex(16))
    return orjson.dumps(fetch | {"content_type": "text/html; charset=utf-8", "body": body})


@dataclass
class Bench:
    rounds: int
    scale: float
    corpus: Path | None
    scratch: Path
    origin: origins.Origin | None = None
    _folders: itertools.count = field(default_factory=itertools.count)

    @asynccontextmanager
    async def served(self, delay_ms=ORIGIN_MS):
        """A copy, with an origin that takes this long to answer."""
        async with origins.serve(self.folder(), delay_ms) as origin:
            yield replace(self, origin=origin)

    def folder(self):
        folder = self.scratch / str(next(self._folders))
        folder.mkdir()
        return folder

    def count(self, at_full_size):
        return max(2, round(at_full_size * self.scale))

    def pages(self, count, shape=USUAL, first=0):
        """Their pictures are drawn now, so that no run waits for that."""
        numbers = range(first, first + count)
        pages = [article(number, self.origin.site(number), shape) for number in numbers]
        with ThreadPoolExecutor(2) as threads:
            list(threads.map(Picture.file, {each for page in pages for each in page.pictures}))
        return pages

    def after_warm_up(self, count, shape):
        """Pages, and how many of them only warm up: one of their kind, then light ones.

        Heavy pages are too slow to warm up with, yet it takes many to start every process.
        """
        own, *rest = self.pages(1 + count, shape)
        light = self.pages(30, Shape(20, (320, 240), "jpeg"), first=1 + count)
        return [own, *light, *rest], 1 + len(light)
