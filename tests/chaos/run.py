"""One chaos run: a compacted start, the faults, a replay of everything, and the audit."""

import asyncio
import json
import random
import time
from contextlib import AsyncExitStack

from aiokafka import AIOKafkaConsumer
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import CommitFailedError

from infra.stack import Stack
from pagecover import kafka
from pagecover.record import from_row
from pagecover.retrying import attempts
from pagecover.storage.s3 import connect
from tests.chaos import audit, troubled, upgrade
from tests.chaos.crawl import Crawl
from tests.chaos.scene import SESSION_SECONDS, Scene
from tests.support import rigged, site
from tests.support.proxy import Proxy
from tests.support.topics import Topics
from tests.support.workers import Worker, merged, until

SETTINGS = {
    "kafka": {
        "topics": {"documents": "outcomes", "skipped": "outcomes"},
        "sessionTimeoutSeconds": SESSION_SECONDS,
        "drainSeconds": 3,
    },
    "limits": {"processes": 1},
    # The release's rendition, so that an upgrade changes no document.
    "featuredImage": {"imageFormat": "png"},
}


async def run(directory, plan, events, rate, seed):
    """Returns the audit's findings, and the figures of the run."""
    chance, started = random.Random(seed), time.monotonic()
    async with AsyncExitStack() as opened:
        properties = {"log.cleaner.backoff.ms": 500}
        stack = Stack(
            directory=directory, kafka_properties=properties, brokers=plan.brokers, proxied=True
        )
        opened.enter_context(stack)
        proxies = [await opened.enter_async_context(Proxy.before(node)) for node in stack.brokers]
        config = merged(stack.config(), site.DAILY, SETTINGS)
        topics = await opened.enter_async_context(Topics(config))
        origin = await opened.enter_async_context(site.serve(8, (0, 0, 0.02, 0.1, 0.5)))
        crawl = Crawl(topics, origin, seed)
        ailing = site.serve(troubled.HOSTS, (), troubled.TroubledSite(), troubled.FIRST_ADDRESS)
        owed = troubled.Troubled(topics, await opened.enter_async_context(ailing))
        if plan.proxied:
            config = merged(config, {"kafka": {"brokers": [proxy.address for proxy in proxies]}})
        command = rigged.command(RETRY_SECONDS=troubled.RETRY_SECONDS)
        workers = [Worker(config, directory / f"worker-{n}", command) for n in range(3)]
        for worker in workers:
            opened.callback(worker.kill)
        scene = Scene(stack, proxies, topics, crawl, owed, workers, chance)

        await compact(topics, crawl)
        for worker in workers[:2]:
            upgrade.start_release(worker, directory) if plan.upgrades else worker.start()
        crawling = asyncio.create_task(crawl.run(rate))
        opened.callback(crawling.cancel)
        if plan.upgrades:
            await upgrade.upgrade(scene, command)
        opened.callback(asyncio.create_task(owed.run(rate / 30)).cancel)
        for name, fault in chance.sample(plan.faults, len(plan.faults)):
            await scene.flowing()
            progress = f"{len(crawl.visits):7} events {len(topics.outcomes):7} outcomes"
            print(f"{time.monotonic() - started:5.0f} s {progress}  {name}", flush=True)
            await fault(scene)
        await scene.flowing()
        await until(lambda: len(crawl.visits) >= events, 60 + 2 * events / rate, "enough events")
        crawl.stop()
        await crawling
        await owed.healed()
        await topics.settled(900)

        stamped = zip(topics.sent_ms, topics.outcomes, strict=True)
        outcomes = [outcome for _, outcome in sorted(stamped, key=lambda pair: pair[0])]
        outcomes = [outcome for outcome in outcomes if not troubled.is_troubled(outcome)]
        never_healed, healing = owed.wrong(), owed.documents()
        replayed = await replay(scene)
        store = topics.config.object_store
        listing = connect(store).list_objects(store.bucket, recursive=True)
        objects = {entry.object_name: entry.size for entry in listing}
        changelog = await topics.read(topics.changelog)
        rows = {row.key.decode(): from_row(row.value).visit.fetched_ms for row in changelog}
        dead = [letter.value for letter in topics.dead]
    findings = audit.audit(crawl, outcomes, dead, objects, rows)
    findings.uncalled_for += [outcome["url"] for outcome in replayed if "change" in outcome]
    findings.never_healed += never_healed
    copies = (copy for each in healing if each["image"] for copy in each["image"]["renditions"])
    findings.missing_objects += [copy["key"] for copy in copies if copy["key"] not in objects]
    cases = {outcome["metadata"].get("case") for outcome in replayed}
    findings.lost += sorted(crawl.visits.keys() - crawl.hidden - cases)
    repeats = audit.repeats(outcomes)
    return findings, {
        "events": len(crawl.visits) + len(crawl.garbage),
        "faults": len(plan.faults),
        "connections reset": scene.connections_reset,
        "seconds to recover from a broker's fault, at most": round(scene.slowest_recovery),
        "documents": sum("change" in outcome for outcome in outcomes) - repeats["documents"],
        "objects": len(objects),
        "pages that were parked": _count(healing, "host"),
        "pages whose picture failed": _count(healing, "status"),
        "repeated documents": repeats["documents"],
        "repeats that were skips": repeats["skips"],
        "seconds": round(time.monotonic() - started),
    }


def _count(documents, cause):
    return len({each["url"] for each in documents if cause in (each["image_error"] or "")})


async def compact(topics, crawl):
    """Leave gaps at the start of the input: every other event is replaced under its key."""

    async def configure(settings):
        resource = ConfigResource(ConfigResourceType.TOPIC, topics.names.pages, settings)
        await topics.admin.alter_configs([resource])

    async def publish(key):
        event = crawl.visit(crawl.new_page(), 0)
        await (await topics.publish(event, key, partition=0))
        return event["metadata"]["case"]

    async def compacted():
        await publish(b"roll %f" % time.monotonic())  # only a closed segment is compacted
        kept = {
            json.loads(r.value)["metadata"]["case"] for r in await topics.read(topics.names.pages)
        }
        return not kept & crawl.hidden

    eager = {"segment.ms": "500", "min.cleanable.dirty.ratio": "0"}
    await configure({"cleanup.policy": "compact"} | eager)
    for number in range(20):
        crawl.hidden.add(await publish(b"%d" % number))
        await publish(b"%d" % number)
    await until(compacted, what="compaction")
    await configure({"cleanup.policy": "delete"})


async def replay(scene):
    """Rewind the group to the start of the input, and return what comes out then."""
    topics, workers = scene.topics, scene.workers[:2]
    await asyncio.sleep(6)  # owners write again, within five seconds, any row that was overtaken
    assert await asyncio.gather(*(worker.stop() for worker in workers)) == [0, 0]
    await topics.settled()
    before, settings = len(topics.outcomes), topics.config.kafka
    options = kafka.consumer_options(settings)
    async with AIOKafkaConsumer(group_id=settings.app_id, **options) as operator:
        operator.assign(partitions := await topics.partitions(topics.names.pages))
        # A worker that stops during a rebalance stays in the group until its session ends.
        async for attempt in attempts(CommitFailedError, 4 * SESSION_SECONDS):
            with attempt:
                await operator.commit(dict.fromkeys(partitions, 0))
    workers[0].kill(lose_disk=True)
    for worker in workers:
        worker.start()
    await topics.settled(900)
    return topics.outcomes[before:]
