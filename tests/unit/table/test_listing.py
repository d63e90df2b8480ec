import asyncio
import random

import pytest
from rocksdict import Options, Rdict

from pagecover import urls
from pagecover.record import NotSearched, Page, Record, Visit, to_row
from pagecover.table import listing, store
from pagecover.table.listing import LISTING
from pagecover.table.store import RowStore

RECORD = Record(
    url=None,
    visit=Visit(fetched_ms=1, event_hash=""),
    page=Page(text_hash="", reader_version=2),
    image=NotSearched(state="not-searched"),
    change="new",
)


@pytest.mark.parametrize("as_key", [str.encode, bytes.fromhex])
async def test_the_index_comes_right_through_writes_and_restarts(tmp_path, monkeypatch, as_key):
    monkeypatch.setattr(store, "_ROWS_A_STEP", 3)
    monkeypatch.setattr(store, "_PAUSE_FACTOR", 0)
    rng, revisions = random.Random(0), {}

    def write(rows):
        url, revision = f"https://a.test/{rng.randrange(60)}", rng.randrange(20)
        record = RECORD.model_copy(update={"url": url, "revision": revision})
        rows.write({as_key(urls.page_id(url)): to_row(record) if revision else None})
        revisions[url] = revision

    with Rdict(str(tmp_path), Options(raw_mode=True)) as db:
        for _ in range(3):
            for _ in range(60):
                write(RowStore(db))  # as a run that keeps no such index would
            restarts = 0
            while not (rows := RowStore(db, [LISTING])).is_built(LISTING):
                building = asyncio.create_task(rows.build(LISTING))
                for _ in range(4):
                    write(rows)
                    await asyncio.sleep(0)
                building.cancel()
                restarts += 1
            live = [url for url, revision in revisions.items() if revision]
            live.sort(key=lambda url: (-revisions[url], urls.page_id(url)))
            for site in ("", "a.test"):
                assert [each.record.url for each in listing.latest([rows], site, bool)] == live
            assert restarts > 1 and len(list(rows)) == len(live)
            assert len(list(rows.entries(LISTING))) == 2 * len(live)
