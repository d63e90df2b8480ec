"""When a visit took place, given that crawlers' clocks can be ahead. Pure."""

from typing import TypedDict

from pagecover import times
from pagecover.events.page import PageEvent
from pagecover.record import Record

# Clocks differ by this much without being wrong.
CLOCK_TOLERANCE_MS = 5000


def is_stale(event: PageEvent, last: Record | None, now_ms: int) -> bool:
    return bool(last and event.fetched_ms < _earliest_ms(last, now_ms))


def is_same_instant(event: PageEvent, last: Record | None) -> bool:
    return bool(last and event.fetched_ms == (last.visit.stated_ms or last.visit.fetched_ms))


class VisitTime(TypedDict):
    """These fields of a `Visit`."""

    fetched_ms: int
    stated_ms: int | None
    earliest_ms: int | None


def visit_time(event: PageEvent, last: Record | None, now_ms: int) -> VisitTime:
    """A time ahead of the clock is taken back to the clock, and a document's never goes back.

    Such a fetch may really be older than the next correct one, so it must not make that stale.
    """
    stated_ms = fetched_ms = earliest_ms = event.fetched_ms
    if stated_ms > now_ms + CLOCK_TOLERANCE_MS:
        fetched_ms, earliest_ms = now_ms, stated_ms - times.DAY_MS  # more than a day is refused
    if last:
        again = is_same_instant(event, last)
        fetched_ms = last.visit.fetched_ms if again else max(fetched_ms, last.visit.fetched_ms)
        earliest_ms = max(earliest_ms, _earliest_ms(last, now_ms))
    return VisitTime(
        fetched_ms=fetched_ms,
        stated_ms=None if stated_ms == fetched_ms else stated_ms,
        earliest_ms=None if earliest_ms >= fetched_ms else earliest_ms,
    )


def _earliest_ms(last: Record, now_ms: int) -> int:
    visit = last.visit
    ahead = visit.fetched_ms > now_ms + CLOCK_TOLERANCE_MS  # as format 1 allowed
    return visit.earliest_ms or visit.fetched_ms - ahead * times.DAY_MS
