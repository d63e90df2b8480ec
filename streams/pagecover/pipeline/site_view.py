"""What site memory means for one page: which of its parts are the site's, and what it teaches."""

from typing import TYPE_CHECKING

from pagecover import urls
from pagecover.failure import Failure
from pagecover.page.candidates.links import Links
from pagecover.pipeline import transitions
from pagecover.pipeline.changes import Job
from pagecover.pipeline.transitions import SITES_OWN, Select
from pagecover.record import ImageState, NotSearched
from pagecover.record.traits import Traits, trait
from pagecover.sites.sample import SampledPage

if TYPE_CHECKING:  # the library loads no RocksDB
    from pagecover.sites.memory import SiteMemory


class SiteView:
    """With no `memory`, nothing is the site's."""

    def __init__(self, memory: "SiteMemory | None", job: Job) -> None:
        self._memory, self._job = memory, job
        self._url = url = urls.identity(job.url if job.gone else job.visit.final_url or job.url)
        self._host = urls.host(url)
        # The home page's subject is the site, so it keeps all that it has.
        self._is_exempt = job.gone or Links(url, url, None).is_home

    def withholding(self, plan: Select) -> Select:
        """The plan, in which each of the site's pictures has failed already."""
        failed = tuple(
            Failure(SITES_OWN, "other pages of the site have this picture too", url=variant.url)
            for candidate in plan.candidates
            if not candidate.lead and self._is_site_image(candidate.url)
            for variant in candidate.variants
        )
        if plan.fallback and any(each.url == plan.fallback.image.url for each in failed):
            plan = plan._replace(fallback=None, reusable=None, incumbent=None)
        return plan._replace(failed=plan.failed + failed)

    def reselection(self, state: ImageState) -> Select | None:
        """None: the choice agrees with what is known of the site."""
        if isinstance(state, NotSearched) or self._job.gone:
            return None
        chosen = transitions.unshown_choice(state)
        agrees = all(map(self._is_site_image, state.basis.withheld))
        if agrees and not (chosen and self._is_site_image(chosen)):
            return None
        return transitions.reselect(state, self._job.context)

    def learn(self, state: ImageState) -> Traits:
        """Add the page to its host's sample, and return its traits as they then stand."""
        job, memory = self._job, self._memory
        if not memory:
            return Traits()
        withheld = () if isinstance(state, NotSearched) else state.basis.withheld
        chosen = list(filter(None, [*withheld, transitions.unshown_choice(state)]))
        traits = Traits() if job.gone else Traits.of(self._host, job.page.fields, chosen)
        page_id = urls.page_id(job.url)
        page = None if job.gone else SampledPage.of(page_id, self._url, job.page.fields, traits)
        if job.last and (before := job.last.host) and before != self._host:
            memory.learn(before, page_id, None)
        memory.learn(self._host, page_id, page)
        if self._is_exempt:
            return Traits()
        texts = filter(None, (traits.description, traits.suffix))
        left_out = *traits.images[: len(withheld)], *filter(memory.is_the_sites, texts)
        return traits.model_copy(update={"withheld": left_out})

    def _is_site_image(self, url: str) -> bool:
        memory = None if self._is_exempt else self._memory
        return bool(memory and memory.is_the_sites(trait(self._host, "image", url)))
