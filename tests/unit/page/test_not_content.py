"""Walls, notices and errors are told from content."""

import subprocess
import sys

import pytest

from pagecover.page.model import KnownPage, NotContent
from pagecover.page.walls.addresses import wall_at
from pagecover.page.walls.refresh import of_refresh
from pagecover.page.walls.response import of_response
from tests.unit.page.answers import BY_KIND, KNOWN
from tests.unit.page.pages import SITE, URL, read

ANSWERS = [
    pytest.param(answer, kind, id=f"{kind or 'content'}: {name}")
    for kind, answers in BY_KIND.items()
    for name, answer in answers.items()
]


@pytest.mark.parametrize(("answer", "kind"), ANSWERS)
def test_an_answer_is_known_for_what_it_is(answer, kind):
    reading = read(answer.html, answer.at, asked_url=answer.asked, known=answer.known)
    assert reading.not_content == (kind and NotContent(kind))


@pytest.mark.parametrize("known", [None, KnownPage("Before", 0), KNOWN, KnownPage("Before", None)])
@pytest.mark.parametrize("html", ["<title>Page {}</title>", "<title>{} pears</title><p>Text"])
def test_a_tiny_numbered_page_is_content(html, known):
    for number in (1, 403, 404, 500, 503):
        assert read(html.format(number), known=known).not_content is None


def refresh(content, name="refresh"):
    return f'<meta http-equiv="{name}" content="{content}">'


@pytest.mark.parametrize(
    ("html", "target"),
    [
        (refresh("0; url=/new"), "/new"),
        (refresh("0;URL='new?a=1&amp;copy=2&reg=3'", "Refresh"), "/news/new?a=1&copy=2&reg=3"),
        (refresh(" 0.5 , /new#part"), "/new"),
        ("<META CONTENT=0;url=/new HTTP-EQUIV=REFRESH>", "/new"),
        ('<base href="/other/">' + refresh("0;url=new"), "/other/new"),
        ("<noscript>On</noscript><!-- x --><script>1<2</script>" + refresh("0;/é"), "/%C3%A9"),
        (refresh("5; url=/new"), None),
        (refresh("0"), None),
        (refresh("0; url="), None),
        (refresh("0; url=orchard-harvest#top"), None),
        (refresh("0; url=app://open"), None),
        (refresh("300") + refresh("0; url=/new"), None),
        (f"<noscript>{refresh('0; url=/new')}</noscript>", None),
        (f"<!--[if lt IE 9]>{refresh('0; url=/new')}<![endif]-->{refresh('60')}", None),
        (f"<script>write('{refresh('0; url=/new')}')</script>{refresh('60')}", None),
        (f"<a title='{refresh('0; url=/new')}'></a>{refresh('60')}", None),
    ],
)
def test_only_an_immediate_refresh_to_another_page_is_a_move(html, target):
    assert read(html).not_content == (target and NotContent("moved", SITE + target))


def test_a_vendors_refresh_is_a_challenge():
    assert read(refresh("0; url=?bm-verify=AAQ")).not_content == NotContent("bot challenge")


def test_a_refresh_back_to_the_url_that_was_asked_for_is_a_challenge():
    reading = read(refresh(f"0; url={URL}"), f"{SITE}/bounce", asked_url=URL)
    assert reading.not_content == NotContent("bot challenge")


@pytest.mark.parametrize("unit", ["<", "<a ", '<a b="', "<!--", "<meta ", "<title><", "=", "&a"])
def test_the_search_for_a_refresh_ends_on_broken_markup(unit):
    body = f"<meta http-equiv=refresh-not {unit * 100_000}".encode()
    assert of_refresh(body, None, URL, URL) is None


@pytest.mark.parametrize(
    ("path", "target", "kind"),
    [
        ("/a", "/users/sign_in", "login wall"),
        ("/a", "https://sso.valleypost.example/a", "login wall"),
        ("/news/a", "/konto?next=%2Fnews%2Fa", "login wall"),
        ("/a", "https://consent.valleypost.example/", "consent wall"),
        ("/a", "/.well-known/sgcaptcha/?r=%2Fa", "bot challenge"),
        ("/a", "/de/maintenance.html", "maintenance notice"),
        ("/a", "/blog/login-tips", None),
        ("/a", "/services/maintenance", None),
        ("/a", "https://auth.example/b", None),
        ("/a", "https://passport.example.gov/apply", None),
        ("/a", "https://passport.mail.example/auth?retpath=%2Fa", "login wall"),
        ("/login", "/account/sign-in", None),
        ("/tokens", "/docs/login/tokens", None),
        ("/a", "not a URL", None),
    ],
)
def test_a_redirect_leads_to_a_wall_or_is_a_move(path, target, kind):
    target = SITE + target if target.startswith("/") else target
    assert wall_at(SITE + path, target) == (kind and NotContent(kind))


@pytest.mark.parametrize(
    ("headers", "media_type", "body", "was_html", "kind"),
    [
        ({"cf-mitigated": "challenge"}, "text/html", b"<p>", False, "bot challenge"),
        ({"x-amzn-waf-action": "captcha"}, "", b"", False, "bot challenge"),
        ({}, "text/plain", b"no healthy upstream", True, "error text"),
        ({}, "application/problem+json", b'{"title": "Down"}', True, "error text"),
        ({}, "application/xml", b"<Error><Code>SlowDown</Code></Error>", True, "error text"),
        ({}, "text/plain", b"no healthy upstream", False, None),
        ({}, "text/plain", b"A long text. " * 500, True, None),
        ({}, "text/plain", b" <html><title>Mislabelled</title>", True, None),
        ({}, "text/html", b"Two", True, None),
        ({}, "image/gif", b"GIF89a", True, None),
    ],
)
def test_some_answers_need_no_parsing(headers, media_type, body, was_html, kind):
    found = of_response(URL, None, headers, media_type, body, was_html)
    assert found == (kind and NotContent(kind))


def test_the_size_of_a_text_counts_its_own_characters():
    assert read("<nav><a href=/>Home</a></nav><script>x</script><p>Груши  и 梨").text_size == 7


def test_the_modules_for_the_main_process_load_no_parser():
    modules = "pagecover.page.directives, pagecover.page.walls.response, pagecover.fetch.pages"
    code = f"import sys, {modules}; sys.exit('selectolax' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
