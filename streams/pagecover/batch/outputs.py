"""Where a run's outcomes go. Each is handed to the system before its record is written."""

import logging
import os
from collections import Counter
from pathlib import Path

from pagecover import times
from pagecover.batch.letters import identity, letter
from pagecover.batch.sink import Sink
from pagecover.errors import Unavailable
from pagecover.events.outcomes import Skip
from pagecover.inputs.item import Item
from pagecover.pipeline import Result
from pagecover.record import Record

SKIPPED = "skipped.jsonl"
DEAD_LETTERS = "dead-letters.jsonl"

log = logging.getLogger(__name__)


class Outputs:
    """Documents go to a descriptor. Skips and dead letters are added to files in `work_dir`."""

    def __init__(self, documents: int, work_dir: Path) -> None:
        self.documents: Counter[str] = Counter()  # by change
        self.pictures: Counter[str] = Counter()  # by image_status
        self.picture_errors: Counter[str] = Counter()  # by cause
        self.parked = 0
        self.corrected = 0  # documents that outdate a finished one, with no new event
        self.skips: Counter[str] = Counter()  # by reason
        self.not_content: Counter[str] = Counter()  # by kind
        self.dead_letters = 0
        self._documents, self._work_dir = Sink(documents, "standard output"), work_dir
        self._began_ms = times.now_ms()
        self._files: dict[str, Sink] = {}
        self._descriptors: list[int] = []
        self._letters: set[int] | None = None  # hashes of those in the file

    @property
    def total(self) -> int:
        return self.documents.total() + self.skips.total() + self.dead_letters

    def close(self) -> None:
        for descriptor in self._descriptors:
            os.close(descriptor)

    async def result(self, done: Result, resumed: Record | None = None) -> None:
        outcome, record = done.outcome, done.record
        if isinstance(outcome, Skip):
            await self._file(SKIPPED).write(outcome.to_json())
            self.skips[outcome.reason] += 1
            if done.not_content:
                self.not_content[done.not_content.kind] += 1
        elif outcome and record:
            await self._documents.write(outcome.to_json())
            self._count(record, resumed)

    async def dead_letter(self, item: Item, error: str) -> None:
        """One that the file already holds is not added, so the file can be a run's own input."""
        log.warning("%s: %s", item.source, error)
        file, line = self._file(DEAD_LETTERS), letter(item, error)
        if self._letters is None:
            with (self._work_dir / DEAD_LETTERS).open("rb") as held:
                self._letters = set(map(identity, held))
        if identity(line) not in self._letters:
            self._letters.add(identity(line))
            await file.write(line)
        self.dead_letters += 1

    def _count(self, record: Record, resumed: Record | None) -> None:
        """A page counts once, and with the picture that it ends up with."""
        if not resumed:
            self.documents[record.change] += 1
            self.parked += _waits(record)
        elif not _waits(resumed):
            self.corrected += 1
            if resumed.revision < self._began_ms:  # it is not of this run
                return
            self._count_picture(resumed, -1)
        self._count_picture(record, 1)

    def _count_picture(self, record: Record, count: int) -> None:
        if _waits(record):
            return
        self.pictures += Counter({record.image.status: count})
        if cause := record.image.cause:
            is_status = cause.detail.startswith("status ")
            self.picture_errors += Counter({cause.detail if is_status else cause.reason: count})

    def _file(self, name: str) -> Sink:
        if name not in self._files:
            path = self._work_dir / name
            try:
                descriptor = os.open(path, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o666)
                self._descriptors.append(descriptor)
                size = os.fstat(descriptor).st_size
                if size and os.pread(descriptor, 1, size - 1) != b"\n":  # as an editor may leave it
                    os.write(descriptor, b"\n")
            except OSError as error:
                raise Unavailable(f"cannot write to {path}: {error.strerror}") from None
            self._files[name] = Sink(descriptor, str(path))
        return self._files[name]


def _waits(record: Record) -> bool:
    return bool(record.retry and record.retry.waiting)
