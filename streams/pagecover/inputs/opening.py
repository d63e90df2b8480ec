"""Files, pipes and bytes as decompressed streams."""

import contextlib
import os
import select
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from pagecover.inputs.compression import decompressed
from pagecover.inputs.sources import STDIN, Tally
from pagecover.inputs.stream import CHUNK_BYTES, Stream


def of_file(file: IO[bytes], name: str, tally: Tally | None) -> Stream:
    def read() -> bytes:
        data = file.read(CHUNK_BYTES)
        if tally:
            tally.done += len(data)
        return data

    return decompressed(Stream(read, name))


def of_bytes(data: bytes, name: str) -> Stream:
    stream = Stream(lambda: b"", name)
    stream.unread(data)
    return decompressed(stream)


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
        yield decompressed(Stream(read, shown(name), modified_ms, path))
    finally:
        os.close(descriptor)
