from aiokafka import TopicPartition
from hypothesis import given
from hypothesis import strategies as st

from pagecover.config.limits import Limits
from pagecover.worker.offsets import OffsetTracker

TP = TopicPartition("pages", 0)


def fetched(offsets, position, start=0):
    tracker = OffsetTracker({TP: start}, Limits(pagesInFlight=100, bytesInFlight=1000))
    for offset in offsets:
        tracker.open(TP, offset, 10)
    tracker.positions[TP] = position
    return tracker


@given(st.lists(st.integers(0, 50), unique=True))
def test_the_commit_stops_at_the_first_open_record_whatever_the_gaps_and_order(finishing):
    tracker = fetched(sorted(finishing), position=53)
    for done, offset in enumerate(finishing):
        assert tracker.settled() == {TP: min(finishing[done:])}
        tracker.close(TP, offset)
    assert tracker.settled() == {TP: 53}
    assert tracker.room() == (100, 1000)


def test_a_record_that_was_read_frees_its_bytes_once_and_keeps_its_place():
    tracker = fetched([0, 1], position=2)
    tracker.release_bytes(TP, 0)
    assert (tracker.room(), tracker.settled()) == ((98, 990), {TP: 0})
    tracker.close(TP, 0)
    assert tracker.room() == (99, 990)


def test_lag_counts_what_is_open_and_what_is_not_fetched():
    tracker = fetched([5, 6, 7], position=8, start=5)
    tracker.close(TP, 6)
    assert tracker.lag({TP: 20}) == {TP: 14}
    assert tracker.lag({TP: 6}) == {TP: 2}  # an end measured before the last fetch
