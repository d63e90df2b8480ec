"""The URLs in a list: one a line, or a column of a spreadsheet's CSV."""

import csv
import re
from collections.abc import Callable, Generator, Iterator, Mapping
from typing import NamedTuple

from pagecover import urls
from pagecover.events.page import MAX_URL_CHARS, Sitemap
from pagecover.fetch.client import Conditions
from pagecover.inputs import columns
from pagecover.inputs.item import Item
from pagecover.inputs.sources import Unreadable
from pagecover.inputs.stream import Stream

_LINE_BYTES = 2**20
_SAMPLE_BYTES = 2**16
_HAS_URL = re.compile(rb"(?>.*?https?://)[^\r\n]*+[\r\n]", re.IGNORECASE | re.DOTALL)
_NO_LIST = {
    re.compile(rb"PK\x03\x04|\xd0\xcf\x11\xe0"): "is a workbook or an archive: save it as CSV",
    re.compile(rb"\s*<[?!a-z]+[\s>]"): "is XML or HTML: for a sitemap or a feed, use --sitemap",
    re.compile(rb'\s*(\{\s*"|\[\s*["{])'): "is JSON: for page events, leave out --urls",
    re.compile(rb".?\0"): "is not UTF-8 text, nor UTF-16 with a byte order mark",
}
# A URL parser would run a second column or address into the first.
_MORE_THAN_A_URL = re.compile(r"[\t\r\n]|\s[\"']?https?://")
_QUOTED = re.compile(r"""^(["'])(.*)\1$""")
# Not a title or a heading, though it may be no good URL.
_LIKE_AN_ADDRESS = re.compile(r"\S*(?:://|\w\.\w|^/)\S*$")


class Receipt(NamedTuple):
    """For a URL that a worker has said is due, so that no one need be asked."""

    conditions: Conditions
    done: Callable[[], None]  # to call once its event has been handled


class Listed(NamedTuple):
    url: str
    source: str
    sitemap: Sitemap | None = None
    is_sitemap: bool = False  # an index names it
    fields: Mapping[str, object] | None = None  # more for its event
    receipt: Receipt | None = None


# An `Item` here is an entry that could not be read.
Entries = Generator[Listed | Item, None, None]


def in_list(stream: Stream, tables: bool = True) -> Entries:
    """Blank lines, those that start with #, and the titles above the first URL are passed over."""
    stream = stream.as_utf8()
    sample = _sample(stream)
    table = columns.table_in(sample, stream.name) if tables else None
    begun = False
    for number, text in _cells(_lines(stream), table):
        source = f"{stream.name}:{number}"
        if isinstance(text, csv.Error):
            if begun:
                yield Item.broken(source, f"the row is not valid CSV: {text}")
        elif begun := begun or bool(urls.absolute(text) or _LIKE_AN_ADDRESS.match(text[:500])):
            yield checked(Listed(text, source))


def checked(listed: Listed) -> Listed | Item:
    url = listed.url
    if "\ufffd" in url:
        fault = "holds bytes that are not UTF-8, or markup that cannot be read"
    elif len(url) > MAX_URL_CHARS or not urls.absolute(url) or _MORE_THAN_A_URL.search(url):
        fault = "is not one absolute http(s) URL"
    else:
        return listed
    return Item.broken(listed.source, f"{url!r:.200} {fault}", url[:MAX_URL_CHARS])


def _sample(stream: Stream) -> str:
    """Whole lines from the start. Of a pipe, it waits for no more than the first URL."""
    start = b""
    while len(start) < _LINE_BYTES and not _HAS_URL.match(start):
        if not (more := stream.read(_SAMPLE_BYTES)):
            break
        start += more
    stream.unread(start)
    for pattern, cause in _NO_LIST.items():
        if pattern.match(start):
            raise Unreadable(cause)
    lines = start.splitlines()[: -1 if len(start) >= _SAMPLE_BYTES and b"\n" in start else None]
    if not _HAS_URL.match(start + b"\n") and any(x.strip()[:1] not in b"#" for x in lines):
        raise Unreadable("holds no URL that starts with http:// or https://")
    return b"\n".join(lines).decode(errors="replace")


def _lines(stream: Stream) -> Iterator[str]:
    """With any line end. Bytes that are not UTF-8 do harm only in a URL, and are found there."""
    rest = b""
    while chunk := stream.read(_SAMPLE_BYTES):
        lines = (rest + chunk).splitlines(keepends=True)
        rest = b"" if lines[-1].endswith(b"\n") else lines.pop()[:_LINE_BYTES]
        yield from (line.decode("utf-8-sig", "replace") for line in lines)
    yield rest.decode("utf-8-sig", "replace")


def _cells(
    lines: Iterator[str], table: columns.Table | None
) -> Iterator[tuple[int, str | csv.Error]]:
    """What should be a URL in each row, with the number of its line."""
    if not table:
        for number, line in enumerate(lines, 1):
            if (text := line.strip()) and not text.startswith("#"):
                yield number, _QUOTED.sub(r"\2", text).strip()
        return
    for number, row in columns.rows(lines, table.separator):
        if isinstance(row, csv.Error):
            yield number, row
            continue
        text = _QUOTED.sub(r"\2", "".join(row[table.column : table.column + 1]))
        if row[0].startswith("#") and not urls.absolute(text):
            continue
        if table.width and any(row[table.width :]) and table.separator != " ":
            yield number, csv.Error("it has more cells than the header, so its URL may be cut")
        else:
            yield number, text
