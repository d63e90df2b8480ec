"""WACZ: a ZIP file of WARC files. Its indexes are optional, so they are not used."""

import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO

from pagecover.inputs.compression import Ratio, decompressed, limited
from pagecover.inputs.formats import not_read
from pagecover.inputs.sources import Tally, Unreadable
from pagecover.inputs.stream import CHUNK_BYTES, Damaged, Stream

MOST_MEMBERS = 10_000
_DIRECTORY_BYTES = 512 * MOST_MEMBERS
_WARC_NAME = re.compile(r"(^|/)(?!\._)[^/]*\.w?arc(\.gz|\.zst)?$", re.IGNORECASE)
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)


def members(file: IO[bytes], name: str, tally: Tally | None) -> Iterator[Stream]:
    """Each WARC file in it. Nothing is extracted, so a member's name leads nowhere."""
    size = file.seek(0, os.SEEK_END)
    try:
        with zipfile.ZipFile(_File(file)) as package:
            if len(package.infolist()) > MOST_MEMBERS:
                raise _too_many()
            found = [each for each in package.infolist() if _WARC_NAME.search(each.filename)]
            if not found:
                raise Unreadable(not_read("a ZIP file with no WARC file in it"))
            Ratio(size).count(sum(each.file_size for each in found))
            ratio = Ratio(size)  # members are compressed again inside
            for each in found:
                if each.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise Unreadable("is a ZIP file in a method other than Deflate")
                with package.open(each) as member:
                    stream = Stream(_Reader(member).read, f"{name}, {each.filename!r:.200}")
                    yield limited(decompressed(stream), ratio)
                if tally:
                    tally.done += each.compress_size
    except (*_ZIP_FAULTS, Damaged) as error:
        raise Unreadable(f"is a ZIP file that cannot be read: {error!s:.100}") from None


def _too_many() -> Unreadable:
    return Unreadable(f"is a ZIP file of over {MOST_MEMBERS:,} members")


class _File:
    """`zipfile` lists every member before it can count them. Only that list takes a long read."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self.seek, self.tell, self.seekable = file, file.seek, file.tell, file.seekable

    def read(self, size: int = -1) -> bytes:
        if size > _DIRECTORY_BYTES:
            raise _too_many()
        return self._file.read(size)


class _Reader:
    """A damaged member costs only the rest of itself."""

    def __init__(self, member: IO[bytes]) -> None:
        self._member = member

    def read(self) -> bytes:
        try:
            return b"" if self._member.closed else self._member.read(CHUNK_BYTES)
        except _ZIP_FAULTS:
            self._member.close()
            raise Damaged("the ZIP data is damaged") from None
