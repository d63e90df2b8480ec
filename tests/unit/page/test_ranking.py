"""Which picture wins, and when there is none."""

import math

import pytest

from pagecover.page.model import DEFAULT_MIN_SCORE
from tests.unit.page.pages import (
    LEAD,
    PROSE,
    SITE,
    TITLE,
    best,
    ld,
    meta,
    og,
    page,
    ranked,
    read,
    variants,
)

WINNER = "/photos/lead.jpg"
LOGO = '<header><a href="/"><img src="/img/vp.png" alt="Valley Post"></a></header>'
TEASERS = "".join(f'<a href="/news/{n}"><img src="/photos/t{n}.jpg">Story</a>' for n in range(5))
LATEST = "".join(
    f'<li><div class="featured-image"><img class="wp-post-image" src="/t{n}.jpg"></div>'
    f'<a href="/news/{n}">Figs</a></li>'
    for n in range(3)
)
CARDS = "".join(
    f'<li><img src="/t{n}.jpg"><a href="/tag">New</a><h3><a href="/{n}">Figs</a></h3></li>'
    for n in range(3)
)
FURNITURE = {
    "a logo that links home": {"before": LOGO},
    "a logo by its name": {"before": '<img src="/site-logo.png" width=400 height=300>'},
    "a counter": {"before": '<img src="https://count.example/hit?site=7">'},
    "a pixel": {"story": '<img src="/t.gif" width=1 height=1>'},
    "an avatar": {"story": '<img class="avatar" src="/u/7.jpg">'},
    "a byline's portrait": {"story": '<div class="postAuthor"><img src="/u/7.jpg"></div>'},
    "an advert": {"story": '<div class="ad-unit"><img src="/7.jpg" width=600 height=500></div>'},
    "a sponsored link": {"story": '<a rel="sponsored" href="/go"><img src="/7.jpg"></a>'},
    "a banner for another site": {"story": '<a href="https://shop.example/"><img src=/7.jpg></a>'},
    "a divider": {"story": '<img src="/img/line.png" width=900 height=12>'},
    "share buttons": {"story": '<img src="/s/a.png" width=32 height=32>' * 12},
    "teasers in the story": {"story": f'<div class="related-posts">{TEASERS}</div>'},
    "unmarked teasers": {"after": f"<div>{TEASERS}</div>"},
    "a sidebar's photograph": {"after": '<aside><img src="/photos/me.jpg"></aside>'},
    "a footer": {"after": '<footer><img src="/photos/office.jpg"></footer>'},
    "a comment": {"after": '<div id="comments"><img src="/photos/mine.jpg"></div>'},
    "a pop-up": {"after": '<div class="newsletter-modal"><img src="/photos/mail.jpg"></div>'},
    "an advert by its label": {"story": '<div aria-label="Advertisement"><img src="/7.jpg"></div>'},
    "an advert by its size": {"story": '<img src="/7.jpg" width=300 height=250>'},
    "an advert by its folder": {"story": '<img src="/ads/7.jpg">'},
    "an avatar by its folder": {"story": '<img src="/avatars/7.jpg">'},
    "a forum's avatar": {"story": '<dl class="postprofile"><img src="/u/7.jpg"></dl>'},
    "an author in microdata": {"story": '<p itemprop="author"><img src="/u/7.jpg"></p>'},
    "a portrait by its alt": {
        "head": meta("author", "Jo Ek"),
        "story": '<img src=/7.jpg alt="Jo Ek">',
    },
    "an emoji": {"story": '<img src="/e/1f350.png" alt="🍐">'},
    "a smiley": {"story": '<img src="/images/smilies/grin.gif" alt="grin">'},
    "unsized share buttons": {"story": '<p class="share-tools"><img src="/s/a.png"></p>'},
    "a stand-in alone": {"story": '<img src="/grey-placeholder.png">'},
    "the body's background": {"before": '<body style="background: url(/paper.jpg)">'},
    "a masthead by its alt": {
        "head": meta("og:site_name", "VP"),
        "before": "<img src=/1.png alt=VP>",
    },
    "a masthead by its shape": {"before": '<img src="/top.png" width=960 height=200>'},
    "a header outside main": {"before": '<header><img src="/top.png"></header><main>'},
    "a box after main": {"before": "<main>", "after": '</main><div><img src="/me.jpg"></div>'},
    "a sidebar by its role": {"after": '<div role="complementary"><img src="/me.jpg"></div>'},
    "more stories": {"after": '<div class="more-stories"><img src="/t.jpg"></div>'},
    "a teaser that links its title": {
        "after": "<div><img src=/t.jpg><h3><a href=/b>Figs</a></h3></div>"
    },
    "a block of the latest posts": {"story": f'<ul class="latest-posts">{LATEST}</ul>'},
    "cards that link their titles": {"story": f"<ul>{CARDS}</ul>"},
    "a smiley by its class": {"story": '<img class="mceSmilie" src="/s/clear.png" alt=":D">' * 3},
    "an icon by a utility class": {"story": '<p class="w-8"><img class="w-full" src="/7.png"></p>'},
    "a declared author": {
        "head": og("/u/7.jpg") + ld('{"@type": "Article", "author": {"image": "/u/7.jpg"}}')
    },
    "a closing promotion": {"prose": PROSE + '<div class="newsletter"><img src="/mail.jpg"></div>'},
}
SITE_CARDS = {
    "no image": og("/img/no-image.png"),
    "a file of the brand": og("/static/brand/wide.png"),
    "a logo by its alt": og("/m/8812.png") + meta("og:image:alt", "Valley Post logo"),
    "a card with a build's hash": og("/vp-social-image.46ac2375.png"),
    "the site's shop": ld('{"@type": "Store", "name": "Valley Post", "image": "/shop.jpg"}'),
    "a default": og("/img/default-share.jpg"),
    "a sharing card": og("/img/og-image.png"),
    "the site's name": og("/img/valleypost.png"),
    "a file of the theme": og("/wp-content/themes/vp/hills.jpg"),
    "the site's icon": og("/img/vp.png") + '<link rel="apple-touch-icon" href="/img/vp.png">',
    "the publisher's logo": og("/img/vp.png")
    + ld('{"@type": "Article", "image": "/img/vp.png", "publisher": {"logo": "/img/vp.png"}}'),
}


@pytest.mark.parametrize("parts", FURNITURE.values(), ids=FURNITURE)
def test_furniture_is_never_the_picture(parts):
    assert ranked(page(**parts)) == []
    assert ranked(page(**parts | {"story": parts.get("story", "") + LEAD})) == [WINNER]


@pytest.mark.parametrize("head", SITE_CARDS.values(), ids=SITE_CARDS)
def test_a_sites_own_card_is_the_site_image_and_not_the_pages(head):
    assert ranked(page(LEAD, head=head)) == [WINNER]
    alone = read(page(head=head))
    assert alone.candidates == []
    assert alone.site_image_url == alone.rejected[0].url


def test_a_doubted_picture_passes_when_the_story_leads_with_it():
    story = '<figure><img src="/img/og-image.jpg"></figure>'
    assert best(page(story, head=og("/img/og-image.jpg"))) == "/img/og-image.jpg"


def test_a_declared_picture_that_the_header_shows_as_the_logo_loses():
    menu = f"<nav>{TEASERS}</nav>"
    assert best(page(LEAD, head=og("/img/vp.png"), before=LOGO + menu)) == WINNER


@pytest.mark.parametrize(
    "name", ["logo-1200", "sitelogo", "android-chrome-512x512", "avatar", "vp"]
)
def test_a_declared_picture_that_is_plainly_a_logo_or_an_avatar_is_no_picture(name):
    parts = {"head": og(f"/img/{name}.png"), "before": LOGO}
    assert ranked(page(**parts)) == []
    assert ranked(page(LEAD, **parts)) == [WINNER]


def test_a_doubted_declaration_does_not_shorten_the_search():
    top = f'<div class="hero">{LEAD}</div><nav><img src="/home.png" width=16></nav>'
    assert best(page(head=og("/default.png"), before=top)) == WINNER


def test_a_photograph_follows_several_pictures_that_may_prove_to_be_icons():
    icons = "".join(f'<img src="/i/{name}.png">' for name in "abcde")
    assert WINNER in ranked(page(f'{icons}<img src="{WINNER}">'))


def test_a_photograph_may_be_of_a_flag():
    assert best(page('<figure><img src="/flag.jpg" alt="A flag"></figure>')) == "/flag.jpg"


def test_a_persons_page_takes_their_portrait():
    html = f'<title>Jo Ek</title><h1>Jo Ek</h1><img class=profile src=/jo.jpg alt="Jo Ek">{PROSE}'
    assert best(html) == "/jo.jpg"


def test_a_thumbnail_gives_way_to_the_picture_that_it_links():
    assert (
        best(page('<a href="/full.jpg"><img src="/t.jpg" width=90 height=60></a>')) == "/full.jpg"
    )


@pytest.mark.parametrize("href", ["/wiki/File:Pears.jpg", f"/share/url={SITE}/pears.jpg"])
def test_a_page_named_like_a_picture_is_no_larger_size(href):
    assert variants(page(f'<a href="{href}">{LEAD}</a>')) == [WINNER]


def test_a_listing_of_dated_articles_takes_its_first_item():
    item = '<article><a href="/{0}"><img src="/t{0}.jpg"></a><time datetime="2024-03-04"></time>'
    items = "".join(f"{item.format(n)}{PROSE}</article>" for n in range(5))
    assert best(f"<title>News</title><main><h1>News</h1>{items}</main>") == "/t0.jpg"


def test_teasers_under_a_heading_of_their_own_make_no_listing():
    assert best(f"<title>Pears</title><h1>Pears</h1>{PROSE}<h2>Mehr</h2>{TEASERS}") is None


def test_the_home_page_keeps_the_sites_card():
    assert best(page(LEAD, head=og("/img/og-image.png")), url=f"{SITE}/") == "/img/og-image.png"


@pytest.mark.parametrize(
    "address",
    [
        "/cards/pears.jpg",
        "/missing-hiker.jpg",
        "/iiif/ms4471/full/1200,/0/default.jpg",
        "/posts/482913/og.png",
        "/api/og?post=7",
        "/a-crane-lifts-the-brewery-logo-onto-its-roof.jpg",
    ],
)
def test_a_pages_own_declaration_beats_its_lead_picture(address):
    assert ranked(page(LEAD, head=og(address))) == [address, WINNER]


def test_an_article_about_a_logo_may_show_it():
    html = page(LEAD, head=og("/new-logo.png")).replace(TITLE, "The club has a new logo")
    assert best(html) == "/new-logo.png"


def test_runners_up_stay_above_the_threshold_in_their_order():
    story = "".join(f'<img src="/{name}.png">{PROSE}' for name in "abc")
    assert ranked(page(story, head=og("/card.jpg"))) == ["/card.jpg", "/a.png", "/b.png", "/c.png"]


@pytest.mark.parametrize(
    "parts",
    [
        {"before": f'{LOGO}<div class="hero">{LEAD}</div>'},
        {"story": f'<a href="/photos/lead-full.jpg">{LEAD}</a>'},
        {"story": f'<a href="/news/orchard-harvest/">{LEAD}</a>'},
        {"story": f'<a href="/photos/view/1">{LEAD}</a>'},
        {"story": f'<div class="ad-gallery">{LEAD}</div>'},
        {"story": f'<div class="hero ads-after">{LEAD}</div>'},
        {"story": f'<div class="tag-logo has-sidebar headline">{LEAD}</div>'},
        {"story": f'<div class="main--withSidebar adFHlH">{LEAD}</div>'},
        {"story": f'<aside class="infobox">{LEAD}</aside>'},
        {"story": f'<div class="product-media modal-opener"><img src="{WINNER}"></div>'},
        {"story": f'<div class="slider" style="display: none"><img src="{WINNER}"></div>'},
        {"story": f'<div><img src="{WINNER}"><a href="/staff/jo">Photo by Jo Ek</a></div>'},
        {"story": f'<img src="{WINNER}" width=16 height=9><img src="/second.jpg">'},
        {"before": '<div class="layout sidebar-right author-jo">', "story": LEAD},
    ],
)
def test_a_lead_picture_is_not_mistaken_for_furniture(parts):
    assert best(page(**parts)) == WINNER


def test_a_product_takes_the_first_of_its_gallery():
    slides = "".join(f'<li><img src="/p/{side}.jpg"></li>' for side in ("front", "back", "top"))
    html = f"""<title>Pear press</title>{LOGO}<main><ul class="product-gallery">{slides}</ul>
        <div><h1>Pear press</h1>{PROSE}</div></main><div class="upsell">{TEASERS}</div>"""
    assert best(html) == "/p/front.jpg"


def test_a_listing_takes_its_first_item():
    html = f"<title>Presses</title>{LOGO}<main><h1>Presses</h1><div>{TEASERS}</div></main>"
    assert best(html) == "/photos/t0.jpg"


@pytest.mark.parametrize(
    ("attached", "expected"), [("", None), ("<img src=/f/leaf.jpg>", "/f/leaf.jpg")]
)
def test_a_forum_thread_takes_what_was_posted(attached, expected):
    post = """<div class="post"><img class="avatar" src="/u/{0}.jpg"><div>Is it scab?<br>{1}</div>
        <div class="signature"><img src="/sig/{0}.jpg"></div></div>"""
    html = f"<title>Spots</title>{LOGO}<h1>Spots</h1>{post.format(1, attached)}{post.format(2, '')}"
    assert best(html) == expected


def test_the_headline_is_found_in_any_script_when_the_site_takes_the_h1():
    html = f"""<title>梨の収穫が始まる | 谷新聞</title><div><h1>谷新聞</h1><img src=/top.jpg></div>
        <nav>{TEASERS}</nav><div><h2>梨の収穫が始まる</h2><img src="/nashi.jpg">{PROSE}</div>"""
    assert best(html) == "/nashi.jpg"


def test_a_score_is_the_logistic_of_its_reasons_whatever_the_threshold():
    html = page(LEAD, head=og("/card.jpg"), before=LOGO)
    everything = read(html, min_score=0, explain=True).candidates
    for found in everything:
        odds = math.exp(sum(found.reasons.values()))
        assert found.score == pytest.approx(odds / (1 + odds), abs=0.002)
    passing = [(each.url, each.score) for each in everything if each.score >= DEFAULT_MIN_SCORE]
    assert passing == [(each.url, each.score) for each in read(html).candidates]
    assert len(everything) == 3
    assert ranked(html, limit=1) == ["/card.jpg"]


@pytest.mark.parametrize(
    "rail",
    [
        '<ul class="thumbs"><li><img src="/p/back.jpg"><li><img src="/p/front.jpg"></ul>',
        '<ul><li><img src="/I/41a._AC_US40_.jpg"><li><img src="/I/41b._AC_US40_.jpg"></ul>',
        '<ul><li><img src="/g/a/s-l64.jpg"><li><img src="/g/b/s-l64.jpg"></ul>',
    ],
)
def test_a_rail_of_thumbnails_does_not_demote_the_products_photograph(rail):
    html = f"""<title>Pear press</title><div>{rail}<div><img src="/p/front.jpg"></div>
        <h1>Pear press</h1><div><img src="/maker.jpg" width=970 height=600>{PROSE}</div></div>"""
    assert best(html) == "/p/front.jpg"


@pytest.mark.parametrize(
    "parts",
    [
        {"head": '<script>track({"image": "/Photos/Baskets.jpg"})</script>'},
        {"after": '<a href="/news/orchard-harvest"><img src="/Photos/Baskets.jpg" width=100></a>'},
    ],
)
def test_a_later_picture_wins_when_the_page_singles_it_out(parts):
    story = '<img src="/ladders.jpg"><div><img src="/Photos/Baskets.jpg" fetchpriority=high></div>'
    assert best(page(story)) == "/ladders.jpg"
    assert best(page(story, **parts)) == "/Photos/Baskets.jpg"


def test_a_flag_that_links_to_this_page_does_not_stand_for_it():
    assert best(page(before='<a href="/news/orchard-harvest"><img src="/en.gif"></a>')) is None


@pytest.mark.parametrize("name", ["3ad4f0c1-77ad-4c1e", "how-to-change-the-default-font-size"])
def test_an_id_or_a_long_name_says_nothing_against_a_picture(name):
    (plain,), (named,) = (read(page(f'<img src="/{n}.png">')).candidates for n in ("x", name))
    assert named.score == plain.score
