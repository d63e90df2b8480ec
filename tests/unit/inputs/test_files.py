"""JSON Lines and saved pages, as people really have them."""

import asyncio
import codecs
import contextlib
import gzip
import json
import os
import tracemalloc
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pagecover.errors import BadEvent, ConfigError
from pagecover.inputs import json_lines
from pagecover.inputs.compression import decompressed, zstd
from pagecover.inputs.reader import read
from pagecover.inputs.sources import Sources, Tally
from pagecover.inputs.stream import Stream
from tests.support import warcs
from tests.support.commands import event
from tests.support.fixtures import config
from tests.unit.inputs.reading import Reading

EVENTS = [
    {"url": f"https://site.example/{n}", "body": "<p>Zoë ✓ 😀\u2028", "metadata": {"a": [{"b": n}]}}
    for n in range(3)
]
URLS = [each["url"] for each in EVENTS]
LINES = [json.dumps(each, ensure_ascii=False) for each in EVENTS]
CLEAN = "".join(f"{line}\n" for line in LINES)
TEXT, JSON = "Content-Type: text/plain\r\n", "Content-Type: application/json\r\n"
FORMS = {
    "clean": CLEAN.encode(),
    "no last newline": CLEAN.encode()[:-1],
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "files with marks, joined": b"".join(f"{line}\n".encode("utf-8-sig") for line in LINES),
    "CRLF": CLEAN.replace("\n", "\r\n").encode(),
    "blank lines": ("\n" + CLEAN.replace("\n", f"\n \t\r\n{' ' * 500}\n")).encode(),
    "PowerShell": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "big-endian": codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
    "gzip": gzip.compress(CLEAN.encode()),
    "gzip in members, padded": b"".join(gzip.compress(f"{x}\n".encode()) for x in LINES) + bytes(9),
    "Zstandard in frames": b"".join(zstd.compress(f"{x}\n".encode()) for x in LINES),
    "UTF-16 in gzip": gzip.compress(CLEAN.encode("utf-16")),
    "array": json.dumps(EVENTS).encode(),
    "indented array": json.dumps(EVENTS, indent=2).encode(),
    "an array's element a line": ("[\n" + ",\n".join(LINES) + "\n]").encode(),
    "a tight array's element a line": ("[" + ",\n".join(LINES) + "]\n").encode(),
    "indented objects": "\n".join(json.dumps(each, indent=2) for each in EVENTS).encode(),
}


@pytest.fixture
def file(tmp_path):
    def write(data, name="pages"):
        (tmp_path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
        return tmp_path / name

    return write


def in_pieces(data, size):
    pieces = (data[at : at + size] for at in range(0, len(data), size))
    return Stream(lambda: next(pieces, b""))


@pytest.mark.parametrize("form", FORMS)
async def test_every_form_of_a_file_gives_the_same_events(file, form):
    pages = (await Reading.of(file(FORMS[form]))).pages
    found = [{"url": p.url, "body": p.body.decode(), "metadata": p.metadata} for p in pages]
    assert found == EVENTS


@given(st.sampled_from(list(FORMS)), st.integers(1, 60))
def test_it_does_not_matter_how_a_pipe_cuts_the_bytes(form, size):
    stream = decompressed(in_pieces(FORMS[form], size)).as_utf8()
    assert [item.page().url for item in json_lines.items(stream, 10_000)] == URLS


@pytest.mark.parametrize(
    "bad", ["{", "[", "]", "[1, 2]", "[]", "[{", "nope", '{"url":', "<p>", "7"]
)
@pytest.mark.parametrize("place", [0, 1])
async def test_a_bad_line_costs_only_itself(file, bad, place):
    lines = [*LINES[:place], bad, *LINES[place:]]
    good = []
    for item in (await Reading.of(file("\n".join(lines), "pages.jsonl"))).items:
        with contextlib.suppress(BadEvent):
            good.append(item.page().url)
    assert good == URLS


async def test_json_lines_of_any_name_may_start_with_bad_lines(file):
    found = await Reading.of(file("rest of a line\n" * 500 + CLEAN))
    assert [item.page().url for item in found.items[500:]] == URLS


async def test_an_item_names_its_line_and_takes_the_files_time(file):
    path = file(f"\n{json.dumps(EVENTS[0], indent=1)}\n\n{event(1)}")
    os.utime(path, (1_700_000_000, 1_700_000_000))
    items = (await Reading.of(path)).items
    last = path.read_text().count("\n")
    assert [item.source for item in items] == [f"{path}:2", f"{path}:{last}"]
    assert items[0].page().fetched_ms == 1_700_000_000_000


async def test_an_endless_line_is_refused_without_being_held(file):
    path = file(event(0) + "x" * 40_000_000 + "\n" + event(1))
    tracemalloc.start()
    found = await Reading.of(path, settings=config(limits={"pageBytes": 100_000}))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.urls == URLS[:2]
    assert [item.source[-2:] for item in found.items] == [":1", ":2", ":3"]
    assert "limits.pageBytes" in found.errors[0]
    assert peak < 10_000_000


async def test_gzip_that_is_cut_short_gives_what_it_holds_and_says_so(file):
    whole = gzip.compress("".join(event(n) for n in range(2000)).encode())
    found = await Reading.of(file(whole[: len(whole) // 2]))
    assert len(found.pages) > 800
    assert found.errors == ["the gzip data is cut short"]


@pytest.mark.parametrize("zipped", [False, True])
async def test_a_pipes_events_flow_as_they_arrive(tmp_path, zipped):
    os.mkfifo(path := tmp_path / "pipe")
    pipe, packer = os.open(path, os.O_RDWR), zlib.compressobj(wbits=31)
    async with contextlib.aclosing(read(Sources([str(path)]), config(), Tally())) as items:
        for number in range(3):
            line = event(number).encode()
            os.write(
                pipe, packer.compress(line) + packer.flush(zlib.Z_SYNC_FLUSH) if zipped else line
            )
            assert (await asyncio.wait_for(anext(items), 20)).page().url == URLS[number]
    os.close(pipe)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        ("folder", "is a directory: if it is a built site"),
        (b"PK\3\4rest", "is a ZIP file that cannot be read"),
        (b'{\n  "log": {\n    "version": "1.2",\n', "seems to be a HAR file; pagecover reads JSON"),
        (gzip.compress(b'{"log":{"entries":[]}}', mtime=0), "a HAR file"),
        (warcs.record(URLS[0], b"", kind="conversion", extra=TEXT), "a WET file"),
        (warcs.record(URLS[0], b"", kind="metadata", extra=JSON), "a WAT file"),
        (b'org,example)/ 20240310120000 {"url": "https://example.org/"}', "CDX index"),
        (b"%PDF-1.7", "a PDF"),
        (b"name".ljust(257, b"\0") + b"ustar\0", "a tar file"),
        (b"BZh91AY&SY", "compressed, but not"),
        (b"\x7fELF\2\1\1\0", "a binary file"),
        (b"# Notes\n\n[a link] and\n{ braces }\n" * 99, "plain text"),
        (b"Title,URL\nWeir,https://site.example/\n", "--urls"),
        (b'<?xml version="1.0"?>\n<rss version="2.0">', "--sitemap"),
        (CLEAN.encode("utf-16-le"), "byte order mark"),
        (CLEAN.encode("utf-32"), "byte order mark"),
        (b"<!doctype html>", "--url"),
        (b"<?xml version='1.0'?><urlset>", "--sitemap"),
        (b"https://site.example/\n", "--urls"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_an_unreadable_file_gets_one_line_and_the_rest_is_read(
    file, tmp_path, caplog, content, cause
):
    path = tmp_path / "bad"
    if content:
        path.mkdir() if content == "folder" else path.write_bytes(content)
    found = await Reading.of(path, file(CLEAN))
    assert (found.urls, found.tally.unreadable) == (URLS, 1)
    (message,) = caplog.messages
    assert message.startswith(f"{path}: ") and cause in message


async def test_saved_pages_take_their_urls_in_order_or_from_the_browsers_note(file):
    noted = f"<!DOCTYPE html>\n<!-- saved from url=(0022){URLS[2]} -->\n<p>"
    paths = (
        file("<p>Zoë".encode("cp1252"), "a.html"),
        file("<p>Zoë".encode("utf-16")),
        file(noted, "c"),
    )
    found = await Reading.of(*paths, html_urls=URLS[:2])
    assert found.urls == URLS
    assert [(page.content_type, page.body_base64) for page in found.pages[:2]] == [
        ("text/html", b"<p>Zo\xeb"),
        ("text/html; charset=utf-8", "<p>Zoë".encode()),
    ]


async def test_a_url_that_no_saved_page_takes_is_a_mistake(file):
    assert (await Reading.of(file(CLEAN), html_urls=URLS[:1])).tally.unreadable == 1


@pytest.mark.parametrize(
    "call",
    [
        {},
        {"inputs": ["-"], "url_lists": ["-"]},
        {"inputs": ["http://"]},
        {"inputs": ["a.html"], "html_urls": ["site.example"]},
        {"url_lists": URLS},
        {"inputs": URLS, "offline": True},
    ],
)
def test_a_call_that_makes_no_sense_is_refused(call):
    with pytest.raises(ConfigError):
        Sources(**call)
