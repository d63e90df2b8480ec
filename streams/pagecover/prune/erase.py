"""Deletes given objects at once, unless a page names them. It is a sweep of just those."""

import math
from collections.abc import AsyncIterator, Collection
from dataclasses import dataclass
from pathlib import Path

from pagecover.config import Config
from pagecover.prune import records
from pagecover.prune.records import RecordSource
from pagecover.prune.stores import Bucket, Copy, Folder, Listed, PrunableStore
from pagecover.prune.sweep import Fate, Sweep
from pagecover.storage.objects import CONFIRM_SECONDS
from pagecover.storage.s3 import S3Store


async def for_workers(config: Config, keys: Collection[str]) -> int:
    if not config.object_store:
        return 0
    async with (
        S3Store.open(config.object_store, patient=False, create=False) as store,
        records.of_workers(config, store, grace_seconds=0) as source,
    ):
        # Workers that can forget a page also look for their objects again when they are slow.
        return await _sweep(source._replace(lag_seconds=CONFIRM_SECONDS), Bucket(store), keys)


async def in_work_dir(
    config: Config, work_dir: Path, source: RecordSource, keys: Collection[str]
) -> int:
    if not config.object_store:
        return await _sweep(source, Folder(work_dir / "objects"), keys)
    async with S3Store.open(config.object_store, patient=False, create=False) as store:
        return await _sweep(source, Bucket(store), keys)


async def _sweep(source: RecordSource, store: PrunableStore, keys: Collection[str]) -> int:
    fates: list[Fate] = []
    sweep = Sweep(source, _Only(store, keys), -math.inf, lambda fate, _: fates.append(fate))
    await sweep.run(delete=True)
    return fates.count("unused") - fates.count("put back")


@dataclass
class _Only:
    store: PrunableStore
    keys: Collection[str]

    async def pages(self, prefix: str) -> AsyncIterator[list[Listed]]:
        yield [Listed(key, 0, math.inf) for key in self.keys]

    async def take(self, key: str, least_age_seconds: float) -> Copy | None:
        return await self.store.take(key, least_age_seconds)

    async def put_back(self, key: str, copy: Copy) -> None:
        await self.store.put_back(key, copy)
