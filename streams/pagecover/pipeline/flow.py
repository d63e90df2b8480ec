"""The steps of the pipeline, in order."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Self

from pagecover import metrics
from pagecover.config import Config
from pagecover.events.outcomes import Document, SkipReason
from pagecover.events.page import PageEvent
from pagecover.images.renditions import Destination
from pagecover.pipeline import content, result
from pagecover.pipeline.enricher import Enricher, Pending
from pagecover.pipeline.resources import Resources
from pagecover.pipeline.result import Result
from pagecover.record import Record, digest
from pagecover.recrawl.gate import Gate
from pagecover.storage.objects import FolderStore, ObjectStore

_GONE = (404, 410)
_NOT_MODIFIED = 304
# A host bounds the bytes of events, and cannot see those that a `body_ref` will bring.
_REFERENCED_AT_ONCE = 8


def settings_hash(config: Config, destination: Destination) -> str:
    """Of all that a remembered picture depends on, where it is stored included."""
    image = config.featured_image
    folder = str(destination.work_dir.resolve()) if "DISK" in image.storages else None
    objects = destination.objects.url(destination.prefix) if "OBJECT" in image.storages else None
    return digest(image.model_dump_json(exclude={"image_cache_size"}), folder, objects)


class Pipeline:
    """It knows nothing of Kafka or the table. Its host hands it one event of a URL at a time."""

    def __init__(self, config: Config, resources: Resources, destination: Destination) -> None:
        self.gate = Gate(config.recrawl)
        self.resources = resources
        self.settings_hash = settings_hash(config, destination)
        self._config, self._objects = config, destination.objects
        self._enricher = Enricher(config, resources, self.settings_hash)
        self._referenced = asyncio.Semaphore(_REFERENCED_AT_ONCE)

    @classmethod
    @contextlib.asynccontextmanager
    async def open(
        cls, config: Config, work_dir: Path, *, prefix: str, patient: bool = False
    ) -> AsyncIterator[Self]:
        """`prefix` starts each object's key. A patient pipeline waits out the store's outages."""
        async with contextlib.AsyncExitStack() as opened:
            objects: ObjectStore = FolderStore(work_dir / "objects")
            if config.object_store:
                from pagecover.storage.s3 import S3Store  # slow to import, and often not needed

                store = S3Store.open(config.object_store, patient=patient)
                objects = await opened.enter_async_context(store)
            destination = Destination(work_dir, objects, prefix)
            yield cls(
                config,
                await opened.enter_async_context(Resources.open(config, destination)),
                destination,
            )

    @property
    def store_down(self) -> bool:
        return self._objects.down

    async def process(
        self,
        page: PageEvent,
        last: Record | None,
        *,
        on_read: Callable[[], None] = lambda: None,
        repeat: bool = False,
    ) -> Result:
        """Any binaries are stored when this returns.

        It takes the body out of `page` and then calls `on_read`, before any download. Only
        before that can it raise `BadEvent`. With `repeat`, a duplicate gets its document again.
        """
        async with self._referenced if page.body_ref else contextlib.nullcontext():
            admitted = await self._admit(page, last, repeat)
        page.body = page.body_base64 = None
        page.headers.clear()
        on_read()
        if isinstance(admitted, Pending):
            record = await self._enricher.finish(page, admitted, last)
            admitted = self._document(page, self._paced(page, record, last))
        _count(admitted)
        return admitted

    async def _admit(self, page: PageEvent, last: Record | None, repeat: bool) -> Result | Pending:
        """Hold the page back, or read it."""
        if last and page.fetched_ms < last.fetched_ms:
            return self._skip(page, last, "stale", "older than the last visit")
        if not (200 <= page.status < 300 or (last and page.status in (*_GONE, _NOT_MODIFIED))):
            return self._skip(page, last, "fetch-failed", f"status {page.status}")
        if not page.body_ref and self._lacks_body(page, page.body or page.body_base64, last):
            return self._skip(page, last, "fetch-failed", "no body")
        body, due = None, page.force or page.status in _GONE
        if last and page.fetched_ms == last.fetched_ms and not page.force:
            body = await content.load(page, self._objects, self._config)
            if body.hash == last.event_hash:
                if not repeat:
                    return self._skip(page, last, "duplicate", "same time and bytes")
                settled = last.choice_hash or last.image_status == "not-html"
                if settled and last.settings_hash == self.settings_hash:
                    return self._document(page, last)._replace(record=None)
                due = True
        if not due:
            kind = _gated_type(page, last)
            decision = self.gate.decide(page.url, kind, page.sitemap, last, page.fetched_ms)
            if not decision.due:
                skip = result.skip(page, "not-due", decision.rule, decision.next_due_ms)
                return Result(skip, None)
        body = body or await content.load(page, self._objects, self._config)
        if page.body_ref and self._lacks_body(page, body.body, last):
            return self._skip(page, last, "fetch-failed", "no body")
        return await self._enricher.read(page, body, last)

    def _lacks_body(self, page: PageEvent, body: bytes | None, last: Record | None) -> bool:
        """Reading such a page would replace a good record with an empty one."""
        if page.status >= 300 or (body and not body.isspace()):
            return False
        if not page.media_type:
            return last is not None and last.image_status != "not-html"
        # A pattern that admits every type says nothing of which are HTML.
        admits = self._config.featured_image.admits
        return page.media_type in content.HTML_TYPES or (admits(page.media_type) and not admits(""))

    def _paced(self, page: PageEvent, record: Record, last: Record | None) -> Record:
        if last and (record.fetched_ms, record.event_hash) == (last.fetched_ms, last.event_hash):
            # The same visit, built again.
            change = record.change if page.force else last.change
            return record.model_copy(update={"pace": last.pace, "change": change})
        kind, changed = record.content_type or "", record.change != "unchanged"
        pace = self.gate.learn(page.url, kind, last, page.fetched_ms, changed)
        return record.model_copy(update={"pace": pace})

    def _next_due_ms(self, page: PageEvent, record: Record | None) -> int | None:
        if not record:
            return page.fetched_ms
        kind = record.content_type or ""
        return self.gate.decide(page.url, kind, page.sitemap, record, record.fetched_ms).next_due_ms

    def _document(self, page: PageEvent, record: Record) -> Result:
        return Result(result.document(page, record, self._next_due_ms(page, record)), record)

    def _skip(self, page: PageEvent, last: Record | None, reason: SkipReason, rule: str) -> Result:
        return Result(result.skip(page, reason, rule, self._next_due_ms(page, last)), None)


def _gated_type(page: PageEvent, last: Record | None) -> str:
    return (last.content_type or "") if last and page.status == _NOT_MODIFIED else page.media_type


def _count(done: Result) -> None:
    if isinstance(outcome := done.outcome, Document):
        metrics.OUTCOMES.labels("document", outcome.change).inc()
        metrics.PICTURES.labels(outcome.image_status).inc()
    else:
        metrics.OUTCOMES.labels("skip", outcome.reason).inc()
