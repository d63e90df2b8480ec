"""`featuredImage.storages`: which scaled copies are needed, and where each one goes."""

import base64
import hashlib
from pathlib import Path
from typing import NamedTuple

from pagecover.config.image import ImageSettings
from pagecover.events.outcomes import Rendition
from pagecover.images.model import RenditionSpec, Scaled
from pagecover.storage.disk import Disk
from pagecover.storage.objects import ObjectStore


class Destination(NamedTuple):
    """Where files go. `prefix` starts the key of every object, and is one application's alone."""

    work_dir: Path
    objects: ObjectStore
    prefix: str


class Stored(NamedTuple):
    renditions: tuple[Rendition, ...]
    fields: dict[str, str]  # for the document's metadata


def scale_box(settings: ImageSettings) -> RenditionSpec:
    """The one copy that Norconex's options describe."""
    return RenditionSpec(
        settings.scale_dimensions,
        settings.image_format,
        "stretch" if settings.scale_stretch else "inside",
        enlarge=True,
        resampling=settings.scale_quality,
    )


def rendition_boxes(settings: ImageSettings) -> dict[str, RenditionSpec]:
    if "OBJECT" not in settings.storages:
        return {}
    named = {
        r.name: RenditionSpec(r.size, r.format, r.fit, r.enlarge, r.quality)
        for r in settings.renditions
    }
    return named or {"thumbnail": scale_box(settings)}


def needed_boxes(settings: ImageSettings) -> tuple[RenditionSpec, ...]:
    scaled = [scale_box(settings)] if {"INLINE", "DISK"} & set(settings.storages) else []
    return tuple(dict.fromkeys([*scaled, *rendition_boxes(settings).values()]))


class Storages:
    """`destination` is needed for `OBJECT` and `DISK` alone."""

    def __init__(self, settings: ImageSettings, destination: Destination | None) -> None:
        self._settings, self._destination = settings, destination
        self._box, self._renditions = scale_box(settings), rendition_boxes(settings)
        self._disk = None
        if destination and "DISK" in settings.storages:
            directory = settings.storage_disk_dir or destination.work_dir / "featuredImages"
            self._disk = Disk(directory, settings.storage_disk_structure, settings.image_format)

    async def store(self, copies: dict[RenditionSpec, Scaled], url: str, page_url: str) -> Stored:
        settings, fields = self._settings, {}
        if "URL" in settings.storages:
            fields[settings.storage_url_field] = url
        if "INLINE" in settings.storages:
            text = base64.b64encode(copies[self._box].data).decode()
            fields[settings.storage_inline_field] = f"data:{self._box.content_type};base64,{text}"
        if self._disk:
            path = await self._disk.write(copies[self._box].data, url, page_url)
            fields[settings.storage_disk_field] = str(path)
        named = self._renditions.items()
        return Stored(
            tuple([await self._put(name, box, copies[box]) for name, box in named]), fields
        )

    async def _put(self, name: str, box: RenditionSpec, copy: Scaled) -> Rendition:
        assert self._destination
        key = f"{self._destination.prefix}/{hashlib.sha256(copy.data).hexdigest()}.{box.format}"
        await self._destination.objects.put(key, copy.data, box.content_type)
        return Rendition(
            name=name,
            key=key,
            url=self._destination.objects.url(key),
            width=copy.width,
            height=copy.height,
            content_type=box.content_type,
            bytes=len(copy.data),
        )
