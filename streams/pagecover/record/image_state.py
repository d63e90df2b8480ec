"""How far a page's picture has got. `pipeline/transitions.py` leads from one state to the next."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from pagecover.events.outcomes import Image, ImageStatus, Model
from pagecover.failure import Failure
from pagecover.record.considered import Considered
from pagecover.record.versions import Validators


class StoredImage(Model):
    """A chosen picture, with all that is needed to report it again without a download."""

    image: Image
    # The metadata fields of the chosen storages.
    fields: dict[str, str] = Field(default_factory=dict)
    validators: Validators = Validators()
    # Where the picture's address redirected to. The validators are that file's.
    final_url: str | None = None
    # A hash of the downloaded bytes: the same picture may come under a new address.
    digest: str
    # A hash of the sizes, formats and storages that it was made for.
    rendition_key: str
    # The object store in which its renditions were last seen, if that store has an identity.
    store_id: str | None = None
    # It came from the page's archive, so its address may have another picture by now.
    archived: bool = False


class Basis(Model):
    """What a choice rested on."""

    # A hash of the ranking settings, and of the site rules for this URL.
    ranking_key: str
    # A hash of the winner and the candidates ahead of it. Teasers below them may rotate.
    candidates_hash: str
    # The `fetched_at` of the last visit that asked the picture's server.
    checked_ms: int
    considered: tuple[Considered, ...] = ()
    # The addresses of candidates that were passed over, since they are the site's.
    withheld: tuple[str, ...] = ()


class RetryCandidate(Model):
    urls: tuple[str, ...]
    source: str
    score: float
    alt: str | None = None
    lead: bool = False


class Retry(Model):
    """What is needed to try again without the page."""

    # When, by the clock. None: there are no candidates, so only a visit can do it.
    at_ms: int | None = None
    # The host whose turn it needs, and whether that turn is all that it waits for.
    host: str = ""
    waiting: bool = False
    candidates: tuple[RetryCandidate, ...] = ()
    # False: the page has other candidates too.
    complete: bool = True
    # These are not asked for again until `delay_ms` after the failure by the clock, or after
    # `Basis.checked_ms` in event time.
    failures: tuple[Failure, ...] = ()
    delay_ms: int = 0
    # Attempts so far, by how they ended.
    temporary_failures: int = 0
    refusals: int = 0


class NotSearched(Model):
    """Pages of this type are not searched for a picture."""

    state: Literal["not-searched"]
    stored: ClassVar[None] = None
    cause: ClassVar[None] = None
    withheld: ClassVar[tuple[str, ...]] = ()
    status: ClassVar[ImageStatus] = "not-html"


class Settled(Model):
    """The choice stands until the page or the settings change, or `maxAge` has passed."""

    state: Literal["settled"]
    stored: StoredImage | None = None
    basis: Basis
    # Why the best candidate is not the picture.
    cause: Failure | None = None
    # The addresses whose retries have run out.
    given_up: tuple[str, ...] = ()
    # The page's, if a choice may have to be made again without it: after `given_up` and `maxAge`,
    # or once more is known of the site's pictures.
    candidates: tuple[RetryCandidate, ...] = ()
    # Some candidates could not be tried, so the next visit with a body chooses again.
    needs_page: bool = False

    @property
    def withheld(self) -> tuple[str, ...]:
        return self.basis.withheld

    @property
    def status(self) -> ImageStatus:
        return "ok" if self.stored else "none"


class Unsettled(Model):
    """A failure or a wait got in the way, so another try is owed."""

    state: Literal["unsettled"]
    stored: StoredImage | None = None
    basis: Basis
    cause: Failure
    retry: Retry
    # True: a stand-in won, or refusals left nothing. False: `stored` is the earlier picture.
    decided: bool = False

    @property
    def needs_page(self) -> bool:
        return not self.retry.candidates

    @property
    def withheld(self) -> tuple[str, ...]:
        return self.basis.withheld

    @property
    def status(self) -> ImageStatus:
        if self.decided:
            return "ok" if self.stored else "none"
        return "kept" if self.stored else "failed"

    @property
    def visit_due_ms(self) -> int | None:
        """The first `fetched_at` at which a visit is the retry. None: nothing has failed."""
        only_waits = self.retry.waiting and not self.retry.failures
        return None if only_waits else self.basis.checked_ms + self.retry.delay_ms


ImageState = Annotated[NotSearched | Settled | Unsettled, Field(discriminator="state")]
