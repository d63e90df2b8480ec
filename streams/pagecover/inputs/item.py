"""One record of an input."""

from typing import NamedTuple, Self

import orjson
from pydantic_core import to_json

from pagecover import times
from pagecover.errors import BadEvent
from pagecover.events.page import PageEvent, decode


class Item(NamedTuple):
    value: bytes  # a page event in JSON, not yet checked
    default_ms: int  # stands in for a missing `fetched_at`
    source: str  # where it came from, such as "pages.jsonl:12"
    error: str | None = None  # it could not even be read, and is a dead letter
    body: bytes = b""  # the event's `body_base64`, spared the trip through base64
    force: bool = False  # whatever the event says
    archive: str | None = None  # its `archive_ref` in this process, which no event may name
    offline: bool = False  # sets `archive_only`

    @classmethod
    def of(cls, source: str, default_ms: int, body: bytes = b"", **fields: object) -> Self:
        return cls(to_json(fields), default_ms, source, body=body)

    @classmethod
    def broken(cls, source: str, error: str, url: str | None = None) -> Self:
        return cls(orjson.dumps({"url": url}) if url else b"", times.now_ms(), source, error)

    @property
    def size(self) -> int:
        return len(self.value) + len(self.body)

    def page(self) -> PageEvent:
        """The event, with its `fetched_at`. Raises `BadEvent`."""
        if self.error:
            raise BadEvent(self.error)
        page = decode(self.value, self.default_ms)
        if self.body:
            page.body_base64 = self.body
        page.force |= self.force
        page.archive_ref = self.archive or page.archive_ref
        page.archive_only |= self.offline
        return page
