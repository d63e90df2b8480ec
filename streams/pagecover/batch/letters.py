"""A dead letter as a line of JSON that can be corrected and read again as a page event."""

import base64
import json
import re
from typing import Any

from pagecover import times
from pagecover.inputs.item import Item
from pagecover.redaction import redact

FIELD = "dead_letter"  # an event may have fields of its own, so this one does no harm
_WRITTEN_AT = re.compile(rb'(?<=^\{"dead_letter": \{)"at": "[^"]*", ')


def letter(item: Item, error: str) -> bytes:
    now = times.rfc3339(times.now_ms())
    note = {"at": now, "error": redact(error), "source": redact(item.source)}
    # What could not be read must not pass for a good event when it is read again.
    event = None if item.error else _as_object(item.value)
    if event is None:
        try:
            note["text"] = item.value.decode().rstrip("\r\n")
        except UnicodeDecodeError:
            note["base64"] = base64.b64encode(item.value).decode()
        event = {}
    if isinstance(earlier := event.pop(FIELD, None), dict):
        # Read again and still bad. Unless it was worked on, it is the same letter.
        note = earlier | {"error": error} if event.keys() - {"fetched_at"} else earlier
    if item.body:
        event["body_base64"] = base64.b64encode(item.body).decode()
    if not (event.get("fetched_at") or item.error or earlier):
        event["fetched_at"] = times.rfc3339(item.default_ms)
    text = json.dumps({FIELD: note, **event}, ensure_ascii=False)
    return text.encode(errors="backslashreplace")


def identity(line: bytes) -> int:
    """The same for one letter, whenever it is written."""
    return hash(_WRITTEN_AT.sub(b"", line.rstrip()))


def _as_object(value: bytes) -> dict[str, Any] | None:
    try:
        event = json.loads(value.decode("utf-8-sig"))
    except (ValueError, RecursionError):
        return None
    return event if isinstance(event, dict) else None
