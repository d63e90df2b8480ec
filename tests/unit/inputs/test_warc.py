"""WARC files, from wget and made by hand."""

import gzip
import random
import subprocess
import zlib

import brotli
import pytest
from aiohttp import web
from aiokafka.codec import zstd_encode
from hypothesis import given
from hypothesis import strategies as st

from pagecover.inputs import warc
from pagecover.inputs.sources import Tally
from pagecover.inputs.stream import of_bytes
from tests.unit.inputs.reading import Reading

HTML = "<title>Zoë</title>".encode() + b"<p>text</p>\n" * 50
SITE = "https://site.example"


def record(path, body=HTML, status=200, headers="", kind="response", extra="", off_by=0):
    block = f"HTTP/1.1 {status} X\r\nContent-Type: text/html\r\n{headers}\r\n".encode() + body
    head = (
        f"WARC/1.1\r\nWARC-Type: {kind}\r\nWARC-Target-URI: {SITE}{path}\r\n{extra}"
        f"WARC-Date: 2024-03-10T12:00:00Z\r\nContent-Length: {len(block) + off_by}\r\n\r\n"
    )
    return head.encode() + block + b"\r\n\r\n"


def moved(path, target):
    return record(path, b"", 301, f"Location: {target}\r\n")


def items(*records):
    return list(warc.items(of_bytes(b"".join(records), "f").unzipped(), 1_000_000, Tally()))


def paths(found):
    return [item.page().url.removeprefix(SITE) if not item.error else "!" for item in found]


@pytest.mark.parametrize("options", [[], ["--no-warc-compression"]])
async def test_a_crawl_by_wget_gives_its_pages(wget, origin, tmp_path, options):
    async def chunked_gzip(request):
        response = web.StreamResponse(headers={"Content-Type": "text/html"})
        response.headers["Content-Encoding"] = "gzip"
        await response.prepare(request)
        for half in (packed := gzip.compress(HTML))[:20], packed[20:]:
            await response.write(half)
        return response

    links = "<a href=old></a><a href=chunks></a><a href=missing></a><img src=a.png>"
    origin.page("/", links, {"ETag": '"1"', "Set-Cookie": "secret=1"})
    origin.serve("/old", status=301, headers={"Location": "/new"})
    origin.page("/new", "new")
    origin.handle("/chunks", chunked_gzip)
    origin.picture("/a.png", headers={"Content-Type": "image/png"})
    crawl = [wget, "-qr", "--no-proxy", "--warc-file=crawl", *options, origin.url]
    subprocess.run(crawl, cwd=tmp_path, check=False)  # noqa: ASYNC221

    found = await Reading.of(*tmp_path.glob("crawl.warc*"))
    pages = {page.url.removeprefix(origin.url): page for page in found.pages}
    assert {path: (page.status, page.body_base64) for path, page in pages.items()} == {
        "/": (200, links.encode()),
        "/old": (200, b"new"),
        "/chunks": (200, HTML),
        "/missing": (404, None),
    }
    assert pages["/old"].final_url == f"{origin.url}/new"
    assert pages["/"].headers == {"content-type": "text/html; charset=utf-8", "etag": '"1"'}
    assert (found.errors, found.tally.left_out) == ([], {"not a page": 2})


@pytest.mark.parametrize(
    ("headers", "body"),
    [
        ("Content-Encoding: GZIP\r\n", gzip.compress(HTML)),
        ("Content-Encoding: deflate\r\n", zlib.compress(HTML)),
        ("Content-Encoding: br\r\n", brotli.compress(HTML)),
        ("Content-Encoding: zstd\r\n", zstd_encode(HTML)),
        ("Transfer-Encoding: Chunked\r\n", b"%x\r\n%s\r\n0\r\n\r\n" % (len(HTML), HTML)),
        ("Content-Encoding: gzip\r\nTransfer-Encoding: chunked\r\n", HTML),
    ],
    ids=["gzip", "deflate", "brotli", "zstd", "chunked", "undone by the crawler"],
)
def test_a_bodys_encodings_are_undone(headers, body):
    (item,) = items(record("/", body, headers=headers))
    assert item.page().body_base64 == HTML
    assert item.page().fetched_at.isoformat() == "2024-03-10T12:00:00+00:00"


BROKEN = {
    "length too great": record("/x", off_by=900),
    "length far too great": record("/x", off_by=10**12),
    "length too small": record("/x", off_by=-30),
    "no length": record("/x").replace(b"Content-Length", b"Content-Width"),
    "cut in its body": record("/x")[:-100],
    "cut in its header": record("/x")[:50],
    "rubbish": b"\xff\xfe not a record\r\nat all\r\n",
    "an endless line": b"WARC/1.0\r\nWARC-Type: " + b"x" * 700_000 + b"\r\n",
    "not HTTP": record("/x").replace(b"HTTP/1.1", b"SMTP 1.1"),
    "bad gzip body": record("/x", b"\x1f\x8b\x08 no", headers="Content-Encoding: gzip\r\n"),
    "body cut short": record("/x", headers="Content-Length: 9999\r\n"),
    "chunks cut short": record("/x", b"ff\r\n<p>", headers="Transfer-Encoding: chunked\r\n"),
    "too large": record("/x", bytes(2_000_000)),
    "a bomb": record("/x", gzip.compress(bytes(9**8)), headers="Content-Encoding: gzip\r\n"),
}


@pytest.mark.parametrize("fault", BROKEN)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_broken_record_costs_only_itself(fault, pack):
    records = record("/a"), BROKEN[fault], record("/b"), record("/c")
    assert paths(items(*map(pack, records))) == ["/a", "!", "/b", "/c"]


@given(st.integers(0, 10**6), st.booleans(), st.sampled_from([100, 50_000]))
def test_a_damaged_gzip_member_costs_only_itself(seed, cut, size):
    chance = random.Random(seed)
    member = bytearray(gzip.compress(record("/x", chance.randbytes(size).hex().encode())))
    at = chance.randrange(10, len(member) - 9)
    member[at : None if cut else at + 4] = b"" if cut else b"\xff\0\xff\0"
    first, *rest = (gzip.compress(record(path), mtime=0) for path in ("/a", "/b", "/c"))
    found = paths(items(first, member, *rest))
    assert "!" in found
    assert [path for path in found if path != "!"] == ["/a", "/b", "/c"]


def test_a_file_that_is_zipped_whole_is_read():
    assert paths(items(gzip.compress(record("/a") + record("/b")))) == ["/a", "/b"]


@pytest.mark.parametrize(
    ("records", "events"),
    [
        ([moved("/a", "/b"), moved("/b", "c#top"), record("/c")], [("/a", 200, "/c")]),
        ([moved("/a", "/b"), moved("/b", "/a"), record("/a")], [("/a", 200, "")]),
        ([moved("/a", "/b")], [("/a", 301, "")]),
        (
            [moved("/a", "/c"), record("/b"), record("/c")],
            [("/b", 200, ""), ("/a", 200, "/c"), ("/c", 200, "")],
        ),
        ([record("/a", b"", kind="revisit"), record("/a", kind="request")], [("/a", 304, "")]),
        (
            [record("/a", headers="Content-Length: 9999\r\n", extra="WARC-Truncated: length\r\n")],
            [("/a", 200, "")],
        ),
    ],
    ids=["chain", "back to itself", "not followed", "followed later", "revisit", "cut on purpose"],
)
def test_records_become_the_events_of_their_fetches(records, events):
    pages = [item.page() for item in items(*records)]
    start = len(SITE)
    assert [(p.url[start:], p.status, (p.final_url or "")[start:]) for p in pages] == events


@given(st.lists(st.tuples(st.integers(0, 600), st.integers(0, 30), st.binary(max_size=6))))
def test_no_damage_raises_or_loses_the_last_record(edits):
    chunked = record("/x", b"3\r\n<p>\r\n0\r\n\r\n", headers="Transfer-Encoding: chunked\r\n")
    data = bytearray(moved("/a", "/x") + chunked + record("/y", b"<p>", kind="revisit"))
    for at, length, instead in edits:
        data[at : at + length] = instead
    found = items(data, record("/between"), record("/last"))
    assert any(b"/last" in item.value and item.body == HTML for item in found)


def test_a_repeated_robots_tag_keeps_every_value():
    (item,) = items(record("/", headers="X-Robots-Tag: a: none\r\nX-Robots-Tag: nosnippet\r\n"))
    assert item.page().headers["x-robots-tag"] == "a: none\nnosnippet"
