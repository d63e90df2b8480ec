"""Which records a command is about."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from pagecover import urls
from pagecover.record.model import Record

NO_URL = "no URL until its next event"


@dataclass(frozen=True)
class Filter:
    """An empty part admits all."""

    sites: Collection[str] = ()
    image_statuses: Collection[str] = ()

    def admits(self, record: Record, left_out: Counter[str]) -> bool:
        """A row of format 1 that might be meant, but has no URL yet, is counted in `left_out`."""
        if record.forgotten or (
            self.image_statuses and record.image.status not in self.image_statuses
        ):
            return False
        if not record.url:
            left_out[NO_URL] += 1
            return False
        return not self.sites or urls.host(record.url) in self.sites
