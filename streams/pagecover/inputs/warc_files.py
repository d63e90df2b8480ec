"""WARC, ARC and WACZ files, whose records can be read more than once."""

import contextlib
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from pagecover.inputs import formats, wacz, warc_records
from pagecover.inputs.scratch import no_room
from pagecover.inputs.sources import STDIN, Tally, Unreadable
from pagecover.inputs.stream import CHUNK_BYTES, Damaged, Stream, of_file, opened
from pagecover.inputs.warc_records import WarcRecord


class WarcFile(NamedTuple):
    name: str
    default_ms: int
    open: Callable[[], AbstractContextManager[IO[bytes]]]

    def records(self, block_bytes: int, tally: Tally | None = None) -> Iterator[WarcRecord]:
        """Raises `OSError` and `Unreadable`."""
        with self.open() as file:
            is_zip = file.read(2) == b"PK"
            file.seek(0)
            if is_zip:
                streams = wacz.members(file, self.name, tally)
            else:
                streams = iter([of_file(file, self.name, tally).unzipped()])
            for stream in streams:
                yield from warc_records.records(stream, block_bytes)


def among(names: Sequence[str]) -> Iterator[tuple[Path, WarcFile]]:
    """The web archives among a run's inputs. Pipes are left unread."""
    for name in names:
        with contextlib.suppress(OSError, Unreadable, Damaged):  # it is reported in its turn
            if name != STDIN and (path := Path(name)).is_file():
                with opened(name) as stream:
                    if formats.identify(stream)[0] is formats.Format.WEB_ARCHIVE:
                        yield path, WarcFile(stream.name, stream.default_ms, partial(_open, path))


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


@contextlib.contextmanager
def copied(stream: Stream, on_damage: Callable[[Damaged], None]) -> Iterator[WarcFile]:
    """For a pipe, which can be read only once."""

    def rewound() -> AbstractContextManager[IO[bytes]]:
        copy.seek(0)
        return contextlib.nullcontext(copy)

    with tempfile.TemporaryFile() as copy:
        while True:
            try:
                shutil.copyfileobj(stream, copy, CHUNK_BYTES)
                break
            except Damaged as damage:
                on_damage(damage)
            except OSError as error:
                raise no_room(error.strerror) from None
        yield WarcFile(stream.name, stream.default_ms, rewound)
