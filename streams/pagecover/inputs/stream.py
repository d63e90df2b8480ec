"""The bytes of a file or a pipe as they arrive, which a reader can look at and put back."""

import codecs
from collections.abc import Callable
from pathlib import Path

from pagecover import times

CHUNK_BYTES = 2**20
# Gives what has arrived, and nothing only at the end. It can be called again after `Damaged`.
Read = Callable[[], bytes]

_SHOWN_BYTES = 1024


class Damaged(Exception):
    """Some bytes are lost here. Reading goes on after them."""


class TooLong(Exception):
    def __init__(self, start: bytes) -> None:
        self.start = start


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

    def as_utf8(self) -> "Stream":
        """Without a byte order mark. Windows PowerShell's `>` writes UTF-16 with one."""
        start, stream = self.peek(3), self
        if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            text = codecs.iterdecode(iter(self.read, b""), "utf-16", "replace")
            stream = self.through(lambda: next(text, "").encode())
        elif start == codecs.BOM_UTF8:
            self.take(3)
        else:
            return self
        stream.is_utf8 = True
        return stream

    def through(self, read: Read) -> "Stream":
        """The same file, as `read` gives it."""
        return Stream(read, self.name, self.modified_ms, self.path)

    def _fill(self) -> bool:
        if self._at >= len(self._chunk):
            self._chunk, self._at = self._read(), 0
        return bool(self._chunk)

    def _advance(self, stop: int) -> bytes:
        data = self._chunk[self._at : stop]
        self._at += len(data)
        return data
