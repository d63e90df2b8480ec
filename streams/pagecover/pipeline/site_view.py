"""What site memory means for one page: which of its parts are the site's, and what it teaches."""

from typing import TYPE_CHECKING

from pagecover import urls
from pagecover.failure import Failure
from pagecover.images.selector import VARIANTS_TRIED
from pagecover.page.candidates.links import Links
from pagecover.pipeline import transitions
from pagecover.pipeline.changes import Job
from pagecover.pipeline.transitions import SITES_OWN, Select
from pagecover.record import ImageState, NotSearched, Page, Record, Visit
from pagecover.record.traits import Traits, trait
from pagecover.sites import sample

if TYPE_CHECKING:  # the library loads no RocksDB
    from pagecover.sites.memory import SiteMemory


class SiteView:
    """With no `memory`, nothing is the site's."""

    def __init__(self, memory: "SiteMemory | None", job: Job) -> None:
        self._memory, self._job = memory, job
        url = urls.identity(job.visit.final_url or job.url)
        self._host = urls.host(url)
        # The home page's subject is the site, so it keeps all that it has.
        self._is_exempt = not memory or job.gone or Links(url, url, None).is_home
        self._lines: dict[bytes, bytes] | None = None  # as last learnt

    def withholding(self, plan: Select) -> Select:
        """The plan, in which each of the site's pictures has failed already."""
        theirs = [c for c in plan.candidates if not c.lead and self._is_site_image(c.url)]
        failed = tuple(
            Failure(SITES_OWN, "other pages of the site have this picture too", url=variant.url)
            for candidate in theirs
            for variant in candidate.variants[:VARIANTS_TRIED]
        )
        if plan.fallback and any(each.url == plan.fallback.image.url for each in failed):
            plan = plan._replace(fallback=None, reusable=None, incumbent=None)
        return plan._replace(failed=plan.failed + failed, site_images=[c.url for c in theirs])

    def reselection(self, state: ImageState) -> Select | None:
        """None: the choice agrees with what is known of the site."""
        if isinstance(state, NotSearched) or self._job.gone:
            return None
        chosen = transitions.unshown_choice(state)
        agrees = all(map(self._is_site_image, state.withheld))
        if agrees and not (chosen and self._is_site_image(chosen)):
            return None
        return transitions.reselect(state, self._job.context)

    def learn(self, state: ImageState) -> Traits:
        """Add the page to its host's samples, and return its traits as they then stand."""
        job, memory = self._job, self._memory
        if not memory:
            return Traits()
        page_id = urls.page_id(job.url)
        traits, lines = _traits_and_lines(page_id, job.url, job.visit, job.page, state)
        last, before = job.last, self._lines
        if before is None:  # most visits find a page as it was
            same = last and (last.visit.final_url, last.page.fields, last.image) == (
                job.visit.final_url,
                job.page.fields,
                state,
            )
            before = lines if same else sampled_lines(page_id, last)
        self._lines = {} if job.gone else lines
        memory.learn(page_id, dict.fromkeys(before) | self._lines)
        if self._is_exempt:
            return Traits()
        images = (trait(self._host, "image", url) for url in state.withheld)
        texts = filter(memory.is_the_sites, filter(None, (traits.description, traits.suffix)))
        return traits.model_copy(update={"withheld": (*images, *texts)})

    def _is_site_image(self, url: str) -> bool:
        memory = None if self._is_exempt else self._memory
        return bool(memory and memory.is_the_sites(trait(self._host, "image", url)))


def sampled_lines(page_id: str, record: Record | None) -> dict[bytes, bytes]:
    """What this record has added to the samples."""
    if not (record and record.url and record.is_live):
        return {}
    return _traits_and_lines(page_id, record.url, record.visit, record.page, record.image)[1]


def _traits_and_lines(
    page_id: str, asked_url: str, visit: Visit, page: Page, state: ImageState
) -> tuple[Traits, dict[bytes, bytes]]:
    host = urls.host(url := urls.identity(visit.final_url or asked_url))
    chosen = list(filter(None, [*state.withheld, transitions.unshown_choice(state)]))
    traits = Traits.of(host, page.fields, chosen)
    return traits, sample.lines_of(page_id, url, host, page.fields, traits)
