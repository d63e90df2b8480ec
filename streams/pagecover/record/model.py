"""The record of one URL. Its hashes are only ever compared with each other."""

from typing import Any

from pydantic import Field

from pagecover import urls
from pagecover.events.outcomes import Change, Model
from pagecover.events.page import Sitemap
from pagecover.record.considered import Considered
from pagecover.record.image_state import ImageState, Retry, RetryCandidate, Unsettled
from pagecover.record.traits import Traits
from pagecover.record.versions import Validators


class Visit(Model):
    """The last fetch that passed the gate."""

    # As documents give it. It is never ahead of the clock, and never goes back.
    fetched_ms: int
    # The event's own time, where that had to be corrected.
    stated_ms: int | None = None
    # Where the real time of the fetch is not known: the earliest that it can have been.
    earliest_ms: int | None = None
    # Of the status and the bytes, to tell a duplicate.
    event_hash: str
    content_type: str | None = None
    final_url: str | None = None
    validators: Validators = Validators()
    # The crawler's own, of the last body that was read.
    payload_digest: str | None = None
    sitemap: Sitemap | None = None
    query: str | None = None
    metadata: dict[str, Any] = Field(default_factory=dict)
    archive_ref: str | None = None
    archive_only: bool = False
    # What the `adaptive` rule has learnt. Only the gate reads it.
    pace: tuple[float, ...] = ()


class Page(Model):
    """What the last good body said."""

    # Of all that reading it depended on, and of what a reader would see.
    source_hash: str | None = None
    text_hash: str
    # How much text it had, to tell a shell or an error in its place. None: not known.
    text_size: int | None = None
    # Of its raw title, to tell an error page without reading it.
    title_hash: str | None = None
    fields: dict[str, str] = Field(default_factory=dict)
    robots: tuple[str, ...] = ()
    # Those that are not the default, as `page/referrer.py` keeps them.
    referrer_policies: dict[str, str] = Field(default_factory=dict)
    # If none of its pictures was worth a download: the best of them.
    rejected: Considered | None = None
    # Later versions read more, which must not make a page look changed.
    reader_version: int

    def differs_from(self, last: "Page") -> bool:
        """Across reader versions, only the fields that the earlier one found are compared."""
        if self.text_hash != last.text_hash:
            return True
        if self.reader_version == last.reader_version:
            return self._compared() != last._compared()
        return not last._compared().items() <= self._compared().items()

    def _compared(self) -> dict[str, str]:
        """A new signature or cache buster for the same file is no change."""
        files = self.fields.keys() & {"icon_url", "video_url"}
        fields = self.fields | {name: urls.unsigned(self.fields[name]) for name in files}
        logo = fields.get("site_image_url")
        return fields | {"site_image_url": logo.partition("?")[0]} if logo else fields


class Pin(Model):
    """A picture that a person has fixed."""

    url: str | None = None  # None: no picture
    # The page's own, for when the pin is cleared. None: pages of its type are not searched.
    candidates: tuple[RetryCandidate, ...] | None = None


class Announcement(Model):
    """The URL has been sent to the due topic, and no good fetch has followed yet."""

    due_ms: int
    again_ms: int  # by the clock


class Record(Model):
    # None: it is forgotten, or its row is of format 1 and no event of it has come since.
    url: str | None
    visit: Visit
    page: Page
    image: ImageState
    pin: Pin | None = None
    traits: Traits = Traits()
    # The digest of the picture last taken from an archive, by its address, until a live visit.
    # It outlasts the loss of the picture's objects.
    archived: dict[str, str] = Field(default_factory=dict)
    announced: Announcement | None = None
    forgotten: bool = False  # only times are left
    blocked: bool = False  # it is forgotten, and stays out
    # The rest is as the last document said it. A retry that sends none leaves it so.
    revision: int = 0
    change: Change
    unchanged_since_ms: int | None = None  # only while `change` is "unchanged"
    next_due_ms: int | None = None
    image_error: str | None = None
    image_retry_ms: int | None = None

    @property
    def is_live(self) -> bool:
        return bool(self.url) and self.change != "gone"

    @property
    def fields(self) -> dict[str, str]:
        """As its document gives them: without what is the site's."""
        fields = self.traits.without_the_sites(self.page.fields)
        if self.image.withheld:
            fields["site_image_url"] = self.image.withheld[0]
        return fields

    @property
    def retry(self) -> Retry | None:
        """The retry that is owed by the clock, if any."""
        if isinstance(self.image, Unsettled) and self.image.retry.at_ms and self.change != "gone":
            return self.image.retry
        return None

    @property
    def changed_ms(self) -> int:
        """When its last document with a change was made or, for format 1, fetched."""
        return self.unchanged_since_ms or self.revision or self.visit.fetched_ms

    @property
    def object_keys(self) -> set[str]:
        stored = self.image.stored
        return {rendition.key for rendition in stored.image.renditions} if stored else set()

    @property
    def order(self) -> tuple[int, int]:
        """Of two records of a URL the greater stands, as their documents do at a consumer."""
        return self.visit.fetched_ms, self.revision
