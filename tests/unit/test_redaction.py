"""No log line or error holds the password or the query of a URL."""

import contextlib
import json
import subprocess
import sys

import pytest
from aiohttp import web
from hypothesis import given
from hypothesis import strategies as st

from pagecover import urls
from pagecover.cli.display.outcomes import readable
from pagecover.errors import PageNotLoaded
from pagecover.events.outcomes import Skip
from pagecover.redaction import redact
from tests.support import commands
from tests.support.origin import Origin
from tests.support.pictures import picture


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("https://ann:p@ss@a.example/x?t=1: status 500", "https://a.example/x?***: status 500"),
        ("at 'http://token@a.example:81/#t=1'", "at 'http://a.example:81/#***'"),
        ("http://ann:pa/s?s@a.example/", "http://a.example/"),
        ("http://a.example/x;jsessionid=1 (gone)", "http://a.example/x;*** (gone)"),
        ("http://a.example/web/http://ann:pw@b.example/", "http://a.example/web/http://b.example/"),
        ("http://a.example:81/@ann; write to a@b?", "http://a.example:81/@ann; write to a@b?"),
        ("http://[::1]:81/@ann", "http://[::1]:81/@ann"),
    ],
)
def test_a_url_keeps_its_host_and_path(text, expected):
    assert redact(text) == redact(expected) == expected


@given(st.text("ab:@%'\"/?#& ", max_size=6), st.text("ab:@%'\"/?#&= ", max_size=6))
def test_no_spelling_of_a_secret_is_shown(password, query):
    password = password.translate(dict.fromkeys(b"/?#"))
    url = f"https://ann:{password}SECRET@a.example/x?{query}SECRET"
    assert "SECRET" not in urls.shown(url)
    assert "SECRET" not in str(PageNotLoaded(f"{urls.absolute(url)}: failed"))


LOGGING = """
import logging, structlog
from pagecover import logs
logs.setup(json=True)
url = "https://ann:SECRET@a.example/x?token=SECRET"
structlog.contextvars.bind_contextvars(url=url + " SECRET")
structlog.get_logger("pagecover").info("ours", error=ValueError(url), tried=[url], count=1)
try:
    raise ValueError(url)
except ValueError:
    logging.getLogger("library").exception("cannot get %s", url)
"""


def test_a_workers_log_is_redacted_in_every_field():
    log = subprocess.run([sys.executable, "-c", LOGGING], capture_output=True, text=True).stderr
    ours, theirs = commands.parsed(log)
    assert "SECRET" not in log
    assert (ours["url"], ours["count"]) == ("https://a.example/x?***", 1)
    assert "ValueError: https://a.example/x?***" in theirs["exception"]


def test_commands_say_no_secret(tmp_path, origin):
    site = origin.url.replace("://", "://ann:SECRET@")
    origin.serve("/loop?token=SECRET", status=302, headers={"Location": "/loop?token=SECRET"})
    listed = (f"{site}/loop?token=SECRET", "http://ann:SECRET@127.0.0.1:99999/?token=SECRET")
    (tmp_path / "urls.txt").write_text("\n".join(listed))
    sitemap = f"{site}/sitemap.xml?token=SECRET"
    enriched = commands.run(tmp_path, "enrich", "--urls", "urls.txt", "--sitemap", sitemap)
    explained = commands.run(tmp_path, "explain", f"{site}/missing?token=SECRET")
    assert f"{origin.url}/loop?***" in enriched.stderr
    assert f"{origin.url}/sitemap.xml?***" in enriched.stderr
    assert f"{origin.url}/missing?***" in explained.stderr
    assert "SECRET" not in enriched.stderr + explained.stderr
    letters = commands.parsed((tmp_path / ".pagecover/dead-letters.jsonl").read_text())
    notes = [each["dead_letter"] for each in letters]
    assert len(notes) == 2
    assert not any("SECRET" in note["error"] + note["source"] for note in notes)


def test_check_config_hides_a_password_in_any_setting(tmp_path):
    pattern = r"https://a\.example/(news)?/.*"
    rules = [
        {"applyTo": "reference", "value": "daily", "matcher": {"method": "regex", "pattern": each}}
        for each in (pattern, "https://ann:SECRET@a.example/.*")
    ]
    store = {"endpoint": "http://s3.example", "publicUrl": "https://ann:SECRET@cdn.example/p"}
    settings = {
        "objectStore": store,
        "fetch": {"userAgent": "bot (https://a.example/?from=bot&api_key=SECRET )"},
        "recrawl": {"minFrequencies": rules},
    }
    (tmp_path / "settings.json").write_text(json.dumps(settings))
    printed = commands.run(tmp_path, "check-config", "settings.json").stdout
    assert "SECRET" not in printed
    shown = json.loads(printed)
    assert shown["objectStore"]["publicUrl"] == "https://cdn.example/p"  # as documents get it
    assert shown["recrawl"]["minFrequencies"][0]["matcher"]["pattern"] == pattern


LOGIN = "Basic YW5uOlNFQ1JFVEA="  # ann:SECRET@
STORY = """<link rel=canonical href=/story><link rel=icon href=/icon.png>
<meta property=og:image content=/lead.jpg><h1>Story</h1><img src=other.jpg width=800 height=600>"""


async def test_a_pages_password_fetches_its_pictures_and_stays_out_of_them(start, origin):
    async def guarded(request):
        allowed = request.headers.get("Authorization") == LOGIN
        return web.Response(body=picture()) if allowed else web.Response(status=401)

    origin.fallback = guarded
    site = origin.url.replace("://", "://ann:SECRET%40@")
    caller = await start(featuredImage={"storages": ["URL"], "runnersUp": 2})
    document = await caller.visit(url=f"{site}/old", final_url=f"{site}/story", body=STORY)
    assert (document.url, document.image.url) == (f"{site}/old", f"{origin.url}/lead.jpg")
    assert document.canonical_url == document.final_url == f"{origin.url}/story"
    assert document.image.runners_up
    assert "SECRET" not in document.model_dump_json(exclude={"url"})
    assert (await caller.visit(url=f"{origin.url}/stranger", body=STORY)).image is None


async def test_a_pages_password_follows_no_redirect_to_another_origin(start, origin):
    with contextlib.closing(Origin()) as other:
        origin.serve("/lead.jpg", status=302, headers={"Location": other.picture("/moved.jpg")})
        url = origin.url.replace("://", "://ann:SECRET%40@")
        assert (await (await start()).visit(url=url, body=STORY)).image_status == "ok"
    assert origin.seen[0].headers["Authorization"] == LOGIN
    assert [seen.headers.get("Authorization") for seen in other.seen] == [None]


@pytest.mark.parametrize("start", ["https://ann:pw", "https:ann:p w", "https://ann:" + "pw" * 200])
def test_tail_shows_no_password(start):
    skip = Skip.model_construct(url=f"{start}@a.example/?id=7", reason="stale", rule="old")
    assert readable(skip).plain.split() == ["stale", "https://a.example/?id=7", "old"]
