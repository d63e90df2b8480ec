import base64
import hashlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pagecover import times
from pagecover.errors import BadEvent
from pagecover.events.page import decode

URL = "https://example.com/a"
NOON = 1_710_072_000_000  # 2024-03-10T12:00:00Z


def event(**fields):
    return decode(json.dumps({"url": URL} | fields).encode(), 5)


@pytest.mark.parametrize(
    "spelling",
    [
        "2024-03-10T12:00:00Z",
        "2024-03-10t12:00:00z",
        "2024-03-10 12:00:00+00:00",
        " 2024-03-10T13:00:00+0100 ",
        "2024-03-10T12:00:00.000000123Z",
        "2024-03-10 12:00:00 UTC",
        "20240310T120000Z",
        "Sun, 10 Mar 2024 12:00:00 GMT",
        "Sun, 10 Mar 2024 12:00:00 -0000",
        NOON,
        NOON // 1000,
        NOON / 1000,
        str(NOON),
    ],
)
def test_spellings_of_one_instant_agree(spelling):
    assert event(fetched_at=spelling).fetched_ms == NOON


@pytest.mark.parametrize(
    "spelling",
    [
        "2024-03-10T12:00:00",
        "2024-03-10",
        "03/10/2024",
        "yesterday",
        20240310,
        "20240310120000",
        True,
        [],
        1e300,
        "9999-01-01T00:00:00Z",
        "0001-01-01T00:00:00+05:00",
    ],
)
def test_an_ambiguous_or_impossible_time_is_refused_by_name(spelling):
    with pytest.raises(BadEvent, match=r"^fetched_at: "):
        event(fetched_at=spelling)


@pytest.mark.parametrize("absent", [None, "", " "])
def test_blank_fields_count_as_absent(absent):
    names = ("fetched_at", "status", "content_type", "final_url", "body_ref", "force", "metadata")
    page = event(**dict.fromkeys([*names, "query", "sitemap"], absent))
    assert page.model_dump() == event().model_dump()
    assert (page.fetched_ms, page.status) == (5, 200)


def test_a_record_with_no_time_at_all_is_refused():
    with pytest.raises(BadEvent, match="fetched_at: is missing"):
        decode(json.dumps({"url": URL}).encode(), -1)


def test_a_default_time_far_ahead_is_refused_too():
    with pytest.raises(BadEvent, match="ahead of the clock"):
        decode(json.dumps({"url": URL}).encode(), times.now_ms() + 2 * times.DAY_MS)


@pytest.mark.parametrize(
    "headers",
    [
        {"Content-Type": "Text/HTML; charset=koi8-r"},
        {"CONTENT-TYPE": ["Text/HTML; charset=koi8-r"], "Content-Length": 7, "X": None},
        [["content-type", " Text/HTML; charset=koi8-r"]],
    ],
)
def test_the_type_comes_from_headers_in_any_form(headers):
    page = event(headers=headers)
    assert (page.media_type, page.declared_type) == ("text/html", "Text/HTML; charset=koi8-r")


@pytest.mark.parametrize(
    "headers",
    [
        {"X-Robots-Tag": ["a: noindex", "nosnippet"], "ETag": ["1", "2"]},
        {"X-Robots-Tag": "a: noindex", "x-robots-tag": "nosnippet", "ETag": "2"},
        [["X-Robots-Tag", "a: noindex"], ["ETag", "1"], ["X-Robots-Tag", "nosnippet"], ["ETag", 2]],
    ],
)
def test_of_repeated_headers_only_the_robots_tag_keeps_every_value(headers):
    assert event(headers=headers).headers == {"x-robots-tag": "a: noindex\nnosnippet", "etag": "2"}


def test_spellings_of_one_url_share_an_id():
    expected = hashlib.sha256(b"https://xn--bcher-kva.example/a%20b").hexdigest()
    for url in ("https://BÜCHER.example:443/x/../a b#top", "HTTPS://xn--bcher-kva.example/a%20b"):
        assert (event(url=url).id, event(url=url).url) == (expected, url)


def test_a_byte_order_mark_line_end_and_text_status_are_read():
    page = decode(b'\xef\xbb\xbf{"url": "http://a.example", "status": "404", "new": 1}\r\n', 0)
    assert page.status == 404


def test_half_a_surrogate_pair_costs_one_character():
    assert event(body="cut \ud83d").body == "cut \ufffd".encode()


@pytest.mark.parametrize("encode", [base64.encodebytes, base64.urlsafe_b64encode])
def test_base64_is_read_in_its_usual_dialects(encode):
    body = bytes(range(256))
    assert event(body_base64=encode(body).decode().rstrip("=")).body_base64 == body


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (None, "empty"),
        (b"not json", "Invalid JSON"),
        (b"\xff\xfe\x00", "Invalid JSON"),
        (b"[" * 100_000, "Invalid JSON"),
        (b"[]", "object"),
        (b"{}", "url: "),
        (b'{"url": "ftp://a.example/"}', "url: must be an absolute http"),
        (b'{"url": "/relative"}', "url: must be an absolute http"),
    ],
)
def test_what_is_not_an_event_is_refused_with_its_cause(value, cause):
    with pytest.raises(BadEvent, match=cause):
        decode(value, 0)


@pytest.mark.parametrize(
    "fields",
    [
        {"status": "fine"},
        {"body": {"a": 1}},
        {"body_base64": "<html>"},
        {"body_ref": "http://a.example/b"},
        {"body": "a", "body_base64": "YQ=="},
        {"metadata": [1]},
        {"metadata": {"a": "x" * 600_000}},
        {"metadata": json.loads('{"a":' * 150 + "1" + "}" * 150)},
        {"headers": "Content-Type: text/html"},
    ],
)
def test_a_bad_field_is_named_and_its_value_is_not_quoted(fields):
    with pytest.raises(BadEvent) as refusal:
        event(**fields)
    assert str(refusal.value).startswith(next(iter(fields)))
    assert len(str(refusal.value)) < 120


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)
FIELDS = "url fetched_at status content_type body body_base64 body_ref final_url headers sitemap"


@given(st.dictionaries(st.sampled_from([*FIELDS.split(), "metadata", "force"]), JSON, max_size=2))
def test_any_json_gives_an_event_or_a_refusal(fields):
    try:
        page = event(**fields)
    except BadEvent as refusal:
        assert "\n" not in str(refusal)
    else:
        assert len(page.id) == 64
        assert times.rfc3339(page.fetched_ms).endswith("Z")
