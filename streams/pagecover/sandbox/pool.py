"""Runs functions in sandbox processes, off the event loop.

Calls that have to wait are handed over several at a time. That saves trips, and each side then
runs the same code many times in a row, which is quicker.
"""

import asyncio
import math
import signal
from collections import deque
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from pagecover.process import require_posix
from pagecover.sandbox.capacity import Capacity
from pagecover.sandbox.messages import Request
from pagecover.sandbox.process import Process

_BATCH_CALLS, _BATCH_BYTES = 32, 4 * 2**20
# A call that takes this many times its processor time by the clock is stuck, not slow.
_STUCK_FACTOR = 20


class Overrun(Exception):
    """The call used too much time or memory, or it crashed its process."""


class CallFailed(Exception):
    """The function raised. The message is its traceback."""


@dataclass(slots=True)
class _Call:
    request: Request
    slots: int = 1  # with all of them, nothing else runs
    batched: bool = True
    answer: asyncio.Future[tuple[str, Any]] = field(default_factory=asyncio.Future)

    @property
    def size(self) -> int:
        return sum(len(each) for each in self.request.args if isinstance(each, bytes))


class Sandbox:
    """Processes start when they are first needed, and end with this one.

    Each gets an equal share of the memory. A call that fails within a share smaller than it asked
    for runs again alone, so that its answer does not depend on what else is running.
    """

    def __init__(self, processes: int | None = None) -> None:
        require_posix()
        self._processes, self._memory_bytes = Capacity.of(processes)
        self._free_slots = self._processes
        self._waiting = deque[_Call]()
        self._running: dict[asyncio.Task[None], deque[_Call]] = {}
        self._idle: list[Process] = []

    @property
    def busy(self) -> bool:
        """A call would have to wait for a process."""
        return bool(self._waiting) or not self._free_slots

    def close(self) -> None:
        while self._idle:
            self._idle.pop().end()

    async def run(self, function: str, *args: object, cpu_seconds: float, memory_bytes: int) -> Any:
        """`function` is named as `module:name`, so that only the sandbox has to import it."""
        most = min(memory_bytes, self._memory_bytes)
        share = min(most, self._memory_bytes // self._processes)
        kind, value = await self._answer(_Call(Request(function, args, cpu_seconds, share)))
        # A process that was killed from outside says nothing about the input. And a library that
        # is short of memory may raise anything, or crash.
        if kind == "killed" or (kind not in ("value", "time") and share < most):
            request = Request(function, args, cpu_seconds, most)
            kind, value = await self._answer(_Call(request, self._processes, batched=False))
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

    async def _answer(self, call: _Call) -> tuple[str, Any]:
        self._waiting.append(call)
        if self._free_slots:  # not at once: others may come in this turn of the event loop
            asyncio.get_running_loop().call_soon(self._dispatch)
        try:
            return await call.answer
        except asyncio.CancelledError:
            for task, batch in self._running.items():
                if batch and all(each.answer.done() for each in batch):
                    task.cancel()
            raise

    def _dispatch(self) -> None:
        while self._waiting and self._waiting[0].slots <= self._free_slots:
            if not (batch := self._next_batch()):
                continue
            if (slots := batch[0].slots) > 1:
                self.close()  # idle processes hold memory too
            self._free_slots -= slots
            self._running[task := asyncio.create_task(self._run(batch))] = batch
            task.add_done_callback(partial(self._ended, slots))

    def _next_batch(self) -> deque[_Call]:
        """Its share of the waiting calls, so that no process stands idle beside a long batch."""
        most = min(_BATCH_CALLS, math.ceil(len(self._waiting) / self._processes))
        calls = [self._waiting.popleft()]
        room = _BATCH_BYTES - calls[0].size
        while len(calls) < most and calls[0].batched and self._waiting[0].batched:
            if (room := room - self._waiting[0].size) < 0:
                break
            calls.append(self._waiting.popleft())
        wanted = (call for call in calls if not call.answer.done())
        return deque(sorted(wanted, key=lambda call: call.request.function))

    def _ended(self, slots: int, task: asyncio.Task[None]) -> None:
        left = [call for call in self._running.pop(task) if not call.answer.done()]
        if not task.cancelled() and (error := task.exception()):
            for call in left:
                call.answer.set_exception(error)
        else:
            self._waiting.extendleft(reversed(left))
        self._free_slots += slots
        self._dispatch()

    async def _run(self, batch: deque[_Call]) -> None:
        """Each call leaves the batch when it has its answer. Any that are left wait again."""
        process, retire = self._idle.pop() if self._idle else await Process.start(), False
        try:
            process.send([call.request for call in batch])
            while batch and not retire:
                seconds = max(call.request.cpu_seconds for call in batch) * _STUCK_FACTOR + 30
                async with asyncio.timeout(seconds):
                    answers, retire = await process.receive()
                for answer in answers:
                    _settle(batch.popleft(), answer)
        except (asyncio.IncompleteReadError, OSError):
            death = _death(process.end())
            if len(batch) == 1:
                _settle(batch.pop(), death)
            for call in batch:  # to find out which of them it was
                call.batched = False
        except BaseException:
            process.end()
            raise
        else:
            process.end() if retire else self._idle.append(process)


def _settle(call: _Call, answer: tuple[str, Any]) -> None:
    if not call.answer.done():
        call.answer.set_result(answer)


def _death(status: int) -> tuple[str, Any]:
    if status == -signal.SIGKILL:
        return "killed", None
    if status == -signal.SIGPROF:
        return "time", None
    return ("crash", -status) if status < 0 else ("exit", status)
