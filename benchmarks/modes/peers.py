"""pagecover and its peers in turn, on the same pages."""

from collections import defaultdict

from benchmarks import batch, peers
from benchmarks.report import figure, ratio, table
from benchmarks.web.corpus import saved_pages

DEFAULT = "the same, making its default 600 px JPEG"


async def run(bench):
    commands = dict.fromkeys(["pagecover enrich", DEFAULT], batch.ENRICH) | peers.commands()
    warm_up = bench.count(60)
    count = warm_up + bench.count(200)
    pages = saved_pages(bench.corpus, bench.origin, count) if bench.corpus else bench.pages(count)
    if bench.corpus:
        batch.run(bench, pages, warm_up)  # the origin draws these pictures when first asked
    costs, starts, scaled = defaultdict(list), defaultdict(list), {}
    for turn in range(bench.rounds):
        for name, command in list(commands.items())[:: -1 if turn % 2 else 1]:
            config = None if name == DEFAULT else batch.PEERS_JOB
            done = batch.run(bench, pages, warm_up, command, config)
            starts[name].append(done.start)
            costs[name].append(done.cost)
            scaled[name] = done.scaled
    kilobytes = sum(len(page.html.encode()) for page in pages) / count / 1000
    tags = sum(page.html.count("<") - page.html.count("</") for page in pages) / count
    table(
        f"{count - warm_up} pages, after {warm_up} to warm up, of {kilobytes:.0f} KB and "
        f"{tags:,.0f} tags on average",
        ["", "pages per CPU-second", "pagecover's ratio", "pages a second", "peak MB", "scaled"],
        [
            [
                name,
                figure(rounds, "per_cpu_second"),
                ratio(costs["pagecover enrich"], rounds),
                figure(rounds, "per_second"),
                figure(rounds, "megabytes"),
                f"{scaled[name]:.0%}",
            ]
            for name, rounds in costs.items()
        ],
    )
    table(
        "Start-up: from launch to the first document",
        ["", "CPU seconds", "seconds"],
        [[name, figure(rounds, "cpu"), figure(rounds, "wall")] for name, rounds in starts.items()],
    )
