"""A cluster that forbids most topic settings, takes 8 MiB a record, and wants a token."""

import asyncio
import base64
import random

import pytest
from aiokafka.admin import NewTopic

import pagecover
from pagecover import kafka
from pagecover.client import topics
from pagecover.config.limits import MIB
from pagecover.config.load import parse_config
from pagecover.errors import ConfigError, Unavailable
from pagecover.kafka.admin import alter
from tests.support import clients
from tests.support.managed import TOKEN_SECONDS, ManagedKafka
from tests.support.stream import open_stream
from tests.support.workers import merged, until


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    with ManagedKafka(tmp_path_factory.mktemp("kafka")) as running:
        yield running


@pytest.fixture
def settings(broker, stack_config):
    own = {"kafka": broker.config() | {"statePartitions": 2}, "limits": {"processes": 1}}
    return merged(stack_config, own)


async def provision(settings, **changes):
    config = parse_config(merged(settings, {"kafka": changes}))
    async with kafka.connected(config.kafka) as admin:
        return await kafka.provision(admin, config)


def noise(size):
    """Text that compression cannot shrink by more than a quarter."""
    return base64.b64encode(random.Random(size).randbytes(size * 3 // 4)).decode()


async def test_topics_take_what_the_cluster_allows(settings):
    first = await provision(settings)
    assert await provision(settings) == first
    assert {topic.settings["max.message.bytes"] for topic in first.values()} == {str(8 * MIB)}
    names = parse_config(settings).kafka
    assert first[kafka.changelog_topic(names)].settings["cleanup.policy"] == "compact"
    assert first[kafka.forward_topic(names)].settings["retention.ms"] == "-1"
    assert first[names.topics.documents].settings["retention.ms"] == str(30 * 86_400_000)


@pytest.mark.parametrize(
    ("forbidden", "topic", "need"),
    [("cleanup.policy", "records-changelog", "compact"), ("retention.ms", "forwarded", "-1")],
)
async def test_a_needed_setting_is_never_given_up(settings, forbidden, topic, need):
    settings = settings | {"featuredImage": {"siteMemory": False}}  # its topic is compacted too
    name, config = f"{forbidden}-{topic}", parse_config(settings)
    refusal = f"{name} needs {forbidden}={need}, which Kafka refuses: Not on this plan"
    with pytest.raises(Unavailable, match=refusal):
        await provision(settings, appId=forbidden)
    assert await topics.find(config, name) == {}

    async with kafka.connected(config.kafka) as admin:
        await admin.create_topics([NewTopic(name, 2, 1)])
    await until(lambda: topics.find(config, name))
    with pytest.raises(Unavailable, match=refusal):
        await provision(settings, appId=forbidden)


async def test_a_forbidden_setting_is_no_obstacle_if_its_default_will_do(settings):
    found = await provision(settings, appId="retention.bytes")
    assert found["retention.bytes-forwarded"].settings["retention.bytes"] == "-1"


@pytest.mark.parametrize(
    ("function", "error", "cause"),
    [
        ("expired_token", Unavailable, "refuses the token from kafka.sasl.tokenFunction"),
        ("failing", Unavailable, "tokenFunction failed: .*no credentials"),
        ("token_and_expiry", Unavailable, "must return the token as text"),
        ("missing", ConfigError, "tokenFunction: cannot load"),
        ("TOKEN_SECONDS", ConfigError, "is not a function"),
    ],
)
async def test_a_failed_login_names_its_cause(broker, settings, function, error, cause):
    with pytest.raises(error, match=cause):
        await provision(settings, **broker.login(function))


@pytest.mark.parametrize(
    ("compression", "code"), [("none", 0), ("gzip", 1), ("snappy", 2), ("lz4", 3), ("zstd", 4)]
)
async def test_records_are_compressed_as_asked(broker, settings, compression, code):
    own = broker.login("async_token") | {"compression": compression, "statePartitions": 1}
    config = parse_config(merged(settings, {"kafka": own}))
    async with pagecover.Producer(config) as producer:
        await producer.send({"url": "https://a.example/", "body": "<p>words</p>" * 1000})
    name = config.kafka.topics.pages
    assert len(await clients.records(config, name)) == 1
    (segment,) = (broker.directory / "data" / f"{name}-0").glob("*.log")
    assert segment.read_bytes()[22] & 7 == code  # the low bits of the batch's attributes


async def test_pages_flow_while_tokens_expire(broker, settings, tmp_path, monkeypatch):
    outage = tmp_path / "no-token"
    login = {"kafka": broker.login("token")}
    async with open_stream(settings, tmp_path) as stream:
        with monkeypatch.context() as patch:
            patch.setenv("NO_TOKEN_FILE", str(outage))
            worker = await stream.worker(**login).ready()
        config = parse_config(merged(settings, login))
        async with (
            kafka.connected(config.kafka) as admin,
            pagecover.Producer(config) as producer,
            pagecover.Consumer(config, group="index") as consumer,
        ):
            documents = aiter(consumer)

            async def answer(event):
                await producer.send(event)
                async with asyncio.timeout(90):
                    while (document := await anext(documents)).url != event["url"]:
                        pass
                return document

            assert await admin.list_topics()
            large = stream.site.page("large")
            large["body"] += f"<!--{noise(12 * MIB)}-->"
            assert (await answer(large)).image_status == "ok"
            # Every session ends, and for a while the worker can start no other.
            outage.touch()
            await asyncio.sleep(TOKEN_SECONDS + 1)
            outage.unlink()
            assert (await answer(stream.site.page("later"))).image_status == "ok"
            await consumer.commit()
            assert await admin.list_topics()
        await stream.topics.settled()
        assert await worker.stop() == 0
    assert stream.topics.dead == []


async def test_what_the_internal_topics_will_not_take_is_still_answered(settings, tmp_path):
    inline = {"storages": ["OBJECT", "INLINE"], "scaleDimensions": "800x800"}
    async with open_stream(settings | {"featuredImage": inline}, tmp_path) as stream:
        for name in (stream.topics.forwarded, stream.topics.changelog):
            assert not await alter(stream.topics.admin, name, {"max.message.bytes": str(MIB)})
        workers = [stream.worker(), stream.worker()]

        def shares():
            return [len(at["state_partitions"]) for w in workers for at in w.logged("serving")[-1:]]

        await until(lambda: shares() == [1, 1])
        large = stream.site.page("large", text=f"<!--{noise(3 * MIB)}-->")
        document = await stream.ask(large, partition=1 - stream.partition(large))
        assert (document["title"], document["image_status"]) == ("Page large", "ok")
        assert "crawler.featured-image-inline" in document["metadata"]
        (forwarded,) = await stream.topics.read(stream.topics.forwarded)
        assert b'"body_ref":"s3://' in forwarded.value

        # The documents topic would take this picture inline, but the changelog would not.
        document = await stream.ask(stream.site.page("noise"))
        assert "crawler.featured-image-inline" not in document["metadata"]
        await stream.topics.settled()
        assert len(await stream.topics.read(stream.topics.changelog)) == 2
    assert (len(stream.topics.outcomes), stream.topics.dead) == (2, [])
