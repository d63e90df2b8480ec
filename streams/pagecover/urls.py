"""Web addresses, read as a browser reads them."""

import base64
import hashlib
import re
from functools import lru_cache
from urllib.parse import quote, unquote_to_bytes

import ada_url

from pagecover.redaction import redact

REDIRECT_STATUSES = frozenset({301, 302, 303, 307, 308})
_WEB = ("http://", "https://")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_USERINFO = re.compile(r"^([^/]*//)?[^/?#]*@")
_FILE = re.compile(r"\.(?:ico|png|svg|gif|jpe?g|webp|avif|mp4|m4v|webm|ogv|mov|m3u8|mpd)$", re.I)
_CACHE_BUSTER = re.compile(r"(?:v|ver|version|rev|t|ts|time|timestamp|cb|cache|_)=.*|v?[\da-f.]+")
_SIGNATURE = re.compile(
    r"(?:x-amz-.*|x-goog-.*|.*(?:token|signature|session|nonce).*|sig|expires?|exp|policy"
    r"|key-pair-id|hdnts|hmac|si|_|cb|ts|timestamp|rand(?:om)?)=",
    re.IGNORECASE,
)


def absolute(address: str, base: str | None = None, encoding: str = "utf-8") -> str | None:
    """The WHATWG serialisation without the fragment, or None unless it is an http(s) URL.

    `encoding` is that of the page which holds the address. It applies to the query alone.
    """
    if not (encoding.startswith("utf") or address.isascii()):
        path, mark, query = address.partition("?")
        address = path + mark + _NOT_ASCII.sub(lambda run: _escaped(run[0], encoding), query)
    try:
        url = ada_url.join_url(base, address) if base else ada_url.normalize_url(address)
    except ValueError:
        return None
    return url.partition("#")[0] if url.startswith(_WEB) else None


def _escaped(text: str, encoding: str) -> str:
    return quote(text, "", encoding, "xmlcharrefreplace")


@lru_cache(maxsize=256)  # each step asks for it
def host(url: str) -> str:
    """In lower case and ASCII, without the port or an IPv6 address's brackets. Empty if none."""
    try:
        return ada_url.URL(url).hostname.strip("[]")
    except ValueError:
        return ""


def without_credentials(url: str) -> str:
    """A link that is resolved against a URL inherits its `user:password@`, so remove that first."""
    return _USERINFO.sub(r"\1", absolute(url) or url) if "@" in url else url


def without_cache_buster(url: str) -> str:
    """A file is the same without a query such as `?v=1712`. Any other query may be needed."""
    address, _, query = url.partition("?")
    is_needless = all(map(_CACHE_BUSTER.fullmatch, query.split("&"))) and _FILE.search(address)
    return address if is_needless else url


def unsigned(url: str) -> str:
    """What stays the same of an address that is signed anew for each visitor."""
    address, _, query = url.partition("?")
    kept = [] if _FILE.search(address) else query.split("&")
    return "?".join([address, *(pair for pair in kept if pair and not _SIGNATURE.match(pair))])


def authorization(url: str, page_url: str) -> str | None:
    """A page's `user:password@` as a header, for a URL of the page's origin that has none."""
    if "@" not in page_url or not absolute(url):
        return None
    target, page = ada_url.URL(url), ada_url.URL(page_url)
    if target.origin != page.origin or target.username or target.password:
        return None
    pair = unquote_to_bytes(f"{page.username}:{page.password}")
    return f"Basic {base64.b64encode(pair).decode()}" if pair != b":" else None


def shown(url: str) -> str:
    """An address as logs and errors name it: short, and without its credentials or query."""
    text = without_credentials(absolute(url) or url).replace(" ", "%20")
    # Text that is no URL may lack the scheme that `redact` looks for.
    return (redact(text) if "://" in text else redact(f"://{text}")[3:])[:200]


@lru_cache(maxsize=256)
def identity(url: str) -> str:
    """What makes two spellings of a page's address the same page."""
    if found := absolute(url):
        return found
    raise ValueError("must be an absolute http(s) URL")


def page_id(url: str) -> str:
    """The key of a page's document and of its record."""
    return hashlib.sha256(identity(url).encode()).hexdigest()
