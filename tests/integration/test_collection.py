"""Listing, correcting and erasing: the same on a work directory and through two workers."""

import asyncio
import contextlib

import pytest

from pagecover import kafka, times, urls
from pagecover.batch.table import Table
from pagecover.collection.workers import WorkersCollection
from pagecover.errors import ConfigError
from pagecover.record.filter import NO_URL, Filter
from pagecover.storage.s3 import S3Store
from tests.support import commands
from tests.support.fixtures import config
from tests.support.origin import Origin
from tests.support.site import DAILY
from tests.support.topics import truncate
from tests.support.upkeep import OpenWorkDir, command, index_of, keys
from tests.support.workers import until
from tests.unit.pipeline import released

pytest_plugins = ["tests.support.stream"]


class Story:
    """It has a host of its own, so that several can share a collection."""

    def __init__(self, collection, origin):
        self.collection, self.origin = collection, origin
        self.site = Filter(sites=[urls.host(origin.url)])

    def url(self, name):
        return f"{self.origin.url}/{name}"

    def picture(self, name):
        return self.origin.picture(f"/{name}.jpg", 640, 480, seed=self.url(name))

    async def visit(self, name, picture=None, days_ago=0, **fields):
        head = f'<meta property="og:image" content="{picture or self.picture(name)}">'
        event = {"url": self.url(name), "body": f"<title>Page {name}</title>{head}<p>Some words."}
        at_ms = times.now_ms() - days_ago * times.DAY_MS
        return await self.collection.ask(event | {"fetched_at": times.rfc3339(at_ms)} | fields)

    async def run(self, name, *pages, **options):
        return await command(self.collection, name, *map(self.url, pages), **options)

    async def stored(self, document):
        (key,) = keys(document)
        return await self.collection.has(key)


async def export_gives_the_latest_document_of_each_live_page(story):
    for name in ("edited", "deleted"):
        await story.visit(name, days_ago=5)
    edited = await story.visit("edited", story.picture("other"), metadata={"shelf": 7})
    await story.visit("deleted", status=404)
    old = await story.visit("old", story.url("missing.jpg"), days_ago=2)
    assert index_of((await story.run("export", wanted=story.site)).documents) == index_of(
        [edited, old]
    )
    assert (await story.run("export", wanted=story.site, due=True)).documents == [old]
    with_picture = Filter(story.site.sites, ["ok"])
    assert (await story.run("export", wanted=with_picture)).documents == [edited]


async def refresh_heals_a_picture_and_fetches_no_page(story):
    first = await story.visit("a", story.origin.serve("/late.jpg", status=500), metadata={"n": 1})
    assert (await story.run("refresh", "a")).counts.unchanged == 1
    story.picture("late")
    (healed,) = (await story.run("refresh", wanted=story.site)).documents
    assert (first["image_status"], healed["image_status"]) == ("failed", "ok")
    assert (healed["change"], healed["fetched_at"]) == ("updated", first["fetched_at"])
    assert (healed["metadata"]["n"], set(story.origin.paths)) == (1, {"/late.jpg"})


async def a_pin_outlasts_recrawls_until_it_is_cleared(story):
    own, right = await story.visit("a", days_ago=5), story.picture("right")
    (pinned,) = (await story.run("pin", "a", image_url=right)).documents
    assert (pinned["change"], pinned["image"]["url"]) == ("updated", right)
    refused = await story.run("pin", "a", image_url=story.url("missing.jpg"))
    assert (refused.documents, refused.counts.refused) == ([], 1)
    assert (await story.visit("a", force=True))["image"] == pinned["image"]
    (bare,) = (await story.run("pin", "a", image_url=None)).documents
    assert (bare["image"], (await story.visit("a", force=True))["image"]) == (None, None)
    (cleared,) = (await story.run("unpin", "a")).documents
    assert (cleared["change"], cleared["image"]) == ("updated", own["image"])


async def forget_erases_all_but_what_others_use(story):
    alone = await story.visit("alone", days_ago=5, metadata={"secret": 1})
    sharing, other = [await story.visit(name, story.picture("both")) for name in ("b", "c")]
    done = await story.run("forget", "alone", "b", "unknown")
    assert (len(done.documents), done.counts.deleted, done.counts.refused) == (2, 1, 1)
    for gone in done.documents:
        assert (gone["change"], gone["title"], gone["image"], gone["metadata"]) == (
            "gone",
            None,
            None,
            {},
        )
    assert index_of([alone, sharing, other, *done.documents]) == index_of([other])
    assert (await story.run("export", wanted=story.site)).documents == [other]
    assert (await story.stored(alone), await story.stored(other)) == (False, True)
    assert (await story.visit("alone", days_ago=1))["reason"] == "stale"
    # The picture is still in the cache, but must be stored again before a document names it.
    back = await story.visit("alone")
    assert (back["change"], await story.stored(back)) == ("new", True)
    assert (await story.run("export", "alone")).documents == [back]


async def a_blocked_page_stays_out(story):
    await story.visit("known", days_ago=5)
    await story.run("forget", "known", "unknown", block=True)
    for name in ("known", "unknown"):
        assert (await story.visit(name, force=True))["rule"] == "blocked"
    await story.run("unblock", "known")
    assert (await story.visit("known"))["change"] == "new"


STORIES = [
    export_gives_the_latest_document_of_each_live_page,
    refresh_heals_a_picture_and_fetches_no_page,
    a_pin_outlasts_recrawls_until_it_is_cleared,
    forget_erases_all_but_what_others_use,
    a_blocked_page_stays_out,
]


async def tell(collection, story, host="127.0.0.1"):
    with contextlib.closing(Origin(host)) as origin:
        await story(Story(collection, origin))


@pytest.mark.parametrize("story", STORIES)
async def test_on_a_work_directory(tmp_path, story):
    with contextlib.closing(Table(tmp_path)) as table:
        async with OpenWorkDir.opened(config(**DAILY), tmp_path, table, []) as collection:
            await tell(collection, story)


class Workers(WorkersCollection):
    def __init__(self, topics, store):
        super().__init__(topics.config)
        self.topics, self.has = topics, store.has

    async def ask(self, event):
        """Unkeyed, so that some are forwarded. It returns once the page's row can be read."""
        count, outcomes = len(self.topics.outcomes), self.topics.outcomes
        await self.topics.publish(event | {"metadata": event.get("metadata", {}) | {"nth": count}})

        def answers():
            ours = (each for each in outcomes[count:] if each["url"] == event["url"])
            return [each for each in ours if each["metadata"].get("nth") == count]

        async def is_written():
            found = [record async for _, record in self.records({answer["id"]})]
            return "reason" in answer or any(each.revision >= answer["revision"] for each in found)

        answer, *_ = await until(answers)
        await until(is_written)
        return answer


async def with_released_rows(topics, directory):
    released.unpack(directory)
    with contextlib.closing(Table(directory)) as table:
        rows = {key.hex(): row for key, row in table.rows}
    for name in released.PAGES:
        url = f"{released.SITE}/{name}"
        partition, key = kafka.state_partition(url, 4), urls.page_id(url)
        await topics.publish(rows[key], key.encode(), topics.changelog, partition=partition)
    await topics.producer.flush()


async def test_through_two_workers(stream, origin, tmp_path):
    topics = stream.topics
    await with_released_rows(topics, tmp_path / "old")
    workers = [stream.worker(), stream.worker()]
    await until(lambda: all(worker.logged("serving") for worker in workers))
    async with S3Store.open(topics.config.object_store, patient=False) as store:
        collection = Workers(topics, store)
        hosts = (f"127.0.0.{number}" for number in range(2, 255))
        await asyncio.gather(
            *(tell(collection, *each) for each in zip(STORIES, hosts, strict=False))
        )
    assert all(worker.logged("document") for worker in workers)
    assert not any(worker.logged("an object is missing: making it again") for worker in workers)

    story = Story(collection, origin)
    kept, _ = [await story.visit(name, days_ago=days) for name, days in (("a", 0), ("deleted", 2))]
    call = "publish", "--due", "--site", "127.0.0.1", "-c", workers[0].directory / "config.json"
    assert (await asyncio.to_thread(commands.run, tmp_path, *call)).returncode == 0
    await until(lambda: story.url("deleted") not in index_of(topics.documents))
    assert "/a" not in origin.paths

    whole = WorkersCollection(topics.config, whole=True)
    await topics.settled()
    exported = await command(whole, "export")
    assert index_of(exported.documents) == index_of(topics.documents)
    assert exported.counts.left_out == {NO_URL: len(released.PAGES)}

    assert await asyncio.gather(*(worker.stop() for worker in workers)) == [0, 0]
    small = stream.worker(featuredImage={"renditions": [{"name": "small", "size": 100}]})
    (resized,) = (await command(collection, "refresh", kept["url"])).documents
    assert (resized["change"], resized["image"]["renditions"][0]["width"]) == ("updated", 100)

    small.kill()
    await truncate(topics.admin, topics.config, topics.changelog)
    with pytest.raises(ConfigError, match="may have lost rows"):
        await command(whole, "export")
    assert (await command(collection, "export")).documents == []
