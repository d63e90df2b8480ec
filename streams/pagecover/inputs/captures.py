"""The HTTP response in a WARC record."""

import io
import re

from warcio.bufferedreaders import ChunkedDataException, ChunkedDataReader

from pagecover import urls
from pagecover.fetch import codings
from pagecover.fetch.errors import FetchError
from pagecover.inputs.sources import is_url
from pagecover.inputs.warc_records import WarcRecord, content_length, parse_head
from pagecover.page.sniffing import is_file_type, looks_like_bitmap, looks_like_pdf

_PART_OF_A_PAGE = re.compile(
    r"(image|font)/|text/css|[a-z]+/(x-)?(javascript|ecmascript|font|wasm)", re.IGNORECASE
)
_VAGUE_TYPE = re.compile(r"$|[a-z]+/(octet-stream|vnd\.ms-fontobject)|text/plain", re.IGNORECASE)
_NAME_OF_A_PART = re.compile(
    r"[^?]*\.(woff2?|[to]tf|eot|css|m?js|wasm|ico|jpe?g|png|gif|webp|avif|svg)(\?|$)", re.IGNORECASE
)
_CHUNK_SIZE = re.compile(rb"[0-9a-fA-F]+ *(;.*)?\r\n")
_DECODED = re.compile(rb'(\xef\xbb\xbf)?\s*(<|\[?\{\s*")')  # markup or JSON


class BadRecord(Exception):
    pass


class Capture:
    def __init__(self, record: WarcRecord) -> None:
        self.record, self.url, self._payload = record, record.url, record.block
        self.status, self.headers = 200, {"content-type": record.headers.get("content-type", "")}
        if record.kind == "response" or (record.kind == "revisit" and record.block):
            block = io.BytesIO(record.block)
            line, self.headers = parse_head(block) if record.block else ("", {})
            if not (record.block.startswith(b"HTTP/") and re.match("[0-9]{3}", line)):
                raise BadRecord("it holds no HTTP response")
            self.status, self._payload = int(line[:3]), block.read()
        elif record.kind == "revisit":
            self.headers = {}
        # The crawler saw the same bytes as in another record, and left them out.
        self.is_revisit = record.kind == "revisit" and (self.status < 300 or self.status == 304)
        self.payload_name = None if self.status == 304 else _payload_name(record)

    @classmethod
    def of(cls, record: WarcRecord) -> "Capture | None":
        """None: it is no fetch from the web. Raises `BadRecord`."""
        if record.error:
            raise BadRecord(record.error)
        if not record.kind or (record.kind == "response" and not record.url):
            raise BadRecord("it has no WARC-Type or no WARC-Target-URI")
        is_fetch = record.kind in ("response", "revisit", "resource") and is_url(record.url)
        return cls(record) if is_fetch else None

    @property
    def is_page(self) -> bool:
        kind = self.headers.get("content-type", "")
        part = _PART_OF_A_PAGE.match(kind) or (
            _VAGUE_TYPE.match(kind)
            and (_NAME_OF_A_PART.match(self.url) or looks_like_bitmap(self._payload))
        )
        return not (part or urls.absolute("/robots.txt", self.url) == self.url)

    @property
    def is_whole(self) -> bool:
        """Does it hold a file, rather than an error or a range of one?"""
        return self.status in (200, 203) and not self.is_revisit and bool(self._payload)

    @property
    def target(self) -> str | None:
        location = self.headers.get("location") if self.status in urls.REDIRECT_STATUSES else None
        return urls.absolute(location, self.url) if location else None

    @property
    def original_url(self) -> str:
        """Of the record that a revisit repeats."""
        return self.record.headers.get("warc-refers-to-target-uri", self.url).strip("<>")

    def image(self, most: int) -> bytes | None:
        """The body, if it is a whole picture. Servers often give one the wrong type."""
        kind = self.headers.get("content-type", "").lower()
        is_text = kind.startswith("text/") and not looks_like_bitmap(self._payload)
        if is_text or "warc-truncated" in self.record.headers:
            return None
        try:
            body = self.body(most)
        except BadRecord:
            return None
        return body if body and (kind.startswith("image/") or looks_like_bitmap(body)) else None

    def body(self, most: int) -> bytes:
        """Raises `BadRecord`."""
        if not 200 <= self.status < 300:
            return b""
        data, headers, kind = self._payload, self.headers, self.headers.get("content-type", "")
        on_purpose = "warc-truncated" in self.record.headers
        if self.record.whole:
            # Some crawlers undo an encoding and keep its header.
            if "chunked" in headers.get("transfer-encoding", "").lower():
                data = _unchunked(data, on_purpose) if _CHUNK_SIZE.match(data) else data
            elif len(data) < (content_length(headers) or 0) and not on_purpose:
                raise BadRecord("the response broke off")
            if data and (encoding := headers.get("content-encoding")):
                data = _decoded(data, encoding, kind, most)
        if len(data) > most or not self.record.whole:
            if is_file_type(kind):
                return b""
            raise BadRecord(f"the body is over limits.pageBytes ({most} bytes)")
        return data


def _payload_name(record: WarcRecord) -> str | None:
    """Its digest or, failing that, how a revisit names its original. A server's 304 has none."""
    get = record.headers.get
    if get("warc-profile", "").endswith("not-modified"):
        return None
    return get("warc-payload-digest") or get("warc-refers-to") or get("warc-refers-to-date")


def _unchunked(data: bytes, cut_on_purpose: bool) -> bytes:
    try:
        reader = ChunkedDataReader(io.BytesIO(data), raise_exceptions=not cut_on_purpose)
        return bytes(reader.read())
    except ChunkedDataException:
        raise BadRecord("the response broke off") from None


def _decoded(data: bytes, encoding: str, content_type: str, most: int) -> bytes:
    """warcio would pass Brotli, Zstandard and damaged gzip off as the page."""
    is_plain = _DECODED.match(data) or looks_like_bitmap(data) or looks_like_pdf(data)
    try:
        decoded = codings.undo(data, codings.named(encoding), content_type, most)
    except FetchError as error:
        if not is_plain:
            raise BadRecord(str(error)) from None
        return data
    return decoded or (data if is_plain else b"")
