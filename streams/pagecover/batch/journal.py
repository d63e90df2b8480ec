"""Reads a work directory's skips and dead letters from the end. A place is an offset in bytes."""

import asyncio
import json
import os
from collections.abc import AsyncGenerator
from pathlib import Path

from pagecover.batch.letters import FIELD
from pagecover.batch.outputs import DEAD_LETTERS, SKIPPED
from pagecover.errors import Unavailable
from pagecover.web.journal import Entry, Kind, skip_in, url_in

_CHUNK_BYTES = 256 * 1024


class FileJournal:
    def __init__(self, work_dir: Path) -> None:
        self._work_dir = work_dir

    async def read(self, kind: Kind, before: str) -> AsyncGenerator[tuple[str, Entry | None], None]:
        name, parse = (SKIPPED, skip_in) if kind == "skips" else (DEAD_LETTERS, _letter_in)
        path, end = self._work_dir / name, int(before) if before else None
        try:
            while lines := await asyncio.to_thread(_last_lines, path, end):
                for end, line in reversed(lines):
                    yield str(end), parse(line)
        except FileNotFoundError:
            return
        except OSError as error:
            raise Unavailable(f"cannot read {path}: {error.strerror}") from None


def _last_lines(path: Path, end: int | None) -> list[tuple[int, bytes]]:
    """Some whole lines before `end`, each with its offset."""
    with path.open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        end = start = size if end is None else min(end, size)
        lines, length = list[bytes](), _CHUNK_BYTES
        while start > 0 and not lines:
            start, length = file.seek(max(end - length, 0)), length * 4
            lines = file.read(end - start).splitlines(keepends=True)[bool(start) :]
    found = []
    for line in reversed(lines):
        end -= len(line)
        found.append((end, line))
    return found[::-1]


def _letter_in(line: bytes) -> Entry | None:
    """The file is there to be edited, so a line may hold anything."""
    try:
        event = json.loads(line)
        note = event[FIELD]
        url = event.get("url") or url_in(str(note.get("text")).encode(errors="replace"))
        at = note.get("at") or event.get("fetched_at")
        cause, source = str(note["error"]), str(note.get("source", ""))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    return Entry(str(url) if url else None, str(at) if at else None, cause, source=source)
