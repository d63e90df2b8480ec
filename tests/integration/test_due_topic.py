"""Workers say when each URL is due, and `publish --due --follow` fetches it."""

import json
import signal
from collections import Counter

import pytest

from pagecover import times
from pagecover.record import from_row
from tests.support import commands
from tests.support.stream import open_stream
from tests.support.upkeep import index_of
from tests.support.workers import merged, until


@pytest.fixture
async def stream(stack_config, tmp_path):
    rules = [
        {"matcher": {"method": "wildcard", "pattern": f"*/{word}*"}, "value": value}
        for word, value in (("news", "1s"), ("always", "always"), ("", "daily"))
    ]
    names = stack_config["kafka"]["topics"] | {"due": f"{stack_config['kafka']['appId']}.due"}
    own = {
        "kafka": {
            "drainSeconds": 10,
            "sessionTimeoutSeconds": 5,
            "statePartitions": 4,
            "topics": names,
        },
        "limits": {"processes": 1},
        "recrawl": {"minFrequencies": rules},
    }
    async with open_stream(merged(stack_config, own), tmp_path) as opened:
        yield opened


async def test_each_url_comes_once_through_a_restart_a_rebalance_and_a_kill(stream):
    topics, expected = stream.topics, Counter()

    async def due():
        return [json.loads(record.value) for record in await topics.read(topics.names.due)]

    async def visit(name, due_in_ms):
        at = times.rfc3339(times.now_ms() - times.DAY_MS + due_in_ms)
        event = {"url": f"http://site.test/{name}", "body": "<title>A</title>", "fetched_at": at}
        await topics.publish(event | {"headers": {"ETag": '"1"'}, "metadata": {"name": name}})

    async def round_of(name, meanwhile=None):
        """Enough URLs for every partition. A repeat of an earlier one would come before them."""
        names = [f"{name}-{number}" for number in range(16)]
        expected.update(names)
        for each in names:
            await visit(each, 1500 if meanwhile else 0)
        if meanwhile:
            await meanwhile()

        async def all_noted():
            rows = await topics.read(topics.changelog)
            return len({row.key for row in rows if from_row(row.value).announced}) == len(expected)

        await until(all_noted)
        assert Counter(each["metadata"]["name"] for each in await due()) == expected

    async def restart():
        assert await first.stop() == 0
        first.start()

    async def join():
        workers.append(await stream.worker().ready())

    first = await stream.worker().ready()
    workers = [first]
    await visit("always", 0)
    await visit("later", times.DAY_MS // 2)
    await round_of("restart", restart)
    await round_of("rebalance", join)
    first.kill(lose_disk=True)
    await round_of("kill")
    assert await workers[1].metric("pagecover_due_urls_total") >= 16
    found = await due()
    assert {each["etag"] for each in found} == {'"1"'}
    assert max(each["due_at"][:19] for each in found) <= times.rfc3339(times.now_ms())[:19]


async def test_a_site_that_was_published_once_stays_fresh(stream, origin, tmp_path):
    def serve(name, title):
        return origin.page(f"/news/{name}", f"<title>{title}</title>", {"ETag": f'"{title}"'})

    def titles():
        return sorted(each["title"] for each in index_of(stream.topics.documents).values())

    worker = await stream.worker().ready()
    listed = [serve(name, name) for name in ("edited", "deleted", "same")]
    arguments = ["publish", *listed, "--due", "--follow", "-c", worker.directory / "config.json"]
    with commands.started(tmp_path, *arguments) as crawler:
        await until(lambda: titles() == ["deleted", "edited", "same"])
        serve("edited", "once")
        del origin.routes["/news/deleted"]
        await until(lambda: titles() == ["once", "same"])
        serve("edited", "twice")
        await until(lambda: titles() == ["same", "twice"])

        async def committed():
            group = f"{stream.config['kafka']['appId']}-crawler"
            return await stream.topics.admin.list_consumer_group_offsets(group)

        await until(committed)
        crawler.send_signal(signal.SIGTERM)
        await until(lambda: crawler.poll() is not None)
        assert crawler.returncode == 0, crawler.stderr.read()
    _, *revisits = (each for each in origin.seen if each.path == "/news/same")
    assert {each.headers.get("If-None-Match") for each in revisits} == {'"same"'}
