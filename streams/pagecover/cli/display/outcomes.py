"""Outcomes as `pagecover tail` shows them."""

import orjson
from rich.text import Text

from pagecover.cli.display.terminal import printable_json, shortened
from pagecover.client.outcomes import AnyOutcome, DeadRecord
from pagecover.events.outcomes import Document, Skip
from pagecover.urls import without_credentials

_COLOURS = {"new": "green", "updated": "cyan", "unchanged": "blue", "gone": "magenta"}


def json_line(outcome: AnyOutcome) -> bytes:
    fields = outcome.model_dump(mode="json")
    if isinstance(outcome, DeadRecord):
        fields["url"] = _url(outcome)
    return printable_json(orjson.dumps(fields)) + b"\n"  # a pipe often ends in a terminal


def readable(outcome: AnyOutcome) -> Text:
    """`Text` is never read as markup."""
    label: str
    match outcome:
        case Document():
            label, colour, url = outcome.change, _COLOURS[outcome.change], outcome.url
            details = [outcome.title, *_picture(outcome)]
        case Skip():
            label, colour, url = outcome.reason, "yellow", outcome.url
            due = outcome.reason == "not-due" and outcome.next_due_at
            details = [f"{outcome.rule}; due {due}" if due else outcome.rule]
        case DeadRecord():
            origin = f"{outcome.topic}:{outcome.partition}:{outcome.offset}"
            label, colour, url = "dead letter", "red", _url(outcome) or origin
            details = [outcome.error]
    lines = (f"\n{'':13}{shortened(detail)}" for detail in details if detail)
    return Text.assemble(
        (f"{label:13}", colour), (shortened(without_credentials(url)), "bold"), *lines
    )


def _picture(document: Document) -> list[str | None]:
    error = document.image_error
    if error and document.image_retry_at:
        error = f"{error}; next try {document.image_retry_at}"
    if not (image := document.image):
        return [f"no picture ({document.image_status})", error]
    kept = ", kept" if document.image_status == "kept" else ""
    about = f"{image.width}x{image.height} {image.source}, score {image.score:.2f}{kept}"
    return [f"{about}: {image.url}", *(f"{r.name}: {r.url}" for r in image.renditions), error]


def _url(letter: DeadRecord) -> str | None:
    try:
        url = orjson.loads(letter.value or b"")["url"]
    except (ValueError, TypeError, KeyError):
        return None
    return url if isinstance(url, str) else None
