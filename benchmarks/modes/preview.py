"""How long one caller of /preview waits, on `serve` and on workers."""

import json
import secrets
import ssl
import time
from urllib.parse import urljoin

import aiohttp

from benchmarks.bench import PATIENCE, event
from benchmarks.fleet import DAILY, fleet
from benchmarks.meter import cpu_seconds
from benchmarks.report import number, percentiles, table
from benchmarks.web.origin import HOSTS
from benchmarks.web.pages import TOKEN
from infra.stack import Stack
from tests.support.serving import Server
from tests.support.workers import PAGECOVER


async def run(bench):
    async with bench.served(delay_ms=0) as near, aiohttp.ClientSession() as session:
        # The first page of each site costs a robots.txt, and they warm the processes up.
        count = bench.count(150)
        pages = [_hosted(near, page) for page in near.pages(len(HOSTS) + 2 * count)]
        parts = pages[: len(HOSTS)], pages[len(HOSTS) : -count], pages[-count:]
        with Server(DAILY, near.folder(), near.origin.trusted_by(PAGECOVER)) as server:
            rows = await _measure(near, session, "serve", [await server.ready(PATIENCE)], *parts)
        with Stack() as stack:
            for name, workers in (("one worker", 1), ("two workers", 2)):
                async with fleet(near, stack, workers) as running:
                    rows += await _measure(near, session, name, running.workers, *parts)
    table(
        "POST /preview, one call at a time, with an origin that answers at once over TLS",
        ["on", "page", "p50 ms", "p95 ms", "p99 ms", "CPU ms a call"],
        rows,
    )


def _hosted(bench, page):
    """The page, at an address where the origin serves it."""
    name = f"{secrets.token_hex(8)}.html"
    (bench.origin.folder / name).write_text(page.html.replace(TOKEN, secrets.token_hex(16)))
    return page._replace(url=f"{page.url.partition('/news/')[0]}/files/{name}")


async def _measure(bench, session, name, servers, firsts, fetched, posted):
    pids, rows = [server.process.pid for server in servers], []

    async def calls(label, bodies, expected):
        seconds, documents, cpu = [], [], cpu_seconds(pids)
        for body in bodies:
            started = time.perf_counter()
            async with session.post(f"{servers[0].url}/preview", data=body) as response:
                answer = await response.read()
            seconds.append(time.perf_counter() - started)
            documents.append(json.loads(answer))
            if response.headers.get("Pagecover-Result") != expected or not documents[-1]["image"]:
                raise SystemExit(f"/preview answered {response.status}: {answer[:600]}")
        each = (cpu_seconds(pids) - cpu) / len(bodies)
        rows.append([name, label, *percentiles(seconds), number(1000 * each)])
        return seconds, documents

    def asking(pages):
        return [json.dumps({"url": page.url}) for page in pages]

    await calls("new, on a new site", asking(firsts), "new")
    seconds, documents = await calls("new", asking(fetched), "new")
    origin_seconds = await _downloads(bench, documents)
    own = [whole - origins for whole, origins in zip(seconds, origin_seconds, strict=True)]
    rows.append([name, "new, less the origin's time", *percentiles(own), ""])
    await calls("new, posted whole", [event(page) for page in posted], "new")
    await calls("known", asking(fetched) * 5, "remembered")
    return rows


async def _downloads(bench, documents):
    """The origin's time: what each page and its picture take on a connection that is open."""
    seconds, tls = [], ssl.create_default_context(cafile=bench.origin.folder / "ca.pem")
    async with aiohttp.ClientSession(raise_for_status=True) as session:

        async def download(*urls):
            for url in urls:
                async with session.get(url, ssl=tls) as response:
                    await response.read()

        for document in documents:
            await download(urljoin(document["url"], "/robots.txt"))
            started = time.perf_counter()
            await download(document["url"], document["image"]["url"])
            seconds.append(time.perf_counter() - started)
    return seconds
