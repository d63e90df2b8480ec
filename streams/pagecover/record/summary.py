"""What a row is listed by. Reading only this takes a fraction of the time that its record does."""

from typing import Literal, NamedTuple

from pagecover.events.outcomes import ImageStatus
from pagecover.record.image_state import Unsettled
from pagecover.record.model import Record
from pagecover.record.rows import FORMAT, from_row, peek

# A turn at the picture's host, a retry by the clock, or a try that only a visit can make.
Debt = Literal["turn", "retry", "visit"]


class Summary(NamedTuple):
    url: str | None
    changed_ms: int
    status: ImageStatus | Literal["gone"]
    owed: Debt | None = None
    rendition_key: str | None = None  # None: it has no picture, or its key is of format 1

    @classmethod
    def of(cls, record: Record) -> "Summary | None":
        """None: it is forgotten."""
        if record.forgotten:
            return None
        state, changed_ms = record.image, record.changed_ms
        if record.change == "gone":
            return cls(record.url, changed_ms, "gone")
        owed: Debt | None = None
        if isinstance(state, Unsettled):
            owed = "visit" if not record.retry else "turn" if record.retry.waiting else "retry"
        key = state.stored.rendition_key if state.stored and record.revision else None
        return cls(record.url, changed_ms, state.status, owed, key)


def summary_in(row: bytes) -> Summary | None:
    """`Summary.of` the row's record. Most rows are settled, and theirs is never built."""
    if row[0] > FORMAT:
        return None
    if said := peek(row):
        state, revision = said["image"], said.get("revision")
        if state["state"] == "settled" and revision and said["change"] != "gone":
            changed_ms = said.get("unchanged_since_ms") or revision
            if stored := state.get("stored"):
                return Summary(said["url"], changed_ms, "ok", None, stored["rendition_key"])
            return Summary(said["url"], changed_ms, "none")
    return Summary.of(from_row(row))
