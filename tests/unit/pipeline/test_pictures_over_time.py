"""What becomes of a page's picture from one visit to the next."""

from types import SimpleNamespace

import pytest

from pagecover.events.page import PageEvent
from pagecover.images.selector import Selection
from pagecover.pipeline import flow
from pagecover.pipeline.turns import Turn
from pagecover.record import to_row


def html(path="/a.jpg", title="Story", more=""):
    return f'<title>{title}</title><meta property="og:image" content="{path}">{more}'


PHOTO = '<article><h1>Story</h1><img src="/b.jpg" width=800 height=600><p>Words.</article>'
UNCACHED = {"imageCacheSize": 0}


class Story:
    """One URL, visited a day later each time."""

    def __init__(self, origin):
        self.url, self.day = f"{origin.url}/story", 0

    async def visit(self, host, body=None, **event):
        self.day += 1
        at = f"2024-03-{self.day:02}T12:00:00Z"
        return await host.visit(url=self.url, fetched_at=at, body=body, **event)


@pytest.fixture
def story(origin):
    origin.picture("/a.jpg", headers={"ETag": '"a"'})
    origin.picture("/b.jpg")
    return Story(origin)


@pytest.mark.parametrize(
    "event",
    [{"body": html()}, {"body": html(more="<script>7</script>")}, {"status": 304}, {"status": 404}],
)
async def test_an_unchanged_page_keeps_its_picture_with_no_request(start, origin, story, event):
    first = await story.visit(await start(), html())
    again = await story.visit(await start(), **event)
    assert (again.image, again.metadata, again.image_status) == (first.image, first.metadata, "ok")
    assert origin.paths == ["/a.jpg"]


async def test_an_updated_page_asks_for_its_picture_conditionally(start, origin, story):
    first = await story.visit(await start(), html())
    again = await story.visit(await start(), html(title="Edited"))
    assert (again.change, again.image) == ("updated", first.image)
    assert [seen.headers.get("If-None-Match") for seen in origin.seen] == [None, '"a"']


async def test_another_picture_under_the_same_text_is_an_update(start, story):
    host = await start()
    await story.visit(host, html())
    again = await story.visit(host, html("/b.jpg"))
    assert (again.change, again.image.url[-6:]) == ("updated", "/b.jpg")


async def test_the_same_picture_under_a_new_signature_is_no_change(start, origin, story):
    host = await start()
    for signature in "12":
        url = origin.picture(f"/c.jpg?signature={signature}", seed="same")
        document = await story.visit(host, html(url))
    assert (document.change, document.image.url) == ("unchanged", url)


async def test_force_downloads_again(start, origin, story):
    host = await start()
    first = await story.visit(host, html())
    origin.picture("/a.jpg", 900, 300, headers={"ETag": '"a"'})
    again = await story.visit(host, html(), force=True)
    assert (first.image.width, again.image.width, again.change) == (800, 900, "updated")


@pytest.mark.parametrize("status", [429, 500, 503])
async def test_the_last_good_picture_stands_through_a_temporary_failure(
    start, origin, story, status
):
    host = await start(featuredImage=UNCACHED)
    first = await story.visit(host, html(more=PHOTO))
    origin.serve("/a.jpg", status=status)
    again = await story.visit(host, html(title="Edited", more=PHOTO))
    assert (again.image_status, again.image, again.title) == ("kept", first.image, "Edited")
    assert again.metadata == first.metadata


async def test_a_stand_in_gives_way_once_the_better_picture_is_back(start, origin, story):
    host = await start()
    origin.serve("/a.jpg", status=503)
    first = await story.visit(host, html(more=PHOTO))
    origin.picture("/a.jpg")
    again = await story.visit(host, html(more=PHOTO))
    assert [each.image.url[-6:] for each in (first, again)] == ["/b.jpg", "/a.jpg"]


@pytest.mark.parametrize("event", [{"body": html()}, {"status": 304}])
async def test_a_picture_is_made_again_under_other_settings(start, story, event):
    await story.visit(await start(), html())
    again = await story.visit(await start(featuredImage={"scaleDimensions": 80}), **event)
    assert (again.image.renditions[0].width, again.change, again.image_status) == (
        80,
        "updated",
        "ok",
    )


async def test_old_renditions_stand_until_the_new_ones_can_be_made(start, origin, story):
    first = await story.visit(await start(), html())
    origin.serve("/a.jpg", status=503)
    host = await start(featuredImage={"scaleDimensions": 80})
    again = await story.visit(host, html())
    origin.picture("/a.jpg", headers={"ETag": '"a"'})
    healed = await story.visit(host, html())
    assert (again.image, again.image_status) == (first.image, "kept")
    assert healed.image.renditions[0].width == 80


async def test_a_result_can_shed_its_inline_picture(start, story):
    host = await start(featuredImage={"storages": ["URL", "INLINE"]})
    result = await host.result(url=story.url, body=html(), metadata={"own": "data:,mine"})
    slim = result.without_inline()
    assert set(slim.outcome.metadata) == {"own", "crawler.featured-image-url"}
    assert len(to_row(slim.record)) < 1500 < len(to_row(result.record))


@pytest.mark.parametrize(
    ("picture_status", "expected"), [(200, "ok"), (404, "kept"), (503, "kept")]
)
async def test_a_forced_visit_with_no_body_never_loses_the_picture(
    start, origin, story, picture_status, expected
):
    host = await start()
    first = await story.visit(host, html())
    if picture_status != 200:
        origin.serve("/a.jpg", status=picture_status)
    again = await story.visit(host, status=304, force=True)
    assert (again.image, again.image_status, len(origin.paths)) == (first.image, expected, 2)


async def test_a_page_with_a_stand_in_is_not_asked_for_conditionally(start, origin, story):
    origin.serve("/a.jpg", status=503)
    host = await start()
    result = await host.result(url=story.url, body=html(more=PHOTO), headers={"ETag": '"1"'})
    advice = host.pipeline.advise(story.url, None, result.record, 0)
    assert (result.outcome.image_status, advice.etag) == ("ok", None)


async def test_a_corrected_alt_is_reported(start, story):
    host = await start()
    for alt in ("A hreon", "A heron"):
        document = await story.visit(host, PHOTO.replace("<img", f'<img alt="{alt}"'))
        assert document.image.alt == alt


async def test_a_picture_that_the_guard_refused_is_found_once_it_is_allowed(start, story):
    first = await story.visit(await start(fetch={"allowNetworks": []}), html())
    again = await story.visit(await start(), html())
    assert (first.image_status, again.image_status) == ("none", "ok")


async def test_only_time_spent_on_pictures_counts_towards_parking(start, story, monkeypatch):
    """The events of a URL also wait for each other's sends to Kafka, which is no host's doing."""
    pipeline, turn, now, waits = (await start()).pipeline, Turn(), [1000], []
    monkeypatch.setattr(flow, "time", SimpleNamespace(monotonic=lambda: now[0]))

    async def select(candidates, request, *_):
        waits.append(now[0] - request.waiting_since)
        now[0] += 2
        return Selection({})

    monkeypatch.setattr(pipeline.resources.selector, "select", select)
    for _ in range(3):
        event = PageEvent(url=story.url, fetched_at="2024-03-01T12:00:00Z", body=html())
        await pipeline.finish(await pipeline.read(event, None), turn)
        now[0] += 90
    assert waits == [0, 2, 4]
