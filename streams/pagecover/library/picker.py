"""The best picture of a page, with no Kafka and no work directory."""

import contextlib
import itertools
import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self, TypedDict, Unpack

from pagecover import urls
from pagecover.config import Config
from pagecover.config.load import parse_config
from pagecover.errors import PageNotLoaded
from pagecover.events.page import PageEvent
from pagecover.fetch.errors import FetchError, shown
from pagecover.fetch.hosts import Hosts
from pagecover.fetch.pages import fetch_page
from pagecover.images.scoring import ImageCandidate, Scoring, ScoringFunction, relative
from pagecover.pipeline.content import Content
from pagecover.pipeline.preview import Preview, preview
from pagecover.pipeline.resources import Resources
from pagecover.sandbox.pool import Sandbox

log = logging.getLogger(__name__)

Settings = Config | Mapping[str, Any] | None


class PageOptions(TypedDict, total=False):
    html: str | bytes | None
    """The page, if it is in hand. The URL is then only the base for its links."""
    scoring: ScoringFunction | None
    """Gets all candidates once, and changes their `score` in place."""
    replace: bool
    """Hand `scoring` every score at 0."""


class Picker:
    """Keeps connections and the image cache between pages. Use it with `async with`."""

    def __init__(
        self, config: Settings = None, *, sandbox: Sandbox | None = None, hosts: Hosts | None = None
    ) -> None:
        config = as_config(config)
        unscaled = config.featured_image.model_copy(update={"storages": ()})
        self._config = config.model_copy(update={"featured_image": unscaled})
        self._sandbox, self._hosts = sandbox, hosts
        self._opened = contextlib.AsyncExitStack()

    async def __aenter__(self) -> Self:
        resources = Resources.open(self._config, sandbox=self._sandbox, hosts=self._hosts)
        self._resources = await self._opened.enter_async_context(resources)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._opened.aclose()

    async def best_image(
        self, url: str, query: str | None = None, **options: Unpack[PageOptions]
    ) -> ImageCandidate | None:
        """The best candidate that proves to be a picture, or None. Raises `PageNotLoaded`."""
        parsed, selection = await self._preview(url, query, options, download=True)
        for address, failure in selection.failures.items():
            log.info("%s is no use: %s", shown(address), failure.detail)
        if not (selection.winner and selection.stored):
            log.info("%s has no picture", shown(url))
            return None
        image = selection.stored.image
        best = ImageCandidate.of(selection.winner, parsed.page.fields.get("title"), query)
        best.src, best.score, best.dimensions = image.url, 1.0, (image.width, image.height)
        return best

    async def image_candidates(
        self, url: str, query: str | None = None, **options: Unpack[PageOptions]
    ) -> list[ImageCandidate]:
        """Every candidate, best first. None of them is downloaded. Raises `PageNotLoaded`."""
        parsed, _ = await self._preview(url, query, options, download=False)
        ranked, title = [*(parsed.candidates or ()), *parsed.low], parsed.page.fields.get("title")
        # A picture that the search left out never outranks one that would be tried.
        scores = relative([*itertools.accumulate((each.score for each in ranked), min)])
        pairs = zip(ranked, scores, strict=True)
        return [
            replace(ImageCandidate.of(each, title, query), score=score) for each, score in pairs
        ]

    async def _preview(
        self, url: str, query: str | None, options: PageOptions, download: bool
    ) -> Preview:
        if unknown := options.keys() - PageOptions.__optional_keys__:
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        if not urls.absolute(url):
            raise PageNotLoaded(f"{shown(url)!r} is not an absolute http(s) URL")
        scoring = None
        if function := options.get("scoring"):
            scoring = Scoring(function, options.get("replace", False))
        elif options.get("replace"):
            raise ValueError("replace=True needs a scoring function")
        event = (await self._page(url, options.get("html"))).model_copy(update={"query": query})
        return await preview(
            self._resources, Content.of(event), scoring, explain=not download, download=download
        )

    async def _page(self, url: str, html: str | bytes | None) -> PageEvent:
        if html is not None:
            text = html.encode(errors="replace") if isinstance(html, str) else None
            raw = None if isinstance(html, str) else html
            return PageEvent.model_construct(
                url=url, content_type="text/html", body=text, body_base64=raw
            )
        try:
            page = await fetch_page(self._resources.fetcher, url, self._config.limits.page_bytes)
        except FetchError as error:
            raise PageNotLoaded(f"{shown(url)}: {error}") from None
        if not 200 <= page.status < 300:
            raise PageNotLoaded(f"{shown(url)}: status {page.status}", page.status)
        return page


def as_config(settings: Settings) -> Config:
    return settings if isinstance(settings, Config) else parse_config(settings or {})
