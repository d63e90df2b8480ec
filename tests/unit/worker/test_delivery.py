"""What an assignment sends and commits, and when. Only Kafka is not real."""

import asyncio
import itertools
import json
from contextlib import AsyncExitStack

import pytest
import pytest_asyncio
from aiokafka import TopicPartition
from aiokafka.errors import (
    KafkaTimeoutError,
    MessageSizeTooLargeError,
    NotLeaderForPartitionError,
    TopicAuthorizationFailedError,
)
from rocksdict import Options, Rdict
from structlog.testing import capture_logs

from pagecover import kafka, times, urls
from pagecover.errors import Unavailable
from pagecover.history.checkpoint import is_marker
from pagecover.pipeline import Pipeline
from pagecover.record.rows import unpack
from pagecover.worker import assignment, producer
from pagecover.worker.assignment import Assignment, Services
from pagecover.worker.input_record import Origin
from pagecover.worker.quarantine import quarantine
from pagecover.worker.reader import Readers
from tests.support.fake_kafka import FakeKafka, FakeReader
from tests.support.fixtures import config
from tests.support.workers import until

CONFIG = config(kafka={"statePartitions": 2}, limits={"pagesInFlight": 4, "processes": 1})
PAGES, DOCUMENTS, SKIPS, DEAD = (name for _, name in CONFIG.kafka.topics if name)
CHANGELOG, FORWARDED = kafka.changelog_topic(CONFIG.kafka), kafka.forward_topic(CONFIG.kafka)
INPUT = TopicPartition(PAGES, 0)
ASSIGNED = {TopicPartition(topic, 0) for topic in (PAGES, FORWARDED, CHANGELOG)}

# One loop, so that the tests share a pipeline and its child process.
pytestmark = pytest.mark.asyncio(loop_scope="module")


def page(name, hour=0, *, partition=0, body="<p>Some words."):
    """An event whose URL belongs to that state partition. The worker owns 0."""
    urls = (f"https://site.example/{name}/{number}" for number in itertools.count())
    url = next(url for url in urls if kafka.state_partition(url, 2) == partition)
    event = {"url": url, "fetched_at": f"2024-01-01T{hour:02}:00:00Z", "content_type": "text/html"}
    return json.dumps(event | {"body": f"<title>{name} {hour}</title>{body}"}).encode()


def readable(topic, value):
    return unpack(value) if value and topic == CHANGELOG else value or b""


class Rig:
    def __init__(self, pipeline, database, guard):
        self.kafka, self.failures, self.guard = FakeKafka(), [], guard
        self.assignment = None
        readers = Readers(*(FakeReader(self.kafka) for _ in range(3)))
        self._services = Services(
            *(CONFIG, pipeline, self.kafka, self.kafka.send, readers),
            database=lambda _: database,
            on_disk=lambda partition: partition == 0,
            quarantine=guard,
            announce=lambda _: None,
            fail=self.failures.append,
            row_bytes=CONFIG.limits.event_bytes,
        )

    def start(self, *values):
        for value in values:
            self.kafka.append(PAGES, value)
        self.assignment = Assignment(self._services, ASSIGNED)
        self.kafka.agent = self.assignment.take

    async def end(self, grace_seconds=0):
        await self.assignment.end(grace_seconds)

    def hold(self, topic, word):
        """Sends of that word to that topic get no ack until `release` is set."""
        reached, release = asyncio.Event(), asyncio.Event()

        async def wait(to, value):
            if to == topic and word.encode() in readable(to, value):
                reached.set()
                await release.wait()

        self.kafka.before_send.append(wait)
        return reached, release

    def refuse(self, topic, errors):
        """Each send of a value to that topic raises the next of `errors`, while there is one."""
        errors = iter(errors)

        async def refuse(to, value):
            if to == topic and value and (error := next(errors, None)):
                raise error

        self.kafka.before_send.append(refuse)

    def rows(self):
        return [record for record in self.kafka.records(CHANGELOG) if not is_marker(record.key)]

    def titles(self):
        return [json.loads(record.value)["title"] for record in self.kafka.records(DOCUMENTS)]

    async def commits(self, offset):
        await until(lambda: self.kafka.committed.get(INPUT) == offset, what=f"offset {offset}")


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def pipeline(tmp_path_factory):
    async with Pipeline.open(CONFIG, tmp_path_factory.mktemp("work"), prefix="test") as opened:
        yield opened


@pytest_asyncio.fixture(loop_scope="module")
async def rig(pipeline, tmp_path, monkeypatch):
    monkeypatch.setattr(assignment, "COMMIT_SECONDS", 0.001)
    monkeypatch.setattr(producer, "RETRY_SECONDS", 0.001)
    async with AsyncExitStack() as opened:
        database = opened.enter_context(Rdict(str(tmp_path / "table"), Options(raw_mode=True)))
        rig = Rig(pipeline, database, opened.enter_context(quarantine(tmp_path / "crashes", 8)))
        opened.push_async_callback(rig.end)
        yield rig


@pytest.mark.parametrize(
    ("topic", "value"),
    [
        (DOCUMENTS, page("held")),
        (CHANGELOG, page("held")),
        (SKIPS, json.dumps(json.loads(page("held")) | {"status": 500}).encode()),
        (FORWARDED, page("held", partition=1)),
        (DEAD, b"held, and no event"),
    ],
    ids=["document", "row", "skip", "forward", "dead letter"],
)
async def test_no_commit_passes_a_record_whose_send_has_no_ack(rig, topic, value):
    reached, release = rig.hold(topic, "held")
    rig.start(page("before"), value, page("after"))
    await reached.wait()
    await until(lambda: rig.assignment.offsets.pages == 1)
    await rig.end()
    assert rig.kafka.committed[INPUT] == 1

    release.set()
    rig.start()
    await rig.commits(3)
    assert any(b"held" in readable(topic, record.value) for record in rig.kafka.records(topic))


async def test_a_row_is_written_only_after_its_document_and_only_through_the_changelog(rig):
    document, row = rig.hold(DOCUMENTS, "story"), rig.hold(CHANGELOG, "story")
    rig.start(page("story"))
    await document[0].wait()
    assert not row[0].is_set()
    document[1].set()
    await row[0].wait()
    page_id = rig.kafka.records(DOCUMENTS)[0].key.decode()
    assert rig.assignment.table.get(0, page_id) is None
    row[1].set()
    await rig.commits(1)
    assert rig.assignment.table.get(0, page_id)


async def test_a_page_that_is_handled_again_is_a_skip(rig):
    rig.kafka.takes_commits = False
    rig.start(page("story"))
    await until(lambda: rig.rows())
    await rig.end(60)
    rig.kafka.takes_commits = True
    rig.start()
    await rig.commits(1)
    assert rig.titles() == ["story 0"]
    assert [json.loads(skip.value)["reason"] for skip in rig.kafka.records(SKIPS)] == ["duplicate"]


async def test_a_commit_that_the_group_refuses_is_made_again(rig):
    rig.kafka.takes_commits = False
    rig.start(page("story"))
    await until(lambda: rig.rows())
    tried = rig.kafka.commits_tried
    await until(lambda: rig.kafka.commits_tried > tried)
    rig.kafka.takes_commits = True
    await rig.commits(1)


async def test_a_urls_events_keep_their_order_through_sends_that_fail(rig):
    rig.refuse(DOCUMENTS, [NotLeaderForPartitionError(), KafkaTimeoutError()] * 3)
    rig.start(*(page("story", hour) for hour in range(3)))
    await rig.commits(3)
    assert rig.titles() == ["story 0", "story 1", "story 2"]


async def test_what_was_forwarded_before_a_rebalance_comes_before_new_input(rig):
    rig.kafka.append(FORWARDED, page("story", 0))
    rig.start(page("story", 1))
    await rig.commits(1)
    assert rig.titles() == ["story 0", "story 1"]


async def test_a_page_of_another_workers_is_forwarded_with_its_origin(rig):
    rig.start(page("ours"), theirs := page("theirs", partition=1))
    await rig.commits(2)
    (record,) = rig.kafka.records(FORWARDED)
    assert (record.partition, record.value, rig.titles()) == (1, theirs, ["ours 0"])
    assert Origin.from_headers(record.headers)[:3] == (PAGES, 0, 1)


async def test_a_refusal_stops_the_worker_and_costs_no_page(rig):
    rig.refuse(DOCUMENTS, [TopicAuthorizationFailedError()])
    rig.start(page("story", 0), page("story", 1))
    await until(lambda: rig.failures)
    await rig.end(60)
    assert [type(failure) for failure in rig.failures] == [Unavailable]
    assert (rig.kafka.committed[INPUT], rig.titles(), rig.kafka.records(DEAD)) == (0, [], [])


@pytest.mark.parametrize(("too_large", "kept"), [([DOCUMENTS], True), ([DOCUMENTS, DEAD], False)])
async def test_an_outcome_that_is_too_large_ends_as_a_dead_letter(rig, too_large, kept):
    for topic in too_large:
        rig.refuse(topic, itertools.repeat(MessageSizeTooLargeError))
    rig.start(value := page("story"))
    await rig.commits(1)
    assert [letter.value for letter in rig.kafka.records(DEAD)] == [value if kept else b""]
    assert not rig.rows()


async def test_a_worker_that_may_have_lost_its_partitions_sends_nothing(rig, pipeline):
    rig.kafka.in_group, finished = False, pipeline.finished
    rig.start(page("story"))
    await until(lambda: pipeline.finished > finished)
    await rig.end(600)  # nor does it wait for its pages
    assert (rig.titles(), rig.kafka.committed.get(INPUT, 0)) == ([], 0)


async def test_an_ending_assignment_lets_its_pages_finish_and_commits_them(rig):
    reached, release = rig.hold(DOCUMENTS, "story")
    rig.start(page("story"))
    await reached.wait()
    ending = asyncio.create_task(rig.end(600))
    await until(lambda: not rig.assignment.serving)
    release.set()
    await ending
    assert (rig.titles(), rig.kafka.committed[INPUT]) == (["story 0"], 1)


async def test_no_more_is_fetched_than_may_be_in_flight(rig, pipeline):
    (_, release), finished = rig.hold(DOCUMENTS, "story"), pipeline.finished
    rig.start(*(page(f"story-{number}") for number in range(10)))
    await until(lambda: pipeline.finished >= finished + 4)
    assert (rig.assignment.offsets.positions[INPUT], rig.assignment.lag()[INPUT]) == (4, 10)
    release.set()
    await rig.commits(10)


async def test_a_retry_that_keeps_ending_the_worker_is_dropped(rig, origin, monkeypatch):
    retrying = asyncio.Event()

    async def hang(_pipeline, _last):
        retrying.set()
        await asyncio.Future()

    image = origin.serve("/image.png", b"", status=503)
    rig.start(page("story", body=f'<meta property="og:image" content="{image}">'))
    await rig.commits(1)
    later_ms = times.now_ms() + times.DAY_MS
    monkeypatch.setattr(times, "now_ms", lambda: later_ms)
    monkeypatch.setattr(Pipeline, "retry", hang)
    for _ in range(2):
        await retrying.wait()
        rig.guard.blame_stall()
        await rig.end()
        retrying.clear()
        rig.start()
    with capture_logs() as logs:
        await until(lambda: "a retry was dropped" in [entry["event"] for entry in logs])
    assert not retrying.is_set()


async def test_a_correction_for_a_page_that_has_been_forgotten_is_dropped(rig):
    url = json.loads(page("story"))["url"]
    rig.start(page("story"), json.dumps({"url": url, "action": "forget"}).encode())
    await rig.commits(2)
    (rows,) = rig.assignment.table.stores.values()
    rows.retries.enqueue("corrections", urls.page_id(url).encode())
    await until(lambda: not any(rows.keys(b"retries/queue/")))
    assert (rig.failures, rig.assignment._handler._bugs) == ([], 0)
