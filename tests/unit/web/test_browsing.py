import asyncio
import json
import random
import socket

import pytest

from pagecover import urls
from pagecover.batch import journal as files
from pagecover.batch.letters import letter
from pagecover.events.outcomes import Skip
from pagecover.inputs.item import Item
from pagecover.record import to_row
from pagecover.record.summary import Summary, summary_in
from pagecover.web import journal
from tests.unit.web.test_inspector import page


async def pages(http, view, path, selector):
    """The text of what each page lists, from following the links to older ones."""
    found = []
    while path is not None:
        status, html = await page(http.get(f"{view.url}/{path}"))
        assert status == 200
        found.append([" ".join(each.text().split()) for each in html.css(selector)])
        older = html.css_first("[rel=next]")
        path = older.attributes["href"].removeprefix("./") if older else None
    return found


async def kinds_of_record(view, origin):
    """By status, and by what is owed."""

    def changed(record, **state):
        return record.model_copy(update={"image": record.image.model_copy(update=state)})

    async def visited(name, **event):
        event.setdefault("body", f'<meta property="og:image" content="/{name}.jpg">')
        await view.visit(url=f"{origin.url}/{name}", **event)
        return view.record(f"{origin.url}/{name}")

    origin.picture("/ok.jpg")
    origin.serve("/failed.jpg", status=503)
    ok, failed = await visited("ok"), await visited("failed")
    retry, stored = failed.image.retry, ok.image.stored
    outdated = stored.model_copy(update={"rendition_key": "old"})
    return {
        ("ok", ""): ok,
        ("ok", "renditions"): changed(ok, stored=outdated),
        ("ok", "retry"): changed(failed, stored=stored, decided=True),
        ("none", ""): await visited("none", body="<p>Words."),
        ("not-html", ""): await visited("zip", content_type="application/zip"),
        ("failed", "retry"): failed,
        ("failed", "turn"): changed(failed, retry=retry.model_copy(update={"waiting": True})),
        ("kept", "visit"): changed(failed, stored=stored, retry=type(retry)()),
        ("gone", ""): failed.model_copy(update={"change": "gone"}),
    }


async def test_every_filter_pages_through_the_rows_of_both_workers(serve, http, origin):
    rng, views = random.Random(0), [await serve(), await serve()]
    views[0].owners = {"elsewhere": views[1].url}
    kinds, rows = await kinds_of_record(await serve(), origin), {}
    for _ in range(400):  # most rows are written several times, and many share a time
        number = rng.randrange(120)
        url = f"https://{['a.test', 'a.test.example', 'b.test'][number % 3]}/{number}"
        kind, revision = rng.choice(list(kinds)), rng.randrange(1, 50)
        record = kinds[kind].model_copy(update={"url": url, "revision": revision})
        assert summary_in(to_row(record)) == Summary.of(record)
        views[number % 2].table.put(urls.page_id(url), record)
        rows[url] = (*kind, revision)

    for site, status, owed in [
        *(("", status, "") for status in ("", "ok", "none", "kept", "failed", "not-html", "gone")),
        *(("", "", owed) for owed in ("anything", "retry", "turn", "visit", "renditions")),
        *[("a.test", "", ""), ("b.test", "ok", "anything"), ("c.test", "", "")],
    ]:
        expected = [
            url
            for url, (its_status, owes, _) in rows.items()
            if site in ("", urls.host(url)) and status in ("", its_status)
            if owed in ("", owes) or (owes and owed == "anything")
        ]
        expected.sort(key=lambda url: (-rows[url][2], urls.page_id(url)))
        found = await pages(
            http, views[0], f"?site={site.upper()}&status={status}&owed={owed}", ".card h3"
        )
        assert [url for some in found for url in some] == expected
        assert all(len(some) == 24 for some in found[:-1]) and (found[-1] or site == "c.test")


async def test_a_visit_moves_a_page_up_only_if_it_has_changed(serve, http):
    view = await serve()

    async def order_after(name, text):
        await asyncio.sleep(0.002)  # times are in milliseconds
        await view.visit(url=f"https://a.test/{name}", body=f"<title>{name}</title><p>{text}")
        record = view.record(f"https://a.test/{name}")
        assert summary_in(to_row(record)) == Summary.of(record)
        return "".join(*await pages(http, view, "", ".card h3"))

    visits = [("a", "One"), ("b", "One"), ("a", "One"), ("a", "One"), ("a", "Two")]
    assert [await order_after(*visit) for visit in visits] == ["a", "ba", "ba", "ba", "ab"]


async def test_workers_that_cannot_answer_are_named_beside_the_rest(serve, http):
    view, busy = await serve(), await serve()
    await view.visit(url="https://a.test/", body="<title>Ours</title>")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        away = f"http://127.0.0.1:{closed.getsockname()[1]}"
        view.owners, busy.serving = {"away": away, "busy": busy.url}, False
        status, html = await page(http.get(view.url))
    first, second = (notice.text() for notice in html.css("[role=alert]"))
    assert f"{away} does not answer" in first and f"{busy.url} cannot answer yet" in second
    assert status == 200 and "Ours" in html.css_first(".card").text()


@pytest.mark.parametrize("chunk_bytes", [7, 1000])
async def test_a_work_directorys_skips_are_paged_and_filtered(
    serve, http, monkeypatch, chunk_bytes
):
    monkeypatch.setattr(files, "_CHUNK_BYTES", chunk_bytes)
    monkeypatch.setattr(journal, "MOST_READ", 70)
    view = await serve()
    assert await pages(http, view, "skips", ".address") == [[]]
    same = {"id": "0", "fetched_at": "2024-03-10T12:00:00Z", "next_due_at": None, "metadata": {}}
    skips = [
        Skip(**same, url=f"https://a.test/{n}", reason="not-due" if n % 60 else "stale", rule="r")
        for n in range(130)
    ]
    lines = [skip.to_json() for skip in skips]
    (view.table.work_dir / "skipped.jsonl").write_bytes(b"\n".join([*lines, b"", lines[0][:30]]))
    found = await pages(http, view, "skips", ".address")
    assert [len(some) for some in found] == [50, 50, 30]
    assert [url for some in found for url in some] == [skip.url for skip in reversed(skips)]
    stale = await pages(http, view, "skips?reason=stale", ".address")
    assert stale == [["https://a.test/120"], ["https://a.test/60", "https://a.test/0"]]


async def test_a_work_directorys_dead_letters_have_url_time_and_cause(serve, http):
    view = await serve()
    values = [b'{"url": "https://a.test/1", "status": "x"}', b'{"url": "a.test/2", ', b"\xff"]
    lines = [letter(Item(value, 0, f"in:{n}"), f"cause {n}") for n, value in enumerate(values)]
    (view.table.work_dir / "dead-letters.jsonl").write_bytes(b"\n".join([*lines, b"[1]", b"{"]))
    (found,) = await pages(http, view, "dead-letters", ".journal li")
    assert found[::-1] == [
        f"{url} {json.loads(lines[n])['dead_letter']['at']} cause {n} in:{n}"
        for n, url in enumerate(["https://a.test/1", "a.test/2", "No address could be read"])
    ]
