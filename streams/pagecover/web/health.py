"""What supervisors and Prometheus ask."""

from aiohttp import web
from prometheus_client import Gauge
from prometheus_client.aiohttp import make_aiohttp_handler

from pagecover.web.view import WorkerView

READY = Gauge("pagecover_ready", "1 while /readyz answers 200, and else 0.")


def routes(view: WorkerView) -> list[web.RouteDef]:
    READY.set_function(view.ready)

    async def healthz(_: web.Request) -> web.Response:
        # Anyone may ask, so the cause goes only to the log.
        return _verdict(view.trouble() is None, "failing")

    async def readyz(_: web.Request) -> web.Response:
        return _verdict(view.ready(), "not ready")

    return [
        web.get("/healthz", healthz),
        web.get("/readyz", readyz),
        web.get("/metrics", make_aiohttp_handler()),
    ]


def _verdict(well: bool, otherwise: str) -> web.Response:
    return web.Response(text="ok\n" if well else f"{otherwise}\n", status=200 if well else 503)
