"""The inspector's pages over a million rows, which two workers share."""

import asyncio
import random
import time
from functools import partial

import aiohttp
from selectolax.lexbor import LexborHTMLParser

from benchmarks.bench import PATIENCE
from benchmarks.fleet import fleet
from benchmarks.report import spread, table
from infra.stack import Stack
from pagecover import kafka, times, urls
from pagecover.failure import Failure
from pagecover.record import Retry, Unsettled, from_row, to_row
from pagecover.record.rows import pack, unpack
from pagecover.table.listing import position
from tests.support.workers import until

ROWS = 1_000_000
SITES = 10_000
_URL, _REVISION = "https://url.example/", 1_234_567_890_123


async def run(bench):
    count, pages = bench.count(ROWS), bench.pages(30)
    with Stack() as stack:
        async with fleet(bench, stack, workers=2) as running:
            topics, workers = running.topics, running.workers
            await running.visit(pages)
            await running.visit(pages, "not-due")
            for number in range(100):
                await topics.publish({"url": f"https://dead.example/{number}", "status": "none"})
            await topics.settled()
            records = [from_row(each.value) for each in await topics.read(topics.changelog)]
            await asyncio.gather(*(worker.stop() for worker in workers))
            started = time.monotonic()
            oldest_ms = times.now_ms() - count - times.DAY_MS
            await _fill(topics, _templates(records), count, oldest_ms)
            for worker in workers:
                worker.start()
            await running.balanced()
            ready = time.monotonic()
            await until(partial(_is_indexed, workers[0]), PATIENCE)
            indexing = time.monotonic() - ready
            rows = await _measure(workers[0], _paths(count, oldest_ms), 10 * bench.rounds)
    took = f"written and recovered in {ready - started:.0f} s, and indexed in {indexing:.0f} s"
    table(f"{count:,} rows on two workers, {took}", ["page", "items", "ms"], rows)


async def _is_indexed(worker):
    status, text = await worker.get("/?site=none.example")
    return status == 200 and "documents are missing" not in text


def _templates(records):
    """Real rows. Of each thousand, 900 have a picture, and the rarest kind is just one."""

    def changed(record, image=None, **fields):
        fields |= {"url": _URL, "revision": _REVISION, "image": image or record.image}
        return unpack(to_row(record.model_copy(update=fields)))

    last = records[0]
    state, later_ms = last.image, times.now_ms() + times.DAY_MS
    owing = {"state": "unsettled", "basis": state.basis, "cause": Failure("5xx", "", "temporary")}
    outdated = state.stored.model_copy(update={"rendition_key": "earlier"})
    rare = [
        *[changed(last, state.model_copy(update={"stored": None}))] * 70,
        *[changed(last, change="gone")] * 15,
        *[changed(last, state.model_copy(update={"stored": outdated}))] * 10,
        *[changed(last, Unsettled(**owing, retry=Retry(at_ms=later_ms, host="a.example")))] * 4,
        changed(last, Unsettled(**owing, stored=state.stored, retry=Retry())),
    ]
    return rare + [changed(records[n % len(records)]) for n in range(1000 - len(rare))]


def _url(number):
    """Half of all pages are one site's."""
    return f"https://site-{number % 2 and number // 2 % SITES}.example/{number}"


async def _fill(topics, templates, count, oldest_ms):
    rng, partitions = random.Random(0), topics.config.kafka.state_partitions
    batches, sent = [topics.producer.create_batch() for _ in range(partitions)], []

    async def send(partition):
        batch, batches[partition] = batches[partition], topics.producer.create_batch()
        sent.append(await topics.producer.send_batch(batch, topics.changelog, partition=partition))

    for number in range(count):
        url = _url(number)
        text = rng.choice(templates).replace(_URL.encode(), url.encode())
        row = pack(text.replace(b"%d" % _REVISION, b"%d" % (oldest_ms + number)))
        key, partition = urls.page_id(url).encode(), kafka.state_partition(url, partitions)
        while not batches[partition].append(key=key, value=row, timestamp=None):
            await send(partition)
    for partition in range(partitions):
        if batches[partition].record_count():
            await send(partition)
    await asyncio.gather(*sent)


def _paths(count, oldest_ms):
    deep = position(oldest_ms + count // 20, bytes(32)).hex()
    return {
        "the latest": "/",
        "95% of the way down": f"/?after={deep}",
        "a site with half the rows": "/?site=site-0.example",
        "that site, 95% of the way down": f"/?site=site-0.example&after={deep}",
        "a small site": "/?site=site-1.example",
        **{
            f"status {each}": f"/?status={each}"
            for each in ("ok", "none", "kept", "failed", "gone")
        },
        **{
            f"owed {each}": f"/?owed={each}"
            for each in ("anything", "retry", "turn", "visit", "renditions")
        },
        "site, status and owed": "/?site=site-0.example&status=kept&owed=visit",
        "look up, and why": f"/lookup?url={_url(count // 2)}",
        "skips": "/skips",
        "dead letters": "/dead-letters",
    }


async def _measure(worker, paths, calls):
    rows = []
    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(PATIENCE)) as http:
        for name, path in paths.items():
            ms = []
            for _ in range(calls):
                started = time.perf_counter()
                async with http.get(worker.url + path, raise_for_status=True) as response:
                    text = await response.text()
                ms.append(1000 * (time.perf_counter() - started))
                html = LexborHTMLParser(text)
                if alert := html.css_first("[role=alert]"):
                    raise SystemExit(f"{path}: {alert.text()}")
            rows.append([name, len(html.css(".card, .journal li")), spread(ms)])
    return rows
