"""Gets the document of a URL that this worker owns, fetching the page if it is due."""

import asyncio
from collections import Counter
from collections.abc import Hashable
from typing import NamedTuple

import structlog

from pagecover import times, urls
from pagecover.budget import Budget
from pagecover.config.limits import MIB
from pagecover.errors import BadEvent, PagecoverError, Unavailable
from pagecover.events.outcomes import Document, Skip
from pagecover.events.page import PageEvent
from pagecover.fetch.client import Conditions
from pagecover.fetch.errors import FetchError
from pagecover.fetch.pages import conditions_for, fetch_page
from pagecover.pipeline import result
from pagecover.record import Record, Validators
from pagecover.recrawl.revisit import revisit
from pagecover.web.preview_errors import PreviewError
from pagecover.web.view import WorkerView

_HOST_SHARE = 4  # one host gets a quarter of the places, so that a slow one leaves room
_DRAIN_SECONDS = 5
_CALLERS_FIELDS = ("sitemap", "query", "force", "metadata")

log = structlog.get_logger(__name__)


class Found(NamedTuple):
    document: Document
    is_new: bool


Answer = Found | PreviewError


class Previewer:
    def __init__(self, view: WorkerView) -> None:
        self._view, self._settings = view, view.config.web
        self._jobs: dict[Hashable, asyncio.Task[Answer]] = {}
        self._places = Budget(self._settings.previews_at_once)
        self._hosts = Counter[str]()
        self._unread = Budget(view.config.limits.bytes_in_flight)
        self._closing = False

    async def close(self) -> None:
        """Let the jobs finish, if they can and are quick."""
        self._closing = True
        if self._jobs and self._view.ready():
            await asyncio.wait(self._jobs.values(), timeout=_DRAIN_SECONDS)
        jobs = list(self._jobs.values())
        for job in jobs:
            job.cancel()
        await asyncio.gather(*jobs, return_exceptions=True)

    async def answer(self, event: PageEvent, call_hash: str) -> Answer:
        """Calls share a fetch of their URL, or the work on one event. Raises `Unavailable`."""
        last = self._view.record(event.url)
        if last and last.blocked:
            return PreviewError.blocked()
        if event.is_fetch:
            answer = await self._shared(call_hash, event, None)
        else:
            answer = await self._of_url(event, last)
        if isinstance(answer, PreviewError) and answer.code not in ("blocked", "forgotten"):
            # Read again, since the URL may have been forgotten meanwhile.
            known = _document(self._view.record(event.url), event.url)
            return answer.model_copy(update={"document": known})
        return answer

    async def _of_url(self, asked: PageEvent, last: Record | None) -> Answer:
        pipeline, now_ms, due = self._view.pipeline, times.now_ms(), True
        if last:  # what a crawler said of the URL stays, unless the caller says otherwise
            asked.query = asked.query or last.visit.query
            asked.metadata = asked.metadata or last.visit.metadata
            if last.is_live and not asked.sitemap:
                due_ms, asked.sitemap = revisit(pipeline.gate, last)
                due = due_ms is not None and due_ms <= now_ms
        advice = pipeline.advise(asked.url, asked.sitemap, last, now_ms)
        if not (asked.force or (due and advice.due)) and (known := _document(last, asked.url)):
            return Found(known, is_new=False)
        validators = Validators() if asked.force else advice.validators
        conditions = conditions_for(asked.url, advice.final_url, validators)
        return await self._shared((asked.id, asked.force), asked, conditions)

    async def _shared(
        self, key: Hashable, event: PageEvent, conditions: Conditions | None
    ) -> Answer:
        """With `conditions`, the page is fetched first. A job goes on when its callers leave."""
        if key not in self._jobs and (refusal := self._start(key, event, conditions)):
            return refusal
        job, seconds = self._jobs[key], self._settings.preview_seconds
        await asyncio.wait([job], timeout=seconds)
        if job.cancelled():
            raise Unavailable("pagecover is stopping")
        if not job.done():
            error = f"no document within {seconds:g} s. The work goes on, so ask again"
            return PreviewError(error=error, code="timeout")
        return job.result()

    def _start(
        self, key: Hashable, event: PageEvent, conditions: Conditions | None
    ) -> PreviewError | None:
        if self._closing:
            raise Unavailable("pagecover is stopping")
        if self._view.pipeline.store_down:
            raise Unavailable("the object store does not answer")
        host, most = urls.host(event.url), self._settings.previews_at_once
        if self._places.full or self._hosts[host] >= max(most // _HOST_SHARE, 1):
            whose = "" if self._places.full else " of this host"
            error = f"too many previews{whose} are under way: see web.previewsAtOnce"
            return PreviewError(error=error, code="busy")
        places = 1 + _body_bytes(event) // MIB

        def ended(job: asyncio.Task[Answer]) -> None:
            del self._jobs[key]
            self._places.give(places)
            self._hosts -= Counter([host])
            if not job.cancelled():
                job.exception()  # its callers may have left

        self._places.take(places)
        self._hosts[host] += 1
        self._jobs[key] = asyncio.create_task(self._work(event, conditions))
        self._jobs[key].add_done_callback(ended)
        return None

    async def _work(self, event: PageEvent, conditions: Conditions | None) -> Answer:
        structlog.contextvars.bind_contextvars(url=event.url, id=event.id)
        try:
            if conditions is not None:
                event = await self._fetch(event, conditions)
            return await self._submit(event)
        except FetchError as error:
            return PreviewError.of_fetch(error)
        except BadEvent as error:
            return PreviewError(error=str(error), code="bad-event")
        except PagecoverError:
            raise
        except Exception as error:
            log.exception("a preview set off a bug in pagecover")
            return PreviewError(error=f"a bug in pagecover: {type(error).__name__}", code="bug")

    async def _fetch(self, asked: PageEvent, conditions: Conditions) -> PageEvent:
        resources, limit = self._view.pipeline.resources, self._view.config.limits.page_bytes
        await self._unread.room()
        page = await fetch_page(
            resources.fetcher, asked.url, limit, conditions, resources.robots.turn
        )
        return page.model_copy(update={name: getattr(asked, name) for name in _CALLERS_FIELDS})

    async def _submit(self, event: PageEvent) -> Answer:
        def release() -> None:
            """A slow picture must not hold its page in memory."""
            self._unread.give(_body_bytes(event))
            event.body = event.body_base64 = None

        self._unread.take(_body_bytes(event))
        try:
            done = await self._view.submit(event, release)
        finally:
            self._unread.give(_body_bytes(event))  # unless it was released
        skip, document = done.outcome, _document(done.record, event.url)
        if isinstance(skip, Skip) and (skip.reason == "fetch-failed" or not document):
            return PreviewError.of_skip(skip, done.not_content)
        assert document
        return Found(document, is_new=not isinstance(skip, Skip))


def _document(record: Record | None, url: str) -> Document | None:
    if not record or record.forgotten:
        return None
    return result.document(record if record.url else record.model_copy(update={"url": url}))


def _body_bytes(event: PageEvent) -> int:
    return len(event.body or event.body_base64 or b"")
