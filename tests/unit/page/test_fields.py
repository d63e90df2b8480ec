"""The text fields of a document."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pagecover.page.fields.dates import instant
from pagecover.page.model import ReadOptions, TextFields
from pagecover.page.reader import read_page
from tests.unit.page.pages import PROSE, SITE, TITLE, URL, ld, meta, page, read

MARCH_4 = "2024-03-04T00:00:00Z"
ARTICLE = '{{"@type": "Article", {}}}'.format
CASES = [
    (
        "title",
        "<title>梨の収穫が始まる_谷新聞</title><h1>梨の収穫が始まる</h1>",
        "梨の収穫が始まる",
    ),
    ("title", "<title>Pears : Valley Post</title>", "Pears"),
    ("title", "<title>Pears</title>" + meta("og:title", "undefined"), "Pears"),
    ("title", "<h1><svg><title>Link</title></svg>Ripe<br>pe<b>ars</b></h1>", "Ripe pears"),
    ("title", ld(ARTICLE('"headline": {"@value": "Pears"}')), "Pears"),
    ("description", meta("og:description", "{{ lead }}") + meta("description", "Pears"), "Pears"),
    ("author", ld(ARTICLE('"author": {"givenName": "Ann", "familyName": "Lee"}')), "Ann Lee"),
    ("author", page('<p class="byline">By Ann Lee | March 4, 2024</p>'), "Ann Lee"),
    ("author", page('<p class="byline">March 4, 2024</p>'), None),
    ("author", page("<p><a rel=author>Ann Lee</a>, <a rel=author>Bo Ek</a>"), "Ann Lee, Bo Ek"),
    ("author", page("<p>By Ann Lee</p>"), "Ann Lee"),
    ("author", page("<p>By noon the carts were full.</p>"), None),
    ("published_at", page('<p class="byline">By Ann Lee | March 4, 2024</p>'), MARCH_4),
    ("published_at", page(f'<abbr class="published" title="{MARCH_4}">Monday</abbr>'), MARCH_4),
    ("published_at", page(prose=PROSE.replace("</p>", '<time datetime="1962-05-01">')), None),
    ("title", "<title>\n Pears &amp;\n quinces&#8217; </title>", "Pears & quinces’"),
    ("title", "<svg><g><title>Menu</title></g></svg><title>Pears</title>", "Pears"),
    ("title", "<title>Other</title>" + meta("og:title", "Pears &amp;amp; figs"), "Pears & figs"),
    ("title", "<title>Pears | Valley Post</title>", "Pears"),
    ("title", "<title>VP – Pears</title>" + meta("og:site_name", "VP"), "Pears"),
    ("title", "<title>Pears ripen - Farming</title><h1>Pears ripen</h1>", "Pears ripen"),
    ("title", "<title>Pears - a history</title><h1>Pears</h1>", "Pears"),
    ("title", "<title>Pears</title>" + meta("og:title", "Valley Post"), "Pears"),
    ("title", "<h1>Pears</h1>", "Pears"),
    ("title", "<title>The &lt;br&gt; tag</title>", "The <br> tag"),
    ("title", ld(ARTICLE('"headline": "Pe\\ud800ars"')), "Pears"),
    ("description", meta("description", "<p>One</p><p>t<b>wo</b></p>"), "One two"),
    ("description", meta("og:description", " ") + meta("description", "Pears"), "Pears"),
    ("canonical_url", '<link rel="Canonical" href="../pears#top">', f"{SITE}/pears"),
    ("canonical_url", "<link rel=canonical href=javascript:a>" + meta("og:url", "/a"), f"{SITE}/a"),
    ("language", '<html lang="zh_hant_tw">', "zh-Hant-TW"),
    ("language", '<html lang="{{lang}}">' + meta("og:locale", "pt_BR"), "pt-BR"),
    ("language", '<meta http-equiv="Content-Language" content="de, en">', "de"),
    ("language", '<html lang="english">', None),
    ("site_name", ld(ARTICLE('"publisher": {"name": "VP"}')), "VP"),
    ("site_name", "<title>Pears | Valley Post</title>", "Valley Post"),
    ("author", ld(ARTICLE('"author": [{"name": "Ann Lee"}, "Bo Ek"]')), "Ann Lee, Bo Ek"),
    ("author", meta("author", "By Ann Lee"), "Ann Lee"),
    ("author", meta("author", "Di Lee"), "Di Lee"),
    ("author", meta("article:author", "https://social.example/ann"), None),
    ("author", page('<p class="byline">By <a href="/ann">Ann Lee</a>, Monday</p>'), "Ann Lee"),
    ("author", page('<div class="comment"><b class="author">Bo Ek</b></div>'), None),
    ("published_at", meta("article:modified_time", MARCH_4), None),
    ("modified_at", meta("article:modified_time", MARCH_4), MARCH_4),
    ("published_at", meta("date", "soon") + ld(ARTICLE('"datePublished": "2024-03-04"')), MARCH_4),
    ("published_at", page('<time datetime="2024-03-04">Monday</time>'), MARCH_4),
    ("published_at", page('<span class="post-date">Posted March 4, 2024</span>'), MARCH_4),
    ("published_at", page('<span class="date">2024年3月4日</span>'), MARCH_4),
    ("published_at", page('<span class="event-date">4 March 2024</span>'), None),
    ("published_at", page('<p>Updated <time datetime="2024-03-04">Monday</time></p>'), None),
    ("modified_at", page('<p>Updated <time datetime="2024-03-04">Monday</time></p>'), MARCH_4),
]


@pytest.mark.parametrize(("field", "html", "expected"), CASES)
def test_a_field_is_read_and_cleaned(field, html, expected):
    assert getattr(read(html).fields, field) == expected


def test_what_the_page_does_not_say_is_null():
    assert read(page()).fields == TextFields(title=TITLE, excerpt=PROSE[3:-4])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2024-03-04T02:00:00+02:00", MARCH_4),
        ("2024-03-03 19:00:00 -0500", MARCH_4),
        ("Sun, 03 Mar 2024 19:00:00 EST", MARCH_4),
        ("Mon Mar 04 2024 01:00:00 GMT+0100 (CET)", MARCH_4),
        ("2024-03-04T01:00:00+01:00[Europe/Paris]", MARCH_4),
        ("2024-03-04 00:00:00 +0000 UTC", MARCH_4),
        ("2024-03-04T01:00:00&#x2B;01:00", MARCH_4),
        ("04.03.2024", MARCH_4),
        ("20240304", MARCH_4),
        ("1709510400000", MARCH_4),
        ("25/03/2024", "2024-03-25T00:00:00Z"),
        ("04/03/2024", None),
        ("March 2024", None),
        ("0001-01-01T00:00:00Z", None),
        ("1970-01-01T00:00:00Z", None),
        ("2024-02-30", None),
        ("Mon, 04 Mar 2024 02:00:00 EET", MARCH_4),
        ("Mon Mar 04 01:00:00 CET 2024", MARCH_4),
        ("March 4, 2024 5:30 a.m. IST", MARCH_4),
        ("March 3, 2024 at 7:00 PM ET", MARCH_4),
        ("July 3, 2024 at 8:00 PM ET", "2024-07-04T00:00:00Z"),
        ("March 4, 2024 12:00 AM", MARCH_4),
        ("March 4, 2024 10:20 XYZT", MARCH_4),
        ("2024-03-04CET01:00:00+01:00", MARCH_4),
        ("2024-03-04T05:30+5.30", MARCH_4),
        ("04-Mar-2024", MARCH_4),
        ("202403040000", MARCH_4),
        ("3 hours ago", None),
        ("yesterday at 10:20", None),
    ],
)
def test_dates_are_read_but_never_guessed(text, expected):
    assert instant(text) == expected


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en-GB", "04/03/2024"),
        ("fr", "04/03/24"),
        ("en", "Monday the 4th of March, 2024"),
        ("de", "Montag, 4. März 2024"),
        ("de", "04.03.24"),
        ("fr", "4 mars 2024"),
        ("es", "4 de marzo de 2024"),
        ("pl", "4 marca 2024"),
        ("cs", "4. 3. 2024"),
        ("fi", "4. maaliskuuta 2024"),
        ("hu", "2024. március 4."),
        ("tr", "4 MART 2024"),
        ("ru", "4 марта 2024 г."),
        ("el", "4 Μαρτίου 2024"),
        ("ar", "٤ مارس ٢٠٢٤"),
        ("hi", "4 मार्च 2024"),
        ("th", "4 มีนาคม 2567"),
        ("vi", "ngày 4 tháng 3 năm 2024"),
        ("ko", "2024년 3월 4일"),
        ("zh-CN", "2024-03-04 08:00 CST"),
    ],
)
def test_dates_are_read_in_the_language_of_the_page(language, text):
    assert instant(text, language) == MARCH_4


@given(st.lists(st.sampled_from([*"019-/.:+ T٤²", "2024", "31", "Mar", "pm", "ET", "年"])))
def test_any_text_is_an_instant_or_none(parts):
    found = instant("".join(parts), "fr")
    assert found is None or instant(found) == found


@pytest.mark.parametrize(
    ("title", "encoding", "declared", "content_type"),
    [
        ("Груши", "cp1251", "windows-1251", "text/html"),
        ("Poires à 2 €", "cp1252", "utf-8", "text/html; charset=iso-8859-1"),
        ("Poires à 2 €", "utf-8-sig", "windows-1251", "text/html"),
        ("梨①", "cp932", "shift_jis", "text/html"),
        ("Груши", "utf-16", "utf-8", "text/html; charset=koi8-r"),
        ("Груши", "utf-8-sig", "windows-1251", None),
    ],
)
def test_any_charset_is_decoded(title, encoding, declared, content_type):
    body = f'<meta charset="{declared}"><title>{title}</title>'.encode(encoding)
    assert read_page(body, content_type, URL, ReadOptions()).fields.title == title
