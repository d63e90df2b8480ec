"""The producer, on real Kafka and MinIO."""

import asyncio
import json
import subprocess
import sys
from datetime import UTC, datetime

import pytest
from aiokafka.admin import NewTopic

from infra.stack import Kafka, free_port
from pagecover import BadEvent, PageEvent, Producer, Unavailable, kafka, times
from pagecover.client import topics
from pagecover.config.load import parse_config
from pagecover.events.page import decode
from pagecover.storage.s3 import connect
from tests.support.clients import records
from tests.support.workers import merged

URL = "http://site.test/a"
PADDING = "<!--" + "x" * 2**20 + "-->"


async def published(config):
    return await records(config, config.kafka.topics.pages)


async def test_events_are_keyed_by_identity_and_go_where_their_state_is(config):
    urls = [f"HTTP://Site.test:80/{n}#part" for n in range(40)]
    async with Producer(config) as producer:
        for url in urls:
            await producer.send({"url": url, "body": "<p>é"})
    found = await published(config)
    assert producer.acked == len(found) == 40
    assert {json.loads(record.value)["url"] for record in found} == set(urls)
    for record in found:
        assert record.key.startswith(b"http://site.test/") and b"#" not in record.key
        assert record.partition == kafka.state_partition(record.key.decode(), 8)


async def test_only_the_input_topic_is_created_and_a_worker_accepts_it(config):
    async with Producer(config) as producer:
        assert producer.topic.settings["retention.ms"] == str(7 * times.DAY_MS)
        assert int(producer.topic.settings["max.message.bytes"]) > config.limits.event_bytes
    assert await topics.find(config, kafka.changelog_topic(config.kafka)) == {}
    async with kafka.connected(config.kafka) as admin:
        await kafka.provision(admin, config)


async def test_every_field_arrives_and_an_old_time_is_not_the_records(config):
    event = PageEvent(
        url=URL,
        fetched_at=datetime(2001, 2, 3, 4, 5, 6, 789_000, UTC),
        status=203,
        content_type="text/html; charset=latin-1",
        body_base64=b"\xff\xfe\0\xe9",
        final_url=f"{URL}/b",
        headers={"ETag": '"1"'},
        sitemap={"lastmod": "2001-01-01"},
        query="cats",
        force=True,
        metadata={"n": 2**70, "deep": [{"a": None}]},
    )
    before = times.now_ms()
    async with Producer(config) as producer:
        await producer.send(event)
        await producer.send({"url": URL})
    full, bare = await published(config)
    assert decode(full.value, 0).model_dump() == event.model_dump()
    assert full.timestamp >= before
    assert decode(bare.value, 0).fetched_ms >= before


async def test_concurrent_sends_of_one_url_keep_their_order_past_a_large_body(config):
    bodies = [PADDING, "small", *["y" * 100_000] * 20]
    async with Producer(config) as producer:
        events = [{"url": URL, "body": body, "metadata": {"n": n}} for n, body in enumerate(bodies)]
        await asyncio.gather(*map(producer.send, events))
    sent = [json.loads(record.value) for record in await published(config)]
    assert [event["metadata"]["n"] for event in sent] == list(range(22))
    assert ["body_ref" in event for event in sent] == [True] + [False] * 21


@pytest.mark.parametrize(
    "event",
    [
        {"body": f"<meta charset=shift_jis><title>Café 猫</title>{PADDING}"},
        {"body": f"<title>Café 猫</title>{PADDING}", "content_type": "text/html; charset=latin-1"},
        {"body": f"\ufeff<title>Café 猫</title>{PADDING}", "content_type": None},
        {"body_base64": f"<meta charset=gbk><title>Café 猫</title>{PADDING}".encode("gbk")},
    ],
    ids=["meta", "header", "undeclared", "bytes"],
)
async def test_a_large_body_reads_the_same_from_the_object_store(
    config, stack_config, start, event
):
    async with Producer(config) as producer:
        await producer.send({"url": URL} | event)
    (record,) = await published(config)
    assert len(record.value) < 1000
    host = await start(objectStore=stack_config["objectStore"])
    assert (await host.visit(**json.loads(record.value))).title == "Café 猫"


async def test_large_bodies_expire_and_a_second_application_leaves_the_rule_alone(
    config, stack_config
):
    other = {"kafka": {"appId": "other", "retentionDays": {"pages": 1, "deadLetter": 1.5}}}
    for each in (config, parse_config(merged(stack_config, other)), config):
        async with Producer(each) as producer:
            await producer.send({"url": URL, "body": PADDING})
    store = config.object_store
    rules = connect(store).get_bucket_lifecycle(store.pages_bucket).rules
    assert [(rule.rule_filter.prefix, rule.expiration.days) for rule in rules] == [
        (f"{config.kafka.app_id}/", 37)
    ]


@pytest.mark.parametrize(
    ("event", "cause"),
    [
        ({"url": "/relative"}, "url: must be an absolute"),
        ({"url": URL, "body": b"\xff"}, "raw bytes go in body_base64"),
        ({"url": URL, "metadata": {"a": object()}}, "metadata"),
        ({"url": URL, "body": "x" * 200_000}, "with an objectStore"),
        ({"url": URL, "body": "x" * 300_001}, "limits.pageBytes"),
    ],
    ids=["url", "bytes", "metadata", "topic", "page"],
)
async def test_a_bad_event_is_refused_alone(stack_config, event, cause):
    config = parse_config({"kafka": stack_config["kafka"], "limits": {"pageBytes": 300_000}})
    small = NewTopic(config.kafka.topics.pages, 3, 1, None, {"max.message.bytes": "100000"})
    async with kafka.connected(config.kafka) as admin:
        await admin.create_topics([small])
    async with Producer(config) as producer:
        with pytest.raises(BadEvent, match=cause):
            await producer.send(event)
        await producer.send({"url": URL})
    assert len(await published(config)) == 1


async def test_a_restart_loses_nothing_and_an_outage_is_raised(tmp_path, monkeypatch):
    with Kafka(tmp_path, listeners=["SASL_SSL"]) as broker:
        sasl = {"mechanism": "PLAIN", "username": broker.username, "password": broker.password}
        secured = {"sasl": sasl, "tls": {"caFile": str(broker.ca_file)}}
        config = parse_config({"kafka": {"brokers": [broker.address("SASL_SSL")]} | secured})
        with pytest.raises(Unavailable, match="not answered for 1 s; 2 of 53 records have no ack"):
            async with Producer(config) as producer:
                await producer.send({"url": URL, "metadata": {"n": 0}})
                await producer.flush()
                broker.kill()
                for n in range(1, 51):
                    await producer.send({"url": URL, "metadata": {"n": n}})
                await asyncio.to_thread(broker.start)
                await producer.flush()
                sent = [json.loads(r.value)["metadata"]["n"] for r in await published(config)]
                assert sent == list(range(51))
                broker.kill()
                monkeypatch.setattr(topics, "PATIENCE_SECONDS", 1)
                for _ in range(2):
                    await producer.send({"url": URL})


async def test_an_unreachable_broker_is_named():
    broker = f"127.0.0.1:{free_port()}"
    with pytest.raises(Unavailable, match=f"{broker} .connection refused"):
        await Producer(parse_config({"kafka": {"brokers": [broker]}})).__aenter__()


def test_the_clients_do_not_import_faust():
    code = "import sys; from pagecover import Consumer, Producer; sys.exit('faust' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
