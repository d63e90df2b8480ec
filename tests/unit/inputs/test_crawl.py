"""URLs from arguments, lists and sitemaps, fetched from servers on loopback."""

import asyncio
import contextlib
import gzip
import itertools
import time

import pytest
from aiohttp import web

from pagecover.errors import Unavailable
from pagecover.fetch.robots import product_token
from pagecover.inputs import listing, sitemaps
from pagecover.inputs.reader import read
from pagecover.inputs.sources import Sources, Tally
from pagecover.recrawl.advice import Advice
from tests.support.fixtures import config
from tests.support.origin import Origin
from tests.unit.inputs.reading import Reading

SPACE = 'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:image="urn:image"'


@pytest.fixture
def site(origin):
    async def page(request):
        found = request.path != "/robots.txt"
        return web.Response(text="<p>", content_type="text/html", status=200 if found else 404)

    origin.fallback = page
    return origin


def urlset(*entries, root="urlset", tag="url"):
    body = "".join(f"<{tag}><loc>\n {loc} </loc>{more}</{tag}>" for loc, more in entries)
    return f'\n<?xml version="1.0"?><{root} {SPACE}>{body}</{root}>'.encode()


def index(*urls):
    return urlset(*((url, "") for url in urls), root="sitemapindex", tag="sitemap")


@pytest.mark.parametrize(
    ("status", "text", "fetched"),
    [
        (200, "User-agent: *\nDisallow: /a", ["/b"]),
        (200, "\ufeffUser-agent: *\r\nDisallow: /\r\nAllow: /a$", ["/a"]),
        (200, "User-agent: *\nDisallow: /\n\nUser-agent: PageCover\nDisallow: /b", ["/a"]),
        (200, "User-agent: preview\nDisallow: /", ["/a", "/b"]),
        (200, "User-agent: *\nDisallow: /a\n" + "# filler\n" * 99_000, ["/b"]),
        (200, "User-agent: page\nUser-agent: pagecover-x\nDisallow: /", ["/a", "/b"]),
        (200, "User-agent: us\nDisallow: /\rUser-agent: *\rDisallow: /a", ["/b"]),
        (200, "User-agent: *\nDisallow: /\nuser-agent : pagecover/0.1 # x\nDisallow: /b", ["/a"]),
        (200, "User-agent: pagecover\nDisallow: /a\nUser-agent: pagecover/2\nDisallow: /b", []),
        (404, "", ["/a", "/b"]),
        (403, "", ["/a", "/b"]),
        (301, "", ["/a", "/b"]),
        (429, "", []),
        (500, "", []),
    ],
    ids=lambda value: str(value)[:30],
)
async def test_robots_txt_decides_what_is_fetched(site, status, text, fetched):
    site.serve("/robots.txt", text.encode(), status, {"Location": "/robots.txt"})
    found = await Reading.of(f"{site.url}/a", f"{site.url}/b")
    assert sorted(path for path in site.paths if path != "/robots.txt") == fetched
    assert site.paths.count("/robots.txt") == {301: 11, 429: 3}.get(status, 1)
    if status in (429, 500):  # a failed fetch, to be tried again
        assert [page.status for page in found.pages] == [0, 0]
    else:
        assert found.tally.left_out["robots.txt"] == 2 - len(fetched)


@pytest.mark.parametrize(
    "agent", ["almanac", "almanac/2.0 (a bot)", "Mozilla/5.0 (compatible; almanac/2.0; +url)"]
)
def test_robots_txt_knows_us_by_the_product_token(agent):
    assert product_token(agent) == "almanac"


async def test_a_redirect_obeys_the_robots_txt_of_its_target(site):
    with contextlib.closing(Origin()) as other:
        other.serve("/robots.txt", b"User-agent: *\nDisallow: /closed")
        for path in ("/open", "/closed"):
            site.serve(path, status=302, headers={"Location": other.page(path, "<p>")})
        (page,) = (await Reading.of(f"{site.url}/open", f"{site.url}/closed")).pages
    assert (page.url, page.final_url) == (f"{site.url}/open", f"{other.url}/open")
    assert other.paths == ["/robots.txt", "/open"]


async def test_crawl_delay_spaces_the_requests(site):
    arrivals = []

    async def noted(_request):
        arrivals.append(time.monotonic())
        return web.Response()

    site.serve("/robots.txt", b"User-agent: *\nCrawl-delay: 0.15")
    await Reading.of(*(site.handle(f"/{n}", noted) for n in range(3)))
    assert [b - a >= 0.14 for a, b in itertools.pairwise(arrivals)] == [True, True]


async def test_a_very_long_crawl_delay_leaves_the_rest_for_another_run(site):
    site.serve("/robots.txt", b"User-agent: *\nCrawl-delay: 86400")
    found = await Reading.of(f"{site.url}/a", f"{site.url}/b")
    assert (len(found.pages), found.tally.left_out) == (1, {"robots.txt": 1})


async def test_many_urls_are_fetched_at_once(site):
    together = asyncio.Barrier(10)

    async def waits_for_the_others(_request):
        await together.wait()
        return web.Response()

    found = await Reading.of(*(site.handle(f"/{n}", waits_for_the_others) for n in range(10)))
    assert [page.status for page in found.pages] == [200] * 10


async def test_fetching_waits_for_a_slow_consumer(site):
    sources = Sources([site.serve(f"/{n}", bytes(1000)) for n in range(200)])
    settings = config(
        limits={"bytesInFlight": 1000},
        fetch={"connections": 8, "connectionsPerHost": 500, "requestsPerHostSecond": 5000},
    )
    async with contextlib.aclosing(read(sources, settings, Tally())) as items:
        await anext(items)
        # Another crawl is the clock. Were the first not held back, it would keep pace with that.
        others = Sources([site.serve(f"/other-{n}", bytes(1000)) for n in range(200)])
        assert len([item async for item in read(others, settings, Tally())]) == 200
        assert sum(not path.startswith("/other") for path in site.paths) < 50
        assert len([item async for item in items]) == 199


async def test_advice_holds_urls_back_and_makes_requests_conditional(site):
    async def advise(questions):
        blank = {"id": "", "rule": "", "next_due_at": None, "last_modified": None}
        return [Advice(url=q.url, due=q.url == known, etag='"1"', **blank) for q in questions]

    known = site.page("/known", "<p>", {"ETag": '"1"'})
    found = await Reading.of(known, f"{site.url}/early", advise=advise)
    assert [(page.url, page.status) for page in found.pages] == [(known, 304)]
    assert (site.paths, found.tally.left_out) == (["/robots.txt", "/known"], {"not due": 1})


@pytest.mark.parametrize(("last_time", "status"), [("/new", 304), ("/other", 200), (None, 200)])
async def test_validators_follow_a_redirect_only_to_their_own_file(site, last_time, status):
    async def advise(questions):
        known = {
            "etag": '"1"',
            "last_modified": None,
            "final_url": last_time and site.url + last_time,
        }
        return [Advice(url=old, id="", due=True, rule="", next_due_at=None, **known)]

    new = site.page("/new", "<p>", {"ETag": '"1"'})
    old = site.serve("/old", status=302, headers={"Location": new})
    assert [page.status for page in (await Reading.of(old, advise=advise)).pages] == [status]


async def test_a_list_or_sitemap_with_no_url_says_so(site, tmp_path, caplog):
    (path := tmp_path / "urls.txt").write_text("# none yet\n")
    found = await Reading.of(url_lists=[str(path)], sitemaps=[site.serve("/map", urlset())])
    assert caplog.messages == [f"{path}: lists no URL", f"{site.url}/map: lists no URL"]
    assert found.tally.unreadable == 0


async def test_a_failure_to_advise_is_raised(site):
    async def advise(_questions):
        raise Unavailable("no worker")

    with pytest.raises(Unavailable):
        await Reading.of(site.url, advise=advise)


async def test_the_guards_refusal_says_how_to_allow_the_address(site):
    found = await Reading.of(site.url, settings=config(fetch={"allowNetworks": []}))
    assert "PAGECOVER_FETCH__ALLOWNETWORKS=127.0.0.0/8" in found.errors[0]
    assert site.seen == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
async def test_a_list_is_read_as_people_type_it(site, tmp_path, encoding):
    a, b = f"{site.url}/a", f"{site.url}/é"
    lines = [
        "# mine",
        f" {a} ",
        "",
        f'"{b}"',
        f"{a}#again",
        "site.example/c",
        f"{a}\tA",
        "x" * 10**5,
    ]
    (path := tmp_path / "urls.txt").write_text("\r\n".join(lines), encoding)
    found = await Reading.of(url_lists=[str(path)])
    assert sorted(found.urls) == [a, b]
    assert [item.source[-2:] for item in found.items if item.error] == [":6", ":7", ":8"]
    assert found.tally.left_out == {"listed twice": 1}


@pytest.mark.parametrize("start", ["/index.xml", "/", "/robots.txt"])
async def test_a_sitemap_index_is_followed(site, start):
    said = "<lastmod>2024-03-10</lastmod><changefreq>daily</changefreq>"
    picture = f"<image:image><image:loc>{site.url}/p.jpg</image:loc></image:image>"
    first = urlset((f"{site.url}/a?x=1&amp;y=2", said + picture), (f"{site.url}/b", ""))
    maps = site.serve("/1.xml.gz", gzip.compress(first)), site.page("/2.txt", f"{site.url}/c\n")
    itself = site.serve("/index.xml", index(*maps, f"{site.url}/index.xml"))
    site.serve("/robots.txt", f"Sitemap: {itself}".encode())
    found = await Reading.of(sitemaps=[site.url + start])
    entries = {page.url.removeprefix(site.url): page.sitemap for page in found.pages}
    assert sorted(entries) == ["/a?x=1&y=2", "/b", "/c"]
    assert entries["/a?x=1&y=2"].model_dump() == {"lastmod": "2024-03-10", "changefreq": "daily"}
    assert entries["/b"].lastmod is None
    assert (found.errors, found.tally.unreadable) == ([], 0)


async def test_an_index_cannot_name_a_local_file(site, tmp_path):
    (local := tmp_path / "map.xml").write_bytes(urlset((f"{site.url}/a", "")))
    found = await Reading.of(sitemaps=[site.serve("/map", index(local, local.as_uri()))])
    assert (found.urls, len(found.errors)) == ([], 2)
    assert (await Reading.of(sitemaps=[str(local)])).urls == [f"{site.url}/a"]


ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (404, b"", "status 404"),
        (200, b"", "is not a sitemap"),
        (200, b"<html><body>Not found", "starts with <html>"),
        (200, b"<urlset><url><loc>a&b</loc>", "line 1"),
        (200, b"<urlset>" + b"<a>" * 1000, "too deep"),
        (200, gzip.compress(b"<urlset>" + b" " * 200_000, mtime=0), "is over"),
        (200, f'<!DOCTYPE u [<!ENTITY e0 "x">{ENTITIES}]><urlset>&e9;'.encode(), "broken XML"),
    ],
    ids=lambda value: str(value)[:20],
)
async def test_a_bad_sitemap_costs_only_itself(site, caplog, monkeypatch, status, body, cause):
    monkeypatch.setattr(sitemaps, "SITEMAP_BYTES", 100_000)
    maps = site.serve("/bad", body, status), site.serve("/good", urlset((f"{site.url}/a", "")))
    found = await Reading.of(sitemaps=[site.serve("/index", index(*maps))])
    assert (found.urls, found.tally.unreadable) == ([f"{site.url}/a"], 1)
    assert cause in caplog.messages[0]


async def test_the_entries_before_a_sitemaps_fault_are_fetched(site):
    cut = urlset((f"{site.url}/a", ""), (f"{site.url}/b", ""))[:-30]
    found = await Reading.of(sitemaps=[site.serve("/map", cut)])
    assert (found.urls, found.tally.unreadable) == ([f"{site.url}/a"], 1)


async def test_indexes_without_end_are_given_up(site):
    for n in range(20):
        site.serve(f"/{n}", index(f"{site.url}/{n + 1}"))
    found = await Reading.of(sitemaps=[f"{site.url}/0"])
    assert (len(site.paths), found.tally.unreadable) == (listing.DEEPEST_INDEX + 2, 1)
