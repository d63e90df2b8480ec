import asyncio
import json
import os
import re

from selectolax.lexbor import LexborHTMLParser

from tests.support.manual import page
from tests.support.workers import until

TOKEN = "correct-horse"
BEARER = {"Authorization": f"Bearer {TOKEN}"}


async def test_either_worker_answers_for_every_url(stream, http):
    workers = [stream.worker(web={"token": TOKEN}) for _ in range(2)]
    urls = [f"https://example.com/{n}" for n in range(40)]
    for n, url in enumerate(urls):
        event = {"url": url, "body": f"<title>Page {n}</title>", "headers": {"ETag": f'"{n}"'}}
        await stream.topics.publish(event)
    due_at = {each["url"]: each["next_due_at"] for each in await stream.topics.answers(len(urls))}
    await stream.topics.settled()

    async def sharing():
        terms = [(await worker.ready()).logged("serving")[-1] for worker in workers]
        return [len(term["state_partitions"]) for term in terms] == [2, 2]

    async def check(worker):
        """Every answer is a 503 or right."""
        body = {"urls": [*urls, "https://example.com/new"]}
        async with http.post(f"{worker.url}/recrawl/check", json=body, headers=BEARER) as response:
            if response.status == 503:
                assert response.headers["Retry-After"]
                return False
            *known, new = (await response.json())["results"]
        assert (new["due"], new["rule"]) == (True, "new")
        assert [(r["url"], r["due"], r["next_due_at"], r["etag"]) for r in known] == [
            (url, False, due_at[url], f'"{n}"') for n, url in enumerate(urls)
        ]
        return True

    await until(sharing)
    rows = len(await stream.topics.read(stream.topics.changelog))
    for worker in workers:
        await until(lambda worker=worker: check(worker))
        for n, url in enumerate(urls):
            assert f"Page {n}<" in (await worker.get(f"/lookup?url={url}"))[1]
    assert len(await stream.topics.read(stream.topics.changelog)) == rows
    assert await run_the_manuals_examples(workers[0]) == 2

    for n in range(60):
        await stream.topics.publish({"url": f"https://example.com/dead/{n}", "status": "fine"})
        await stream.topics.publish({"url": f"https://example.com/down/{n}", "status": 503})
    await stream.topics.settled()
    for worker in workers:
        assert await listed(worker, "./", ".card h3") == sorted(f"Page {n}" for n in range(40))
    for path, kind in [("dead-letters", "dead"), ("skips?reason=fetch-failed", "down")]:
        expected = sorted(f"https://example.com/{kind}/{n}" for n in range(60))
        assert await listed(workers[0], path, ".address a") == expected

    workers[1].kill()
    assert "Some documents are missing" in (await workers[0].get("/"))[1]
    assert not await check(workers[0])
    await until(lambda: check(workers[0]))

    async def lists_all():
        return len(await listed(workers[0], "./?site=example.com", ".card h3")) == 40

    await until(lists_all)
    assert all(TOKEN not in worker.output() for worker in workers)


async def listed(worker, path, selector):
    """Over all the pages of one of the inspector's lists."""
    html = LexborHTMLParser((await worker.get(f"/{path.removeprefix('./')}"))[1])
    older = html.css_first("[rel=next]")
    rest = await listed(worker, older.attributes["href"], selector) if older else []
    return sorted([each.text() for each in html.css(selector)] + rest)


async def run_the_manuals_examples(worker):
    """Each command's answer has the keys of the answer shown below it."""
    manual = page("http.md")
    examples = re.findall(r"```sh\n(curl .*?)```\s*```json\n(.*?)```", manual, re.DOTALL)
    for command, shown in examples:
        curl = await asyncio.create_subprocess_shell(
            command.replace("http://127.0.0.1:6066", worker.url),
            env={"PATH": os.environ["PATH"], "TOKEN": TOKEN},
            stdout=asyncio.subprocess.PIPE,
        )
        assert keys(json.loads((await curl.communicate())[0])) == keys(json.loads(shown))
    return len(examples)


def keys(value):
    if isinstance(value, list):
        return [keys(item) for item in value]
    return {name: keys(item) for name, item in value.items()} if isinstance(value, dict) else None
