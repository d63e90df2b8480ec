"""A user's own scoring function."""

import math
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from pagecover.errors import ConfigError
from pagecover.page.model import Candidate


@dataclass(slots=True, eq=False)
class ImageCandidate:
    """One of a page's pictures, as scoring functions and the library's callers see it."""

    src: str
    """The absolute URL, or a data URI."""
    score: float
    """From 0 to 1. In a result it is relative to the page, and the best is exactly 1."""
    confidence: float
    """The built-in chance that this is the page's own picture, comparable between pages."""
    source: str
    """How the page names it, such as `og:image` or `img`."""
    is_meta: bool
    """The page's metadata declares it."""
    alt: str | None
    title: str | None
    class_name: str | None
    doc_title: str | None
    query: str | None
    reasons: dict[str, float] = field(default_factory=dict)
    """The named parts of the built-in score."""
    dimensions: tuple[int, int] | None = None
    """The real width and height, once it has been verified by download."""

    @classmethod
    def of(cls, candidate: Candidate, doc_title: str | None, query: str | None) -> Self:
        return cls(
            src=candidate.url,
            score=candidate.score,
            confidence=candidate.score
            if candidate.built_in_score is None
            else candidate.built_in_score,
            source=candidate.source,
            is_meta=candidate.declared,
            alt=candidate.alt,
            title=candidate.title,
            class_name=candidate.css_class,
            doc_title=doc_title,
            query=query,
            reasons=candidate.reasons,
        )


ScoringFunction = Callable[[list[ImageCandidate]], object]
"""Changes the candidates' `score` in place, and may remove some from the list."""


class Scoring(NamedTuple):
    function: ScoringFunction
    replace: bool = False

    @classmethod
    def load(cls, name: str, replace: bool) -> Self:
        try:
            function = pkgutil.resolve_name(name)
        except Exception as error:  # importing runs the user's code
            raise ConfigError(f"featuredImage.scoring: cannot load {name}: {error}") from None
        if not callable(function):
            raise ConfigError(f"featuredImage.scoring: {name} is not a function")
        return cls(function, replace)

    def apply(
        self, candidates: list[Candidate], title: str | None, query: str | None, min_score: float
    ) -> tuple[list[Candidate], int]:
        """The candidates in their new order, and how many of them are still worth a download."""
        originals = {ImageCandidate.of(each, title, query): each for each in candidates}
        shown = list(originals)
        if self.replace:
            for candidate in shown:
                candidate.score = 0
        self.function(shown)
        if not all(each in originals and math.isfinite(each.score) for each in shown):
            raise ValueError("a scoring function must leave finite scores, and add no candidate")
        shown.sort(key=lambda candidate: -candidate.score)
        worthy = sum(self.replace or candidate.score >= min_score for candidate in shown)
        scores = relative([candidate.score for candidate in shown])
        pairs = zip(shown, scores, strict=True)
        return [
            replace(originals[each], score=score, built_in_score=originals[each].score)
            for each, score in pairs
        ], worthy


def relative(scores: list[float]) -> list[float]:
    """From 0 to 1, with the best at 1 and the order kept, whatever their signs."""
    low, high = min([0, *scores]), max(scores, default=0)
    return [(score - low) / (high - low) if high > low else 1.0 for score in scores]
