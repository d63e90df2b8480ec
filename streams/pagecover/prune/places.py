"""Pairs what is remembered with where its objects are."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from pagecover.config import Config
from pagecover.errors import ConfigError
from pagecover.prune import records
from pagecover.prune.stores import Bucket, Folder, PrunableStore
from pagecover.storage.s3 import S3Store


@asynccontextmanager
async def opened(
    config: Config, work_dir: Path | None, grace_seconds: float
) -> AsyncIterator[tuple[records.RecordSource, PrunableStore]]:
    """The workers', or those of one `enrich` work directory."""
    if not (work_dir or config.object_store):
        raise ConfigError("objectStore: prune needs it, or the --work-dir of enrich")
    source = records.of_enrich(work_dir) if work_dir else records.of_workers(config, grace_seconds)
    async with source as remembered:
        if config.object_store:
            async with S3Store.open(config.object_store, patient=False, create=False) as store:
                yield remembered, Bucket(store)
        elif work_dir:
            yield remembered, Folder(work_dir / "objects")
