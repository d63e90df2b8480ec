"""Faults of single brokers, and of the connections to them."""

import asyncio
from contextlib import contextmanager, suppress

import psutil
from aiokafka.errors import KafkaError

from tests.support.workers import until


async def reset_connections(times, scene):
    """All of the workers' connections at once. Some resets come while they connect again."""
    for _ in range(times):
        await asyncio.sleep(scene.chance.choice([0.01, 0.2, 0.5, 1]))
        cut = await until(lambda: sum(proxy.reset() for proxy in scene.proxies))
        scene.connections_reset += cut
    await scene.recovers()


async def rolling_restart(scene):
    for broker in scene.stack.brokers:
        await asyncio.to_thread(broker.restart)
        await scene.recovers()
        await in_sync(scene.topics)


async def kill_leader(scene):
    """The leader of a partition of the changelog. It stays down until the workers do without it."""
    (topic,) = await scene.topics.admin.describe_topics([scene.topics.changelog])
    broker = scene.stack.brokers[scene.chance.choice(topic["partitions"])["leader"] - 1]
    broker.kill()
    await scene.recovers()
    await asyncio.to_thread(broker.start)
    await in_sync(scene.topics)


async def freeze_coordinator(scene):
    """Its connections stay open, and it takes new ones, but it answers nothing."""
    with frozen(await coordinator(scene.stack, scene.topics)):
        await scene.recovers()
    await in_sync(scene.topics)


async def coordinator(stack, topics):
    return stack.brokers[await topics.admin.find_coordinator(topics.config.kafka.app_id) - 1]


@contextmanager
def frozen(server):
    process = psutil.Process(server.pid)
    process.suspend()
    try:
        yield
    finally:
        process.resume()


async def in_sync(topics):
    """Wait until the cluster could lose a broker again."""

    async def whole():
        with suppress(KafkaError):
            partitions = [p for t in await topics.admin.describe_topics() for p in t["partitions"]]
            return partitions and all(len(p["isr"]) == len(p["replicas"]) for p in partitions)
        return False

    for _ in range(5):  # a broker that has just come back still tells how things were
        await until(whole, 120, "every replica to be in sync")
        await asyncio.sleep(0.1)
