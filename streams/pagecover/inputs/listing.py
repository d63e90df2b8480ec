"""Gathers the URLs to fetch from arguments, lists and sitemaps, following sitemap indexes."""

import contextlib
import logging
from collections import deque
from collections.abc import AsyncGenerator, Callable, Sequence
from functools import partial

from ada_url import URL

from pagecover import urls
from pagecover.fetch.client import Response
from pagecover.fetch.errors import FetchError
from pagecover.fetch.guard_hints import explained
from pagecover.inputs import ahead, opening, sitemaps, url_lists
from pagecover.inputs.files import refusing
from pagecover.inputs.item import Item
from pagecover.inputs.polite import PoliteFetcher
from pagecover.inputs.sources import Sources, Tally, is_url
from pagecover.inputs.stream import Stream
from pagecover.inputs.url_lists import Entries, Listed

MOST_SITEMAPS = 50_000  # as many as one index may name
DEEPEST_INDEX = 4
_BATCH = 500

Batches = AsyncGenerator[Sequence[Listed | Item], None]

log = logging.getLogger(__name__)


class Listing:
    def __init__(self, fetcher: PoliteFetcher, tally: Tally) -> None:
        self._fetcher, self._tally = fetcher, tally
        self._sitemaps: deque[tuple[str, int]] = deque()  # with the indexes above each
        self._seen: set[str] = set()

    async def batches(self, sources: Sources) -> Batches:
        yield [Listed(url, url) for url in sources.urls]
        for name in sources.url_lists:
            async with self._read(name, None, url_lists.in_list) as batches:
                async for batch in batches:
                    yield batch
        for name in sources.sitemaps:
            for each in await self._located(name):
                self._add(each, 0)
        while self._sitemaps:
            name, depth = self._sitemaps.popleft()
            got = await self._download(name) if is_url(name) else None
            if got is None and is_url(name):
                continue
            parse = partial(sitemaps.in_sitemap, url=got.url if got else None)
            async with self._read(name, got.body if got else None, parse) as batches:
                async for batch in batches:
                    yield [entry for entry in batch if not self._is_nested(entry, depth + 1)]

    def _read(
        self, name: str, data: bytes | None, parse: Callable[[Stream], Entries]
    ) -> contextlib.aclosing[Batches]:
        def entries() -> Entries:
            with refusing(name, self._tally), contextlib.ExitStack() as held:
                if data is None:
                    found = parse(held.enter_context(opening.opened(name)))
                else:
                    found = parse(opening.of_bytes(data, name))
                if first := next(found, None):
                    yield first
                    yield from found
                else:
                    log.warning("%s: lists no URL", opening.shown(name))

        return contextlib.aclosing(ahead.batches(entries(), lambda _: 1, _BATCH))

    async def _located(self, name: str) -> list[str]:
        """A site's own address stands for the sitemaps in its robots.txt, or /sitemap.xml."""
        if not is_url(name) or URL(name).pathname + URL(name).search not in ("/", "/robots.txt"):
            return [name]
        try:
            named = await self._fetcher.robots.sitemaps(name) or ["/sitemap.xml"]
        except FetchError as error:
            self._tally.refuse(name, explained(error))
            return []
        return [url for each in named if (url := urls.absolute(each, name))]

    def _is_nested(self, entry: Listed | Item, depth: int) -> bool:
        if isinstance(entry, Listed) and entry.is_sitemap:
            self._add(urls.identity(entry.url), depth)
            return True
        return False

    def _add(self, name: str, depth: int) -> None:
        if name in self._seen or len(self._seen) > MOST_SITEMAPS:
            return
        self._seen.add(name)
        if depth > DEEPEST_INDEX:
            self._tally.refuse(name, f"is under more than {DEEPEST_INDEX} sitemap indexes")
        elif len(self._seen) > MOST_SITEMAPS:
            self._tally.refuse(name, f"only the first {MOST_SITEMAPS} sitemaps are read")
        else:
            self._sitemaps.append((name, depth))

    async def _download(self, url: str) -> Response | None:
        try:
            response = await self._fetcher.file(url, sitemaps.SITEMAP_BYTES)
            if 200 <= response.status < 300:
                return response
            self._tally.refuse(url, f"status {response.status}")
        except FetchError as error:
            self._tally.refuse(url, explained(error))
        return None
