"""Broken, huge and hostile pages still give a reading."""

import json

import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pagecover.page import parsing
from pagecover.page.model import ReadOptions
from pagecover.page.reader import read_page
from tests.unit.page.pages import LEAD, PROSE, TITLE, URL, best, ld, meta, og, page, read

HOSTILE = {
    "deep nesting": "<div>" * 100_000,
    "many pictures": "".join(f'<img src="/{n}.jpg">' for n in range(20_000)),
    "a long srcset": '<img srcset="' + "/a.jpg 1w, " * 100_000 + '">',
    "a huge width": f'<img srcset="/a.jpg {"9" * 400}w, /b.jpg 1e999x, /c.jpg 2w" width=9>',
    "a long style": '<div style="' + "background:url(" * 50_000 + '">',
    "deep JSON-LD": ld("[" * 100_000) + ld('{"a":' * 100_000),
    "a JSON-LD cycle": ld('{"@type": "Article", "@id": "#a", "image": {"@id": "#a"}}'),
    "open comments in JSON-LD": ld("/*" * 100_000),
}
DEEP = {
    "many style rules": "<style>" + ".a .a .a .a .b{background:url(/a.jpg)}" * 20_000 + "</style>",
    "open style rules": "<style>" + "{background:url(/*" * 50_000 + "</style>",
    "deep data": "<script>" + '{"image":' * 100_000 + "</script>",
    "a cycle in data": f'<script>[{{"title": 1, "image": 0}}, "{TITLE}"]</script>',
    "many players": '<iframe src="//youtube.com/embed/"></iframe>' * 5000,
    "open JSON attributes": "<p a='{" * 20_000,
}
KEYS = ["@type", "@id", "@graph", "image", "url", "author", "name", "publisher", "logo", "width"]
JSON = st.recursive(
    st.sampled_from([None, True, 7, 1e300, "", "#a", "Article", "/a.jpg", "\ud800", "http://["]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner),
)
PIECES = st.sampled_from(
    [
        *(f"<{tag} " for tag in ("img", "a", "meta", "base", "link", "picture", "source", "time")),
        *(f"<{tag}>" for tag in ("h1", "title", "svg", "main", "aside", "frameset", "figure")),
        *(f" {name}=" for name in ("src", "srcset", "href", "content", "width", "data-src")),
        *(" property=og:image", " itemprop=image", " rel=canonical", " class", " style", ">", ">"),
        *("/a.jpg", "0", "0x0", "http://", "//", "data:", "%", '"', "\0", "&#xD800;", "é", PROSE),
    ]
)


def is_sendable(reading):
    """orjson refuses lone surrogates."""
    found = [(each.url, each.alt, each.score) for each in reading.candidates]
    return orjson.dumps([list(reading.fields), found])


@pytest.mark.parametrize("markup", HOSTILE.values(), ids=HOSTILE)
def test_hostile_markup_costs_nothing_else(markup):
    reading = read(page(head=og("/card.jpg"), after=markup), min_score=0)
    assert reading.fields.title == TITLE
    assert reading.candidates[0].url.endswith("/card.jpg")
    assert len(reading.candidates) <= ReadOptions().limit


@pytest.mark.parametrize("markup", DEEP.values(), ids=DEEP)
def test_hostile_styles_and_data_give_no_picture(markup):
    reading = read(page(after=markup))
    assert (reading.fields.title, reading.candidates) == (TITLE, [])


def test_texts_are_capped():
    long = "pear " * 100_000
    reading = read(page(f'<img src="/a.jpg" alt="{long}">', head=meta("description", long)))
    assert 900 < len(reading.fields.description) <= 1000
    assert 900 < len(read(meta("og:title", long)).fields.title) <= 1000
    assert 900 < len(reading.candidates[0].alt) <= 1000


def test_a_large_page_of_closed_tags_is_parsed_whole():
    menu = "<nav>" + '<div><a href="/a">Item</a><br></div>' * 15_000 + "</nav>"
    assert best(page(LEAD, before=menu)) == "/photos/lead.jpg"


def test_past_the_tag_limit_json_ld_and_text_still_count(monkeypatch):
    monkeypatch.setattr(parsing, "MAX_TAGS", 5000)

    def reading(last_word, token):
        end = f"<script>{token}</script>" + ld('{"@type": "Article", "author": "Ann Lee"}')
        return read(page(LEAD, prose=PROSE + "<b>row</b>" * 15_000 + last_word, after=end))

    first = reading("one", 1)
    assert first.fields.author == "Ann Lee"
    assert first.candidates[0].url.endswith("/photos/lead.jpg")
    assert reading("one", 2).fingerprint == first.fingerprint != reading("two", 1).fingerprint


@given(JSON)
def test_any_json_ld_gives_a_reading(value):
    block = {"@type": "Article"} | value if isinstance(value, dict) else value
    assert is_sendable(read(page(LEAD, head=ld(json.dumps(block)) + og("/logo.png"))))


@given(st.lists(PIECES, max_size=40), st.sampled_from(["best", "first"]), st.booleans())
def test_any_markup_gives_a_reading(pieces, strategy, with_rules):
    rules = {"selector": "*", "prefer": ("a",), "exclude": ("svg",), "query": "é"}
    html = "".join(pieces)
    assert is_sendable(read(html, strategy=strategy, min_score=0, **rules if with_rules else {}))


@given(st.binary(), st.sampled_from(["text/html", "a; charset=utf-16", "a; charset=utf-7"]))
def test_any_bytes_give_a_reading(body, content_type):
    assert is_sendable(read_page(body, content_type, URL, ReadOptions()))
