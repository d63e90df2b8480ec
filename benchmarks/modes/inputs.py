"""`enrich` on small and large inputs, beside the og:image script where that does the same job."""

import sys

from benchmarks import batch, peers
from benchmarks.report import figure, ratio, table
from benchmarks.web.pages import Shape
from benchmarks.web.pictures import FORMATS

SCRIPT = [sys.executable, peers.HERE / "python_peer.py", "og_image"]
COMMON = Shape(kilobytes=250, size=(1200, 630), format="jpeg")
RENDITIONS = [
    {"name": "small", "size": "150x150"},
    {"name": "square", "size": "300x300", "fit": "cover"},
    {"name": "card", "size": "600x400", "format": "webp"},
    {"name": "large", "size": "1200x800"},
]


async def run(bench):
    _beside_the_script(bench)
    _settings(bench)


def _beside_the_script(bench):
    cases = {
        "5 KB page": (COMMON._replace(kilobytes=5), 100),
        "5 MB page": (COMMON._replace(kilobytes=5000), 10),
    }
    for label, size, count in (("300 px", (300, 225), 100), ("24 MP", (6000, 4000), 3)):
        cases |= {f"{label} {name}": (Shape(5, size, name), count) for name in FORMATS}
    rows = []
    for name, (shape, count) in cases.items():
        pages, warm_up = bench.after_warm_up(bench.count(count), shape)
        rounds = [
            [
                batch.enriched(bench, pages, warm_up, each, batch.PEERS_JOB).cost
                for each in (batch.ENRICH, SCRIPT)
            ]
            for _ in range(bench.rounds)
        ]
        ours, theirs = zip(*rounds, strict=True)
        cells = (figure(side, what) for side in (ours, theirs) for what in ("cpu_ms", "megabytes"))
        rows.append([name, *cells, ratio(ours, theirs)])
    table(
        "Pages, with a 1200x630 JPEG; and pictures, on a 5 KB page",
        ["", "CPU ms a page", "peak MB", "the script's ms", "its MB", "pagecover's ratio"],
        rows,
    )


def _settings(bench):
    cases = {
        "default": {},
        "1 rendition": {"featuredImage": {"renditions": RENDITIONS[:1]}},
        "4 renditions": {"featuredImage": {"renditions": RENDITIONS}},
        "1 recrawl rule": _rules(1),
        "1,000 recrawl rules": _rules(1000),
    }
    pages, warm_up = bench.after_warm_up(bench.count(100), COMMON)
    rows = []
    for name, config in cases.items():
        runs = [batch.enriched(bench, pages, warm_up, config=config) for _ in range(bench.rounds)]
        starts, costs, _ = zip(*runs, strict=True)
        rows.append([name, figure(costs, "cpu_ms"), figure(starts, "cpu")])
    table(
        "Settings, on 250 KB pages with a 1200x630 JPEG",
        ["", "CPU ms a page", "start-up, CPU seconds"],
        rows,
    )


def _rules(count):
    """Only the last one matches."""
    kinds = (
        {"method": "WILDCARD", "pattern": "https://site%d.example/*"},
        {"method": "REGEX", "pattern": r"https?://[^/]+/section%d/\d+/.*"},
        {"method": "BASIC", "pattern": "/archive-%d/", "partial": True},
    )
    misses = [kinds[n % 3] | {"pattern": kinds[n % 3]["pattern"] % n} for n in range(count - 1)]
    matchers = [*misses, {"method": "WILDCARD", "pattern": "*/news/*"}]
    rules = [{"matcher": matcher, "value": "daily"} for matcher in matchers]
    return {"recrawl": {"minFrequencies": rules}}
