"""`/preview` on one `pagecover serve`, which the tests share. Each has an origin of its own."""

import asyncio
import contextlib
import io
import json
import os
import subprocess
import threading
from functools import partial

import pytest
from aiohttp import web

from pagecover import urls
from pagecover.batch.table import Table
from tests.support.commands import run
from tests.support.manual import examples, replaced
from tests.support.origin import Origin
from tests.support.pictures import pdf
from tests.support.serving import Server, call
from tests.support.workers import until
from tests.unit.pipeline import released

BLOCKED, FORGOTTEN = "https://site.example/blocked", "https://site.example/forgotten"
CHALLENGE = {"cf-mitigated": "challenge", "Content-Type": "text/html"}
CONFIG = {
    "fetch": {"allowNetworks": ["127.0.0.0/29"]},
    "web": {"previewsAtOnce": 4, "advertisedUrl": "http://proxy.example"},
    "limits": {"processes": 1, "eventBytes": 2**21},
    "recrawl": {
        "minFrequencies": [
            {"matcher": {"pattern": ".*/live.*", "method": "regex"}, "value": "always"},
            {"value": "daily"},
        ]
    },
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    server = Server(CONFIG, tmp_path_factory.mktemp("serve"))
    events = [
        {"url": BLOCKED, "action": "block"},
        {"url": FORGOTTEN, "body": "<title>Old</title>", "fetched_at": "2024-01-01T00:00:00Z"},
        {"url": FORGOTTEN, "action": "forget", "fetched_at": "2024-03-01T00:00:00Z"},
    ]
    lines = "\n".join(map(json.dumps, events))
    done = run(server.directory, "enrich", "-", "--work-dir", server.work_dir, input=lines)
    assert done.returncode == 0, done.stderr
    with server:
        yield server


@pytest.fixture
async def preview(server, http):
    return partial(call, http, await server.ready(), "/preview")


def story(origin, path, title="A story", headers=None):
    html = f'<title>{title}</title><meta property=og:image content="{origin.picture("/a.jpg")}">'
    return origin.page(path, f"{html}<p>{title}</p>", headers)


def held(origin, path, body=b"<title>Slow</title>"):
    """A URL that answers once the event is set."""
    go = threading.Event()

    async def handler(_):
        await until(go.is_set)
        return web.Response(body=body, content_type="text/html")

    return origin.handle(path, handler), go


async def test_a_page_is_fetched_and_published_once_and_then_remembered(preview, server, origin):
    url = story(origin, "/story")
    new = await preview({"url": url, "metadata": {"room": 1}})
    assert (new.status, new.result, new.body["title"]) == (200, "new", "A story")
    assert (new.body["image"]["url"], new.body["metadata"]["room"]) == (f"{origin.url}/a.jpg", 1)
    assert await preview({"url": f"{url}#top"}) == (200, "remembered", new.body)
    assert origin.paths == ["/robots.txt", "/story", "/a.jpg"]
    assert server.documents(url) == [new.body]

    story(origin, "/story", "Corrected")
    forced = await preview({"url": url, "force": True})
    assert (forced.body["change"], forced.body["title"]) == ("updated", "Corrected")
    assert server.documents(url) == [new.body, forced.body]


async def test_a_pdf_gets_its_card_from_one_fetch(preview, origin):
    url = origin.serve("/a", pdf("/Title (Tides)"), headers={"Content-Type": "application/pdf"})
    card = (await preview({"url": url})).body
    assert (card["title"], card["image"]["source"]) == ("Tides", "pdf")
    assert origin.paths == ["/robots.txt", "/a"]


async def test_a_due_page_is_asked_for_conditionally_and_keeps_what_the_crawler_said(
    preview, origin
):
    url = story(origin, "/live", headers={"ETag": '"1"'})
    first = await preview({"url": url, "metadata": {"crawl": 7}})
    again = await preview({"url": url})
    assert origin.seen[-1].headers["If-None-Match"] == '"1"'
    assert (again.result, again.body["change"]) == ("new", "unchanged")
    assert again.body["metadata"] == first.body["metadata"]

    origin.serve("/live", status=404)
    assert (await preview({"url": url})).body["change"] == "gone"


async def test_a_remembered_lastmod_holds_for_a_week(preview, origin):
    sitemap = {"lastmod": "2020-01-01"}
    recent, old = story(origin, "/live/recent"), story(origin, "/live/old")
    event = {"body": "<title>Crawled</title>", "sitemap": sitemap}
    await preview(event | {"url": recent})
    await preview(event | {"url": old, "fetched_at": "2024-01-01T00:00:00Z"})
    titles = [(await preview({"url": url})).body["title"] for url in (recent, old)]
    assert titles == ["Crawled", "A story"]


async def test_a_whole_event_passes_the_gate_and_its_page_is_not_fetched(preview, server, origin):
    url, commas = f"{origin.url}/sent", "<!--" + "," * 400_000 + "-->"
    event = {"url": url, "body": f"<title>Sent</title>{commas}", "action": "a crawler's own"}
    new = await preview(json.dumps(event | {"fetched_at": "2024-01-02T00:00:00Z"}))
    assert (new.result, new.body["title"]) == ("new", "Sent")
    for time in ("2024-01-01T00:00:00Z", "2024-01-02T00:00:00Z", "2024-01-02T01:00:00Z"):
        assert await preview(event | {"fetched_at": time}) == (200, "remembered", new.body)
    later = await preview({"url": url, "body": "<title>Later</title>"})
    assert server.documents(url) == [new.body, later.body]
    assert origin.paths == []


async def test_calls_for_one_url_share_their_work_and_a_slow_host_holds_up_no_other(
    preview, server, origin
):
    known = story(origin, "/known")
    await preview({"url": known})
    slow, go = held(origin, "/slow")
    calls = asyncio.gather(*(preview({"url": f"{slow}#{n}"}) for n in range(10)))
    await until(lambda: "/slow" in origin.paths)

    assert (await preview({"url": f"{origin.url}/other"}))[:2] == (429, "busy")
    assert (await preview({"url": known})).result == "remembered"
    with contextlib.ExitStack() as opened:
        *others, last = (
            opened.enter_context(contextlib.closing(Origin(f"127.0.0.{n}"))) for n in range(2, 6)
        )
        assert (await preview({"url": story(last, "/quick")})).result == "new"
        pages = [held(other, "/slow") for other in others]
        filling = asyncio.gather(*(preview({"url": url}) for url, _ in pages))
        await until(lambda: all("/slow" in other.paths for other in others))
        assert (await preview({"url": story(last, "/next")}))[:2] == (429, "busy")
        for event in (go, *(event for _, event in pages)):
            event.set()
        assert [reply.status for reply in await filling] == [200] * 3
        assert (await preview({"url": f"{last.url}/next"})).result == "new"

    first, *rest = (reply.body for reply in await calls)
    assert rest == [first] * 9
    assert origin.paths.count("/slow") == 1
    assert server.documents(first["url"]) == [first]


@pytest.mark.parametrize(
    ("answer", "status", "code", "rule"),
    [
        ({"status": 500}, 502, "fetch-failed", "status 500"),
        ({"headers": {"Content-Type": "text/html"}}, 502, "fetch-failed", "no body"),
        ({"body": b"<p>Wait", "headers": CHALLENGE}, 422, "not-content", "bot challenge"),
        ({"status": 302, "headers": {"Location": "/live"}}, 502, "fetch-failed", None),
        ({"status": 302, "headers": {"Location": "/private"}}, 403, "robots", None),
    ],
)
async def test_a_bad_fetch_is_an_error_beside_the_last_document(
    preview, server, origin, answer, status, code, rule
):
    origin.serve("/robots.txt", b"User-agent: *\nDisallow: /private")
    url = origin.serve("/live", **answer)
    unknown = await preview({"url": url})
    good = await preview({"url": story(origin, "/live")})
    origin.serve("/live", **answer)
    known = await preview({"url": url})
    for reply, document in ((unknown, None), (known, good.body)):
        assert (reply.status, reply.result, reply.body["code"]) == (status, code, code)
        assert (reply.body["rule"], reply.body["document"]) == (rule, document)
    assert server.documents(url) == [good.body]
    assert "/private" not in origin.paths


async def test_a_redirect_to_an_overlong_url_is_a_failed_fetch(preview, origin):
    url = origin.serve("/far", status=302, headers={"Location": "/" + "a" * 40_000})
    assert (await preview({"url": url}))[:2] == (502, "fetch-failed")


async def test_an_address_that_is_not_allowed_is_never_contacted(preview, origin):
    with contextlib.closing(Origin("127.0.0.9")) as private:
        target = story(private, "/secret")
        for url in (target, origin.serve("/away", status=302, headers={"Location": target})):
            reply = await preview({"url": url})
            assert reply[:2] == (403, "private-address")
            assert "fetch.allowNetworks" in reply.body["error"]
        assert private.paths == []


async def test_what_was_erased_stays_out(preview):
    page = {"body": "<title>Back</title>", "fetched_at": "2024-02-01T00:00:00Z", "force": True}
    for event, expected in [
        ({"url": BLOCKED, "force": True}, (403, "blocked")),
        ({"url": BLOCKED} | page, (403, "blocked")),
        ({"url": FORGOTTEN} | page, (409, "forgotten")),
    ]:
        reply = await preview(event)
        assert (*reply[:2], reply.body["document"]) == (*expected, None)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("", "the body is empty"),
        ("url=x", "Invalid JSON"),
        ("[]", "object"),
        ({}, "url: Field required"),
        ({"url": "file:///notes.txt"}, "url: must be an absolute http(s) URL"),
        ({"url": FORGOTTEN, "action": "block"}, "action: is not taken here"),
        ({"url": FORGOTTEN, "body_ref": "s3://pages/a"}, "body_ref: no objectStore"),
        ({"url": FORGOTTEN, "body": "a", "fetched_at": "2999-01-01T00:00:00Z"}, "fetched_at"),
    ],
)
async def test_bad_input_is_named(preview, body, cause):
    reply = await preview(body)
    assert reply[:2] == (400, "bad-event")
    assert cause in reply.body["error"]


async def test_a_body_over_the_limit_is_refused(preview):
    assert (await preview(io.BytesIO(b" " * (2**21 + 1)))).status == 413


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example", "Content-Type": "text/plain"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "rebound.example"},
        {"Host": "proxy.example"},
        {"X-Forwarded-For": "203.0.113.7"},
        {"Forwarded": "for=203.0.113.7"},
    ],
    ids=str,
)
async def test_without_a_token_only_a_local_program_may_call(preview, origin, headers):
    assert (await preview({"url": story(origin, "/story")}, headers)).status == 403
    assert origin.paths == []


async def test_the_other_endpoints_answer_as_described(preview, server, http, origin):
    url = story(origin, "/story")
    (rendition,) = (await preview({"url": url})).body["image"]["renditions"]
    ask = partial(call, http, server)
    assert not (await ask("/recrawl/check", {"urls": [url]})).body["results"][0]["due"]
    assert (await ask("/recrawl/record", {"url": url})).body["record"]["url"] == url
    assert (await ask("/recrawl/check", {"urls": [5]})).status == 400
    assert [(await ask(path)).body for path in ("/healthz", "/readyz")] == [b"ok\n"] * 2
    assert b'pagecover_previews_total{result="new"}' in (await ask("/metrics")).body
    stored = await ask(f"/pictures/{rendition['key'].rpartition('/')[2]}")
    assert (stored.status, len(stored.body)) == (200, rendition["bytes"])
    assert (await ask(f"/pictures/{'0' * 64}.jpg")).status == 404
    assert "A story" in (await server.get(f"/lookup?url={url}"))[1]


async def test_a_page_that_an_earlier_release_stored_is_remembered(serve, http, tmp_path):
    released.unpack(tmp_path / "work")
    view = await serve(recrawl={"minFrequencies": [{"value": "never"}]})
    with contextlib.closing(Table(tmp_path / "work")) as table:
        view.record = lambda url: table.get(urls.page_id(url))
        sent = released.documents()["ok"]
        async with http.post(f"{view.url}/preview", json={"url": sent["url"]}) as response:
            document = await response.json()
    fields = ("id", "url", "fetched_at", "title", "author", "image_status")
    assert [document[name] for name in fields] == [sent[name] for name in fields]


async def test_the_manuals_example_runs(server, origin):
    (example,) = [code for code in examples("http.md", "sh") if "/preview" in code]
    url = story(origin, "/story")
    ours = {"http://127.0.0.1:6066": (await server.ready()).url, "https://example.com/story": url}
    printed = await asyncio.to_thread(
        subprocess.check_output,
        replaced(example, ours),
        shell=True,
        env={"PATH": os.environ["PATH"]},
    )
    assert server.documents(url) == [json.loads(printed)]


async def test_a_work_directory_in_use_is_refused_in_one_line(server):
    await server.ready()
    done = run(server.directory, "serve", "--work-dir", server.work_dir)
    line = f"pagecover: --work-dir {server.work_dir}: another run is using it: "
    line += "stop that first, as only export works beside it\n"
    assert (done.returncode, done.stdout, done.stderr) == (2, "", line)
