"""How much this worker did lately, in a fixed amount of memory."""

import time
from collections import Counter, deque
from collections.abc import Callable

from pagecover.events.outcomes import DeadLetter, Document, Outcome

STEP_SECONDS = 5
STEPS = 60
_RATE_STEPS = 12


class Activity:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._started = clock()
        self._steps: deque[int] = deque([0] * STEPS, STEPS)  # outcomes in each; the last is now
        self._step = 0
        self.totals: Counter[str] = Counter()

    def add(self, outcome: Outcome | DeadLetter) -> None:
        self._advance()
        self._steps[-1] += 1
        if isinstance(outcome, Document):
            self.totals["documents"] += 1
            self.totals["pictures"] += outcome.image is not None
        elif isinstance(outcome, DeadLetter):
            self.totals["dead_letters"] += 1
        else:
            self.totals["skips"] += 1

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
