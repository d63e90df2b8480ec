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
from pagecover.failure import Failure
from pagecover.fetch.errors import shown
from pagecover.fetch.robots import product_token
from pagecover.images.renditions import needed_boxes
from pagecover.images.scoring import Scoring
from pagecover.page import directives, referrer
from pagecover.page.model import Candidate, KnownPage, NotContent, Reading, ReadOptions, TextFields
from pagecover.page.walls.response import of_response
from pagecover.pipeline import files
from pagecover.pipeline.content import HTML_TYPES, Content, title_hash
from pagecover.record import NotSearched, Page, Record, Validators, digest
from pagecover.record.considered import Considered
from pagecover.sandbox.pool import CallFailed, Overrun, Sandbox

log = logging.getLogger(__name__)

# Raise it when pages are read for more than before, so that known pages are read again.
READER_VERSION = 3
_MEMORY_BYTES = 256 * 2**20
_MEMORY_PER_PAGE_BYTE = 12
# Of a page that cannot be read within the limits, this much is tried: it holds the head.
_START_BYTES = 32 * 2**10
_ASKED_FOR = frozenset({"preferred by a rule", "selected", "matches the query"})
_NO_IMAGE = Failure("robots-directive", "the page's robots directives forbid a picture")


class ParsedPage(NamedTuple):
    page: Page
    not_content: NotContent | None = None
    # In the order in which to try them. None: pages of this type are not searched.
    candidates: list[Candidate] | None = None
    # Why there are no candidates, if that is not for want of pictures.
    obstacle: Failure | None = None
    # Not worth a download, and excluded by a site rule. Complete only after `explain`.
    low: tuple[Candidate, ...] = ()
    excluded: tuple[Candidate, ...] = ()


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
            svg_and_videos=not settings.norconex_class,
            agent=product_token(config.fetch.user_agent),
        )

    def rules(self, url: str) -> list[SiteRule]:
        return [self._settings.sites[index] for index in self._sites.matching(url)]

    def searches(self, media_type: str) -> bool:
        admitted = bool(media_type) and self._settings.admits(media_type)
        return admitted or bool(self.file_kind(media_type))

    def file_kind(self, media_type: str, body: bytes = b"") -> files.Kind | None:
        return files.kind_of(media_type, body) if self._settings.search_files else None

    def has_read(self, content: Content, page: Page) -> bool:
        return (page.source_hash, page.reader_version) == (content.source_hash, READER_VERSION)

    async def read(
        self,
        content: Content,
        last: Record | None = None,
        scoring: Scoring | None = None,
        explain: bool = False,
    ) -> ParsedPage:
        """`last` has the good page that this one would replace. Raises `ScoringFailed`."""
        event, media_type = content.event, content.media_type
        was_html = bool(last and _was_html(last))
        junk = of_response(
            event.url, event.final_url, event.headers, media_type, content.body, was_html
        )
        searched = self.searches(media_type)
        robots = directives.from_header(event.headers.get("x-robots-tag", ""), self._options.agent)
        if not junk and (kind := self.file_kind(event.media_type, content.body)):
            page = _unparsed(content, robots)
            if files.is_mislabelled(content.body) and not (last and last.image.stored):
                return ParsedPage(page, candidates=[], obstacle=files.MISLABELLED)
            page = await self._with_pdf_fields(page, content, last) if kind == "pdf" else page
            return self.of_file(event.url, kind, page)
        if junk or not (searched or media_type in HTML_TYPES):
            return ParsedPage(_unparsed(content, robots), junk)
        rules, scoring = self.rules(event.url), scoring or self.scoring
        options = self._options_for(content, last, rules, bool(scoring), explain)
        with metrics.STAGE_SECONDS.labels("read").time():
            reading = await self._read(content, options)
        page = self._page(content, reading, tuple(dict.fromkeys((*robots, *reading.robots))))
        if reading.not_content or not searched:
            return ParsedPage(page, reading.not_content)
        if self._settings.obey_robots and directives.forbids_image(page.robots):
            return ParsedPage(page, candidates=[], obstacle=_NO_IMAGE)
        parsed = self._sorted(page, reading, rules)
        parsed = await self._rescored(parsed, event.query, scoring) if scoring else parsed
        for candidate in parsed.candidates or ():
            candidate.lead |= not self._may_be_the_sites(candidate)
        return parsed if parsed.candidates else _with_best_rejected(parsed)

    def _may_be_the_sites(self, candidate: Candidate) -> bool:
        """What the user has asked for counts as the lead, so site memory never overrules it."""
        asked_for = not _ASKED_FOR.isdisjoint(candidate.reasons)
        raised = candidate.score > (candidate.built_in_score or math.inf)
        ranked = self._settings.strategy == "best" and self._settings.scoring_mode == "adjust"
        return ranked and not (asked_for or raised or candidate.url.startswith("data:"))

    def of_file(self, url: str, kind: files.Kind, page: Page) -> ParsedPage:
        """With one candidate there is nothing to score, but the user's rules may exclude it."""
        if self._settings.obey_robots and directives.forbids_image(page.robots):
            return ParsedPage(page, candidates=[], obstacle=_NO_IMAGE)
        reading = Reading(candidates=[files.candidate(url, kind)])
        return _with_best_rejected(self._sorted(page, reading, self.rules(url)))

    async def _with_pdf_fields(self, page: Page, content: Content, last: Record | None) -> Page:
        """If it cannot be read, the last fields stand. Drawing its page will say what is wrong."""
        fields = None
        if body := content.body:
            try:
                fields = await self._sandbox.run(
                    "pagecover.page.pdf:read_pdf",
                    body,
                    cpu_seconds=self._limits.cpu_seconds,
                    memory_bytes=_MEMORY_BYTES + _MEMORY_PER_PAGE_BYTE * len(body),
                )
            except (Overrun, CallFailed) as error:
                _unreadable(content, len(body), error)
        if not fields and last and last.visit.content_type == (content.event.media_type or None):
            fields = TextFields(*map(last.page.fields.get, TextFields._fields))
        return page.model_copy(update={"fields": self._shown(fields or TextFields(), page.robots)})

    def _options_for(
        self,
        content: Content,
        last: Record | None,
        rules: list[SiteRule],
        rescored: bool,
        explain: bool,
    ) -> ReadOptions:
        options = self._options._replace(
            query=content.event.query,
            prefer=tuple(rule.prefer for rule in rules if rule.prefer),
            exclude=tuple(selector for rule in rules for selector in rule.exclude),
            explain=explain or rescored,
            every_size=bool(content.event.archive_ref),  # a browser captures the one that it chose
            asked_url=content.event.url,
            xhtml=content.media_type == "application/xhtml+xml",
            known=KnownPage(last.page.fields.get("title"), last.page.text_size) if last else None,
        )
        if rescored or any(rule.exclude_urls for rule in rules):  # any picture may come first
            return options._replace(min_score=0, limit=self._limits.ordered_candidates)
        return options

    async def _read(self, content: Content, options: ReadOptions) -> Reading:
        for body in (content.body, content.body[:_START_BYTES]):
            try:
                reading: Reading = await self._sandbox.run(
                    "pagecover.page.reader:read_page",
                    *(body, content.charset_hint, content.base_url, options),
                    cpu_seconds=self._limits.cpu_seconds,
                    memory_bytes=_MEMORY_BYTES + _MEMORY_PER_PAGE_BYTE * len(body),
                )
            except (Overrun, CallFailed) as error:
                _unreadable(content, len(body), error)
                continue
            if body is content.body:
                return reading
            # A change past the start must still count as one, and the start alone is no shell.
            return replace(reading, fingerprint=digest(content.body), not_content=None)
        return Reading(fingerprint=digest(content.body))

    def _shown(self, fields: TextFields, robots: tuple[str, ...]) -> dict[str, str]:
        if self._settings.obey_robots and directives.forbids_snippet(robots):
            fields = fields._replace(description=None, excerpt=None)
        return {name: text for name, text in fields._asdict().items() if text}

    def _page(self, content: Content, reading: Reading, robots: tuple[str, ...]) -> Page:
        fields = self._shown(reading.fields, robots)
        forbidden = self._settings.obey_robots and directives.forbids_image(robots)
        if reading.site_image_url and not forbidden:
            fields["site_image_url"] = reading.site_image_url
        header = content.event.headers.get("referrer-policy", "")
        policy = reading.referrer_policy or referrer.from_header(header)
        return Page(
            source_hash=content.source_hash,
            text_hash=reading.fingerprint,
            text_size=reading.text_size,
            title_hash=title_hash(content.body),
            fields=fields,
            robots=robots,
            referrer_policies=referrer.policies(policy, reading.candidates),
            reader_version=READER_VERSION,
        )

    def _sorted(self, page: Page, reading: Reading, rules: list[SiteRule]) -> ParsedPage:
        worthy, low, excluded = [], [], []
        for place, candidate in enumerate((*reading.candidates, *reading.rejected)):
            if _is_excluded(candidate, rules):
                excluded.append(candidate)
            elif candidate.score < self._min_score or place >= len(reading.candidates):
                low.append(candidate)
            else:
                worthy.append(candidate)
        return ParsedPage(page, candidates=worthy, low=tuple(low), excluded=tuple(excluded))

    async def _rescored(
        self, parsed: ParsedPage, query: str | None, scoring: Scoring
    ) -> ParsedPage:
        """The user's function runs in a thread, since it may block."""
        everything, title = (
            [*(parsed.candidates or ()), *parsed.low],
            parsed.page.fields.get("title"),
        )
        try:
            ranked, worthy = await asyncio.to_thread(
                scoring.apply, everything, title, query, self._min_score
            )
        except Exception as error:
            raise ScoringFailed(parsed.page) from error
        return parsed._replace(candidates=ranked[:worthy], low=tuple(ranked[worthy:]))


class ScoringFailed(Exception):
    """The user's scoring function raised its `__cause__`. The page itself has been read."""

    def __init__(self, page: Page) -> None:
        super().__init__("featuredImage.scoring failed")
        self.page = page


def _unreadable(content: Content, size: int, error: Overrun | CallFailed) -> None:
    metrics.UNREADABLE_PAGES.inc()
    level = logging.WARNING if isinstance(error, Overrun) else logging.ERROR
    log.log(level, "%s: reading %d bytes ended in %s", shown(content.event.url), size, error)


def _unparsed(content: Content, robots: tuple[str, ...]) -> Page:
    """A file that is not HTML changes with its bytes or, sent without them, its validators."""
    validators = Validators.of(content.event.headers)
    version = None if content.body else validators.etag or validators.last_modified
    return Page(
        text_hash=digest(content.hash, version), robots=robots, reader_version=READER_VERSION
    )


def _with_best_rejected(parsed: ParsedPage) -> ParsedPage:
    if parsed.excluded:
        best = Considered.of(parsed.excluded[0], "a site rule excludes it")
    elif parsed.low:
        best = Considered.of(parsed.low[0], "it is unlikely to be the page's own picture")
    else:
        return parsed
    return parsed._replace(page=parsed.page.model_copy(update={"rejected": best}))


def _was_html(last: Record) -> bool:
    """Or else a file with a card, which an error text must not replace either."""
    if last.image.stored and last.image.stored.image.source in files.KINDS:
        return True
    if declared := last.visit.content_type:
        return declared in HTML_TYPES
    return not isinstance(last.image, NotSearched)


def _is_excluded(candidate: Candidate, rules: list[SiteRule]) -> bool:
    matchers = (matcher for rule in rules for matcher in rule.exclude_urls)
    return any(m.matches(variant.url) for m in matchers for variant in candidate.variants)
