"""One GET: through the guard, in its host's turn, hop by hop, within its limits."""

import asyncio
import contextlib
import functools
import socket
import string
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import NamedTuple, Self
from urllib.parse import quote

import aiohttp
from cachetools import LRUCache
from yarl import URL

from pagecover import urls
from pagecover.config.fetch import FetchSettings
from pagecover.fetch import dns, guard
from pagecover.fetch.body import Body, BodyMemory, Screen
from pagecover.fetch.connector import Connector
from pagecover.fetch.cookies import Cookies
from pagecover.fetch.errors import FetchError
from pagecover.fetch.hosts import SHORT_PAUSE_SECONDS, Hosts, retry_after_seconds
from pagecover.fetch.slots import Slots
from pagecover.page import referrer

_WAITS_KEPT = 1000
_NOTICEABLE_SECONDS = 0.01
_REPEATS = 2  # of a request that is told to wait a moment

# Entered for each hop, before its turn at the host. It may wait, or raise `FetchError`.
Permit = Callable[[str], AbstractAsyncContextManager[object]]


@dataclass(frozen=True, slots=True)
class Response:
    url: str  # after redirects
    status: int
    headers: Mapping[str, str]
    body: bytes  # empty unless the status is 2xx
    retry_after: float = 0  # seconds


class Conditions(NamedTuple):
    """Headers that make a request conditional, and the one URL that they hold for."""

    url: str
    headers: Mapping[str, str]


class Referrer(NamedTuple):
    """The page that names what is fetched."""

    url: str
    policy: str = referrer.DEFAULT_POLICY


@dataclass(slots=True)
class Transfer:
    """How far a `get` has got."""

    body: Body
    seconds_left: float
    host: str = ""
    queued: bool = True  # for its turn at that host
    queued_seconds: float = 0  # at all hops so far
    cookies: Cookies = field(default_factory=Cookies)


class Fetcher:
    """Use it in `async with`. Fetchers that are given the same `hosts` share their limits."""

    def __init__(self, settings: FetchSettings, hosts: Hosts | None = None) -> None:
        self._settings = settings
        self._proxy = settings.proxy.get_secret_value() if settings.proxy else None
        self.hosts = hosts or Hosts(settings)
        self._transfers: dict[str, Transfer] = {}
        self._waits: LRUCache[str, float] = LRUCache(_WAITS_KEPT)
        self._memory = BodyMemory()
        self._slots = Slots(settings.connections, self._memory.is_full)
        guarded = functools.partial(guard.guarded_socket, settings.allow_networks)
        self._connector = Connector(
            limit=0,
            resolver=dns.resolver(),
            # Behind a proxy every socket goes to the proxy, and `_check_target` guards.
            socket_factory=None if self._proxy else guarded,
            ttl_dns_cache=300,
        )
        self._session = aiohttp.ClientSession(
            connector=self._connector,
            headers={"User-Agent": settings.user_agent},
            timeout=aiohttp.ClientTimeout(),
            cookie_jar=aiohttp.DummyCookieJar(),
            read_bufsize=2**16,
            max_line_size=2**16,
            max_field_size=2**16,
            max_headers=512,
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    @property
    def memory_full(self) -> bool:
        """Downloads are waiting for us, not for their hosts."""
        return self._memory.budget.full

    @contextlib.asynccontextmanager
    async def get(
        self,
        url: str,
        *,
        max_bytes: int,
        headers: Mapping[str, str] | None = None,
        conditions: Conditions | None = None,
        page: Referrer | None = None,
        screen: Screen | None = None,
        permit: Permit | None = None,
    ) -> AsyncIterator[Response]:
        """The response, of any status, or `FetchError`.

        The body counts against the memory budget until the block ends.
        """
        with contextlib.closing(Body(self._memory, max_bytes, screen)) as body:
            self._transfers[url] = transfer = Transfer(body, self._settings.timeout_seconds)
            try:
                response = await self._follow(url, headers, conditions, page, permit, transfer)
            except FetchError as error:
                error.host = error.host or transfer.host
                raise
            finally:
                if self._transfers.get(url) is transfer:
                    del self._transfers[url]
                if transfer.queued_seconds > _NOTICEABLE_SECONDS:
                    self._waits[url] = transfer.queued_seconds
            yield response

    def transfer(self, url: str) -> Transfer | None:
        """The `get` of this URL that has no whole answer yet."""
        return self._transfers.get(url)

    def queued_seconds(self, url: str) -> float:
        """How long a download that has just ended had to wait for its turns."""
        return self._waits.get(url, 0)

    async def _follow(
        self,
        address: str,
        headers: Mapping[str, str] | None,
        conditions: Conditions | None,
        page: Referrer | None,
        permit: Permit | None,
        transfer: Transfer,
    ) -> Response:
        url, base, repeats = address, None, 0
        referring, policy = page or (None, referrer.DEFAULT_POLICY)
        for _ in range(self._settings.max_redirects + 1):
            if not (target := urls.absolute(url, base)):
                raise FetchError("bad-url", "not an http(s) URL")
            sent = dict(headers or {})
            if conditions and conditions.url == target:
                sent |= conditions.headers
            if referring and (referring := referrer.referer(referring, target, policy)):
                sent["Referer"] = referring
            if page and (login := urls.authorization(target, page.url)):
                sent["Authorization"] = login
            while True:
                async with permit(target) if permit else contextlib.nullcontext():
                    response, pause = await self._hop(target, sent, transfer)
                if not 0 < pause <= SHORT_PAUSE_SECONDS or (repeats := repeats + 1) > _REPEATS:
                    break
            if response.status not in urls.REDIRECT_STATUSES or "Location" not in response.headers:
                return response
            # A byte that is not UTF-8 is sent back escaped, as browsers send it.
            url = quote(response.headers["Location"], string.printable, errors="surrogateescape")
            base = target
            policy = referrer.from_header(response.headers.get("Referrer-Policy", "")) or policy
        raise FetchError("redirects", f"over {self._settings.max_redirects} redirects")

    async def _hop(
        self, url: str, headers: dict[str, str], transfer: Transfer
    ) -> tuple[Response, float]:
        """The response, and the seconds for which it pauses its host."""
        try:
            # Already encoded as a browser would. Encoding it again would break a signature.
            target = URL(url, encoded=True)
            name = transfer.host = target.raw_host or ""
            # When the pool is full, a new host's connection is closed: most hosts are asked once.
            is_kept = name in self.hosts or not self._connector.full
            once = {} if is_kept else {"Connection": "close"}
            host = self.hosts[name]
            secrets = self._settings.host_headers.get(name, {})
            headers = (
                headers | once | {key: value.get_secret_value() for key, value in secrets.items()}
            )
            headers = transfer.cookies.added_to(headers, target)
            transfer.queued, queued_at = True, time.monotonic()
            async with (
                host.turn(),
                self._slots.one(),
                asyncio.timeout(transfer.seconds_left) as clock,
            ):
                transfer.queued, asked_at = False, time.monotonic()
                transfer.queued_seconds += asked_at - queued_at
                if self._proxy:
                    await self._check_target(name)
                async with self._session.get(
                    target, headers=headers, allow_redirects=False, proxy=self._proxy
                ) as answer:
                    status = answer.status
                    if status in urls.REDIRECT_STATUSES:
                        transfer.cookies.keep(target, answer)
                    data = await transfer.body.read(answer, clock) if 200 <= status < 300 else b""
                wait = (
                    retry_after_seconds(answer.headers.get("Retry-After", ""))
                    if status >= 400
                    else 0
                )
                pause = host.answered(status, wait, asked_at)
                transfer.seconds_left = (clock.when() or 0) - asyncio.get_running_loop().time()
        except (TimeoutError, OSError, aiohttp.ClientError, ValueError) as error:
            raise self._translate(error) from None
        return Response(url, status, answer.headers, data, wait), pause

    async def _check_target(self, name: str) -> None:
        found = await asyncio.get_running_loop().getaddrinfo(name, None, type=socket.SOCK_STREAM)
        if not all(guard.is_allowed(str(at[4][0]), self._settings.allow_networks) for at in found):
            raise guard.Forbidden

    def _translate(self, error: Exception) -> FetchError:
        """aiohttp's own messages can hold the proxy's password, so they stay here."""
        cause = error.os_error if isinstance(error, aiohttp.ClientConnectorError) else error
        if isinstance(cause, guard.Forbidden):
            return FetchError("forbidden", str(cause))
        if isinstance(error, TimeoutError):
            detail = f"no whole answer within {self._settings.timeout_seconds:g} s"
            return FetchError("timeout", detail, "temporary")
        if isinstance(error, ValueError) and not isinstance(error, OSError):
            return FetchError("bad-url", "the URL cannot be requested")
        return FetchError("connection", _connection_fault(error), "temporary")


def _connection_fault(error: Exception) -> str:
    match error:
        case aiohttp.ClientConnectorDNSError() | socket.gaierror():
            return "the host's name was not found"
        case aiohttp.ClientSSLError():
            return "the TLS handshake failed, or the certificate is not trusted"
        case aiohttp.ClientProxyConnectionError() | aiohttp.ClientHttpProxyError():
            return "the proxy refused"
        case aiohttp.ClientConnectorError():
            return "could not connect"
    return "the response broke off, or is not HTTP"
