"""The start of a story's own prose."""

import pytest

from tests.unit.page.pages import PROSE, page, read

TEXT = PROSE[3:-4]
OTHER = "<p>These words are long enough to be prose, but they are no part of the story.</p>"


def excerpt(html):
    return read(html).fields.excerpt


@pytest.mark.parametrize(
    "html",
    [
        page(before=f"<div>{OTHER}</div>"),
        page(f"<figure><figcaption>{OTHER}</figcaption></figure>"),
        page(f"<div class=newsletter>{OTHER}</div>"),
        page(f"<div data-nosnippet>{OTHER}</div>"),
        page(f"<div hidden>{OTHER}</div>"),
        page(f"<noscript>{OTHER}</noscript>"),
        page(f"<p><a href=/other>{OTHER[3:-4]}</a></p>"),
        page("<p>By Ann Lee</p><p>4.3.2024</p>"),
        page("<p>This post has affiliate links, and buying through them supports our work.</p>"),
        page("<p>Filed in Farming by the desk of the Valley Post. Last changed: 3 hours ago.</p>"),
        page(prose=PROSE.replace("dawn", "<b>da</b>wn<script>track()</script>")),
        page(f"<p>{OTHER[3:-4] * 2} <time>3 hours ago</time></p>"),
        page(prose=f"<div>{TEXT}</div>"),
    ],
)
def test_only_the_prose_is_taken(html):
    assert excerpt(html) == TEXT


def test_a_short_opening_is_kept():
    assert excerpt(page("<p>It rained at last.</p>")) == f"It rained at last. {TEXT}"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"{TEXT} {TEXT}", f"{TEXT} {TEXT.partition(' Nobody')[0]}"),
        ("Oh. " + "quinces " * 99, ("Oh. " + "quinces " * 37).strip()),
        ("梨の収穫が始まった。" * 29 + "梨" * 50, "梨の収穫が始まった。" * 29),
    ],
)
def test_it_ends_on_a_sentence_or_a_word_within_300_characters(text, expected):
    assert excerpt(page(prose=f"<p>{text}</p>")) == expected


def test_a_page_without_prose_has_none():
    assert excerpt(page(prose="<ul><li>Pears<li>Quinces</ul>", after=f"<footer>{OTHER}")) is None
