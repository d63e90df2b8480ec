"""Bytes to a tree, within limits that keep the parser's time and memory in bounds."""

import math
import re
from codecs import BOM_UTF8
from typing import NamedTuple

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser
from w3lib.encoding import html_body_declared_encoding, html_to_unicode

MAX_TAGS = 200_000
# For each tag the parser may search all open elements, so its work is tags times depth.
MAX_WORK = 200_000_000
_FEW_TAGS = math.isqrt(2 * MAX_WORK)  # too few for that, however they are nested
_STEP = 8192
# Of a tag that opens an element, it matches only the "<".
_TAG_START = re.compile(rb"<(?:/|!|br|img|input|link|meta|source|)")
# Every branch may end at the end of the input, so that no attempt is made twice.
_MARKUP = re.compile(
    rb"<(script|style)\b([^>]*+)(?:[^<]++|<(?!/\1))*+[^>]*+>?"
    rb"|<!--(?:[^-]++|-(?!->))*+(?:-->)?|<[^>]*+>?",
    re.IGNORECASE,
)
# HTML has no self-closing tags, so that `<script/>` would swallow the rest of the page.
_SELF_CLOSED = re.compile(rb"<(?!br\b)([a-z][a-z\d]*+)(\s[^<>]*)?/>")
_ATTRIBUTE = re.compile(r"\[([\w-]+)]")


class Parsed(NamedTuple):
    tree: LexborHTMLParser
    overflow: bytes  # the text that lies past the limits, without its markup
    encoding: str  # in which the page was written


def parse(body: bytes, content_type: str | None, url: str, xhtml: bool = False) -> Parsed:
    """Without a content type, `body` is UTF-8 whatever it says of itself."""
    if content_type is None:
        encoding = html_body_declared_encoding(body) or "utf-8"
    else:
        encoding, text = html_to_unicode(content_type, body, url=url)
        if encoding != "utf-8" or "\ufffd" in text:  # else encoding it would give `body` again
            body = text.encode(errors="replace")
    body = body.removeprefix(BOM_UTF8)
    if xhtml:
        body = _SELF_CLOSED.sub(rb"<\1\2></\1>", body)
    end = _affordable(body)
    overflow = b""
    if end < len(body):
        if (script := body.rfind(b"<script", 0, end)) > body.rfind(b"</script", 0, end):
            end = script
        rest = body[end:]
        overflow = _MARKUP.sub(b" ", rest)
        json_ld = (tag[0] for tag in _MARKUP.finditer(rest) if tag[2] and b"ld+json" in tag[2])
        body = body[:end] + b"".join(json_ld)
    return Parsed(
        LexborHTMLParser(body, options=LexborDocumentOptions.WO_EVENTS), overflow, encoding
    )


def register_names(tree: LexborHTMLParser, selector: str) -> None:
    """Give the selector's attributes, and the rare tag amp-img, to an element outside the tree.

    A search looks up a name that no element has again at every element, which is slow.
    """
    detached = tree.create_node("amp-img")
    for name in _ATTRIBUTE.findall(selector):
        detached.attrs[name] = ""


def _affordable(body: bytes) -> int:
    """How many bytes can be parsed as markup. Of the rest, only text and JSON-LD are kept."""
    # Deleting a byte finds it faster than `count` does, and can stop early.
    if len(body) - len(body.replace(b"<", b"", _FEW_TAGS)) < _FEW_TAGS:
        return len(body)
    tags = depth = work = 0
    for start in range(0, len(body), _STEP):
        found = _TAG_START.findall(body, start, start + _STEP)
        depth = max(0, depth + found.count(b"<") - found.count(b"</"))
        tags += len(found)
        work += len(found) * depth
        if tags > MAX_TAGS or work > MAX_WORK:
            return body.find(b"<", start)
    return len(body)
