"""The address that a browser would ask for, and the `Referer` that it would send."""

import pytest

from pagecover.page import referrer
from pagecover.page.model import ReadOptions
from pagecover.page.reader import read_page

PAGE, ORIGIN = "https://a.example/story?id=7", "https://a.example/"


def addresses(body, content_type="text/html", url=PAGE, **options):
    found = read_page(body, content_type, url, ReadOptions(**options))
    return [variant.url for candidate in found.candidates for variant in candidate.variants]


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        (referrer.DEFAULT_POLICY, [PAGE, ORIGIN, None]),
        ("no-referrer", [None, None, None]),
        ("same-origin", [PAGE, None, None]),
        ("origin", [ORIGIN, ORIGIN, ORIGIN]),
        ("strict-origin", [ORIGIN, ORIGIN, None]),
        ("origin-when-cross-origin", [PAGE, ORIGIN, ORIGIN]),
        ("no-referrer-when-downgrade", [PAGE, PAGE, None]),
        ("unsafe-url", [PAGE, PAGE, PAGE]),
    ],
)
def test_a_policy_decides_the_referer_which_never_holds_a_password(policy, expected):
    page = "https://user:secret@A.example/story?id=7#top"
    targets = ("https://a.example/1.jpg", "https://b.example/1.jpg", "http://a.example/1.jpg")
    assert [referrer.referer(page, target, policy) for target in targets] == expected


def test_the_last_known_policy_counts():
    assert referrer.from_header("origin, No-Referrer\nnewfangled") == "no-referrer"
    metas = [("referrer", "origin"), ("referrer", "Never"), ("referrer", "?"), ("a", "always")]
    assert referrer.from_metas(metas) == "no-referrer"


@pytest.mark.parametrize("strategy", ["best", "first"])
@pytest.mark.parametrize(
    ("page", "image", "schemes"),
    [
        ("https", "//b.example/1.jpg", ["https", "http"]),
        ("http", "//b.example/1.jpg", ["http"]),
        ("https", "//b.example:8080/1.jpg", ["http"]),
        ("https", "//192.0.2.1/1.jpg", ["http"]),
        ("https", "//[2001:db8::1]/1.jpg", ["http"]),
    ],
)
def test_an_https_page_tries_https_first(strategy, page, image, schemes):
    body, url = f'<img src="http:{image}">'.encode(), f"{page}://a.example/"
    assert addresses(body, url=url, strategy=strategy) == [f"{s}:{image}" for s in schemes]


@pytest.mark.parametrize(
    ("encoding", "address", "expected"),
    [
        ("windows-1251", "/кот?f=кот&g=%D0%BA", "%D0%BA%D0%BE%D1%82?f=%EA%EE%F2&g=%D0%BA"),
        ("windows-1251", "/t?f=&#29483;", "t?f=%26%2329483%3B"),
        ("shift_jis", "/t?f=猫", "t?f=%94L"),
        ("utf-8", "/t?f=é", "t?f=%C3%A9"),
        ("utf-16", "/t?f=é", "t?f=%C3%A9"),
    ],
)
def test_a_query_is_in_its_pages_encoding_and_a_path_in_utf_8(encoding, address, expected):
    html = f'<meta charset="{encoding}"><img src="{address}">'
    assert addresses(html.encode(encoding)) == [ORIGIN + expected]
    assert addresses(html.encode(), content_type=None) == [ORIGIN + expected]


def test_only_in_xhtml_may_an_element_close_itself():
    body = b'<title/><script src="/a/b.js" /><meta property="og:image" content="/1.jpg"/>'
    assert (addresses(body, xhtml=True), addresses(body)) == ([f"{ORIGIN}1.jpg"], [])
