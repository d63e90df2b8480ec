"""The outcome of one page, and what to remember of it."""

from typing import NamedTuple

from pagecover import times, urls
from pagecover.events.outcomes import Document, Image, Outcome, Skip
from pagecover.events.page import PageEvent
from pagecover.page.model import NotContent
from pagecover.pipeline.admission import Hold
from pagecover.record import Record


class Result(NamedTuple):
    outcome: Outcome | None  # None: a retry changed nothing that a consumer would notice
    record: Record | None  # None: the table stays as it is
    not_content: NotContent | None = None  # what was fetched in place of the page
    action_id: str | None = None  # of the event that this answers

    def without_inline(self) -> "Result":
        """For a broker that refuses the size: the same, less the pictures embedded in it."""
        record = self.record
        if not (record and (stored := record.image.stored)):
            return self
        fields = {name: v for name, v in stored.fields.items() if not v.startswith("data:")}
        stored = stored.model_copy(update={"image": _without_data(stored.image), "fields": fields})
        state = record.image.model_copy(update={"stored": stored})
        record = record.model_copy(update={"image": state})
        outcome = document(record) if isinstance(self.outcome, Document) else self.outcome
        return self._replace(outcome=outcome, record=record)


def document(record: Record, page_id: str | None = None) -> Document:
    """The last one that was sent. The record must have its URL. Its `page_id` saves some time."""
    assert record.url
    visit, stored = record.visit, record.image.stored
    return Document(
        id=page_id or urls.page_id(record.url),
        url=record.url,
        fetched_at=times.rfc3339(visit.fetched_ms),
        next_due_at=_time(record.next_due_ms),
        metadata=visit.metadata | stored.fields if stored else visit.metadata,
        final_url=_without_credentials(visit.final_url),
        revision=record.revision,
        content_type=visit.content_type,
        change=record.change,
        robots=record.page.robots,
        image=stored.image if stored else None,
        image_status=record.image.status,
        image_error=record.image_error,
        image_retry_at=_time(record.image_retry_ms),
        **record.fields,
    )


def skip(event: PageEvent, hold: Hold, next_due_ms: int | None) -> Skip:
    return Skip(
        id=event.id,
        url=event.url,
        fetched_at=times.rfc3339(event.fetched_ms),
        next_due_at=_time(next_due_ms),
        metadata=event.metadata,
        final_url=_without_credentials(hold.moved_to or event.redirected_to),
        reason=hold.reason,
        rule=hold.rule,
    )


def _without_data(image: Image) -> Image:
    url = image.url.partition(",")[0][:100] + "," if image.url.startswith("data:") else image.url
    runners_up = tuple(other for other in image.runners_up if not other.url.startswith("data:"))
    return image.model_copy(update={"url": url, "runners_up": runners_up})


def _without_credentials(final_url: str | None) -> str | None:
    """A relative redirect inherits them from the page's URL."""
    return final_url and urls.without_credentials(final_url)


def _time(ms: int | None) -> str | None:
    return None if ms is None else times.rfc3339(ms)
