"""Counts each result in the metrics."""

from typing import get_args

from pagecover import metrics
from pagecover.events.outcomes import Document, Skip
from pagecover.page.model import Kind
from pagecover.pipeline.changes import Job
from pagecover.pipeline.result import Result
from pagecover.pipeline.transitions import SITES_OWN

_NO_CANDIDATE = "no-candidate"

# A series that starts at 1 shows no rate, and an alert would miss the first of these.
for _kind in get_args(Kind):
    metrics.NOT_CONTENT.labels(_kind)
for _result in ("settled", "failed", "waiting"):
    metrics.RETRIES.labels(_result)
metrics.PICTURES_LOST.labels(_NO_CANDIDATE)


def count(done: Result, job: Job | None = None) -> None:
    outcome, record = done.outcome, done.record
    if isinstance(outcome, Skip):
        metrics.OUTCOMES.labels("skip", outcome.reason).inc()
    if done.not_content:
        metrics.NOT_CONTENT.labels(done.not_content.kind).inc()
    if isinstance(outcome, Document):
        metrics.OUTCOMES.labels("document", outcome.change).inc()
        metrics.PICTURES.labels(outcome.image_status).inc()
    if not (job and record):
        return
    owed = record.retry and ("waiting" if record.retry.waiting else "failed")
    if job.trigger == "retry":
        metrics.RETRIES.labels(owed or "settled").inc()
    elif owed == "waiting":
        metrics.PARKED.inc()
    cause = record.image.cause
    if cause and cause.reason == SITES_OWN:  # the page is better off
        return
    if job.last and job.last.image.stored and not record.image.stored:
        metrics.PICTURES_LOST.labels(cause.reason if cause else _NO_CANDIDATE).inc()
