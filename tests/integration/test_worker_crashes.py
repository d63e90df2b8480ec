"""No record crashes a worker for ever, and no worker idles in silence."""

import signal

import pytest
from aiokafka import AIOKafkaConsumer

from pagecover import kafka
from tests.support import rigged
from tests.support.workers import until

pytest_plugins = ["tests.support.stream"]


@pytest.mark.parametrize(
    ("name", "codes"),
    [
        ("segfault", [-signal.SIGSEGV] * 2),
        ("spin", [1] * 2),
        ("out-of-memory", [-signal.SIGKILL] * 5),
    ],
)
async def test_a_record_that_ends_the_process_ends_as_a_dead_letter(stream, name, codes):
    topics, pages = stream.topics, ["a", "b", name, "c"]
    for page in pages:
        await topics.publish(stream.site.page(page), partition=0)
    worker = stream.worker(rigged.command(STALL_SECONDS=5 if name == "spin" else 600))
    for code in codes:
        assert await worker.exited() == code
        worker.start()
    await topics.settled()
    assert {document["title"] for document in topics.documents} == {"Page a", "Page b", "Page c"}
    (letter,) = topics.dead
    assert f"/{name}".encode() in letter.value
    if name != "out-of-memory":
        assert "rigged_read" in worker.logged("the last process crashed")[-1]["report"]


async def test_a_few_kills_in_a_row_cost_no_page(stream):
    await stream.topics.publish(stream.site.page("slow", picture="held/slow"))
    worker = stream.worker()
    for _ in range(3):
        await until(lambda: stream.site.asked)
        worker.kill()
        stream.site.asked.clear()
        worker.start()
    stream.site.release("slow")
    assert (await stream.topics.answers(1))[0]["image_status"] == "ok"
    assert not stream.topics.dead


async def test_a_bug_that_every_page_sets_off_stops_the_worker(stream):
    for number in range(150):
        await stream.topics.publish(stream.site.page(f"bug-{number}", picture="one"))
    worker = stream.worker(rigged.command())
    assert await worker.exited() == 1
    assert "100 pages in a row" in worker.output()
    assert len(await stream.topics.read(stream.topics.names.dead_letter)) < 100


async def test_a_page_that_hangs_ends_two_starts_and_is_then_a_dead_letter(stream):
    worker = await stream.worker(rigged.command(STALL_SECONDS=5), kafka={"drainSeconds": 3}).ready()
    await stream.topics.publish(stream.site.page("stuck"), partition=1)

    async def unhealthy():
        return (await worker.get("/healthz"))[0] == 503

    await until(unhealthy)
    assert await worker.exited() == 3
    assert "no progress with a page of" in worker.output().splitlines()[-1]
    assert (await stream.topics.committed())[1] == 0

    assert await worker.start().exited() == 3
    worker.command = rigged.command()
    worker.start()
    await stream.topics.settled()
    assert [b"/stuck" in letter.value for letter in stream.topics.dead] == [True]


async def test_a_worker_exits_when_its_input_is_deleted(stream):
    worker = await stream.worker(rigged.command(PROBE_SECONDS=0.5)).ready()
    await stream.topics.admin.delete_topics([stream.topics.names.pages])
    assert await worker.exited() == 3
    assert worker.output().endswith(f"{stream.topics.names.pages} has been deleted\n")


async def test_a_worker_exits_when_the_group_refuses_it(stream):
    options = kafka.consumer_options(stream.topics.config.kafka)
    group = stream.config["kafka"]["appId"]
    async with AIOKafkaConsumer(stream.topics.names.pages, group_id=group, **options):
        worker = stream.worker()  # it cannot share a group with another kind of consumer
        assert await worker.exited() == 3
    assert "InconsistentGroupProtocol" in worker.output().splitlines()[-1]
