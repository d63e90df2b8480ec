import pytest

from pagecover.config.limits import Limits
from pagecover.worker.watchdog import Stalls, stall_seconds
from tests.support.manual import page


@pytest.mark.parametrize(
    ("ticks", "stalled"),
    [
        ([{"a": 1}] * 4, "a"),
        ([{"a": n} for n in range(9)], None),
        ([{"a": n, "b": 7} for n in range(4)], "b"),
        ([{"a": 1}] * 3 + [{}] + [{"a": 1}] * 3, None),
        ([{}] * 9, None),
    ],
    ids=["still", "moving", "one of two", "an outage between", "idle"],
)
def test_only_a_duty_that_stands_still_is_a_stall(ticks, stalled):
    stalls = Stalls(limit=3)
    assert [stalls.tick(progress) for progress in ticks] == [None] * (len(ticks) - 1) + [stalled]


def test_the_manual_states_the_time_that_a_stall_takes():
    minutes = round(stall_seconds(Limits()) / 60)
    assert f"No progress for {minutes} minutes" in page("guarantees.md")
