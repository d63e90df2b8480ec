"""`pagecover explain`."""

import pytest

from tests.support.commands import CLEAN, event, parsed, run

TITLE = "[bold red]Tides[/] :smile: \x1b]0;owned\x07 \x9b2J \u202e"
HTML = f"""<title>{TITLE}</title><meta property="og:image" content="/dead.jpg">
<header><a href="/"><img src="/logo.png"></a></header>
<article><h1>Tides</h1>
<img src="/tides.jpg" width="800" height="600" alt="[link=x]Tides"></article>"""


@pytest.fixture
def story(origin):
    origin.picture("/tides.jpg")
    return origin.page("/story", HTML)


def test_every_candidate_is_shown_and_page_text_stays_text(tmp_path, origin, story):
    done = run(tmp_path, "explain", story)
    rows = [line.split() for line in done.stdout.splitlines() if f" {origin.url}" in line]
    assert [(row[0], row[2].removeprefix(origin.url)) for row in rows] == [
        ("failed", "/dead.jpg"),
        ("chosen", "/tides.jpg"),
        ("rejected", "/logo.png"),
    ]
    for expected in (
        "status 404",
        "- Its name suggests a logo (-",
        "[bold red]Tides[/] :smile:",
        "[link=x]",
    ):
        assert expected in done.stdout
    assert " shown\n" not in done.stdout
    assert not set(done.stdout) & set("\x1b\x07\x9b\u202e")
    assert (done.returncode, list(tmp_path.iterdir())) == (0, [])


def test_json_gives_the_same_for_a_saved_page(tmp_path, story):
    (tmp_path / "story.html").write_text(HTML)
    done = run(tmp_path, "explain", "story.html", "--url", story, "--json")
    (explanation,) = parsed(done.stdout)
    assert [c["verdict"] for c in explanation["candidates"]] == ["failed", "chosen", "rejected"]
    assert not set(done.stdout) & set("\x1b\x9b\u202e")


def test_people_are_shown_no_password_and_programs_get_the_url_as_given(tmp_path, origin):
    locked = origin.url.replace("//", "//ann:secret@")
    origin.page("/story?id=7", f'<meta property="og:image" content="{locked}/a.jpg">')
    shown = run(tmp_path, "explain", f"{locked}/story?id=7").stdout
    assert "secret" not in shown and shown.startswith(f"{origin.url}/story?id=7\n")
    (explanation,) = parsed(run(tmp_path, "explain", f"{locked}/story?id=7", "--json").stdout)
    assert explanation["url"] == f"{locked}/story?id=7"
    assert "declared" in explanation["candidates"][0]["reasons"]


def test_one_page_of_a_file_can_be_picked(tmp_path):
    (tmp_path / "pages").write_text(event(1) + event(2))
    done = run(tmp_path, "explain", "pages", "--only", "HTTPS://site.example/2#top")
    assert "Page 2" in done.stdout and "Page 1" not in done.stdout
    assert "No picture" in done.stdout


def test_the_guard_says_how_to_allow_a_local_page_or_picture(tmp_path, origin, story):
    (tmp_path / "story.html").write_text(HTML)
    page = run(tmp_path, "explain", story, env=CLEAN)
    pictures = run(tmp_path, "explain", "story.html", "--url", story, env=CLEAN)
    for said in (page.stderr, pictures.stdout):
        assert "PAGECOVER_FETCH__ALLOWNETWORKS=127.0.0.0/8" in said
    assert (page.returncode, origin.seen) == (1, [])


@pytest.mark.parametrize(
    ("path", "code", "cause"), [("/gone", 1, "status 404"), ("", 2, "No such")]
)
def test_a_page_that_cannot_be_had_gets_one_line(tmp_path, origin, path, code, cause):
    done = run(tmp_path, "explain", origin.url + path if path else "missing.html")
    assert (done.returncode, done.stderr.count("\n")) == (code, 1)
    assert cause in done.stderr
