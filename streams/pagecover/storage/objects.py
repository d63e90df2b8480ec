"""What the pipeline needs of an object store, and one that is a directory."""

import asyncio
import re
import secrets
from pathlib import Path
from typing import Protocol

from pagecover.errors import BadEvent, Unavailable

# `prune` can put a deleted object back for at least this long. A worker that takes longer to name
# an object looks for it again.
CONFIRM_SECONDS = 5
_SMALL_BYTES = 2**17  # writing this much costs the event loop less than handing it to a thread


class ObjectStore(Protocol):
    @property
    def down(self) -> bool:
        """Requests are failing, and are being tried again."""

    @property
    def stalled(self) -> bool:
        """It is down, or a request has had no answer for seconds, long before that times out."""

    def url(self, key: str) -> str: ...

    async def put(self, key: str, data: bytes, content_type: str, again: bool = False) -> None:
        """It may skip an upload that it made a short while ago, unless `again`."""

    def just_seen(self, key: str) -> bool:
        """We began to upload it, or to look and found it, less than `CONFIRM_SECONDS` ago."""

    async def has(self, key: str) -> bool:
        """Asks the store itself. After a False, the next `put` of that key is not skipped."""

    async def identity(self, prefix: str) -> str | None:
        """An id that changes when the store is emptied or replaced, at most a second old.

        None when the store has no such id: ask `has` for each key.
        """

    async def body(self, reference: str, max_bytes: int) -> bytes:
        """What a `body_ref` names. Raises `BadEvent` when the fault is the event's."""


class FolderStore:
    """Stands in when no `objectStore` is set."""

    down = stalled = False

    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._url = self._folder.as_uri()

    def url(self, key: str) -> str:
        return f"{self._url}/{key}"

    async def put(self, key: str, data: bytes, content_type: str, again: bool = False) -> None:
        try:
            if len(data) < _SMALL_BYTES:
                write_atomically(self._folder / key, data)
            else:
                await asyncio.to_thread(write_atomically, self._folder / key, data)
        except OSError as error:
            raise Unavailable(f"cannot write to {self._folder}: {error.strerror}") from None

    def just_seen(self, key: str) -> bool:
        return False

    async def read(self, key: str) -> bytes | None:
        try:
            return await asyncio.to_thread((self._folder / key).read_bytes)
        except FileNotFoundError:
            return None
        except OSError as error:
            raise Unavailable(f"cannot read {self._folder}: {error.strerror}") from None

    async def has(self, key: str) -> bool:
        return (self._folder / key).is_file()

    async def identity(self, prefix: str) -> None:
        return None

    async def body(self, reference: str, max_bytes: int) -> bytes:
        raise BadEvent("body_ref: no objectStore is configured")


def is_image_name(name: str) -> bool:
    """Is this what follows the prefix in a rendition's key?"""
    return bool(re.fullmatch(r"[0-9a-f]{64}\.\w+", name))


def write_atomically(path: Path, data: bytes) -> None:
    """A reader sees the whole file or none of it."""
    partial = path.with_name(f".{secrets.token_hex(8)}.partial")
    if not path.parent.is_dir():
        path.parent.mkdir(parents=True, exist_ok=True)
    try:
        partial.write_bytes(data)
        partial.replace(path)
    except OSError:
        partial.unlink(missing_ok=True)
        raise
