import contextlib

import pytest

from pagecover import urls
from pagecover.batch.table import Table
from pagecover.page.candidates.weights import WEIGHTS
from pagecover.record import to_row
from pagecover.record.considered import BASELINES
from pagecover.table.listing import LISTING
from pagecover.web.inspector import words
from tests.unit.pipeline import released
from tests.unit.sites.test_documents import Site
from tests.unit.sites.test_documents import story as html
from tests.unit.web.test_inspector import page

LEAD = '<meta property="og:image" content="/lead.jpg?signature=1">'
PHOTO = '<article><h1>Ferry</h1><img src="/photo.jpg" alt="Harbour cranes"><p>Words.</article>'
LOGO = '<meta property="og:image" content="/theme/logo.png"><h1>Ferry</h1><p>Words.'


@pytest.fixture
def story(origin):
    return f"{origin.url}/story"


async def why(http, view, **params):
    status, html = await page(http.get(f"{view.url}/lookup", params=params))
    assert status == 200
    return " ".join(html.css_first("#why").text().split())


def test_every_reason_has_plain_words():
    assert WEIGHTS.keys() - BASELINES <= words.REASONS.keys()


@pytest.mark.parametrize(
    ("event", "lead_status", "expected"),
    [
        (
            {"body": LEAD + PHOTO},
            200,
            ["lead.jpg is the likeliest", "first in og:image", "photo.jpg runner-up"],
        ),
        (
            {"body": LEAD + PHOTO, "query": "harbour cranes"},
            200,
            ["photo.jpg is the likeliest", "It matches the query", "query harbour cranes"],
        ),
        ({"body": LEAD + PHOTO}, 503, ["photo.jpg stands in", "lead.jpg failed (status 503)"]),
        ({"body": LEAD}, 503, ["no picture yet", "status 503", "try again by itself"]),
        ({"body": LEAD}, 404, ["None of the page’s likely pictures", "status 404"]),
        ({"body": LOGO}, 200, ["none that seems to be its own", "logo.png", "suggests a logo"]),
        ({"body": "<p>Words."}, 200, ["declares no picture"]),
        ({"body": f'<meta name="robots" content="noimageindex">{LEAD}'}, 200, ["robots"]),
        ({"body": "PK-1", "content_type": "application/zip"}, 200, ["is application/zip"]),
    ],
)
async def test_the_stored_choice_is_explained_with_no_request(
    serve, http, origin, story, event, lead_status, expected
):
    view = await serve()
    origin.picture("/photo.jpg")
    if lead_status == 200:
        origin.picture("/lead.jpg?signature=1")
    else:
        origin.serve("/lead.jpg?signature=1", status=lead_status)
    await view.visit(url=story, **event)
    asked = len(origin.seen)
    said = await why(http, view, url=story)
    assert [each for each in expected if each not in said] == [], said
    assert len(origin.seen) == asked and "signature" not in said


async def test_the_sites_picture_is_not_called_a_failure(serve, http, origin, tmp_path):
    view, site = await serve(), Site(origin, tmp_path / "site")
    origin.picture("/card1.jpg")
    origin.picture("/own1.jpg")
    await site.enrich({"a": html("Herons return"), "b": html("Ferry times", "card own")})
    with contextlib.closing(Table(site.work_dir)) as table:
        for record in table.records():
            view.table.put(urls.page_id(record.url), record)
    for name, start in ("a", "no picture of its own"), ("b", "own1.jpg is the best"):
        said = await why(http, view, id=urls.page_id(f"{origin.url}/{name}"))
        assert start in said and "card1.jpg is the site’s" in said and "failed" not in said


async def test_another_strategy_is_named(serve, http, origin, story):
    view = await serve(featuredImage={"strategy": "largest"})
    origin.picture("/photo.jpg")
    body = f'{PHOTO}<img src="{origin.picture("/big.jpg", 900, 900)}">'
    await view.visit(url=story, body=body)
    said = await why(http, view, url=story)
    assert "big.jpg is the largest" in said and "photo.jpg runner-up" in said


async def test_pins_and_erased_pages_say_so(serve, http, origin, story):
    view = await serve()
    await view.visit(url=story, body="<p>Words.")
    await view.visit(
        url=story, content_type=None, action="pin", image_url=origin.picture("/own.jpg")
    )
    assert "Someone pinned this picture" in await why(http, view, url=story)
    await view.visit(url=story, content_type=None, action="pin")
    assert "pinned the page to have no picture" in await why(http, view, url=story)
    await view.visit(url=story, content_type=None, action="block")
    _, html = await page(http.get(f"{view.url}/lookup", params={"url": story}))
    assert "erased, and is blocked" in html.text()
    assert not (await page(http.get(view.url)))[1].css(".card")


async def test_reasons_outlast_a_retry_stay_small_and_are_no_change(start, origin, story):
    caller, body = await start(), LEAD + PHOTO
    origin.picture("/photo.jpg")
    origin.serve("/lead.jpg?signature=1", status=503)
    await caller.visit(url=story, body=body)
    origin.picture("/lead.jpg?signature=1")
    await caller.visit(url=story, content_type=None, action="refresh")
    record = caller.record(story)
    winner, runner_up = record.image.basis.considered
    assert (winner.name, winner.pros[0]) == ("lead.jpg", "first in og:image")
    assert (runner_up.name, runner_up.pros[0]) == ("photo.jpg", "first in the story")

    basis = record.image.basis.model_copy(update={"considered": ()})
    bare = record.model_copy(update={"image": record.image.model_copy(update={"basis": basis})})
    assert len(to_row(record)) - len(to_row(bare)) < 300
    caller.rows = dict.fromkeys(caller.rows, to_row(bare))
    assert (await caller.visit(url=story, body=body, force=True)).change == "unchanged"


async def test_the_rows_of_the_last_release_are_listed_and_explained(serve, http, tmp_path):
    view = await serve()
    released.unpack(tmp_path / "old")
    view.table = Table(next((tmp_path / "old").rglob("records")).parent)
    assert "still being built" in (await page(http.get(view.url)))[1].text()
    await view.table.build(LISTING)
    _, html = await page(http.get(view.url))
    assert len(html.css(".card")) == len(released.PAGES)
    said = {name: await why(http, view, id=doc["id"]) for name, doc in released.documents().items()}
    view.table.close()
    assert "kept no reasons" in said["ok"] and "kept no reasons" in said["none"]
    assert "keeps its earlier picture" in said["kept"] and "A later visit" in said["failed"]
    assert "is gone" in said["gone"] and "not searched" in said["pdf"]
