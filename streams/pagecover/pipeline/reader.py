"""Reads a page in the sandbox, and gives the user's rules the last word on its candidates."""

import asyncio
import logging
import math
from dataclasses import replace
from typing import NamedTuple

from pagecover import metrics
from pagecover.config import Config
from pagecover.config.image import SiteRule
from pagecover.config.matcher import MatcherList
from pagecover.fetch.errors import shown
from pagecover.images.renditions import needed_boxes
from pagecover.images.scoring import Scoring
from pagecover.page.model import Candidate, Reading, ReadOptions, TextFields
from pagecover.record import digest
from pagecover.sandbox.pool import CallFailed, Overrun, Sandbox

log = logging.getLogger(__name__)

_MEMORY_BYTES = 256 * 2**20
_MEMORY_PER_PAGE_BYTE = 12
# Of a page that cannot be read within the limits, this much is tried: it holds the head.
_START_BYTES = 32 * 2**10


class Html(NamedTuple):
    url: str  # as site rules see it
    base_url: str
    body: bytes
    content_type: str | None  # None: the body is UTF-8, whatever it says of itself
    query: str | None = None


class ParsedPage(NamedTuple):
    fields: TextFields
    fingerprint: str
    candidates: list[Candidate]  # in the order in which to try them
    # Not worth a download. These two are complete only when reading with `explain`.
    low: list[Candidate]
    excluded: list[Candidate]


class PageReader:
    def __init__(self, config: Config, sandbox: Sandbox) -> None:
        self._settings = settings = config.featured_image
        self._limits, self._sandbox = config.limits, sandbox
        self.scoring = (
            Scoring.load(settings.scoring, settings.scoring_mode == "replace")
            if settings.scoring
            else None
        )
        self._sites = MatcherList([rule.matcher for rule in settings.sites])
        boxes = needed_boxes(settings)
        sized = tuple((*box.size, box.fit != "inside") for box in boxes if box.size)
        ranked = settings.strategy == "best"
        self._min_score = settings.min_score if ranked else -math.inf
        self._options = ReadOptions(
            strategy=settings.strategy,
            selector=settings.dom_selector,
            min_size=settings.min_dimensions or (1, 1),
            boxes=sized if len(sized) == len(boxes) else (),
            min_score=settings.min_score,
            limit=max(self._limits.candidates, settings.runners_up + 1)
            if ranked
            else self._limits.ordered_candidates,
        )

    async def read(self, html: Html, *, explain: bool = False) -> ParsedPage:
        """The built-in ranking, under the site rules."""
        rules = [self._settings.sites[index] for index in self._sites.matching(html.url)]
        options = self._options
        if explain or self.scoring or any(rule.exclude_urls for rule in rules):
            limit = self._limits.ordered_candidates
            options = replace(options, min_score=0, limit=limit, explain=True)
        if rules or html.query:
            options = replace(
                options,
                query=html.query,
                prefer=tuple(rule.prefer for rule in rules if rule.prefer),
                exclude=tuple(selector for rule in rules for selector in rule.exclude),
            )
        with metrics.STAGE_SECONDS.labels("read").time():
            reading = await self._read(html, options)
        parsed = ParsedPage(reading.fields, reading.fingerprint, [], [], [])
        for candidate in reading.candidates:
            if _is_excluded(candidate, rules):
                parsed.excluded.append(candidate)
            elif candidate.score < self._min_score:
                parsed.low.append(candidate)
            else:
                parsed.candidates.append(candidate)
        return parsed

    async def rescore(self, parsed: ParsedPage, query: str | None, scoring: Scoring) -> ParsedPage:
        """Raises whatever the user's function raises. It runs in a thread, since it may block."""
        ranked, worthy = await asyncio.to_thread(
            scoring.apply,
            parsed.candidates + parsed.low,
            parsed.fields.title,
            query,
            self._min_score,
        )
        return parsed._replace(candidates=ranked[:worthy], low=ranked[worthy:])

    async def _read(self, html: Html, options: ReadOptions) -> Reading:
        for body in (html.body, html.body[:_START_BYTES]):
            try:
                reading: Reading = await self._sandbox.run(
                    "pagecover.page.reader:read_page",
                    *(body, html.content_type, html.base_url, options),
                    cpu_seconds=self._limits.cpu_seconds,
                    memory_bytes=_MEMORY_BYTES + _MEMORY_PER_PAGE_BYTE * len(body),
                )
            except (Overrun, CallFailed) as error:
                metrics.UNREADABLE_PAGES.inc()
                level = logging.WARNING if isinstance(error, Overrun) else logging.ERROR
                log.log(
                    level, "%s: reading %d bytes ended in %s", shown(html.url), len(body), error
                )
                continue
            # A change past the start that was read must still count as one.
            return reading if body is html.body else replace(reading, fingerprint=digest(html.body))
        return Reading(fingerprint=digest(html.body))


def _is_excluded(candidate: Candidate, rules: list[SiteRule]) -> bool:
    matchers = (matcher for rule in rules for matcher in rule.exclude_urls)
    return any(m.matches(variant.url) for m in matchers for variant in candidate.variants)
