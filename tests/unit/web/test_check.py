import asyncio
import gzip
import io
import json

import pytest

from infra.stack import free_port
from pagecover.recrawl.advice import MAX_URLS
from pagecover.web import bodies

DAILY = {"minFrequencies": [{"value": "daily"}]}
NOON = "2024-03-10T12:00:00Z"
BOTH = {"urls": ["https://a.test/mine", "https://a.test/theirs"]}


async def check(http, view, body, path="/recrawl/check", **options):
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    response = await http.post(view.url + path, data=io.BytesIO(data), **options)
    assert ("Retry-After" in response.headers) == (response.status == 503)
    return response.status, await response.json()


async def test_a_batch_is_answered_in_order_by_each_owner(serve, http):
    first, second, third = [await serve(recrawl=DAILY) for _ in range(3)]
    first.owners = {"/2": second.url, "/3": third.url}
    known = {"body": "<p>Hi", "fetched_at": NOON, "headers": {"ETag": '"v1"'}}
    for url in ("https://a.test/1", "https://a.test/2", "https://a.test/3"):
        await first.visit(url=url, **known)
    edited = {"url": "https://a.test/3", "sitemap": {"lastmod": "2024-03-10T12:30:00Z"}}
    urls = ["https://A.test/2#top", "https://a.test/1", edited, "https://a.test/2/new"]

    status, answer = await check(http, first, {"urls": urls, "at": "2024-03-10T13:00:00Z"})

    assert status == 200
    assert [(r["url"], r["due"], r["rule"], r["etag"]) for r in answer["results"]] == [
        ("https://A.test/2#top", False, "minFrequencies[0]", '"v1"'),
        ("https://a.test/1", False, "minFrequencies[0]", '"v1"'),
        ("https://a.test/3", True, "sitemap.lastmod", '"v1"'),
        ("https://a.test/2/new", True, "new", None),
    ]
    assert answer["results"][0]["next_due_at"] == "2024-03-11T12:00:00.001Z"
    _, memory = await check(http, first, {"url": "https://a.test/2"}, "/recrawl/record")
    assert memory["record"]["visit"]["validators"]["etag"] == '"v1"'


@pytest.mark.parametrize(
    ("sections", "state", "cause"),
    [
        ({}, {"serving": False}, "cannot answer yet"),
        ({"web": {"token": "another"}}, {}, "refuses this worker's web.token"),
        ({"kafka": {"appId": "another"}}, {}, "belongs to another kafka.appId"),
    ],
)
async def test_an_owner_that_cannot_say_gives_503(serve, http, sections, state, cause):
    first, second = await serve(), await serve(**sections)
    first.owners = {"theirs": second.url}
    vars(second).update(state)
    status, answer = await check(http, first, BOTH)
    assert status == 503 and cause in answer["error"]


async def test_an_owner_that_has_gone_spoils_only_batches_that_need_it(serve, http):
    view = await serve()
    view.owners = {"theirs": f"http://127.0.0.1:{free_port()}"}
    assert (await check(http, view, BOTH))[0] == 503
    assert (await check(http, view, {"urls": BOTH["urls"][:1]}))[0] == 200


async def test_a_question_makes_one_hop_at_most(serve, http):
    first, second, third = [await serve() for _ in range(3)]
    first.owners, second.owners = {"theirs": second.url}, {"theirs": third.url}
    assert (await check(http, first, BOTH))[0] == 503
    assert (await check(http, second, BOTH))[0] == 200


async def test_the_token_does_not_follow_an_owners_redirect(serve, http, origin):
    view = await serve()
    origin.serve("/recrawl/check", status=307, headers={"Location": "/elsewhere"})
    view.owners = {"theirs": origin.url}
    assert (await check(http, view, BOTH))[0] == 503
    assert origin.paths == ["/recrawl/check"]


async def test_a_body_is_read_however_it_was_saved_or_labelled(serve, http):
    view, clean = await serve(), json.dumps(BOTH | {"at": NOON}, indent=1).encode()
    expected = await check(http, view, clean)
    assert expected[0] == 200
    for body, headers in [
        (clean, {"Content-Type": "application/x-www-form-urlencoded"}),
        (b"\xef\xbb\xbf" + clean.replace(b"\n", b"\r\n"), {}),
        (gzip.compress(clean), {"Content-Encoding": "gzip"}),
    ]:
        assert await check(http, view, body, headers=headers) == expected


async def test_a_bad_body_is_told_what_is_wrong(serve, http):
    view, url = await serve(), "https://a.test/"
    packed = {"Content-Encoding": "gzip"}
    for body, headers, expected, words in [
        (b"", {}, 400, "Invalid JSON"),
        (b"\xff", {}, 400, "Invalid JSON"),
        ({"url": url}, {}, 400, "urls: Field required"),
        ({"urls": [url, "/page"]}, {}, 400, "urls.1.url: '/page' is not an absolute"),
        ({"urls": [url] * (MAX_URLS + 1)}, {}, 400, "at most 10000"),
        ({"urls": [0] * 500_000}, {}, 400, "commas"),
        (b"not gzip", packed, 400, "garbled"),
        (b" " * (bodies.MAX_BYTES + 1), {}, 413, str(bodies.MAX_BYTES)),
        (gzip.compress(b" " * (bodies.MAX_BYTES + 1)), packed, 413, str(bodies.MAX_BYTES)),
    ]:
        headers = headers | {"Connection": "close"}
        status, answer = await check(http, view, body, headers=headers)
        assert status == expected and words in answer["error"], answer


async def test_other_work_goes_on_during_the_largest_batch(serve, http):
    view, turns = await serve(), []
    record, loop = view.record, asyncio.get_running_loop()

    def note_a_turn(url):
        if url.endswith("/0"):
            loop.call_soon(turns.append, "other work")
        turns.append(url)
        return record(url)

    view.record = note_a_turn
    urls = [f"https://a.test/{n}" for n in range(MAX_URLS)]
    _, answer = await check(http, view, {"urls": urls})
    assert [result["url"] for result in answer["results"]] == urls
    assert turns.index("other work") < MAX_URLS


@pytest.mark.parametrize("at", ["1970-01-01T00:00:00Z", "9999-12-31T23:59:59-10:00"])
async def test_any_time_can_be_asked_about(serve, http, at):
    first, second = await serve(), await serve()
    first.owners = {"theirs": second.url}
    _, answer = await check(http, first, BOTH | {"at": at})
    assert [result["due"] for result in answer["results"]] == [True, True]
