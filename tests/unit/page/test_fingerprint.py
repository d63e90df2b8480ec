"""The fingerprint moves with the content, and with nothing else."""

import pytest

from tests.unit.page.pages import LEAD, PROSE, meta, page, read

NOISE = {
    "a counter after its label": ("story", "<span>Views: {}</span>"),
    "a menu without links": ("story", "<nav>Basket ({})</nav>"),
    "a header by its id": ("before", '<div id="header">It is {} degrees</div>'),
    "other products": ("after", "<aside>" + '<a href="/a">Press</a> £{0}' * 4 + "</aside>"),
    "a script": ("story", "<script>token = '{}'</script>"),
    "a form's token": ("story", '<input type="hidden" value="{}">'),
    "a meta tag's token": ("head", meta("csrf-token", "{}")),
    "a comment in the markup": ("story", "<!-- built in {} ms -->"),
    "an advert": ("story", '<div class="ad">Sale {}</div>'),
    "an advert by its id": ("story", '<div id="ad-top"><a href="/go">Sale {}</a></div>'),
    "related stories": ("story", '<ul class="related"><li><a href="/a">Story {}</a></ul>'),
    "a sidebar": ("after", "<aside><h2>Most read</h2>Story {}</aside>"),
    "a sidebar by its class": ("after", '<div class="sidebar"><a href="/a">Story {}</a></div>'),
    "the site's header": ("before", "<header>It is {} degrees</header>"),
    "a footer": ("after", "<footer>Served by node {}</footer>"),
    "a stamp": ("story", "<span>Posted {} minutes ago</span>"),
    "a German stamp": ("story", "<time>vor {} Stunden</time>"),
    "a Japanese stamp": ("story", "<span>{}時間前</span>"),
    "a view counter": ("story", "<span>1,2{} views</span>"),
}
EDITS = {
    "a price beside the story": ("after", '<aside>£{} <a href="/buy">Add to basket</a></aside>'),
    "a price on offer": ("story", '<div class="promo">{} € <a href="/t">Terms apply</a></div>'),
    "a classified's details": ("story", '<div class="ad-details">{} miles</div>'),
    "a number that only looks like a stamp": ("story", "<p>Hace {} porciones</p>"),
    "a number": ("story", "<p>They picked {} tonnes.</p>"),
    "a table": ("story", "<table><tr><td>Pears<td>{}</table>"),
    "a link's text": ("story", '<a href="/a">Part {}</a>'),
    "a note": ("story", "<aside>Correction: it was {} tonnes.</aside>"),
    "a footnote": ("story", "<footer>1. Counted on day {}.</footer>"),
    "a reply": ("after", '<div class="comment">Reply {}</div>'),
    "a class that only looks like an advert's": ("story", '<div class="lead-in">Day {}</div>'),
    "the description": ("head", meta("description", "Day {}")),
    "a time in a sentence": ("story", PROSE.replace("</p>", " It began {} years ago.</p>")),
}


def moves(part, markup):
    one, other = (read(page(**{part: markup.format(n)})).fingerprint for n in (12, 34))
    return one != other


@pytest.mark.parametrize(("part", "markup"), NOISE.values(), ids=NOISE)
def test_noise_leaves_it_alone(part, markup):
    assert not moves(part, markup)


@pytest.mark.parametrize(("part", "markup"), EDITS.values(), ids=EDITS)
def test_an_edit_moves_it(part, markup):
    assert moves(part, markup)


def test_a_new_space_between_words_moves_it():
    assert read(page("now here")).fingerprint != read(page("nowhere")).fingerprint


def test_reformatting_and_older_stamps_leave_it_alone():
    one = page("<p>Ripe pears fall.</p><i>an hour ago</i>")
    other = page("<p>\n  Ripe\n  <b>pears</b>   fall.</p><i>2 days ago</i>")
    assert read(one).fingerprint == read(other).fingerprint


@pytest.mark.parametrize(
    "html",
    [
        "Just {} words",
        f'<main><h1>Pears</h1>{PROSE}</main><div id="comments">Reply {{}}</div>',
        '<h1>News</h1><ul class="recent-posts"><li><a href="/a">Story {}</a></ul>',
        f'<div class="with sidebar"><h1>Pears</h1>{PROSE}<p>Day {{}}</p></div>',
        f"<div><h1>Press</h1>{PROSE}</div><aside>Price: {{}}</aside>",
        '<h1>News</h1><ul><li class="teaser"><a href="/a">Story {}</a></ul>',
    ],
)
def test_content_counts_on_pages_that_are_no_articles(html):
    assert read(html.format(1)).fingerprint != read(html.format(2)).fingerprint


STATED = (
    meta("og:site_name", 'L\'Écho "du" Val')
    + meta("article:published_time", "2024-09-01T08:00:00Z")
    + meta("author", "Zoë")
    + meta("description", "Груши")
)
# As release 501e97c computed them.
STORED = {
    "45ba660e02b8e506d6ee8df9ce4c9387": "",
    "342dc6751f5b851aeffb52ac8a185071": page(LEAD),
    "4529cdc21cc895bcc0af59ef729c6571": page(
        "<p>3 hours ago</p>", head=STATED, before="<nav>Home</nav>"
    ),
    "fcd5e16d6371cfef19838415c70cece5": "<div>" * 30_000 + "<p>The end",
}


@pytest.mark.parametrize("stored", STORED)
def test_the_fingerprints_in_stored_records_still_hold(stored):
    assert read(STORED[stored]).fingerprint == stored
