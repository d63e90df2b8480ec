"""Reads the rows of format 1, which hold neither their URL nor their candidates.

They have one hash of all the picture settings. It takes the place of both of today's keys, until
`pipeline/keys.py` recognises it.
"""

from pydantic import Field

from pagecover.events.outcomes import Change, Image, ImageStatus, Model
from pagecover.failure import Failure
from pagecover.record.image_state import (
    Basis,
    ImageState,
    NotSearched,
    Retry,
    Settled,
    StoredImage,
    Unsettled,
)
from pagecover.record.model import Page, Record, Visit
from pagecover.record.versions import Validators

_CAUSE = Failure("unknown", "it could not be fetched", "temporary")


class _Picture(Model):
    image: Image
    fields: dict[str, str] = Field(default_factory=dict)
    validators: Validators = Validators()
    digest: str


class _Row(Model):
    fetched_ms: int
    change: Change
    content_type: str | None = None
    validators: Validators = Validators()
    event_hash: str
    text_hash: str = ""
    fields: dict[str, str] = Field(default_factory=dict)
    picture: _Picture | None = None
    image_status: ImageStatus
    settings_hash: str
    input_hash: str = ""
    choice_hash: str = ""
    pace: tuple[float, ...] = ()


def read(text: bytes) -> Record:
    old = _Row.model_validate_json(text)
    return Record(
        url=None,
        change=old.change,
        visit=Visit(
            fetched_ms=old.fetched_ms,
            event_hash=old.event_hash,
            content_type=old.content_type,
            validators=old.validators,
            pace=old.pace,
        ),
        page=Page(
            source_hash=old.input_hash or None,
            text_hash=old.text_hash,
            fields=old.fields,
            reader_version=1,
        ),
        image=_image_state(old),
    )


def _image_state(old: _Row) -> ImageState:
    if old.image_status == "not-html":
        return NotSearched(state="not-searched")
    stored = (
        StoredImage(**dict(old.picture), rendition_key=old.settings_hash) if old.picture else None
    )
    basis = Basis(
        ranking_key=old.settings_hash, candidates_hash=old.choice_hash, checked_ms=old.fetched_ms
    )
    if old.image_status in ("kept", "failed"):
        return Unsettled(state="unsettled", stored=stored, basis=basis, cause=_CAUSE, retry=Retry())
    # An empty hash said that a better candidate had failed, and `none` may hide a refusal.
    needs_page = not (old.choice_hash and stored)
    return Settled(state="settled", stored=stored, basis=basis, needs_page=needs_page)
