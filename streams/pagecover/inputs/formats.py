"""Tells a file's format by its first bytes, and names the formats that are not read."""

import enum
import re

from pagecover.inputs.sources import Unreadable
from pagecover.inputs.stream import CHUNK_BYTES, Stream


class Format(enum.Enum):
    JSON = enum.auto()
    WEB_ARCHIVE = enum.auto()  # WARC, ARC or WACZ
    MHTML = enum.auto()
    HTML = enum.auto()


def not_read(what: str) -> str:
    return (
        f"seems to be {what}; pagecover reads JSON Lines, WARC, ARC, WACZ, MHTML, "
        "saved HTML pages and directories of them"
    )


_HEADER_LINES = rb"(?=[\w-]+:)(?:.+\n)*?"
_XML_ROOT = rb"(?:\s|<!--(?s:.*?)-->|<[?!][^>]*>)*+<(?:\w+:)?"
# The first pattern that matches gives the format, or what to say of the file.
_BY_CONTENT: dict[bytes, Format | str] = {
    rb"\s*WARC/|filedesc://|PK\x03\x04": Format.WEB_ARCHIVE,
    _HEADER_LINES + rb"(?i:content-type:\s*multipart/related)": Format.MHTML,
    _XML_ROOT + rb"(urlset|sitemapindex)[\s>]": (
        "is a sitemap: to fetch its URLs, put --sitemap before it"
    ),
    _XML_ROOT + rb"(rss|feed|RDF)[\s>]": "is a feed: to fetch its URLs, put --sitemap before it",
    rb'\s*\{\s*"log"\s*:\s*\{\s*"(version|creator|browser|pages|entries|comment)"': not_read(
        "a HAR file"
    ),
    rb" CDX |!meta |[\w,:-]+\)/\S* \d{14} ": not_read("the CDX index of a web archive"),
    rb"%PDF-": not_read("a PDF"),
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|(?s:RIFF....WEBP)": not_read("a picture"),
    rb"BZh[1-9]|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x04\x22\x4d\x18": not_read(
        "compressed, but not with gzip or Zstandard"
    ),
    rb"(?s:.{257})ustar {0,2}\0": not_read("a tar file"),
    rb"PAR1": not_read("a Parquet file"),
    rb"SQLite format": not_read("an SQLite database"),
    rb"bplist": not_read("a web archive of Safari's"),
    rb"ZIM\x04": not_read("a ZIM file"),
    rb"[{[]\0|\0+[{[]": "is not UTF-8 text, nor UTF-16 with a byte order mark",
}
# Where the content says nothing, or is damaged at its start.
_BY_NAME = {
    r"\.warc": Format.WEB_ARCHIVE,
    r"\.mht(ml)?": Format.MHTML,
    r"\.x?html?": Format.HTML,
    r"json(l|lines)?": Format.JSON,
}
_MARKUP = re.compile(rb"\s*<")
_JSON_LINE = re.compile(rb'^(\xef\xbb\xbf)?[ \t]*+(\{\s*+"|\[\s*+(\{|\]\s*+\Z))', re.MULTILINE)
_BLANK = re.compile(rb"[\s\x1a]*\Z")
# Less than any event, so that a pipe's first one is not kept waiting.
_LEAST_BYTES, _START_BYTES = 16, 4096


def identify(stream: Stream) -> tuple[Format, Stream]:
    """With the stream to read it from. Raises `Unreadable` or `Damaged`."""
    stream = stream.as_utf8()
    stream.peek(_LEAST_BYTES)
    stream.unread(start := stream.read(_START_BYTES))
    for pattern, found in _BY_CONTENT.items():
        if re.match(pattern, start):
            if isinstance(found, str):
                raise Unreadable(found)
            return found, stream
    for ending, named in _BY_NAME.items():
        if re.search(rf"{ending}(\.gz|\.zst)?$", stream.name, re.IGNORECASE):
            return named, stream
    if _MARKUP.match(start):
        return Format.HTML, stream
    if _holds_json(stream):
        return Format.JSON, stream
    if b"\0" in start:
        raise Unreadable(not_read("a binary file"))
    if re.search(rb"https?://", b"".join(start.splitlines()[:5])):
        raise Unreadable("seems to be a list of URLs: to fetch them, put --urls before it")
    raise Unreadable(not_read("plain text"))


def _holds_json(stream: Stream) -> bool:
    """Its first lines may be bad ones. An empty file holds no events, which is no fault."""
    start = b""
    try:
        while len(start) < CHUNK_BYTES and (more := stream.read()):
            if _JSON_LINE.search(start := start + more):
                return True
        return bool(_BLANK.match(start))
    finally:
        stream.unread(start)
