"""Cuts a WARC or ARC file into records. warcio's own iterator gives up at the first broken one."""

import io
import re
from collections.abc import Iterator
from typing import NamedTuple

from warcio.statusandheaders import StatusAndHeadersParser

from pagecover.events.spellings import header_values
from pagecover.inputs.stream import Damaged, Stream, TooLong

HEAD_BYTES = 2**18
_VERSION = re.compile(rb"WARC/[01]\.\d+\r*\n")
# Version 2 has five more fields before the length.
_ARC_LINE = re.compile(
    rb"([a-z]+:.+?) \S++ (\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d) (?:\S++ ){1,7}(\d{1,18})\r?\n"
)
_ARC_LINE_BYTES = 2**16
# The four bytes after a block. Writers put more line ends there than they should, or fewer.
_END = re.compile(rb"[\r\n]*\Z|\n\n|[\r\n]+W(AR?)?\Z|WARC")
_ARC_END = re.compile(rb"\Z|\r?\n|http|dns:")
_PARSER = StatusAndHeadersParser([], verify=False)


class WarcRecord(NamedTuple):
    source: str  # such as "crawl.warc, record 12"
    headers: dict[str, str]  # names in lower case
    block: bytes = b""  # only its start, unless `whole`
    whole: bool = True
    error: str | None = None

    @property
    def kind(self) -> str:
        return self.headers.get("warc-type", "")

    @property
    def url(self) -> str:
        return self.headers.get("warc-target-uri", "").removeprefix("<").removesuffix(">")


class _Broken(Exception):
    pass


def parse_head(data: io.BytesIO) -> tuple[str, dict[str, str]]:
    """What follows the protocol on the first line, and the headers. HTTP and WARC agree on both."""
    head = _PARSER.parse(data)
    return head.statusline, header_values(head.headers)


def content_length(headers: dict[str, str]) -> int | None:
    declared = headers.get("content-length", "")
    return int(declared) if re.fullmatch("[0-9]{1,18}", declared) else None


def records(stream: Stream, block_bytes: int) -> Iterator[WarcRecord]:
    """An ARC record gets the headers that it would have in a WARC file."""
    number, lost, is_arc = 0, False, None
    while True:
        headers: dict[str, str] = {}
        source = f"{stream.name}, record {number + 1}"
        try:
            is_arc = stream.peek(11) == b"filedesc://" if is_arc is None else is_arc
            if not (first := (_next_arc_line if is_arc else _next_version)(stream, lost)):
                return
            lost = False
            headers = _arc_headers(first) if is_arc else _headers(stream, first)
            # Writers disagree on the length of an ARC file's own header, so that is passed over.
            lost = is_arc and first.startswith(b"filedesc:")
            block = (b"", True) if lost else _block(stream, headers, block_bytes, is_arc)
            record = WarcRecord(source, headers, *block)
        except (_Broken, Damaged, TooLong) as fault:
            if lost and not isinstance(fault, Damaged):
                continue
            error = "a line of its header is too long" if isinstance(fault, TooLong) else str(fault)
            record, lost = WarcRecord(source, headers, error=error), True
        number += 1
        yield record


def _next_version(stream: Stream, lost: bool) -> bytes:
    """A record that was cut short leaves the next one to begin in the middle of a line."""
    while line := stream.line(HEAD_BYTES):
        if found := _VERSION.search(line) if lost else _VERSION.fullmatch(line):
            return found[0]
        if not (lost or line.isspace()):
            stream.unread(line)
            raise _Broken("it does not start as a WARC record does")
    return b""


def _headers(stream: Stream, version: bytes) -> dict[str, str]:
    head = bytearray(version)
    while (line := stream.line(HEAD_BYTES)).strip():
        head += line
        if len(head) > HEAD_BYTES:
            raise _Broken("its header is too long")
    other = _VERSION.search(head, len(version))
    if other and b"warc-type:" in head[other.end() :].lower():
        stream.unread(bytes(head[other.start() :] + line))
        raise _Broken("its header is cut short")
    return parse_head(io.BytesIO(head))[1]


def _next_arc_line(stream: Stream, lost: bool) -> bytes:
    while line := stream.line(_ARC_LINE_BYTES):
        if _ARC_LINE.fullmatch(line):
            return line
        if not (lost or line.isspace()):
            raise _Broken("it does not start as an ARC record does")
    return b""


def _arc_headers(line: bytes) -> dict[str, str]:
    found = _ARC_LINE.fullmatch(line)
    assert found
    url, *time, length = (field.decode(errors="replace") for field in found.groups())
    return {
        "warc-type": "response",
        "warc-target-uri": url,
        "warc-date": "{}-{}-{}T{}:{}:{}Z".format(*time),
        "content-length": length,
    }


def _block(stream: Stream, headers: dict[str, str], most: int, is_arc: bool) -> tuple[bytes, bool]:
    if (length := content_length(headers)) is None:
        raise _Broken("it has no valid Content-Length")
    block = stream.take(min(length, most))
    left = length - len(block)
    while left and (passed := stream.read(left)):
        left -= len(passed)
    end = stream.take(4)
    if not left and (_ARC_END if is_arc else _END).match(end):
        stream.unread(end)
        return (block, True) if length <= most else (block[:HEAD_BYTES], False)
    stream.unread(block + end)  # it may hold the records that follow
    raise _Broken("it is cut short, or its Content-Length is wrong")
