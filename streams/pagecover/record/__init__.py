"""What is remembered about one URL: the table's row, and its stored form."""

from pagecover.record.image_state import (
    Basis,
    ImageState,
    NotSearched,
    Retry,
    RetryCandidate,
    Settled,
    StoredImage,
    Unsettled,
)
from pagecover.record.model import Announcement, Page, Pin, Record, Visit
from pagecover.record.rows import FORMAT, from_row, retry_in, to_row
from pagecover.record.versions import Validators, digest

__all__ = [
    "FORMAT",
    "Announcement",
    "Basis",
    "ImageState",
    "NotSearched",
    "Page",
    "Pin",
    "Record",
    "Retry",
    "RetryCandidate",
    "Settled",
    "StoredImage",
    "Unsettled",
    "Validators",
    "Visit",
    "digest",
    "from_row",
    "retry_in",
    "to_row",
]
