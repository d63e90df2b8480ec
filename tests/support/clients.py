"""For the tests of what talks to Kafka from outside a worker."""

import asyncio
import json
from datetime import datetime

from aiokafka import AIOKafkaProducer
from minio.helpers import md5sum_hash

from pagecover import kafka, times, urls
from pagecover.client import topics
from pagecover.client.topic_reader import TopicReader
from pagecover.config.load import parse_config
from pagecover.events.outcomes import DeadLetter, Document, Skip
from tests.support import commands
from tests.support.workers import until


async def records(config, topic):
    """All that the topic holds, by partition and offset."""
    async with TopicReader.open(config, (await topics.find(config, topic)).values()) as log:
        found = [record async for batch in log.to_end() for record in batch]
    return sorted(found, key=lambda record: (record.partition, record.offset))


async def answers(worker, site, count):
    """Wait for this many documents and skips of a site. They come by `fetched_at`."""
    config = parse_config(worker.config)

    async def enough():
        names = config.kafka.topics.documents, config.kafka.topics.skipped
        found = [json.loads(r.value) for name in names for r in await records(config, name)]
        found = [each for each in found if each["url"].startswith(site)]
        return len(found) >= count and found

    found = await until(enough, 60, f"{count} outcomes")
    return sorted(found, key=lambda each: datetime.fromisoformat(each["fetched_at"]))


async def write(config, topic, *messages):
    """Each message holds the arguments of aiokafka's `send`. All go to the first partition."""
    await topics.ensure(config, topic)
    async with AIOKafkaProducer(**kafka.producer_options(config)) as producer:
        acks = [await producer.send(topic, **{"partition": 0} | message) for message in messages]
        await asyncio.gather(*acks)


def _answer(url, fetched_ms):
    when = times.rfc3339(fetched_ms)
    return {"id": urls.page_id(url), "url": url, "fetched_at": when, "next_due_at": when}


def document(url, fetched_ms=0, **fields):
    usual = {"content_type": "text/html", "change": "new", "image": None, "image_status": "none"}
    return {"value": Document(**_answer(url, fetched_ms), metadata={}, **usual | fields).to_json()}


def skip(url):
    return {"value": Skip(**_answer(url, 0), metadata={}, reason="not-due", rule="daily").to_json()}


def dead_letter(config, value, key=None, **headers):
    usual = {"error": "it failed", "topic": config.kafka.topics.pages, "partition": 0, "offset": 0}
    letter = DeadLetter(**usual | {"timestamp": times.now_ms()} | headers)
    return {"key": key, "value": value, "headers": letter.to_headers()}


def put_aged(store, key, data, age_seconds):
    """MinIO takes an object's time from this header, which its replication uses."""
    then = times.rfc3339((times.now_ms() // 1000 - age_seconds) * 1000)
    headers = {"X-Minio-Source-Mtime": then, "Content-Type": "image/png"}
    store.client._put_object(store.bucket, key, data, headers)


def set_lifecycle(client, bucket, scope):
    """An owner's rule that expires what `scope` selects, as XML that the client cannot write."""
    rule = f"<ID>theirs</ID>{scope}<Status>Enabled</Status><Expiration><Days>1</Days></Expiration>"
    body = f"<LifecycleConfiguration><Rule>{rule}</Rule></LifecycleConfiguration>".encode()
    headers = {"Content-MD5": md5sum_hash(body)}
    client._execute("PUT", bucket, body=body, headers=headers, query_params={"lifecycle": ""})


def configured(settings, directory):
    """The arguments that give a command these settings."""
    file = directory / "pagecover.yaml"
    file.write_text(json.dumps(settings))
    return "--config", str(file)


async def run(settings, directory, *arguments, **options):
    """`commands.run` beside the event loop, under these settings and the test's own variables."""
    arguments = *arguments, *configured(settings, directory)
    return await asyncio.to_thread(commands.run, directory, *arguments, **{"env": None} | options)
