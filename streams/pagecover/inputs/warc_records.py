"""Cuts a WARC file into records. warcio's own iterator gives up at the first broken one."""

import io
import re
from collections.abc import Iterator
from typing import NamedTuple

from warcio.statusandheaders import StatusAndHeadersParser

from pagecover.events.spellings import header_values
from pagecover.inputs.stream import Damaged, Stream, TooLong

HEAD_BYTES = 2**18
_VERSION = re.compile(rb"WARC/[01]\.\d+\r?\n")
_PARSER = StatusAndHeadersParser([], verify=False)


class WarcRecord(NamedTuple):
    number: int
    headers: dict[str, str]  # names in lower case
    block: bytes = b""  # only its start, unless `whole`
    whole: bool = True
    error: str | None = None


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
    number, lost = 0, False
    while True:
        headers: dict[str, str] = {}
        try:
            if not (version := _next_version(stream, lost)):
                return
            lost = False
            headers = _headers(stream, version)
            record = WarcRecord(number + 1, headers, *_block(stream, headers, block_bytes))
        except (_Broken, Damaged, TooLong) as fault:
            if lost and not isinstance(fault, Damaged):
                continue
            error = "a line of its header is too long" if isinstance(fault, TooLong) else str(fault)
            record, lost = WarcRecord(number + 1, headers, error=error), True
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


def _block(stream: Stream, headers: dict[str, str], most: int) -> tuple[bytes, bool]:
    if (length := content_length(headers)) is None:
        raise _Broken("it has no valid Content-Length")
    block = stream.take(min(length, most))
    left = length - len(block)
    while left and (passed := stream.read(left)):
        left -= len(passed)
    end = stream.take(4)
    if not left and (end in (b"\r\n\r\n", b"") or end.startswith((b"\n\n", b"\r\nWA"))):
        stream.unread(end)
        return (block, True) if length <= most else (block[:HEAD_BYTES], False)
    stream.unread(block + end)  # it may hold the records that follow
    raise _Broken("it is cut short, or its Content-Length is wrong")
