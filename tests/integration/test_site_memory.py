"""Workers share what they learn of a site, and keep it through the loss of a disk or the topic."""

from pagecover import kafka
from tests.support import rigged
from tests.support.upkeep import index_of
from tests.support.workers import until

pytest_plugins = ["tests.support.stream"]


def page(stream, name, picture="card"):
    event = stream.site.page(name, picture=picture)
    return event | {"body": event["body"].replace(f"Page {name}", f"About{name} and{name}")}


def on_each_partition(stream, prefix, **options):
    events = (page(stream, f"{prefix}{number}", **options) for number in range(50))
    return list({stream.partition(event): event for event in events}.values())


async def test_three_workers_find_a_card_that_each_saw_once(stream):
    workers = [stream.worker() for _ in range(3)]

    async def share_the_table():
        served = [each.logged("serving")[-1:] for each in workers]
        return all(served) and sum(len(last["state_partitions"]) for (last,) in served) == 4

    await until(share_the_table)
    first, *others = on_each_partition(stream, "story")
    assert (await stream.ask(first))["image"]
    for event in [*others, page(stream, "own", picture="own")]:
        await stream.topics.publish(event)

    def pictures():
        index = index_of(stream.topics.documents)
        return len(index) == 5 and [url for url, each in index.items() if each["image"]]

    await until(lambda: pictures() == [f"{stream.site.urls[0]}/own"], what="the corrections")
    assert index_of(stream.topics.documents)[first["url"]]["change"] == "updated"
    await stream.topics.settled()

    for worker in workers:
        worker.kill(lose_disk=True)
    stream.site.asked.clear()
    sent, worker = len(stream.topics.documents), workers[0].start()
    later = await stream.ask(page(stream, "later"))
    assert (later["image"], later["site_image_url"]) == (None, f"{stream.site.urls[0]}/card.png")
    await stream.topics.settled()
    assert (len(stream.topics.documents), stream.site.asked) == (sent + 1, set())

    assert await worker.stop() == 0
    name = kafka.sites_topic(stream.topics.config.kafka)
    await stream.topics.admin.delete_topics([name])

    async def deleted():
        return name not in await stream.topics.admin.list_topics()

    await until(deleted)
    await worker.start().ready()
    assert len(await stream.topics.read(name)) == 2 * 6
    assert len(stream.topics.documents) == sent + 1


async def test_what_a_page_taught_outlasts_a_disk_that_is_lost_just_behind_its_row(stream):
    worker = await stream.worker(command=rigged.command()).ready()
    rigged.set_trap(worker, "logged")
    await stream.topics.publish(page(stream, "first"))
    await until(lambda: not worker.running)
    worker.kill(lose_disk=True)
    worker.start()
    await stream.topics.settled()

    assert (await stream.ask(page(stream, "second")))["image"] is None

    def corrected():
        return not any(each["image"] for each in index_of(stream.topics.documents).values())

    await until(corrected, what="the correction")
