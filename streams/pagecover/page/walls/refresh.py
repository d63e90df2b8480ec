"""An immediate meta refresh, found in linear time and without building a tree."""

import html
import re

from w3lib.encoding import html_to_unicode

from pagecover.page.model import NotContent
from pagecover.page.walls.addresses import wall_at
from pagecover.page.walls.markers import CHALLENGE
from pagecover.page.walls.patterns import occurs
from pagecover.urls import absolute

MAX_BYTES = 2**17  # of a page's start
_MAX_URL_CHARS = 8192
_HINT = re.compile(rb"""http-equiv\s*+=[\s"']*+refresh""")
# Every branch may end at the end of the input, so that no attempt is made twice.
_MARKUP = re.compile(
    r"<!--(?:[^-]++|-(?!->))*+"
    r"|<(script|style|noscript|noframes|template|textarea|title|iframe|xmp)(?=[\s>])"
    r"(?:[^<]++|<(?!/\1))*+"
    r"""|<(?P<tag>[a-z][^\s/>]*+)(?P<attributes>(?:[^>=]++|=\s*+(?:"[^"]*+"?|'[^']*+'?)?)*+)""",
    re.IGNORECASE,
)
_ATTRIBUTE = re.compile(r"""([^\s=/]++)(?:\s*+=\s*+(?:"([^"]*+)"?|'([^']*+)'?|(\S*+)))?""")
# Only with its semicolon, or "&copy=1" in a query would become a sign.
_ENTITY = re.compile(r"&#?\w{1,8};")
_IMMEDIATE = re.compile(
    r"""\s*+(?:0++(?:\.\d*+)?|\.\d*+)[\s;,]++(?:url\s*+=\s*+)?+(?:"([^"]*+)|'([^']*+)|(.++))""",
    re.IGNORECASE | re.DOTALL,
)


def of_refresh(
    body: bytes, content_type: str | None, url: str, asked_url: str
) -> NotContent | None:
    """A move, or the wall that the page sends a browser to. Without a type, `body` is UTF-8."""
    start = body[:MAX_BYTES]
    if not _HINT.search(start.lower()):
        return None
    encoding, text = html_to_unicode(content_type or "text/html; charset=utf-8", start)
    target = _target(text, url, encoding)
    if not target or target == absolute(url) or len(target) > _MAX_URL_CHARS:
        return None
    # A challenge sets a cookie or adds a token, and sends the browser back.
    if target == absolute(asked_url) or occurs(CHALLENGE, start.lower()):
        return NotContent("bot challenge")
    return wall_at(url, target) or NotContent("moved", target)


def _target(text: str, url: str, encoding: str) -> str | None:
    """A browser obeys the first refresh only."""
    base = None
    for markup in _MARKUP.finditer(text):
        tag = (markup["tag"] or "").lower()
        if tag not in ("meta", "base") or markup.end() == len(text):
            continue
        attributes = _attributes(markup["attributes"])
        if tag == "base":
            base = base or absolute(attributes.get("href", ""), url)
        elif attributes.get("http-equiv", "").strip().lower() == "refresh":
            found = _IMMEDIATE.match(attributes.get("content", ""))
            address = "".join(found.groups("")).strip() if found else ""
            return absolute(address, base or url, encoding) if address else None
    return None


def _attributes(text: str) -> dict[str, str]:
    return {
        name.lower(): _ENTITY.sub(lambda entity: html.unescape(entity[0]), "".join(value))
        for name, *value in reversed(_ATTRIBUTE.findall(text))
    }
