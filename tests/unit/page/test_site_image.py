"""What one page tells of its site's picture, and of whether a picture is its own lead."""

import pytest

from tests.unit.page.pages import LEAD, SITE, ld, og, page, read

HEADER = '<header><a href="/"><img src="/img/vp.png"></a></header>'
PUBLISHER = ld('{"@type": "Article", "publisher": {"logo": {"url": "/img/mark.png"}}}')
MICRODATA = '<p itemprop="logo" itemscope><meta itemprop="url" content="/img/item.png"></p>'
SHARED = '<img src="/photos/lead.jpg">'


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ({"head": og("/img/og-default.png") + PUBLISHER, "before": HEADER}, "/img/og-default.png"),
        ({"head": og("/photos/pears.jpg") + PUBLISHER, "before": HEADER}, "/img/mark.png"),
        ({"after": MICRODATA, "before": HEADER}, "/img/item.png"),
        ({"head": og("/img/avatar.png"), "before": HEADER}, "/img/vp.png"),
        ({"before": '<img src="/site-logo.png">'}, "/site-logo.png"),
        ({"before": '<img src="https://u:p@www.valleypost.example/logo.png">'}, "/logo.png"),
        ({"before": f'<img class="logo" src="data:image/png;base64,{"A" * 400}">'}, None),
        ({"before": '<a href="https://bank.example/"><img src="/bank-logo.png"></a>'}, None),
        ({"head": og("/photos/pears.jpg")}, None),
    ],
)
def test_the_site_image_is_a_default_card_or_else_a_logo(parts, expected):
    assert read(page(LEAD, **parts)).site_image_url == (expected and SITE + expected)


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ({"story": LEAD}, True),
        ({"before": f'<div class="hero">{LEAD}</div>'}, True),
        ({}, False),
        ({"before": f"<header>{SHARED}</header>"}, False),
        ({"after": f"<aside>{SHARED}</aside>"}, False),
        ({"story": f'<a href="/news/figs">{SHARED}</a>'}, False),
    ],
)
def test_a_picture_is_the_lead_only_when_the_story_shows_it(parts, expected):
    assert read(page(head=og("/photos/lead.jpg"), **parts)).candidates[0].lead is expected
