"""A changelog that loses rows: disks write them again, and `prune` waits until it is whole."""

import asyncio
import signal

import psutil
import pytest

from pagecover import ConfigError, kafka, urls
from pagecover.prune import records
from pagecover.prune.run import Prune
from pagecover.storage.s3 import S3Store
from tests.support import rigged
from tests.support.topics import truncate
from tests.support.workers import until

pytest_plugins = ["tests.support.stream"]


@pytest.fixture
async def store(stream):
    async with S3Store.open(stream.topics.config.object_store, patient=False) as opened:
        yield opened


async def publish(stream, names):
    """The keys of the pages' objects."""
    before = len(stream.topics.outcomes)
    for name in names:
        await stream.topics.publish(stream.site.page(name))
    await stream.topics.settled()
    return {each["image"]["renditions"][0]["key"] for each in stream.topics.outcomes[before:]}


async def delete_changelog(topics):
    async def deleted():
        return topics.changelog not in await topics.admin.list_topics()

    await topics.admin.delete_topics([topics.changelog])
    await until(deleted)
    await kafka.provision(topics.admin, topics.config)


async def unused(stream, delete=False, accept_loss=False):
    """What `prune` finds with no grace period, or None if it refuses."""
    found = set()

    def report(fate, listed):
        if fate == "unused":
            found.add(listed.key)

    config = stream.topics.config
    config = config.model_copy(
        update={"limits": config.limits.model_copy(update={"page_seconds": 0})}
    )
    try:
        await Prune(config, -10, delete, report, lambda _: None).for_workers(accept_loss)
    except ConfigError as error:
        assert "may have lost rows" in str(error)
        return None
    return found


async def until_whole(stream):
    async def whole():
        return await unused(stream) is not None

    await until(whole)


async def remembered(stream):
    return {row.key.decode() for row in await stream.topics.read(stream.topics.changelog)}


def ids(stream, names):
    return {urls.page_id(stream.site.page(name)["url"]) for name in names}


async def test_a_disk_writes_its_rows_again_whatever_befalls_the_changelog(stream):
    topics, worker, names = stream.topics, stream.worker(rigged.command()), list("abcdefghijkl")
    await publish(stream, names)
    worker.kill()  # most likely before it has read those rows back
    await delete_changelog(topics)
    assert await unused(stream) is None

    rigged.set_trap(worker, "logged")
    assert await worker.start().exited() == -signal.SIGKILL
    assert set() < await remembered(stream) < ids(stream, names)
    assert await unused(stream) is None

    await worker.start().ready()
    assert await remembered(stream) == ids(stream, names)
    assert await unused(stream) == set()

    await truncate(topics.admin, topics.config, topics.changelog)  # while it runs
    await until_whole(stream)
    assert await remembered(stream) == ids(stream, names)
    assert (await stream.ask(stream.site.page("a", 1)))["reason"] == "not-due"


async def test_only_the_disk_that_served_last_makes_the_changelog_whole(stream):
    early, late = list("abcd"), list("efghijkl")
    first = stream.worker()
    await publish(stream, early)
    await first.stop()
    second = stream.worker()
    await publish(stream, late)
    await second.stop()
    await delete_changelog(stream.topics)

    await first.start().ready()
    assert await remembered(stream) == ids(stream, early)
    assert await unused(stream) is None

    second.start()  # it gets half of the partitions, and has the rows of all
    await until_whole(stream)
    assert await remembered(stream) == ids(stream, early + late)
    assert await unused(stream) == set()


@pytest.mark.parametrize("checkpoints", ["kept", "none, as earlier releases left it"])
async def test_a_real_loss_is_refused_until_it_is_accepted(stream, store, checkpoints, monkeypatch):
    monkeypatch.setattr(records, "CONFIRM_SECONDS", 0)
    worker = stream.worker()
    forgotten = await publish(stream, "ab")
    worker.kill(lose_disk=True)
    await delete_changelog(stream.topics)
    if checkpoints != "kept":
        prefix = f"{stream.topics.config.kafka.app_id}/checkpoints/"
        for found in store.client.list_objects(store.bucket, prefix):
            store.client.remove_object(store.bucket, found.object_name)
    worker.start()
    (new,) = await publish(stream, "c")

    assert await unused(stream, accept_loss=True) == forgotten
    assert await unused(stream, delete=True) is None
    assert await unused(stream, delete=True, accept_loss=True) == forgotten
    assert await unused(stream) == set()
    assert await store.has(new)


async def test_another_deployments_disk_stops_the_start(stream, store):
    topics, stranger = stream.topics, stream.worker()
    await publish(stream, "a")
    await stranger.stop()
    await delete_changelog(topics)
    elsewhere = {"bucket": f"{store.bucket}-2"}
    worker = stream.worker(objectStore=elsewhere)
    await publish(stream, "b")
    await worker.stop()

    stranger.config["objectStore"] |= elsewhere
    assert await stranger.start().exited() == 2
    assert "another deployment's table" in stranger.output().splitlines()[-1]
    assert await remembered(stream) == ids(stream, "b")


async def test_a_slow_page_gets_back_the_object_that_was_pruned_meanwhile(stream, store):
    worker = stream.worker(rigged.command(), kafka={"sessionTimeoutSeconds": 120})
    for hour in (0, 48):  # it uploads its picture, and then keeps it
        rigged.set_trap(worker, "sent", signal.SIGSTOP)
        key = (await stream.ask(stream.site.page("a", hour)))["image"]["renditions"][0]["key"]
        await until(lambda: psutil.Process(worker.process.pid).status() == psutil.STATUS_STOPPED)
        store.client.remove_object(store.bucket, key)
        await asyncio.sleep(records.CONFIRM_SECONDS)  # `prune` has let go of its copy
        worker.process.send_signal(signal.SIGCONT)
        await stream.topics.settled()
        assert await store.has(key)
    assert len(stream.topics.documents) == 2
