import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pagecover import times
from pagecover.config.recrawl import WORDS
from pagecover.events.page import Sitemap
from tests.unit.recrawl.visits import HOUR, NOON, URL, failed, gate, ms, record

NEWER, OLDER = {"lastmod": "2024-05-20T13:00Z"}, {"lastmod": "2024-05-01T00:00Z"}
NEVER = {"value": "never"}
OTHER_PAGES = {"value": "never", "matcher": {"pattern": "https://example.com/"}}


def decide(tested, sitemap=None, last=None, media_type="text/html"):
    entry = None if sitemap is None else Sitemap(**sitemap)
    return tested.decide(URL, media_type, entry, last or record(), NOON + 2 * HOUR)


def test_a_url_that_was_never_crawled_is_due():
    assert gate(NEVER).decide(URL, "", Sitemap(changefreq="never"), None, 5) == (True, "new", 5)


@pytest.mark.parametrize(
    ("support", "rules", "sitemap", "due", "rule"),
    [
        (None, [], None, True, "default"),
        (None, [NEVER], NEWER, True, "sitemap.lastmod"),
        ("first", [{}], OLDER, False, "sitemap.lastmod"),
        ("FIRST", [], OLDER | {"changefreq": "always"}, False, "sitemap.lastmod"),
        ("FIRST", [], NEWER | {"changefreq": "never"}, True, "sitemap.lastmod"),
        ("FIRST", [{}], {"lastmod": "soon", "changefreq": " DAILY"}, False, "sitemap.changefreq"),
        ("FIRST", [NEVER], {"changefreq": "hourly"}, True, "sitemap.changefreq"),
        ("FIRST", [NEVER], {}, False, "minFrequencies[0]"),
        ("FIRST", [NEVER], {"changefreq": "fortnightly"}, False, "minFrequencies[0]"),
        ("FIRST", [NEVER], {"changefreq": "1000"}, False, "minFrequencies[0]"),
        ("LAST", [NEVER], NEWER, False, "minFrequencies[0]"),
        ("LAST", [{"value": " "}, NEVER], OLDER, True, "minFrequencies[0]"),
        ("LAST", [OTHER_PAGES], OLDER, False, "sitemap.lastmod"),
        ("LAST", [OTHER_PAGES], None, True, "default"),
        ("NEVER", [OTHER_PAGES], OLDER, True, "default"),
        ("NEVER", [OTHER_PAGES, {"value": "hourly"}, NEVER], OLDER, True, "minFrequencies[1]"),
    ],
)
def test_the_first_step_that_applies_decides(support, rules, sitemap, due, rule):
    assert decide(gate(*rules, sitemapSupport=support), sitemap)[:2] == (due, rule)


@pytest.mark.parametrize(
    ("media_type", "index"), [("application/pdf", 0), ("", 1), ("text/html", 2), (URL, 2)]
)
def test_rules_for_types_and_for_urls_keep_one_order(media_type, index):
    tested = gate(
        {"applyTo": "CONTENT_TYPE", "matcher": {"pattern": "application/pdf"}},
        {"applyTo": "content_type", "matcher": {"pattern": "x", "matchEmpty": True}},
        {"matcher": {"pattern": URL}},
        {"applyTo": "CONTENT_TYPE"},
    )
    assert decide(tested, media_type=media_type).rule == f"minFrequencies[{index}]"


@pytest.fixture
def new_york(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "EST5EDT,M3.2.0,M11.1.0")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    ("value", "last", "end"),
    [
        ("Hourly", "2024-05-20T12", "2024-05-20T13"),
        (" daily ", "2024-03-09T12", "2024-03-10T12"),  # New York's clocks go forward
        ("weekly", "2024-05-20T12", "2024-05-27T12"),
        ("monthly", "2024-01-31T02", "2024-02-29T02"),
        ("monthly", "2023-02-28T12", "2023-03-28T12"),
        ("monthly", "2023-12-31T12", "2024-01-31T12"),
        ("yearly", "2024-02-29T12", "2025-02-28T12"),
        ("yearly", "2023-03-01T12", "2024-03-01T12"),
        ("1 month", "2023-01-01T00", "2023-01-31T10:29:06"),
        (" 1000 ", "2024-05-20T12", "2024-05-20T12:00:01"),
        (0, "2024-05-20T12", "2024-05-20T12"),
    ],
)
def test_an_interval_ends_in_utc_and_one_millisecond_later_passes(new_york, value, last, end):
    tested, last, end_ms = gate({"value": value}), record(ms(f"{last}Z")), ms(f"{end}Z")
    assert tested.decide(URL, "", None, last, end_ms) == (False, "minFrequencies[0]", end_ms + 1)
    assert tested.decide(URL, "", None, last, end_ms + 1).due


@pytest.mark.parametrize("value", ["never", "monthly", "yearly", "weekly", 2**63 - 1])
def test_a_time_past_the_year_9999_is_never(value):
    assert decide(gate({"value": value}), last=record(times.LAST_MS - HOUR)).next_due_ms is None


@pytest.mark.parametrize(
    ("lastmod", "due"),
    [
        ("2024-05-20T12:00:00.001Z", True),
        ("2024-05-20T14:00:00+02:00", False),
        ("2024-05-20T07:01-05:00", True),
        (" 2024-05-20t12:00:00.0010000z ", True),
        ("9999-12-31T23:59:59-12:00", True),
        ("0001-01-01T00:00+14:00", False),
        *((unread, None) for unread in ("yesterday", "2024-05", "2024-05-21T12:00", "20240521")),
        *((unread, None) for unread in ("2024-02-30", "2024-05-21T25:00Z", "")),
    ],
)
def test_lastmod_must_be_strictly_after_the_last_visit(lastmod, due):
    expected = {
        True: (True, "sitemap.lastmod", NOON),
        False: (False, "sitemap.lastmod", None),
        None: (True, "default", NOON),
    }
    assert decide(gate(), {"lastmod": lastmod}) == expected[due]


@pytest.mark.parametrize(
    ("settings", "instant"),
    [({}, "2024-05-19T12:00Z"), ({"class": "GenericRecrawlableResolver"}, "2024-05-18T00:00Z")],
)
def test_a_date_alone_is_the_end_of_that_day_unless_the_class_is_named(settings, instant):
    entry = {"lastmod": "2024-05-18"}
    assert decide(gate(**settings), entry, record(ms(instant) - 1)).due
    assert not decide(gate(**settings), entry, record(ms(instant))).due


@pytest.mark.parametrize(
    ("fields", "rule"),
    [
        ({"change": "gone"}, "gone"),
        ({"image": failed(0)}, "image failed"),
        ({"image": failed(0, decided=True)}, "image retry"),
        ({"image": failed(HOUR, checked_ms=NOON - 5 * HOUR)}, "image failed"),
    ],
)
def test_unfinished_business_is_due_whatever_the_rules_say(fields, rule):
    assert decide(gate(NEVER), OLDER, record(**fields)) == (True, rule, NOON)


INSTANTS = st.integers(0, times.LAST_MS) | st.integers(NOON - 99 * HOUR, NOON + 99 * HOUR)
FREQUENCIES = st.sampled_from([*WORDS, "adaptive"]) | st.integers(0, 2**63 - 1)
LASTMODS = INSTANTS.map(times.rfc3339)


@given(
    values=st.lists(FREQUENCIES, max_size=1),
    support=st.sampled_from(["FIRST", "LAST", "NEVER"]),
    sitemap=st.none()
    | st.builds(
        Sitemap,
        lastmod=st.none() | LASTMODS | LASTMODS.map(lambda text: text[:10]) | st.text(),
        changefreq=st.none() | st.sampled_from(list(WORDS)),
    ),
    last=st.builds(record, INSTANTS, image=st.sampled_from([None, failed(HOUR), failed(0, 0)])),
    later=INSTANTS,
)
def test_next_due_is_the_first_millisecond_that_passes(values, support, sitemap, last, later):
    tested = gate(*({"value": value} for value in values), sitemapSupport=support)
    promised = tested.decide(URL, "", sitemap, last, last.visit.fetched_ms).next_due_ms
    edge = times.LAST_MS if promised is None else promised
    assert last.visit.fetched_ms <= ms(times.rfc3339(edge)) == edge
    for now in (edge - 1, edge, later):
        decision = tested.decide(URL, "", sitemap, last, now)
        assert decision.next_due_ms == promised
        assert decision.due == (promised is not None and now >= promised)
