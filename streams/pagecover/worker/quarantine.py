"""Finds the page that ends the process itself, so that it cannot do so for ever.

The work in flight is listed on disk. When the process crashes, stalls or is killed, all of it gets
strikes. Work with enough is a suspect, and runs alone. If the process still ends, it is guilty.
"""

import asyncio
import faulthandler
import hashlib
import json
import mmap
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import Literal, TextIO

import structlog

# Names a record or a retry, with a `repr` that is the same in the next process.
Work = tuple[object, ...]
Standing = Literal["suspect", "guilty"]
STRIKES: dict[Standing, int] = {"suspect": 3, "guilty": 5}
CRASH_STRIKES = 3
# The OOM killer cannot be told from `kill -9`, which is seldom a page's doing.
KILL_STRIKES = 1
MARK_BYTES = 8
MAX_REMEMBERED = 100_000
_FREE = bytes(MARK_BYTES)

log = structlog.get_logger(__name__)


class Strikes:
    """By the mark of the work. They are kept in `file`."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self.counts: dict[str, int] = {}
        with suppress(FileNotFoundError, ValueError):
            stored = json.loads(file.read_bytes())  # a count, or the name of a standing
            self.counts = {mark: STRIKES.get(count, count) for mark, count in stored.items()}

    def add(self, marks: set[str], strikes: int) -> None:
        """Only a suspect that was alone can get more than it takes to be one."""
        suspect = STRIKES["suspect"]
        for mark in marks:
            count = self.counts.pop(mark, 0)
            if count < suspect:
                count = min(count + strikes, suspect)
            elif len(marks) == 1:
                count += strikes
            self.counts[mark] = count
        self.counts = dict(list(self.counts.items())[-MAX_REMEMBERED:])
        self._file.write_text(json.dumps(self.counts))


class Quarantine:
    def __init__(self, strikes: Strikes, slots: mmap.mmap, report: TextIO, outage: Path) -> None:
        self._strikes = strikes
        # Mapped, so that an entry costs no system call and still outlives the process.
        self._slots = slots
        self._free = list(range(0, len(slots), MARK_BYTES))
        self._entrance = asyncio.Lock()
        self._idle = asyncio.Event()
        self._idle.set()
        self._report = report
        self._outage = outage

    def standing(self, work: Work) -> Standing | None:
        counts = self._strikes.counts
        count = counts.get(_mark(work).hex(), 0) if counts else 0
        if count >= STRIKES["guilty"]:
            return "guilty"
        return "suspect" if count >= STRIKES["suspect"] else None

    @asynccontextmanager
    async def in_flight(self, work: Work) -> AsyncIterator[None]:
        """Work enters in the order in which it came. A suspect lets nothing in beside it."""
        async with self._entrance:
            if self.standing(work) == "suspect":
                await self._idle.wait()
                with self._listed(work):
                    yield
                return
        with self._listed(work):
            yield

    def expect_call_within(self, seconds: float) -> None:
        """Crash unless called again in time. It works even if native code holds the GIL."""
        faulthandler.dump_traceback_later(seconds, exit=True, file=self._report)

    def note_outage(self, outage: bool) -> None:
        """Work that waits for a service is not to blame for a kill."""
        if outage:
            self._outage.touch()
        else:
            self._outage.unlink(missing_ok=True)

    def blame_stall(self) -> None:
        """The process is about to end in good order, which would leave nothing in flight."""
        self._strikes.add(_marks(self._slots[:]), CRASH_STRIKES)

    @contextmanager
    def _listed(self, work: Work) -> Iterator[None]:
        at = self._free.pop()
        self._slots[at : at + MARK_BYTES] = _mark(work)
        self._idle.clear()
        try:
            yield
        finally:
            self._slots[at : at + MARK_BYTES] = _FREE
            self._free.append(at)
            if len(self._free) * MARK_BYTES == len(self._slots):
                self._idle.set()


@contextmanager
def quarantine(folder: Path, capacity: int) -> Iterator[Quarantine]:
    folder.mkdir(exist_ok=True)
    report_file, slots_file = folder / "report.txt", folder / "in-flight"
    strikes, outage_file = Strikes(folder / "standings.json"), folder / "outage"
    with suppress(FileNotFoundError):
        crash, marks = report_file.read_text(), _marks(slots_file.read_bytes())
        slots_file.unlink()  # first, so that one end never counts twice
        if crash:
            log.error("the last process crashed", in_flight=len(marks), report=crash)
            strikes.add(marks, CRASH_STRIKES)
        elif marks and not outage_file.exists():
            log.warning("the last process was killed", in_flight=len(marks))
            strikes.add(marks, KILL_STRIKES)
    outage_file.unlink(missing_ok=True)
    with report_file.open("w") as report, slots_file.open("w+b") as file:
        file.write(_FREE * capacity)
        file.flush()
        faulthandler.enable(report)
        try:
            yield Quarantine(strikes, mmap.mmap(file.fileno(), 0), report, outage_file)
        finally:
            faulthandler.cancel_dump_traceback_later()
            faulthandler.disable()


def _marks(slots: bytes) -> set[str]:
    marks = {slots[at : at + MARK_BYTES].hex() for at in range(0, len(slots), MARK_BYTES)}
    return marks - {_FREE.hex()}


def _mark(work: Work) -> bytes:
    return hashlib.blake2b(repr(work).encode(), digest_size=MARK_BYTES).digest()
