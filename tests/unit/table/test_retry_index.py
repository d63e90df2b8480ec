"""The index holds just what the rows owe, through any writes and restarts."""

import asyncio
import contextlib
import tempfile
from collections import Counter

import rocksdict
from hypothesis import given, settings
from hypothesis import strategies as st

from pagecover.record import Retry, to_row
from pagecover.table.store import RowStore
from tests.unit.recrawl.visits import failed, record

NOW = 50
RETRIES = st.builds(
    Retry,
    at_ms=st.integers(1, 100),
    host=st.sampled_from(["a.example", "a.example.org", "b.example"]),
    waiting=st.booleans(),
)
KEYS = st.sampled_from([b"%064d" % n for n in range(4)] + [b"\xff" * 32, bytes(32)])
STEPS = st.one_of(
    st.tuples(KEYS, RETRIES | st.none()), st.sampled_from(["take", "restart", "reindex"])
)


def row(retry):
    return to_row(record(image=retry and failed(0).model_copy(update={"retry": retry})))


def drained(index):
    for owed in ("waiting", "failed"):
        index.enqueue_due(owed, NOW)
    return {host: list(iter(lambda host=host: index.take(host), None)) for host in index.hosts}


@contextlib.contextmanager
def database():
    with tempfile.TemporaryDirectory() as folder:
        db = rocksdict.Rdict(folder, rocksdict.Options(raw_mode=True))
        with contextlib.closing(db):
            yield db


@settings(max_examples=60)
@given(st.lists(STEPS, max_size=25))
def test_each_due_row_is_handed_out_once_and_again_after_a_restart(steps):
    with database() as db:
        store, owed, taken = RowStore(db), {}, set()
        for step in [*steps, "take"]:
            if step == "take":
                due = [
                    key for key, retry in owed.items() if retry.at_ms <= NOW and key not in taken
                ]
                due.sort(key=lambda key: (owed[key].at_ms, key))
                hosts = {owed[key].host for key in due}
                expected = {host: [key for key in due if owed[key].host == host] for host in hosts}
                assert {
                    host: keys for host, keys in drained(store.retries).items() if keys
                } == expected
                taken |= set(due)
            elif step in ("restart", "reindex"):
                store, taken = RowStore(db), set()
                if step == "reindex":
                    asyncio.run(store.mend())
            else:
                key, retry = step
                store.write({key: row(retry)})
                taken.discard(key)
                owed = {k: v for k, v in (owed | {key: retry}).items() if v}
            kinds = ("waiting" if retry.waiting else "failed" for retry in owed.values())
            assert +store.retries.counts == Counter(kinds)
