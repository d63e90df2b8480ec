"""What a page event holds: its type and its bytes."""

import re
from typing import NamedTuple, Self

from pagecover.errors import BadEvent
from pagecover.events.page import PageEvent
from pagecover.page.sniffing import is_file_type, looks_like_html
from pagecover.record import digest
from pagecover.storage.objects import ObjectStore

HTML_TYPES = frozenset({"text/html", "application/xhtml+xml"})
_TITLE = re.compile(rb"<title[^<]{0,1000}", re.IGNORECASE)


class Content(NamedTuple):
    event: PageEvent
    body: bytes
    hash: str  # of the status and the bytes

    @classmethod
    def of(cls, event: PageEvent, referenced: bytes | None = None) -> Self:
        body = referenced or event.body or event.body_base64 or b""
        return cls(event, body, digest(str(event.status), body))

    @classmethod
    async def load(cls, event: PageEvent, objects: ObjectStore, limit: int) -> Self:
        """Raises `BadEvent`."""
        content = cls.of(
            event, await objects.body(event.body_ref, limit) if event.body_ref else None
        )
        if len(content.body) <= limit:
            return content
        if is_file_type(event.media_type):
            return content._replace(body=b"")
        raise BadEvent(f"the body is over limits.pageBytes ({limit} bytes)")

    @property
    def media_type(self) -> str:
        """The declared type, or else what the first bytes suggest, or else empty."""
        return self.event.media_type or ("text/html" if looks_like_html(self.body) else "")

    @property
    def charset_hint(self) -> str | None:
        """None: the event gave text, so the bytes are UTF-8 whatever the page says."""
        return None if self.event.body else self.event.declared_type or "text/html"

    @property
    def base_url(self) -> str:
        return self.event.final_url or self.event.url

    @property
    def source_hash(self) -> str:
        """Of all that reading it depends on."""
        event = self.event
        parts = [self.hash, self.media_type, self.charset_hint, self.base_url, event.query]
        headers = map(event.headers.get, ("x-robots-tag", "referrer-policy"))
        return digest(*parts, *filter(None, headers))


def title_hash(body: bytes) -> str:
    """Far quicker than reading the page."""
    found = _TITLE.search(body)
    return digest(found[0] if found else b"")[:8]
