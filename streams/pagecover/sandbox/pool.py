"""Runs functions in sandbox processes, off the event loop.

The processes are plain interpreters, not `multiprocessing` children: those import the caller's
main module again, which a library must not do.
"""

import asyncio
import contextlib
import os
import pickle
import signal
import socket
import subprocess
import sys
from collections.abc import AsyncIterator
from typing import Any, Self

from pagecover.process import require_posix
from pagecover.sandbox.capacity import Capacity
from pagecover.sandbox.frames import LENGTH, frame

_ENVIRONMENT = {
    "VIPS_CONCURRENCY": "1",
    "MALLOC_ARENA_MAX": "1",
    # Keep freed memory for the next call: asking the kernel for it again is a tenth of the work.
    "MALLOC_TRIM_THRESHOLD_": str(48 * 2**20),
    "MALLOC_MMAP_THRESHOLD_": str(16 * 2**20),
}
_SOCKET_BUFFER = 2**20
# A call that takes this many times its processor time by the clock is stuck, not slow.
_STUCK_FACTOR = 20


class Overrun(Exception):
    """The call used too much time or memory, or it crashed its process."""


class CallFailed(Exception):
    """The function raised. The message is its traceback."""


class _Process:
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
        ours.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SOCKET_BUFFER)
        with theirs:
            streams = await asyncio.open_unix_connection(sock=ours, limit=_SOCKET_BUFFER)
            child = subprocess.Popen(  # noqa: ASYNC220 (it returns at once)
                [sys.executable, "-P", "-m", "pagecover.sandbox.child", str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=os.environ | _ENVIRONMENT | {"PYTHONPATH": _import_path()},
                start_new_session=True,  # Ctrl-C is for the parent
            )
        return cls(child, *streams)

    async def call(self, request: object) -> Any:
        self._writer.writelines(frame(request))
        (length,) = LENGTH.unpack(await self._reader.readexactly(LENGTH.size))
        return pickle.loads(await self._reader.readexactly(length))

    def end(self) -> int:
        """Its exit status, which tells how it died if it was dead already."""
        self._child.kill()
        self._writer.transport.abort()
        return self._child.wait()


def _import_path() -> str:
    return os.pathsep.join(filter(None, sys.path))


class Sandbox:
    """Processes start when they are first needed, and end with this one.

    Each gets an equal share of the memory. A call that fails within a share smaller than it asked
    for runs again alone, so that its answer does not depend on what else is running.
    """

    def __init__(self, processes: int | None = None) -> None:
        require_posix()
        self._processes, self._memory_bytes = Capacity.of(processes)
        self._queue = asyncio.Lock()
        self._slots = asyncio.Semaphore(self._processes)
        self._idle: list[_Process] = []

    @property
    def busy(self) -> bool:
        """A call would have to wait for a process."""
        return self._slots.locked()

    def close(self) -> None:
        while self._idle:
            self._idle.pop().end()

    async def run(self, function: str, *args: object, cpu_seconds: float, memory_bytes: int) -> Any:
        """`function` is named as `module:name`, so that only the sandbox has to import it."""
        most = min(memory_bytes, self._memory_bytes)
        share = min(most, self._memory_bytes // self._processes)
        async with self._reserved(1):
            kind, value = await self._call((function, args, cpu_seconds, share), cpu_seconds)
        # A process that was killed from outside says nothing about the input. And a library that
        # is short of memory may raise anything, or crash.
        if kind == "killed" or (kind not in ("value", "time") and share < most):
            async with self._reserved(self._processes):
                self.close()  # idle processes hold memory too
                kind, value = await self._call((function, args, cpu_seconds, most), cpu_seconds)
        match kind:
            case "value":
                return value
            case "error":
                raise CallFailed(value)
            case "time":
                raise Overrun(f"over {cpu_seconds:g} s of processor time")
            case "crash":
                raise Overrun(f"a crash ({signal.strsignal(value)})")
            case "exit":
                raise RuntimeError(f"a sandbox process exited with status {value}")
        raise Overrun("too much memory")

    @contextlib.asynccontextmanager
    async def _reserved(self, slots: int) -> AsyncIterator[None]:
        async with contextlib.AsyncExitStack() as held:
            async with self._queue:  # or two calls that each want every slot would deadlock
                for _ in range(slots):
                    await held.enter_async_context(self._slots)
            yield

    async def _call(self, request: object, cpu_seconds: float) -> tuple[str, Any]:
        """How the call ended, and its value or the detail of its failure."""
        process = self._idle.pop() if self._idle else await _Process.start()
        try:
            async with asyncio.timeout(cpu_seconds * _STUCK_FACTOR + 30):
                kind, value, retire = await process.call(request)
        except (asyncio.IncompleteReadError, OSError):
            status = process.end()
            if status == -signal.SIGKILL:
                return "killed", None
            if status == -signal.SIGPROF:
                return "time", None
            return ("crash", -status) if status < 0 else ("exit", status)
        except BaseException:
            process.end()
            raise
        if retire or kind == "memory":
            process.end()
        else:
            self._idle.append(process)
        return kind, value
