"""When a picture that failed is tried again, and what is kept for that. Pure."""

from collections.abc import Sequence

from pagecover.failure import Failure
from pagecover.images.selector import VARIANTS_TRIED
from pagecover.page.model import Candidate, Variant
from pagecover.record import ImageState, Retry, RetryCandidate, Settled, Unsettled
from pagecover.times import DAY_MS

_MINUTE, _HOUR = 60_000, 3_600_000
TEMPORARY_DELAYS_MS = (_MINUTE, 10 * _MINUTE, _HOUR, 6 * _HOUR, DAY_MS, 3 * DAY_MS)
REFUSAL_DELAYS_MS = (10 * _MINUTE, DAY_MS, 7 * DAY_MS)
# Data URIs can take megabytes, and a row must stay small.
_KEPT_CANDIDATE_CHARS = 128 * 1024


def is_due(state: Unsettled, visit_ms: int, now_ms: int, eager: bool = False) -> bool:
    """Has the delay passed, in event time or by the clock? A mere wait is never due.

    An `eager` caller waits only as long as the servers have asked.
    """
    failures = state.retry.failures
    if eager and all(now_ms >= each.at_ms + each.retry_after_ms for each in failures):
        return True
    if state.visit_due_ms is None:
        return False
    failed_ms = max((failure.at_ms for failure in failures), default=0)
    return visit_ms >= state.visit_due_ms or now_ms >= failed_ms + state.retry.delay_ms


def is_last_refusal(state: Settled | Unsettled, url: str, due: bool) -> bool:
    """If `url` is refused now, it is gone for good."""
    if isinstance(state, Settled):
        return url in state.given_up
    return due and state.retry.refusals >= len(REFUSAL_DELAYS_MS)


def next_retry(
    last: ImageState | None,
    failures: tuple[Failure, ...],
    wait: Failure | None,
    candidates: Sequence[Candidate],
    complete: bool,
    early: bool,
) -> Retry | None:
    """None: nothing failed, or the tries have run out. A wait, or an `early` try, uses up none."""
    urls = {failure.url for failure in failures}
    if not wait and urls <= set(last.given_up if isinstance(last, Settled) else ()):
        return None
    retry = last.retry if isinstance(last, Unsettled) else Retry()
    if urls and urls.isdisjoint(failure.url for failure in retry.failures):
        retry = Retry()  # another picture's count starts afresh
    if early and failures and retry.failures:
        delay_ms = max(retry.delay_ms, *(failure.retry_after_ms for failure in failures))
        retry = retry.model_copy(update={"failures": failures, "delay_ms": delay_ms})
    elif not set(failures) <= set(retry.failures):
        if counted := _counted(retry, failures):
            retry = counted
        elif not wait:
            return None
    if wait:
        at_ms, host = wait.at_ms + wait.retry_after_ms, wait.host
    else:
        at_ms = max(failure.at_ms for failure in retry.failures) + retry.delay_ms
        host = retry.failures[0].host
    kept = bounded(candidates)
    return retry.model_copy(
        update={
            "at_ms": at_ms if kept else None,
            "host": host,
            "waiting": bool(wait),
            "candidates": kept,
            "complete": complete and len(kept) == len(candidates),
        }
    )


def as_candidates(kept: Sequence[RetryCandidate]) -> list[Candidate]:
    return [
        Candidate([*map(Variant, each.urls)], each.source, each.score, alt=each.alt, lead=each.lead)
        for each in kept
    ]


def _counted(retry: Retry, failures: tuple[Failure, ...]) -> Retry | None:
    """One attempt further, or None after the last."""
    temporary = any(failure.kind != "refusal" for failure in failures)
    delays = TEMPORARY_DELAYS_MS if temporary else REFUSAL_DELAYS_MS
    count = retry.temporary_failures if temporary else retry.refusals
    if count >= len(delays):
        # A backlog of visits can use up the tries in seconds. The last must be by the clock.
        by_clock = max(failure.at_ms for failure in failures) >= (retry.at_ms or 0)
        if by_clock or not temporary:
            return None
        count -= 1
    return Retry(
        failures=failures,
        delay_ms=max(delays[count], *(failure.retry_after_ms for failure in failures)),
        temporary_failures=count + 1 if temporary else retry.temporary_failures,
        refusals=retry.refusals if temporary else count + 1,
    )


def all_or_none(candidates: Sequence[Candidate]) -> tuple[RetryCandidate, ...]:
    kept = bounded(candidates)
    return kept if len(kept) == len(candidates) else ()


def bounded(candidates: Sequence[Candidate]) -> tuple[RetryCandidate, ...]:
    kept, room = [], _KEPT_CANDIDATE_CHARS
    for each in candidates:
        urls = tuple(variant.url for variant in each.variants[:VARIANTS_TRIED])
        if (size := sum(map(len, urls))) <= room:
            room -= size
            score, alt, lead = round(each.score, 3), each.alt, each.lead
            kept.append(
                RetryCandidate(urls=urls, source=each.source, score=score, alt=alt, lead=lead)
            )
    return tuple(kept)
