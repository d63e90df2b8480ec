"""Whatever happens to a site, an index that is fed only by documents ends up right.

For more seeds: SEEDS=500 pytest tests/unit/pipeline/test_index_stays_right.py
"""

import contextlib
import os
import random
from dataclasses import dataclass
from functools import partial

from aiohttp import web

from pagecover.batch import run
from pagecover.batch.table import Table
from pagecover.inputs.reader import read
from pagecover.inputs.remembered import due_entries
from pagecover.inputs.sources import Sources, Tally
from pagecover.record import retry_in
from pagecover.record.filter import Filter
from tests.support.fixtures import config
from tests.support.pictures import picture
from tests.support.site import DAILY, HOUR_MS
from tests.support.upkeep import OpenWorkDir, command, index_of, keys

FIRST, SEEDS, STEPS = int(os.environ.get("FIRST", 0)), int(os.environ.get("SEEDS", 8)), 40
SIDES = (20, 30)  # of the rendition, under each of the settings
WORDS = ["ferry", "harbour", "orchard", "glacier", "violin", "lantern", "meadow", "comet"]
WALL = "<title>Just a moment...</title><p>Checking your browser before accessing the site."


@dataclass
class Page:
    title: str
    picture: str | None
    moved_to: str | None = None
    trouble: str | None = None


class World:
    """A site, what its owner has asked of pagecover, and the steps that change either."""

    def __init__(self, seed, origin, clock, collections):
        self.chance, self.origin, self.clock = random.Random(seed), origin, clock
        self.collections, self.side = collections, SIDES[0]
        self.names = [f"{origin.url}/{seed}/{name}" for name in "abc"]
        self.pages, self.widths, self.failing = {}, {}, {}
        self.pins, self.blocked = {}, set()
        origin.fallback = self.answer
        for url in self.names:
            self.pages[url] = Page(self.title(), self.new_picture(url))

    @property
    def collection(self):
        return self.collections[self.side]

    def title(self):
        return " ".join(self.chance.sample(WORDS, 4))

    def new_picture(self, url):
        """Its width tells its bytes, so some pictures share their objects."""
        address = f"{url}-{self.chance.randrange(3)}.jpg"
        self.widths.setdefault(address, 200 + self.chance.randrange(4))
        return address

    async def answer(self, request):
        url, headers = self.origin.url + request.path, {}
        page = self.pages.get(url)
        if url in self.widths and url not in self.failing:
            body, kind = picture(self.widths[url], 200, seed=self.widths[url]), "image/jpeg"
        elif not page:
            return web.Response(status=self.failing.get(url, 404))
        elif page.trouble:
            status = 200 if page.trouble == "wall" else 500
            return web.Response(text=WALL, content_type="text/html", status=status)
        elif page.moved_to:
            return web.Response(status=301, headers={"Location": page.moved_to})
        else:
            head = f'<meta property="og:image" content="{page.picture}">' * bool(page.picture)
            body, kind = f"<title>{page.title}</title>{head}<p>A story.".encode(), "text/html"
        headers["ETag"] = f'"{hash(body)}"'
        if request.headers.get("If-None-Match") == headers["ETag"]:
            return web.Response(status=304)
        return web.Response(body=body, content_type=kind, headers=headers)

    async def edit(self, url):
        self.pages[url] = Page(
            self.title(), self.chance.choice([None, *[self.new_picture(url)] * 3])
        )

    async def replace_picture(self, url):
        self.widths[self.new_picture(url)] = 200 + self.chance.randrange(4)

    async def delete(self, url):
        self.pages.pop(url, None)

    async def move(self, url):
        if (page := self.pages.get(url)) and not page.moved_to:
            self.pages[f"{url}-new"] = page
            self.pages[url] = Page("", None, moved_to=f"{url}-new")

    async def page_trouble(self, url):
        if page := self.pages.get(url):
            page.trouble = None if page.trouble else self.chance.choice(["wall", "outage"])

    async def picture_trouble(self, url):
        address = self.new_picture(url)
        if not self.failing.pop(address, None):
            self.failing[address] = self.chance.choice([403, 404, 500])

    async def change_settings(self, _):
        self.side = self.chance.choice(SIDES)

    async def pin(self, url):
        address = self.chance.choice([None, self.new_picture(url), self.new_picture(url)])
        if not (await command(self.collection, "pin", url, image_url=address)).counts.refused:
            self.pins[url] = address

    async def unpin(self, url):
        await command(self.collection, "unpin", url)
        self.pins.pop(url, None)

    async def forget(self, url):
        block = self.chance.random() < 0.3
        await command(self.collection, "forget", url, block=block)
        self.pins.pop(url, None)
        self.blocked |= {url} if block else set()

    async def unblock(self, url):
        await command(self.collection, "unblock", url)
        self.blocked.discard(url)

    async def report_a_move(self, url):
        """As a crawler does that follows no redirect."""
        if (page := self.pages.get(url)) and page.moved_to:
            await self.collection.ask({"url": url, "status": 301, "final_url": page.moved_to})

    async def retry(self, _):
        """As a worker does, by the clock."""
        self.clock.reach(self.clock() + self.chance.choice([1, 100]) * HOUR_MS)
        for key, row in list(self.collection.table.rows):
            if (owed := retry_in(row)) and owed.at_ms <= self.clock():
                await self.collection.runner._resume(0, key)

    async def refresh(self, _):
        await command(self.collection, "refresh")

    async def crawl(self, _, hours=None):
        """As `enrich --sitemap --due` does. The sitemap lists no deleted or moved page."""
        hours = hours or self.chance.choice([1, 25, 25, 200])
        self.clock.reach(self.clock() + hours * HOUR_MS)
        runner, settings, tally = self.collection.runner, self.collection.config, Tally()
        listed = [url for url, page in self.pages.items() if not page.moved_to]
        sources, advise = Sources(listed, due=Filter()), run._advise
        due = due_entries(runner.table.scan(), Filter(), settings, tally)
        robots = runner.pipeline.resources.robots
        await runner.feed(
            read(sources, settings, tally, partial(advise, runner, sources), robots, due)
        )

    async def check_the_index(self):
        documents = [each for each in self.collection.outcomes if "change" in each]
        index = index_of(documents)
        assert index == index_of((await command(self.collection, "export")).documents)
        told = index_of([each for each in documents if each["change"] != "unchanged"])
        assert {u: stored(d) for u, d in told.items()} == {u: stored(d) for u, d in index.items()}
        for url, document in index.items():
            assert url not in self.blocked and set(document["title"].split()) <= set(WORDS)
            assert all([await self.collection.has(key) for key in keys(document)])
        return index

    async def check_against_the_site(self):
        self.failing.clear()
        for page in self.pages.values():
            page.trouble = None
        await self.crawl(None, hours=8 * 24)  # past `maxAge`
        index, expected = await self.check_the_index(), {}
        for url, listed in self.pages.items():
            page = self.pages.get(listed.moved_to, listed)
            if url not in self.blocked and (url in index or not listed.moved_to):
                address = self.pins.get(url, page.picture)
                looks = address and (address, self.widths[address], self.side)
                expected[url] = page.title, listed.moved_to, looks
        assert {url: seen(document) for url, document in index.items()} == expected


def stored(document):
    """What a consumer must be told of with a `new` or an `updated`."""
    return seen(document), keys(document)


def seen(document):
    image = document["image"]
    looks = image and (image["url"], image["width"], image["renditions"][0]["width"])
    return document["title"], document["final_url"], looks


STEP_NAMES = [
    *("edit", "replace_picture", "delete", "move", "page_trouble", "change_settings"),
    *("pin", "unpin", "forget", "unblock", "refresh", "report_a_move", "retry", "retry"),
    *("edit", "pin", "picture_trouble", "picture_trouble", *["crawl"] * 6),
]


async def test_the_index_equals_the_export_and_the_site(tmp_path, origin, clock):
    outcomes, collections = [], {}
    async with contextlib.AsyncExitStack() as opened:
        table = opened.enter_context(contextlib.closing(Table(tmp_path)))
        for side in SIDES:
            # The cache keeps time by a clock that the test does not move.
            image = {"renditions": [{"name": "a", "size": side}], "imageCacheSize": 0}
            fetch, limits = {"requestsPerHostSecond": 10_000}, {"processes": 1}
            settings = config(**DAILY, featuredImage=image, fetch=fetch, limits=limits)
            collection = OpenWorkDir.opened(settings, tmp_path, table, outcomes)
            collections[side] = await opened.enter_async_context(collection)
        for seed in range(FIRST, FIRST + SEEDS):
            world = World(seed, origin, clock, collections)
            for _ in range(STEPS):
                step, url = world.chance.choice(STEP_NAMES), world.chance.choice(world.names)
                print(f"seed {seed}: {step} {url}")  # shown after a failure
                await getattr(world, step)(url)
                await world.check_the_index()
            await world.check_against_the_site()
            table.rows.write(dict.fromkeys(key for key, _ in table.rows))
            outcomes.clear()
