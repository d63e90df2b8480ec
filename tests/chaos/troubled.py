"""Pages whose pictures fail, wait or are their site's. Each is published once, and must heal."""

import asyncio
import itertools
import time
from datetime import datetime

from aiohttp import web

from tests.support.site import Site
from tests.support.workers import until

RETRY_SECONDS = 4
# Apart from the crawl's hosts, whose pages must never lack their picture.
FIRST_ADDRESS, HOSTS = 101, 3
_FAILING, _PAUSING, _CROWDED = range(HOSTS)
_FAILURE_SECONDS, _PAUSE_SECONDS, _PAUSE_EVERY = 10, 8, 30
_CROWD, _CROWD_SECONDS = 2400, 5
_PAGES_A_SITE = 3


class TroubledSite(Site):
    """One host fails each picture at first, one keeps asking for a pause, and one can be slow."""

    def __init__(self):
        super().__init__((0, 0.1))
        self.calm = self.slow = False
        self._first_asked, self._requests = {}, itertools.count(1)

    async def picture(self, request):
        kind, _, number = request.match_info["path"].partition("-")
        since = self._first_asked.setdefault(request.path, time.monotonic())
        if not self.calm and kind == "failing" and time.monotonic() < since + _FAILURE_SECONDS:
            return web.Response(status=(503, 403, 404)[int(number) % 3])
        if not self.calm and kind == "pausing" and next(self._requests) % _PAUSE_EVERY == 0:
            return web.Response(status=429, headers={"Retry-After": str(_PAUSE_SECONDS)})
        if self.slow and kind == "crowd":
            await asyncio.sleep(_CROWD_SECONDS)
        return await super().picture(request)


class Troubled:
    def __init__(self, topics, site):
        self.topics, self.site = topics, site
        self.pictures = {}  # the right one, by page
        self._numbers = itertools.count()
        self._carded, self._sites = 0, {}  # the pages that declare a card, by site

    async def run(self, rate):
        while not self.site.calm:
            for kind, host in (("failing", _FAILING), ("pausing", _PAUSING)):
                await self._publish(f"{kind}-{next(self._numbers)}", host)
            await self._publish_with_card(next(self._numbers))
            await asyncio.sleep(2 / rate)

    async def crowd(self):
        """Fill the workers with pages of the slow host."""
        self.site.slow = True
        for _ in range(_CROWD):
            await self._publish(f"crowd-{next(self._numbers)}", _CROWDED)

    def documents(self):
        return [each for each in self.topics.outcomes if is_troubled(each) and "change" in each]

    def wrong(self):
        """The pages that lack their picture in an index which passes over `unchanged`."""
        index = {}
        for document in sorted(self.documents(), key=_order):
            if document["change"] != "unchanged":
                index[document["url"]] = (document["image"] or {}).get("url")
        carded = [url for urls in self._sites.values() if urls[1:] for url in urls]
        right = self.pictures | dict.fromkeys(carded)
        return [url for url, picture in right.items() if index.get(url, "") != picture]

    async def healed(self):
        """End the trouble, and give the workers time to finish."""
        self.site.calm = True
        deadline = time.monotonic() + 180
        while self.wrong() and time.monotonic() < deadline:  # noqa: ASYNC110
            await asyncio.sleep(1)

    async def _publish_with_card(self, number):
        """Each small site declares one card. Its first page gets that, and must be corrected."""
        self._carded += 1
        name, card = f"carded-{number}", f"{self.site.urls[_CROWDED]}/card.png"
        event = self.site.page(name, host=_CROWDED, troubled=True)
        head = f'<title>{name.replace("-", "")}</title><meta property="og:image" content="{card}">'
        url = f"http://site-{self._carded // _PAGES_A_SITE}.invalid/{name}"
        self._sites.setdefault(url.rpartition("/")[0], []).append(url)
        await self.topics.publish(event | {"url": url, "body": head + "<p>Some words."})

    async def _publish(self, name, host):
        event = self.site.page(name, host=host, troubled=True)
        self.pictures[event["url"]] = f"{self.site.urls[host]}/{name}.png"
        await self.topics.publish(event)


async def lose_disks_with_parked_pages(scene):
    async def parked():
        return sum([await each.metric("pagecover_parked_total") for each in scene.workers[:2]])

    async def many_parked():
        return await parked() > before + 200

    before = await parked()
    await scene.troubled.crowd()
    await until(many_parked, 300, "pages to be parked")
    for worker in scene.workers[:2]:
        worker.kill(lose_disk=True)
    scene.troubled.site.slow = False
    for worker in scene.workers[:2]:
        worker.start()


def is_troubled(outcome):
    return "troubled" in outcome["metadata"]


def _order(document):
    return datetime.fromisoformat(document["fetched_at"]), document["revision"]
