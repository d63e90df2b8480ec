"""A simulated year of recrawls: `adaptive` against `daily`, Nutch's rule and StormCrawler's.

Run `python -m benchmarks.adaptive`. The populations are invented, so several are reported.
Every schedule sees the same changes, starts with no history and fetches the moment a page is due.
"""

import math
import random
from bisect import bisect_right
from typing import NamedTuple

from pagecover.config.recrawl import DEFAULT_CEILING_MS, DEFAULT_FLOOR_MS
from pagecover.recrawl import adaptive
from pagecover.times import DAY_MS as DAY

HOUR = DAY // 24
YEAR = 365 * DAY
PAGES = 200
CEILINGS = [days * DAY for days in (1.2, 1.5, 2, 4, 8, 15, 30)]


def between(low, high, share):
    """Evenly spread on a logarithmic scale."""
    return low * (high / low) ** share


def poisson(rng, mean_gap, start=0, end=YEAR):
    times = []
    while (start := start + rng.expovariate(1 / mean_gap)) < end:
        times.append(start)
    return times


def ageing(rng, share):
    """Each edit comes later than the one before, as with a news story. Some pages stay alive."""
    if share < 0.1:
        return poisson(rng, between(HOUR, 7 * DAY, share * 10))
    return [between(HOUR, YEAR, rng.random()) for _ in range(rng.randrange(12))]


def shifting(rng, share):
    """A new rate every quarter, unrelated to the last."""
    quarters = range(0, YEAR, YEAR // 4)
    gaps = [between(HOUR, 10 * YEAR, rng.random()) for _ in quarters]
    return [
        t
        for q, gap in zip(quarters, gaps, strict=True)
        for t in poisson(rng, gap, q, q + YEAR // 4)
    ]


POPULATIONS = {
    "1 hour to 10 years": lambda rng, share: poisson(rng, between(HOUR, 10 * YEAR, share)),
    "1 day to 10 years": lambda rng, share: poisson(rng, between(DAY, 10 * YEAR, share)),
    "1 hour to 1 year": lambda rng, share: poisson(rng, between(HOUR, YEAR, share)),
    "ageing stories": ageing,
    "a new rate each quarter": shifting,
    "all about weekly": lambda rng, share: poisson(rng, 7 * DAY),
}


def population(name, pages=PAGES, seed=1):
    """The times at which each page changes."""
    rng = random.Random(seed)
    return [sorted(POPULATIONS[name](rng, (page + 0.5) / pages)) for page in range(pages)]


def daily(floor, ceiling):
    while True:
        yield DAY


def ours(floor, ceiling):
    pace = ()
    while True:
        interval = adaptive.interval_ms(pace, floor, ceiling)
        pace = adaptive.learn(pace, interval, (yield interval), floor, ceiling)


def multiplying(grow, shrink):
    def schedule(floor, ceiling):
        interval = DAY
        while True:
            interval = min(max(interval, floor), ceiling)
            interval *= shrink if (yield interval) else grow

    return schedule


SCHEDULES = {
    "adaptive": ours,
    "Nutch": multiplying(1.4, 0.8),
    "StormCrawler": multiplying(1.5, 0.5),
}


class Result(NamedTuple):
    fetches: float  # as a share of daily's
    stale: float  # the share of the year in which a page's copy is out of date
    age_hours: float  # for how long it has been so, on average over the whole year


def simulate(pages, schedule, floor=DEFAULT_FLOOR_MS, ceiling=DEFAULT_CEILING_MS):
    fetches = stale = age = 0
    for changes in pages:
        intervals, now, changed = schedule(floor, ceiling), 0, None
        while now < YEAR:
            following = bisect_right(changes, now)
            now = min(now + intervals.send(changed), YEAR)
            fetches += 1
            if changed := following < len(changes) and changes[following] <= now:
                behind = now - changes[following]
                stale += behind
                age += behind**2 / 2
    watched = len(pages) * YEAR
    return Result(fetches * DAY / watched, stale / watched, age / watched / HOUR)


def cheapest(pages, schedule, stale, ceilings=CEILINGS):
    """The fewest fetches that any floor and ceiling give, while no staler than `stale`."""
    best = 1, DAY, DAY  # with these bounds, any schedule is daily
    for ceiling in ceilings:
        low, high = HOUR / 2, ceiling
        for _ in range(7):
            floor = math.sqrt(low * high)
            result = simulate(pages, schedule, floor, ceiling)
            if result.stale <= stale:
                best, low = min(best, (result.fetches, floor, ceiling)), floor
            elif result.fetches > best[0]:
                break  # a lower floor would only fetch more
            else:
                high = floor
    return best


def main():
    populations = {name: population(name) for name in POPULATIONS}
    names = " | ".join(SCHEDULES)
    print(f"Fetches at daily's staleness (floor, ceiling)\n\n| pages | stale | {names} |")
    for name, pages in populations.items():
        stale = simulate(pages, daily).stale
        found = (cheapest(pages, schedule, stale) for schedule in SCHEDULES.values())
        cells = (
            f"{fetches:.0%} ({floor / HOUR:.1f} h, {ceiling / DAY:g} d)"
            for fetches, floor, ceiling in found
        )
        print(f"| {name} | {stale:.1%} | {' | '.join(cells)} |", flush=True)
    print(f"\nFetches, staleness and age at the default bounds\n\n| pages | daily | {names} |")
    for name, pages in populations.items():
        results = (simulate(pages, schedule) for schedule in (daily, *SCHEDULES.values()))
        cells = (f"{r.fetches:.0%}, {r.stale:.1%}, {r.age_hours:.1f} h" for r in results)
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
