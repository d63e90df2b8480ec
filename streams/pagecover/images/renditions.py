"""`featuredImage.storages`: which scaled copies are needed, and where each one goes."""

import base64
import hashlib
import os
from pathlib import Path
from typing import NamedTuple

import orjson

from pagecover.config import Config
from pagecover.config.image import ImageSettings
from pagecover.events.outcomes import Rendition
from pagecover.images.model import RenderSpec, RenditionSpec, Scaled
from pagecover.record import ImageState, StoredImage, digest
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
    store_id: str | None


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


def render_spec(config: Config) -> RenderSpec:
    settings = config.featured_image
    return RenderSpec(
        min_size=settings.min_dimensions or (1, 1),
        max_pixels=config.limits.picture_pixels,
        boxes=needed_boxes(settings),
        refuse_blank=settings.strategy == "best",  # the others go by size alone
        placeholder=settings.placeholder,
        svg=settings.strategy == "best",  # the others could not tell a drawing from a logo
    )


class Storages:
    """`destination` is needed for `OBJECT` and `DISK` alone."""

    def __init__(self, config: Config, destination: Destination | None) -> None:
        self._settings = settings = config.featured_image
        self._destination = destination
        self._box, self._renditions = scale_box(settings), rendition_boxes(settings)
        self._disk = directory = None
        if destination and "DISK" in settings.storages:
            directory = settings.storage_disk_dir or destination.work_dir / "featuredImages"
            self._disk = Disk(directory, settings.storage_disk_structure, settings.image_format)
        # A hash of what is made of a picture. Where readers find the objects is no part of it.
        self.key = _rendition_key(settings, directory)

    async def store(
        self, copies: dict[RenditionSpec, Scaled], url: str, page_url: str, again: bool = False
    ) -> Stored:
        """With `again`, even an object that was just uploaded is uploaded."""
        settings, fields = self._settings, {}
        if "URL" in settings.storages:
            fields[settings.storage_url_field] = url
        if "INLINE" in settings.storages:
            text = base64.b64encode(copies[self._box].data).decode()
            fields[settings.storage_inline_field] = f"data:{self._box.content_type};base64,{text}"
        if self._disk:
            path = await self._disk.write(copies[self._box].data, url, page_url)
            fields[settings.storage_disk_field] = str(path)
        # Before the uploads: if the store is replaced meanwhile, they are then looked for.
        store_id = await self.store_id() if self._renditions else None
        named = self._renditions.items()
        renditions = [await self._put(name, box, copies[box], again) for name, box in named]
        return Stored(tuple(renditions), fields, store_id)

    async def existing(self, stored: StoredImage, ask: bool = False) -> StoredImage | None:
        """The picture, if its files are all there.

        A store with the identity that they were last seen in is trusted, unless we are to `ask`.
        """
        path = stored.fields.get(self._settings.storage_disk_field) if self._disk else None
        if path and not os.path.isfile(path):  # noqa: ASYNC240, PTH113 - quicker than a thread
            return None
        if not (stored.image.renditions and self._destination):
            return stored
        store_id = await self.store_id()
        if ask or not store_id or store_id != stored.store_id:
            for rendition in stored.image.renditions:
                if not await self._destination.objects.has(rendition.key):
                    return None
        same = store_id == stored.store_id
        return stored if same else stored.model_copy(update={"store_id": store_id})

    def just_seen(self, stored: StoredImage) -> bool:
        keys = (rendition.key for rendition in stored.image.renditions)
        return not self._destination or all(map(self._destination.objects.just_seen, keys))

    def located(self, state: ImageState) -> ImageState:
        """With each rendition's URL as readers must ask for it today."""
        if not (self._destination and (stored := state.stored)):
            return state
        url, old = self._destination.objects.url, stored.image.renditions
        if all(rendition.url == url(rendition.key) for rendition in old):
            return state
        new = tuple(each.model_copy(update={"url": url(each.key)}) for each in old)
        image = stored.image.model_copy(update={"renditions": new})
        return state.model_copy(update={"stored": stored.model_copy(update={"image": image})})

    async def store_id(self) -> str | None:
        assert self._destination
        return await self._destination.objects.identity(self._destination.prefix)

    async def _put(self, name: str, box: RenditionSpec, copy: Scaled, again: bool) -> Rendition:
        assert self._destination
        key = f"{self._destination.prefix}/{hashlib.sha256(copy.data).hexdigest()}.{box.format}"
        await self._destination.objects.put(key, copy.data, box.content_type, again)
        return Rendition(
            name=name,
            key=key,
            url=self._destination.objects.url(key),
            width=copy.width,
            height=copy.height,
            content_type=box.content_type,
            bytes=len(copy.data),
        )


def _rendition_key(settings: ImageSettings, directory: Path | None) -> str:
    """Of listed values, never a whole model, so that a new setting does not move it."""

    def listed(box: RenditionSpec) -> tuple[object, ...]:
        return box.size, box.format, box.fit, box.enlarge, box.quality, box.resampling

    scaled = listed(scale_box(settings))
    disk = (
        settings.storage_disk_field,
        str(directory and directory.resolve()),
        settings.storage_disk_structure,
    )
    by_storage = {
        "URL": settings.storage_url_field,
        "INLINE": (settings.storage_inline_field, scaled),
        "DISK": (disk, scaled),
        "OBJECT": {name: listed(box) for name, box in rendition_boxes(settings).items()},
    }
    made = [by_storage[storage] for storage in sorted(settings.storages)]
    refuses_blank = settings.strategy == "best"
    return digest(orjson.dumps([made, settings.placeholder, refuses_blank], default=tuple))
