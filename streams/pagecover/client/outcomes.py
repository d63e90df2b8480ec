"""Records of the output topics, as typed outcomes."""

import logging
from collections.abc import Collection
from datetime import datetime

from aiokafka import ConsumerRecord
from cachetools import LRUCache
from pydantic import Field, TypeAdapter, ValidationError

from pagecover.config import Config
from pagecover.errors import NewerFormat
from pagecover.events.outcomes import DeadLetter, Document, Outcome, Skip

# A late repeat trails its successor by seconds, so only recent ids need remembering.
REMEMBERED_IDS = 200_000
_OUTCOME = TypeAdapter[Outcome](Outcome)

log = logging.getLogger(__name__)


class DeadRecord(DeadLetter):
    """A dead letter's headers, with the original record's key and value."""

    key: bytes | None = Field(exclude=True)
    value: bytes | None = Field(exclude=True, repr=False)


AnyOutcome = Document | Skip | DeadRecord


def dead_record(record: ConsumerRecord) -> DeadRecord | None:
    """None unless it has a dead letter's headers."""
    headers = {name: (text or b"").decode(errors="replace") for name, text in record.headers}
    try:
        return DeadRecord.model_validate(headers | {"key": record.key, "value": record.value})
    except ValidationError:
        return None


def place(record: ConsumerRecord) -> str:
    return f"{record.topic}:{record.partition}:{record.offset}"


class Outcomes:
    """Reads the wanted kinds, and holds back a document that is older than one already read."""

    def __init__(self, config: Config, kinds: Collection[type[AnyOutcome]]) -> None:
        names = config.kafka.topics
        homes = {Document: names.documents, Skip: names.skipped, DeadRecord: names.dead_letter}
        self.topics = sorted({homes[kind] for kind in kinds})
        self._kinds = tuple(kinds)
        self._latest = LRUCache[int, tuple[datetime, int]](REMEMBERED_IDS)

    def read(self, record: ConsumerRecord) -> AnyOutcome | None:
        outcome = (dead_record(record) if record.headers else None) or answer(record)
        if isinstance(outcome, Document):
            page = hash(outcome.id)
            order = datetime.fromisoformat(outcome.fetched_at), outcome.revision
            if order < self._latest.get(page, order):
                return None
            self._latest[page] = order
        return outcome if isinstance(outcome, self._kinds) else None


def answer(record: ConsumerRecord) -> Outcome | None:
    if record.value is None:  # a tombstone, in a compacted topic
        return None
    try:
        return _OUTCOME.validate_json(record.value)
    except ValidationError:
        if b'"schema_version"' in record.value:  # passing it by would lose an outcome
            raise NewerFormat(
                f"the outcome at {place(record)} has a form that this release cannot read: "
                "upgrade pagecover"
            ) from None
    log.warning("passed over the record at %s, which is not an outcome", place(record))
    return None
