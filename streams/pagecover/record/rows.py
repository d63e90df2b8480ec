"""A record's stored form: one byte for the format, then JSON."""

from pagecover.errors import NewerFormat
from pagecover.record import format1
from pagecover.record.image_state import Retry
from pagecover.record.model import Record

FORMAT = 2


def to_row(record: Record) -> bytes:
    return bytes([FORMAT]) + record.__pydantic_serializer__.to_json(record, exclude_defaults=True)


def from_row(row: bytes) -> Record:
    if row[0] > FORMAT:
        raise NewerFormat(
            f"a stored record has format {row[0]}, and this release reads up to {FORMAT}: "
            "upgrade pagecover"
        )
    return format1.read(row[1:]) if row[0] == 1 else Record.model_validate_json(row[1:])


def retry_in(row: bytes | None) -> Retry | None:
    """The row's `Record.retry`. Most rows have none, and those are not parsed."""
    return from_row(row).retry if row and row[0] == FORMAT and b'"unsettled"' in row else None
