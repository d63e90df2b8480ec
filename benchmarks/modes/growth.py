"""Ten times the pages, and ten times their size: a page's time should grow no faster."""

from benchmarks import batch
from benchmarks.report import figure, table
from benchmarks.web.pages import Shape

# Small pictures, so that they hide nothing and every page can have its own.
SMALL = Shape(size=(300, 225), format="jpeg", pictures=10**6)
CASES = ((100, 50), (1000, 50), (10_000, 50), (100, 500), (20, 5000), (2, 50_000))


async def run(bench):
    rows = []
    for count, kilobytes in CASES:
        count = bench.count(count)
        pages, warm_up = bench.after_warm_up(count, SMALL._replace(kilobytes=kilobytes))
        # The longest runs are steady enough alone.
        rounds = 1 if count * kilobytes > 150_000 else bench.rounds
        costs = [batch.enriched(bench, pages, warm_up).cost for _ in range(rounds)]
        cells = (figure(costs, what) for what in ("cpu_ms", "megabytes"))
        rows.append([f"{count:,}", f"{kilobytes:,}", *cells])
    table("enrich, with 300 px pictures", ["pages", "KB each", "CPU ms a page", "peak MB"], rows)
