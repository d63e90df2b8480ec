"""WARC files, from wget and made by hand."""

import asyncio
import contextlib
import gzip
import io
import os
import random
import subprocess
import zipfile
import zlib

import brotli
import pytest
from aiohttp import web
from aiokafka.codec import zstd_encode
from hypothesis import given
from hypothesis import strategies as st

from pagecover.inputs import wacz, warc
from pagecover.inputs.compression import zstd
from pagecover.inputs.opening import of_bytes
from pagecover.inputs.reader import read
from pagecover.inputs.run import Run
from pagecover.inputs.scratch import ScratchArchives
from pagecover.inputs.sources import Sources, Tally, Unreadable
from tests.support import warcs
from tests.support.fixtures import config
from tests.unit.inputs.reading import Reading

HTML = "<title>Zoë</title>".encode() + b"<p>text</p>\n" * 50
LIMITS = config(limits={"pageBytes": 1_000_000}).limits
SITE = "https://site.example"


def record(path, body=HTML, *more, **options):
    return warcs.record(SITE + path, body, *more, **options)


def moved(path, target):
    return record(path, b"", 301, f"Location: {target}\r\n")


def items(*records):
    """As from a pipe."""
    with contextlib.closing(ScratchArchives(LIMITS.picture_bytes)) as archives:
        run = Run([], iter(()), LIMITS, Tally(), archives)
        return list(warc.items(of_bytes(b"".join(records), "f"), run))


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
    assert pages["/"].headers.pop("warc-payload-digest").startswith("sha1:")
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


def test_the_content_encoding_is_trusted_before_the_first_bytes():
    html, coder = HTML * 20, brotli.Compressor(quality=5)
    body = coder.process(html[:4217]) + coder.flush() + coder.process(html[4217:]) + coder.finish()
    assert body.lstrip().startswith(b"<")
    (item,) = items(record("/", body, headers="Content-Encoding: br\r\n"))
    assert item.body == html


@pytest.mark.parametrize("coding", ["gzip", "deflate", "br", "zstd"])
def test_a_coding_that_the_crawler_has_undone_is_harmless(coding):
    (item,) = items(record("/", headers=f"Content-Encoding: {coding}\r\n"))
    assert item.body == HTML


@pytest.mark.parametrize("end", [b"\n\r\n\r\n", b"\r\n\r\n\r\n", b"\r\n", b"\n", b""])
def test_any_number_of_line_ends_may_follow_a_record(end):
    assert paths(items(record("/a")[:-4] + end, record("/b")[:-4] + end)) == ["/a", "/b"]


A, B = b"<title>A</title>", b"<title>B</title>"
ORIGINAL = record("/p", A, headers="ETag: a\r\n", extra="WARC-Record-ID: <urn:1>\r\n", day=1)
NAMES = {
    "digest": warcs.payload_digest(A),
    "id": "WARC-Refers-To: <urn:1>\r\n",
    "date": f"WARC-Refers-To-Target-URI: {SITE}/p\r\nWARC-Refers-To-Date: 2024-03-01T12:00:00Z\r\n",
}


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("path", "status"), [("/p", 200), ("/q", 200), ("/p", 304)])
def test_a_revisit_means_its_payload(name, path, status):
    revisit = record(path, b"", status, kind="revisit", extra=NAMES[name], day=3)
    page = items(ORIGINAL, record("/p", B, day=2), revisit)[-1].page()
    assert (page.url, page.status, page.body_base64) == (SITE + path, 200, A)
    assert (page.fetched_at.day, page.headers.get("etag")) == (3, "a" if status == 304 else None)


async def test_a_revisits_payload_may_be_in_a_later_file_or_in_none(tmp_path):
    (first := tmp_path / "1").write_bytes(record("/q", b"", kind="revisit", extra=NAMES["date"]))
    (second := tmp_path / "2").write_bytes(record("/b", B) + ORIGINAL)
    assert [page.body_base64 for page in (await Reading.of(first, second)).pages] == [A, B, A]
    (alone,) = (await Reading.of(first)).pages
    assert (alone.status, alone.payload_digest) == (304, "2024-03-01T12:00:00Z")


def test_a_revisit_with_headers_of_its_own_takes_none_from_its_original():
    hidden = record("/print", A, headers="X-Robots-Tag: noindex\r\n")
    page = items(hidden, record("/p", b"", kind="revisit", extra=NAMES["digest"]))[-1].page()
    assert (page.body_base64, page.headers.get("x-robots-tag")) == (A, None)


@pytest.mark.parametrize("method", [b"POST", b"HEAD", b"GET"])
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("names", ["request", "response", "neither"])
def test_only_the_answer_to_a_get_is_the_page(method, order, names):
    def links(kind, own, other):
        named = f"WARC-Concurrent-To: <urn:{other}>\r\n" if names == kind else ""
        return {"kind": kind, "extra": f"WARC-Record-ID: <urn:{own}>\r\n{named}"}

    request = record("/p", method + b" /p HTTP/1.1\r\n\r\n", **links("request", 2, 3))
    pair = [request, record("/between"), record("/p", B, **links("response", 3, 2))][::order]
    bodies = [item.body for item in items(ORIGINAL, *pair) if item.page().url == f"{SITE}/p"]
    assert bodies == ([A, B] if method == b"GET" else [A])


async def test_a_pipe_that_goes_quiet_gives_its_pages_and_is_read_on(tmp_path, monkeypatch):
    monkeypatch.setattr("pagecover.inputs.warc_files.QUIET_SECONDS", 0.01)
    os.mkfifo(path := tmp_path / "pipe")
    pipe = os.open(path, os.O_RDWR)
    async with contextlib.aclosing(read(Sources([str(path)]), config(), Tally())) as found:
        for data, url in ((record("/a") + moved("/b", "/c"), "/a"), (record("/c"), "/b")):
            os.write(pipe, data)
            assert paths([await asyncio.wait_for(anext(found), 20)]) == [url]
        os.close(pipe)
        assert [item async for item in found] == []


def arc(path, version=1, off_by=0):
    block = b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n" + HTML
    more = "200 checksum - 0 name " if version == 2 else ""
    line = f"{SITE}{path} 192.0.2.1 20240310120000 text/html {more}{len(block) + off_by}\n"
    return line.encode() + block + b"\n"


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_arc_is_read_and_a_broken_record_costs_only_itself(version, pack):
    head = b"filedesc://a.arc 0.0.0.0 20240310120000 text/plain 9\n1 0 Crawler\nURL IP-address\n\n"
    records = head, arc("/a b", version), arc("/x", version, off_by=70), arc("/c", version)
    found = items(*map(pack, records))
    assert paths(found) == ["/a b", "!", "/c"]
    assert (found[0].body, found[0].page().fetched_at.hour) == (HTML, 12)


@pytest.mark.parametrize("pack_dictionary", [None, bytes, zstd.compress])
def test_zstandard_is_read_with_its_dictionary(pack_dictionary):
    head, dictionary = b"", None
    if pack_dictionary:
        dictionary = zstd.train_dict([record(f"/{n}") for n in range(200)], 2000)
        stored = pack_dictionary(dictionary.dict_content)
        head = b"\x5d\x2a\x4d\x18" + len(stored).to_bytes(4, "little") + stored
    frames = [zstd.compress(record(path), zstd_dict=dictionary) for path in ("/a", "/b", "/c")]
    assert paths(items(head, *frames)) == ["/a", "/b", "/c"]
    assert paths(items(head, *frames[:2], frames[2][:-9])) == ["/a", "/b", "!"]


def package(members):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as file:
        for name, content in members.items():
            file.writestr(name, content)
    return data.getvalue()


WACZ = package(
    {
        "archive/1.warc.gz": gzip.compress(record("/a"), mtime=0),
        "../2.warc": record("/b"),
        "pages/pages.jsonl": "{}",
    }
)


def test_every_warc_file_in_a_wacz_is_read():
    assert paths(items(WACZ)) == ["/a", "/b"]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
async def test_a_wacz_file_may_be_compressed_again(tmp_path, pack):
    (path := tmp_path / "crawl").write_bytes(pack(WACZ))
    assert paths((await Reading.of(path)).items) == ["/a", "/b"]


@given(st.integers(4, len(WACZ)), st.binary(min_size=1, max_size=4))
def test_a_damaged_wacz_gives_errors_and_no_wrong_page(at, instead):
    with contextlib.suppress(Unreadable, OSError):
        found = items(WACZ[:at] + instead + WACZ[at + len(instead) :])
        assert all(item.error or item.body == HTML for item in found)


def test_what_is_past_a_limit_is_refused(monkeypatch):
    monkeypatch.setattr("pagecover.inputs.compression.Ratio.FREE_BYTES", 2**20)
    monkeypatch.setattr(wacz, "MOST_MEMBERS", 2)
    bomb = record("/", bytes(8 * 2**20))
    for data, cause in (
        (WACZ, "over 2 members"),
        (package({"a.txt": ""}), "no WARC file in it"),
        (package({"a.warc": bomb}), "over 200 times its size"),
        (package({"a.warc.gz": gzip.compress(bomb)}), "over 200 times its size"),
        (zstd.compress(bomb), "over 200 times its size"),
    ):
        with pytest.raises(Unreadable, match=cause):
            items(data)


def test_a_long_list_of_members_is_refused_before_it_is_read(monkeypatch):
    data = package({f"{number}{'a' * 60_000}.warc": "" for number in range(90)})
    monkeypatch.setattr(zipfile, "ZipInfo", None)
    with pytest.raises(Unreadable, match="over 10,000 members"):
        items(data)


def test_only_a_file_may_go_on_without_a_body_that_is_too_large():
    body = bytes(LIMITS.page_bytes + 1)
    found = items(
        record("/a", body, headers="Content-Type: application/pdf\r\n"), record("/b", body)
    )
    assert (paths(found), found[0].body) == (["/a", "!"], b"")


@pytest.mark.parametrize("said", ["gzip, identity, x-gzip", "gzip\r\nContent-Encoding: gzip"])
def test_stacked_codings_are_undone(said):
    body = gzip.compress(gzip.compress(HTML))
    assert items(record("/", body, headers=f"Content-Encoding: {said}\r\n"))[0].body == HTML


def test_an_empty_body_may_be_compressed():
    (item,) = items(record("/", gzip.compress(b""), headers="Content-Encoding: gzip\r\n"))
    assert (item.error, item.body) == (None, b"")


def test_an_unknown_coding_gives_no_empty_page():
    (item,) = items(record("/", b"\xffDCB\x01", headers="Content-Encoding: dcb\r\n"))
    assert "'dcb' is not supported" in item.error


def test_a_pdf_that_the_crawler_has_decoded_is_read():
    headers = "Content-Type: application/pdf\r\nContent-Encoding: gzip\r\n"
    assert items(record("/", b"%PDF-1.4", headers=headers))[0].body == b"%PDF-1.4"


def test_a_font_or_picture_of_no_clear_type_is_no_page():
    vague = {"headers": "Content-Type: application/octet-stream\r\n"}
    found = items(
        record("/a.ttf?v=2", b"\0\1", **vague),
        record("/a.woff", b"", kind="revisit", **vague),
        record("/photo", warcs.photo(400), **vague),
        record("/download", b"%PDF-1.4", **vague),
        record("/about/node.js"),
    )
    assert paths(found) == ["/download", "/about/node.js"]
