"""The parent's end of one sandbox process.

It is a plain interpreter, not a `multiprocessing` child: those import the caller's main module
again, which a library must not do.
"""

import asyncio
import os
import pickle
import socket
import subprocess
import sys
from typing import Self

from pagecover.sandbox.messages import LENGTH, Reply, Request

_ENVIRONMENT = {
    "VIPS_CONCURRENCY": "1",
    "MALLOC_ARENA_MAX": "1",
    # Keep freed memory for the next call: asking the kernel for it again is a tenth of the work.
    "MALLOC_TRIM_THRESHOLD_": str(48 * 2**20),
    "MALLOC_MMAP_THRESHOLD_": str(16 * 2**20),
}
# These may hold the keys of the store and of Kafka, which a decoder has no use for.
_SECRET_PREFIXES = ("PAGECOVER_", "AWS_", "MINIO_")
_SOCKET_BUFFER = 4 * 2**20


class _Chunks(list[bytes]):
    """Pickled to this, a large body is handed over as it is, and not copied."""

    write = list.append


class Process:
    def __init__(
        self,
        child: subprocess.Popen[bytes],
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
    ) -> None:
        self._child, self._reader, self._writer = child, reader, writer

    @classmethod
    async def start(cls) -> Self:
        ours, theirs = socket.socketpair()
        for end in (ours, theirs):
            end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SOCKET_BUFFER)
        with theirs:
            streams = await asyncio.open_unix_connection(sock=ours, limit=_SOCKET_BUFFER)
            child = subprocess.Popen(  # noqa: ASYNC220 (it returns at once)
                [sys.executable, "-P", "-m", "pagecover.sandbox.child", str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=_environment(),
                start_new_session=True,  # Ctrl-C is for the parent
            )
        return cls(child, *streams)

    def send(self, batch: list[Request]) -> None:
        pickle.dump(batch, chunks := _Chunks(), protocol=5)
        self._writer.writelines(chunks)

    async def receive(self) -> Reply:
        (length,) = LENGTH.unpack(await self._reader.readexactly(LENGTH.size))
        reply: Reply = pickle.loads(await self._reader.readexactly(length))
        return reply

    def end(self) -> int:
        """Its exit status, which tells how it died if it was dead already."""
        self._child.kill()
        self._writer.transport.abort()
        return self._child.wait()


def _environment() -> dict[str, str]:
    kept = {k: v for k, v in os.environ.items() if not k.upper().startswith(_SECRET_PREFIXES)}
    return kept | _ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
