"""Checkpoints in the bucket, at `<appId>/checkpoints/<partition>`."""

import itertools

from minio.error import S3Error
from pydantic import ValidationError

from pagecover.errors import Unavailable
from pagecover.history.checkpoint import Checkpoint
from pagecover.storage.objects import is_image_name
from pagecover.storage.s3 import S3Store
from pagecover.storage.s3_client import Content, put_small, read_object

FOLDER = "checkpoints"
_ACCEPTED = "loss-accepted"
_MOST_BYTES = 4096
_LISTED = 1000


class CheckpointStore:
    def __init__(self, store: S3Store, app_id: str) -> None:
        self._store, self._prefix = store, f"{app_id}/"

    async def get(self, partition: int) -> Checkpoint | None:
        found = await self._read(str(partition))
        try:
            return Checkpoint.model_validate_json(found.data) if found else None
        except ValidationError:
            key = self._key(str(partition))
            raise Unavailable(f"the object {key} cannot be read as a checkpoint") from None

    async def put(self, partition: int, checkpoint: Checkpoint, *, replace: bool) -> None:
        await self._write(str(partition), checkpoint.model_dump_json().encode(), replace=replace)

    async def loss_was_accepted(self) -> bool:
        return bool(await self._read(_ACCEPTED))

    async def note_accepted_loss(self) -> None:
        await self._write(_ACCEPTED, b"yes", replace=True)

    async def has_images(self) -> bool:
        """False too if we may not list them."""

        def request() -> bool:
            listing = self._store.client.list_objects(self._store.bucket, self._prefix)
            try:
                keys = [found.object_name or "" for found in itertools.islice(listing, _LISTED)]
            except S3Error as error:
                if error.code not in ("AccessDenied", "NoSuchBucket"):
                    raise
                return False
            return any(is_image_name(key.removeprefix(self._prefix)) for key in keys)

        return await self._store.call(request)

    async def _read(self, name: str) -> Content | None:
        store, key = self._store, self._key(name)
        return await store.call(lambda: read_object(store.client, store.bucket, key, _MOST_BYTES))

    async def _write(self, name: str, data: bytes, *, replace: bool) -> None:
        store, key = self._store, self._key(name)
        await store.write(lambda: put_small(store.client, store.bucket, key, data, replace=replace))

    def _key(self, name: str) -> str:
        return f"{self._prefix}{FOLDER}/{name}"
