"""`limits`: the most that one page may cost."""

from pydantic import Field

from pagecover.config.section import Section

MIB = 2**20


class Limits(Section):
    event_bytes: int = Field(16 * MIB, ge=MIB)
    """One Kafka record, in or out, before compression. Larger pages travel by `body_ref`."""
    page_bytes: int = Field(64 * MIB, ge=1)
    """One page's body. A larger one is a dead letter, unless it is a picture or a PDF."""
    picture_bytes: int = Field(32 * MIB, ge=1)
    """One picture, after any `Content-Encoding` is undone."""
    picture_pixels: int = Field(64_000_000, ge=1)
    """One picture's width times its height."""
    candidates: int = Field(12, ge=1)
    """Downloads for one page under `best`."""
    ordered_candidates: int = Field(200, ge=1)
    """Downloads for one page under `first` and `largest`."""
    page_seconds: float = Field(60, gt=0)
    """This long after a page's first download began, no further candidate is tried, and a
    page that is still queued for a host is parked."""
    cpu_seconds: float = Field(5, gt=0)
    """Processor time to read one page. Scaling one picture may take four times as much."""
    pages_in_flight: int = Field(1000, ge=1)
    """Pages that are being handled at once."""
    bytes_in_flight: int = Field(16 * MIB, ge=1)
    """Bytes of pages that wait to be read."""
    processes: int | None = Field(None, ge=1)
    """Processes that read pages and scale pictures. By default, one for each core allowed.
    There are fewer if memory is short."""
