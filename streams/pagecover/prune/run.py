"""Pairs what is remembered with where its objects are."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from pagecover.config import Config
from pagecover.errors import ConfigError
from pagecover.prune import bodies, records
from pagecover.prune.stores import Bucket, Folder, Listed, PrunableStore
from pagecover.prune.sweep import Fate, Sweep
from pagecover.storage.s3 import S3Store


@dataclass(frozen=True)
class Prune:
    config: Config
    grace_seconds: float
    delete: bool
    report: Callable[[Fate, Listed], None]
    on_rows: Callable[[int], None]

    async def for_workers(self, accept_loss: bool) -> None:
        if not (settings := self.config.object_store):
            raise ConfigError("objectStore: prune needs it, or the --work-dir of enrich")
        loss: records.Loss = "refuse"
        if accept_loss:
            loss = "accept" if self.delete else "overlook"
        async with (
            S3Store.open(settings, patient=False, create=False) as store,
            records.of_workers(self.config, store, self.grace_seconds, loss) as remembered,
        ):
            await self._sweep(remembered, Bucket(store))
            await bodies.expire(self.config, store, self.report, delete=self.delete)

    async def for_enrich(self, work_dir: Path) -> None:
        async with records.of_enrich(work_dir) as remembered:
            if settings := self.config.object_store:
                async with S3Store.open(settings, patient=False, create=False) as store:
                    await self._sweep(remembered, Bucket(store))
            else:
                await self._sweep(remembered, Folder(work_dir / "objects"))

    async def _sweep(self, remembered: records.RecordSource, store: PrunableStore) -> None:
        sweep = Sweep(remembered, store, self.grace_seconds, self.report, self.on_rows)
        await sweep.run(delete=self.delete)
