"""Indexes are built beside writes, so that a recovery does not wait for them."""

import asyncio

import pytest
from rocksdict import Options, Rdict

from pagecover.record import retry_in, to_row
from pagecover.table import store
from pagecover.table.store import Index, RowStore
from tests.unit.recrawl.visits import record

ROW = to_row(record())
KEYS = [b"%064d" % number for number in range(20)]
ONE, TWO = (Index(name, b"1", lambda key, _: [key]) for name in (b"one", b"two"))


@pytest.fixture
def db(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "_ROWS_A_STEP", 3)
    monkeypatch.setattr(store, "_PAUSE_FACTOR", 0)
    with Rdict(str(tmp_path), Options(raw_mode=True)) as opened:
        yield opened


async def test_rows_are_indexed_only_once_the_build_begins(db):
    rows = RowStore(db, [ONE])
    rows.write(dict.fromkeys(KEYS[:10], ROW))
    assert not rows.is_built(ONE) and not list(rows.entries(ONE))
    await rows.build(ONE)
    rows = RowStore(db, [ONE])
    rows.write(dict.fromkeys(KEYS[10:], ROW))
    assert rows.is_built(ONE) and list(rows.entries(ONE)) == KEYS


@pytest.mark.parametrize("steps_ahead", range(4))
async def test_indexes_that_have_not_got_equally_far_all_come_out_whole(db, steps_ahead):
    rows = RowStore(db, [ONE, TWO])
    rows.write(dict.fromkeys(KEYS, ROW))
    building = asyncio.create_task(rows.build(ONE))
    for _ in range(steps_ahead):
        await asyncio.sleep(0)
    building.cancel()
    rows.write({KEYS[1]: None})  # so that their steps end at different rows
    rows = RowStore(db, [ONE, TWO])
    await rows.build(ONE, TWO)
    assert list(rows.entries(ONE)) == list(rows.entries(TWO)) == [KEYS[0], *KEYS[2:]]


async def test_what_a_release_without_indexes_wrote_is_indexed_after_a_mend(db):
    rows = RowStore(db, [ONE])
    rows.write(dict.fromkeys(KEYS[:2], ROW))
    await rows.build(ONE)
    del db[KEYS[0]]
    db[KEYS[2]] = ROW
    rows = RowStore(db, [ONE])
    await rows.mend()
    assert not rows.is_built(ONE) and not list(rows.entries(ONE))
    await rows.build(ONE)
    assert list(rows.entries(ONE)) == KEYS[1:3]


def test_metadata_that_looks_like_a_retry_is_none():
    settled = record()
    visit = settled.visit.model_copy(update={"metadata": {"retry": {"at_ms": 1}}})
    assert retry_in(to_row(settled.model_copy(update={"visit": visit}))) is None


async def test_an_index_that_is_no_longer_kept_goes_with_the_first_write(db):
    rows = RowStore(db, [ONE, TWO])
    rows.write(dict.fromkeys(KEYS, ROW))
    await rows.build(ONE, TWO)
    RowStore(db, [TWO]).write({KEYS[0]: None})
    rows = RowStore(db, [ONE, TWO])
    assert not rows.is_built(ONE) and not list(rows.entries(ONE))
    assert list(rows.entries(TWO)) == KEYS[1:]
