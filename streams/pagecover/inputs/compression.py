"""Undoes gzip and Zstandard as the bytes arrive."""

import re
import sys
from typing import cast

from isal import isal_zlib

from pagecover.inputs.sources import Unreadable
from pagecover.inputs.stream import CHUNK_BYTES, Damaged, Stream

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_GZIP = b"\x1f\x8b\x08"
_ZSTD = b"\x28\xb5\x2f\xfd"
_ZSTD_SKIPPABLE = re.compile(rb"[\x50-\x5f]\x2a\x4d\x18")
_ZSTD_DICTIONARY = b"\x5d\x2a\x4d\x18"  # the skippable frame that may start a .warc.zst
_DICTIONARY_BYTES = 16 * 2**20
_FEED_BYTES = 2**15
_GunzipError = cast(type[Exception], isal_zlib.error)  # its type hint is wrong


class Ratio:
    """Refuses a file that unpacks to far more than any real one would."""

    MOST, FREE_BYTES = 200, 64 * 2**20

    def __init__(self, packed: int = 0) -> None:
        self.packed, self._unpacked = packed, 0

    def count(self, unpacked: int) -> None:
        self._unpacked += unpacked
        if self._unpacked > self.FREE_BYTES + self.MOST * self.packed:
            raise Unreadable(f"unpacks to over {self.MOST} times its size")


def decompressed(stream: Stream) -> Stream:
    """The stream itself, if it is not compressed."""
    start = stream.peek(len(_ZSTD))
    if start == _ZSTD or _ZSTD_SKIPPABLE.match(start):
        return stream.through(_Unzstd(stream).read)
    return stream.through(_Gunzip(stream).read) if start.startswith(_GZIP) else stream


def limited(stream: Stream, ratio: Ratio) -> Stream:
    def read() -> bytes:
        ratio.count(len(data := stream.read()))
        return data

    return stream.through(read)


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
                    raise _GunzipError
            except _GunzipError:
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
        self._member = isal_zlib.decompressobj(wbits=31)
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
