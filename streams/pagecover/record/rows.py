"""A record's stored form: one byte for the format, then JSON, deflated with a dictionary."""

import zlib
from functools import lru_cache
from typing import Any

import orjson

from pagecover.errors import NewerFormat
from pagecover.record import format1
from pagecover.record.dictionary import DICTIONARY
from pagecover.record.image_state import Retry
from pagecover.record.model import Record

FORMAT = 2
# No header or checksum, and small tables, which are quicker to set up for each row.
_WINDOW_BITS, _MEMORY_LEVEL = -13, 5


def to_row(record: Record) -> bytes:
    return pack(record.__pydantic_serializer__.to_json(record, exclude_defaults=True))


def from_row(row: bytes) -> Record:
    """Raises `ValueError` for bytes that are no row."""
    if row[0] > FORMAT:
        raise NewerFormat(
            f"a stored record has format {row[0]}, and this release reads up to {FORMAT}: "
            "upgrade pagecover"
        )
    return format1.read(row[1:]) if row[0] == 1 else Record.model_validate_json(unpack(row))


@lru_cache(maxsize=2)  # on a write, each index asks for the old row and the new one
def peek(row: bytes) -> dict[str, Any] | None:
    """The row as plain JSON, which is much quicker than its record. None: it has another format."""
    return orjson.loads(unpack(row)) if row[0] == FORMAT else None


def mentions(row: bytes, text: bytes) -> bool:
    """Whether its JSON has this anywhere: quicker again than `peek`. False in another format."""
    return row[0] == FORMAT and text in unpack(row)


def retry_in(row: bytes | None) -> Retry | None:
    """The row's `Record.retry`."""
    return from_row(row).retry if row and mentions(row, b'"retry":') else None


def pack(text: bytes) -> bytes:
    deflater = zlib.compressobj(wbits=_WINDOW_BITS, memLevel=_MEMORY_LEVEL, zdict=DICTIONARY)
    return bytes([FORMAT]) + deflater.compress(text) + deflater.flush()


@lru_cache(maxsize=2)  # on a write, `mentions` and `peek` ask for the same rows
def unpack(row: bytes) -> bytes:
    try:
        return zlib.decompressobj(_WINDOW_BITS, DICTIONARY).decompress(row[1:])
    except zlib.error as error:
        raise ValueError(str(error)) from None
