"""The author and the dates that a page prints."""

import pytest

from tests.unit.page.pages import PROSE, SITE, TITLE, ld, meta, page, read

MARCH_4 = "2024-03-04T00:00:00Z"
TIME = '<time datetime="2024-03-04T10:00:00Z">4 March 2024</time>'
AT_TEN = "2024-03-04T10:00:00Z"
OTHER_STORY = '<h3><a href="/news/quinces">Quinces come late</a></h3>'
LIVE = meta("article:published_time", "2024-05-09") + meta("article:modified_time", "2024-05-09")
PUBLISHER = '{"@type": "Article", "author": {"@type": "Organization", "name": "%s"}}'


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        (page("<div>Von Ann Lee und Bo Ek</div>"), "Ann Lee, Bo Ek"),
        (page("<div>Posted by <a href=/1>ann</a></div>"), "ann"),
        (page("<div>By <a href=/1>Ann Lee</a> and <a href=/2>Bo Ek</a></div>"), "Ann Lee, Bo Ek"),
        (page("<div>By Ann van der Lee, Staff Writer</div>"), "Ann van der Lee"),
        (page("<div>04.03.2024 10:22 von Ann</div>"), "Ann"),
        (page("<div>Автор: Анна Ли</div>"), "Анна Ли"),
        (page("<div>作者：李安</div>"), "李安"),
        (page("<div><a href=/author/ann>Ann Lee</a></div>"), "Ann Lee"),
        (page("<div>4 March 2024 · Ann Lee</div>"), "Ann Lee"),
        (page("<div><a href=/fruit>Stone Fruit</a> <span>4 March 2024</span></div>"), None),
        (page("<p>By Monday, the carts were full.</p>"), None),
        (page("<p>By March 2024 the carts were full.</p>"), None),
        (page("<div>Photo by <a href=/author/bo>Bo Ek</a></div>"), None),
        (page("<div class=author><span>Posted on</span></div>"), None),
        (page(prose=f"{PROSE}<div>{OTHER_STORY}<b class=author>Bo Ek</b></div>"), None),
        (page("<div>By Ann Lee</div>", head=meta("author", "Valley Post")), "Ann Lee"),
        (page("<div>By Ann Lee</div>", head=ld(PUBLISHER % "Acme Media")), "Ann Lee"),
        (page(head=meta("author", "valleypost.example")), None),
        (page(head=ld(PUBLISHER % "Valley Post")), None),
        (page(head=ld(PUBLISHER % "Farm Wire")), "Farm Wire"),
        (page("<div>By Valley Post</div>"), "Valley Post"),
        (page(head=meta("author", "Valley Post - Ann Lee")), "Ann Lee"),
        (page(head=meta("author", "Ann Lee, Farming Editor")), "Ann Lee"),
        (page(head=meta("author", "[node:author:name]")), None),
    ],
)
def test_the_author(html, expected):
    assert read(html).fields.author == expected


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        (page("<div>Montag, 4. März 2024, 10:20 Uhr</div>"), MARCH_4),
        (page("<div>Mar 4, 2024 5:00 am EST</div>"), AT_TEN),
        (page("<div><b>4</b><b>Mar</b><b>2024</b></div>"), MARCH_4),
        (page('<div class="flex items-start">4 March 2024</div>'), MARCH_4),
        (page(prose=PROSE.replace("<p>", "<p>Leeds, 4 March 2024 – ")), MARCH_4),
        (f"<article><div>4 March 2024</div><h1>{TITLE}</h1>{PROSE}</article>", MARCH_4),
        (page(prose=f"{PROSE * 9}<div class=post-date>{TIME}</div>"), AT_TEN),
        (f"<main><nav><div>{TIME}</div></nav><article><h1>A</h1>{PROSE}</article></main>", AT_TEN),
        (page(head=meta("cms:publish_date", "2024-03-04")), MARCH_4),
        (page("<div>Published 4 March 2024 | Updated 9 May 2024</div>"), MARCH_4),
        (page('<ul class="nav meta"><li>4 March 2024</ul>'), MARCH_4),
        (page("<div>4 March 2024</div>", head=meta("date", "2024-05-09")), MARCH_4),
        (page(head=LIVE + ld('{"@type": "Article", "datePublished": "2024-03-04"}')), MARCH_4),
        (page(prose=f"{PROSE * 9}<!-- a --><div class=submitted>am 4. März 2024</div>"), MARCH_4),
        (page("<div>2024/3/4-6</div>"), None),
        (page("<div>3 hours ago</div>"), None),
        (page("<p>The fair opens on 4 March 2024.</p>"), None),
        (page("<div>2–4 March 2024</div>"), None),
        (page("<dl><dt>Founded:</dt><dd>4 March 2024</dd></dl>"), None),
        (f"<header>4 March 2024</header><h1>{TITLE}</h1>{PROSE}", None),
        (page(prose=f"{PROSE}<a href=/quinces><h3>Quinces come late</h3>{TIME}</a>"), None),
        (page(prose=f"{PROSE}<div>{TIME}{OTHER_STORY}</div>"), None),
        (page(prose=f"{PROSE}<div class=comments>{TIME}</div>"), None),
    ],
)
def test_the_date_of_publishing(html, expected):
    assert read(html).fields.published_at == expected


@pytest.mark.parametrize(
    "line",
    [
        "Published 4 March 2024 | Updated 9 May 2024",
        "<b>04.03.2024</b> <i>Aktualisiert:</i> <b>09.05.2024</b>",
        '<time class="published" datetime=2024-03-04>a</time>'
        '<time class="updated" datetime=2024-05-09>b</time>',
    ],
)
def test_an_update_is_told_from_the_first_date(line):
    fields = read(page(f"<div>{line}</div>")).fields
    assert (fields.published_at, fields.modified_at) == (MARCH_4, "2024-05-09T00:00:00Z")


@pytest.mark.parametrize(
    ("path", "shown", "expected"),
    [
        ("/2024/03/04/pears", "", MARCH_4),
        ("/news/2024-03-04-pears", "", MARCH_4),
        ("/2024/mar/04/pears", "", MARCH_4),
        ("/2024/03/04/pears", TIME, AT_TEN),
        ("/2024/03/04/pears", "<div>9 May 2021</div>", MARCH_4),
        ("/2024/03/pears", "", None),
        ("/2024/03/04/", "", None),
        ("/", TIME, None),
    ],
)
def test_the_address_may_give_the_day(path, shown, expected):
    assert read(page(shown), SITE + path).fields.published_at == expected
