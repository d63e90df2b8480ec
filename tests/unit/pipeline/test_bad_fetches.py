"""A bad fetch never replaces a good document, and a wrong clock never hides a right one."""

from datetime import datetime

import pytest

from pagecover import times

URL = "https://example.com/news/weir"
PROSE = "<p>The work took most of the spring, and the weather was the hardest part of it all." * 20
STORY = f"<title>The weir is mended</title><article><h1>The weir is mended</h1>{PROSE}</article>"
CHALLENGE = {"body": "<title>One moment</title>", "headers": {"cf-mitigated": "challenge"}}
REFRESH = '<title>Moved</title><meta http-equiv="refresh" content="0; url=/weirs/1">'
NOT_FOUND = '<title>Page not found</title><body class="error404"><h1>Page not found</h1>'
HOUR = 3_600_000


@pytest.fixture
async def known(start):
    caller = await start()
    await caller.visit(url=URL, fetched_at="2024-03-10T12:00:00Z", body=STORY)
    return caller


@pytest.mark.parametrize("force", [False, True])
@pytest.mark.parametrize(
    ("event", "rule"),
    [
        (CHALLENGE, "bot challenge"),
        ({"body": STORY[:500], "status": 206}, "status 206"),
        (
            {
                "body": "<title>Sign in</title><form><input type=password></form>",
                "final_url": "https://example.com/login?next=/news/weir",
            },
            "login wall",
        ),
        ({"status": 301, "headers": {"Location": "/login?next=/news/weir"}}, "login wall"),
        ({"status": 308, "headers": {"Location": URL}}, "status 308"),
        ({"status": 302, "headers": {"Location": "/weirs/1"}}, "status 302"),
    ],
)
async def test_the_last_good_document_stands(known, event, rule, force):
    before = dict(known.rows)
    skip = await known.visit(url=URL, force=force, **event)
    assert (skip.reason, skip.rule, known.rows) == ("fetch-failed", rule, before)


@pytest.mark.parametrize(
    ("event", "rule"),
    [
        ({"body": '<div id="root"></div><script src="/app.js"></script>'}, "empty shell"),
        ({"body": "upstream connect error", "content_type": "text/plain"}, "error text"),
    ],
)
async def test_next_to_nothing_replaces_a_good_page_only_by_force(known, event, rule):
    assert (await known.visit(url=URL, **event)).rule == rule
    assert (await known.visit(url=f"{URL}/unknown", **event)).change == "new"
    assert (await known.visit(url=URL, force=True, **event)).change == "updated"


async def test_a_short_text_file_is_no_error_in_its_own_place(start):
    caller = await start(featuredImage={"pageContentTypePattern": None})
    for day, change in ((10, "new"), (11, "updated")):
        event = {"fetched_at": f"2024-03-{day}T12:00:00Z", "content_type": "text/plain"}
        assert (await caller.visit(url=URL, body=f"Version {day}", **event)).change == change


@pytest.mark.parametrize(
    ("event", "rule", "target"),
    [
        ({"body": NOT_FOUND}, "not found", None),
        ({"body": REFRESH}, "moved", "https://example.com/weirs/1"),
        (
            {"status": 301, "headers": {"Location": "/weirs/1"}},
            "moved",
            "https://example.com/weirs/1",
        ),
        ({"status": 308, "final_url": "https://example.org/"}, "moved", "https://example.org/"),
        ({"status": 301}, "moved", None),
    ],
)
async def test_a_page_that_is_missing_or_has_moved_is_gone(known, event, rule, target):
    gone = await known.visit(url=URL, **event)
    skip = await known.visit(url=f"{URL}-2", **event)
    assert (gone.change, gone.title, gone.final_url) == ("gone", "The weir is mended", target)
    assert (skip.reason, skip.rule, skip.final_url) == ("fetch-failed", rule, target)


async def test_a_new_redirect_is_an_update_and_a_304_keeps_it(known):
    events = [
        {"body": STORY, "final_url": f"{URL}#top"},
        {"body": STORY, "final_url": f"{URL}/"},
        {"status": 304},
    ]
    sent = [
        await known.visit(url=URL, fetched_at=f"2024-03-{day}T12:00:00Z", **event)
        for day, event in enumerate(events, 11)
    ]
    assert [(each.change, each.final_url) for each in sent] == [
        ("unchanged", None),
        ("updated", f"{URL}/"),
        ("unchanged", f"{URL}/"),
    ]


@pytest.mark.parametrize(
    ("head", "header", "robots", "has_image", "has_description"),
    [
        ('<meta name=robots content="NoImageIndex">', "", ("noimageindex",), False, True),
        ("", "max-image-preview: none", ("max-image-preview:none",), False, True),
        (
            '<meta name=pagecover content="nosnippet">',
            "noindex",
            ("noindex", "nosnippet"),
            True,
            False,
        ),
        ('<meta name=otherbot content="nosnippet">', "otherbot: noimageindex", (), True, True),
    ],
)
async def test_robots_directives_are_reported_and_obeyed(
    start, origin, head, header, robots, has_image, has_description
):
    body = f"<meta property=og:image content={origin.picture('/a.jpg')}>"
    body += f"<meta name=description content=Private>{STORY}"
    caller, norconex = await start(), await start(featuredImage={"obeyRobots": False})
    await caller.visit(url=URL, fetched_at="2024-03-10T12:00:00Z", body=body)
    event = {"body": head + body, "headers": {"X-Robots-Tag": header}}
    sent = await caller.visit(url=URL, **event)
    assert (sent.robots, bool(sent.image), bool(sent.description)) == (
        robots,
        has_image,
        has_description,
    )
    assert sent.change == ("updated" if robots else "unchanged")
    ignored = await norconex.visit(url=f"{URL}-2", **event)
    assert (ignored.robots, ignored.image_status, ignored.description) == (robots, "ok", "Private")


async def test_a_forbidden_picture_is_not_downloaded(start, origin):
    body = f"<meta name=robots content=noimageindex><img src={origin.url}/a.jpg width=800>"
    sent = await (await start()).visit(url=URL, body=body)
    assert (sent.image_status, "robots" in sent.image_error, origin.paths) == ("none", True, [])


@pytest.mark.parametrize(("setting", "paths"), [(False, ["/a.jpg"]), (True, ["/robots.txt"])])
async def test_robots_txt_governs_pictures_only_when_asked_to(start, origin, setting, paths):
    origin.serve("/robots.txt", b"User-agent: pagecover\nDisallow: /a")
    caller = await start(fetch={"robotsForPictures": setting})
    sent = await caller.visit(
        url=URL, body=f"<meta property=og:image content={origin.picture('/a.jpg')}>"
    )
    assert (bool(sent.image), origin.paths) == (not setting, paths)


def order(document):
    return datetime.fromisoformat(document.fetched_at), document.revision


async def test_a_clock_that_is_ahead_makes_no_correct_event_stale(known):
    now = times.now_ms()

    def visit(ms, title):
        return known.visit(
            url=URL, fetched_at=times.rfc3339(ms), body=f"<title>{title}</title>{PROSE}"
        )

    ahead = await visit(now + 10 * HOUR, "Ahead")
    assert (await visit(now + 10 * HOUR, "Ahead")).reason == "duplicate"
    # Fetched after the first, though before that was handled.
    correct = await visit(now - HOUR, "Correct")
    assert order(ahead)[0] <= times.from_ms(times.now_ms())
    assert (correct.title, order(correct) > order(ahead)) == ("Correct", True)
    assert (await visit(now - HOUR, "Correct")).reason == "duplicate"
    assert (await visit(now - 2 * HOUR, "Older")).reason == "stale"
    assert order(await visit(times.now_ms() + 1, "Later")) > order(correct)
    assert (await visit(now - HOUR // 2, "Overtaken")).reason == "stale"


async def test_a_clock_that_is_ahead_does_not_let_old_events_back_in(known):
    await known.visit(url=URL, fetched_at=times.rfc3339(times.now_ms() + HOUR), body=STORY)
    assert (
        await known.visit(url=URL, fetched_at="2024-03-11T12:00:00Z", body=STORY)
    ).reason == "stale"
