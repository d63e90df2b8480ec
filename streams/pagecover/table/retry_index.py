"""Which rows owe a retry. It is all on disk, so that any number of them cost no memory.

An entry starts in a schedule, which is sorted by time. Once it is due it moves to its host's queue,
so that a long queue for one host is never in the way of another. It stays there until its row is
written again, so a crash loses none.

    retries/waiting/TIME KEY      the schedule of pages that only wait for their host
    retries/failed/TIME KEY       the schedule of failures
    retries/queue/HOST\\0TIME KEY  what is due
"""

import itertools
from collections import Counter
from collections.abc import Iterator
from typing import Literal, cast

import orjson
from rocksdict import Rdict, WriteBatch

from pagecover.record import Retry

Owed = Literal["waiting", "failed"]

PREFIX = b"retries/"
_SCHEDULES: dict[Owed, bytes] = {"waiting": PREFIX + b"waiting/", "failed": PREFIX + b"failed/"}
_QUEUES = PREFIX + b"queue/"
_COUNTS = PREFIX + b"counts"
_TIME_BYTES = 8
_AT_ONCE = bytes(_TIME_BYTES)
_MOVED_AT_ONCE = 1000
# With queues for this many hosts, the rest stay in their schedule for now.
_MOST_QUEUES = 10_000


class RetryIndex:
    def __init__(self, db: Rdict) -> None:
        self._db = db
        self.counts = Counter[str](orjson.loads(db.get(_COUNTS) or b"{}"))
        # Where to look next in each schedule and each queue. RocksDB would otherwise step over
        # every deleted entry before it, each time.
        self._earliest = {owed: self._first(start, start) for owed, start in _SCHEDULES.items()}
        self._cursors: dict[str, bytes] = {}
        self._taken: set[bytes] = set()  # the entries that are being worked on
        self._again: set[bytes] = set()  # those of them that have been queued anew meanwhile
        start = _QUEUES
        while entry := self._first(_QUEUES, start):
            host = entry.removeprefix(_QUEUES).partition(b"\0")[0].decode()
            self._cursors[host] = entry
            start = _queue(host) + b"\xff"

    @property
    def hosts(self) -> list[str]:
        """Those with a queue. The one that was served longest ago comes first."""
        return list(self._cursors)

    def next_ms(self, owed: Owed) -> int | None:
        """No entry of this schedule is due before then. None: it is empty."""
        entry = self._earliest[owed]
        return _time(entry.removeprefix(_SCHEDULES[owed])) if entry else None

    def replace(self, batch: WriteBatch, key: bytes, old: Retry | None, new: Retry | None) -> None:
        """Add to `batch` what the index needs when a row changes its retry."""
        if old:
            batch.delete(_SCHEDULES[_owed(old)] + _suffix(old, key))
            batch.delete(queued := _queue(old.host) + _suffix(old, key))
            self.counts[_owed(old)] -= 1
            self._taken.discard(queued)
        if new:
            owed = _owed(new)
            batch.put(entry := _SCHEDULES[owed] + _suffix(new, key), new.host.encode())
            self._earliest[owed] = min(self._earliest[owed] or entry, entry)
            self.counts[owed] += 1
        if old or new:
            batch.put(_COUNTS, orjson.dumps(self.counts))

    def enqueue_due(self, owed: Owed, now_ms: int) -> None:
        """Move some entries whose time has come to their hosts' queues."""
        schedule, start = _SCHEDULES[owed], self._earliest[owed]
        if not start or _time(start.removeprefix(schedule)) > now_ms:
            return
        batch, rest = WriteBatch(raw_mode=True), None
        for moved, (entry, name) in enumerate(self._entries(schedule, start)):
            suffix, host = entry.removeprefix(schedule), name.decode()
            full = moved >= _MOVED_AT_ONCE or len(self._cursors) >= _MOST_QUEUES
            if full or _time(suffix) > now_ms:
                rest = entry
                break
            batch.delete(entry)
            batch.put(queued := _queue(host) + suffix, b"")
            self._cursors[host] = min(self._cursors.get(host, queued), queued)
        self._db.write(batch)
        self._earliest[owed] = rest

    def enqueue(self, host: str, key: bytes) -> None:
        """Queue a row that owes no retry. That entry lasts until it is `done`."""
        self._db.put(entry := _queue(host) + _AT_ONCE + key, b"")
        self._cursors[host] = min(self._cursors.get(host, entry), entry)
        if entry in self._taken:
            self._again.add(entry)

    def done(self, host: str, key: bytes) -> None:
        if self._db.get(entry := _queue(host) + _AT_ONCE + key) is not None:
            self._db.delete(entry)
            self._taken.discard(entry)
            if entry in self._again:
                self._again.remove(entry)
                self.enqueue(host, key)

    def take(self, host: str) -> bytes | None:
        """The key of the next row in a host's queue."""
        queue = _queue(host)
        for entry, _ in self._entries(queue, self._cursors.pop(host)):
            if entry not in self._taken:
                self._taken.add(entry)
                self._cursors[host] = entry
                return entry.removeprefix(queue)[_TIME_BYTES:]
        return None

    def _entries(self, prefix: bytes, start: bytes) -> Iterator[tuple[bytes, bytes]]:
        entries = cast(Iterator[tuple[bytes, bytes]], self._db.items(from_key=start))
        return itertools.takewhile(lambda entry: entry[0].startswith(prefix), entries)

    def _first(self, prefix: bytes, start: bytes) -> bytes | None:
        return next((entry for entry, _ in self._entries(prefix, start)), None)


def _owed(retry: Retry) -> Owed:
    return "waiting" if retry.waiting else "failed"


def _queue(host: str) -> bytes:
    return _QUEUES + host.encode() + b"\0"


def _suffix(retry: Retry, key: bytes) -> bytes:
    return (retry.at_ms or 0).to_bytes(_TIME_BYTES) + key


def _time(suffix: bytes) -> int:
    return int.from_bytes(suffix[:_TIME_BYTES])
