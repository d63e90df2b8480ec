"""The little that is kept of a ranking, so that a choice can be explained without its page."""

from operator import itemgetter
from typing import NamedTuple, Self

from pagecover import urls
from pagecover.page.model import Candidate

# Every candidate starts from one of these, so they tell none apart.
BASELINES = frozenset({"shown", "declared"})
LEAST_WEIGHT = 0.3
CHOSEN, OUTRANKED = "chosen", "outranked"
_MOST_REASONS = 3
_NAME_CHARS = 60


class Considered(NamedTuple):
    """One candidate. A row holds it as an array, so new fields go last, with a default."""

    name: str
    score: float  # the built-in one
    # The names of the strongest reasons, strongest first.
    pros: tuple[str, ...]
    cons: tuple[str, ...]
    # `CHOSEN`, `OUTRANKED`, or else why it could not be used.
    fate: str

    @classmethod
    def of(cls, candidate: Candidate, fate: str) -> Self:
        pros, cons = [], []
        for name, weight in sorted(candidate.reasons.items(), key=itemgetter(1)):
            if weight >= LEAST_WEIGHT:
                pros.append(name)
            elif weight <= -LEAST_WEIGHT and name not in BASELINES:
                cons.append(name)
        strongest = tuple(pros[::-1][:_MOST_REASONS]), tuple(cons[:_MOST_REASONS])
        score = candidate.score if candidate.built_in_score is None else candidate.built_in_score
        return cls(file_name(candidate.url), round(score, 2), *strongest, fate)


def file_name(url: str) -> str:
    """Enough for a person to know a picture by, without the credentials or signature of its URL."""
    if url.startswith("data:"):
        return "a picture embedded in the page"
    path = urls.without_credentials(url).partition("?")[0]
    return path.rstrip("/").rpartition("/")[2][-_NAME_CHARS:]
