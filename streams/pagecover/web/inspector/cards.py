"""The little of a record that a list shows. The whole can take a megabyte."""

from pagecover import urls
from pagecover.events.outcomes import Model
from pagecover.record import Record
from pagecover.web.inspector.pictures import Shown, shown

_TEXT_CHARS = 300


class Card(Model):
    id: str
    url: str | None  # None: its row is of format 1
    host: str
    title: str
    description: str
    fetched_ms: int
    change: str
    image_status: str
    image_error: str | None
    pinned: bool
    picture: Shown | None


def card_of(page_id: str, record: Record, inline_field: str) -> Card:
    fields, stored = record.fields, record.image.stored
    return Card(
        id=page_id,
        url=record.url,
        host=urls.host(record.url or ""),
        title=fields.get("title", "")[:_TEXT_CHARS],
        description=fields.get("description", "")[:_TEXT_CHARS],
        fetched_ms=record.visit.fetched_ms,
        change=record.change,
        image_status=record.image.status,
        image_error=record.image.cause.detail[:_TEXT_CHARS] if record.image.cause else None,
        pinned=bool(record.pin),
        picture=shown(stored.image, stored.fields.get(inline_field)) if stored else None,
    )
