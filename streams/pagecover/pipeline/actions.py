"""What an event with an `action` does to a record. Pure."""

from pagecover.events.page import PageEvent
from pagecover.page.model import Candidate, Variant
from pagecover.pipeline import backoff, result
from pagecover.pipeline.admission import Hold
from pagecover.pipeline.changes import next_revision
from pagecover.pipeline.clock import CLOCK_TOLERANCE_MS
from pagecover.pipeline.reader import READER_VERSION, ParsedPage
from pagecover.pipeline.result import Result
from pagecover.pipeline.transitions import Context, Keep, Select, stored_candidates
from pagecover.record import Basis, NotSearched, Page, Pin, Record, Settled, Visit

UNKNOWN = Hold("not-due", "unknown URL")
UNCHANGED = Hold("not-due", "nothing to change")
_SOURCE = "pin"


def refusal(event: PageEvent, last: Record | None) -> Hold | None:
    if event.action in ("block", "unblock"):  # they need no page, and are no part of its history
        blocked = bool(last and last.blocked)
        return UNCHANGED if blocked == (event.action == "block") else None
    if not last or last.forgotten:
        return UNKNOWN
    # Replayed, it must not erase a page that has come back. A pin holds whatever the page says.
    if event.action == "forget" and event.fetched_ms < last.visit.fetched_ms - CLOCK_TOLERANCE_MS:
        return Hold("stale", "older than the last visit")
    return UNCHANGED if event.action == "unpin" and not last.pin else None


def forget(event: PageEvent, last: Record | None, now_ms: int) -> Result:
    """For `forget`, `block` and `unblock`. The row keeps only times, so old events stay stale."""
    fetched_ms = last.visit.fetched_ms if last else min(event.fetched_ms, now_ms)
    erased_ms = max(min(event.fetched_ms, now_ms), fetched_ms + 1)
    record = Record(
        url=None,
        visit=Visit(fetched_ms=fetched_ms, earliest_ms=erased_ms, event_hash=""),
        page=Page(text_hash="", reader_version=READER_VERSION),
        image=_no_image("", fetched_ms),
        revision=next_revision(last, now_ms),
        change="gone",
        next_due_ms=None if event.action == "block" else erased_ms,
        forgotten=True,
        blocked=event.action == "block",
    )
    return Result(result.document(record.model_copy(update={"url": event.url})), record)


def pin(event: PageEvent, last: Record, context: Context) -> tuple[Pin | None, Keep | Select]:
    """For `pin` and `unpin`."""
    key = context.ranking_key
    if event.action == "unpin":
        assert last.pin
        if last.pin.candidates is None:
            return None, Keep(NotSearched(state="not-searched"))
        return None, Select(backoff.as_candidates(last.pin.candidates), key, complete=False)
    searched = not isinstance(last.image, NotSearched)
    own = backoff.bounded(stored_candidates(last.image)[0]) if searched else None
    new = Pin(url=event.image_url, candidates=last.pin.candidates if last.pin else own)
    if not new.url:
        return new, Keep(_no_image(key, context.visit_ms))
    return new, Select(_candidates(new), key, complete=True, retry=True)


def pinned(parsed: ParsedPage, pin: Pin) -> tuple[ParsedPage, Pin]:
    """The page with its pin as the only candidate, and the pin with the page's own candidates."""
    own = None if parsed.candidates is None else backoff.bounded(parsed.candidates)
    parsed = parsed._replace(candidates=_candidates(pin), obstacle=None)
    return parsed, pin.model_copy(update={"candidates": own})


def _candidates(pin: Pin) -> list[Candidate]:
    return [Candidate([Variant(pin.url)], _SOURCE, 1.0, lead=True)] if pin.url else []


def _no_image(ranking_key: str, checked_ms: int) -> Settled:
    basis = Basis(ranking_key=ranking_key, candidates_hash="", checked_ms=checked_ms)
    return Settled(state="settled", basis=basis)
