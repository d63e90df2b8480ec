import pytest

from pagecover import times


class Clock:
    """The wall clock, which a test can put forward."""

    def __init__(self):
        self._real, self._ahead_ms = times.now_ms, 0

    def __call__(self):
        return self._real() + self._ahead_ms

    def reach(self, ms):
        self._ahead_ms += max(ms - self(), 0)


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(times, "now_ms", clock := Clock())
    return clock
