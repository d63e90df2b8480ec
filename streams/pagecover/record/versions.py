"""Two ways to tell whether something has changed: our own hash, and a server's validators."""

import base64
import re
from collections.abc import Mapping
from typing import Self

import xxhash

from pagecover.events.outcomes import Model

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
