"""Processor time for one recrawl decision. Run `python -m benchmarks.gate`."""

import random
import string
import time

from tests.unit.recrawl.visits import NOON, gate, record

RULES = {
    "https://HOST/*": "WILDCARD",
    r".*HOST/.*\.html": "REGEX",
    "https://HOST/(?!blog/).*": "REGEX",
}
# The longest URL that an event may have, against a loop that takes one turn for each part of it.
WORST = {"method": "REGEX", "pattern": "(?!x)([^/]+/)*z"}, "a/" * 16_383 + "z"


def microseconds(matchers, urls):
    tested, last = gate(*({"matcher": each, "value": "daily"} for each in matchers)), record()
    began = time.process_time()
    for url in urls:
        tested.decide(url, "text/html", None, last, NOON + 1)
    return (time.process_time() - began) / len(urls) * 1e6


def main():
    rng = random.Random(1)

    def word():
        return "".join(rng.choices(string.ascii_lowercase, k=10))

    hosts = [word() for _ in range(1000)]
    print("| each rule | 1 rule | 1,000 rules |\n|---|---|---|")
    for pattern, method in RULES.items():
        cells = []
        for named in (hosts[:1], hosts):
            matchers = [{"method": method, "pattern": pattern.replace("HOST", h)} for h in named]
            urls = [f"https://{rng.choice(named)}/{word()}/{word()}.html" for _ in range(20_000)]
            cells.append(f"{microseconds(matchers, urls):.0f} µs")
        print(f"| `{pattern}` | {' | '.join(cells)} |")
    worst = microseconds([WORST[0]], [WORST[1]]) / 1000
    print(f"| `{WORST[0]['pattern']}`, on a URL of 32,767 characters | {worst:.0f} ms | |")


if __name__ == "__main__":
    main()
