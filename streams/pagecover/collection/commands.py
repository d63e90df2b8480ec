"""`export`, `refresh`, `forget` and `pin`, on either kind of collection."""

import logging
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pagecover import times, urls
from pagecover.collection.model import Action, PageCollection
from pagecover.config import Config
from pagecover.events.outcomes import Document, Outcome
from pagecover.pipeline import actions, result
from pagecover.record import Record
from pagecover.record.filter import Filter
from pagecover.recrawl.gate import Gate
from pagecover.recrawl.revisit import revisit

# Taking many rows through each step in turn is much faster than one row through all.
_BATCH = 30

log = logging.getLogger(__name__)


@dataclass
class Counts:
    records: int = 0  # that have been read
    documents: Counter[str] = field(default_factory=Counter)  # by change
    unchanged: int = 0
    refused: int = 0
    left_out: Counter[str] = field(default_factory=Counter)
    deleted: int = 0  # objects and files


@dataclass
class Commands:
    """They are about the `urls` that `wanted` admits, or all that it admits if there are none."""

    config: Config
    collection: PageCollection
    urls: Sequence[str]
    wanted: Filter
    write: Callable[[bytes], Awaitable[None]]
    counts: Counts

    async def export(self, only_due: bool) -> None:
        gate, now_ms = Gate(self.config.recrawl), times.now_ms()
        batch: list[tuple[Record, str]] = []
        async for page_id, record in self._records():
            due_ms = revisit(gate, record).due_ms if only_due else 0
            if record.is_live and due_ms is not None and due_ms <= now_ms:
                batch.append((record, page_id))
            if len(batch) >= _BATCH:
                await self._print([result.document(*each) for each in batch])
                batch = []
        if batch:
            await self._print([result.document(*each) for each in batch])

    async def act(self, action: str, **fields: object) -> None:
        async def events() -> AsyncIterator[Action]:
            if self.urls and self.wanted == Filter():  # their owners know more than we could
                for url in self.urls:
                    yield {"url": url, "action": action, **fields}
            else:
                async for _, record in self._records():
                    if record.is_live:
                        yield {"url": record.url, "action": action, **fields}

        await self.collection.apply(events(), self._report)

    async def forget(self, block: bool) -> None:
        action, keys, files = "block" if block else "forget", set[str](), set[str]()
        unknown: list[str] | None = [] if block else None

        async def events() -> AsyncIterator[Action]:
            async for _, record in self._records(unknown):
                keys.update(record.object_keys)
                files.update(self._files(record))
                yield {"url": record.url, "action": action}
            for url in unknown or ():  # to be kept out from the start
                yield {"url": url, "action": action}

        await self.collection.apply(events(), self._report)
        self.counts.deleted += await self.collection.erase(keys)
        if files:
            async for _, record in self.collection.records():
                files.difference_update(self._files(record))
            self.counts.deleted += _delete(files)

    async def _records(self, unknown: list[str] | None = None) -> AsyncIterator[tuple[str, Record]]:
        """URLs that have no record are refused, or else added to `unknown`."""
        asked = {urls.page_id(url): url for url in self.urls}
        async for page_id, record in self.collection.records(set(asked) if asked else None):
            self.counts.records += 1
            if not record.forgotten and (url := asked.pop(page_id, None)) and not record.url:
                record = record.model_copy(update={"url": url})  # a row of format 1
            if self.wanted.admits(record, self.counts.left_out):
                yield page_id, record
        for url in asked.values():
            if unknown is None:
                self._refuse(url, actions.UNKNOWN.rule)
            else:
                unknown.append(url)

    async def _report(self, outcome: Outcome) -> None:
        if isinstance(outcome, Document):
            await self._print([outcome])
        elif outcome.rule == actions.UNCHANGED.rule:
            self.counts.unchanged += 1
        else:
            self._refuse(outcome.url, outcome.rule)

    async def _print(self, documents: Sequence[Document]) -> None:
        await self.write(b"\n".join(document.to_json() for document in documents))
        self.counts.documents.update(document.change for document in documents)

    def _refuse(self, url: str, cause: str) -> None:
        log.error("%s: %s", url, cause)
        self.counts.refused += 1

    def _files(self, record: Record) -> list[str]:
        stored, name = record.image.stored, self.config.featured_image.storage_disk_field
        return [stored.fields[name]] if stored and name in stored.fields else []


def _delete(files: set[str]) -> int:
    found = [path for path in map(Path, files) if path.is_file()]
    for path in found:
        path.unlink()
    return len(found)
