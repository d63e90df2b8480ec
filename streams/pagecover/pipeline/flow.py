"""The pipeline's I/O, in order. `admission.py` and `transitions.py` make the decisions."""

import asyncio
import contextlib
import logging
import time
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Self

from pagecover import times
from pagecover.config import Config
from pagecover.events.page import PageEvent, Sitemap
from pagecover.failure import Failure
from pagecover.fetch.errors import shown
from pagecover.images.loader import ImageRequest
from pagecover.images.renditions import Destination
from pagecover.pipeline import (
    actions,
    admission,
    archives,
    clock,
    counters,
    files,
    result,
    transitions,
)
from pagecover.pipeline.admission import Carry, Hold, Read, admit_not_content
from pagecover.pipeline.changes import Job, Trigger, next_record, next_visit
from pagecover.pipeline.content import Content, title_hash
from pagecover.pipeline.keys import Keys
from pagecover.pipeline.reader import READER_VERSION, ParsedPage, ScoringFailed
from pagecover.pipeline.resources import Resources
from pagecover.pipeline.result import Result
from pagecover.pipeline.site_view import SiteView
from pagecover.pipeline.transitions import Context, Keep, Select
from pagecover.pipeline.turns import Turn
from pagecover.record import ImageState, NotSearched, Record
from pagecover.recrawl.advice import Advice, advise
from pagecover.recrawl.gate import Gate
from pagecover.sites.memory import SiteMemory
from pagecover.storage.objects import FolderStore, ObjectStore

# Bodies fetched by `body_ref` are outside the caller's byte budget, so limit how many load at once.
_REFERENCED_AT_ONCE = 8
_SCORING_FAILED = Failure("scoring", "featuredImage.scoring failed", "temporary")

log = logging.getLogger(__name__)


class Pipeline:
    """It knows nothing of Kafka or the table. Its caller hands it one event of a URL at a time."""

    def __init__(
        self, resources: Resources, destination: Destination, sites: SiteMemory | None
    ) -> None:
        self.resources = resources
        self.config = config = resources.config
        self.sites = sites if config.featured_image.site_memory else None
        self.gate = Gate(config.recrawl)
        self.objects, self.prefix = destination.objects, destination.prefix
        self.finished = 0  # pages, not counting those that were parked
        self._keys = Keys(resources, destination)
        self._referenced = asyncio.Semaphore(_REFERENCED_AT_ONCE)

    @classmethod
    @contextlib.asynccontextmanager
    async def open(
        cls,
        config: Config,
        work_dir: Path,
        *,
        prefix: str,
        patient: bool = False,
        sites: SiteMemory | None = None,
    ) -> AsyncIterator[Self]:
        """`prefix` starts each object's key. A patient pipeline waits out the store's outages."""
        async with contextlib.AsyncExitStack() as opened:
            objects: ObjectStore = FolderStore(work_dir / "objects")
            if config.object_store:
                from pagecover.storage.s3 import S3Store  # slow to import, and often not needed

                store = S3Store.open(config.object_store, patient=patient)
                objects = await opened.enter_async_context(store)
            destination = Destination(work_dir, objects, prefix)
            resources = await opened.enter_async_context(Resources.open(config, destination))
            yield cls(resources, destination, sites)

    @property
    def store_down(self) -> bool:
        return self.objects.down

    async def read(
        self, event: PageEvent, last: Record | None, *, repeat: bool = False
    ) -> Result | Job:
        """All that needs the body, which the caller may then free. Raises `BadEvent`.

        With `repeat`, a duplicate gets its document again.
        """
        last = last and self._keys.upgraded(last, event.url)
        if event.action:
            return await self._act(event, last)
        async with self._referenced if event.body_ref else contextlib.nullcontext():
            return await self._read(event, last, repeat)

    async def finish(self, job: Job, turn: Turn | None = None) -> Result:
        """All that needs the network. Any binaries are stored when this returns.

        A page that comes with its URL's `turn` holds a place in the input, and can be parked.
        """
        site = SiteView(self.sites, job)
        state = await self._carry_out(job, site, turn)
        if job.action and job.action.action == "pin" and state.cause:
            rule = f"the picture does not load: {state.cause.detail}"
            return self._skip(job.action, job.last, Hold("fetch-failed", rule))
        traits = site.learn(state)
        # This very page may have shown its picture to be the site's, or others meanwhile.
        while plan := site.reselection(state):
            state = await self._carry_out(job._replace(plan=plan), site, turn)
            traits = site.learn(state)
        state = self.resources.storages.located(state)
        record = next_record(job, state, traits, self.gate, times.now_ms())
        unchanged = job.last and record.revision == job.last.revision
        if unchanged and job.action:
            skip = self._skip(job.action, job.last, actions.UNCHANGED)
            return skip._replace(record=record if record != job.last else None)
        silent = unchanged and job.trigger == "retry"
        return self._counted(Result(None if silent else result.document(record), record), job)

    async def retry(self, record: Record) -> Job:
        """Do what is owed with no new event. `finish` then needs no network for the job."""
        assert record.url
        job = await self._job_without_fetch(record.url, self._keys.upgraded(record, record.url))
        site = SiteView(self.sites, job)
        if isinstance(job.plan, Keep):
            job = job._replace(plan=site.reselection(job.plan.state) or job.plan)
        return job._replace(plan=Keep(await self._carry_out(job, site)))

    def stored(self, record: Record) -> None:
        """Call it once the row is written. Site memory may have changed since `finish`."""
        if sites := self.sites:
            traits = record.traits
            sites.mark_changed(
                each for each in traits.all if sites.is_the_sites(each) != (each in traits.withheld)
            )

    def advise(self, url: str, sitemap: Sitemap | None, last: Record | None, now_ms: int) -> Advice:
        """What the gate would say to a fetch, and whether a 304 would do."""
        needs_page = False
        if last:
            state = self._keys.upgraded(last, url).image
            searched = self.resources.reader.searches(last.visit.content_type or "")
            needs_page = transitions.needs_body(state, self._context(url, now_ms), searched)
            needs_page |= searched and last.page.reader_version < READER_VERSION
        return advise(self.gate, url, sitemap, last, now_ms, needs_page)

    async def _act(self, event: PageEvent, last: Record | None) -> Result | Job:
        if hold := actions.refusal(event, last):
            return self._skip(event, last, hold)
        if event.action in ("forget", "block", "unblock"):
            if self.sites and last:
                self.sites.learn(last.host, event.id, None)
            return self._counted(actions.forget(event, last, times.now_ms()), event=event)
        assert last
        job = await self._job_without_fetch(last.url or event.url, last, event)
        if event.action == "refresh":
            return job
        pin, plan = actions.pin(event, last, job.context)
        return job._replace(pin=pin, plan=plan)

    async def _job_without_fetch(
        self, url: str, last: Record, action: PageEvent | None = None
    ) -> Job:
        found = await self._checked(last, last.visit.fetched_ms, ask=bool(action))
        context = self._context(url, last.visit.fetched_ms, objects_lost=not found)
        context, last = context._replace(eager=bool(action)), found or last
        gone = last.change == "gone"
        plan = transitions.plan_without_page(last.image, context, gone, its_turn=True)
        trigger: Trigger = "action" if action else "retry"
        return Job(url, trigger, last.visit, last.page, gone, plan, context, last, last.pin, action)

    async def _read(self, event: PageEvent, last: Record | None, repeat: bool) -> Result | Job:
        now_ms, settings = times.now_ms(), self.config.featured_image
        content = await self._load(event) if clock.is_same_instant(event, last) else None
        duplicate = bool(last and content and content.hash == last.visit.event_hash)
        verdict = admission.admit(event, last, self.gate, settings, now_ms, duplicate, repeat)
        if isinstance(verdict, Hold) and verdict.reason == "not-due":
            verdict = await self._soft_404(event, last) or verdict
        if isinstance(verdict, Hold):
            return self._skip(event, last, verdict)
        when = clock.visit_time(event, last, now_ms)
        last = None if last and last.forgotten else last
        content = content or await self._load(event)
        if event.body_ref and admission.lacks_body(event, content.body, last, settings):
            return self._skip(event, last, admission.NO_BODY)

        found = last and await self._checked(last, when["fetched_ms"], event.force)
        context = self._context(
            event.url, when["fetched_ms"], event.force, bool(last and not found)
        )
        last, parsed = found or last, None
        context = context._replace(archived=await self._is_archived(event, last))
        if isinstance(verdict, Read):
            parsed = await self._parse(content, last, context)
        if parsed and parsed.not_content:
            verdict, parsed = admit_not_content(parsed.not_content, last), None
            if isinstance(verdict, Hold):
                return self._skip(event, last, verdict)

        gone = isinstance(verdict, Carry) and verdict.gone
        pin = last.pin if last else None
        if parsed and pin:
            parsed, pin = actions.pinned(parsed, pin)
        # A file that came with its event needs no download, so no delay holds it back.
        at_hand = bool(parsed and content.body and files.is_own(parsed.candidates or ()))
        context = context._replace(eager=True) if at_hand else context
        if parsed:
            page, plan = parsed.page, transitions.plan_image(last, parsed, context)
        else:
            assert last
            plan = transitions.plan_without_page(last.image, context, gone)
            page, plan = last.page, plan if gone else self._first_card(event, last, context) or plan
        visit = next_visit(content, last, verdict, when)
        trigger: Trigger = "duplicate" if duplicate else "visit"
        job = Job(event.url, trigger, visit, page, gone, plan, context, last, pin)
        if at_hand:  # now, since a job holds no body
            state = await self._carry_out(job, SiteView(None, job), content=content)
            return job._replace(plan=Keep(state))
        return job

    def _first_card(self, event: PageEvent, last: Record, context: Context) -> Keep | Select | None:
        """For a 304 of a file that was not searched when its body came."""
        reader = self.resources.reader
        kind = reader.file_kind(last.visit.content_type or "")
        if not (kind and isinstance(last.image, NotSearched)):
            return None
        plan = transitions.plan_image(last, reader.of_file(event.url, kind, last.page), context)
        # A PDF's title is still to be read, so the next fetch is not to be conditional.
        return plan._replace(complete=kind != "pdf") if isinstance(plan, Select) else plan

    async def _is_archived(self, event: PageEvent, last: Record | None) -> bool:
        """Then choosing again asks no site for that picture, so nothing need hold it back."""
        if not (event.archive_ref and (archive := archives.of_event(event))):
            return False
        self.resources.archives.check(event.archive_ref)
        return await self.resources.archives.holds_any(archive, archives.sought(last))

    async def _soft_404(self, event: PageEvent, last: Record | None) -> Carry | None:
        """It passes the gate as a real 404 does. Only a page with a new title is read."""
        body = event.body or event.body_base64
        if not (body and event.status < 300 and last and last.is_live and last.page.title_hash):
            return None
        if title_hash(body) == last.page.title_hash:
            return None
        context = self._context(event.url, event.fetched_ms)
        parsed = await self._parse(await self._load(event), last, context)
        verdict = parsed and parsed.not_content and admit_not_content(parsed.not_content, last)
        return verdict if isinstance(verdict, Carry) else None

    async def _load(self, event: PageEvent) -> Content:
        return await Content.load(event, self.objects, self.config.limits.page_bytes)

    async def _checked(self, last: Record, visit_ms: int, ask: bool) -> Record | None:
        """The record, with the store in which its picture was found. None: the picture is lost."""
        state = last.image
        if isinstance(state, NotSearched) or not state.stored:
            return last
        aged = visit_ms - state.basis.checked_ms > self.config.featured_image.max_age
        found = await self.resources.storages.existing(state.stored, ask=aged or ask)
        if not found:
            return None
        if found is state.stored:
            return last
        return last.model_copy(update={"image": state.model_copy(update={"stored": found})})

    def _context(
        self, url: str, visit_ms: int, force: bool = False, objects_lost: bool = False
    ) -> Context:
        return Context(
            ranking_key=self._keys.ranking(url),
            rendition_key=self.resources.storages.key,
            visit_ms=visit_ms,
            now_ms=times.now_ms(),
            max_age_ms=self.config.featured_image.max_age,
            by_area=self.config.featured_image.strategy == "largest",
            force=force,
            objects_lost=objects_lost,
        )

    async def _parse(
        self, content: Content, last: Record | None, context: Context
    ) -> ParsedPage | None:
        """None: these bytes have been read before, and all that came of them stands."""
        reader = self.resources.reader
        if last and not context.force and reader.has_read(content, last.page):
            searched = reader.searches(content.media_type)
            stands = transitions.ranking_stands(last.image, context.ranking_key, searched)
            if stands and transitions.is_current(last.image, context):
                return None
        # `force` is how a user says that a page really has shrunk to next to nothing.
        good = None if context.force else last
        try:
            return await reader.read(content, good)
        except ScoringFailed as failure:  # the page must still get its document
            log.error("%s: %s", shown(content.event.url), failure, exc_info=failure.__cause__)
            return ParsedPage(failure.page, candidates=[], obstacle=_SCORING_FAILED)

    async def _carry_out(
        self, job: Job, site: SiteView, turn: Turn | None = None, content: Content | None = None
    ) -> ImageState:
        if isinstance(job.plan, Keep):
            return job.plan.state
        plan, began = site.withholding(job.plan), time.monotonic()
        request = ImageRequest(
            job.visit.final_url or job.url,
            plan.reusable,
            retry=plan.retry,
            force=job.context.force,
            objects_lost=job.context.objects_lost,
            waiting_since=began - turn.search_seconds if turn else None,
            archive=archives.of_visit(job.visit, job.last, job.context.force, job.action),
            referrer_policies=job.page.referrer_policies,
        )
        request = files.request_for(request, plan.candidates, content)
        selector = self.resources.selector
        selection = await selector.select(plan.candidates, request, plan.incumbent, plan.failed)
        if turn:
            turn.search_seconds += time.monotonic() - began
        return transitions.next_image(
            job.last.image if job.last else None, plan, selection, job.context
        )

    def _skip(self, event: PageEvent, last: Record | None, hold: Hold) -> Result:
        skip = result.skip(event, hold, admission.next_due_ms(event, last, hold, self.gate))
        record = admission.after_hold(event, last, hold, times.now_ms())
        return self._counted(Result(skip, record, hold.not_content), event=event)

    def _counted(
        self, done: Result, job: Job | None = None, event: PageEvent | None = None
    ) -> Result:
        parked = job and done.record and done.record.retry and done.record.retry.waiting
        self.finished += not (parked or (job and job.trigger == "retry"))
        counters.count(done, job)
        action = job.action if job else event
        return (
            done._replace(action_id=str(action.action_id)) if action and action.action_id else done
        )
