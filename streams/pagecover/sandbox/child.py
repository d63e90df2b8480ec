"""A sandbox process: it runs one call at a time, under limits that the kernel enforces."""

import contextlib
import functools
import gc
import pickle
import pkgutil
import resource
import signal
import socket
import sys
import time
import traceback
from pathlib import Path
from typing import Any

from pagecover.sandbox.messages import LENGTH, Reply, Request

# A large job can leave a heap that never shrinks, so a process that stays past this is replaced.
_RETIRE_BYTES = 160 * 2**20
# Answers are sent together, after the first call that ends this long after the last send.
_HOLD_SECONDS = 0.15
_STATM = Path("/proc/self/statm")
_OOM_SCORE = Path("/proc/self/oom_score_adj")


@functools.cache
def _resolve(name: str) -> Any:
    function = pkgutil.resolve_name(name)
    gc.freeze()  # what its module holds is never garbage, so the collector need not walk it
    return function


def _call(request: Request) -> tuple[str, Any]:
    name, args, cpu_seconds, memory_bytes = request
    function = _resolve(name)
    ceiling = resource.getrlimit(resource.RLIMIT_DATA)[1]
    _limit_data(memory_bytes, ceiling)
    # Processor time, not the clock, so that a busy machine does not change the answer.
    signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
    try:
        return "value", function(*args)
    except MemoryError:
        return "memory", None
    except Exception:
        return "error", traceback.format_exc()
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        _limit_data(ceiling, ceiling)


def _limit_data(soft: int, hard: int) -> None:
    # The hard limit may be lower still. And macOS refuses any that is below the address space
    # in use, which there is always many gigabytes.
    with contextlib.suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))


def _resident_bytes() -> int:
    try:
        return int(_STATM.read_bytes().split()[1]) * resource.getpagesize()
    except OSError:  # macOS tells only the peak, and in bytes
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def serve(channel: socket.socket) -> None:
    """Answer calls until the parent closes the channel, or dies."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with contextlib.suppress(OSError):  # not Linux
        _OOM_SCORE.write_text("1000")  # if memory runs out all the same, spare the parent
    # A supervisor signals every process at once, and the parent needs this one while it drains.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    requests = channel.makefile("rb")
    while True:
        _run_batch(pickle.load(requests), channel)


def _run_batch(batch: list[Request], channel: socket.socket) -> None:
    answers, since = [], time.monotonic()
    while batch:
        answers.append(answer := _call(batch.pop(0)))
        short = answer[0] == "memory"
        if short or not batch or time.monotonic() - since > _HOLD_SECONDS:
            reply = Reply(answers, retire=short or _resident_bytes() > _RETIRE_BYTES)
            payload = pickle.dumps(reply, protocol=5)
            channel.sendall(LENGTH.pack(len(payload)) + payload)
            if reply.retire:
                return
            answers, since = [], time.monotonic()


if __name__ == "__main__":
    with contextlib.suppress(ConnectionError, EOFError, pickle.UnpicklingError):
        serve(socket.socket(fileno=int(sys.argv[1])))
