"""From an event and its record to a skip, or to the job that is left to do.

It reads the body and asks the store. `admission.py` and `transitions.py` make the decisions.
"""

import logging

from pagecover import times
from pagecover.events.page import PageEvent, Sitemap
from pagecover.failure import Failure
from pagecover.fetch.errors import shown
from pagecover.images.renditions import Destination
from pagecover.pipeline import (
    actions,
    admission,
    archives,
    clock,
    files,
    result,
    transitions,
)
from pagecover.pipeline.admission import Carry, Hold, Read, admit_not_content
from pagecover.pipeline.changes import Job, Trigger, next_visit
from pagecover.pipeline.content import Content, title_hash
from pagecover.pipeline.keys import Keys
from pagecover.pipeline.reader import READER_VERSION, ParsedPage, ScoringFailed
from pagecover.pipeline.resources import Resources
from pagecover.pipeline.result import Result
from pagecover.pipeline.transitions import Context, Keep, Select
from pagecover.record import NotSearched, Record
from pagecover.recrawl.advice import Advice, advise
from pagecover.recrawl.gate import Gate

_SCORING_FAILED = Failure("scoring", "featuredImage.scoring failed", "temporary")

log = logging.getLogger(__name__)


class Planner:
    def __init__(self, resources: Resources, destination: Destination) -> None:
        self.resources, self.config, self.objects = resources, resources.config, destination.objects
        self.gate, self.keys = Gate(resources.config.recrawl), Keys(resources, destination)

    async def visit(self, event: PageEvent, last: Record | None, repeat: bool) -> Result | Job:
        now_ms, settings = times.now_ms(), self.config.featured_image
        content = await self._load(event) if clock.is_same_instant(event, last) else None
        duplicate = bool(last and content and content.hash == last.visit.event_hash)
        verdict = admission.admit(event, last, self.gate, settings, now_ms, duplicate, repeat)
        if isinstance(verdict, Hold) and verdict.reason == "not-due":
            verdict = await self._soft_404(event, last) or verdict
        if isinstance(verdict, Hold):
            return self.skip(event, last, verdict)
        when = clock.visit_time(event, last, now_ms)
        last = None if last and last.forgotten else last
        content = content or await self._load(event)
        if event.body_ref and admission.lacks_body(event, content.body, last, settings):
            return self.skip(event, last, admission.NO_BODY)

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
                return self.skip(event, last, verdict)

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
        file = content if at_hand else None
        return Job(event.url, trigger, visit, page, gone, plan, context, last, pin, file=file)

    async def action(self, event: PageEvent, last: Record | None) -> Result | Job:
        if hold := actions.refusal(event, last):
            return self.skip(event, last, hold)
        if event.action in ("forget", "block", "unblock"):
            return actions.forget(event, last, times.now_ms())
        assert last
        job = await self.without_fetch(last.url or event.url, last, event)
        if event.action == "refresh":
            return job
        pin, plan = actions.pin(event, last, job.context)
        return job._replace(pin=pin, plan=plan)

    async def without_fetch(self, url: str, last: Record, action: PageEvent | None = None) -> Job:
        found = await self._checked(last, last.visit.fetched_ms, ask=bool(action))
        context = self._context(url, last.visit.fetched_ms, objects_lost=not found)
        context, last = context._replace(eager=bool(action)), found or last
        gone = last.change == "gone"
        plan = transitions.plan_without_page(last.image, context, gone, its_turn=True)
        trigger: Trigger = "action" if action else "retry"
        return Job(url, trigger, last.visit, last.page, gone, plan, context, last, last.pin, action)

    def advise(self, url: str, sitemap: Sitemap | None, last: Record | None, now_ms: int) -> Advice:
        """What the gate would say to a fetch, and whether a 304 would do."""
        needs_page = False
        if last:
            state = self.keys.upgraded(last, url).image
            searched = self.resources.reader.searches(last.visit.content_type or "")
            needs_page = transitions.needs_body(state, self._context(url, now_ms), searched)
            needs_page |= searched and last.page.reader_version < READER_VERSION
        return advise(self.gate, url, sitemap, last, now_ms, needs_page)

    def skip(self, event: PageEvent, last: Record | None, hold: Hold) -> Result:
        skip = result.skip(event, hold, admission.next_due_ms(event, last, hold, self.gate))
        record = admission.after_hold(event, last, hold, times.now_ms())
        return Result(skip, record, hold.not_content)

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
            ranking_key=self.keys.ranking(url),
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
