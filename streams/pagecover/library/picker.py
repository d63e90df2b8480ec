"""The best picture of a page, with no Kafka and no work directory."""

import contextlib
import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple, Self, TypedDict, Unpack

from pagecover import urls
from pagecover.config import Config
from pagecover.config.load import parse_config
from pagecover.errors import PageNotLoaded
from pagecover.fetch.errors import FetchError, shown
from pagecover.fetch.pages import fetch_page
from pagecover.images.loader import ImageRequest
from pagecover.images.scoring import ImageCandidate, Scoring, ScoringFunction, relative
from pagecover.page.model import Variant
from pagecover.pipeline.content import Content
from pagecover.pipeline.reader import Html, ParsedPage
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


class _Ranked(NamedTuple):
    base_url: str
    parsed: ParsedPage
    listed: dict[Variant, ImageCandidate]  # with the built-in scores


class Picker:
    """Keeps connections and the image cache between pages. Use it with `async with`."""

    def __init__(self, config: Settings = None, *, sandbox: Sandbox | None = None) -> None:
        config = config if isinstance(config, Config) else parse_config(config or {})
        unscaled = config.featured_image.model_copy(update={"storages": ()})
        self._config = config.model_copy(update={"featured_image": unscaled})
        self._sandbox = sandbox
        self._opened = contextlib.AsyncExitStack()

    async def __aenter__(self) -> Self:
        resources = Resources.open(self._config, sandbox=self._sandbox)
        self._resources = await self._opened.enter_async_context(resources)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._opened.aclose()

    async def best_image(
        self, url: str, query: str | None = None, **options: Unpack[PageOptions]
    ) -> ImageCandidate | None:
        """The best candidate that proves to be a picture, or None. Raises `PageNotLoaded`."""
        base_url, parsed, listed = await self._rank(url, query, options)
        selection = await self._resources.selector.select(parsed.candidates, ImageRequest(base_url))
        for address, failure in selection.failures.items():
            log.info("%s is no use: %s", shown(address), failure.detail)
        if not (selection.winner and selection.picture):
            log.info("%s has no picture", shown(url))
            return None
        image = selection.picture.image
        best = listed[selection.winner.variants[0]]
        best.src, best.score, best.dimensions = image.url, 1.0, (image.width, image.height)
        return best

    async def image_candidates(
        self, url: str, query: str | None = None, **options: Unpack[PageOptions]
    ) -> list[ImageCandidate]:
        """Every candidate, best first. None of them is downloaded. Raises `PageNotLoaded`."""
        _, parsed, listed = await self._rank(url, query, options)
        ranked = [*parsed.candidates, *parsed.low]
        pairs = zip(ranked, relative([each.score for each in ranked]), strict=True)
        return [replace(listed[each.variants[0]], score=score) for each, score in pairs]

    async def _rank(self, url: str, query: str | None, options: PageOptions) -> _Ranked:
        if unknown := options.keys() - PageOptions.__optional_keys__:
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        if not urls.absolute(url):
            raise PageNotLoaded(f"{shown(url)!r} is not an absolute http(s) URL")
        reader, scoring = self._resources.reader, self._resources.reader.scoring
        if function := options.get("scoring"):
            scoring = Scoring(function, options.get("replace", False))
        elif options.get("replace"):
            raise ValueError("replace=True needs a scoring function")
        html = (await self._html(url, options.get("html")))._replace(query=query)
        parsed = await reader.read(html, explain=True)
        listed = {
            variant: ImageCandidate.of(each, parsed.fields.title, query)
            for each in reversed(parsed.candidates + parsed.low)
            for variant in each.variants
        }
        if scoring:
            parsed = await reader.rescore(parsed, query, scoring)
        return _Ranked(html.base_url, parsed, listed)

    async def _html(self, url: str, given: str | bytes | None) -> Html:
        if isinstance(given, str):
            return Html(url, url, given.encode(errors="replace"), None)
        if given is not None:
            return Html(url, url, given, "text/html")
        try:
            page = await fetch_page(self._resources.fetcher, url, self._config.limits.page_bytes)
        except FetchError as error:
            raise PageNotLoaded(f"{shown(url)}: {error}") from None
        if not 200 <= page.status < 300:
            raise PageNotLoaded(f"{shown(url)}: status {page.status}", page.status)
        content = Content.of(page)
        searched = self._config.featured_image.admits(content.media_type(page))
        return content.html(page) if searched else Html(url, url, b"", None)
