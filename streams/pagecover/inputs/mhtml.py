"""MHTML: a page that a browser saved as one file, with its pictures."""

import contextlib
import email
from collections.abc import Iterator
from email.errors import HeaderParseError
from email.header import decode_header, make_header
from email.message import Message
from email.utils import parsedate_to_datetime

from pagecover import times, urls
from pagecover.images.archives import object_name
from pagecover.inputs.item import Item
from pagecover.inputs.run import Run
from pagecover.inputs.scratch import local_prefix
from pagecover.inputs.sources import Unreadable
from pagecover.inputs.stream import Stream
from pagecover.page.sniffing import looks_like_bitmap
from pagecover.record import digest

MOST_BYTES = 64 * 2**20  # `email` holds it all in memory, several times over
MOST_PARTS = 10_000
_HTML_TYPES = ("text/html", "application/xhtml+xml")


def items(stream: Stream, run: Run) -> Iterator[Item]:
    given, data = next(run.html_urls, None), stream.take(MOST_BYTES + 1)
    message, parts = _parsed(data)
    if not (page := next((p for p in parts if p.get_content_type() in _HTML_TYPES), None)):
        raise Unreadable("is MHTML with no HTML page in it")
    saved_from = _location(page) or _location(message, "snapshot-content-location")
    if not (url := given or urls.absolute(saved_from)):
        raise Unreadable("is a saved page: say where it came from with --url")
    if message.defects and page is parts[-1]:
        raise Unreadable("is MHTML that is cut short")
    body = _content(page)
    if len(body) > (most := run.limits.page_bytes):
        yield Item.broken(stream.name, f"the body is over limits.pageBytes ({most} bytes)", url)
        return
    prefix, folder = local_prefix(digest(data), url), saved_from[: saved_from.rfind("/") + 1]
    for part in parts:
        content, location = _content(part), _location(part)
        if location and (part.get_content_maintype() == "image" or looks_like_bitmap(content)):
            # If --url has moved the page, its relative links have moved with it.
            spellings = location, location.removeprefix(folder)
            for address in filter(None, (urls.absolute(each, url) for each in spellings)):
                run.archives.add(prefix, object_name(address), run.archives.keep(content))
    charset = page.get_content_charset()
    kind = page.get_content_type() + (f"; charset={charset}" if charset else "")
    item = Item.of(stream.name, _saved_ms(message, stream), body, url=url, content_type=kind)
    yield item._replace(archive=prefix)


def _parsed(data: bytes) -> tuple[Message, list[Message]]:
    if len(data) > MOST_BYTES:
        raise Unreadable(f"is MHTML of over {MOST_BYTES // 2**20} MiB")
    made = 0

    def new_part() -> Message:
        nonlocal made
        if (made := made + 1) > MOST_PARTS:
            raise Unreadable(f"is MHTML of over {MOST_PARTS:,} parts")
        return Message()

    try:
        message = email.message_from_bytes(data, new_part)
        return message, [part for part in message.walk() if not part.is_multipart()]
    except RecursionError:
        raise Unreadable("is MHTML whose parts are nested too deeply") from None


def _location(part: Message, header: str = "content-location") -> str:
    """A long one is folded over several lines, or encoded as in mail."""
    value = next((text for name, text in part.raw_items() if name.lower() == header), "")
    text = value.encode(errors="surrogateescape").decode(errors="replace")
    text = "".join(line.strip() for line in text.splitlines())
    with contextlib.suppress(HeaderParseError, LookupError, ValueError):
        return str(make_header(decode_header(text)))
    return text


def _content(part: Message) -> bytes:
    content = part.get_payload(decode=True)
    return content if isinstance(content, bytes) else b""


def _saved_ms(message: Message, stream: Stream) -> int:
    with contextlib.suppress(ValueError, OverflowError):
        # Mail's "-0000" is UTC too, but would give a time with no zone.
        saved = parsedate_to_datetime(str(message.get("date")).replace("-0000", "GMT"))
        if saved.tzinfo and saved.year >= 1970:
            return times.to_ms(saved)
    return stream.default_ms
