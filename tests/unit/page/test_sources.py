"""Every way in which a page names a picture."""

import pytest

from tests.unit.page.pages import LEAD, SITE, best, ld, meta, og, page, ranked, read, variants

SPACER = "data:image/gif;base64,R0lGODlhAQABAAAAACw="
DECLARATIONS = {
    "Open Graph": (og("/a.jpg"), "og:image"),
    "under name, in capitals": ('<meta name="OG:Image" content=" /a.jpg ">', "og:image"),
    "secure_url alone": (meta("og:image:secure_url", "/a.jpg"), "og:image"),
    "after an empty one": (og("") + og("null") + og(SITE + "/") + og("/a.jpg"), "og:image"),
    "the first of several": (og("/a.jpg") + og("/b.jpg") + og("/c.jpg"), "og:image"),
    "after the head has ended": ("<div></div>" + og("/a.jpg"), "og:image"),
    "Twitter": (meta("twitter:image:src", "/a.jpg"), "twitter:image"),
    "image_src": ('<link rel="image_src" href="/a.jpg">', "image_src"),
    "a thumbnail": ('<meta name="thumbnail" content="/a.jpg">', "meta"),
    "microdata": ('<meta itemprop="image" content="/a.jpg">', "microdata"),
    "a photo in microdata": ('<link itemprop="photo" href="/a.jpg">', "microdata"),
    "RDFa": ('<link property="schema:image" href="/a.jpg">', "rdfa"),
    "a preload hint": ('<link rel="preload" as="image" href="/a.jpg">', "preload"),
}
JSON_LD = {
    "a stray quotation mark": '{"@type": "Article", "name": "A "big" crop", "image": "/a.jpg"}',
    "a photograph's page": '{"@type": "ImageObject", "contentUrl": "/a.jpg"}',
    "a profile": '{"@type": "ProfilePage", "mainEntity": {"@type": "Person", "image": "/a.jpg"}}',
    "an article's video": '{"@type": "Article", "video": {"thumbnailUrl": "/a.jpg"}}',
    "after an empty reference": '{"@type": "Article", "image": [{"@id": []}, "/a.jpg"]}',
    "a prefix": '{"@type": "schema:Article", "schema:image": {"schema:url": "/a.jpg"}}',
    "the expanded form": '[{"@type": ["http://schema.org/Article"],'
    '"http://schema.org/image": [{"@id": "/a.jpg"}]}]',
    "an ordered list": '{"@type": "Article", "image": {"@list": ["/a.jpg"]}}',
    "associated media": '{"@type": "Article", "associatedMedia": {"contentUrl": "/a.jpg"}}',
    "a place's photo": '{"@type": "Hotel", "photo": {"url": "/a.jpg"}}',
    "a screenshot": '{"@type": "WebApplication", "screenshot": "/a.jpg"}',
    "an offer's picture": '{"@type": "Product", "offers": {"image": "/a.jpg"}}',
    "a representative picture": '[{"@type": "WebPage"}, {"@type": "ImageObject", "url": "/b.jpg"},'
    '{"@type": "ImageObject", "url": "/a.jpg", "representativeOfPage": true}]',
    "a photograph beside a logo": '{"@graph": [{"@type": "Organization", "logo": [{"@id": "#l"}]},'
    '{"@type": "ImageObject", "@id": "#l", "url": "/o.png"},'
    '{"@type": "ImageObject", "@id": "#p", "url": "/a.jpg"}]}',
    "a string": '{"@type": "Recipe", "image": "/a.jpg"}',
    "a list of objects": '[{"@type": ["Product"], "image": [{"contentUrl": "/a.jpg"}]}]',
    "a main entity": '{"@type": "WebPage", "mainEntity": {"@type": "Event", "image": "/a.jpg"}}',
    "a video's still": '{"@type": "VideoObject", "thumbnailUrl": ["/a.jpg"]}',
    "references, after the publisher": '{"@graph": [{"@type": "Organization", "image": "/o.png"},'
    '{"@type": "Person", "image": "/p.jpg"}, {"@type": "BlogPosting", "image": {"@id": "#i"}},'
    '{"@type": "ImageObject", "@id": "#i", "url": "/a.jpg"}]}',
    "a raw line break": '{"@type": "Article", "text": "one\ntwo", "image": "/a.jpg"}',
    "trailing commas": '{"@type": "Article", "image": ["/a.jpg",],}',
    "comments, CDATA": '//<![CDATA[\n{"@type": "Article", /* ours */ "image": "/a.jpg"};//]]>',
    "a bad escape": '{"@type": "Article", "name": "it\\\'s", "image": "\\/a.jpg"}',
    "objects end to end": '{"@type": "WebSite"} {"@type": "Article", "image": "/a.jpg"}',
    "entities": "{&quot;@type&quot;:&quot;Article&quot;,&quot;image&quot;:&quot;/a.jpg&quot;}",
}
MARKUP = {
    "a grey stand-in": '<img src="/grey.gif" data-url="/a.jpg">',
    "a forum's file attribute": '<img src="/none.gif" file="/a.jpg">',
    "a srcset that opens with a spacer": f'<img srcset="{SPACER} 1w, /a.jpg 800w">',
    "a lazy poster": '<video data-poster="/a.jpg"></video>',
    "a background in capitals": '<div style="BACKGROUND: URL(/a.jpg)"></div>',
    "a section's background": '<section data-background="/a.jpg"></section>',
    "an AMP animation": '<html amp><amp-anim src="/a.jpg"></amp-anim>',
    "an AMP video": '<html amp><amp-video poster="/a.jpg" src="/film.mp4"></amp-video>',
    "an AMP story": '<html ⚡><amp-story poster-portrait-src="/a.jpg"></amp-story>',
    "a key of JSON": f"""<img src="{SPACER}" data-dynamic='{{"/a.jpg": [500, 420]}}'>""",
    "a value of JSON": """<img data-src='{"default": {"src": "\\/a.jpg"}}'>""",
    "a widget's JSON": """<div data-slides='[{"url": "/a.jpg"}, {"url": "/b.jpg"}]'></div>""",
    "src": '<img src="/a.jpg">',
    "data-src over a spacer": f'<img src="{SPACER}" data-src="/a.jpg">',
    "a lazy source over any stand-in": '<img src="/grey.png" data-lazy-src="/a.jpg">',
    "a lazy source laid out at one pixel": '<img width=1 height=1 data-original="/a.jpg">',
    "an unusual attribute over a stand-in": '<img src="/blank.gif" data-hi-res-src="/a.jpg">',
    "a link in a data attribute": '<img src="/a.jpg" data-url="/news/other">',
    "srcset alone": '<img srcset="/a.jpg 800w">',
    "a lazy srcset": '<img src="/placeholder.png" data-srcset="/a.jpg 800w">',
    "picture": '<picture><source srcset="/a.jpg"><img alt=""></picture>',
    "noscript": f'<img src="{SPACER}"><noscript><img src="/a.jpg"></noscript>',
    "AMP": '<amp-img src="/a.jpg" width=800 height=600></amp-img>',
    "a poster": '<video poster="/a.jpg" src="/film.mp4"></video>',
    "a background": "<div style=\"background: linear-gradient(red, blue), url('/a.jpg')\"></div>",
    "a lazy background": '<section data-bg="url(/a.jpg)"></section>',
}


@pytest.mark.parametrize(("head", "source"), DECLARATIONS.values(), ids=DECLARATIONS)
def test_a_lone_declaration_is_the_picture(head, source):
    found = read(page(head=head)).candidates[0]
    assert (found.url, found.source) == (f"{SITE}/a.jpg", source)


@pytest.mark.parametrize("text", JSON_LD.values(), ids=JSON_LD)
def test_json_ld_gives_the_subjects_picture_only(text):
    assert ranked(page(head=ld(text))) == ["/a.jpg"]


def test_broken_json_ld_costs_only_its_own_block():
    assert best(page(head=ld('{"image": ') + ld(JSON_LD["a string"]))) == "/a.jpg"


@pytest.mark.parametrize("markup", MARKUP.values(), ids=MARKUP)
def test_an_element_gives_its_real_source_and_no_stand_in(markup):
    assert ranked(page(markup)) == variants(page(markup)) == ["/a.jpg"]


def test_microdata_of_an_author_is_not_the_pages():
    person = (
        '<p itemscope itemtype="https://schema.org/Person"><meta itemprop=image content=/p.jpg>'
    )
    assert ranked(page(f"{person}</p>{LEAD}")) == ["/photos/lead.jpg"]


@pytest.mark.parametrize(
    ("head", "expected"),
    [
        (og("a.jpg"), "/news/a.jpg"),
        ('<base href="/v2/">' + og("a.jpg"), "/v2/a.jpg"),
        (og("//www.valleypost.example/a.jpg#top"), "/a.jpg"),
        (og("/press photos/a (1).jpg"), "/press%20photos/a%20(1).jpg"),
        (og("/a%7Eb.jpg?sig=x%2Fy&amp;v=2"), "/a%7Eb.jpg?sig=x%2Fy&v=2"),
        (og("/a.jpg?x=1&amp;amp;y=2"), "/a.jpg?x=1&y=2"),
    ],
)
def test_addresses_are_resolved_as_a_browser_would(head, expected):
    assert best(page(head=head)) == expected


@pytest.mark.parametrize(
    "address",
    ["/a.mp4", "/a.PDF?v=2", "data:image/svg+xml,<svg/>", "javascript:a.b()", "/{{ image }}.jpg"],
)
def test_what_cannot_give_pixels_is_no_candidate(address):
    assert ranked(page(f'<img src="{address}">', head=og(address)), min_score=0) == []


@pytest.mark.parametrize("start", [SITE.removeprefix("https://"), SITE * 2, f"{SITE}/{SITE}"])
def test_a_templates_slip_in_a_declared_address_is_mended(start):
    assert best(page(head=og(f"{start}/a.jpg"))) == "/a.jpg"


def test_a_tiny_preview_does_not_hide_its_picture():
    assert best(page('<img src="/a.jpg?w=20" data-src="/a.jpg">')) == "/a.jpg"


def test_a_data_uri_is_a_candidate():
    uri = "data:image/png;base64," + "A" * 4000
    assert best(page(f'<img src="{uri}">')) == uri


def test_alt_comes_from_the_markup_or_else_the_declaration():
    head = og("/photos/lead.jpg") + meta("og:image:alt", "Declared")
    assert read(page(LEAD, head=head)).candidates[0].alt == "Crates under the trees"
    assert read(page(head=head)).candidates[0].alt == "Declared"
