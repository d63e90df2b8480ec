"""The `adaptive` rule: an interval that follows how often a page changes.

The interval is the geometric mean of the floor and of the time between the changes seen so far.
For a given number of fetches, that square root keeps copies freshest. An interval in proportion to
the time between changes spends most fetches on pages that are out of date again at once.
"""

from math import sqrt
from typing import NamedTuple

# Before any evidence, a page is taken to have changed once in this many floors.
_FIRST_GUESS = 9
# The weight that earlier evidence keeps at each visit, so that a page may change its habits.
_MEMORY = 0.97


class Pace(NamedTuple):
    """What is remembered as `Visit.pace`."""

    interval_ms: float
    changes: float
    watched_ms: float


def interval_ms(pace: tuple[float, ...], floor: int, ceiling: int) -> int:
    """Within the bounds also when they have changed since `pace` was learnt."""
    return min(max(round(_known(pace, floor).interval_ms), floor), ceiling)


def learn(
    pace: tuple[float, ...], elapsed_ms: int, changed: bool, floor: int, ceiling: int
) -> Pace:
    """After a change the interval never grows, and without one it never shrinks."""
    known, before = _known(pace, floor), interval_ms(pace, floor, ceiling)
    changes = known.changes * _MEMORY + changed
    watched_ms = known.watched_ms * _MEMORY + elapsed_ms
    # A long quiet spell counts for no more than reaching the ceiling, so one change is felt.
    changes = max(changes, floor * watched_ms / ceiling**2, 1e-9)
    estimate = sqrt(floor * watched_ms / changes)
    interval = min(estimate, before) if changed else max(estimate, before)
    return Pace(round(interval), changes, round(watched_ms))


def _known(pace: tuple[float, ...], floor: int) -> Pace:
    return Pace(*pace) if pace else Pace(floor * sqrt(_FIRST_GUESS), 1, floor * _FIRST_GUESS)
