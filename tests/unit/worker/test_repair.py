from types import SimpleNamespace

import pytest
from rocksdict import Options, Rdict

from pagecover.config import Config
from pagecover.record import from_row, to_row
from pagecover.table.store import RowStore
from pagecover.worker.repair import queue_repairs
from tests.unit.pipeline.test_record import SAMPLES


def row(store_id):
    record = from_row((SAMPLES / "format-1.bin").read_bytes())
    stored = record.image.stored.model_copy(update={"store_id": store_id})
    image = record.image.model_copy(update={"stored": stored})
    return to_row(record.model_copy(update={"url": "https://a.test/", "image": image}))


@pytest.mark.parametrize("current", ["0123456789ab", 'typed "by" hand\n'])
async def test_only_pages_that_name_another_store_are_repaired(tmp_path, current):
    async def store_id():
        return current

    storages = SimpleNamespace(store_id=store_id)
    pipeline = SimpleNamespace(config=Config(), resources=SimpleNamespace(storages=storages))
    here, elsewhere, unnamed = (b"%064d" % number for number in range(3))
    with Rdict(str(tmp_path), Options(raw_mode=True)) as db:
        rows = RowStore(db)
        rows.write({here: row(current), elsewhere: row("another"), unnamed: row(None)})
        await queue_repairs(pipeline, [rows])
        (host,) = rows.retries.hosts
        assert (rows.retries.take(host), rows.retries.take(host)) == (elsewhere, None)
