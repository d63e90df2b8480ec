"""What the recrawl tests build their cases from."""

from datetime import datetime

from pagecover import times
from pagecover.config.recrawl import RecrawlSettings
from pagecover.failure import Failure
from pagecover.record import Basis, NotSearched, Page, Record, Retry, Unsettled, Visit
from pagecover.recrawl.gate import Gate

URL = "https://example.com/news/story.html"
HOUR = times.DAY_MS // 24


def ms(text):
    return times.to_ms(datetime.fromisoformat(text))


NOON = ms("2024-05-20T12:00Z")


def gate(*rules, **settings):
    return Gate(RecrawlSettings.model_validate({"minFrequencies": rules, **settings}))


def record(fetched_ms=NOON, change="new", image=None, **visit):
    return Record(
        url=URL,
        change=change,
        visit=Visit(fetched_ms=fetched_ms, event_hash="", **visit),
        page=Page(text_hash="", reader_version=2),
        image=image or NotSearched(state="not-searched"),
    )


def failed(delay_ms, checked_ms=NOON, **state):
    """The state of a picture that answered 503."""
    cause = Failure("status-5xx", "status 503", "temporary")
    return Unsettled(
        state="unsettled",
        basis=Basis(ranking_key="", candidates_hash="", checked_ms=checked_ms),
        cause=cause,
        retry=Retry(failures=(cause,), delay_ms=delay_ms),
        **state,
    )
