"""Pages in through Kafka, outcomes out, and pictures in MinIO."""

import base64
import json
import random

from aiokafka.admin import NewPartitions
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.protocol.produce import ProduceRequest
from aiokafka.record.default_records import _DefaultRecordBatchBuilderPy

from pagecover import times, urls
from pagecover.config.limits import MIB
from pagecover.storage.s3 import connect
from tests.support import rigged
from tests.support.pictures import opened
from tests.support.workers import until

pytest_plugins = ["tests.support.stream"]


def headers(record):
    return {name: value.decode() for name, value in record.headers}


def noise(size):
    return base64.b64encode(random.Random(size).randbytes(size * 3 // 4)).decode()


async def test_a_page_becomes_a_document_and_is_then_held_back(stream):
    worker = stream.worker()
    event = stream.site.page("story", case="first")
    document = await stream.ask(event, partition=2)
    skip = await stream.ask(stream.site.page("story", 1))

    assert (document["change"], document["title"]) == ("new", "Page story")
    assert document["metadata"]["case"] == "first"
    store, key = stream.topics.config.object_store, document["image"]["renditions"][0]["key"]
    assert key.startswith(stream.config["kafka"]["appId"])
    assert opened(connect(store).get_object(store.bucket, key).data).width == 240
    assert skip["reason"] == "not-due"
    (record,) = await stream.topics.read(stream.topics.names.documents)
    assert record.key.decode() == urls.page_id(event["url"])
    assert await worker.stop() == 0
    (line,) = worker.logged("document")
    assert (line["url"], line["partition"], line["offset"]) == (event["url"], 2, 0)
    assert all(json.loads(line)["level"] == "info" for line in worker.output().splitlines())


class Latin1(str):
    def encode(self, *_):
        return super().encode("latin-1")


async def test_a_header_name_that_is_not_utf8_does_not_stop_its_partition(stream):
    await stream.worker().ready()
    batch = _DefaultRecordBatchBuilderPy(2, 0, 0, -1, -1, -1, MIB)
    for number, name in enumerate(["plain", Latin1("café"), "plain"]):
        value = json.dumps(stream.site.page(f"page-{number}")).encode()
        batch.append(number, times.now_ms(), None, value, [(name, b"x")])
    data, producer = bytes(batch.build()), stream.topics.producer
    request = ProduceRequest(None, -1, 10_000, [(stream.topics.names.pages, [(0, data)])])
    await producer.client.send(producer.client.get_random_node(), request)
    assert len(await stream.topics.answers(3, seconds=30)) == 3


async def test_bad_records_become_dead_letters_and_the_stream_goes_on(stream):
    stream.worker(rigged.command(), limits={"eventBytes": MIB})
    oversized = json.dumps(stream.site.page("long", text="word " * MIB)).encode()
    cases = [
        (b"key", b"not json", "Invalid JSON"),
        (b"\xff", b'{"body": ""}', "url: Field required"),
        (b"tombstone", None, "the record is empty"),
        (None, b"", "the record is empty"),
        (None, b'{"url": "http://a.example/", "body_ref": "s3://others/page"}', "body_ref"),
        (None, oversized, "over limits.eventBytes"),
        # These fail after the worker has dropped their bytes.
        (b"late", json.dumps(stream.site.page("bug")).encode(), "ZeroDivisionError"),
        (None, json.dumps(stream.site.page("bug-cancel")).encode(), "CancelledError"),
    ]
    for number, (key, value, _) in enumerate(cases):
        await stream.topics.publish(value, key, partition=1, timestamp_ms=times.DAY_MS + number)
    assert (await stream.ask(stream.site.page("good"), partition=1))["change"] == "new"
    await stream.topics.settled()

    letters = sorted(stream.topics.dead, key=lambda letter: int(headers(letter)["offset"]))
    for number, (letter, (key, value, cause)) in enumerate(zip(letters, cases, strict=True)):
        found = headers(letter)
        assert (letter.key, letter.value) == (key, value)
        assert cause in found.pop("error")
        assert found == {
            "topic": stream.topics.names.pages,
            "partition": "1",
            "offset": str(number),
            "timestamp": str(times.DAY_MS + number),
        }


async def test_records_near_the_limit_pass_in_every_partition(stream):
    for number in range(4):
        event = stream.site.page(number) | {"unknown": noise(15 * MIB)}
        await stream.topics.publish(event, partition=number)
        await stream.topics.publish(stream.site.page(f"small-{number}"), partition=number)
    await stream.topics.producer.flush()
    stream.worker()
    assert [outcome["change"] for outcome in await stream.topics.answers(8)] == ["new"] * 8


async def test_what_is_too_large_for_the_broker_is_still_answered(stream):
    names = stream.topics.names
    limit = {"max.message.bytes": str(MIB // 2)}
    await stream.topics.admin.alter_configs(
        [
            ConfigResource(ConfigResourceType.TOPIC, name, limit)
            for name in (names.documents, names.dead_letter)
        ]
    )
    inline = {"storages": ["URL", "OBJECT", "INLINE"], "scaleDimensions": "800x800"}
    stream.worker(featuredImage=inline)

    small = await stream.ask(stream.site.page("small"))
    large = await stream.ask(stream.site.page("noise"))
    assert "crawler.featured-image-inline" in small["metadata"]
    assert "crawler.featured-image-inline" not in large["metadata"]
    assert large["image"]["renditions"][0]["bytes"] > MIB
    assert (await stream.ask(stream.site.page("noise", 1)))["reason"] == "not-due"

    await stream.topics.publish(noise(2 * MIB).encode(), partition=3)
    (letter,) = await until(lambda: stream.topics.dead)
    assert letter.value == b""
    assert "left out" in headers(letter)["error"]
    assert headers(letter)["partition"] == "3"


async def test_only_pages_of_another_workers_url_are_forwarded(stream):
    topics = stream.topics
    await topics.admin.create_partitions({topics.names.pages: NewPartitions(12)})
    workers = [stream.worker(rigged.command(TRIM_SECONDS=1)) for _ in range(2)]

    def shares():
        return [len(term["state_partitions"]) for w in workers for term in w.logged("serving")[-1:]]

    await until(lambda: shares() == [2, 2])
    await topics.producer.client.force_metadata_update()
    for number in range(40):
        event = stream.site.page(number)
        await topics.publish(event, event["url"].encode())
    await topics.answers(40)
    assert sum((await topics.ends(topics.forwarded)).values()) == 0

    # With no `fetched_at`, the record's timestamp is the event's time, on either path.
    for number in range(40):
        event = stream.site.page(f"timeless-{number}") | {"fetched_at": None}
        await topics.publish(event, partition=0, timestamp_ms=1_600_000_000_123)
    outcomes = await topics.answers(80)
    assert {outcome["fetched_at"] for outcome in outcomes[40:]} == {"2020-09-13T12:26:40.123Z"}
    forwarded = sum((await topics.ends(topics.forwarded)).values())
    assert 0 < forwarded < 40
    assert sum([await w.metric("pagecover_forwarded_total") for w in workers]) == forwarded

    async def trimmed():
        return not await topics.read(topics.forwarded)

    await until(trimmed)


async def test_a_page_does_not_pass_one_that_was_forwarded_before_a_rebalance(stream):
    topics, pages = stream.topics, range(150)
    for number in pages:
        earlier = stream.site.page(number, 0, picture="one")
        await topics.publish(earlier, topic=topics.forwarded, partition=stream.partition(earlier))
    for number in reversed(pages):
        await topics.publish(stream.site.page(number, 48, picture="one", text="More."))
    await topics.producer.flush()
    stream.worker(limits={"pagesInFlight": 20})
    await topics.answers(300)
    assert sorted(d["change"] for d in topics.documents) == ["new"] * 150 + ["updated"] * 150


async def test_slow_origins_hold_a_place_but_no_bytes(stream):
    worker = stream.worker(limits={"pagesInFlight": 10, "bytesInFlight": 300_000})
    for number in range(30):
        page = stream.site.page(number, picture=f"held/{number}", text="word " * 20_000)
        await stream.topics.publish(page)
    await until(lambda: len(stream.site.asked) == 10)

    async def reported():
        names = ("lag", "pages_in_flight", "bytes_in_flight")
        return [await worker.metric(f"pagecover_{name}") for name in names] == [30, 10, 0]

    await until(reported)
    assert len(stream.site.asked) == 10
    for number in range(30):
        stream.site.release(str(number))
    assert {document["image_status"] for document in await stream.topics.answers(30)} == {"ok"}
