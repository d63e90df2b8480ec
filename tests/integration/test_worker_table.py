"""The table outlives its disk, and no older or foreign row gets the better of it."""

import signal

from pagecover import urls
from pagecover.record import FORMAT, from_row
from tests.support import rigged
from tests.support.site import HOUR_MS, START_MS
from tests.support.workers import until

pytest_plugins = ["tests.support.stream"]


async def remembered_hour(stream):
    last = (await stream.topics.read(stream.topics.changelog))[-1]
    return (from_row(last.value).visit.fetched_ms - START_MS) // HOUR_MS


async def test_a_lost_disk_is_rebuilt_and_a_late_old_row_does_not_win(stream):
    topics, worker = stream.topics, stream.worker()
    await stream.ask(stream.site.page("story", 0))
    await stream.ask(stream.site.page("story", 48))
    await topics.settled()
    worker.kill(lose_disk=True)
    old = (await topics.read(topics.changelog))[0]
    await (await topics.publish(old.value, old.key, topics.changelog, partition=old.partition))

    worker.start()
    assert (await stream.ask(stream.site.page("story", 30)))["reason"] == "stale"
    assert await remembered_hour(stream) == 48


async def test_a_frozen_worker_sends_nothing_new_and_its_last_row_is_overwritten(stream):
    topics, quick = stream.topics, {"sessionTimeoutSeconds": 3}
    frozen = await stream.worker(rigged.command(), kafka=quick).ready()
    await topics.publish(stream.site.page("slow", picture="held/slow"))
    await until(lambda: stream.site.asked)
    rigged.set_trap(frozen, "queued", signal.SIGSTOP)
    await stream.ask(stream.site.page("story", 0))
    stream.site.release("slow")
    stream.worker(kafka=quick)
    await topics.settled()
    await stream.ask(stream.site.page("story", 48))
    await topics.settled()

    frozen.process.send_signal(signal.SIGCONT)
    key = urls.page_id(stream.site.page("story")["url"]).encode()

    async def overwritten():
        rows = [row.value for row in await topics.read(topics.changelog) if row.key == key]
        hours = [(from_row(row).visit.fetched_ms - START_MS) // HOUR_MS for row in rows]
        return hours[:4] == [0, 48, 0, 48]  # the next owner may write it once more

    await until(overwritten)
    await topics.settled()
    assert [document["title"] for document in topics.documents].count("Page slow") == 1


async def test_a_row_of_a_newer_format_stops_the_worker_and_is_kept(stream):
    topics, event = stream.topics, stream.site.page("story")
    key, row = urls.page_id(event["url"]).encode(), bytes([FORMAT + 1]) + b"anything"
    await (await topics.publish(row, key, topics.changelog, partition=stream.partition(event)))
    await topics.publish(event, partition=0)
    worker = stream.worker()
    assert await worker.exited() == 3
    assert worker.output().splitlines()[-1].endswith("upgrade pagecover")
    assert "Traceback" not in worker.output()
    assert [record.value for record in await topics.read(topics.changelog)] == [row]
    assert (await topics.committed())[0] == 0
