"""Why `POST /preview` has no document to give: the body and status of each such answer."""

from typing import Literal, Self

from pagecover.events.outcomes import Document, Model, Skip
from pagecover.fetch.errors import FetchError
from pagecover.fetch.guard_hints import explained
from pagecover.fetch.robots import DISALLOWED
from pagecover.page.model import NotContent
from pagecover.recrawl.gate import BLOCKED
from pagecover.redaction import redact

Code = Literal[
    "bad-event",
    "private-address",
    "robots",
    "blocked",
    "forgotten",
    "not-content",
    "busy",
    "fetch-failed",
    "timeout",
    "bug",
]
STATUSES: dict[Code, int] = {
    "bad-event": 400,
    "private-address": 403,
    "robots": 403,
    "blocked": 403,
    "forgotten": 409,
    "not-content": 422,
    "busy": 429,
    "bug": 500,
    "fetch-failed": 502,
    "timeout": 504,
}
_BY_REASON: dict[str, Code] = {
    "forbidden": "private-address",
    DISALLOWED: "robots",
    "timeout": "timeout",
}


class PreviewError(Model):
    """Why a preview gave no document."""

    error: str
    """The cause, in one line for people."""
    code: Code
    rule: str | None = None
    """What decided, as in a skip, such as `bot challenge` or `status 503`."""
    document: Document | None = None
    """The URL's last document, which still stands."""

    @classmethod
    def blocked(cls) -> Self:
        return cls(error="the URL is kept out by pagecover forget --block", code="blocked")

    @classmethod
    def of_fetch(cls, error: FetchError) -> Self:
        return cls(
            error=redact(f"the page was not fetched: {explained(error)}"),
            code=_BY_REASON.get(error.reason, "fetch-failed"),
        )

    @classmethod
    def of_skip(cls, skip: Skip, found: NotContent | None) -> Self:
        rule = skip.rule
        if rule == BLOCKED:
            return cls.blocked()
        if skip.reason != "fetch-failed":
            return cls(error="the URL was forgotten after this fetch", code="forgotten")
        if found:
            where = f" to {skip.final_url}" if found.target else ""
            error = redact(f"the page is not content: {rule}{where}")
            return cls(error=error, code="not-content", rule=rule)
        return cls(error=f"the fetch gave no page: {rule}", code="fetch-failed", rule=rule)
