"""Instants are whole milliseconds since the epoch inside pagecover, and RFC 3339 outside it."""

import time
from datetime import UTC, datetime, timedelta
from functools import lru_cache

DAY_MS = 86_400_000
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def to_ms(moment: datetime) -> int:
    return (moment - _EPOCH) // _MILLISECOND


def from_ms(ms: int) -> datetime:
    return _EPOCH + ms * _MILLISECOND


def rfc3339(ms: int) -> str:
    """Each document has several, and `isoformat` is slower."""
    minutes, rest = divmod(ms, 60_000)
    days, minute = divmod(minutes, 24 * 60)
    seconds = f"{rest // 1000:02}.{rest % 1000:03}" if rest % 1000 else f"{rest // 1000:02}"
    return f"{_date(days)}T{minute // 60:02}:{minute % 60:02}:{seconds}Z"


@lru_cache(maxsize=4096)
def _date(days: int) -> str:
    return from_ms(days * DAY_MS).date().isoformat()


LAST_MS = to_ms(datetime.max.replace(tzinfo=UTC))
