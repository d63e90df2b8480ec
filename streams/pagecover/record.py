"""What is remembered about one URL: the table's row, and its stored form."""

import base64
import re
from collections.abc import Mapping
from typing import Self

import xxhash
from pydantic import Field

from pagecover.errors import NewerFormat
from pagecover.events.outcomes import Change, Image, ImageStatus, Model

FORMAT = 1
_SENDABLE = re.compile(r"[ -~]{1,1024}")


def digest(*parts: bytes | str | None) -> str:
    """96 bits that tell whether these parts are the ones seen before."""
    whole = xxhash.xxh3_128()
    for part in parts:
        data = part.encode() if isinstance(part, str) else part or b""
        whole.update(len(data).to_bytes(8))
        whole.update(data)
    return base64.b64encode(whole.digest()[:12]).decode()


class Validators(Model):
    """What a conditional request sends back."""

    etag: str | None = None
    last_modified: str | None = None

    @classmethod
    def of(cls, headers: Mapping[str, str]) -> Self:
        """From a response. A value that could not be sent back as it came is left out."""
        found = (headers.get(name, "") for name in ("etag", "last-modified"))
        etag, date = (value if _SENDABLE.fullmatch(value) else None for value in found)
        return cls(etag=etag, last_modified=date)

    def conditions(self) -> dict[str, str]:
        headers = {"If-None-Match": self.etag, "If-Modified-Since": self.last_modified}
        return {name: value for name, value in headers.items() if value}


class StoredImage(Model):
    """A chosen picture, with all that is needed to report it again without a download."""

    image: Image
    # The metadata fields of the chosen storages.
    fields: dict[str, str] = Field(default_factory=dict)
    validators: Validators = Validators()
    # A hash of the downloaded bytes: the same picture may come under a new address.
    digest: str


class Record(Model):
    """The last visit that passed the gate. Hashes are only ever compared with each other."""

    fetched_ms: int
    change: Change
    content_type: str | None = None
    validators: Validators = Validators()
    # Of the status and the bytes, to tell a duplicate.
    event_hash: str
    # Of what a reader would see, to tell `unchanged`.
    text_hash: str = ""
    # The text fields that the page gave.
    fields: dict[str, str] = Field(default_factory=dict)
    picture: StoredImage | None = None
    image_status: ImageStatus
    # Of the picture settings. Under others, `picture` is not reused.
    settings_hash: str
    # Of all that reading the page depended on, and of all that the choice depended on.
    # Both are empty when the next visit must choose again.
    input_hash: str = ""
    choice_hash: str = ""
    # What the `adaptive` rule has learnt. Only the gate reads it.
    pace: tuple[float, ...] = ()

    @property
    def needs_picture(self) -> bool:
        """A temporary failure got in the way, so the next visit is due and must bring a body."""
        return self.image_status in ("kept", "failed")

    def to_bytes(self) -> bytes:
        """One byte for the format, then JSON."""
        return bytes([FORMAT]) + self.__pydantic_serializer__.to_json(self, exclude_defaults=True)

    @classmethod
    def from_bytes(cls, row: bytes) -> "Record":
        if row[0] > FORMAT:
            raise NewerFormat(
                f"a stored record has format {row[0]}, and this release reads up to {FORMAT}: "
                "upgrade pagecover"
            )
        return cls.model_validate_json(row[1:])
