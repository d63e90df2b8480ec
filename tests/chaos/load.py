"""A worker under load: its memory, and its rate beside dead hosts."""

import asyncio
import itertools
import random
import socket
import statistics
import time
from contextlib import ExitStack, asynccontextmanager, suppress

import psutil

from infra.stack import Stack
from tests.support import site
from tests.support.topics import Topics
from tests.support.workers import Worker, merged, until

MB = 10**6
MEMORY_LIMIT_MB = 600
STEADY_RATE = 25
BACKLOG = 1500
WARM_UP, PARKED_LIMIT_MB = 2000, 50


@asynccontextmanager
async def staged(directory, settings, hosts=20, delays=(0.02, 0.1, 0.5)):
    with Stack(directory=directory) as stack:
        config = merged(stack.config(), site.DAILY, settings)
        worker = Worker(config, directory / "worker")
        try:
            async with Topics(config) as topics, site.serve(hosts, delays) as origin:
                yield topics, origin, worker
        finally:
            worker.kill()


def full_pages(origin):
    """New pages of 250 KB, each with a picture of its own. One in ten of those is large."""
    chance = random.Random(1)
    words = [chance.randbytes(chance.randint(1, 5)).hex() for _ in range(2000)]
    blocks = [
        f'<div class="c{n}"><p>{" ".join(chance.choices(words, k=60))}<a href="/{n}">more</a></div>'
        for n in range(5000)
    ]
    for number in itertools.count():
        picture = f"noise-{number}" if number % 10 == 0 else number
        text = "".join(chance.choices(blocks, k=530))
        yield origin.page(number, picture=picture, text=text, host=number % 20)


async def watch_memory(worker, samples):
    while True:
        with suppress(psutil.NoSuchProcess):
            samples.append(sum(p.memory_full_info().pss for p in worker.family()) / MB)
        await asyncio.sleep(1)


async def memory(directory, arguments):
    """PSS of all of a worker's processes: at a steady rate, then behind two backlogs."""
    phases = {}
    async with staged(directory, {"limits": {"processes": arguments.processes}}) as stage:
        topics, origin, worker = stage
        pages, samples = full_pages(origin), []
        await worker.start().ready()
        watching = asyncio.create_task(watch_memory(worker, samples))
        started = time.monotonic()
        for number in range(round(arguments.minutes * 60 * STEADY_RATE)):
            await topics.publish(next(pages))
            await asyncio.sleep(started + number / STEADY_RATE - time.monotonic())
        phases["under the steady load"] = list(samples)
        for backlog in (BACKLOG, 10 * BACKLOG):
            await topics.settled(900)
            await worker.stop()
            for page in itertools.islice(pages, backlog):
                await topics.publish(page)
            samples.clear()
            worker.start()
            await topics.settled(1800)
            phases[f"behind {backlog} pages"] = list(samples)
        child = statistics.median(p.memory_full_info().pss for p in worker.family()[1:]) / MB
        watching.cancel()
    passed, figures = True, {"MB for each of limits.processes": round(child)}
    for name, series in phases.items():
        size = len(series) // 4
        quarters = [round(statistics.median(series[n * size :][:size])) for n in range(4)]
        figures[f"MB {name}, the median of each quarter"] = " ".join(map(str, quarters))
        figures[f"MB {name}, at the peak"] = round(max(series))
        # The caches and the pages in flight take a while to fill, and must then stay level.
        passed &= quarters[3] < 1.1 * quarters[2] and max(series) < MEMORY_LIMIT_MB
    return passed, figures


async def parked(directory, arguments):
    """What pages that are parked behind one slow host add to a worker's memory."""
    async with staged(directory, {}, 1, delays=(3,)) as (topics, origin, worker):
        numbers, sizes = itertools.count(), []
        await worker.start().ready()
        for count in (WARM_UP, arguments.pages):
            started = time.monotonic()
            for number in itertools.islice(numbers, count):
                await topics.publish(origin.page(number))
            await topics.settled(3600)
            sizes.append(sum(p.memory_full_info().pss for p in worker.family()) / MB)
        rate, owed = (
            count / (time.monotonic() - started),
            await worker.metric("pagecover_owed_pictures"),
        )
        before = len(origin.asked)
        await asyncio.sleep(15)
        return sizes[1] - sizes[0] < PARKED_LIMIT_MB, {
            "pages parked at the end": round(owed),
            f"MB behind {WARM_UP} pages": round(sizes[0]),
            f"MB behind {arguments.pages} more": round(sizes[1]),
            "pages a second through the input": round(rate),
            "pictures a second afterwards, of the 5.3 that the host allows": round(
                (len(origin.asked) - before) / 15, 1
            ),
        }


async def dead_hosts(directory, arguments):
    """The rate of good pages behind a backlog, without and then with one host in ten dead."""
    count, rates, numbers = 20_000, [], itertools.count()
    hosts = arguments.hosts
    async with staged(directory, {}, hosts) as (topics, origin, worker):
        with ExitStack() as listeners:
            # They never accept a connection, let alone answer.
            silent = [
                listeners.enter_context(socket.create_server((f"127.0.1.{n}", 0)))
                for n in range(1, hosts // 10 + 1)
            ]
            usual = list(origin.urls)
            for dead in ([], silent):
                origin.urls = ["http://{}:{}".format(*s.getsockname()) for s in dead]
                origin.urls += usual[len(dead) :]
                for number in itertools.islice(numbers, count):
                    await topics.publish(origin.page(number, host=number % hosts))
                await topics.producer.flush()
                topics.outcomes.clear()
                await worker.start().ready()
                started, good = time.monotonic(), count - count * len(dead) // hosts

                def answered(good=good):
                    enough = len(topics.outcomes) >= good
                    return enough and sum(bool(o["image"]) for o in topics.outcomes) >= good

                await until(answered, 1800)
                rates.append(good / (time.monotonic() - started))
                await topics.settled(900)
                await worker.stop()
    share = rates[1] / rates[0]
    return share >= 0.8, {
        "pages a second, with every host alive": round(rates[0]),
        "good pages a second, with one host in ten dead": round(rates[1]),
        "share of the usual rate": f"{share:.0%}",
    }
