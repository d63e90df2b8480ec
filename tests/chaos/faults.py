"""The faults. Each strikes while pages flow, and ends with every worker running again."""

import asyncio
import json
import signal
import time
from functools import partial

import psutil
from aiokafka import AIOKafkaProducer
from aiokafka.admin import NewPartitions
from minio import MinioAdmin
from minio.credentials import StaticProvider

from infra.stack import start_together
from pagecover import kafka
from tests.chaos.brokers import in_sync
from tests.support import rigged
from tests.support.workers import until


async def kill_after(step, lose_disk, scene):
    worker = scene.victim()
    rigged.set_trap(worker, step)
    assert await worker.exited(300) == -signal.SIGKILL
    worker.kill(lose_disk)
    worker.start()


async def kill_all(scene):
    for worker in scene.workers[:2]:
        worker.kill(lose_disk=scene.chance.random() < 0.5)
    for worker in scene.workers[:2]:
        worker.start()


async def kill_while_recovering(scene):
    worker = scene.victim()
    worker.kill(lose_disk=True)
    worker.start()
    await until(lambda: any(worker.work_dir.rglob("*.db")), 120, "the table to open")
    worker.kill()
    worker.start()


async def freeze_after(step, scene):
    """Past its session, until the other worker has taken over and has gone some way ahead."""
    frozen, other = scene.chance.sample(scene.workers[:2], 2)
    rigged.set_trap(frozen, step, signal.SIGSTOP)
    process = psutil.Process(frozen.process.pid)
    await until(lambda: process.status() == psutil.STATUS_STOPPED, 300, "the trap to spring")
    everything = scene.topics.config.kafka.state_partitions
    await until(lambda: len(other.logged("serving")[-1]["state_partitions"]) == everything, 120)
    await asyncio.sleep(3)
    frozen.process.send_signal(signal.SIGCONT)


async def terminate(scene):
    worker = scene.victim()
    assert await worker.stop() == 0
    worker.start()


async def outage(server, seconds, scene, *, sigterm=False):
    """Workers wait it out and stay healthy. One that is told to stop does so in good time."""
    servers = scene.stack.brokers if server == "kafka" else [scene.stack.minio]
    end = time.monotonic() + seconds
    staying, leaving = scene.chance.sample(scene.workers[:2], 2)
    for each in servers:
        each.kill()
    if sigterm:
        await asyncio.sleep(2)
        leaving.process.terminate()
        assert await leaving.exited(40) == 0
    await asyncio.sleep(end - time.monotonic())
    assert (await staying.get("/healthz"))[0] == 200
    await asyncio.to_thread(start_together, *servers)
    if sigterm:
        leaving.start()
    if server == "kafka":
        await scene.recovers()
        await in_sync(scene.topics)


async def store_slow(seconds, scene):
    """Frozen for nine tenths of the time, at first for longer than a request may take."""
    minio = psutil.Process(scene.stack.minio.pid)
    for pause in (seconds * 0.7, *[seconds * 0.05] * 6):
        minio.suspend()
        await asyncio.sleep(pause * 0.9)
        minio.resume()
        await asyncio.sleep(pause * 0.1)


async def store_full(seconds, scene):
    minio, bucket = scene.stack.minio, scene.topics.config.object_store.bucket
    keys = StaticProvider(minio.access_key, minio.secret_key)
    admin = MinioAdmin(endpoint=minio.address, credentials=keys, secure=False)
    await asyncio.to_thread(admin.bucket_quota_set, bucket, 1)
    await _refused_for(seconds, scene)
    await asyncio.to_thread(admin.bucket_quota_set, bucket, 0)


async def store_refusing(seconds, scene):
    minio = scene.stack.minio
    secret, minio.secret_key = minio.secret_key, "another-secret"
    await asyncio.to_thread(minio.restart)
    await _refused_for(seconds, scene)
    minio.secret_key = secret
    await asyncio.to_thread(minio.restart)


async def _refused_for(seconds, scene):
    errors = partial(scene.workers[0].metric, "pagecover_store_errors_total")
    before = await errors()
    await asyncio.sleep(seconds)
    assert await errors() > before, "the store took every upload"


async def scale(scene):
    """Down to one worker, up to three, and back."""
    _, second, third = scene.workers
    assert await second.stop() == 0
    count = len(scene.topics.outcomes)
    await until(lambda: len(scene.topics.outcomes) > count + 300, 120, "one worker to do it all")
    second.start()
    third.start()
    await scene.flowing()
    assert await third.stop() == 0


async def add_partitions(count, scene):
    total = scene.crawl.partitions + count
    await scene.topics.admin.create_partitions({scene.topics.names.pages: NewPartitions(total)})

    async def known():
        await scene.topics.producer.client.force_metadata_update()
        return len(await scene.topics.producer.partitions_for(scene.topics.names.pages)) == total

    await until(known)
    scene.crawl.partitions = total


async def transactions(scene):
    options = kafka.producer_options(scene.topics.config)
    async with AIOKafkaProducer(**options, transactional_id="crawler") as producer:
        for commit in (True, False, True, False):
            await producer.begin_transaction()
            for _ in range(25):
                event = scene.crawl.visit(scene.crawl.new_page(), 0)
                await producer.send_and_wait(scene.topics.names.pages, json.dumps(event).encode())
                if not commit:
                    scene.crawl.hidden.add(event["metadata"]["case"])
            await (producer.commit_transaction() if commit else producer.abort_transaction())
