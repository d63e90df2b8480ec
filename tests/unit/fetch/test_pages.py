"""Fetching a page, from a server on loopback."""

import pytest

from pagecover.fetch.client import Conditions, Fetcher
from pagecover.fetch.errors import FetchError
from pagecover.fetch.pages import MAX_REFRESHES, fetch_page
from tests.support.fixtures import config


@pytest.fixture
async def fetch():
    async with Fetcher(config().fetch) as fetcher:
        yield lambda url, conditions=None: fetch_page(fetcher, url, 2**20, conditions)


def refresh(target, seconds=0):
    return f'<meta http-equiv="refresh" content="{seconds}; url={target}">'


async def test_a_refresh_is_followed_and_validators_go_only_to_their_own_file(fetch, origin):
    old = origin.page("/old", refresh("/moved"))
    origin.serve("/moved", status=302, headers={"Location": "/new"})
    new = origin.page("/new", "<title>New</title>", {"ETag": '"1"'})
    page = await fetch(old, Conditions(old, {"If-None-Match": '"1"'}))
    assert (page.url, page.final_url, page.body_base64) == (old, new, b"<title>New</title>")
    assert ["If-None-Match" in seen.headers for seen in origin.seen] == [True, False, False]
    again = await fetch(old, Conditions(new, {"If-None-Match": page.headers["etag"]}))
    assert (again.status, again.final_url) == (304, new)
    assert ["If-None-Match" in seen.headers for seen in origin.seen[3:]] == [False, False, True]


async def test_a_missing_target_is_the_result(fetch, origin):
    page = await fetch(origin.page("/old", refresh("/new")))
    assert (page.status, page.final_url) == (404, f"{origin.url}/new")


@pytest.mark.parametrize(
    ("html", "content_type"),
    [
        (refresh("/new", seconds=5), "text/html"),
        (refresh("/page"), "text/html"),
        (refresh("/login?next=/page"), "text/html"),
        (refresh("/new"), "text/plain"),
    ],
)
async def test_other_refreshes_are_not_followed(fetch, origin, html, content_type):
    page = await fetch(origin.page("/page", html, {"Content-Type": content_type}))
    assert (origin.paths, page.body_base64) == (["/page"], html.encode())


@pytest.mark.parametrize(("last", "requests"), [(2, 3), (50, MAX_REFRESHES + 1)])
async def test_a_loop_or_a_long_chain_of_refreshes_ends(fetch, origin, last, requests):
    for number in range(last + 1):
        origin.page(f"/{number}", refresh(f"/{number % last + 1}"))
    with pytest.raises(FetchError, match="meta refreshes"):
        await fetch(f"{origin.url}/0")
    assert len(origin.paths) == requests


async def test_a_repeated_robots_tag_keeps_every_value(fetch, origin):
    headers = {"X-Robots-Tag": "a: none", "x-robots-tag": "nosnippet", "Set-Cookie": "a=1"}
    page = await fetch(origin.page("/", "<p>", headers))
    assert page.headers.keys() == {"content-type", "x-robots-tag"}
    assert page.headers["x-robots-tag"] == "a: none\nnosnippet"
