"""The consumer, on real Kafka."""

import asyncio

import pytest

from pagecover import ConfigError, Consumer, DeadRecord, Document, Skip
from pagecover.errors import NewerFormat
from tests.support.clients import dead_letter, document, skip, write
from tests.support.workers import until

URLS = [f"http://site.test/{n}" for n in range(6)]


def consumer(config, **options):
    return Consumer(config, group=f"{config.kafka.app_id}-reader", **options)


async def take(opened, count):
    found = []
    async for outcome in opened:
        found.append(outcome)
        if len(found) == count:
            return found
    raise AssertionError("it never ends")


async def test_only_what_was_handled_is_committed(config):
    await write(config, config.kafka.topics.documents, *map(document, URLS))
    with pytest.raises(ZeroDivisionError):
        async with consumer(config) as documents:
            async for found in documents:
                _ = 1 / (found.url != URLS[2])
    async with consumer(config) as documents:
        assert [found.url for found in await take(documents, 2)] == URLS[2:4]
    async with consumer(config) as documents:
        assert (await take(documents, 1))[0].url == URLS[3]
        await documents.commit()
    for _ in range(2):
        async with consumer(config) as documents:
            assert [found.url for found in await anext(documents.batches())] == URLS[4:]


async def test_a_loop_that_is_begun_again_goes_on(config):
    await write(config, config.kafka.topics.documents, *map(document, URLS))
    async with consumer(config) as documents, asyncio.timeout(30):
        found = await take(documents, 1) + await anext(documents.batches(2))
        found += await take(documents, 3)
    assert [each.url for each in found] == URLS


async def test_a_group_shares_the_partitions_and_misses_nothing_as_it_changes(config):
    urls, handled = [f"http://site.test/{n}" for n in range(200)], [set(), set()]

    async def member(own):
        async with consumer(config) as documents:
            async for found in documents:
                own.add(found.url)

    async def publish(some):
        messages = (document(url) | {"partition": n % 8} for n, url in enumerate(some))
        await write(config, config.kafka.topics.documents, *messages)

    async def both_work():
        urls.extend(more := [f"http://site.test/{len(urls) + n}" for n in range(8)])
        await publish(more)
        return handled[1]

    await publish(urls)
    async with asyncio.TaskGroup() as tasks:
        first = tasks.create_task(member(handled[0]))
        await until(lambda: handled[0])
        second = tasks.create_task(member(handled[1]))
        await until(both_work)
        first.cancel()
        await both_work()
        await until(lambda: handled[0] | handled[1] == set(urls))
        second.cancel()
    assert len(handled[1]) < len(urls)


async def test_a_late_older_document_is_held_back(config):
    visits = [(URLS[0], 1500), (URLS[0], 1000), (URLS[1], 0), (URLS[0], 1500), (URLS[0], 2000)]
    await write(config, config.kafka.topics.documents, *(document(*visit) for visit in visits))
    async with consumer(config) as documents:
        found = [(each.url, each.fetched_at[17:]) for each in await take(documents, 4)]
    assert found == [(URLS[0], "01.500Z"), (URLS[1], "00Z"), (URLS[0], "01.500Z"), (URLS[0], "02Z")]


async def test_of_one_fetchs_documents_a_lower_revision_is_held_back(config):
    sent = [document(URLS[0], ms, revision=n) for ms, n in ((0, 7), (0, 6), (0, 8), (1000, 1))]
    await write(config, config.kafka.topics.documents, *sent)
    async with consumer(config) as documents:
        assert [each.revision for each in await take(documents, 3)] == [7, 8, 1]


async def test_each_kind_of_outcome_has_its_type(config):
    names = config.kafka.topics
    await write(config, names.documents, document(URLS[0]))
    await write(config, names.skipped, skip(URLS[1]))
    await write(config, names.dead_letter, dead_letter(config, b"\xff", b"key"))
    async with consumer(config, kinds=[Document, Skip, DeadRecord]) as outcomes:
        found = {type(outcome): outcome for outcome in await take(outcomes, 3)}
    assert (found[Document].url, found[Skip].reason) == (URLS[0], "not-due")
    dead = found[DeadRecord]
    assert (dead.error, dead.key, dead.value) == ("it failed", b"key", b"\xff")


async def test_a_foreign_record_is_passed_over_but_a_newer_outcome_is_not(config, caplog):
    newer = {"value": document(URLS[1])["value"].replace(b'_version":1', b'_version":2')}
    foreign = [{"value": b"hello"}, {"key": b"deleted", "value": None}]
    await write(config, config.kafka.topics.documents, *foreign, document(URLS[0]), newer)
    found = []
    for _ in range(2):
        with pytest.raises(NewerFormat, match="documents:0:3"):
            async with consumer(config) as documents:
                async for each in documents:
                    found.append(each.url)
    assert found == URLS[:1]
    assert "documents:0:0, which is not an outcome" in caplog.text


def test_the_workers_group_is_refused(config):
    with pytest.raises(ConfigError, match="workers' group"):
        Consumer(config, group=config.kafka.app_id)
