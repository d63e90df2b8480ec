"""robots.txt, by RFC 9309, and the pace that it asks for."""

import asyncio
import contextlib
import re
import time
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, Self

from ada_url import URL

from pagecover.cache import LoadingCache
from pagecover.config.fetch import FetchSettings
from pagecover.fetch.client import Fetcher
from pagecover.fetch.errors import FetchError

if TYPE_CHECKING:
    from protego import Protego

DISALLOWED = "robots"  # the `reason` of a `FetchError`
LONGEST_DELAY_SECONDS = 60
_PARSED_BYTES = 512 * 1024
_DOWNLOAD_BYTES = 8 * 2**20
_SITES_KEPT = 20_000
_RULES_SECONDS = 24 * 3600
_FAILURE_SECONDS = 60
_AGENT_LINE = re.compile(r"(?<![^\r\n])[ \t]*+user[ -]?agent[ \t:]++([^#\r\n]++)", re.IGNORECASE)
_US, _OTHERS = "us", "others"


class _Site:
    def __init__(self, rules: "Protego", connections: int) -> None:
        self.rules = rules
        self.delay = max(rules.crawl_delay(_US) or 0, 0)
        self.slots = asyncio.Semaphore(1 if self.delay else connections)
        self.next_at = 0.0


_Found = _Site | FetchError


class Robots:
    """Use it in `async with`. `allowed` and `turn` are permits for `Fetcher.get`."""

    def __init__(self, fetcher: Fetcher, settings: FetchSettings) -> None:
        self.fetcher, self._connections = fetcher, settings.connections_per_host
        self._agent = product_token(settings.user_agent)
        self._sites = LoadingCache[_Found](_SITES_KEPT, _seconds)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._sites.close()

    async def sitemaps(self, url: str) -> list[str]:
        """Those that the site's robots.txt names. Raises `FetchError`."""
        return list((await self._site(url)).rules.sitemaps)

    @contextlib.asynccontextmanager
    async def allowed(self, url: str) -> AsyncIterator[_Site]:
        """Raises `FetchError` unless `url` may be requested."""
        site = await self._site(url)
        if not site.rules.can_fetch(url, _US):
            raise FetchError(DISALLOWED, "robots.txt disallows it")
        yield site

    @contextlib.asynccontextmanager
    async def turn(self, url: str) -> AsyncIterator[None]:
        """The same, and it waits out the site's `Crawl-delay`."""
        async with self.allowed(url) as site, site.slots:
            if (wait := site.next_at - time.monotonic()) > LONGEST_DELAY_SECONDS:
                raise FetchError(DISALLOWED, f"robots.txt asks for {site.delay:g} s between pages")
            if wait > 0:
                await asyncio.sleep(wait)
            try:
                yield
            finally:
                site.next_at = time.monotonic() + site.delay

    async def _site(self, url: str) -> _Site:
        origin = URL(url).origin
        found = self._sites.get(origin) or await self._sites.load(
            origin, lambda: self._load(origin)
        )
        if isinstance(found, FetchError):
            raise FetchError(found.reason, str(found), found.kind, found.retry_after, found.host)
        return found

    async def _load(self, origin: str) -> _Found:
        from protego import Protego  # slow to import, and only a run that fetches pages needs it

        try:
            rules = await asyncio.to_thread(Protego.parse, self._renamed(await self._text(origin)))
        except FetchError as error:
            return error
        return _Site(rules, self._connections)

    def _renamed(self, text: str) -> str:
        """Protego takes a group for "page" as one for "pagecover", and not one for "pagecover/1".

        So each group is named here for whom it is meant, by its whole product token.
        """

        def line(found: re.Match[str]) -> str:
            if found[1].split()[:1] == ["*"]:
                return "User-agent: *"
            ours = product_token(found[1]).lower() == self._agent.lower()
            return f"User-agent: {_US if ours else _OTHERS}"

        return _AGENT_LINE.sub(line, text)

    async def _text(self, origin: str) -> str:
        """A file that is not there allows all. One that cannot be reached allows nothing."""
        try:
            async with self.fetcher.get(f"{origin}/robots.txt", max_bytes=_DOWNLOAD_BYTES) as got:
                if got.status >= 500 or got.status == 429:
                    raise FetchError("status", f"status {got.status}", "temporary")
                text = got.body
        except FetchError as error:
            if error.reason == "redirects":
                return ""
            if error.reason == "forbidden" or error.kind == "waiting":
                raise
            raise FetchError(error.reason, f"robots.txt: {error}", "temporary") from None
        if len(text) > _PARSED_BYTES:
            text = text[:_PARSED_BYTES].rpartition(b"\n")[0]  # half a rule is another rule
        return text.decode("utf-8-sig", "replace")


def product_token(user_agent: str) -> str:
    """The name that robots.txt knows us by, also in `Mozilla/5.0 (compatible; name/1.0)`."""
    found = re.search(r"compatible; *([\w-]+)", user_agent) or re.search(r"([\w-]+)", user_agent)
    return found[1] if found else "*"


def _seconds(found: _Found) -> float:
    if isinstance(found, FetchError):
        return 0 if found.kind == "waiting" else _FAILURE_SECONDS
    return _RULES_SECONDS
