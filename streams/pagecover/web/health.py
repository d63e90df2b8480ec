"""What supervisors and Prometheus ask."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Self

from aiohttp import web
from prometheus_client import Gauge
from prometheus_client.aiohttp import make_aiohttp_handler

from pagecover.errors import Unavailable
from pagecover.storage import marker
from pagecover.storage.s3 import S3Store
from pagecover.web.view import WorkerView

READY = Gauge("pagecover_ready", "1 while /readyz answers 200, and else 0.")
_PROBE_PAUSE_SECONDS = 2
_PROBE_TIMEOUT_SECONDS = 10


class StoreProbe:
    """Notices an outage while no page needs the store."""

    answers = True

    @classmethod
    @asynccontextmanager
    async def open(cls, store: S3Store | None, prefix: str) -> AsyncIterator[Self]:
        probe = cls()
        task = asyncio.create_task(probe._watch(store, prefix))
        try:
            yield probe
        finally:
            task.cancel()

    async def _watch(self, store: S3Store | None, prefix: str) -> None:
        while store:
            await asyncio.sleep(_PROBE_PAUSE_SECONDS)
            try:
                async with asyncio.timeout(_PROBE_TIMEOUT_SECONDS):
                    await store.read(marker.key(prefix), 1024)
                self.answers = True
            except (Unavailable, TimeoutError):
                self.answers = False


def routes(view: WorkerView, probe: StoreProbe) -> list[web.RouteDef]:
    def ready() -> bool:
        return view.ready() and probe.answers and not view.pipeline.store_down

    READY.set_function(ready)

    async def healthz(_: web.Request) -> web.Response:
        # Anyone may ask, so the cause goes only to the log.
        return _verdict(view.trouble() is None, "failing")

    async def readyz(_: web.Request) -> web.Response:
        return _verdict(ready(), "not ready")

    return [
        web.get("/healthz", healthz),
        web.get("/readyz", readyz),
        web.get("/metrics", make_aiohttp_handler()),
    ]


def _verdict(well: bool, otherwise: str) -> web.Response:
    return web.Response(text="ok\n" if well else f"{otherwise}\n", status=200 if well else 503)
