"""From one state of a page's picture to the next. Pure.

`plan_image` says whether anything must be downloaded, and `next_image` what came of that.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from pagecover.events.outcomes import Image, RunnerUp
from pagecover.failure import Failure
from pagecover.images.selector import VARIANTS_TRIED, Incumbent, Selection
from pagecover.page.model import Candidate, Variant
from pagecover.pipeline import backoff
from pagecover.pipeline.considered import considered
from pagecover.pipeline.reader import ParsedPage
from pagecover.record import (
    Basis,
    ImageState,
    NotSearched,
    Record,
    Retry,
    Settled,
    StoredImage,
    Unsettled,
    digest,
)

# The reason of a candidate's failure, when site memory has found that it is the site's.
SITES_OWN = "site-image"


class Context(NamedTuple):
    """All that a transition depends on, besides the state and the page."""

    ranking_key: str
    rendition_key: str
    visit_ms: int
    now_ms: int
    max_age_ms: int
    by_area: bool = False  # the strategy is `largest`, so every candidate bears on the choice
    force: bool = False
    eager: bool = False  # someone has asked for what is owed to be done at once
    archived: bool = False  # the event's archive holds the picture, or one that failed
    objects_lost: bool = False  # the stored picture's renditions are no longer in the store


class Keep(NamedTuple):
    state: ImageState


class Select(NamedTuple):
    candidates: Sequence[Candidate]
    ranking_key: str  # that they were ranked under
    complete: bool  # False: the page has other candidates too
    fallback: StoredImage | None = None  # stands if the search is held up
    reusable: StoredImage | None = None  # need not be scaled again if its file is unchanged
    incumbent: Incumbent | None = None
    retry: bool = False  # something failed last time, so a cached failure is no answer
    failed: tuple[Failure, ...] = ()  # it is too soon to ask for these again
    site_images: Sequence[str] = ()  # the candidates that are among those as the site's


def is_current(state: ImageState, context: Context) -> bool:
    """Unless the page has changed, nothing calls for a download."""
    if isinstance(state, NotSearched):
        return True
    outdated = state.stored and state.stored.rendition_key != context.rendition_key
    if context.force or context.objects_lost or context.archived or outdated:
        return False
    if isinstance(state, Unsettled):
        return not backoff.is_due(state, context.visit_ms, context.now_ms, context.eager)
    aged = context.visit_ms - state.basis.checked_ms > context.max_age_ms
    return not (aged or (context.eager and state.given_up and state.candidates))


def needs_body(state: ImageState, context: Context, searched: bool) -> bool:
    """A visit would choose again, which a 304 does not allow."""
    if isinstance(state, Unsettled) or not ranking_stands(state, context.ranking_key, searched):
        return True
    return bool(state.cause) and not is_current(state, context)


def ranking_stands(state: ImageState, ranking_key: str, searched: bool = True) -> bool:
    """The same page would give the candidates that the choice was made from."""
    if isinstance(state, NotSearched):
        return not searched
    return state.basis.ranking_key == ranking_key and not state.needs_page


def plan_image(last: Record | None, parsed: ParsedPage, context: Context) -> Keep | Select:
    """For a page that has been read."""
    state = last.image if last else None
    if parsed.candidates is None:
        return Keep(NotSearched(state="not-searched"))
    if parsed.obstacle:
        return Keep(_obstructed(state, parsed.obstacle, context))
    if (
        last
        and isinstance(state, Settled | Unsettled)
        and ranking_stands(state, context.ranking_key)
        and state.basis.candidates_hash == _hash(parsed.candidates, state.stored, context)
        and is_current(state, context)
        and not any(each.lead and each.url in state.withheld for each in parsed.candidates)
        # An edited page may have a new file at the old address. A retry will see to that.
        and (isinstance(state, Unsettled) or not parsed.page.differs_from(last.page))
    ):
        return Keep(_with_candidates(state, parsed.candidates))
    return _select(state, parsed.candidates, context.ranking_key, True, context)


def plan_without_page(
    last: ImageState, context: Context, gone: bool, its_turn: bool = False
) -> Keep | Select:
    """For a 304 or a retry. A page that waits for its host goes on only in `its_turn`."""
    if isinstance(last, NotSearched):
        return Keep(last)
    if gone:  # nothing is downloaded for it
        emptied = Settled(state="settled", basis=last.basis, needs_page=True)
        return Keep(emptied if context.objects_lost else last)
    waits = isinstance(last, Unsettled) and last.retry.waiting
    candidates, complete = stored_candidates(last)
    if not candidates or (is_current(last, context) and not (waits and its_turn)):
        return Keep(last)
    return _select(last, candidates, last.basis.ranking_key, complete, context)


def reselect(state: Settled | Unsettled, context: Context) -> Select:
    """Choose again among the stored candidates."""
    candidates, complete = stored_candidates(state)
    return _select(state, candidates, state.basis.ranking_key, complete, context)


def unshown_choice(state: ImageState) -> str | None:
    """The first address of the chosen candidate, unless the page shows that as its lead."""
    if not state.stored:
        return None
    kept = state.candidates if isinstance(state, Settled) else state.retry.candidates
    chosen = next((each for each in kept if state.stored.image.url in each.urls), None)
    return chosen.urls[0] if chosen and not chosen.lead else None


def stored_candidates(state: ImageState) -> tuple[list[Candidate], bool]:
    """Those kept for a retry, or else the picture itself; and whether the page has no others."""
    if isinstance(state, Settled) and state.candidates:
        return backoff.as_candidates(state.candidates), not state.needs_page
    image = state.stored.image if state.stored else None
    named: list[Image | RunnerUp] = [image, *image.runners_up] if image else []
    shown = [  # had site memory any say in the choice, its candidates would have been kept
        Candidate([Variant(each.url)], each.source, each.score, alt=each.alt, lead=True)
        for each in named
    ]
    if not (isinstance(state, Unsettled) and state.retry.candidates):
        return shown, False
    kept = backoff.as_candidates(state.retry.candidates)
    if state.decided and shown and not _names(kept, shown[0].url):  # too long to be kept twice
        kept.insert(sum(each.score >= shown[0].score for each in kept), shown[0])
    return kept, state.retry.complete


def next_image(
    last: ImageState | None, plan: Select, selection: Selection, context: Context
) -> ImageState:
    plan = plan._replace(candidates=[_keeping(each, selection.stored) for each in plan.candidates])
    won = {variant.url for variant in selection.winner.variants} if selection.winner else ()
    failures = [failure for url, failure in selection.failures.items() if url not in won]
    owed = tuple(failure for failure in failures if failure.kind != "final")
    cause = next(iter((*owed, *filter(None, [selection.wait]), *failures)), None)
    early = isinstance(last, Unsettled) and not backoff.is_due(
        last, context.visit_ms, context.now_ms
    )
    retry = backoff.next_retry(last, owed, selection.wait, plan.candidates, plan.complete, early)
    temporary = any(failure.kind == "temporary" for failure in owed)
    held_up = not selection.stored and (selection.kept or bool(selection.wait) or temporary)
    stored = plan.fallback if selection.kept or (held_up and retry) else selection.stored
    basis = Basis(
        ranking_key=plan.ranking_key,
        candidates_hash=_hash(plan.candidates, stored, context),
        checked_ms=context.visit_ms,
        considered=considered(last, plan.candidates, selection),
        withheld=tuple(url for url in plan.site_images if url in selection.failures),
    )
    if retry and cause:
        decided = not held_up
        if isinstance(last, Unsettled) and retry.failures == last.retry.failures != ():
            # Nothing was asked, so nothing was learnt.
            basis = basis.model_copy(update={"checked_ms": last.basis.checked_ms})
            decided = last.decided if selection.wait and stored == last.stored else decided
        return Unsettled(
            state="unsettled", stored=stored, basis=basis, cause=cause, retry=retry, decided=decided
        )
    itself = last and last.stored and stored and last.stored.image.url == stored.image.url
    if itself and not plan.complete and selection.stored and isinstance(last, Settled):
        # Only the picture itself was asked for. A better one that failed waits for the page.
        news = {"checked_ms": context.visit_ms, "withheld": basis.withheld}
        checked = last.basis.model_copy(update=news)
        needs_page = last.needs_page or bool(last.cause)
        return last.model_copy(
            update={"stored": stored, "basis": checked, "needs_page": needs_page}
        )
    # It may be allowed later.
    guarded = any(failure.reason in ("forbidden", "offline") for failure in failures)
    settled = Settled(
        state="settled",
        stored=stored,
        basis=basis,
        cause=cause,
        given_up=tuple(failure.url for failure in owed),
        needs_page=guarded or not plan.complete,
    )
    return _with_candidates(settled, plan.candidates)


def _select(
    last: ImageState | None,
    candidates: Sequence[Candidate],
    ranking_key: str,
    complete: bool,
    context: Context,
) -> Select:
    fallback, incumbent, failed = None, None, tuple[Failure, ...]()
    due = False
    if isinstance(last, Unsettled):
        due = backoff.is_due(last, context.visit_ms, context.now_ms)
        asks = context.force or backoff.is_due(
            last, context.visit_ms, context.now_ms, context.eager
        )
        failed = () if asks or context.archived else last.retry.failures
    if isinstance(last, Settled | Unsettled) and last.stored and not context.objects_lost:
        url = last.stored.image.url
        # New rules may be there to get rid of it.
        if _names(candidates, url) or last.basis.ranking_key == ranking_key:
            fallback = last.stored
            incumbent = Incumbent(url, not backoff.is_last_refusal(last, url, due))
    fits = fallback and fallback.rendition_key == context.rendition_key and not context.force
    retry = bool(last and last.cause and last.cause.kind in ("refusal", "temporary"))
    reusable = fallback if fits else None
    return Select(candidates, ranking_key, complete, fallback, reusable, incumbent, retry, failed)


def _with_candidates(state: Settled | Unsettled, candidates: Sequence[Candidate]) -> ImageState:
    """Those below the picture may have changed, and a retry must not try the old ones."""
    if isinstance(state, Unsettled):
        kept = backoff.bounded(candidates)
        update = {"candidates": kept, "complete": len(kept) == len(candidates)}
        return state.model_copy(update={"retry": state.retry.model_copy(update=update)})
    unshown = [each for each in candidates if not each.lead]
    may_be_the_sites = state.stored and _names(unshown, state.stored.image.url)
    needed = may_be_the_sites or state.withheld or (state.given_up and not state.needs_page)
    kept = backoff.all_or_none(candidates) if needed else ()
    return state if kept == state.candidates else state.model_copy(update={"candidates": kept})


def _keeping(candidate: Candidate, stored: StoredImage | None) -> Candidate:
    """Only its first sizes are kept for a retry, and an archive may have held a later one."""
    first, *rest = candidate.variants
    late = [each for each in rest[VARIANTS_TRIED - 1 :] if stored and each.url == stored.image.url]
    return replace(candidate, variants=[first, *late, *rest]) if late else candidate


def _names(candidates: Sequence[Candidate], url: str) -> bool:
    return any(variant.url == url for each in candidates for variant in each.variants)


def _obstructed(last: ImageState | None, obstacle: Failure, context: Context) -> ImageState:
    """The page may have no picture or, if the obstacle is temporary, could not be ranked."""
    basis = Basis(ranking_key=context.ranking_key, candidates_hash="", checked_ms=context.visit_ms)
    if obstacle.kind == "final":
        return Settled(state="settled", basis=basis, cause=obstacle)
    stored = last.stored if last and not context.objects_lost else None
    return Unsettled(state="unsettled", stored=stored, basis=basis, cause=obstacle, retry=Retry())


def _hash(candidates: Sequence[Candidate], stored: StoredImage | None, context: Context) -> str:
    winner = stored.image.url if stored and not context.by_area else None
    seen: list[str | None] = []
    for candidate in candidates:
        seen += candidate.url, candidate.alt
        if any(variant.url == winner for variant in candidate.variants):
            break
    return digest(*seen)
