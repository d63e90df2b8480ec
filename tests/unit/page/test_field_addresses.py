"""A page's canonical URL, icon and video."""

import pytest

from pagecover.record import Page
from tests.unit.page.pages import SITE, URL, ld, meta, page, read

PLAYER = "https://www.youtube.com/embed/aB3dE6gH9jK"


def icon(href, relation="icon", more=""):
    return f'<link rel="{relation}" href="{href}" {more}>'


@pytest.mark.parametrize(
    "href",
    [
        "/",
        "/index.html",
        f"{SITE}undefined",
        f"{SITE}news/orchard-harvest",
        "/news/undefined",
        "/news/{{ slug }}",
        "/news/%7B%7Bslug%7D%7D",
        SITE + URL,
        "www.valleypost.example/news/a",
        "https://https://www.valleypost.example/a",
        "http://localhost:3000/news/a",
        "http://10.0.0.7/news/a",
    ],
)
def test_a_wrong_canonical_url_gives_way(href):
    link = f'<link rel=canonical href="{href}">'
    assert read(link).fields.canonical_url is None
    assert read(link + meta("og:url", URL)).fields.canonical_url == URL


@pytest.mark.parametrize(
    ("url", "href", "expected"),
    [
        (f"{SITE}/index.php?utm_source=a", "/", f"{SITE}/"),
        (f"{SITE}/?p=12", "/", None),
        (URL, "/?p=12", f"{SITE}/?p=12"),
        (f"{SITE}/js/undefined?a", "/js/undefined", f"{SITE}/js/undefined"),
        (URL, "https://ann:secret@wire.example/a", "https://wire.example/a"),
        ("http://localhost/a?b", "/a", "http://localhost/a"),
    ],
)
def test_the_canonical_url(url, href, expected):
    assert read(f'<link rel=canonical href="{href}">', url).fields.canonical_url == expected


@pytest.mark.parametrize(
    ("head", "path"),
    [
        (icon("/a.ico", "shortcut icon"), "/a.ico"),
        (icon("/a.ico") + icon("/b.png", "apple-touch-icon"), "/b.png"),
        (icon("/b.png", "apple-touch-icon") + icon("/c.png", more="sizes=512x512"), "/c.png"),
        (icon("/a.ico") + icon("/d.svg") + icon("/e.svg", "mask-icon"), "/d.svg"),
        (icon("/d.svg", more='media="(prefers-color-scheme: dark)"') + icon("/a.ico"), "/a.ico"),
        (icon("data:,") + icon("/a.ico?v=1712"), "/a.ico"),
        (icon("/icon.php?id=3"), "/icon.php?id=3"),
        (icon("//ann:secret@www.valleypost.example/a.ico"), "/a.ico"),
        (icon("#") + icon("{{ icon }}"), None),
    ],
)
def test_the_icon(head, path):
    assert read(page(head=head)).fields.icon_url == (path and SITE + path)


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        (page(head=meta("og:video", "/a.mp4")), f"{SITE}/a.mp4"),
        (page(head=meta("og:video", "/a.swf") + meta("twitter:player", PLAYER)), PLAYER),
        (page(head=ld(f'{{"@type": "VideoObject", "embedUrl": "{PLAYER}"}}')), PLAYER),
        (page(head=ld(f'{{"@type": "Recipe", "video": {{"contentUrl": "{PLAYER}"}}}}')), PLAYER),
        (page("<video controls><source src=/a.webm></video>"), f"{SITE}/a.webm"),
        (page(f'<iframe src=about:blank data-src="{PLAYER}"></iframe>'), PLAYER),
        (page("<lite-youtube videoid=aB3dE6gH9jK></lite-youtube>"), PLAYER),
        (page("<video autoplay muted loop src=/a.mp4></video>"), None),
        (page("<video src=blob:a></video><iframe src=/map></iframe>"), None),
        (page(f'<aside><iframe src="{PLAYER}"></iframe></aside>'), None),
        (page(head=meta("og:audio", "/a.mp3") + meta("twitter:player", "/listen")), None),
    ],
)
def test_the_video(html, expected):
    assert read(html).fields.video_url == expected


def stored(html, reader_version=3):
    reading = read(html)
    fields = {name: text for name, text in reading.fields._asdict().items() if text}
    return Page(text_hash=reading.fingerprint, fields=fields, reader_version=reader_version)


@pytest.mark.parametrize(
    ("head", "differs"),
    [
        (icon("/a.png?w=64&build={}"), False),
        (meta("og:video", "/a.mp4?Expires={0}&Signature={0}"), False),
        (meta("og:video", "/play?id=7&token={}"), False),
        (meta("og:video", "/watch?v={}"), True),
        (icon("/{}.png"), True),
    ],
)
def test_only_another_file_is_a_change(head, differs):
    one, other = (stored(page(head=head.format(number))) for number in (1, 2))
    assert one.differs_from(other) == differs


def test_a_known_page_gains_the_new_fields_without_a_change():
    now = stored(page(head=icon("/a.ico") + meta("og:video", PLAYER)))
    before = stored(page(), reader_version=2)
    before = before.model_copy(update={"fields": {"title": before.fields["title"]}})
    assert now.fields.keys() == {"title", "excerpt", "icon_url", "video_url"}
    assert not now.differs_from(before)
