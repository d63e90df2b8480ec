"""The sizes of one picture: which addresses belong together, and which to try first."""

import pytest

from pagecover.page.candidates.addresses import identify, size_in
from tests.unit.page.pages import URL, og, page, ranked, variants

SRCSET = '<img src="/p/960.jpg" srcset="{}">'.format(
    ", ".join(f"/p/{width}.jpg {width}w" for width in (160, 1920, 480, 960))
)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("/up/pear.jpg", "/up/pear-300x200.jpg"),
        ("/up/pear-scaled.jpg", "http://cdn.example/up/pear@2x.jpg.webp"),
        ("/up/pear.jpg?w=300&sig=a", "/up/pear.jpg?w=900&sig=b"),
        ("/up/c_fill,w_300/pear.jpg", "/up/w_900/pear.jpg"),
        ("/files/pear.jpg", "/files/styles/wide/public/pear.jpg?itok=1"),
        ("/up/pear.jpg", "/_next/image?url=%2Fup%2Fpear.jpg&w=640"),
        ("/up/pear.jpg", "https://proxy.example/x1/https://www.valleypost.example/up/pear.jpg"),
        ("/asset/77?width=300", "/asset/77?width=900&format=webp"),
        ("/sig1/9f8e7d6c5b4a39281706.jpg", "/sig2/9f8e7d6c5b4a39281706.jpg"),
        ("pear.jpg", "/news/pear.jpg"),
    ],
)
def test_sizes_of_one_picture_share_a_key(one, other):
    assert identify(one, URL).key == identify(other, URL).key


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("/up/pear-1.jpg", "/up/pear-2.jpg"),
        ("/up/IMG_1200.jpg", "/up/IMG_1600.jpg"),
        ("/2023/05/image.jpg", "/2024/05/image.jpg"),
        ("/products/17/large.jpg", "/products/18/large.jpg"),
        ("/image.php?id=1&w=300", "/image.php?id=2&w=300"),
        ("/thumb.jpg?id=1", "/thumb.jpg?id=2"),
    ],
)
def test_different_pictures_do_not(one, other):
    assert identify(one, URL).key != identify(other, URL).key


@pytest.mark.parametrize(
    ("address", "size"),
    [
        ("/a-300x200.jpg", (300, 200)),
        ("/a-1200x800.jpg?w=600", (600, 400)),
        ("/a.jpg?resize=696%2C392", (696, 392)),
        ("/c_crop,h_2000,w_3000/w_600/a.jpg", (600, 400)),
        ("/thumb/a.jpg/220px-a.jpg", (220, None)),
        ("/a_600x.jpg", (600, None)),
        ("/16x10/a.jpg", (None, None)),
    ],
)
def test_an_address_may_state_its_size(address, size):
    assert size_in(address) == size


@pytest.mark.parametrize(
    ("options", "width"),
    [
        ({}, 480),
        ({"min_size": (450, 450)}, 960),
        ({"boxes": ((150, 150, False), (900, 900, False))}, 960),
        ({"boxes": ((900, 900, True),)}, 1920),
        ({"boxes": ((4000, 4000, False),)}, 1920),
        ({"boxes": ()}, 1920),
    ],
)
def test_the_smallest_size_that_is_surely_enough_comes_first(options, width):
    assert variants(page(SRCSET), **options)[0] == f"/p/{width}.jpg"


def test_other_sizes_follow_in_case_it_fails():
    assert variants(page(SRCSET)) == ["/p/480.jpg", "/p/960.jpg", "/p/1920.jpg", "/p/160.jpg"]


def test_a_declared_picture_is_fetched_in_a_smaller_size_that_the_page_shows():
    assert ranked(page('<img src="/pear-600x400.jpg">', head=og("/pear.jpg"))) == [
        "/pear-600x400.jpg"
    ]


def test_the_whole_picture_comes_before_a_smaller_crop():
    html = page('<img src="/pear-900x600.jpg">', after='<aside><img src="/pear-300x300.jpg">')
    assert variants(html) == ["/pear-900x600.jpg", "/pear-300x300.jpg"]


def test_jpeg_comes_before_costlier_formats_of_the_same_size():
    sources = "".join(f'<source srcset="/a.{kind} 600w">' for kind in ("avif", "webp", "jpg"))
    assert variants(page(f"<picture>{sources}<img></picture>")) == ["/a.jpg", "/a.webp", "/a.avif"]


def test_commas_inside_a_srcset_address_are_kept():
    html = page('<img srcset="/c_fill,w_90/a.jpg 90w, /c_fill,w_700/a.jpg 700w">')
    assert variants(html) == ["/c_fill,w_700/a.jpg", "/c_fill,w_90/a.jpg"]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ('<img src="/a.jpg" srcset="/a.jpg 1x, /b.jpg 2x">', "/b.jpg"),
        ('<img src="/a.jpg" srcset="/b.jpg 400w, /c.jpg 2400w">', "/c.jpg"),
    ],
)
def test_without_scaling_the_largest_size_beats_a_source_of_unstated_size(markup, expected):
    assert variants(page(markup), boxes=())[0] == expected
