"""Where the bytes behind a picture's address come from."""

import contextlib
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager
from typing import NamedTuple, Protocol

from w3lib.url import parse_data_uri

from pagecover import urls
from pagecover.failure import Kind
from pagecover.fetch.body import Screen
from pagecover.fetch.client import Conditions, Fetcher, Permit, Referrer, Response
from pagecover.fetch.errors import FetchError
from pagecover.page.sniffing import looks_like_html, looks_like_svg
from pagecover.record import StoredImage, Validators, digest

# Servers that negotiate a format then send JPEG or PNG, which decode several times faster.
_ACCEPT = {"Accept": "image/jpeg,image/png,image/*;q=0.8,*/*;q=0.5"}
_TEMPORARY = frozenset({408, 425, 429})


class Download(NamedTuple):
    data: bytes | None  # None: it is still the known picture
    validators: Validators = Validators()
    final_url: str | None = None  # after redirects, if there were any


class ImageSource(Protocol):
    def open(
        self, url: str, page: Referrer, known: StoredImage | None, screen: Screen
    ) -> AbstractAsyncContextManager[Download]:
        """Raises `FetchError`. The bytes count as held until the block ends."""


class HttpSource(NamedTuple):
    fetcher: Fetcher
    max_bytes: int
    permit: Permit | None = None

    @contextlib.asynccontextmanager
    async def open(
        self, url: str, page: Referrer, known: StoredImage | None, screen: Screen
    ) -> AsyncIterator[Download]:
        address, conditions = urls.absolute(url) or url, None
        if known and (headers := known.validators.conditions()):
            conditions = Conditions(known.final_url or address, headers)
        async with self.fetcher.get(
            url,
            max_bytes=self.max_bytes,
            headers=_ACCEPT,
            conditions=conditions,
            page=page,
            screen=screen,
            permit=self.permit,
        ) as response:
            if response.status == 304 and known and conditions and conditions.url == response.url:
                yield Download(None, known.validators, known.final_url)
            else:
                _check(response)
                final_url = response.url if response.url != address else None
                yield Download(response.body, Validators.of(response.headers), final_url)


class DataUriSource(NamedTuple):
    max_bytes: int

    @contextlib.asynccontextmanager
    async def open(
        self, url: str, page: Referrer, known: StoredImage | None, screen: Screen
    ) -> AsyncIterator[Download]:
        if len(url) * 3 // 4 > self.max_bytes:
            raise FetchError("too-large", f"over {self.max_bytes} bytes")
        try:
            data = parse_data_uri(url).data
        except ValueError:
            raise FetchError("bad-url", "not a valid data URI") from None
        yield Download(data)


class BodySource(NamedTuple):
    """Bytes at hand: from an archive, or the body of a page that is itself a picture or a PDF."""

    body: Download
    max_bytes: int

    @contextlib.asynccontextmanager
    async def open(
        self, url: str, page: Referrer, known: StoredImage | None, screen: Screen
    ) -> AsyncIterator[Download]:
        if len(data := self.body.data or b"") > self.max_bytes:
            raise FetchError("too-large", f"over {self.max_bytes} bytes")
        _check_bytes(data, urls.host(url))
        yield self.body


class SameFileSource(NamedTuple):
    """The site's file, if it is the archived one. Only a temporary failure keeps a picture."""

    http: HttpSource
    digest: str

    @contextlib.asynccontextmanager
    async def open(
        self, url: str, page: Referrer, known: StoredImage | None, screen: Screen
    ) -> AsyncIterator[Download]:
        async with contextlib.AsyncExitStack() as opened:
            try:
                got = await opened.enter_async_context(self.http.open(url, page, None, screen))
            except FetchError as error:
                if error.temporary:
                    raise
                got = Download(None)
            if digest(got.data) != self.digest:
                detail = "its archive is not at hand, and the site does not have that picture"
                raise FetchError("not-archived", detail, "temporary")
            yield got


def _check(response: Response) -> None:
    status, host = response.status, urls.host(response.url)
    if not 200 <= status < 300:
        kind: Kind = "temporary" if status >= 500 or status in _TEMPORARY else "refusal"
        reason = "refused" if status in (401, 403) else f"status-{status // 100}xx"
        raise FetchError(reason, f"status {status}", kind, response.retry_after, host)
    _check_bytes(response.body, host)


def _check_bytes(data: bytes, host: str) -> None:
    if not data:
        raise FetchError("not-a-picture", "an empty file", "refusal", host=host)
    if looks_like_html(data) and not looks_like_svg(data):
        raise FetchError("not-a-picture", "a web page, not a picture", "refusal", host=host)
