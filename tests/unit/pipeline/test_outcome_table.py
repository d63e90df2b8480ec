"""Every state of a URL against every kind of event, under a daily rule.

An outcome is a skip's reason, or a document's change, image status and picture. After the slash
come the pictures that were asked for.
"""

from pathlib import Path

import pytest
from aiohttp import web

from tests.support.pictures import picture

TABLE = Path(__file__).with_name("outcomes.txt")
SETTINGS = {
    "recrawl": {"minFrequencies": [{"value": "daily"}]},
    "featuredImage": {"imageCacheSize": 0},
}
RESIZED = SETTINGS | {"featuredImage": {"imageCacheSize": 0, "scaleDimensions": 80}}
PHOTO = '<article><h1>Story</h1><img src="/b.jpg" width=800 height=600><p>Words.</article>'


def html(declared="/a.jpg", more=""):
    return f'<title>Story</title><meta property="og:image" content="{declared}">{more}'


# The visits that lead to each state, the last on day 10. `a` is the status of /a.jpg meanwhile.
STATES = {
    "unknown": [],
    "not-html": [{"body": "PK-1", "content_type": "application/zip"}],
    "ok": [{"body": html()}],
    "none": [{"body": "<title>Story</title>"}],
    "kept": [{"body": html()}, {"body": html(more="<p>More."), "a": 503}],
    "failed": [{"body": html(), "a": 503}],
    "stand-in": [{"body": html(more=PHOTO), "a": 503}],
    "refused": [{"body": html(), "a": 403}],
    "gone": [{"body": html()}, {"status": 404}],
    "resized": [{"body": html(), "settings": RESIZED}],
}
# Each changes the state's last page, which comes again on day 12.
EVENTS = {
    "older": {"at": "09T12:00:00"},
    "duplicate": {"at": "10T12:00:00"},
    "seconds later": {"at": "10T12:00:05"},
    "hours later": {"at": "10T15:00:00"},
    "forced": {"at": "10T12:00:05", "force": True},
    "same": {},
    "same, a is 503": {"a": 503},
    "weeks later": {"at": "30T12:00:00"},
    "edited": {"more": "<p>Edited."},
    "edited, a is 503": {"more": "<p>Edited.", "a": 503},
    "edited, a is 404": {"more": "<p>Edited.", "a": 404},
    "other picture": {"body": html("/c.jpg"), "content_type": "text/html"},
    "empty": {"body": ""},
    "206": {"status": 206},
    "301": {"status": 301, "body": "", "headers": {"Location": "/moved"}},
    "304": {"status": 304, "body": ""},
    "404": {"status": 404, "body": ""},
    "503": {"status": 503},
}


def expected(state):
    rows = (line.split("|") for line in TABLE.read_text().splitlines() if line)
    return {event.strip(): cell.strip() for name, event, cell in rows if name.strip() == state}


def described(outcome, paths):
    if reason := getattr(outcome, "reason", None):
        words = [reason]
    else:
        words = [outcome.change, outcome.image_status, outcome.image and outcome.image.url[-5]]
    return " ".join(filter(None, [*words, paths and "/", *(path[1] for path in paths)]))


@pytest.mark.parametrize("state", STATES)
async def test_each_event_has_its_outcome(start, origin, state):
    async def visit(event, at):
        event = {"url": f"{origin.url}/story", "body": ""} | event
        status, settings = event.pop("a", 200), event.pop("settings", SETTINGS)
        event["body"] += event.pop("more", "")

        async def a(_request):
            return web.Response(body=picture(seed="a"), status=status)

        origin.handle("/a.jpg", a)
        origin.seen.clear()
        host = usual if settings is SETTINGS else await start(**settings)
        return await host.visit(fetched_at=f"2024-03-{event.pop('at', at)}Z", **event)

    origin.picture("/b.jpg")
    origin.picture("/c.jpg")
    usual, history = await start(**SETTINGS), STATES[state]
    for day, event in zip((8, 10)[2 - len(history) :], history, strict=True):
        await visit(event, f"{day:02}T12:00:00")
    pages = [{"body": html()}, *(event for event in history if "body" in event)]
    page = {key: pages[-1][key] for key in pages[-1].keys() & {"body", "content_type"}}
    remembered, found = dict(usual.rows), {}
    for name, event in EVENTS.items():
        usual.rows = dict(remembered)
        found[name] = described(await visit(page | event, "12T12:00:00"), origin.paths)
    assert found == expected(state)
