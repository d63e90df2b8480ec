import asyncio
import json
import threading
from urllib.parse import urlencode

import pytest
from aiohttp import web
from selectolax.lexbor import LexborHTMLParser
from yarl import URL

from pagecover import urls
from pagecover.batch.letters import letter
from pagecover.events.outcomes import DeadLetter
from pagecover.inputs.item import Item
from pagecover.web.inspector import activity, explaining
from tests.support.origin import Origin
from tests.support.workers import until

LETTER = DeadLetter(error="url: Field required", topic="pages", partition=1, offset=7, timestamp=0)


async def page(request):
    async with request as response:
        return response.status, LexborHTMLParser(await response.text())


@pytest.mark.parametrize(("busy", "idle", "rate"), [(10, 0, 4), (600, 0, 4), (600, 10**9, 0)])
def test_the_rate_is_that_of_the_last_minute(busy, idle, rate):
    now = 0
    recent = activity.Activity(lambda: now)
    for _ in range(4 * busy):
        recent.add(LETTER)
        now += 0.25
    now += idle
    assert recent.rate() == rate
    assert len(recent.history()) == activity.STEPS


async def test_the_front_page_shows_state_and_lag(serve, http):
    view = await serve()
    view.serving = False
    _, html = await page(http.get(view.url))
    for words in ("recovering", "1,234", "No documents", "missing here: this worker is rebal"):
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


async def test_a_look_up_shows_the_excerpt_icon_and_video(serve, http):
    view = await serve()
    head = "<link rel=icon href=/a.ico><meta property=og:video content=/a.mp4>"
    await view.visit(url="http://a.test/", body=f"{head}<h1>B</h1><p>The pears are ripe at last.")
    _, html = await page(http.get(f"{view.url}/lookup", params={"url": "a.test"}))
    shown = {node.text(strip=True) for node in html.css(".facts dd")}
    assert {"The pears are ripe at last.", "http://a.test/a.ico", "http://a.test/a.mp4"} <= shown


async def test_a_look_up_has_one_answer_however_the_url_is_typed(serve, http):
    rule = {"matcher": {"method": "regex", "pattern": r"http://a\.test/\w+"}, "value": "monthly"}
    view = await serve(recrawl={"minFrequencies": [rule]})
    ruled = await view.visit(url="http://a.test/ruled", body="<title>A</title>")
    weekly = {"changefreq": "weekly"}
    mapped = await view.visit(url="http://b.test/?to=http://c", body="<p>B", sitemap=weekly)
    for document, spellings in [
        (ruled, ["a.test/ruled", "HTTP://A.Test:80/ruled", "http://a.test/ruled#top"]),
        (mapped, ["B.test?to=http://c#top", "http://b.test/?to=http://c"]),
    ]:
        for typed in spellings:
            _, html = await page(http.get(f"{view.url}/lookup", params={"url": typed}))
            assert html.css_first(".due time").attributes["datetime"] == document.next_due_at


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("/no/such/page", 404, "no such page"),
        ("/recrawl/check", 405, "Method Not Allowed"),
        ("/?status=fine", 400, "status"),
        ("/?after=xyz", 400, "after"),
        ("/?site=a%20b", 400, "give a host"),
        ("/skips?before=x", 400, "no place"),
        ("/skips?reason=x", 400, "no such reason"),
        ("/lookup?id=x", 400, "not a document"),
        (f"/lookup?id={'0' * 64}", 404, "nothing is remembered"),
    ],
)
async def test_a_browser_gets_its_errors_as_pages(serve, http, path, status, words):
    url = (await serve()).url + path
    answered, html = await page(http.get(url, headers={"Accept": "text/html"}))
    assert answered == status and words in html.css_first("main").text()
    style = URL(url).join(URL(html.css_first("[rel=stylesheet]").attributes["href"]))
    assert style.path == "/static/base.css"


async def test_a_program_that_accepts_html_still_gets_its_errors_as_json(serve, http):
    url = f"{(await serve()).url}/recrawl/check"
    async with http.post(url, data="{}", headers={"Accept": "text/html, */*"}) as response:
        assert "urls" in (await response.json())["error"]


async def test_an_abandoned_explanation_frees_its_slot(serve, http, origin):
    view, released = await serve(limits={"pageSeconds": 300}), threading.Event()

    async def endless(_):
        await until(released.is_set)
        return web.Response()

    async def ask(**form):
        return (await page(http.post(f"{view.url}/explain", data=form)))[0]

    async def is_free():
        return await ask(url=origin.url, html="<p>Pasted") == 200

    url = origin.handle("/endless", endless)
    running = asyncio.gather(*(ask(url=url) for _ in range(explaining.AT_ONCE)))
    await until(lambda: len(origin.seen) == explaining.AT_ONCE)
    assert not await is_free()
    running.cancel()
    await asyncio.wait([running])
    running.exception()
    try:
        await until(is_free, 8)  # sooner than the fetch would give up
    finally:
        released.set()


async def test_a_pages_password_is_never_shown_and_still_used(serve, http, origin):
    view, name = await serve(), urls.without_credentials
    url = origin.page("/a", f'<img src="{origin.picture("/a.jpg")}" width=800 height=600>')
    url = url.replace("://", "://ann:hunter2@")
    await view.visit(url=url, body="<p>Words.", final_url=f"{url}/moved")
    skip = await view.visit(url=url, status=503)
    (view.table.work_dir / "skipped.jsonl").write_bytes(skip.to_json())
    values = json.dumps({"url": url}).encode(), b'{"url": "ann:hunter2@a.test/", '
    lines = [letter(Item(value, 0, "in:1"), "bad") for value in values]
    (view.table.work_dir / "dead-letters.jsonl").write_bytes(b"\n".join(lines))

    async def shown(path, form=None):
        method = "POST" if form else "GET"
        status, html = await page(http.request(method, f"{view.url}/{path}", data=form))
        assert status == 200 and "hunter2" not in html.html
        return html

    def fields(form):
        return {each.attributes["name"]: each.attributes["value"] for each in form.css("input")}

    for path in ("", "skips", "dead-letters"):
        link = (await shown(path)).css_first("main a[href^=lookup]")
        record = await shown(link.attributes["href"])
        assert link.text() == name(url) and record.css(".remembered")
    for typed in (url, url.removeprefix("http://"), f"{url}/unknown"):
        await shown(f"lookup?{urlencode({'url': typed})}")
    again = await shown(f"lookup?{urlencode(fields(record.css_first('form.ask')))}")
    explained = await shown("explain", fields(again.css_first("#why form")))
    form = fields(explained.css_first("main form"))
    await shown("explain", form | {"query": "a"})
    await shown("explain", form | {"url": origin.page("/b", "<p>Other words."), "query": ""})
    signed = {(each.path, "Authorization" in each.headers) for each in origin.seen}
    assert signed == {("/a", True), ("/a.jpg", True), ("/b", False)}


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
