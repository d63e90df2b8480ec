"""The pipeline's I/O, in order: `read` has an event planned, and `finish` carries that out."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator
from pathlib import Path
from typing import TYPE_CHECKING, Self

from pagecover import times
from pagecover.config import Config
from pagecover.events.page import PageEvent
from pagecover.images.loader import ImageRequest
from pagecover.images.renditions import Destination
from pagecover.pipeline import (
    actions,
    archives,
    counters,
    files,
    result,
    transitions,
)
from pagecover.pipeline.admission import Hold
from pagecover.pipeline.changes import Job, next_record
from pagecover.pipeline.planner import Planner
from pagecover.pipeline.resources import Resources
from pagecover.pipeline.result import Result
from pagecover.pipeline.site_view import SiteView, sampled_lines
from pagecover.pipeline.transitions import Keep
from pagecover.pipeline.turns import Turn
from pagecover.record import ImageState, Record
from pagecover.storage.objects import FolderStore, ObjectStore

if TYPE_CHECKING:  # the library loads no RocksDB
    from pagecover.sites.memory import SiteMemory

# Bodies fetched by `body_ref` are outside the caller's byte budget, so limit how many load at once.
_REFERENCED_AT_ONCE = 8
_RESELECTIONS = 4  # each may find the next candidate to be the site's too. A correction goes on


class Pipeline:
    """It knows nothing of Kafka or the table. Its caller hands it one event of a URL at a time."""

    def __init__(
        self, resources: Resources, destination: Destination, sites: "SiteMemory | None"
    ) -> None:
        self.resources = resources
        self.config = config = resources.config
        self.sites = sites if config.featured_image.site_memory else None
        self._planner = planner = Planner(resources, destination)
        self.gate, self.advise = planner.gate, planner.advise
        self.objects, self.prefix = destination.objects, destination.prefix
        self.finished = 0  # pages, not counting those that were parked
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
        sites: "SiteMemory | None" = None,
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
        last = last and self._planner.keys.upgraded(last, event.url)
        async with self._referenced if event.body_ref else contextlib.nullcontext():
            if event.action:
                step = await self._planner.action(event, last)
            else:
                step = await self._planner.visit(event, last, repeat)
            if isinstance(step, Job) and step.file:  # scaled now, so that the job holds no body
                state = await self._carry_out(step, SiteView(None, step))
                return step._replace(plan=Keep(state), file=None)
        if isinstance(step, Job):
            return step
        if self.sites and step.record and step.record.forgotten:
            self.sites.learn(event.id, dict.fromkeys(sampled_lines(event.id, last)))
        return self._counted(step, event=event)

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
        for _ in range(_RESELECTIONS):
            if not (plan := site.reselection(state)):
                break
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
        last = self._planner.keys.upgraded(record, record.url)
        job = await self._planner.without_fetch(record.url, last)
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

    async def _carry_out(self, job: Job, site: SiteView, turn: Turn | None = None) -> ImageState:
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
        request = files.request_for(request, plan.candidates, job.file)
        selector = self.resources.selector
        selection = await selector.select(plan.candidates, request, plan.incumbent, plan.failed)
        if turn:
            turn.search_seconds += time.monotonic() - began
        return transitions.next_image(
            job.last.image if job.last else None, plan, selection, job.context
        )

    def _skip(self, action: PageEvent, last: Record | None, hold: Hold) -> Result:
        return self._counted(self._planner.skip(action, last, hold), event=action)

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
