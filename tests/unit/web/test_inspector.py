import asyncio
import threading

import pytest
from aiohttp import web
from selectolax.lexbor import LexborHTMLParser

from pagecover.events.outcomes import DeadLetter, Document
from pagecover.web.inspector import activity, explaining
from tests.support.origin import Origin
from tests.support.workers import until

LETTER = DeadLetter(error="url: Field required", topic="pages", partition=1, offset=7, timestamp=0)


def document(number, **fields):
    same = {"fetched_at": "2024-03-10T12:00:00Z", "next_due_at": None, "content_type": None}
    same |= {"change": "new", "image": None, "image_status": "none", "metadata": {}}
    return Document(id=str(number), url=f"https://a.test/{number}", **same | fields)


async def page(request):
    async with request as response:
        return response.status, LexborHTMLParser(await response.text())


def test_only_the_start_of_the_latest_documents_is_kept():
    recent = activity.Activity("inline")
    for number in [*range(1000), 990]:
        recent.add(document(number, title="long " * 1000))
        recent.add(LETTER)
    cards = recent.cards()
    assert [card.url[-3:] for card in cards[:3]] == ["990", "999", "998"]
    assert len({card.url for card in cards}) == len(cards) == activity.CARDS
    assert len(cards[0].title) == 300 and len(recent.dead_letters) == 5


@pytest.mark.parametrize(("busy", "idle", "rate"), [(10, 0, 4), (600, 0, 4), (600, 10**9, 0)])
def test_the_rate_is_that_of_the_last_minute(busy, idle, rate):
    now = 0
    recent = activity.Activity("inline", lambda: now)
    for _ in range(4 * busy):
        recent.add(LETTER)
        now += 0.25
    now += idle
    assert recent.rate() == rate
    assert len(recent.history()) == activity.STEPS


async def test_the_front_page_shows_state_lag_and_dead_letters(serve, http):
    view = await serve()
    view.announce(LETTER)
    view.serving = False
    _, html = await page(http.get(view.url))
    for words in ("recovering", "1,234", "No documents", "url: Field required", "offset 7"):
        assert words in html.text()


async def test_a_worker_with_no_picture_says_if_their_addresses_are_private(serve, http, origin):
    view = await serve(fetch={"allowNetworks": []})
    body = f'<meta property="og:image" content="{origin.picture("/a.jpg")}">'
    await view.visit(url=origin.url, body=body)
    assert "fetch.allowNetworks" in (await page(http.get(view.url)))[1].text()
    view = await serve()
    await view.visit(url=f"{origin.url}/allowed", body=body)
    assert "fetch.allowNetworks" not in (await page(http.get(view.url)))[1].text()


async def test_an_events_metadata_cannot_point_a_card_at_another_site(serve, http, origin):
    view = await serve(featuredImage={"storages": ["URL"]})
    body = f'<meta property="og:image" content="{origin.picture("/a.jpg")}">'
    metadata = {"crawler.featured-image-inline": f"{origin.url}/a.jpg"}
    assert (await view.visit(url=origin.url, body=body, metadata=metadata)).image
    _, html = await page(http.get(view.url))
    assert html.css(".card") and not html.css(".card img")


@pytest.mark.parametrize(
    ("typed", "status", "words"),
    [
        ("https://a.test/known", 200, "rule: "),
        ("  A.test/known#top ", 200, "Known page"),
        ("https://a.test/other", 200, "Not seen yet"),
        pytest.param("https://a.test/" + "%" * 32_000, 200, "Not seen yet", id="long"),
        pytest.param("https://a.test/" + "a" * 33_000, 400, "not an http", id="too long"),
        ("javascript:alert(1)", 400, "not an http or https address"),
        ("ftp://a.test/known", 400, "not an http or https address"),
    ],
)
async def test_a_look_up_takes_what_an_address_bar_would(serve, http, typed, status, words):
    view = await serve()
    await view.visit(url="https://a.test/known", body="<title>Known page</title>")
    answered, html = await page(http.get(f"{view.url}/lookup", params={"url": typed}))
    assert answered == status and words in html.text()


async def test_a_look_up_does_not_guess_during_a_rebalance(serve, http):
    view = await serve()
    view.serving = False
    status, html = await page(http.get(f"{view.url}/lookup", params={"url": "a.test"}))
    assert status == 503 and "rebalancing" in html.css_first("[role=alert]").text()


async def test_pasted_html_is_explained_without_fetching_the_page(serve, http, origin):
    pictures = "".join(f'<img src="{origin.picture(f"/{n}.jpg")}">' for n in "abcdefghijkl")
    form = {"url": f"{origin.url}/story", "html": f"<h1>Story</h1>{pictures}"}
    status, html = await page(http.post(f"{(await serve()).url}/explain", data=form))
    assert status == 200 and "/story" not in origin.paths
    assert len(html.css(".card")) == explaining.PREVIEWS and len(html.css(".rows > li")) == 4


async def test_the_winner_comes_first_however_many_failed_before_it(serve, http, origin):
    view = await serve(featuredImage={"strategy": "first", "storages": ["URL"]})
    pictures = "".join(f'<img src="/{name}.jpg">' for name in "abcdefghijkl")
    origin.picture("/k.jpg")
    _, html = await page(http.post(f"{view.url}/explain", data={"url": origin.page("/", pictures)}))
    first, second, *_ = html.css(".card")
    assert "chosen" in first.text() and "/k.jpg" in first.text() and first.css("img")
    assert "failed" in second.text() and "404" in second.text()


async def test_explaining_says_why_a_page_was_not_fetched(serve, http, origin):
    view, forbidden = await serve(), Origin("127.0.0.2")
    for url, words in [(f"{origin.url}/missing", "404"), (forbidden.url, "fetch.allowNetworks")]:
        status, html = await page(http.post(f"{view.url}/explain", data={"url": url}))
        assert status == 422 and words in html.css_first("[role=alert]").text()
    forbidden.close()
    assert not forbidden.seen


async def test_a_link_to_the_explanation_fetches_nothing(serve, http, origin):
    _, html = await page(http.get(f"{(await serve()).url}/explain", params={"url": origin.url}))
    assert html.css_first("input").attributes["value"] == origin.url and not origin.seen


async def test_only_a_few_explanations_run_at_once(serve, http, origin):
    view, released = await serve(), threading.Event()

    async def slow(_):
        await until(released.is_set)
        return web.Response(text="<p>Late", content_type="text/html")

    async def ask():
        form = {"url": origin.handle("/slow", slow)}
        return (await page(http.post(f"{view.url}/explain", data=form)))[0]

    running = asyncio.gather(*(ask() for _ in range(explaining.AT_ONCE)))
    await until(lambda: len(origin.seen) == explaining.AT_ONCE)
    assert await ask() == 429
    released.set()
    assert [*await running, await ask()] == [200] * (explaining.AT_ONCE + 1)
