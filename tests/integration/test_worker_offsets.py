"""No offset is committed past a page in flight."""

import json

from aiokafka import AIOKafkaProducer

from pagecover import kafka
from tests.support.workers import until

pytest_plugins = ["tests.support.stream"]

PATIENT = {"timeoutSeconds": 120}


async def commits(stream, expected):
    async def reached():
        committed = await stream.topics.committed()
        return {partition: committed.get(partition) for partition in expected} == expected

    await until(reached, what=f"the offsets {expected}")


async def test_pages_in_flight_hold_the_commit_back(stream):
    topics, site = stream.topics, stream.site

    def page(name, held):
        return site.page(name, picture=f"held/{name}" if held else "quick")

    # With no earlier commit; right at the committed offset; and first after a gap.
    for offset in range(10):
        await topics.publish(page(f"a{offset}", offset < 3), partition=0)
        await topics.publish(page(f"b{offset}", offset == 5), partition=1)
    options = kafka.producer_options(topics.config)
    async with AIOKafkaProducer(**options, transactional_id=topics.names.pages) as producer:
        for names in (["aborted"] * 3, ["c0", "c1", "c2"], ["aborted"]):
            await producer.begin_transaction()
            for name in names:
                value = json.dumps(page(name, name == "c0")).encode()
                await producer.send_and_wait(topics.names.pages, value, partition=2)
            aborted = "aborted" in names
            await (producer.abort_transaction() if aborted else producer.commit_transaction())
    worker = stream.worker(fetch=PATIENT)
    await topics.answers(7 + 9 + 2)
    # The commit of a later page shows that the worker has had its chance to commit too much.
    await topics.publish(page("later", False), partition=3)
    await commits(stream, {0: 0, 1: 5, 2: 4, 3: 1})

    # Stopping gives up on them, and commits no further either.
    assert await worker.stop() == 0
    assert await topics.committed() == {0: 0, 1: 5, 2: 4, 3: 1}
    for name in ("a0", "a1", "a2", "b5", "c0"):
        site.release(name)
    worker.start()
    await commits(stream, {0: 10, 1: 10, 2: 10})
    await topics.settled()
    titles = [document["title"] for document in topics.documents]
    assert len(titles) == len(set(titles)) == 24
    assert "Page aborted" not in titles


async def test_sigterm_lets_pages_in_flight_finish(stream):
    worker = stream.worker(kafka={"drainSeconds": 30}, fetch=PATIENT)
    await stream.topics.publish(stream.site.page("slow", picture="held/slow"), partition=0)
    await until(lambda: stream.site.asked)
    worker.process.terminate()
    await until(lambda: worker.logged("stopping"))
    assert (await worker.get("/readyz"))[0] == 503
    stream.site.release("slow")
    assert await worker.exited() == 0
    assert (await stream.topics.answers(1))[0]["image_status"] == "ok"
    assert (await stream.topics.committed())[0] == 1


async def test_a_killed_worker_is_not_waited_for_once_it_is_back(stream):
    worker = await stream.worker(kafka={"sessionTimeoutSeconds": 300}).ready()
    worker.kill()
    await worker.start().ready(50)  # the group would wait for a minute
    assert (await stream.ask(stream.site.page("story")))["change"] == "new"
