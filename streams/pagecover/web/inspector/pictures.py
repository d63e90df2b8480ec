"""Shows stored pictures through the worker, so the bucket can be private."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from aiohttp import web
from minio.error import S3Error

from pagecover.config import Config
from pagecover.events.outcomes import Image, Rendition
from pagecover.storage import s3_client

_CARD_WIDTH = 300
_MAX_INLINE_CHARS = 128 * 1024
_NAME = r"{name:[0-9a-f]{64}\.[a-z]{3,4}}"


class Shown(NamedTuple):
    src: str | None  # None when no copy is at hand: the browser never asks the picture's own site
    fills: bool  # it is large and wide enough to fill a card
    width: int
    height: int
    source: str


def shown(image: Image | None, inline: object) -> Shown | None:
    """`inline` is the value of the `INLINE` storage's field, which an event can set too."""
    if not image:
        return None
    src, fills = None, False
    if image.renditions:
        copy = min(image.renditions, key=_misfit)
        src, fills = f"pictures/{copy.key.rpartition('/')[2]}", _fills(copy)
    elif isinstance(inline, str) and inline.startswith("data:image/"):
        src = inline if len(inline) <= _MAX_INLINE_CHARS else None
    return Shown(src, fills, image.width, image.height, image.source)


def _fills(copy: Rendition) -> bool:
    return copy.width >= _CARD_WIDTH and 1.2 < copy.width / copy.height < 2.2


def _misfit(copy: Rendition) -> tuple[bool, int]:
    return not _fills(copy), abs(copy.width - 2 * _CARD_WIDTH)


class Pictures:
    """With a client and threads of its own, so that a browser never holds up an upload."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._client = s3_client.connect(config.object_store) if config.object_store else None
        self._threads = ThreadPoolExecutor(2, "inspector")

    def routes(self) -> list[web.RouteDef]:
        return [web.get(f"/pictures/{_NAME}", self._get)] if self._client else []

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    async def _get(self, request: web.Request) -> web.Response:
        key = f"{self._config.kafka.app_id}/{request.match_info['name']}"
        loop = asyncio.get_running_loop()
        body, content_type = await loop.run_in_executor(self._threads, self._read, key)
        if not content_type.startswith("image/") or "svg" in content_type.lower():
            raise web.HTTPNotFound(text="that object is not a picture")
        lasting = "private, max-age=86400, immutable"
        return web.Response(
            body=body, headers={"Content-Type": content_type, "Cache-Control": lasting}
        )

    def _read(self, key: str) -> tuple[bytes, str]:
        store = self._config.object_store
        assert store and self._client
        with s3_client.translated(store):
            try:
                with self._client.get_object(store.bucket, key) as response:
                    body = response.read(self._config.limits.picture_bytes)
                    return body, response.headers.get("Content-Type", "")
            except S3Error as error:
                if error.code == "NoSuchKey":
                    raise web.HTTPNotFound(text="there is no such picture") from None
                raise
