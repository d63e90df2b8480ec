"""The URLs in a list or a sitemap."""

import itertools
import re
from collections.abc import Callable, Generator, Iterator, Mapping
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError, XMLPullParser

from pagecover import urls
from pagecover.events.page import MAX_URL_CHARS, Sitemap
from pagecover.inputs.item import Item
from pagecover.inputs.sources import Unreadable
from pagecover.inputs.stream import Damaged, Stream, TooLong
from pagecover.record import Validators

# The protocol allows 50 MiB.
SITEMAP_BYTES = 64 * 2**20
_DEEPEST_ELEMENT = 100
# A URL parser would run a second column or address into the first.
_MORE_THAN_A_URL = re.compile(r"\t|\shttps?://")
_QUOTED = re.compile(r"""^(["'])(.*)\1$""")


class Receipt(NamedTuple):
    """For a URL that a worker has said is due, so that no one need be asked."""

    validators: Validators
    done: Callable[[], None]  # to call once its event has been handled


class Listed(NamedTuple):
    url: str
    source: str
    sitemap: Sitemap | None = None
    is_sitemap: bool = False  # an index names it
    fields: Mapping[str, object] | None = None  # more for its event
    receipt: Receipt | None = None


# An `Item` here is an entry that could not be read.
Entries = Generator[Listed | Item, None, None]


def in_list(stream: Stream) -> Entries:
    """One URL a line. Blank lines and those that start with # are passed over."""
    stream, number = stream.as_utf8(), 0
    while True:
        number += 1
        source = f"{stream.name}:{number}"
        try:
            if not (line := stream.line(MAX_URL_CHARS)):
                return
        except TooLong:
            yield Item.broken(source, f"the line is over {MAX_URL_CHARS} bytes")
            stream.skip_line()
            continue
        try:
            for text in line.decode("utf-8-sig").splitlines():
                if (text := text.strip()) and not text.startswith("#"):
                    yield _entry(Listed(_QUOTED.sub(r"\2", text), source))
        except UnicodeDecodeError:
            yield Item.broken(source, "the line is not UTF-8")


def in_sitemap(stream: Stream) -> Entries:
    """XML, or the protocol's plain text form. What precedes a fault is still listed."""
    stream = stream.as_utf8()
    stream.unread(start := stream.take(4096).lstrip())
    chunks = _bounded(stream)
    if not start.startswith(b"<"):
        if not start.startswith((b"http", b"#")):
            raise Unreadable("is not a sitemap")
        yield from in_list(Stream(lambda: next(chunks, b""), stream.name))
        return
    try:
        yield from _in_xml(chunks, stream)
    except (ParseError, Damaged, ValueError, LookupError) as error:
        raise Unreadable(f"is not a valid sitemap: {error}") from None


def _bounded(stream: Stream) -> Iterator[bytes]:
    size = 0
    while chunk := stream.read(2**16):
        if (size := size + len(chunk)) > SITEMAP_BYTES:
            raise Unreadable(f"is over {SITEMAP_BYTES} bytes, more than a sitemap may be")
        yield chunk


def _in_xml(chunks: Iterator[bytes], stream: Stream) -> Entries:
    parser: Any = XMLPullParser(("start", "end"))
    path: list[Any] = []
    fields: dict[str, str] = {}
    for data in itertools.chain(chunks, [b""]):
        if data:
            parser.feed(data)
        else:
            parser.close()
        for event, element in parser.read_events():
            space, _, name = element.tag.rpartition("}")
            if event == "start":
                if not path and name not in ("urlset", "sitemapindex"):
                    raise Unreadable(f"is not a sitemap: it starts with <{name:.40}>")
                if len(path) > _DEEPEST_ELEMENT:
                    raise Unreadable("is nested too deep for a sitemap")
                path.append(element)
                continue
            path.pop()
            # Extensions, such as image:loc, have other namespaces.
            if len(path) == 2 and path[1].tag.rpartition("}")[0] == space:
                fields[name] = (element.text or "").strip()
            elif len(path) == 1:
                if name in ("url", "sitemap"):
                    said = Sitemap.model_validate(fields)
                    yield _entry(
                        Listed(fields.get("loc", ""), stream.name, said, name == "sitemap")
                    )
                fields = {}
            if path:
                del path[-1][:]


def _entry(listed: Listed) -> Listed | Item:
    url = listed.url
    if len(url) <= MAX_URL_CHARS and urls.absolute(url) and not _MORE_THAN_A_URL.search(url):
        return listed
    error = f"{listed.url!r:.200} is not one absolute http(s) URL"
    return Item.broken(listed.source, error, listed.url[:MAX_URL_CHARS])
