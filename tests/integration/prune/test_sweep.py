"""Prune's decisions and races, on a real changelog and bucket."""

import asyncio
import hashlib
import io
import time
from collections import defaultdict
from unittest.mock import Mock

import orjson
import pytest

from pagecover import ConfigError, Unavailable, kafka, times
from pagecover.client import topics
from pagecover.client.bodies import new_archive
from pagecover.config.load import parse_config
from pagecover.errors import NewerFormat
from pagecover.events.outcomes import Image, Rendition
from pagecover.images.loader import KEEP_SECONDS
from pagecover.kafka.topics import Wanted
from pagecover.prune import bodies, records, stores, sweep
from pagecover.record import Basis, Settled, StoredImage, to_row
from pagecover.storage import lifecycle
from pagecover.storage.s3 import RECENT_SECONDS, S3Store
from tests.support.clients import put_aged, set_lifecycle, write
from tests.support.topics import truncate
from tests.unit.recrawl.visits import record

GRACE = 3600
OLD = 2 * GRACE


class World:
    """One application's objects, by short names, and its changelog."""

    def __init__(self, config, store):
        self.config, self.store = config, store
        self.changelog = kafka.changelog_topic(config.kafka)
        self.names = {}

    def key(self, name, prefix=None):
        digest = hashlib.sha256(name.encode()).hexdigest()
        key = f"{prefix or self.config.kafka.app_id}/{digest}.png"
        self.names[key] = name
        return key

    def put(self, *names, age=OLD):
        for name in names:
            put_aged(self.store, self.key(name), name.encode(), age)

    def row(self, page, *names, fetched_ms=0, age=OLD):
        sizes = {"url": "", "width": 1, "height": 1}
        renditions = [
            Rendition(name=name, key=self.key(name), content_type="", bytes=1, **sizes)
            for name in names
        ]
        image = Image(alt=None, source="img", score=1, renditions=renditions, **sizes)
        stored = StoredImage(image=image, digest="", rendition_key="") if names else None
        basis = Basis(ranking_key="", candidates_hash="", checked_ms=0)
        state = Settled(state="settled", stored=stored, basis=basis)
        return self.raw(page, to_row(record(fetched_ms, image=state)), age)

    def raw(self, page, value, age=OLD):
        return {"key": page.encode(), "value": value, "timestamp_ms": times.now_ms() - age * 1000}

    async def remember(self, *rows):
        await write(self.config, self.changelog, *rows)

    async def prune(self, delete=True, store=stores.Bucket, grace=GRACE, loss="refuse"):
        fates = defaultdict(set)

        def report(fate, listed):
            fates[fate].add(self.names.get(listed.key, listed.key))

        async with records.of_workers(self.config, self.store, grace, loss) as remembered:
            await sweep.Sweep(remembered, store(self.store), grace, report).run(delete=delete)
        return fates

    def left(self):
        listing = self.store.client.list_objects(self.store.bucket, recursive=True)
        return {self.names.get(each.object_name, each.object_name) for each in listing}


@pytest.fixture
async def world(stack_config, monkeypatch):
    monkeypatch.setattr(records, "CONFIRM_SECONDS", 0)
    config = parse_config(stack_config | {"limits": {"pageSeconds": 0.5}})
    async with S3Store.open(config.object_store, patient=False) as store:
        yield World(config, store)


async def test_only_old_unnamed_objects_of_our_own_go(world, monkeypatch):
    monkeypatch.setattr(stores, "PAGE", 2)
    app = world.config.kafka.app_id
    unused = {f"unused {n}" for n in range(5)}
    world.put("small", "large", *unused)
    world.put("young", age=GRACE - 60)
    foreign = {f"{app}/notes.txt", f"{app}/sub/{'0' * 64}.png"}
    for key in (*foreign, world.key("neighbour", f"{app}-2"), world.key("longer", f"{app}x")):
        put_aged(world.store, key, b"", OLD)
    await world.remember(world.row("page", "small", "large"))
    await world.store.identity(app)
    everything = world.left()
    expected = {
        "in use": {"small", "large"},
        "too young": {"young"},
        "not ours": foreign,
        "unused": unused,
    }
    assert await world.prune(delete=False) == expected
    assert world.left() == everything
    assert await world.prune() == expected
    assert world.left() == everything - unused


async def test_a_pages_rows_count_as_they_do_for_a_worker(world):
    row, raw = world.row, world.raw
    gone = {"replaced", "overtaken", "dropped", "forgotten"}
    kept = {"new", "newer", "just replaced", "latest", "shared", "tie 1", "tie 2", "known again"}
    world.put(*gone, *kept)
    await world.remember(
        *(row("a", "replaced", "shared"), row("a", "new", fetched_ms=1), row("z", "shared")),
        *(row("b", "newer", fetched_ms=2), row("b", "overtaken", fetched_ms=1)),
        *(row("c", "just replaced"), row("c", "latest", fetched_ms=1, age=60)),
        *(row("d", "dropped"), row("d", fetched_ms=1)),
        *(row("e", "tie 1"), row("e", "tie 2")),
        *(row("f", "forgotten", fetched_ms=9), raw("f", None), row("f", "known again")),
    )
    await world.prune()
    assert world.left() == kept


async def test_ages_are_by_the_stores_clock(world, monkeypatch):
    world.put("young", age=0)
    await world.remember(world.row("page"))
    real = time.time
    monkeypatch.setattr(time, "time", lambda: real() + OLD)
    assert await world.prune(delete=False) == {"too young": {"young"}}


async def test_an_upload_after_the_listing_spares_the_object(world):
    class Raced(stores.Bucket):
        async def take(self, key, least_age_seconds):
            await world.store.put(key, b"again", "image/png")
            return await super().take(key, least_age_seconds)

    world.put("wanted again")
    await world.remember(world.row("page"))
    assert await world.prune(store=Raced) == {"too young": {"wanted again"}}
    assert world.left() == {"wanted again"}


async def test_a_row_that_arrives_during_the_listing_spares_the_object(world):
    class Raced(stores.Bucket):
        async def pages(self, prefix):
            await world.remember(world.row("late", "wanted again", age=0))
            async for page in super().pages(prefix):
                yield page

    world.put("wanted again")
    await world.remember(world.row("page"))
    assert await world.prune(store=Raced) == {"in use": {"wanted again"}}


async def test_an_upload_between_the_check_and_the_delete_is_put_back(world, monkeypatch):
    client, bucket, key = world.store.client, world.store.bucket, world.key("raced")
    remove, loop, rows = client.remove_object, asyncio.get_running_loop(), []

    async def finish_the_page():
        await asyncio.sleep(0.1)
        await world.remember(world.row("late", "raced", age=0))

    def upload_then_remove(bucket, doomed):
        if doomed == key:
            client.put_object(bucket, key, io.BytesIO(b"raced"), 5, "image/png")
            rows.append(asyncio.run_coroutine_threadsafe(finish_the_page(), loop))
        remove(bucket, doomed)

    world.put("raced", "unused")
    world.config = world.config.model_copy(
        update={"limits": world.config.limits.model_copy(update={"page_seconds": 2})}
    )
    await world.remember(world.row("page"))
    monkeypatch.setattr(client, "remove_object", upload_then_remove)
    assert (await world.prune())["put back"] == {"raced"}
    assert world.left() == {"raced"}
    with client.get_object(bucket, key) as response:
        assert (response.read(), response.headers["content-type"]) == (b"raced", "image/png")


@pytest.mark.parametrize(
    ("rules", "retention_ms", "expired"),
    [("theirs", 1000, True), ("theirs", -1, False), ("ours", 1000, False)],
)
async def test_old_bodies_go_where_no_rule_of_ours_expires_them(
    world, rules, retention_ms, expired
):
    config, app, day = world.config, world.config.kafka.app_id, 86_400
    letters = config.kafka.topics.dead_letter
    await topics.ensure(
        config, letters, extra={letters: Wanted({"retention.ms": retention_ms}, {})}
    )
    settings = config.object_store.model_copy(update={"bucket": config.object_store.pages_bucket})
    old, young, foreign = f"{app}/{'0' * 64}", f"{app}/{'1' * 64}", f"{app}/notes"
    archived = f"{new_archive(config).split('/', 3)[3]}/{'2' * 64}.json"
    async with S3Store.open(settings, patient=False) as pages:
        if rules == "theirs":
            set_lifecycle(pages.client, pages.bucket, "<Prefix>raw/</Prefix>")
        else:  # which its owner has lengthened
            lifecycle.expire_bodies(pages.client, pages.bucket, app, 365)
        for key, days in ((old, 38), (archived, 38), (young, 36), (foreign, 38)):
            put_aged(pages, key, b"", days * day)
        for delete in (False, True):
            report = Mock()
            await bodies.expire(config, world.store, report, delete=delete)
            assert report.call_count == 2 * expired
            left = [await pages.has(key) for key in (old, archived, young, foreign)]
            assert left == [not (delete and expired)] * 2 + [True, True]


async def test_a_truncated_changelog_of_an_earlier_release_deletes_nothing(world):
    world.put("named by a lost row")
    await world.remember(world.row("a", "named by a lost row"))
    async with kafka.connected(world.config.kafka) as admin:
        await truncate(admin, world.config, world.changelog)
    await world.remember(world.row("b"))
    with pytest.raises(ConfigError, match="--accept-loss"):
        await world.prune()
    assert world.left() == {"named by a lost row"}


async def test_a_document_with_no_row_shows_a_loss_under_an_earlier_release(world):
    def document(page, key):
        return world.raw(page, orjson.dumps({"image": {"renditions": [{"key": key}]}}))

    documents = world.config.kafka.topics.documents
    await world.remember(world.row("new"))
    theirs = document("theirs", world.key("theirs", "another-app"))
    await write(world.config, documents, document("new", world.key("new")), theirs)
    assert await world.prune() == {}
    await write(world.config, documents, document("lost", world.key("lost")))
    world.put("lost")
    with pytest.raises(ConfigError, match="a document has no row"):
        await world.prune()
    assert await world.prune(loss="accept") == {"unused": {"lost"}}
    assert await world.prune() == {}


def test_a_skipped_upload_is_younger_than_half_the_least_grace():
    assert 2 * (RECENT_SECONDS + KEEP_SECONDS) < sweep.LEAST_GRACE_SECONDS


@pytest.mark.parametrize(
    ("changelog", "failure", "cause"),
    [
        ("missing", ConfigError, "there is no topic"),
        ("empty", ConfigError, "remembers no URL"),
        ("expiring", ConfigError, "may have lost rows"),
        (b"\x01{broken", Unavailable, "cannot be read"),
        (b"\x03{}", NewerFormat, "upgrade pagecover"),
    ],
)
async def test_a_changelog_in_doubt_deletes_nothing(world, changelog, failure, cause):
    world.put("unused")
    if changelog == "empty":
        await world.remember()
    elif changelog == "expiring":
        expiring = {world.changelog: Wanted({"cleanup.policy": "compact,delete"}, {})}
        await topics.ensure(world.config, world.changelog, extra=expiring)
    elif changelog != "missing":
        await world.remember(world.row("a"), world.raw("b", changelog))
    with pytest.raises(failure, match=cause):
        await world.prune()
    assert world.left() == {"unused"}
