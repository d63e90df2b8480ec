import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import adaptive as year
from pagecover.record import from_row, to_row
from tests.unit.recrawl.visits import HOUR, NOON, URL, gate, record

ADAPTIVE = {"value": "adaptive", "floor": "1h", "ceiling": "2d"}


def interval(tested, last):
    return (
        tested.decide(URL, "", None, last, last.visit.fetched_ms).next_due_ms
        - last.visit.fetched_ms
        - 1
    )


def intervals(tested, visits):
    """Each visit is whether the page had changed, and how long after it was due it came."""
    last = record(pace=tested.learn(URL, "", None, NOON, True))
    found = [interval(tested, last)]
    for changed, late_ms in visits:
        now = max(last.visit.fetched_ms + found[-1] + 1 + late_ms, last.visit.fetched_ms)
        stored = to_row(record(now, pace=tested.learn(URL, "", last, now, changed)))
        found.append(interval(tested, last := from_row(stored)))
    return found


def test_the_interval_shrinks_to_the_floor_and_grows_to_the_ceiling():
    shrinking = intervals(gate(ADAPTIVE), [(True, 0)] * 400)
    growing = intervals(gate(ADAPTIVE), [(False, 0)] * 400)
    assert shrinking[2] < shrinking[1] < shrinking[0] == 3 * HOUR < growing[1] < growing[2]
    assert (shrinking[-1], growing[-1]) == (pytest.approx(HOUR, rel=0.01), 48 * HOUR)


def test_one_change_is_felt_after_any_quiet_spell():
    assert intervals(gate(ADAPTIVE), [(False, 0)] * 2000 + [(True, 0)])[-1] < 36 * HOUR


@given(st.lists(st.tuples(st.booleans(), st.integers(-50 * HOUR, 5000 * HOUR)), max_size=40))
def test_early_or_late_a_visit_moves_the_interval_one_way_and_within_bounds(visits):
    found = intervals(gate(ADAPTIVE), visits)
    for (changed, _), before, after in zip(visits, found, found[1:], strict=False):
        assert HOUR <= after <= 48 * HOUR
        assert after <= before if changed else after >= before


@pytest.mark.parametrize(
    ("bounds", "hours"), [({}, 18), ({"ceiling": "2h"}, 2), ({"floor": "100d"}, 2400)]
)
def test_a_default_bound_gives_way_to_the_one_that_is_set(bounds, hours):
    assert intervals(gate({"value": "adaptive"} | bounds), []) == [hours * HOUR]


def test_new_bounds_hold_for_what_was_learnt_under_the_old():
    pace = gate(ADAPTIVE).learn(URL, "", record(), NOON + 900 * HOUR, False)
    assert interval(gate(ADAPTIVE | {"ceiling": "2h"}), record(pace=pace)) == 2 * HOUR


def test_only_pages_under_an_adaptive_rule_have_a_pace():
    tested = gate({"value": "daily", "matcher": {"pattern": URL}}, ADAPTIVE)
    assert tested.learn(URL, "", record(), NOON + HOUR, True) == ()
    assert tested.learn(f"{URL}?a", "", record(), NOON + HOUR, True)


def test_over_a_year_of_ageing_stories_it_fetches_half_as_much_as_daily_and_is_fresher():
    pages = year.population("ageing stories", pages=100)
    ours, daily = year.simulate(pages, year.ours), year.simulate(pages, year.daily)
    assert ours.fetches < daily.fetches / 2
    assert ours.stale < daily.stale
