"""Builds the record of a visit that passed the gate, doing again only what may have changed."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

from pagecover.config import Config
from pagecover.events.outcomes import Change, ImageStatus
from pagecover.events.page import PageEvent
from pagecover.fetch.errors import shown
from pagecover.images.loader import ImageRequest
from pagecover.page.model import Candidate, Variant
from pagecover.pipeline.content import HTML_TYPES, Content
from pagecover.pipeline.reader import Html, ParsedPage
from pagecover.pipeline.resources import Resources
from pagecover.record import Record, StoredImage, Validators, digest

log = logging.getLogger(__name__)

# The parts of a record that stand when the candidates, or the very bytes, are as before.
_FROM_CHOICE = ("picture", "image_status", "choice_hash")
_FROM_PAGE = (*_FROM_CHOICE, "text_hash", "fields", "input_hash")


class Pending(NamedTuple):
    """A record, and the candidates to choose its picture from. None: it needs no choice."""

    record: Record
    candidates: list[Candidate] | None = None


class Enricher:
    def __init__(self, config: Config, resources: Resources, settings_hash: str) -> None:
        self._settings, self._resources, self._hash = (
            config.featured_image,
            resources,
            settings_hash,
        )

    async def read(self, page: PageEvent, content: Content, last: Record | None) -> Pending:
        """All that needs the body."""
        if last and page.status >= 300:
            return self._carried(page, content, last)
        media_type = content.media_type(page)
        searched = bool(media_type) and self._settings.admits(media_type)
        validators = Validators.of(page.headers)
        version = None if content.body else validators.etag or validators.last_modified
        record = Record(
            fetched_ms=page.fetched_ms,
            change="new",
            content_type=page.media_type or None,
            validators=validators,
            event_hash=content.hash,
            text_hash=digest(content.hash, version),
            image_status="not-html",
            settings_hash=self._hash,
        )
        if not (searched or media_type in HTML_TYPES):
            return Pending(record)
        html = content.html(page)
        input_hash = digest(content.hash, media_type, html.content_type, html.base_url, html.query)
        same = last if last and last.settings_hash == self._hash and not page.force else None
        if same and same.input_hash == input_hash:
            return Pending(_with(record, **{name: getattr(same, name) for name in _FROM_PAGE}))
        parsed = await self._resources.reader.read(html)
        fields = {name: text for name, text in parsed.fields._asdict().items() if text}
        record = _with(record, text_hash=parsed.fingerprint, fields=fields, input_hash=input_hash)
        if not searched:
            return Pending(record)
        if (candidates := await self._candidates(parsed, html)) is None:
            return Pending(self._undecided(record, last))
        if (
            same
            and same.text_hash == record.text_hash
            and same.choice_hash == self._basis(candidates, same.picture)
        ):
            return Pending(_with(record, **{name: getattr(same, name) for name in _FROM_CHOICE}))
        return Pending(record, candidates)

    async def finish(self, page: PageEvent, pending: Pending, last: Record | None) -> Record:
        """Choose the picture if need be, and say what changed."""
        record = pending.record
        if pending.candidates is not None:
            record = await self._chosen(page, record, pending.candidates, last)
        return _with(record, change=_change(page, record, last))

    def _carried(self, page: PageEvent, content: Content, last: Record) -> Pending:
        """A 304, 404 or 410 says nothing of the page, so the last good fields stand."""
        sent = Validators.of(page.headers).model_dump(exclude_none=True)
        record = _with(
            last,
            fetched_ms=page.fetched_ms,
            event_hash=content.hash,
            validators=last.validators.model_copy(update=sent if page.status == 304 else {}),
        )
        if not last.picture or (last.settings_hash == self._hash and not page.force):
            return Pending(record)
        image = last.picture.image
        again = Candidate([Variant(image.url)], image.source, image.score, alt=image.alt)
        return Pending(_with(record, settings_hash=self._hash), [again])

    async def _candidates(self, parsed: ParsedPage, html: Html) -> list[Candidate] | None:
        reader = self._resources.reader
        if not reader.scoring:
            return parsed.candidates
        try:
            return (await reader.rescore(parsed, html.query, reader.scoring)).candidates
        except Exception:  # the user's code; the page must still get its document
            log.exception("%s: featuredImage.scoring failed", shown(html.url))
            return None

    async def _chosen(
        self, page: PageEvent, record: Record, candidates: list[Candidate], last: Record | None
    ) -> Record:
        retry = bool(last and not last.choice_hash)
        visit = ImageRequest(page.final_url or page.url, self._known(last), retry, page.force)
        selection = await self._resources.selector.select(candidates, visit)
        bodiless = page.status >= 300
        if not selection.picture and (bodiless or selection.provisional):
            return self._undecided(record, last)
        if bodiless and visit.known:  # `force` has made it again
            return _with(record, picture=selection.picture)
        if bodiless:  # only a body can confirm that these settings would choose it
            return _unsettled(record, selection.picture, "kept")
        status: ImageStatus = "ok" if selection.picture else "none"
        refused = any(failure.reason == "forbidden" for failure in selection.failures.values())
        # A better picture may come back, or be allowed, and a 304 would keep this one for ever.
        if selection.provisional or refused:
            return _unsettled(_with(record, validators=Validators()), selection.picture, status)
        return _with(
            record,
            picture=selection.picture,
            image_status=status,
            choice_hash=self._basis(candidates, selection.picture),
        )

    def _known(self, last: Record | None) -> StoredImage | None:
        return last.picture if last and last.settings_hash == self._hash else None

    def _undecided(self, record: Record, last: Record | None) -> Record:
        known = self._known(last)
        return _unsettled(record, known, "kept" if known else "failed")

    def _basis(self, candidates: Sequence[Candidate], picture: StoredImage | None) -> str:
        """What a choice rests on: the winner and those ahead of it. Teasers below may rotate."""
        winner = picture.image.url if picture and self._settings.strategy != "largest" else None
        seen: list[str | None] = []
        for candidate in candidates:
            seen += candidate.url, candidate.alt
            if any(variant.url == winner for variant in candidate.variants):
                break
        return digest(*seen)


def _with(record: Record, **changes: object) -> Record:
    return record.model_copy(update=changes)


def _unsettled(record: Record, picture: StoredImage | None, status: ImageStatus) -> Record:
    return _with(record, picture=picture, image_status=status, input_hash="", choice_hash="")


def _change(page: PageEvent, record: Record, last: Record | None) -> Change:
    if page.status >= 400:
        return "gone"
    if not last or last.change == "gone":
        return "new"
    if record.text_hash != last.text_hash or record.fields != last.fields:
        return "updated"
    # The picture is a field too, unless a failure or new settings account for the difference.
    comparable = (
        last.choice_hash and record.choice_hash and last.settings_hash == record.settings_hash
    )
    before, after = (each.picture and each.picture.digest for each in (last, record))
    return "updated" if comparable and before != after else "unchanged"
