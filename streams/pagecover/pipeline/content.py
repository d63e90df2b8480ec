"""What a page event holds: its type and its bytes."""

import re
from typing import NamedTuple, Self

from pagecover.config import Config
from pagecover.errors import BadEvent
from pagecover.events.page import PageEvent
from pagecover.pipeline.reader import Html
from pagecover.record import digest
from pagecover.storage.objects import ObjectStore

HTML_TYPES = frozenset({"text/html", "application/xhtml+xml"})
# An optional byte order mark, XML declaration and white space, then a tag that is not XML's own.
_LIKE_HTML = re.compile(
    rb"(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?\s*(<\?xml[^>]*>\s*)?"
    rb"<(!--|!doctype\s+html|(html|head|body|title|meta|link|base|script|style|div|span|p|a|b|br"
    rb"|h[1-6]|img|picture|figure|table|font|iframe|main|article|section|header|nav)[\s/>])",
    re.IGNORECASE,
)


class Content(NamedTuple):
    body: bytes
    is_text: bool  # the event gave text, so the bytes are UTF-8 whatever the page says
    hash: str  # of the status and the bytes

    @classmethod
    def of(cls, page: PageEvent, referenced: bytes | None = None) -> Self:
        body = referenced or page.body or page.body_base64 or b""
        return cls(body, bool(page.body), digest(str(page.status), body))

    def media_type(self, page: PageEvent) -> str:
        """The declared type, or else what the first bytes suggest, or else empty."""
        if page.media_type:
            return page.media_type
        start = self.body[:4096].replace(b"\0", b"")  # so that UTF-16 matches too
        return "text/html" if _LIKE_HTML.match(start) else ""

    def html(self, page: PageEvent) -> Html:
        content_type = None if self.is_text else page.declared_type or "text/html"
        return Html(page.url, page.final_url or page.url, self.body, content_type, page.query)


async def load(page: PageEvent, objects: ObjectStore, config: Config) -> Content:
    limit = config.limits.page_bytes
    content = Content.of(page, await objects.body(page.body_ref, limit) if page.body_ref else None)
    if len(content.body) > limit:
        raise BadEvent(f"the body is over limits.pageBytes ({limit} bytes)")
    return content
