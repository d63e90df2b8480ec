"""WARC, ARC and WACZ files, as records that can be read more than once."""

import contextlib
import pickle
import queue
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from pagecover.inputs import formats, wacz, warc_records
from pagecover.inputs.opening import of_file, opened
from pagecover.inputs.scratch import no_room
from pagecover.inputs.sources import STDIN, Tally, Unreadable
from pagecover.inputs.stream import Damaged, Stream
from pagecover.inputs.warc_records import WarcRecord

QUIET_SECONDS = 5
_ZIP = b"PK"


class WarcFile(NamedTuple):
    name: str
    default_ms: int
    # It may count the bytes that it reads in the tally. Raises `OSError` and `Unreadable`.
    records: Callable[[Tally | None], Iterator[WarcRecord]]


def among(names: Sequence[str], block_bytes: int) -> Iterator[tuple[Path, WarcFile]]:
    """The web archives among a run's inputs. Pipes are left unread."""

    def records(path: Path, name: str, tally: Tally | None) -> Iterator[WarcRecord]:
        with path.open("rb") as file:
            yield from _in_file(file, name, block_bytes, tally)

    for name in names:
        with contextlib.suppress(OSError, Unreadable, Damaged):  # it is reported in its turn
            if name != STDIN and (path := Path(name)).is_file():
                with opened(name) as stream:
                    if formats.identify(stream)[0] is formats.Format.WEB_ARCHIVE:
                        reader = partial(records, path, stream.name)
                        yield path, WarcFile(stream.name, stream.default_ms, reader)


def of_pipe(stream: Stream, block_bytes: int) -> Iterator[WarcFile]:
    """A copy of what has arrived each time that the pipe goes quiet, since it may never end."""
    arrivals: queue.Queue[WarcRecord | Exception | None] = queue.Queue(1)

    def receive() -> None:
        try:
            for record in _in_stream(stream, block_bytes):
                arrivals.put(record)
            arrivals.put(None)
        except Exception as error:
            arrivals.put(error)

    threading.Thread(target=receive, name="pipe", daemon=True).start()
    arrived = arrivals.get()
    while isinstance(arrived, WarcRecord):
        with tempfile.TemporaryFile() as copy:
            quiet = False
            try:
                while isinstance(arrived, WarcRecord):
                    _write(copy, pickle.dumps(arrived))
                    arrived = arrivals.get(timeout=QUIET_SECONDS)
            except queue.Empty:
                quiet = True
            yield WarcFile(stream.name, stream.default_ms, partial(_in_copy, copy))
        arrived = arrivals.get() if quiet else arrived
    if arrived:
        raise arrived


def _in_file(
    file: IO[bytes], name: str, block_bytes: int, tally: Tally | None = None
) -> Iterator[WarcRecord]:
    file.seek(0)
    is_zip = file.read(len(_ZIP)) == _ZIP
    file.seek(0)
    if not is_zip:
        yield from _in_stream(of_file(file, name, tally), block_bytes)
        return
    for stream in wacz.members(file, name, tally):
        yield from warc_records.records(stream, block_bytes)


def _in_stream(stream: Stream, block_bytes: int) -> Iterator[WarcRecord]:
    if stream.peek(len(_ZIP)) != _ZIP:
        yield from warc_records.records(stream, block_bytes)
        return
    with tempfile.TemporaryFile() as copy:  # a ZIP file is read from its end
        for data in iter(stream.read, b""):
            _write(copy, data)
        yield from _in_file(copy, stream.name, block_bytes)


def _in_copy(copy: IO[bytes], _: Tally | None) -> Iterator[WarcRecord]:
    copy.seek(0)
    with contextlib.suppress(EOFError):
        while True:
            yield pickle.load(copy)


def _write(file: IO[bytes], data: bytes) -> None:
    try:
        file.write(data)
        file.flush()
    except OSError as error:
        raise no_room(error.strerror) from None
