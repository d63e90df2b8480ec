"""What a command is asked to read, and how far it has got."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from pagecover import urls
from pagecover.errors import ConfigError
from pagecover.record.filter import Filter

STDIN = "-"
_SCHEME = re.compile("https?://", re.IGNORECASE)

log = logging.getLogger(__name__)


class Unreadable(Exception):
    """A whole input is of no use. The message says why, without naming it."""


def is_url(argument: str) -> bool:
    return bool(_SCHEME.match(argument))


@dataclass(frozen=True)
class Sources:
    """Raises `ConfigError` for a call that makes no sense."""

    inputs: Sequence[str] = ()  # files, "-", and URLs to fetch
    html_urls: Sequence[str] = ()  # one for each saved page or site among them, in order
    url_lists: Sequence[str] = ()
    sitemaps: Sequence[str] = ()
    due: Filter | None = None  # the remembered URLs to fetch, if they are due
    force: bool = False
    offline: bool = False  # nothing is asked of any site

    def __post_init__(self) -> None:
        named = [*self.inputs, *self.url_lists, *self.sitemaps]
        if not (named or self.due):
            raise ConfigError("name a file, a URL, --urls, --sitemap or --due; - is standard input")
        if self.offline and self.fetches:
            raise ConfigError("--offline reads only files: drop it to fetch URLs")
        if named.count(STDIN) > 1:
            raise ConfigError("standard input can be read only once")
        if address := next(filter(is_url, self.url_lists), None):
            raise ConfigError(f"--urls takes a file: give {address} by itself, or as --sitemap")
        for address in [*self.html_urls, *filter(is_url, named)]:
            if not urls.absolute(address):
                raise ConfigError(f"{address!r:.200} is not an absolute http(s) URL")

    @property
    def files(self) -> list[str]:
        return [each for each in self.inputs if not is_url(each)]

    @property
    def urls(self) -> list[str]:
        return [each for each in self.inputs if is_url(each)]

    @property
    def fetches(self) -> bool:
        return bool(self.urls or self.url_lists or self.sitemaps or self.due)


@dataclass
class Tally:
    """The reader keeps it up to date, for the progress bar, the summary and the exit code."""

    done: int = 0  # bytes of files, or URLs
    total: int | None = None  # of the same; None when it is not known
    left_out: Counter[str] = field(default_factory=Counter)  # what gave no item, by cause
    unreadable: int = 0  # whole inputs

    def refuse(self, name: str, cause: object) -> None:
        log.error("%s: %s", name, cause)
        self.unreadable += 1

    def exit_code(self, bad_records: int) -> int:
        return 2 if self.unreadable else 1 if bad_records else 0
