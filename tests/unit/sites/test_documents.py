"""What a site repeats leaves its pages' documents, also those that were sent before."""

import contextlib
import json
import os
import random

import pytest

from pagecover import times
from pagecover.batch.runner import Runner
from pagecover.batch.table import Table
from pagecover.inputs.item import Item
from tests.support.fixtures import config
from tests.support.upkeep import OpenWorkDir, index_of

TITLES = ["The weir is mended", "Herons return", "A mill for sale", "Notes on frost", "Ferry times"]
NAMES = ("card", "banner", "own")
SEEDS = int(os.environ.get("SEEDS", 2))


def story(title, declared="card", shown=None, head=""):
    meta = "".join(f'<meta property="og:image" content="/{x}1.jpg">' for x in declared.split())
    image = f'<img src="/{shown}1.jpg" width=800 height=600>' if shown else ""
    return (
        f"<title>{title}</title>{head}{meta}<article><h1>{title}</h1>{image}<p>A story.</article>"
    )


class Site:
    def __init__(self, origin, work_dir):
        self.origin, self.work_dir, self.documents = origin, work_dir, []

    async def enrich(self, pages, **image):
        """One run. A page is its HTML, or an event's other fields."""

        async def items():
            for path, page in pages.items():
                event = {"body": page} if isinstance(page, str) else page
                line = json.dumps({"url": f"{self.origin.url}/{path}", **event})
                yield Item(line.encode(), times.now_ms(), "test")

        settings = config(featuredImage={"storages": ["URL"]} | image, limits={"processes": 1})
        with contextlib.closing(Table(self.work_dir)) as table:
            receiver = OpenWorkDir(settings, self.work_dir, table, self.documents)
            async with Runner.open(settings, self.work_dir, table, receiver) as runner:
                await runner.feed(items())
        return self.pictures()

    def index(self):
        documents = index_of([each for each in self.documents if "change" in each])
        return {url.rpartition("/")[2]: document for url, document in documents.items()}

    def pictures(self):
        return {
            path: each["image"] and each["image"]["url"].rpartition("/")[2].removesuffix("1.jpg")
            for path, each in self.index().items()
        }


@pytest.fixture
def site(origin, tmp_path):
    for name in NAMES:
        origin.picture(f"/{name}1.jpg", seed=name)
    return Site(origin, tmp_path)


async def test_a_default_card_gives_way_but_on_the_home_page_and_where_it_leads(site):
    pages = {
        "a": story(TITLES[0]),
        "b": story(TITLES[1], shown="own"),
        "c": story(TITLES[2], shown="card"),
        "": story("Valley Post"),
    }
    assert await site.enrich(pages) == {"a": None, "b": "own", "c": "card", "": "card"}
    bare = site.index()["a"]
    assert (bare["site_image_url"], bare["image_status"]) == (
        f"{site.origin.url}/card1.jpg",
        "none",
    )
    assert bare["image_error"].startswith("other pages of the site have this picture too")


async def test_an_earlier_page_is_corrected_and_later_ones_cost_no_download(site):
    assert await site.enrich({"a": {"body": story(TITLES[0]), "metadata": {"shelf": 7}}}) == {
        "a": "card"
    }
    first = site.index()["a"]
    assert await site.enrich({"b": story(TITLES[1])}) == {"a": None, "b": None}
    corrected = site.index()["a"]
    assert (corrected["change"], corrected["fetched_at"]) == ("updated", first["fetched_at"])
    assert corrected["metadata"] == {"shelf": 7}
    sent, asked = len(site.documents), len(site.origin.paths)
    await site.enrich({"c": story(TITLES[2]), "a": story(TITLES[0]), "b": {"status": 304}})
    changes = sorted(each["change"] for each in site.documents[sent:])
    assert (changes, len(site.origin.paths)) == (["new", "unchanged", "unchanged"], asked)
    assert set(site.pictures().values()) == {None}


async def test_a_second_default_behind_the_first_gives_way_too(site):
    pages = {name: story(title, "card banner") for name, title in zip("abc", TITLES, strict=False)}
    assert set((await site.enrich(pages)).values()) == {None}


async def test_a_candidate_that_is_also_a_size_of_the_card_ends_the_search(site):
    await site.enrich({"a": story(TITLES[0]), "b": story(TITLES[1])})
    head = '<meta name="twitter:image" content="/banner1.jpg">'
    aside = '<aside><a href="/banner1.jpg"><img src="/card1.jpg"></a></aside>'
    assert (await site.enrich({"c": story(TITLES[2], head=head) + aside}))["c"] is None


@pytest.mark.parametrize(
    "other",
    [
        {"status": 404},
        {"action": "forget"},
        story(TITLES[1], "own"),
        story(TITLES[1], shown="card"),
    ],
    ids=["deleted", "forgotten", "edited", "now its lead"],
)
async def test_a_picture_comes_back_when_no_other_page_chooses_it(site, other):
    await site.enrich({"a": story(TITLES[0]), "b": story(TITLES[1])})
    assert (await site.enrich({"b": other}))["a"] == "card"
    assert site.index()["a"]["site_image_url"] is None


@pytest.mark.parametrize(
    "settings",
    [
        {"siteMemory": False},
        {"class": "FeaturedImageResolver", "strategy": "best"},
        {"sites": [{"matcher": {}, "prefer": "meta[property='og:image']"}]},
    ],
    ids=["off", "class", "preferred"],
)
async def test_the_users_settings_have_the_last_word(site, settings):
    pages = {"a": story(TITLES[0]), "b": story(TITLES[1])}
    assert set((await site.enrich(pages)).values()) == {None}
    assert set((await site.enrich(pages, **settings)).values()) == {"card"}


async def test_a_pin_is_never_the_sites(site):
    await site.enrich({"a": story(TITLES[0], "own"), "b": story(TITLES[1], "banner")})
    pin = {"action": "pin", "image_url": f"{site.origin.url}/card1.jpg"}
    assert await site.enrich({"a": pin, "b": pin}) == {"a": "card", "b": "card"}


async def test_a_slogan_and_a_suffix_are_the_sites(site):
    def page(title):
        return (
            f'<title>{title} | Tales of a river</title><meta name=description content="All news">'
        )

    await site.enrich({"a": page(TITLES[0])})
    assert site.index()["a"]["description"] == "All news"
    await site.enrich({"b": page(TITLES[1]), "": page("Welcome")})
    said = {path: (each["title"], each["description"]) for path, each in site.index().items()}
    assert (said["a"], said["b"]) == ((TITLES[0], None), (TITLES[1], None))
    assert said[""][1] == "All news"


@pytest.mark.parametrize("seed", range(SEEDS))
async def test_any_history_settles_to_what_one_run_gives(site, tmp_path, seed):
    chance, final = random.Random(seed), {}

    def edited(number):
        declared = " ".join(chance.sample(NAMES, chance.randrange(3)))
        head = f'<meta name=description content="{chance.choice("AAB")}">'
        return story(TITLES[number], declared, chance.choice([None, None, *NAMES]), head)

    for _ in range(4):
        pages = {
            str(number): chance.choice([edited(number)] * 4 + [{"status": 404}, {"status": 304}])
            for number in chance.sample(range(len(TITLES)), 3)
        }
        pages = {n: page for n, page in pages.items() if page != {"status": 304} or n in final}
        await site.enrich(pages)
        final |= {number: page for number, page in pages.items() if page != {"status": 304}}
        final = {number: page for number, page in final.items() if isinstance(page, str)}
    at_once = Site(site.origin, tmp_path / "at once")
    assert await at_once.enrich(final) == site.pictures()
    for name in ("description", "site_image_url", "image_error"):
        assert {n: d[name] for n, d in at_once.index().items()} == {
            n: d[name] for n, d in site.index().items()
        }
