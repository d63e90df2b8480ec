"""What this worker did lately, in a fixed amount of memory."""

import time
from collections import Counter, deque
from collections.abc import Callable
from typing import NamedTuple

from pagecover.events.outcomes import DeadLetter, Document, Outcome
from pagecover.web.inspector.pictures import Shown, shown

CARDS = 24
STEP_SECONDS = 5
STEPS = 60
_RATE_STEPS = 12
_TEXT_CHARS = 300


class Card(NamedTuple):
    """The little of a document that is shown. The whole can take a megabyte."""

    url: str
    title: str
    description: str
    site_name: str
    fetched_at: str
    change: str
    image_status: str
    picture: Shown | None


class Activity:
    def __init__(self, inline_field: str, clock: Callable[[], float] = time.monotonic) -> None:
        self._inline_field, self._clock = inline_field, clock
        self._started = clock()
        self._cards: dict[str, Card] = {}
        self._steps: deque[int] = deque([0] * STEPS, STEPS)  # outcomes in each; the last is now
        self._step = 0
        self.totals: Counter[str] = Counter()
        self.dead_letters: deque[DeadLetter] = deque(maxlen=5)

    def add(self, outcome: Outcome | DeadLetter) -> None:
        self._advance()
        self._steps[-1] += 1
        if isinstance(outcome, Document):
            self.totals["documents"] += 1
            self.totals["pictures"] += outcome.image is not None
            self._cards.pop(outcome.id, None)
            self._cards[outcome.id] = self._card(outcome)
            if len(self._cards) > CARDS:
                del self._cards[next(iter(self._cards))]
        elif isinstance(outcome, DeadLetter):
            self.totals["dead_letters"] += 1
            self.dead_letters.appendleft(outcome)
        else:
            self.totals["skips"] += 1

    def cards(self) -> list[Card]:
        """Newest first, and one for each URL."""
        return list(reversed(self._cards.values()))

    def history(self) -> list[int]:
        """Outcomes in each step, oldest first."""
        self._advance()
        return list(self._steps)

    def rate(self) -> float:
        """Outcomes a second, over about a minute."""
        age = self._clock() - self._started
        seconds = min(age, (_RATE_STEPS - 1) * STEP_SECONDS + age % STEP_SECONDS)
        return sum(self.history()[-_RATE_STEPS:]) / max(seconds, 1)

    def _advance(self) -> None:
        step = int((self._clock() - self._started) // STEP_SECONDS)
        if step > self._step:
            self._steps.extend([0] * min(step - self._step, STEPS))
            self._step = step

    def _card(self, document: Document) -> Card:
        return Card(
            document.url,
            (document.title or "")[:_TEXT_CHARS],
            (document.description or "")[:_TEXT_CHARS],
            (document.site_name or "")[:_TEXT_CHARS],
            document.fetched_at,
            document.change,
            document.image_status,
            shown(document.image, document.metadata.get(self._inline_field)),
        )
