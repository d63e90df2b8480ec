import asyncio

from infra.stack import Minio
from tests.support.web import http, serve
from tests.support.workers import until

__all__ = ["http", "serve"]


async def test_an_idle_worker_is_not_ready_while_the_store_is_away(serve, http, tmp_path):
    async def status(path):
        async with http.get(view.url + path) as response:
            return response.status

    async def ready():
        return await status("/readyz") == 200

    async def not_ready():
        return not await ready()

    with Minio(tmp_path / "minio") as server:
        view = await serve(objectStore=server.config())
        assert await ready()
        server.kill()
        await until(not_ready)
        assert await status("/healthz") == 200
        assert await status(f"/pictures/{'0' * 64}.png") == 503
        await asyncio.to_thread(server.start)
        await until(ready)
