"""Notes how a search went, for the inspector. No decision reads it. Pure."""

from collections.abc import Sequence

from pagecover.images.selector import Selection
from pagecover.page.model import Candidate
from pagecover.record import ImageState, NotSearched
from pagecover.record.considered import CHOSEN, OUTRANKED, Considered

_MOST_FAILED = 3
_DETAIL_CHARS = 100


def considered(
    last: ImageState | None, candidates: Sequence[Candidate], selection: Selection
) -> tuple[Considered, ...]:
    """The first candidates that failed, then the winner and the best of the rest."""
    winner, failures = selection.winner, selection.failures
    failed: list[Considered] = []
    rest: list[Candidate] = []
    for each in candidates:
        if winner and (each is winner or set(each.variants) == set(winner.variants)):
            continue
        failure = next((failures[v.url] for v in each.variants if v.url in failures), None)
        if not failure:
            rest.append(each)
        elif len(failed) < _MOST_FAILED:
            failed.append(Considered.of(each, failure.detail[:_DETAIL_CHARS]))
    if winner:
        failed += Considered.of(winner, CHOSEN), *(Considered.of(c, OUTRANKED) for c in rest[:1])
    elif not failed:  # it waits for its host
        failed += (Considered.of(each, "not tried yet") for each in rest[:1])
    before = last.basis.considered if last and not isinstance(last, NotSearched) else ()
    return tuple(_with_reasons(each, before) for each in failed)


def _with_reasons(now: Considered, before: Sequence[Considered]) -> Considered:
    """A retry's candidates come from the row, which has only these notes of their reasons."""
    same = (each for each in before if each.name == now.name)
    if now.pros or now.cons or not (earlier := next(same, None)):
        return now
    return now._replace(pros=earlier.pros, cons=earlier.cons)
