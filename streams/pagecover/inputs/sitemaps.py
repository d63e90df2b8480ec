"""The URLs in a sitemap, a sitemap index, or an RSS or Atom feed."""

import codecs
import html.entities
import re
from collections.abc import Iterator
from typing import Any

from lxml import etree
from w3lib.encoding import html_body_declared_encoding

from pagecover import urls
from pagecover.events.page import Sitemap
from pagecover.inputs.item import Item
from pagecover.inputs.sources import Unreadable
from pagecover.inputs.stream import Stream
from pagecover.inputs.url_lists import Entries, Listed, checked, in_list

# The protocol allows 50 MiB.
SITEMAP_BYTES = 64 * 2**20
_DEEPEST_ELEMENT = 200
# The names of the entries, by the name of the root.
_ENTRIES = {
    "urlset": ("url", "sitemap"),
    "sitemapindex": ("url", "sitemap"),
    "rss": ("item",),
    "rdf": ("item",),
    "feed": ("entry",),
}
_FIELDS = ("loc", "lastmod", "changefreq", "link", "guid", "updated")
# The parser sees this in place of every "&". It would drop a bare one with the word after it, and
# after any fault the escaped ones too, which makes other URLs. And so no entity can be expanded.
_AMPERSAND = "\x7f"
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ufffe\uffff]|<(?=[^A-Za-z_/!?])")
_ENTITY = re.compile(r"&#?\w{1,32};")
_DAMAGE = "\ufffd"


def in_sitemap(stream: Stream, url: str | None = None) -> Entries:
    """XML, or the protocol's plain text form. `url` is where it came from, for a feed's links.

    After a fault that may have cost an entry, it lists all others and then raises `Unreadable`.
    """
    stream.unread(stream.take(4096).lstrip())
    stream = stream.as_utf8()
    stream.unread(start := stream.take(4096).lstrip().removeprefix(codecs.BOM_UTF8).lstrip())
    chunks = _bounded(stream)
    if start.startswith(b"<"):
        declared = None if stream.is_utf8 else html_body_declared_encoding(start)
        text = codecs.iterdecode(chunks, declared or "utf-8", "replace")
        yield from _in_xml(_events(text), stream.name, url and urls.without_credentials(url))
    elif start.lower().startswith((b"http", b"#")):
        yield from in_list(Stream(lambda: next(chunks, b""), stream.name), tables=False)
    else:
        raise Unreadable("is not a sitemap or a feed")


def _bounded(stream: Stream) -> Iterator[bytes]:
    size = 0
    while chunk := stream.read(2**16):
        if (size := size + len(chunk)) > SITEMAP_BYTES:
            raise Unreadable(f"is over {SITEMAP_BYTES} bytes, more than a sitemap may be")
        yield chunk


def _events(text: Iterator[str]) -> Iterator[tuple[str, Any]]:
    parser = etree.XMLPullParser(
        ("start", "end"),
        encoding="utf-8",
        recover=True,
        resolve_entities=False,
        remove_comments=True,
        remove_pis=True,
    )
    try:
        for part in text:
            parser.feed(_NOT_XML.sub(_DAMAGE, part).replace("&", _AMPERSAND).encode())
            yield from parser.read_events()
        parser.close()  # it ends what a cut has left open, such as half a URL, so read no more
    except etree.XMLSyntaxError as error:
        raise Unreadable(f"is not a valid sitemap: {error.msg}") from None
    for fault in parser.feed_error_log.filter_from_fatals():
        cause = f"line {fault.line}: {fault.message.strip():.100}"
        raise Unreadable(f"is broken XML, so some URLs may be missing: {cause}")


def _in_xml(events: Iterator[tuple[str, Any]], source: str, url: str | None) -> Entries:
    kinds: tuple[str, ...] = ()
    entry: Any = None
    depth, fields = 0, dict[str, str]()
    for event, element in events:
        space, name = _name(element)
        if event == "start":
            if not (kinds := kinds or _ENTRIES.get(name, ())):
                raise Unreadable(f"is not a sitemap or a feed: it starts with <{name:.40}>")
            if (depth := depth + 1) > _DEEPEST_ELEMENT:
                raise Unreadable("is nested too deep for a sitemap")
            if name in kinds and (entry is None or _is_next(element, entry)):
                if entry is not None:
                    yield _entry(entry, fields, source)
                entry, fields = element, {}
            continue
        depth, parent = depth - 1, element.getparent()
        if element is entry:
            # Some indexes leave out <loc>.
            bare = {"loc": _unescaped(element.text)} if depth == 1 and not len(element) else {}
            yield _entry(entry, fields or bare, source)
            entry = None
        elif name in _FIELDS and parent is entry and space in (_name(entry)[0], ""):
            fields[name] = fields.get(name) or _value(element, name, url)
        while parent is not None and element.getprevious() is not None:
            del parent[0]


def _is_next(element: Any, entry: Any) -> bool:
    """An unclosed tag puts the next entry inside this one. Not every <url> in it is that."""
    return element.tag == entry.tag and _name(element.getparent())[1] != "loc"


def _name(element: Any) -> tuple[str, str]:
    """The namespace, and the name within it. A prefix that was never declared stands for one."""
    space, _, name = element.tag.lower().replace("}", ":").rpartition(":")
    return space, name


def _value(element: Any, name: str, url: str | None) -> str:
    """Empty if it does not count."""
    text = _unescaped(element.get("href") or element.text)
    if len(element):  # a tag may wrap the text, but one within it spoils it
        inner = element[0]
        return text + _DAMAGE if text or _unescaped(inner.tail) else _value(inner, name, url)
    if name == "guid":
        return text if urls.absolute(text) else ""
    if name == "link":
        if element.get("rel", "alternate") != "alternate":
            return ""
        if "html" not in element.get("type", "html"):
            return ""
        # Atom allows any relative link. In RSS, "example.com/a" more likely lacks its scheme.
        if _DAMAGE not in text and (element.get("href") or text.startswith("/")):
            base = urls.absolute(_unescaped(element.base), url) if element.base else url
            return text if urls.absolute(text) else urls.absolute(text, base) or text
    return text


def _unescaped(text: str | None) -> str:
    """An entity that the file itself defines is not expanded, and spoils its URL."""

    def character(entity: re.Match[str]) -> str:
        known = entity[0][1] == "#" or entity[0][1:] in html.entities.html5
        return html.unescape(entity[0]) if known else _DAMAGE

    return _ENTITY.sub(character, (text or "").replace(_AMPERSAND, "&")).strip()


def _entry(element: Any, fields: dict[str, str], name: str) -> Listed | Item:
    kind, source = _name(element)[1], f"{name}:{element.sourceline}"
    if not (address := fields.get("loc") or fields.get("link") or fields.get("guid")):
        return Item.broken(source, f"this <{kind}> has no URL")
    # An RSS item's date is when it was published, which says nothing of later changes.
    lastmod = fields.get("lastmod") or fields.get("updated")
    said = Sitemap(lastmod=lastmod, changefreq=fields.get("changefreq"))
    return checked(Listed(address, source, said, kind == "sitemap"))
