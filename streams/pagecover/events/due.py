"""What workers send to the due topic."""

from typing import Any, Literal

from pagecover.events.outcomes import Model, Time
from pagecover.events.page import Sitemap


class Due(Model):
    """A URL to fetch. Copy `url`, `sitemap`, `query` and `metadata` into its page event."""

    schema_version: Literal[1] = 1
    id: str
    url: str
    due_at: Time
    etag: str | None
    """For `If-None-Match`. Null also when the whole page is needed, since a 304 has no body."""
    last_modified: str | None
    """For `If-Modified-Since`, likewise."""
    final_url: str | None = None
    """Where the last fetch ended, if it was redirected. The two above hold for that URL alone."""
    sitemap: Sitemap | None
    """The last visit's, without its `lastmod`."""
    query: str | None
    metadata: dict[str, Any]
    """The last visit's."""
