"""Undoes a body's `Content-Encoding`."""

import io
from typing import TYPE_CHECKING

from pagecover.fetch.errors import FetchError
from pagecover.page.sniffing import looks_like_html

if TYPE_CHECKING:
    import aiohttp

_KNOWN = frozenset({"gzip", "x-gzip", "deflate", "br", "zstd"})
_MOST = 4


def named(header: str) -> list[str]:
    """In the order in which the server applied them."""
    names = (each.strip() for each in header.lower().split(","))
    return [name for name in names if name not in ("", "identity")]


def left_on(response: "aiohttp.ClientResponse") -> list[str]:
    """aiohttp undoes only one, and only under its usual name."""
    codings = named(",".join(response.headers.getall("Content-Encoding", ())))
    return codings if response.content.total_compressed_bytes is None else codings[:-1]


def undo(data: bytes, codings: list[str], content_type: str, max_bytes: int) -> bytes:
    """It blocks. Raises `FetchError`, or gives more than `max_bytes` if there is more."""
    import urllib3  # slow to import, and seldom needed

    if len(codings) > _MOST:
        raise _failure(f"it has over {_MOST} content codings")
    for coding in reversed(codings):
        if coding in _KNOWN:
            # One at a time, so that the limit holds for each layer.
            coded = urllib3.HTTPResponse(
                io.BytesIO(data), {"Content-Encoding": coding}, preload_content=False
            )
            try:
                data = coded.read(max_bytes + 1)
            except urllib3.exceptions.HTTPError:
                raise _failure(f"its {coding} data is damaged") from None
            if not 0 < len(data) <= max_bytes:
                return data
    # Servers put charsets and other things in this header, and browsers pass over them.
    unknown = [coding for coding in codings if coding not in _KNOWN]
    if unknown and "html" in (content_type.lower() or "html") and not looks_like_html(data):
        raise _failure(f"its content coding {unknown[0]!r:.40} is not supported")
    return data


def _failure(detail: str) -> FetchError:
    return FetchError("connection", detail, "temporary")
