"""A worker finishes what it owes with no new event, whatever happens to its disk or its store."""

import shutil

from minio.deleteobjects import DeleteObject

from pagecover import kafka, urls
from pagecover.batch.table import Table
from pagecover.storage.s3 import connect
from tests.support import rigged
from tests.support.workers import until
from tests.unit.pipeline import released

pytest_plugins = ["tests.support.stream"]


def latest(stream):
    """An index that is fed by the documents."""
    documents = sorted(stream.topics.documents, key=lambda each: each["revision"])
    return {each["url"].rpartition("/")[2]: each for each in documents}


async def all_have_pictures(stream, count):
    def done():
        return sum(bool(each["image"]) for each in latest(stream).values()) == count

    await until(done, what=f"{count} pictures")


async def test_what_is_owed_survives_a_lost_disk_and_a_rebalance(stream):
    limits = {"pagesInFlight": 10}
    worker = stream.worker(rigged.command(RETRY_SECONDS=2), limits=limits)
    stream.site.failing.update({"down": 503, "refused": 403})
    for name in ("down", "refused"):
        await stream.ask(stream.site.page(name, shelf=7))
    for number in range(30):
        await stream.topics.publish(stream.site.page(number, picture=f"held/{number}"), partition=0)
    await stream.topics.publish(stream.site.page("healthy"), partition=0)
    await until(lambda: len(latest(stream)) > 20)

    async def reported():
        text = (await worker.get("/metrics"))[1]
        return 'owed_pictures{state="failed"} 2' in text and 'state="waiting"} 0' not in text

    await until(reported)
    assert worker.logged("document")[0]["image_error"].startswith("status 503")
    worker.kill(lose_disk=True)
    stream.site.failing.clear()
    for number in range(30):
        stream.site.release(str(number))
    workers = [worker.start(), stream.worker(rigged.command(RETRY_SECONDS=2))]
    await all_have_pictures(stream, 33)
    first, healed = stream.topics.documents[0], latest(stream)["down"]
    assert (healed["change"], healed["fetched_at"]) == ("updated", first["fetched_at"])
    assert (healed["metadata"]["shelf"], healed["image_error"]) == (7, None)

    async def nothing_owed():
        return not sum([await each.metric("pagecover_owed_pictures") for each in workers])

    await until(nothing_owed)


async def test_a_new_public_url_costs_no_download_and_an_emptied_bucket_heals(stream):
    worker, settings = stream.worker(), stream.topics.config.object_store
    first = await stream.ask(stream.site.page("story"))
    await stream.ask(stream.site.page("never-visited-again"))
    assert await worker.stop() == 0
    stream.site.asked.clear()
    worker.config["objectStore"]["publicUrl"] = "https://pictures.example"
    worker.start()
    moved = await stream.ask(stream.site.page("story", 48))
    (rendition,) = moved["image"]["renditions"]
    assert (moved["change"], stream.site.asked) == ("updated", set())
    assert rendition["url"] == f"https://pictures.example/{first['image']['renditions'][0]['key']}"

    def stored():
        return {each.object_name for each in store.list_objects(settings.bucket, recursive=True)}

    store, named = (
        connect(settings),
        {each["image"]["renditions"][0]["key"] for each in latest(stream).values()},
    )
    assert not list(store.remove_objects(settings.bucket, map(DeleteObject, stored())))
    forced = await stream.ask(stream.site.page("story", 49) | {"force": True})
    assert forced["image"]["renditions"][0]["key"] in stored()
    await until(lambda: named <= stored(), what="the objects to be made again")


async def test_a_changelog_of_format_1_opens_whole(stream, tmp_path, origin):
    released.unpack(tmp_path / "old")
    released.serve(origin)
    topics, table = stream.topics, Table(tmp_path / "old")
    rows = {key.hex(): row for key, row in table.rows}
    table.close()
    for name in released.PAGES:
        url = f"{released.SITE}/{name}"
        partition = kafka.state_partition(url, topics.config.kafka.state_partitions)
        key = urls.page_id(url)
        await topics.publish(rows[key], key.encode(), topics.changelog, partition=partition)
    await topics.producer.flush()
    await stream.worker(fetch={"proxy": origin.url}, featuredImage={"imageFormat": "png"}).ready()
    store, bucket = connect(topics.config.object_store), topics.config.object_store.bucket
    for file in (tmp_path / "old/objects").rglob("*.png"):
        store.fput_object(bucket, f"{file.parent.name}/{file.name}", str(file))
    shutil.rmtree(tmp_path / "old")

    assert (await stream.ask(released.event("ok", 9)))["reason"] == "stale"
    assert (await stream.ask(released.event("none", 14)))["change"] == "unchanged"
    assert ((await stream.ask(released.event("ok", 14)))["image_status"], origin.paths) == (
        "ok",
        [],
    )
    assert (await stream.ask(released.event("failed", 14)))["change"] == "updated"
