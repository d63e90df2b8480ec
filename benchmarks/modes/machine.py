"""Does the rate hold with slow origins, and does it grow with cores? These go by the wall clock."""

import os
from collections import defaultdict
from functools import partial

from benchmarks import batch
from benchmarks.fleet import fleet
from benchmarks.report import figure, ratio, spread, table
from infra.stack import Stack


async def run(bench):
    with Stack() as stack:
        hosts = {"enrich": _enrich, "worker": partial(_worker, stack)}
        async with bench.served(delay_ms=5) as fast, bench.served(delay_ms=500) as slow:
            await _origins(hosts, fast, slow)
            await _cores(hosts, fast)


async def _enrich(bench, pages, warm_up, launcher=()):
    return batch.enriched(bench, pages, warm_up, [*launcher, *batch.ENRICH]).cost


async def _worker(stack, bench, pages, warm_up, launcher=()):
    async with fleet(bench, stack, launcher=launcher) as running:
        await running.visit(pages[:warm_up])
        return await running.visit(pages[warm_up:])


async def _origins(hosts, *benches):
    # Many pages, since a run's last download is waited for with nothing else to do.
    warm_up, count = benches[0].count(20), benches[0].count(1000)
    sides = [(bench, bench.pages(warm_up + count)) for bench in benches]
    rows = []
    for name, measure in hosts.items():
        fast, slow = costs = [], []
        for _ in range(benches[0].rounds):
            for side, (bench, pages) in zip(costs, sides, strict=True):
                side.append(await measure(bench, pages, warm_up))
        rates = (figure(side, "per_second") for side in costs)
        rows.append([name, *rates, ratio(slow, fast, "per_second"), figure(slow, "megabytes")])
    header = ["", "5 ms", "500 ms", "ratio", "peak MB at 500 ms"]
    table(f"Pages a second over {count} pages, by the origins' delay", header, rows)


async def _cores(hosts, bench):
    cores = sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        print("Two cores against one is not measured: this machine has one.")
        return
    warm_up = bench.count(20)
    pages = bench.pages(warm_up + bench.count(300))
    rows = []
    for name, measure in hosts.items():
        costs = defaultdict(list)
        for count in (1, 2) * bench.rounds:
            pinned = ["taskset", "--cpu-list", ",".join(map(str, cores[:count]))]
            costs[count].append(await measure(bench, pages, warm_up, pinned))
        allowed = (
            _alone(two, 2, len(cores)) / _alone(one, 1, len(cores))
            for one, two in zip(costs[1], costs[2], strict=True)
        )
        rates = (figure(side, "per_second") for side in costs.values())
        load = spread(cost.load_cpu / cost.wall for cost in costs[2])
        rows.append([name, *rates, ratio(costs[2], costs[1], "per_second"), load, spread(allowed)])
    header = ["", "one core", "two", "ratio", "cores that the load took", "ratio allowing for that"]
    table("Pages a second, by cores", header, rows)


def _alone(cost, given, cores):
    """The rate with the given cores to itself. The load is taken to fill the other cores first."""
    taken = max(0, cost.load_cpu / cost.wall - (cores - given))
    return cost.per_second * given / (given - taken)
