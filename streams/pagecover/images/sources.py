"""The bytes behind a picture's address."""

import contextlib
from collections.abc import AsyncIterator
from typing import NamedTuple

from w3lib.url import parse_data_uri

from pagecover.fetch.body import Screen
from pagecover.fetch.client import Fetcher
from pagecover.fetch.errors import FetchError
from pagecover.record import Validators

# Servers that negotiate a format then send JPEG or PNG, which decode several times faster.
_ACCEPT = {"Accept": "image/jpeg,image/png,image/*;q=0.8,*/*;q=0.5"}
_TEMPORARY = frozenset({408, 425, 429})


class Download(NamedTuple):
    data: bytes | None  # None: not modified
    validators: Validators


@contextlib.asynccontextmanager
async def download(
    fetcher: Fetcher,
    url: str,
    page_url: str,
    *,
    max_bytes: int,
    screen: Screen,
    unless: Validators | None = None,
) -> AsyncIterator[Download]:
    """Raises `FetchError`. `unless` makes the request conditional."""
    if url.startswith("data:"):
        yield Download(_embedded(url, max_bytes), Validators())
        return
    conditions = unless.conditions() if unless else {}
    async with fetcher.get(
        url, max_bytes=max_bytes, headers=_ACCEPT | conditions, page_url=page_url, screen=screen
    ) as response:
        status = response.status
        if status == 304 and unless and conditions:
            yield Download(None, unless)
        elif 200 <= status < 300:
            yield Download(response.body, Validators.of(response.headers))
        else:
            temporary = status >= 500 or status in _TEMPORARY
            reason = "refused" if status in (401, 403) else f"status-{status // 100}xx"
            raise FetchError(reason, f"status {status}", temporary=temporary)


def _embedded(uri: str, max_bytes: int) -> bytes:
    if len(uri) * 3 // 4 > max_bytes:
        raise FetchError("too-large", f"over {max_bytes} bytes")
    try:
        return parse_data_uri(uri + "==" * (";base64," in uri[:200])).data  # padding is optional
    except ValueError:
        raise FetchError("bad-url", "not a valid data URI") from None
