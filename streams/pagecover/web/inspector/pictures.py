"""Shows stored pictures through the worker, so the bucket can be private."""

from typing import NamedTuple

from aiohttp import web

from pagecover.events.outcomes import Image, Rendition
from pagecover.images.model import RenditionSpec
from pagecover.pipeline import Pipeline
from pagecover.storage.objects import FolderStore
from pagecover.storage.s3 import S3Store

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


def routes(pipeline: Pipeline, store: S3Store | None) -> list[web.RouteDef]:
    """Without a `store`, the objects are files in the work directory."""

    async def get(request: web.Request) -> web.Response:
        key = f"{pipeline.prefix}/{request.match_info['name']}"
        data, content_type = None, ""
        if isinstance(pipeline.objects, FolderStore):
            data = await pipeline.objects.read(key)
            content_type = RenditionSpec(None, key.rpartition(".")[2]).content_type
        elif store and (found := await store.read(key, pipeline.config.limits.picture_bytes)):
            data, content_type = found.data, found.content_type
        if data is None:
            raise web.HTTPNotFound(text="there is no such picture")
        if not content_type.startswith("image/") or "svg" in content_type.lower():
            raise web.HTTPNotFound(text="that object is not a picture")
        lasting = "private, max-age=86400, immutable"
        return web.Response(
            body=data, headers={"Content-Type": content_type, "Cache-Control": lasting}
        )

    return [web.get(f"/pictures/{_NAME}", get)]
