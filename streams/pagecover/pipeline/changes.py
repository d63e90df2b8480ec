"""What a job changed, and the record that follows from it. Pure."""

from typing import Literal, NamedTuple

from pagecover.events.outcomes import Change
from pagecover.events.page import PageEvent
from pagecover.failure import Failure
from pagecover.fetch.errors import shown
from pagecover.pipeline import archives
from pagecover.pipeline.admission import Carry, Read
from pagecover.pipeline.clock import VisitTime
from pagecover.pipeline.content import Content
from pagecover.pipeline.transitions import Context, Keep, Select
from pagecover.record import (
    ImageState,
    Page,
    Pin,
    Record,
    Settled,
    StoredImage,
    Unsettled,
    Validators,
    Visit,
)
from pagecover.record.traits import Traits
from pagecover.recrawl.gate import Gate

# A new fetch; the last one, handed in again; a retry; or an event with an `action`.
Trigger = Literal["visit", "duplicate", "retry", "action"]


class Job(NamedTuple):
    """All that is left to do for a page once it has been read. It holds no body."""

    url: str
    trigger: Trigger
    visit: Visit
    page: Page
    gone: bool
    plan: Keep | Select
    context: Context
    last: Record | None
    pin: Pin | None
    action: PageEvent | None = None
    file: Content | None = None  # only within `Pipeline.read`: the page is a picture or a PDF


def rebased(retry: Job, began_with: Record, latest: Record | None) -> Job | None:
    """A retry's job, after the events that came while it ran. None: they have outdated it."""
    if latest == began_with:
        return retry
    if not (latest and latest.is_live and latest.image == began_with.image):
        return None
    return retry._replace(visit=latest.visit, page=latest.page, last=latest, pin=latest.pin)


def next_revision(last: Record | None, now_ms: int) -> int:
    """By the clock, so that it still rises after a crash or a lost row."""
    return max(last.revision + 1 if last else 0, now_ms)


def next_visit(
    content: Content, last: Record | None, verdict: Carry | Read, time: VisitTime
) -> Visit:
    event, validators = content.event, Validators.of(content.event.headers)
    content_type, final_url = event.media_type or None, event.redirected_to
    payload_digest = event.payload_digest
    if isinstance(verdict, Carry) and last:  # the answer says nothing of the page itself
        renewed = {} if verdict.gone else validators.model_dump(exclude_none=True)
        content_type, validators = (
            last.visit.content_type,
            last.visit.validators.model_copy(update=renewed),
        )
        payload_digest = last.visit.payload_digest
        unsaid = not (verdict.gone or event.final_url)
        final_url = verdict.moved_to or (last.visit.final_url if unsaid else final_url)
    return Visit(
        **time,
        event_hash=content.hash,
        content_type=content_type,
        final_url=final_url,
        validators=validators,
        payload_digest=payload_digest,
        sitemap=event.sitemap,
        query=event.query,
        metadata=event.metadata,
        archive_ref=event.archive_ref,
        archive_only=event.archive_only,
        pace=last.visit.pace if last else (),
    )


def next_record(job: Job, image: ImageState, traits: Traits, gate: Gate, now_ms: int) -> Record:
    """Its `revision` is the last one's if there is nothing new to say."""
    last, visit, change = job.last, job.visit, _change(job, image, traits)
    media_type = visit.content_type or ""
    if job.trigger == "visit":
        by_itself = change in ("new", "gone") or bool(last and _changed_by_itself(last, job, image))
        pace = gate.learn(job.url, media_type, last, visit.fetched_ms, by_itself)
        visit = visit.model_copy(update={"pace": pace}) if pace != visit.pace else visit
    is_news = change in ("new", "updated") or job.trigger == "visit" or job.context.force
    is_news |= job.trigger == "action" and bool(last) and job.pin != (last and last.pin)
    if last and not is_news and job.trigger == "duplicate":
        change = last.change
    known = {"url": job.url, "page": job.page, "image": image, "pin": job.pin, "traits": traits}
    known["archived"] = archives.taken(visit, image, last, job.context.force)
    record = Record.model_validate(known | {"visit": visit, "change": change})
    due = gate.decide(job.url, media_type, visit.sitemap, record, visit.fetched_ms)
    said = {
        "revision": next_revision(last, now_ms),
        "announced": last.announced if last and job.trigger != "visit" else None,
        "unchanged_since_ms": last.changed_ms if last and change == "unchanged" else None,
        "next_due_ms": due.next_due_ms,
        "image_error": image.cause and _described(image.cause),
        "image_retry_ms": record.retry and record.retry.at_ms,
    }
    record = record.model_copy(update=said)
    if last and not is_news and _says_the_same(record, last, job):
        return last.model_copy(update=known)
    return record


def _change(job: Job, image: ImageState, traits: Traits) -> Change:
    last = job.last
    if job.gone:
        return "gone"
    if not last or last.change == "gone":
        return "new"
    if job.page.differs_from(last.page) or _shown(last.image.stored) != _shown(image.stored):
        return "updated"
    if last.traits.withheld != traits.withheld:
        return "updated"
    if last.page.reader_version != job.page.reader_version or not last.revision:
        return "unchanged"  # the rest was not recorded then
    before = last.page.robots, last.visit.content_type, _unsigned(last.visit.final_url)
    after = job.page.robots, job.visit.content_type, _unsigned(job.visit.final_url)
    return "unchanged" if before == after else "updated"


def _shown(stored: StoredImage | None) -> object:
    """What a consumer keeps of a picture. A score, or a new signature for the same file, is not."""
    if not stored:
        return None
    image = stored.image
    fields = {name: value != image.url and value for name, value in stored.fields.items()}
    others = [_unsigned(other.url) for other in image.runners_up]
    looks = image.alt, image.renditions, image.thumbhash, image.color
    return stored.digest, _unsigned(image.url), looks, fields, others


def _unsigned(url: str | None) -> str | None:
    return url and url.partition("?")[0]


def _changed_by_itself(last: Record, job: Job, image: ImageState) -> bool:
    """What `adaptive` learns from: not a failure, a healed picture, a setting or a new release."""
    if last.page.text_hash != job.page.text_hash:
        return last.visit.event_hash != job.visit.event_hash
    before, after = last.image, image
    if not (isinstance(before, Settled) and isinstance(after, Settled)):
        return False
    if before.needs_page or before.basis.ranking_key != after.basis.ranking_key:
        return False
    if before.withheld != after.withheld:
        return False
    return (before.stored and before.stored.digest) != (after.stored and after.stored.digest)


def _says_the_same(record: Record, last: Record, job: Job) -> bool:
    """For a job with no new fetch. A retry that only fails again is not worth a document."""
    if record.image.status != last.image.status or (_waits(last) and not _waits(record)):
        return False
    if last.image_retry_ms and not record.image_retry_ms:  # the tries have ended
        return False
    if job.trigger != "duplicate":
        return True
    same = (record.visit, record.next_due_ms, record.url) == (
        last.visit,
        last.next_due_ms,
        last.url,
    )
    return same and bool(last.revision)


def _waits(record: Record) -> bool:
    return isinstance(record.image, Unsettled) and record.image.cause.kind == "waiting"


def _described(cause: Failure) -> str:
    return f"{cause.detail}: {shown(cause.url)}" if cause.url else cause.detail
