"""A picture that fails is tried again, by the clock or a visit, until it heals or is given up."""

import asyncio
import base64
import shutil
from datetime import datetime

import pytest
from aiohttp import web

from pagecover import times
from pagecover.pipeline.changes import rebased
from tests.support.pictures import picture

MINUTE, HOUR, DAY = 60_000, 3_600_000, times.DAY_MS
START = times.to_ms(datetime.fromisoformat("2024-03-01T12:00:00Z"))
NEVER = {"minFrequencies": [{"value": "never"}]}
PHOTO = '<article><h1>Story</h1><img src="/b.jpg" width=800 height=600><p>Words.</article>'


def html(path="/a.jpg", more=""):
    return f'<title>Story</title><meta property="og:image" content="{path}">{more}'


class Story:
    def __init__(self, origin, start, clock):
        self.url, self._start, self._clock = f"{origin.url}/story", start, clock

    async def restart(self, featuredImage=(), **sections):
        image = {"imageCacheSize": 0, **dict(featuredImage)}
        self.caller = await self._start(featuredImage=image, **sections)
        return self

    @property
    def retry(self):
        return self.caller.record(self.url).retry

    async def visit(self, after_ms=0, body=None, **event):
        at = times.rfc3339(START + after_ms)
        return await self.caller.visit(url=self.url, fetched_at=at, body=body or html(), **event)

    async def next_try(self):
        """How many minutes it was away, and its document if it had one."""
        minutes = round((self.retry.at_ms - self._clock()) / MINUTE)
        self._clock.reach(self.retry.at_ms)
        return minutes, await self.caller.refresh(self.url)

    async def every_try(self):
        tries = []
        while self.retry:
            tries.append(await self.next_try())
        return [minutes for minutes, _ in tries], [sent for _, sent in tries if sent]


@pytest.fixture
async def story(origin, start, clock):
    origin.picture("/a.jpg", 900, headers={"ETag": '"a"'})
    origin.picture("/b.jpg", 800)
    return await Story(origin, start, clock).restart()


@pytest.mark.parametrize(
    ("answer", "status", "cause"),
    [
        ({"status": 503}, "failed", "status 503"),
        ({"status": 403}, "none", "status 403"),
        ({"status": 404}, "none", "status 404"),
        ({"body": b"<!doctype html><title>Log in"}, "none", "a web page, not a picture"),
        ({"body": b""}, "none", "an empty file"),
        ({"body": picture()[:3000]}, "none", "cut short or damaged"),
    ],
)
async def test_a_failure_heals_with_no_new_event(story, origin, answer, status, cause):
    url = origin.serve("/a.jpg", **answer)
    first = await story.visit(metadata={"shelf": 7})
    assert (first.image_status, first.image_error) == (status, f"{cause}: {url}")
    assert first.image_retry_at == times.rfc3339(story.retry.at_ms)
    origin.picture("/a.jpg")
    _, healed = await story.next_try()
    assert (healed.change, healed.image_status, healed.title) == ("updated", "ok", "Story")
    assert (healed.fetched_at, healed.metadata["shelf"]) == (first.fetched_at, 7)
    assert healed.revision > first.revision
    assert (healed.image_error, healed.image_retry_at, story.retry) == (None, None, None)


@pytest.mark.parametrize("body", [picture(50, 50), b"<svg xmlns='http://www.w3.org/2000/svg'/>"])
async def test_a_file_that_will_never_do_is_not_tried_again(story, origin, body):
    origin.serve("/a.jpg", body)
    sent = await story.visit()
    assert (sent.image_status, bool(sent.image_error), sent.image_retry_at) == ("none", True, None)


@pytest.mark.parametrize(
    ("status", "minutes", "said"),
    [(503, [1, 10, 60, 360, 1440, 4320], ["none"]), (404, [10, 1440, 10_080], ["none"])],
)
async def test_tries_grow_further_apart_and_end(story, origin, status, minutes, said):
    origin.serve("/a.jpg", status=status)
    await story.visit()
    delays, documents = await story.every_try()
    assert (delays, [each.image_status for each in documents]) == (minutes, said)
    assert len(origin.paths) == len(minutes) + 1


async def test_what_was_given_up_is_asked_for_once_each_max_age(story, origin):
    origin.serve("/a.jpg", status=404)
    await story.visit()
    await story.every_try()
    origin.seen.clear()
    sent = [await story.visit(day * DAY) for day in (1, 8, 9)]
    assert ([each.image_retry_at for each in sent], origin.paths) == ([None] * 3, ["/a.jpg"])
    origin.picture("/a.jpg")
    assert (await story.visit(16 * DAY)).image_status == "ok"


async def test_no_try_comes_before_retry_after(story, origin):
    origin.serve("/a.jpg", status=429, headers={"Retry-After": "7200"})
    sent = await story.visit(body=html(more=PHOTO))
    assert (sent.image_status, sent.next_due_at) == ("failed", times.rfc3339(START))
    assert (story.retry.waiting, story.retry.delay_ms, origin.paths) == (
        False,
        2 * HOUR,
        ["/a.jpg"],
    )


async def test_a_stand_in_gives_way(story, origin):
    origin.serve("/a.jpg", status=503)
    first = await story.visit(body=html(more=PHOTO))
    _, silent = await story.next_try()
    origin.picture("/a.jpg", 900)
    _, healed = await story.next_try()
    assert (first.image.width, first.image_status, silent) == (800, "ok", None)
    assert (healed.image.width, healed.change) == (900, "updated")


@pytest.mark.parametrize(("status", "ends_with"), [(404, 800), (503, 900)])
async def test_the_earlier_picture_is_kept_until_it_is_gone_for_good(
    story, origin, status, ends_with
):
    await story.visit(body=html(more=PHOTO))
    origin.serve("/a.jpg", status=status)
    kept = await story.visit(8 * DAY, html(more=PHOTO))
    _, (last,) = await story.every_try()
    assert (kept.image.width, kept.image_status, kept.change) == (900, "kept", "unchanged")
    assert (last.image.width, last.image_status) == (ends_with, "ok")


async def test_a_picture_that_the_page_has_dropped_is_not_kept_for_ever(story, origin):
    await story.visit()
    origin.serve("/c.jpg", status=503)
    assert (await story.visit(DAY, html("/c.jpg"))).image_status == "kept"
    _, (last,) = await story.every_try()
    assert (last.image, last.change) == (None, "updated")


async def test_a_picture_that_a_new_rule_excludes_is_not_kept(story, origin):
    await story.visit(body=html(more=PHOTO))
    origin.serve("/b.jpg", status=503)
    rule = {"matcher": {}, "excludeUrls": [{"pattern": "a.jpg", "partial": True}]}
    await story.restart({"sites": [rule]})
    assert (await story.visit(DAY, html(more=PHOTO))).image_status == "failed"


async def test_the_gate_lets_a_visit_be_the_retry_once_it_is_late_enough(story, origin):
    await story.restart(recrawl=NEVER)
    origin.serve("/a.jpg", status=503)
    sent = [await story.visit(ms) for ms in (0, MINUTE - 1, MINUTE, 10 * MINUTE, 11 * MINUTE)]
    assert [getattr(each, "rule", "passed") for each in sent] == ["passed", "image failed"] * 2 + [
        "passed"
    ]
    assert (sent[3].next_due_at, len(origin.paths)) == (times.rfc3339(START + 11 * MINUTE), 3)


async def test_frequent_visits_neither_ask_for_a_failed_picture_nor_put_its_retry_off(
    story, origin
):
    origin.serve("/a.jpg", status=404)
    for minute in range(10):
        sent = await story.visit(minute * MINUTE, html(more=f"{PHOTO}<p>Edit {minute}"))
    assert (sent.image.width, origin.paths.count("/a.jpg")) == (800, 1)
    origin.picture("/a.jpg", 900)
    assert (await story.visit(10 * MINUTE, html(more=PHOTO))).image.width == 900


async def test_an_early_visit_asks_for_a_new_candidate_but_not_for_the_failed_one(story, origin):
    origin.serve("/a.jpg", status=503)
    await story.visit()
    sent = await story.visit(1000, html(more=PHOTO))
    assert (sent.image.width, origin.paths) == (800, ["/a.jpg", "/b.jpg"])
    assert story.retry.temporary_failures == 1


async def test_a_backlog_of_visits_cannot_use_up_the_tries(story, origin):
    origin.serve("/a.jpg", status=503)
    for week in range(9):
        await story.visit(week * 7 * DAY)
    origin.picture("/a.jpg")
    assert (await story.next_try())[1].image_status == "ok"


async def test_queued_events_of_one_url_spend_one_timeout(story, origin):
    async def silent(_request):
        await asyncio.sleep(60)

    origin.handle("/a.jpg", silent)
    await story.restart({"imageCacheSize": 10}, fetch={"timeoutSeconds": 0.2})
    sent = [await story.visit(day * DAY, html(more=f"<p>Day {day}")) for day in range(5)]
    assert ({each.image_status for each in sent}, origin.paths) == ({"failed"}, ["/a.jpg"])
    assert story.retry.temporary_failures == 1


async def test_a_page_that_is_gone_owes_nothing(story, origin):
    origin.serve("/a.jpg", status=503)
    await story.visit()
    gone = await story.visit(1000, status=404)
    assert (gone.change, gone.image_retry_at, story.retry) == ("gone", None, None)


@pytest.mark.parametrize("event", [{}, {"status": 304}])
async def test_a_picture_replaced_in_place_is_noticed_after_max_age(story, origin, event):
    await story.restart({"maxAge": "3d"})
    await story.visit()
    same = [await story.visit(day * DAY, **event) for day in (2, 4, 6)]
    origin.picture("/a.jpg", 700, headers={"ETag": '"new"'})
    changed = await story.visit(8 * DAY, **event)
    assert [each.change for each in (*same, changed)] == ["unchanged"] * 3 + ["updated"]
    assert [seen.headers.get("If-None-Match") for seen in origin.seen] == [None, '"a"', '"a"']


async def test_validators_go_only_to_the_file_that_gave_them(story, origin):
    async def old_file(request):
        conditional = "If-None-Match" in request.headers
        return web.Response(status=304) if conditional else web.Response(body=picture(700))

    origin.serve("/cover", status=302, headers={"Location": "/a.jpg"})
    await story.visit(0, html("/cover"))
    assert (await story.visit(8 * DAY, html("/cover"))).change == "unchanged"
    assert origin.seen[-1].headers["If-None-Match"] == '"a"'
    origin.serve("/cover", status=302, headers={"Location": origin.handle("/old.jpg", old_file)})
    assert (await story.visit(16 * DAY, html("/cover"))).image.width == 700


@pytest.mark.parametrize("event", [{}, {"status": 304}])
@pytest.mark.parametrize(("storage", "folder"), [("OBJECT", "objects"), ("DISK", "featuredImages")])
async def test_files_that_are_lost_are_made_again(story, tmp_path, event, storage, folder):
    await story.restart({"imageCacheSize": 10, "storages": [storage]})
    await story.visit()
    (file,) = (tmp_path / folder).rglob("*.jpg" if storage == "OBJECT" else "*.png")
    shutil.rmtree(tmp_path / folder)
    assert ((await story.visit(DAY, **event)).change, file.exists()) == ("unchanged", True)


@pytest.mark.parametrize("event", [{}, {"status": 404}])
async def test_a_lost_object_that_cannot_be_made_again_is_not_named(story, origin, tmp_path, event):
    await story.visit()
    shutil.rmtree(tmp_path / "objects")
    origin.serve("/a.jpg", status=503)
    assert (await story.visit(DAY, **event)).image is None


@pytest.mark.parametrize(
    "settings",
    [
        {"sites": [{"matcher": {"pattern": "https://shop.example/x"}, "prefer": ".zoom"}]},
        {"maxAge": "30d", "storageDiskField": "unused", "imageCacheSize": 5},
    ],
)
async def test_a_setting_that_does_not_bear_on_a_page_costs_it_nothing(story, origin, settings):
    await story.visit(headers={"ETag": '"1"'})
    await story.restart(settings)
    advice = story.caller.pipeline.advise(story.url, None, story.caller.record(story.url), START)
    assert (advice.etag, (await story.visit(DAY)).change) == ('"1"', "unchanged")
    assert origin.paths == ["/a.jpg"]


@pytest.mark.parametrize("settings", [{"minDimensions": 300}, {"scaleDimensions": 80}])
async def test_the_whole_page_is_asked_for_once_its_ranking_may_differ(story, settings):
    await story.visit(headers={"ETag": '"1"'})
    await story.restart(settings)
    await story.visit(DAY, status=304)
    record = story.caller.record(story.url)
    assert story.caller.pipeline.advise(story.url, None, record, START).etag is None


async def test_a_picture_that_is_now_too_small_is_dropped(story):
    await story.visit()
    await story.restart({"minDimensions": 700})
    assert (await story.visit(DAY)).image is None


async def test_the_same_file_on_another_host_or_path_is_an_update(story, origin):
    await story.visit()
    moved = origin.picture("/new/a.jpg", 900, seed="/a.jpg")
    assert (await story.visit(DAY, html(moved))).change == "updated"


async def test_adaptive_learns_nothing_from_a_healed_picture(story, origin):
    async def pace(status):
        story.caller.rows.clear()
        origin.serve("/a.jpg", picture(), status)
        await story.visit()
        origin.picture("/a.jpg")
        return (await story.visit(DAY)).change, story.caller.record(story.url).visit.pace

    await story.restart(recrawl={"minFrequencies": [{"value": "adaptive"}]})
    (steady, expected), (healed, learnt) = await pace(200), await pace(503)
    assert (steady, healed, learnt) == ("unchanged", "updated", expected)


async def test_a_huge_data_uri_among_the_candidates_stays_out_of_the_row(story, origin):
    origin.serve("/a.jpg", status=503)
    await story.visit(
        body=html(more=PHOTO.replace("/b.jpg", f"data:image/png;base64,{'A' * 10**6}"))
    )
    (row,) = story.caller.rows.values()
    assert (len(row) < 5000, story.retry.complete) == (True, False)


def data_uri(data):
    return f"data:image/jpeg;base64,{base64.b64encode(data).decode()}"


@pytest.mark.parametrize("extra", range(3))
@pytest.mark.parametrize("padding", ["", "="])
async def test_a_data_uri_of_any_length_is_read_with_or_without_padding(story, extra, padding):
    sent = await story.visit(body=html(data_uri(picture() + bytes(extra)).rstrip(padding)))
    assert sent.image_status == "ok"


async def test_a_damaged_data_uri_is_not_tried_again(story):
    sent = await story.visit(body=html(data_uri(picture()[:3000])))
    assert (sent.image_status, story.retry) == ("none", None)


async def test_a_stand_in_that_is_a_huge_data_uri_outlasts_a_retry(story, origin):
    origin.serve("/a.jpg", status=503)
    huge = data_uri(picture(800, 600) + bytes(200_000))
    sent = await story.visit(body=html(more=PHOTO.replace("/b.jpg", huge)))
    assert (sent.image_status, (await story.next_try())[1]) == ("ok", None)


async def test_a_retry_never_takes_a_candidate_that_the_page_has_dropped(story, origin):
    origin.picture("/c.jpg", 700)
    await story.visit(body=html(more=PHOTO))
    origin.serve("/a.jpg", status=404)
    await story.visit(8 * DAY, html(more=PHOTO))
    await story.visit(8 * DAY + 1, html(more=PHOTO.replace("/b.jpg", "/c.jpg")))
    _, (last,) = await story.every_try()
    assert last.image.url == f"{origin.url}/c.jpg"


@pytest.mark.parametrize("more", ["", PHOTO])
async def test_even_a_304_asks_again_for_what_was_given_up(story, origin, more):
    origin.serve("/a.jpg", status=503)
    await story.visit(body=html(more=more))
    _, (last,) = await story.every_try()
    assert last.image_retry_at is None
    url = origin.picture("/a.jpg")
    assert (await story.visit(30 * DAY, status=304)).image.url == url


@pytest.mark.parametrize("more", ["", PHOTO])
async def test_the_whole_page_is_asked_for_once_its_best_picture_may_do(story, origin, more):
    def etag(after_ms):
        record = story.caller.record(story.url)
        return story.caller.pipeline.advise(story.url, None, record, START + after_ms).etag

    origin.picture("/a.jpg", 50, 50)
    await story.visit(body=html(more=more), headers={"etag": '"page"'})
    assert (etag(DAY), etag(8 * DAY)) == ('"page"', None)
    await story.visit(8 * DAY, status=304)
    url = origin.picture("/a.jpg")
    assert (etag(9 * DAY), (await story.visit(9 * DAY, html(more=more))).image.url) == (None, url)


async def test_runners_up_outlast_the_check_of_an_old_picture(story):
    await story.restart(featuredImage={"runnersUp": 1})
    first = await story.visit(body=html(more=PHOTO))
    later = await story.visit(8 * DAY, status=304)
    assert (len(first.image.runners_up), later.image, later.change) == (1, first.image, "unchanged")


async def test_a_retry_counts_although_its_page_was_visited_meanwhile(story, origin):
    origin.serve("/a.jpg", status=503)
    await story.visit()
    origin.picture("/a.jpg")
    before, pipeline = story.caller.record(story.url), story.caller.pipeline
    story._clock.reach(story.retry.at_ms - 1000)
    await story.visit(1, html().replace("Story", "Edited"), sitemap={"changefreq": "always"})
    story._clock.reach(story.retry.at_ms)
    tried = await pipeline.retry(before)
    sent = (await pipeline.finish(rebased(tried, before, story.caller.record(story.url)))).outcome
    assert (sent.title, sent.image_status) == ("Edited", "ok")
    await story.visit(DAY, status=404)
    assert rebased(tried, before, story.caller.record(story.url)) is None


async def test_a_soft_404_passes_the_gate_as_a_real_one_does(story):
    await story.restart(recrawl=NEVER)
    await story.visit(body=html(more=PHOTO))
    assert (await story.visit(DAY, html(more=PHOTO).replace("Story", "Edited"))).reason == "not-due"
    assert (await story.visit(DAY, "<title>Page not found</title><h1>404</h1>")).change == "gone"


async def test_an_error_text_does_not_bring_back_a_page_that_is_gone(story):
    await story.visit(body=html(more=PHOTO.replace("Words.", "Many words of a story. " * 100)))
    await story.visit(DAY, status=404)
    assert (await story.visit(2 * DAY, "<p>Too many connections")).reason == "fetch-failed"


@pytest.mark.parametrize(
    ("header", "meta", "attribute", "path"),
    [
        ("", "", "", "/story"),
        ("no-referrer", "", "", None),
        ("no-referrer", "origin", "", "/"),
        ("", "origin", "no-referrer", None),
        ("", "never", "strict-origin-when-cross-origin", "/story"),
    ],
)
async def test_a_retry_keeps_the_referrer_policy(story, origin, header, meta, attribute, path):
    origin.serve("/b.jpg", status=503)
    body = f'<meta name=referrer content="{meta}">' + PHOTO.replace(
        "<img", f'<img referrerpolicy="{attribute}"'
    )
    await story.visit(body=body, headers={"Referrer-Policy": header})
    await story.next_try()
    assert [seen.headers.get("Referer") for seen in origin.seen] == [path and origin.url + path] * 2
    assert bool(story.caller.record(story.url).page.referrer_policies) == any((header, meta))


async def test_a_hosts_notice_behind_a_redirect_is_no_picture(story, origin):
    notice = origin.picture("/photo_unavailable.png")
    origin.serve("/a.jpg", status=302, headers={"Location": notice})
    document = await story.visit(body=html(more=PHOTO))
    assert document.image.url == f"{origin.url}/b.jpg"
    assert notice in document.image_error and document.image_retry_at
