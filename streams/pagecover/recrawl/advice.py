"""Answers a crawler that asks before it fetches: the bodies of `POST /recrawl/check`."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator

from pagecover import times, urls
from pagecover.events.outcomes import Model, Time
from pagecover.events.page import MAX_URL_CHARS, Instant, Sitemap
from pagecover.record import Record, Validators
from pagecover.recrawl.gate import BLOCKED, Gate

MAX_URLS = 10_000
_STRICT = ConfigDict(extra="forbid", hide_input_in_errors=True)


class Question(BaseModel):
    """One URL, with what its sitemap says today."""

    model_config = _STRICT

    url: str = Field(max_length=MAX_URL_CHARS)
    """An absolute http(s) URL."""
    sitemap: Sitemap | None = None

    @field_validator("url")
    @classmethod
    def _is_a_web_url(cls, url: str) -> str:
        if not urls.absolute(url):
            raise ValueError(f"{url!r:.200} is not an absolute http(s) URL")
        return url


def _question(item: object) -> object:
    return {"url": item} if isinstance(item, str) else item


class CheckRequest(BaseModel):
    """Which of these URLs are due?"""

    model_config = _STRICT

    urls: list[
        Annotated[Question, BeforeValidator(_question, json_schema_input_type=str | Question)]
    ] = Field(max_length=MAX_URLS)
    """Each as text, or as an object with a sitemap entry."""
    at: Instant = None
    """When the fetches would happen. By default, now."""


class Advice(Model):
    """What the gate would say to one fetch."""

    url: str
    """As the request gave it."""
    id: str
    due: bool
    rule: str
    """What decided, such as `new`, `minFrequencies[2]` or `sitemap.lastmod`."""
    next_due_at: Time | None
    """The first millisecond that would pass. Null: only a newer `lastmod` or `force` would."""
    etag: str | None
    """For `If-None-Match`. Null also when the whole page is needed, since a 304 has no body."""
    last_modified: str | None
    """For `If-Modified-Since`, likewise."""
    final_url: str | None = None
    """Where the last fetch ended, if it was redirected. The two above hold for that URL alone."""

    @property
    def validators(self) -> Validators:
        return Validators(etag=self.etag, last_modified=self.last_modified)

    def allows(self, force: bool) -> bool:
        """Is a fetch worth making?"""
        return self.due or (force and self.rule != BLOCKED)


class CheckResponse(Model):
    """The answer to a recrawl check."""

    results: list[Advice]
    """In the request's order."""


def advise(
    gate: Gate,
    url: str,
    sitemap: Sitemap | None,
    last: Record | None,
    now_ms: int,
    needs_page: bool = False,
) -> Advice:
    """`needs_page`: the picture must be chosen again, which a 304 does not allow."""
    decision = gate.decide(url, (last and last.visit.content_type) or "", sitemap, last, now_ms)
    validators = Validators()
    if last and last.change != "gone" and not needs_page:
        validators = last.visit.validators
    next_due_ms = decision.next_due_ms
    return Advice(
        url=url,
        id=urls.page_id(url),
        due=decision.due,
        rule="stale"
        if last and not last.forgotten and now_ms < last.visit.fetched_ms
        else decision.rule,
        next_due_at=None if next_due_ms is None else times.rfc3339(next_due_ms),
        etag=validators.etag,
        last_modified=validators.last_modified,
        final_url=last.visit.final_url if last else None,
    )
