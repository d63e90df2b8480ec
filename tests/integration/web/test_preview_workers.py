"""`/preview` through two workers on real Kafka."""

import asyncio
import io
import json
from functools import partial

from tests.support import rigged
from tests.support.serving import call
from tests.support.workers import until


async def test_either_worker_previews_every_url_through_its_owner(stream, origin, http):
    settings = {"web": {"token": "correct-horse"}, "kafka": {"drainSeconds": 30}}
    workers = [stream.worker(rigged.command(), **settings) for _ in range(2)]
    first, second = (partial(call, http, worker, "/preview") for worker in workers)
    site, topics = stream.site, stream.topics

    async def sharing():
        terms = [(await worker.ready()).logged("serving")[-1] for worker in workers]
        return [len(term["state_partitions"]) for term in terms] == [2, 2]

    def url_of(worker, name, picture=None):
        """A page that this worker owns."""
        own = worker.logged("serving")[-1]["state_partitions"]
        paths = (f"/{name}/{n}" for n in range(1000))
        path = next(path for path in paths if stream.partition({"url": origin.url + path}) in own)
        return origin.page(path, site.page(name, picture=picture)["body"])

    async def published(url, count):
        def documents():
            return [each for each in topics.documents if each["url"] == url]

        await until(lambda: len(documents()) >= count)
        return documents()

    await until(sharing)
    assert (await first({"url": url_of(workers[0], "secret")}, {})).status == 401

    # Calls to both workers share one fetch, and its document reaches the topic and the changelog.
    cards = {}
    for number, owner in enumerate(workers):
        url = url_of(owner, f"shared{number}")
        replies = await asyncio.gather(*(ask({"url": url}) for ask in (first, second) * 3))
        cards[url] = card = replies[0].body
        assert [(reply.status, reply.body) for reply in replies] == [(200, card)] * 6
        assert origin.paths.count(url.removeprefix(origin.url)) == 1
        assert await published(url, 1) == [card]
        for ask in (first, second):
            assert await ask({"url": url}) == (200, "remembered", card)
        assert (await stream.ask({"url": url, "body": "<p>Again"}))["reason"] == "not-due"
    (rendition,) = card["image"]["renditions"]
    stored = await call(http, workers[0], f"/pictures/{rendition['key'].rpartition('/')[2]}")
    assert len(stored.body) == rendition["bytes"]

    # It waits for the event of its URL that is in flight.
    url = url_of(workers[1], "ordered")
    await topics.publish(site.page("crawled", picture="held/crawled") | {"url": url})
    await until(lambda: "held/crawled" in site.asked)
    later = asyncio.create_task(first({"url": url}))
    await until(lambda: url.removeprefix(origin.url) in origin.paths)
    site.release("crawled")
    cards[url] = (await later).body
    crawled, previewed = await published(url, 2)
    assert (crawled["title"], previewed) == ("Page crawled", cards[url])
    assert previewed["change"] == "updated"

    # The owner's refusals come through, and none is a dead letter or ends a worker.
    url = url_of(workers[1], "blocked")
    await topics.publish({"url": url, "action": "block"})
    await published(url, 1)
    missing = url_of(workers[1], "missing")
    origin.serve(missing.removeprefix(origin.url), status=404)
    for event, expected in [
        ({"url": url, "force": True}, (403, "blocked")),
        ({"url": missing}, (502, "fetch-failed")),
        ({"url": missing, "body_ref": "s3://strange/page"}, (400, "bad-event")),
        ({"url": url_of(workers[1], "bug")}, (500, "bug")),
    ]:
        assert (await first(event))[:2] == expected
    large = {"url": missing, "body": f"<title>Large</title><!--{'x' * 2**21}-->"}
    cards[missing] = (await first(io.BytesIO(json.dumps(large).encode()))).body
    assert cards[missing]["title"] == "Large"

    # A call in flight is finished by a worker that stops, and the other has all that it knew.
    url = url_of(workers[1], "last", picture="held/last")
    last = asyncio.create_task(first({"url": url}))
    await until(lambda: "held/last" in site.asked)
    workers[1].process.terminate()
    await until(lambda: workers[1].logged("stopping"))
    site.release("last")
    cards[url] = (await last).body
    assert await workers[1].exited() == 0

    async def answers(url):
        reply = await first({"url": url})
        return reply.status != 503 and reply

    for url, card in cards.items():
        assert await until(partial(answers, url)) == (200, "remembered", card)
    assert topics.dead == []
