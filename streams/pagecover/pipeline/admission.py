"""Is an event held back, read, or does it only confirm or end what is known? Pure."""

from typing import NamedTuple

from pagecover import urls
from pagecover.config.image import ImageSettings
from pagecover.events.outcomes import SkipReason
from pagecover.events.page import PageEvent
from pagecover.page.model import NotContent
from pagecover.page.walls.addresses import wall_at
from pagecover.pipeline.clock import is_stale, visit_time
from pagecover.pipeline.content import HTML_TYPES
from pagecover.record import NotSearched, Record, Validators
from pagecover.recrawl.gate import BLOCKED, Gate

_PARTIAL, _NOT_MODIFIED = 206, 304
_ASK_AGAIN_MS = 60_000
_MOVED, _GONE = (301, 308), (404, 410)


class Hold(NamedTuple):
    """A skip."""

    reason: SkipReason
    rule: str
    moved_to: str | None = None
    not_content: NotContent | None = None


class Carry(NamedTuple):
    """A document with the last good fields."""

    gone: bool = False
    moved_to: str | None = None


class Read(NamedTuple):
    """A document from the body, unless that proves not to be content."""


NO_BODY = Hold("fetch-failed", "no body")


def admit(
    event: PageEvent,
    last: Record | None,
    gate: Gate,
    settings: ImageSettings,
    now_ms: int,
    is_duplicate: bool,
    repeat: bool,
) -> Hold | Carry | Read:
    """The first rule that applies decides. With `repeat`, a duplicate passes."""
    status = event.status
    if last and last.blocked:
        return Hold("not-due", BLOCKED)
    if is_stale(event, last, now_ms):
        return Hold("stale", "older than the last visit")
    if last and last.forgotten:
        last = None
    if is_duplicate and not (repeat or event.force):
        return Hold("duplicate", "same time and bytes")
    if status in _MOVED:
        return _redirected(event, last)
    if last and status in _GONE:
        return Carry(gone=True)
    if status == _NOT_MODIFIED and event.payload_digest and not _repeats(event, last):
        return Hold("fetch-failed", f"revisit of {event.payload_digest}, which is not at hand")
    if status == _PARTIAL or not (200 <= status < 300 or (last and status == _NOT_MODIFIED)):
        return Hold("fetch-failed", f"status {status}")
    if not event.body_ref and lacks_body(event, event.body or event.body_base64, last, settings):
        return NO_BODY
    if last and not (event.force or is_duplicate):
        fetched_ms = visit_time(event, last, now_ms)["fetched_ms"]
        decision = gate.decide(event.url, _gated_type(event, last), event.sitemap, last, fetched_ms)
        if not decision.due:
            return Hold("not-due", decision.rule)
    return Carry() if status == _NOT_MODIFIED else Read()


def admit_not_content(found: NotContent, last: Record | None) -> Hold | Carry:
    """A page that is missing or has moved is gone. Behind any wall, the last document stands."""
    if last and found.kind in ("not found", "moved"):
        return Carry(gone=True, moved_to=found.target)
    return Hold("fetch-failed", found.kind, found.target, found)


def lacks_body(
    event: PageEvent, body: bytes | None, last: Record | None, settings: ImageSettings
) -> bool:
    """Reading such a page would replace a good record with an empty one."""
    if event.status >= 300 or (body and not body.isspace()):
        return False
    if not event.media_type:
        return last is not None and not isinstance(last.image, NotSearched)
    # A pattern that admits every type says nothing of which are HTML.
    searched = settings.admits(event.media_type) and not settings.admits("")
    return event.media_type in HTML_TYPES or searched


def next_due_ms(event: PageEvent, last: Record | None, hold: Hold, gate: Gate) -> int | None:
    """For the skip of an event that is held."""
    if not last:
        return event.fetched_ms
    by_rules = hold.reason == "not-due"
    media_type = _gated_type(event, last) if by_rules else last.visit.content_type or ""
    return gate.decide(event.url, media_type, event.sitemap, last, event.fetched_ms).next_due_ms


def after_hold(event: PageEvent, last: Record | None, hold: Hold, now_ms: int) -> Record | None:
    """The little that a skip changes in a record, if anything."""
    if not last or last.forgotten:
        return None
    if not last.url:  # format 1 kept neither
        visit = last.visit.model_copy(update={"metadata": event.metadata})
        return last.model_copy(update={"url": event.url, "visit": visit})
    if (said := last.announced) and hold.reason in ("fetch-failed", "not-due") and not event.action:
        # The fetch that we asked for came to nothing, so ask again, later each time.
        again_ms = now_ms + max(now_ms - said.due_ms, _ASK_AGAIN_MS)
        if again_ms < said.again_ms:
            return last.model_copy(
                update={"announced": said.model_copy(update={"again_ms": again_ms})}
            )
    return None


def _repeats(revisit: PageEvent, last: Record | None) -> bool:
    """Was its payload the last one read? A page that came with no digest may have validators."""
    if not last:
        return False
    if last.visit.payload_digest:
        return last.visit.payload_digest == revisit.payload_digest
    return last.visit.validators == Validators.of(revisit.headers) != Validators()


def _gated_type(event: PageEvent, last: Record) -> str:
    return (last.visit.content_type or "") if event.status == _NOT_MODIFIED else event.media_type


def _redirected(event: PageEvent, last: Record | None) -> Hold | Carry:
    """A permanent redirect that the crawler did not follow."""
    location, reached = event.headers.get("location"), event.final_url or event.url
    target = urls.absolute(location or reached, reached)
    if target == event.identity and location:
        return Hold("fetch-failed", f"status {event.status}")  # a loop
    if not target or target == event.identity:
        return admit_not_content(NotContent("moved"), last)
    return admit_not_content(wall_at(event.url, target) or NotContent("moved", target), last)
