"""A frozen store must not get pages parked as if their hosts were slow."""

import asyncio
import threading

from pagecover.config.store import StoreSettings
from pagecover.storage import s3
from tests.support.workers import until


async def test_a_request_with_no_answer_is_a_stall_before_it_is_an_outage(monkeypatch):
    monkeypatch.setattr(s3, "_STALLED_SECONDS", 0.01)
    store = s3.S3Store(StoreSettings(endpoint="http://127.0.0.1:1"), client=None, patient=True)
    answered = threading.Event()
    request = asyncio.create_task(store.call(lambda: answered.wait(30)))
    await until(lambda: store.stalled, 30)
    assert not store.down
    answered.set()
    await request
    assert not store.stalled
