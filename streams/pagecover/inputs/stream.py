"""The bytes of a file or a pipe as they arrive, with gzip, Zstandard and UTF-16 undone."""

import codecs
import contextlib
import os
import re
import select
import stat
import sys
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO

from pagecover import times
from pagecover.inputs.sources import STDIN, Tally, Unreadable

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

CHUNK_BYTES = 2**20
# Gives what has arrived, and nothing only at the end. It can be called again after `Damaged`.
Read = Callable[[], bytes]

_GZIP = b"\x1f\x8b\x08"
_ZSTD = b"\x28\xb5\x2f\xfd"
_ZSTD_SKIPPABLE = re.compile(rb"[\x50-\x5f]\x2a\x4d\x18")
_ZSTD_DICTIONARY = b"\x5d\x2a\x4d\x18"  # the skippable frame that may start a .warc.zst
_DICTIONARY_BYTES = 16 * 2**20
_FEED_BYTES = 2**15
_SHOWN_BYTES = 1024


class Damaged(Exception):
    """Some bytes are lost here. Reading goes on after them."""


class TooLong(Exception):
    def __init__(self, start: bytes) -> None:
        self.start = start


class Ratio:
    """Refuses a file that unpacks to far more than any real one would."""

    MOST, FREE_BYTES = 200, 64 * 2**20

    def __init__(self, packed: int = 0) -> None:
        self.packed, self._unpacked = packed, 0

    def count(self, unpacked: int) -> None:
        self._unpacked += unpacked
        if self._unpacked > self.FREE_BYTES + self.MOST * self.packed:
            raise Unreadable(f"unpacks to over {self.MOST} times its size")


class Stream:
    def __init__(
        self, read: Read, name: str = "", modified_ms: int | None = None, path: Path | None = None
    ) -> None:
        self.name, self.modified_ms = name, modified_ms
        self.path = path  # of a regular file, which can be opened again
        self.is_utf8 = False  # a byte order mark has settled it
        self._read, self._chunk, self._at = read, b"", 0

    @property
    def default_ms(self) -> int:
        return times.now_ms() if self.modified_ms is None else self.modified_ms

    def read(self, most: int = CHUNK_BYTES) -> bytes:
        self._fill()
        return self._advance(self._at + most)

    def take(self, count: int) -> bytes:
        """Fewer only at the end."""
        pieces: list[bytes] = []
        while count and (piece := self.read(count)):
            pieces.append(piece)
            count -= len(piece)
        return b"".join(pieces)

    def unread(self, data: bytes) -> None:
        if self._chunk.endswith(data, 0, self._at):
            self._at -= len(data)
        else:
            self._chunk, self._at = data + self._chunk[self._at :], 0

    def peek(self, count: int) -> bytes:
        self.unread(data := self.take(count))
        return data

    def line(self, limit: int) -> bytes:
        """With its line end. After `TooLong`, the rest of that line is still to be read."""
        pieces, size = list[bytes](), 0
        while self._fill():
            end = self._chunk.find(b"\n", self._at) + 1
            stop = min(end or len(self._chunk), self._at + limit - size)
            if stop == self._at:
                raise TooLong(pieces[0][:_SHOWN_BYTES])
            size += stop - self._at
            pieces.append(self._advance(stop))
            if stop == end:
                break
        return b"".join(pieces)

    def skip_line(self) -> None:
        while self._fill():
            end = self._chunk.find(b"\n", self._at) + 1
            self._at = end or len(self._chunk)
            if end:
                return

    def unzipped(self) -> "Stream":
        start = self.peek(len(_ZSTD))
        if start == _ZSTD or _ZSTD_SKIPPABLE.match(start):
            return self._through(_Unzstd(self).read)
        return self._through(_Gunzip(self).read) if start.startswith(_GZIP) else self

    def limited(self, ratio: Ratio) -> "Stream":
        def read() -> bytes:
            ratio.count(len(data := self.read()))
            return data

        return self._through(read)

    def as_utf8(self) -> "Stream":
        """Without a byte order mark. Windows PowerShell's `>` writes UTF-16 with one."""
        start, stream = self.peek(3), self
        if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            text = codecs.iterdecode(iter(self.read, b""), "utf-16", "replace")
            stream = self._through(lambda: next(text, "").encode())
        elif start == codecs.BOM_UTF8:
            self.take(3)
        else:
            return self
        stream.is_utf8 = True
        return stream

    def _through(self, read: Read) -> "Stream":
        return Stream(read, self.name, self.modified_ms, self.path)

    def _fill(self) -> bool:
        if self._at >= len(self._chunk):
            self._chunk, self._at = self._read(), 0
        return bool(self._chunk)

    def _advance(self, stop: int) -> bytes:
        data = self._chunk[self._at : stop]
        self._at += len(data)
        return data


class _Gunzip:
    """Unlike `gzip`, it goes on at the next member after a bad one. A WARC has one a record."""

    _fed: bytes  # the last of this member's bytes

    def __init__(self, source: Stream) -> None:
        self._source, self._lost = source, False
        self._begin()

    def read(self) -> bytes:
        while True:
            if self._lost:
                self._find_member()
            data = self._source.read(_FEED_BYTES)
            if not self._fed and data and not data.strip(b"\0"):
                continue  # padding
            if not (data or self._fed):
                return b""
            try:
                plain = self._member.decompress(data, CHUNK_BYTES)
                if not (data or plain or self._member.eof):
                    raise zlib.error
            except zlib.error:
                # The fault may show only after the next member has begun.
                self._source.unread((self._fed + data)[1:])
                self._begin()
                known, self._lost = self._lost, True
                if known:
                    continue
                raise Damaged(f"the gzip data is {'damaged' if data else 'cut short'}") from None
            member = self._member
            self._source.unread(rest := member.unused_data or member.unconsumed_tail)
            self._fed = self._fed[-_FEED_BYTES:] + data[: len(data) - len(rest)]
            if member.eof:
                self._begin()
            if plain:
                self._lost = False
                return plain

    def _begin(self) -> None:
        self._member = zlib.decompressobj(wbits=31)
        self._fed = b""

    def _find_member(self) -> None:
        seen = b""
        while not self._fed and (data := self._source.read(_FEED_BYTES)):
            seen = seen[-2:] + data
            if (start := seen.find(_GZIP)) >= 0:
                self._source.unread(seen[start:])
                return


class _Unzstd:
    """After damage, the rest is lost."""

    def __init__(self, source: Stream) -> None:
        self._source, self._ratio = source, Ratio()
        self._frame: zstd.ZstdDecompressor | None = None
        self._dictionary: zstd.ZstdDict | None = None
        self._lost = False

    def read(self) -> bytes:
        try:
            return b"" if self._lost else self._read()
        except (zstd.ZstdError, ValueError, EOFError) as error:
            self._lost = True
            fault = "cut short" if isinstance(error, EOFError) else "damaged"
            raise Damaged(f"the Zstandard data is {fault}") from None

    def _read(self) -> bytes:
        while True:
            if not self._frame:
                if not (start := self._source.peek(len(_ZSTD))):
                    return b""
                if start == _ZSTD_DICTIONARY:
                    self._dictionary = self._read_dictionary()
                    continue
                self._frame = zstd.ZstdDecompressor(self._dictionary)
            data = b""
            if self._frame.needs_input and not (data := self._source.read(_FEED_BYTES)):
                raise EOFError
            plain = self._frame.decompress(data, CHUNK_BYTES)
            self._ratio.packed += len(data)
            if self._frame.eof:
                self._source.unread(rest := self._frame.unused_data)
                self._ratio.packed -= len(rest)
                self._frame = None
            self._ratio.count(len(plain))
            if plain:
                return plain

    def _read_dictionary(self) -> zstd.ZstdDict:
        if (size := int.from_bytes(self._source.take(8)[4:], "little")) > _DICTIONARY_BYTES:
            raise ValueError
        if (data := self._source.take(size)).startswith(_ZSTD):
            data = zstd.ZstdDecompressor().decompress(data, _DICTIONARY_BYTES)
        return zstd.ZstdDict(data)


def of_file(file: IO[bytes], name: str, tally: Tally | None) -> Stream:
    def read() -> bytes:
        data = file.read(CHUNK_BYTES)
        if tally:
            tally.done += len(data)
        return data

    return Stream(read, name)


def of_bytes(data: bytes, name: str) -> Stream:
    stream = Stream(lambda: b"", name)
    stream.unread(data)
    return stream


def shown(name: str) -> str:
    return "standard input" if name == STDIN else os.fsencode(name).decode(errors="replace")


@contextlib.contextmanager
def opened(name: str, tally: Tally | None = None) -> Iterator[Stream]:
    """Raises `OSError`. It blocks, and so does reading."""
    descriptor = os.dup(0) if name == STDIN else os.open(name, os.O_RDONLY)
    try:
        status = os.fstat(descriptor)
        regular = stat.S_ISREG(status.st_mode)

        def read() -> bytes:
            while True:
                try:
                    data = os.read(descriptor, CHUNK_BYTES)
                except BlockingIOError:  # whoever made the pipe chose that
                    waiting = select.poll()
                    waiting.register(descriptor, select.POLLIN)
                    waiting.poll()
                else:
                    if tally:
                        tally.done += len(data)
                    return data

        modified_ms = status.st_mtime_ns // 10**6 if regular else None
        path = Path(name) if regular and name != STDIN else None
        yield Stream(read, shown(name), modified_ms, path).unzipped()
    finally:
        os.close(descriptor)
