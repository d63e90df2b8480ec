"""Which events pass, which are held, and what is remembered of each."""

import asyncio
import base64

import pytest

from pagecover.errors import BadEvent
from pagecover.storage.objects import FolderStore

URL = "https://example.com/story"
DAILY = {"minFrequencies": [{"value": "daily"}]}


def day(number, time="12:00:00"):
    return f"2024-03-{number:02}T{time}Z"


@pytest.fixture
async def known(start):
    """A host that saw `URL` on day 10."""
    host = await start(recrawl=DAILY)
    headers = {"ETag": '"v1"'}
    first = await host.visit(url=URL, fetched_at=day(10), body="<title>One", headers=headers)
    assert (first.change, first.next_due_at) == ("new", day(11, "12:00:00.001"))
    return host


@pytest.mark.parametrize(
    ("event", "reason"),
    [
        ({"fetched_at": day(11), "body": "<title>Two"}, "not-due"),
        ({"fetched_at": day(10), "body": "<title>Two"}, "not-due"),
        ({"fetched_at": day(10), "body": "<title>One"}, "duplicate"),
        ({"fetched_at": day(10), "body_base64": "PHRpdGxlPk9uZQ=="}, "duplicate"),
        ({"fetched_at": day(9), "body": "<title>Old"}, "stale"),
        ({"fetched_at": day(9), "body": "<title>Old", "force": True}, "stale"),
        ({"fetched_at": day(9), "status": 404}, "stale"),
        ({"fetched_at": day(11), "status": 304, "content_type": None}, "not-due"),
        ({"fetched_at": day(20), "status": 503, "body": "<title>Down"}, "fetch-failed"),
        ({"fetched_at": day(20), "status": 302, "force": True}, "fetch-failed"),
        ({"fetched_at": day(20), "body": ""}, "fetch-failed"),
        ({"fetched_at": day(20), "body": "\r\n"}, "fetch-failed"),
        ({"fetched_at": day(20), "content_type": None}, "fetch-failed"),
        ({"fetched_at": day(20), "content_type": "application/x-asp"}, "fetch-failed"),
    ],
)
async def test_a_skip_says_why_and_changes_no_memory(known, event, reason):
    before = dict(known.rows)
    skip = await known.visit(url=f"{URL}#comments", metadata={"job": 7}, **event)
    assert (skip.reason, skip.url, skip.metadata) == (reason, f"{URL}#comments", {"job": 7})
    assert skip.next_due_at == day(11, "12:00:00.001")
    assert known.rows == before


@pytest.mark.parametrize(
    ("event", "change", "title"),
    [
        ({"fetched_at": day(11, "12:00:00.001"), "body": "<title>Two"}, "updated", "Two"),
        ({"fetched_at": day(12), "body": "<title>One"}, "unchanged", "One"),
        ({"fetched_at": day(12), "body": "<title>One</title><!-- 7 -->"}, "unchanged", "One"),
        ({"fetched_at": day(12), "status": 304, "content_type": None}, "unchanged", "One"),
        ({"fetched_at": day(10), "body": "<title>One", "force": True}, "unchanged", "One"),
        ({"fetched_at": day(11), "body": "<title>Two", "force": True}, "updated", "Two"),
        ({"fetched_at": day(11), "status": 404, "body": "<title>Lost"}, "gone", "One"),
        ({"fetched_at": day(11), "status": 410}, "gone", "One"),
    ],
)
async def test_a_document_says_what_changed(known, event, change, title):
    document = await known.visit(url=URL, **event)
    assert (document.change, document.title, document.content_type) == (change, title, "text/html")
    assert document.fetched_at == event["fetched_at"]


@pytest.mark.parametrize("status", [304, 404, 410])
async def test_a_bodiless_status_of_an_unknown_url_is_a_failed_fetch(known, status):
    skip = await known.visit(url=f"{URL}/2", status=status, fetched_at=day(10))
    assert (skip.reason, skip.rule, skip.next_due_at) == (
        "fetch-failed",
        f"status {status}",
        day(10),
    )


async def test_a_reference_to_an_empty_object_is_a_failed_fetch(known, monkeypatch):
    async def empty(*_):
        return b""

    monkeypatch.setattr("pagecover.storage.objects.FolderStore.body", empty)
    skip = await known.visit(url=URL, fetched_at=day(20), body_ref="s3://pages/empty")
    assert (skip.reason, skip.rule) == ("fetch-failed", "no body")


async def test_after_gone_the_next_good_fetch_is_due_and_new(known):
    await known.visit(url=URL, fetched_at=day(10, "13:00:00"), status=404)
    back = await known.visit(url=URL, fetched_at=day(10, "14:00:00"), body="<title>One")
    assert back.change == "new"


async def test_a_304_keeps_the_validators_that_it_does_not_replace(known):
    date = "Sun, 10 Mar 2024 12:00:00 GMT"
    result = await known.result(url=URL, status=304, headers={"Last-Modified": date})
    assert result.record.visit.validators.conditions() == {
        "If-None-Match": '"v1"',
        "If-Modified-Since": date,
    }


async def test_a_304_is_gated_by_the_remembered_type(start):
    rule = {"applyTo": "CONTENT_TYPE", "value": "never", "matcher": {"pattern": "application/zip"}}
    host = await start(recrawl={"minFrequencies": [rule]})
    await host.visit(url=URL, fetched_at=day(10), content_type="application/zip")
    skip = await host.visit(url=URL, fetched_at=day(20), status=304, content_type="text/html")
    assert (skip.reason, skip.next_due_at) == ("not-due", None)


async def test_an_archive_gets_a_document_and_its_bytes_tell_a_change(start):
    host = await start()
    changes = []
    for number, body in enumerate([b"PK-1", b"PK-1", b"PK-2"], 1):
        encoded = base64.b64encode(body).decode()
        document = await host.visit(
            url=URL, fetched_at=day(number), content_type="application/zip", body_base64=encoded
        )
        assert (document.image_status, document.title) == ("not-html", None)
        changes.append(document.change)
    assert changes == ["new", "unchanged", "updated"]


@pytest.mark.parametrize("header", ["ETag", "Last-Modified"])
async def test_an_archive_sent_without_its_bytes_tells_a_change_by_its_headers(start, header):
    host, archive = await start(), {"url": URL, "content_type": "application/zip"}
    documents = [
        await host.visit(**archive, fetched_at=day(number), headers={header: version})
        for number, version in enumerate("aab", 1)
    ]
    assert [document.change for document in documents] == ["new", "unchanged", "updated"]


@pytest.mark.parametrize(
    ("body", "title"),
    [
        (b"\n <!DOCTYPE HTML><title>Yes", "Yes"),
        (b"\xef\xbb\xbf<title>Yes", "Yes"),
        ("<html><title>Yes".encode("utf-16"), "Yes"),
        (b"<?xml version='1.0'?>\n<html><title>Yes", "Yes"),
        (b"<?xml version='1.0'?><rss><title>No", None),
        (b"%PDF <title>No", None),
    ],
)
async def test_a_body_of_no_declared_type_is_html_if_it_starts_so(start, body, title):
    host = await start()
    document = await host.visit(
        url=URL, content_type=None, body_base64=base64.b64encode(body).decode()
    )
    assert (document.title, document.content_type) == (title, None)


async def test_text_is_not_decoded_again_by_the_charset_that_it_claims(start):
    host = await start()
    body = "<meta charset=windows-1251><title>Café"
    document = await host.visit(url=URL, content_type="text/html; charset=latin1", body=body)
    assert document.title == "Café"


@pytest.mark.parametrize(
    ("event", "cause"),
    [({"body": "x" * 101}, "limits.pageBytes"), ({"body_ref": "s3://b/k"}, "no objectStore")],
)
async def test_a_body_that_cannot_be_had_is_a_bad_event(start, event, cause):
    host = await start(limits={"pageBytes": 100})
    with pytest.raises(BadEvent, match=cause):
        await host.visit(url=URL, **event)


@pytest.mark.parametrize(
    "markup",
    [
        "<p " + " ".join(f"a{n}" for n in range(150000)) + ">",
        "<div>" * 200000,
        "".join(f"<p><b x={n}></p>" for n in range(8000)),
    ],
    ids=["attributes", "nesting", "reopened formatting"],
)
async def test_a_page_built_to_exhaust_the_parser_still_gets_its_document(start, markup):
    host = await start(limits={"cpuSeconds": 1.5})
    document = await host.visit(url=URL, body=f"<title>Kept</title><p>{'word ' * 7000}{markup}")
    assert document.title == "Kept"


async def test_only_a_few_referenced_bodies_are_in_memory_at_once(start, monkeypatch):
    loaded, answered, held = [], [], []

    async def body(_store, reference, _limit):
        loaded.append(reference)
        held.append(len(loaded) - len(answered))
        return b"<title>Large"

    async def visit(number):
        answered.append(await host.visit(url=f"{URL}/{number}", body_ref="s3://b/k"))

    monkeypatch.setattr(FolderStore, "body", body)
    host = await start()
    await asyncio.gather(*map(visit, range(50)))
    assert (len(answered), max(held)) == (50, 8)
