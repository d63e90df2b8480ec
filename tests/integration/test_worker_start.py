"""Connecting, securely or not at all, and the topics that a worker sets up."""

import re
import socket

import pytest
from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.admin import NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType

from infra.stack import Kafka, free_port
from infra.stack.certificates import Certificates
from pagecover import kafka
from pagecover.client import topics
from pagecover.config import Config
from pagecover.config.limits import MIB
from pagecover.errors import ConfigError, Unavailable
from pagecover.kafka.topics import Wanted
from tests.support import clients
from tests.support.stream import open_stream
from tests.support.workers import Worker, merged, until


@pytest.fixture(scope="module")
def secure(tmp_path_factory):
    listeners = ("SSL", "SASL_SSL", "SASL_PLAINTEXT")
    broker = Kafka(tmp_path_factory.mktemp("kafka"), listeners=listeners)
    broker.properties = {
        "listener.name.ssl.ssl.client.auth": "required",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": broker.ca_file,
    }
    with broker:
        yield broker


def section(broker, protocol, mechanism=None, **changes):
    settings = {"brokers": [broker.address(protocol)]}
    settings["tls"] = {"caFile": str(broker.ca_file)} if "SSL" in protocol else {"enabled": False}
    if protocol == "SSL":
        # The broker's own certificate will do for a client.
        settings["tls"]["certFile"] = str(Certificates(broker.ca_file.parent).key_and_certificate)
    if mechanism:
        settings["sasl"] = {"username": broker.username, "password": broker.password}
        settings["sasl"]["mechanism"] = mechanism
    return {"kafka": settings | changes}


async def provision(*configs):
    config = Config.model_validate(merged(*configs))
    async with kafka.connected(config.kafka) as admin:
        await kafka.provision(admin, config)


async def topic_settings(admin, name):
    (answer,) = await admin.describe_configs([ConfigResource(ConfigResourceType.TOPIC, name)])
    return {key: value for key, value, *_ in answer.resources[0][4]}


async def test_pages_flow_over_tls_with_scram(secure, stack_config, tmp_path):
    config = merged(stack_config, section(secure, "SASL_SSL", "SCRAM-SHA-512"))
    async with open_stream(config, tmp_path) as stream:
        worker = stream.worker()
        assert (await stream.ask(stream.site.page("story")))["change"] == "new"
        assert await worker.stop() == 0
    assert secure.password not in worker.output()


@pytest.mark.parametrize(
    ("protocol", "mechanism"),
    [
        ("SSL", None),
        ("SASL_SSL", "PLAIN"),
        ("SASL_SSL", "SCRAM-SHA-256"),
        ("SASL_PLAINTEXT", "SCRAM-SHA-512"),
    ],
)
async def test_each_kind_of_listener_is_reached(secure, protocol, mechanism):
    settings = Config.model_validate(section(secure, protocol, mechanism)).kafka
    async with kafka.connected(settings) as admin:
        (broker,) = (await admin.describe_cluster())["brokers"]
    assert broker["port"] == secure.ports[protocol]


def wrong(mechanism):
    return {"sasl": {"mechanism": mechanism, "username": "pagecover", "password": "hunter2"}}


@pytest.mark.parametrize(
    ("protocol", "changes", "cause"),
    [
        ("SSL", {"tls": {"enabled": True}}, "certificate is not trusted"),
        ("SSL", {"tls": {}}, "kafka.tls"),
        ("PLAINTEXT", {"tls": {"enabled": True}}, "kafka.tls"),
        ("SASL_SSL", {}, "kafka.sasl"),
        ("SASL_SSL", wrong("PLAIN"), "refuses kafka.sasl.username and password"),
        ("SASL_SSL", wrong("SCRAM-SHA-256"), "refuses kafka.sasl.username and password"),
        # A password is not sent in the clear unless that was asked for.
        ("SASL_PLAINTEXT", wrong("PLAIN") | {"tls": {}}, "kafka.tls"),
    ],
)
async def test_a_failed_connection_names_its_cause(secure, protocol, changes, cause):
    with pytest.raises(Unavailable, match=cause) as raised:
        await provision(section(secure, protocol, **changes))
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("changes", "code", "message"),
    [
        ({"kafka": {"brokers": [f"127.0.0.1:{free_port()}"]}}, 3, "connection refused"),
        ({"objectStore": {"endpoint": f"http://127.0.0.1:{free_port()}"}}, 3, "cannot be reached"),
        ({"kafka": {"tls": {"caFile": "missing.pem"}}}, 2, "kafka.tls.caFile"),
        (None, 2, "objectStore"),
    ],
    ids=["broker", "store", "authority", "no store"],
)
async def test_a_worker_that_cannot_start_says_why_in_one_line(
    stack_config, tmp_path, changes, code, message
):
    config = merged(stack_config, changes) if changes else {"kafka": stack_config["kafka"]}
    with Worker(config, tmp_path) as worker:
        assert await worker.exited() == code
    (line,) = worker.output().splitlines()
    assert message in line


async def test_a_worker_that_is_still_connecting_stops_at_once(stack_config, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(60)
        brokers = {"kafka": {"brokers": [f"127.0.0.1:{silent.getsockname()[1]}"]}}
        with Worker(merged(stack_config, brokers), tmp_path) as worker, silent.accept()[0]:
            assert await worker.stop() == 0
    assert worker.output() == ""


async def test_a_worker_beyond_the_partitions_stands_by(stack_config, tmp_path):
    config = merged(stack_config, {"kafka": {"statePartitions": 1}})
    async with open_stream(config, tmp_path) as stream:
        busy = await stream.worker().ready()
        spare = await stream.worker().ready()
        assert spare.logged("serving")[-1]["state_partitions"] == []
        assert await busy.stop() == 0
        assert (await stream.ask(stream.site.page("story")))["change"] == "new"


async def test_two_workers_do_not_share_a_work_directory(stack_config, tmp_path):
    with Worker(stack_config, tmp_path / "{first}") as first:
        await first.ready()
        second = Worker(stack_config, tmp_path / "second")
        second.work_dir = first.work_dir
        with second:
            assert await second.exited() == 2
    assert "another worker is using" in second.output()


async def test_internal_topics_are_corrected_and_the_users_own_are_left(stack_config):
    config = Config.model_validate(stack_config)
    changelog, forwarded = kafka.changelog_topic(config.kafka), kafka.forward_topic(config.kafka)
    names = config.kafka.topics
    async with kafka.connected(config.kafka) as admin:
        made = [
            NewTopic(n, 8, 1, None, {"segment.ms": "60000"}) for n in (changelog, names.skipped)
        ]
        await admin.create_topics(made)
        await provision(stack_config, {"kafka": {"retentionDays": {"deadLetter": 2}}})

        async def corrected():
            settings = await topic_settings(admin, changelog)
            return settings["cleanup.policy"] == "compact" and settings

        settings = await until(corrected)
        assert settings["segment.ms"] == "60000"
        assert int(settings["max.message.bytes"]) > 16 * MIB
        assert (await topic_settings(admin, forwarded))["retention.ms"] == "-1"
        assert (await topic_settings(admin, names.dead_letter))["retention.ms"] == "172800000"
        assert int((await topic_settings(admin, names.skipped))["max.message.bytes"]) < 2 * MIB


async def test_state_partitions_cannot_change(stack_config):
    await provision(stack_config)
    with pytest.raises(ConfigError, match=r"kafka\.statePartitions: is 4, .* has 8"):
        await provision(stack_config, {"kafka": {"statePartitions": 4}})


async def test_more_copies_than_brokers_are_refused_by_name(stack_config):
    with pytest.raises(Unavailable, match=r"refuses to create the topic .* replication"):
        await provision(stack_config, {"kafka": {"replication": 3}})


async def test_another_programs_topic_with_our_name_is_left_as_it_is(stack_config):
    config = Config.model_validate(stack_config)
    changelog = kafka.changelog_topic(config.kafka)
    theirs = await topics.ensure(config, changelog, extra={changelog: Wanted({}, {})})
    await clients.write(config, changelog, {"key": b"account", "value": b"12"})
    with pytest.raises(ConfigError, match=r"another program's.*cleanup\.policy=compact"):
        await provision(stack_config)
    assert await topics.find(config, changelog) == theirs

    async with AIOKafkaConsumer(
        group_id=config.kafka.app_id, **kafka.consumer_options(config.kafka)
    ) as worker:
        pages = TopicPartition(config.kafka.topics.pages, 0)
        worker.assign([pages])
        await worker.commit({pages: 0})
    await provision(stack_config)  # the offset shows that the name is ours


async def test_two_app_ids_on_one_documents_topic_are_named(stack_config, tmp_path):
    name = stack_config["kafka"]["appId"]
    apart = stack_config["kafka"]["topics"] | {"documents": f"{name}.other"}

    def warned(worker):
        return re.findall(r"the appId (\S+) also sends documents", worker.output())

    async with open_stream(stack_config, tmp_path) as stream:
        first = stream.worker()
        await stream.ask(stream.site.page("story"))
        await stream.topics.settled()
        separate = await stream.worker(kafka={"appId": f"{name}-b", "topics": apart}).ready()
        # This one reads another input, so only the running worker gives the first away.
        elsewhere = stack_config["kafka"]["topics"] | {"pages": f"{name}.more"}
        beside = stream.worker(kafka={"appId": f"{name}-c", "topics": elsewhere})
        assert await until(lambda: warned(beside)) == [name]
        assert await first.stop() == await beside.stop() == 0
        after = stream.worker(kafka={"appId": f"{name}-d"})
        await until(lambda: name in warned(after))
        assert warned(first) == warned(separate) == []
