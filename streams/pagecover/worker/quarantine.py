"""Finds the record that crashes the process itself, so that it cannot do so for ever.

A fault in native code, or an event loop that stops turning, leaves a report on disk, beside a
list of the records in flight. The next process handles each of those alone, and one that crashes
it again is guilty. `kill -9` and the OOM killer leave no report, so they accuse nothing.
"""

import faulthandler
import hashlib
import json
import mmap
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, TextIO

import structlog

from pagecover.worker.input_record import Origin

Standing = Literal["suspect", "guilty"]
MARK_BYTES = 8
MAX_REMEMBERED = 100_000
_FREE = bytes(MARK_BYTES)

log = structlog.get_logger(__name__)


class Quarantine:
    def __init__(self, standings: dict[str, Standing], slots: mmap.mmap, report: TextIO) -> None:
        self._standings = standings
        # Mapped, so that an entry costs no system call and still outlives the process.
        self._slots = slots
        self._free = list(range(0, len(slots), MARK_BYTES))
        self._report = report

    def standing(self, origin: Origin) -> Standing | None:
        return self._standings.get(_mark(origin).hex()) if self._standings else None

    @contextmanager
    def in_flight(self, origin: Origin) -> Iterator[None]:
        at = self._free.pop()
        self._slots[at : at + MARK_BYTES] = _mark(origin)
        try:
            yield
        finally:
            self._slots[at : at + MARK_BYTES] = _FREE
            self._free.append(at)

    def expect_call_within(self, seconds: float) -> None:
        """Crash unless called again in time. It works even if native code holds the GIL."""
        faulthandler.dump_traceback_later(seconds, exit=True, file=self._report)


@contextmanager
def quarantine(folder: Path, capacity: int) -> Iterator[Quarantine]:
    folder.mkdir(exist_ok=True)
    report_file, slots_file = folder / "report.txt", folder / "in-flight"
    standings = _judge(report_file, slots_file, folder / "standings.json")
    with report_file.open("w") as report, slots_file.open("w+b") as file:
        file.write(_FREE * capacity)
        file.flush()
        faulthandler.enable(report)
        try:
            yield Quarantine(standings, mmap.mmap(file.fileno(), 0), report)
        finally:
            faulthandler.cancel_dump_traceback_later()
            faulthandler.disable()


def _judge(report_file: Path, slots_file: Path, standings_file: Path) -> dict[str, Standing]:
    standings: dict[str, Standing] = {}
    with suppress(FileNotFoundError, ValueError):
        standings = json.loads(standings_file.read_bytes())
    if not (report_file.exists() and slots_file.exists() and report_file.stat().st_size):
        return standings
    slots = slots_file.read_bytes()
    marks = {slots[at : at + MARK_BYTES].hex() for at in range(0, len(slots), MARK_BYTES)}
    marks.discard(_FREE.hex())
    for mark in marks:
        known = standings.pop(mark, None)
        standings[mark] = "guilty" if known and len(marks) == 1 else "suspect"
    log.error("the last process crashed", in_flight=len(marks), report=report_file.read_text())
    report_file.unlink()  # first, so that one crash never counts twice
    standings = dict(list(standings.items())[-MAX_REMEMBERED:])
    standings_file.write_text(json.dumps(standings))
    return standings


def _mark(origin: Origin) -> bytes:
    return hashlib.blake2b(repr(origin).encode(), digest_size=MARK_BYTES).digest()
