"""Style blocks, page data, embedded videos and SVG."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.unit.page.pages import LEAD, PROSE, SITE, TITLE, best, og, page, ranked, read, variants

HERO = '<div class="top"><section class="hero h-412" id="cover"></section></div>'
VIDEO = "aB3dE6gH9jK"
STILL = f"https://i.ytimg.com/vi/{VIDEO}/hqdefault.jpg"
PLAYER = f'<iframe src="https://www.youtube.com/embed/{VIDEO}?rel=0"></iframe>'
POST = {"title": TITLE, "featuredImage": {"node": {"sourceUrl": "/a.jpg"}}}
OTHER = {"title": "Figs", "image": "/figs.jpg"}
FLIGHT = "1:I[7]\n2:" + json.dumps(["$", "main", None, {"post": POST}])


def script(value):
    return f'<script type="application/json">{json.dumps(value)}</script>'


def shell(data, title=TITLE):
    return f"<title>{title}</title><div id=app></div>{data}"


DATA = {
    "Next.js": script({"props": {"pageProps": {"more": [OTHER], "post": POST}}}),
    "Next.js, streamed": "".join(
        f"<script>self.__next_f.push([1,{json.dumps(chunk)}])</script>"
        for chunk in (FLIGHT[:40], FLIGHT[40:])
    ),
    "Nuxt": script([{"post": 1}, {"title": 2, "cover": 3}, TITLE, {"src": 4}, "/a.jpg"]),
    "Apollo": script(
        {"Post:1": {"title": TITLE, "image": {"__ref": "File:2"}}, "File:2": {"url": "/a.jpg"}}
    ),
    "assigned": f'<script>window.__STATE__ = {{"a":undefined,"b":{json.dumps(POST)}}}</script>',
    "JSON.parse": f"<script>appData = JSON.parse({json.dumps(json.dumps(POST))})</script>",
    "an attribute": f"""<p data-page="{json.dumps(POST).replace('"', "&quot;")}"></p>""",
    "by its slug": script([OTHER, {"name": "Pears", "slug": "orchard-harvest", "img": "/a.jpg"}]),
    "the lead before others": script(
        {"title": TITLE, "authorImage": "/u.jpg", "images": ["/b.jpg"], "hero": "/a.jpg"}
    ),
}


@pytest.mark.parametrize(
    "rule",
    [
        '.h-412{background-image:url("/a.jpg")}',
        "/* top */ @media (min-width: 9em) { #cover::before { background: url(/a.jpg) no-repeat }}",
        "p, .top > section.hero:not(.plain) {color: red; background: url('/a.jpg') center}",
        ".hero{background:url(/o.jpg)}.hero{background:url(/a.jpg)}x .hero{background:url(/x.jpg)}",
    ],
)
def test_a_style_block_gives_an_element_its_background(rule):
    (found,) = read(page(HERO, head=f"<style>{rule}</style>")).candidates
    assert (found.url, found.source) == (f"{SITE}/a.jpg", "style")


@pytest.mark.parametrize(
    "rule",
    [
        "body{background:url(/a.jpg)}",
        ".wrap{background:url(/a.jpg)}",
        ".absent{background:url(/a.jpg)}",
        ".hero:hover{background:url(/a.jpg)}",
        ".hero{background:url(/a.jpg) repeat-x}",
        ".hero{cursor:url(/a.png)}",
        ".hero{background:url(/logo.png)}",
        ".end{background:url(/a.jpg)}",
    ],
)
def test_a_backdrop_a_tile_or_an_unused_rule_is_no_picture(rule):
    parts = {"before": '<div class="wrap">', "after": '<footer class="end"></footer>'}
    assert best(page(HERO, head=f"<style>{rule}</style>", **parts)) is None


def test_a_hero_around_the_headline_is_the_picture():
    style = "<style>.hero{background:url(/a.jpg)}</style>"
    assert best(f"{style}<main><div class=hero><h1>{TITLE}</h1></div>{PROSE}</main>") == "/a.jpg"


@pytest.mark.parametrize("data", DATA.values(), ids=DATA)
def test_page_data_gives_the_picture_of_the_pages_own_record(data):
    assert best(shell(data)) == best(page(after=data)) == "/a.jpg"


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ({"post": OTHER, "site": {"name": "VP", "image": "/vp.jpg"}}, "/figs.jpg"),
        ({"posts": [OTHER]}, None),
        ({"a": OTHER, "b": POST}, None),
    ],
)
def test_a_shell_without_a_title_takes_only_a_lone_record(value, expected):
    assert best(shell(script(value), title="Loading")) == expected


def test_a_story_does_not_take_another_records_picture():
    assert best(page(after=script({"post": OTHER}), prose=PROSE * 3)) is None


@pytest.mark.parametrize(
    "player",
    [
        PLAYER,
        f'<iframe src="about:blank" data-src="//www.youtube-nocookie.com/embed/{VIDEO}"></iframe>',
        f'<lite-youtube videoid="{VIDEO}"></lite-youtube>',
        f'<amp-youtube data-videoid="{VIDEO}" width=480 height=270></amp-youtube>',
    ],
)
def test_an_embedded_video_gives_its_still(player):
    assert best(page(player)) == STILL
    assert variants(page(player), boxes=()) == [STILL.replace("hq", "maxres"), STILL]


@pytest.mark.parametrize(
    "parts",
    [
        {"after": f"<aside>{PLAYER}</aside>"},
        {"story": PLAYER.replace(VIDEO, "videoseries")},
        {"story": PLAYER.replace("youtube.com", "youtube.com.example")},
    ],
)
def test_a_sidebars_video_a_playlist_or_another_player_gives_none(parts):
    assert best(page(**parts)) is None


def test_a_good_picture_ends_the_search():
    assert ranked(page(PLAYER + LEAD)) == ["/photos/lead.jpg"]
    assert best(page(PLAYER, head=og("/og-default.png"))) == STILL


def test_a_still_stands_behind_a_declared_picture_that_the_page_does_not_show():
    assert ranked(page(PLAYER, head=og("/8f31c2.jpg"))) == ["/8f31c2.jpg", STILL]


def test_site_rules_reach_what_the_deep_search_finds():
    assert best(page(f'<div class="clip">{PLAYER}</div>'), exclude=(".clip",)) is None
    assert best(page(LEAD + PLAYER), prefer=("iframe",)) == STILL


@pytest.mark.parametrize(
    "parts",
    [
        {"head": og("/cards/tides.svg")},
        {"story": '<figure><img src="/cards/tides.svg"></figure>'},
        {"story": '<img src="/cards/tides.svg" width=600>'},
        {"story": '<img src="/cards/tides.svg" alt="Tides over one month">'},
    ],
)
def test_a_declared_or_prominent_svg_is_a_picture(parts):
    assert best(page(**parts)) == "/cards/tides.svg"
    assert best(page(**parts), svg_and_videos=False) is None
    assert best(page(**parts), strategy="first") is None


@pytest.mark.parametrize(
    "parts",
    [
        {"head": og("/logo.svg")},
        {"story": '<img src="/tick.svg">'},
        {"story": '<figure><img src="/tick.svg" width=160></figure>'},
        {"story": '<img src="/logo.svg" width=600>'},
        {"before": '<header><img src="/vp.svg" width=600></header><main>'},
    ],
)
@pytest.mark.parametrize("url", [f"{SITE}/", f"{SITE}/news/pears"])
def test_an_svg_logo_or_icon_is_never_the_picture(parts, url):
    assert best(page(**parts), url=url) is None


def test_a_declared_bitmap_beats_a_declared_svg():
    assert best(page(head=og("/tides.svg") + og("/pears.png"))) == "/pears.png"


def test_stills_can_be_left_out():
    assert best(page(PLAYER), svg_and_videos=False) is None


@given(st.lists(st.sampled_from([*"{}();,:.#>*'\"\\ -1é", "a", ".hero", "background:url(/a.jpg"])))
def test_any_style_block_gives_a_reading(pieces):
    found = ranked(page(HERO, head=f"<style>{''.join(pieces)}{{background:url(/a.jpg)}}</style>"))
    assert len(found) <= 1


@given(
    st.recursive(
        st.sampled_from([None, True, 0, 1, -1, 2.5, TITLE, "/a.jpg", "/\ud800.jpg"]),
        lambda inner: (
            st.lists(inner, max_size=3)
            | st.dictionaries(st.sampled_from(["title", "slug", "image", "url", "__ref"]), inner)
        ),
    )
)
def test_any_page_data_gives_a_picture_that_it_names_or_none(value):
    assert best(shell(script(value))) in (None, "/a.jpg")
