"""`pagecover`, with traps around the steps of a delivery. The product has no hooks for tests.

A file `trap` beside the work directory, holding a step and a signal's name, makes the worker send
itself that signal on next reaching the step. Some words in a URL stand in for faults in our code.
"""

import asyncio
import ctypes
import os
import signal
import sys
import time
from pathlib import Path

STEPS = ("stored", "sent", "logged", "written", "forwarded")


def command(**constants):
    """For `Worker`. `constants` replace those of the watchdog. `RETRY_SECONDS` is every delay."""
    return [sys.executable, "-m", __name__, *(f"{key}={value}" for key, value in constants.items())]


def set_trap(worker, step, what=signal.SIGKILL):
    draft = worker.directory / "trap.draft"
    draft.write_text(f"{step} {what.name}")
    draft.replace(worker.directory / "trap")


def rig(trap):
    from aiokafka import AIOKafkaProducer

    from pagecover.history.checkpoint import is_marker
    from pagecover.pipeline import Pipeline
    from pagecover.worker.producer import AckedProducer
    from pagecover.worker.table import Table

    read, finish, put = Pipeline.read, Pipeline.finish, Table.put
    send, queue = AckedProducer.send, AIOKafkaProducer.send

    def reach(step):
        if trap.exists() and (words := trap.read_text().split())[0] == step:
            trap.unlink()
            os.kill(os.getpid(), signal.Signals[words[1]])

    async def rigged_read(self, event, last):
        if "/segfault" in event.url:
            ctypes.string_at(0)
        if "/out-of-memory" in event.url:
            os.kill(os.getpid(), signal.SIGKILL)  # as the kernel would
        if "/spin" in event.url:
            time.sleep(3600)  # noqa: ASYNC251 - it stops the event loop
        if "/stuck" in event.url:
            await asyncio.Future()
        return await read(self, event, last)

    async def rigged_finish(self, job, *args):
        result = await finish(self, job, *args)
        if "/bug" in job.url:
            raise asyncio.CancelledError if "/bug-cancel" in job.url else ZeroDivisionError
        reach("stored")
        return result

    async def rigged_send(self, topic, key, *args, **options):
        await send(self, topic, key, *args, **options)
        if topic.endswith(("-changelog", "-forwarded")) and not is_marker(key):
            reach("logged" if topic.endswith("-changelog") else "forwarded")

    async def rigged_put(self, *args):
        reach("sent")
        await put(self, *args)
        reach("written")

    async def rigged_queue(self, topic, value=None, *args, **options):
        ack = await queue(self, topic, value, *args, **options)
        if topic.endswith("-changelog") and value:  # a marker has none
            reach("queued")  # past the worker's last check that the partition is its own
        return ack

    Pipeline.read, Pipeline.finish, Table.put = rigged_read, rigged_finish, rigged_put
    AckedProducer.send, AIOKafkaProducer.send = rigged_send, rigged_queue


if __name__ == "__main__":
    from pagecover.cli import main
    from pagecover.pipeline import backoff
    from pagecover.worker import watchdog

    while "=" in sys.argv[1]:
        name, value = sys.argv.pop(1).split("=")
        if name == "RETRY_SECONDS":  # with enough tries to outlast any fault
            delays = (round(float(value) * 1000),) * 1000
            backoff.TEMPORARY_DELAYS_MS = backoff.REFUSAL_DELAYS_MS = delays
            continue
        assert hasattr(watchdog, name)
        setattr(watchdog, name, float(value))
    rig(Path(sys.argv[sys.argv.index("--work-dir") + 1]).with_name("trap"))
    main()
