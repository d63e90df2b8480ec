"""The sweep, and why it is safe beside running workers.

A worker names an object in one of three ways:

it keeps its page's last picture    the page's row names it all along
it uploaded it a short while ago    the object is younger than half the grace period
it uploads it again now             the age is read again just before the delete

S3 cannot check and delete in one step, so that upload can still fall between the two. Each deleted
object is therefore held until such a page's row would have arrived, and put back if one does.

A page may be slower than any such time. Its worker then looks for the objects once Kafka has acked
the row, and makes them again. So either we see the row, or the worker sees the delete.
"""

import asyncio
import tempfile
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pagecover.errors import ConfigError
from pagecover.history.store import FOLDER
from pagecover.images.loader import KEEP_SECONDS
from pagecover.prune.index import Index
from pagecover.prune.records import RecordSource
from pagecover.prune.stores import Copy, Listed, PrunableStore
from pagecover.storage import marker
from pagecover.storage.objects import is_image_name
from pagecover.storage.s3 import RECENT_SECONDS

# Twice the time for which a worker hands out an object without touching it, and that time again
# for a page that is slow to finish.
LEAST_GRACE_SECONDS = 3 * (RECENT_SECONDS + KEEP_SECONDS)
_AT_ONCE = 16

Fate = Literal["in use", "too young", "not ours", "unused", "put back"]


@dataclass
class Sweep:
    records: RecordSource
    store: PrunableStore
    grace_seconds: float
    # Told of each object. One that was `unused` is told again if it is `put back`.
    report: Callable[[Fate, Listed], None]
    on_rows: Callable[[int], None] = lambda _: None

    async def run(self, *, delete: bool) -> None:
        with Index.open() as self._index, tempfile.TemporaryDirectory() as spool:
            self._spool = Path(spool)
            self._held = deque[tuple[float, Listed, str]]()
            await self._catch_up()
            # While we read, compaction may have dropped rows whose successors lay past our end.
            await self._catch_up()
            try:
                async for page in self.store.pages(f"{self.records.prefix}/"):
                    await self._sort(page, delete)
                if self._held:
                    await asyncio.sleep(self.records.lag_seconds)
            finally:
                if self._held:
                    await self._review()

    async def _sort(self, page: list[Listed], delete: bool) -> None:
        own = marker.key(self.records.prefix), f"{self.records.prefix}/{FOLDER}/"
        page = [listed for listed in page if not listed.key.startswith(own)]
        if page and not self._index.rows:
            raise ConfigError(f"{self.records.name} remembers no URL, so every object would go")
        if delete and any(self._fate(listed) == "unused" for listed in page):
            await self._review()
        fates = [(self._fate(listed), listed) for listed in page]
        doomed = (listed for fate, listed in fates if fate == "unused")
        for fate, listed in fates:
            if fate != "unused" or not delete:
                self.report(fate, listed)

        async def take_turns() -> None:
            for listed in doomed:
                await self._delete(listed)

        if delete:
            turns = (take_turns() for _ in range(_AT_ONCE))
            for failure in filter(None, await asyncio.gather(*turns, return_exceptions=True)):
                raise failure

    def _fate(self, listed: Listed) -> Fate:
        name = listed.key.removeprefix(f"{self.records.prefix}/")
        if not is_image_name(name):
            return "not ours"
        if listed.key in self._index:
            return "in use"
        return "too young" if listed.age_seconds < self.grace_seconds else "unused"

    async def _delete(self, listed: Listed) -> None:
        copy = await self.store.take(listed.key, self.grace_seconds)
        if copy:
            self._file(listed).write_bytes(copy.data)
            self._held.append((time.monotonic(), listed, copy.content_type))
        self.report("unused" if copy else "too young", listed)

    async def _review(self) -> None:
        """Put back what has come to be named, and let go of what was held long enough."""
        released = time.monotonic() - self.records.lag_seconds
        await self._catch_up()
        for _ in range(len(self._held)):
            since, listed, content_type = held = self._held.popleft()
            if listed.key in self._index:
                copy = Copy(self._file(listed).read_bytes(), content_type)
                await self.store.put_back(listed.key, copy)
                self.report("put back", listed)
            elif since > released:
                self._held.append(held)
                continue
            self._file(listed).unlink()

    async def _catch_up(self) -> None:
        async for rows in self.records.unread():
            self._index.add(rows)
            self.on_rows(len(rows))
        self._index.update()

    def _file(self, listed: Listed) -> Path:
        return self._spool / listed.key.rpartition("/")[2]
