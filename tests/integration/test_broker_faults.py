"""Workers and clients outlast reset connections and a frozen broker."""

import asyncio
from contextlib import AsyncExitStack

import pytest
import uvloop
from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.conn import create_conn
from aiokafka.errors import KafkaConnectionError
from aiokafka.protocol.metadata import MetadataRequest
from aiokafka.structs import BrokerMetadata

from infra.stack import Stack, free_port
from infra.stack.server import HOST
from pagecover import kafka
from pagecover.config import Config
from tests.chaos.brokers import coordinator, frozen
from tests.chaos.scene import RECOVERY_SECONDS
from tests.support import site
from tests.support.proxy import Proxy
from tests.support.stream import open_stream
from tests.support.workers import merged

SESSION_SECONDS = 3
QUICK = {"kafka": {"sessionTimeoutSeconds": SESSION_SECONDS}, "limits": {"processes": 1}}


@pytest.fixture(scope="module")
def cluster():
    with Stack(brokers=3, proxied=True) as stack:
        yield stack


@pytest.fixture
async def client(cluster):
    """What each of aiokafka's consumers, producers and admins has inside."""
    async with kafka.connected(Config.model_validate(cluster.config()).kafka) as admin:
        yield admin._client


@pytest.mark.parametrize("turns", range(5))
def test_a_request_just_behind_a_reset_fails_as_one_to_try_again(cluster, turns):
    async def request():
        async with Proxy.before(cluster.kafka) as proxy:
            connection = await create_conn(HOST, cluster.kafka.proxy_port)
            transport = connection._writer.transport
            proxy.reset()
            while not transport.is_closing():  # noqa: ASYNC110 - each turn of the loop counts
                await asyncio.sleep(0)
            for _ in range(turns):
                await asyncio.sleep(0)
            await connection.send(MetadataRequest([]))

    with pytest.raises(KafkaConnectionError):
        uvloop.run(request())


async def test_metadata_is_updated_again_after_an_unexpected_error(client):
    def fail(_cluster):
        raise RuntimeError

    client.cluster.add_listener(fail)
    assert not await asyncio.wait_for(client.force_metadata_update(), 60)
    client.cluster.remove_listener(fail)
    assert await client.force_metadata_update()


async def test_a_client_whose_brokers_have_all_gone_turns_to_the_configured_ones(client):
    client.cluster._brokers = {9: BrokerMetadata(9, HOST, free_port(), None)}
    assert not await client.force_metadata_update()
    assert await client.force_metadata_update()
    assert {broker.nodeId for broker in client.cluster.brokers()} <= {1, 2, 3}


async def test_asking_the_wrong_broker_does_not_find_that_nothing_is_committed(cluster):
    settings = Config.model_validate(cluster.config()).kafka
    async with AIOKafkaConsumer(group_id="asker", **kafka.consumer_options(settings)) as consumer:
        topic = TopicPartition("__consumer_offsets", 0)  # any topic will do
        consumer.assign([topic])
        await consumer.commit({topic: 7})
        consumer._coordinator.coordinator_id = consumer._coordinator.coordinator_id % 3 + 1
        assert await consumer.committed(topic) == 7


async def test_first_contact_outlasts_a_reset(cluster):
    async with AsyncExitStack() as opened:
        enter = opened.enter_async_context
        proxy, *_ = [await enter(Proxy.before(broker)) for broker in cluster.brokers]
        settings = Config.model_validate({"kafka": {"brokers": [proxy.address]}}).kafka
        proxy.resets_new = iter([True, False] * 2)  # the check for a cause, then the admin client
        admin = await enter(kafka.connected(settings))
        assert next(proxy.resets_new, None) is None
        assert (await admin.describe_cluster())["brokers"]


async def test_a_worker_outlasts_resets_and_a_frozen_coordinator(cluster, tmp_path):
    async def answered(*pages):
        for page in pages:
            await topics.publish(stream.site.page(page), partition=page % 8)
        await topics.settled()
        assert {f"Page {page}" for page in pages} <= {each["title"] for each in topics.documents}
        await worker.ready()

    async with AsyncExitStack() as opened:
        enter = opened.enter_async_context
        proxies = [await enter(Proxy.before(broker)) for broker in cluster.brokers]
        stream = await enter(open_stream(merged(cluster.config(), site.DAILY, QUICK), tmp_path))
        topics = stream.topics
        worker = await stream.worker(kafka={"brokers": [each.address for each in proxies]}).ready()

        # For longer than the session, so that it must join the group again.
        resets = (proxy.reset_for(SESSION_SECONDS + 1) for proxy in proxies)
        await asyncio.gather(answered(*range(24)), *resets)

        with frozen(await coordinator(cluster, topics)):
            await asyncio.wait_for(answered(*range(24, 48)), RECOVERY_SECONDS)
        assert not topics.dead
