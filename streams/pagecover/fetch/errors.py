"""Why a download gave nothing."""

import re

from pagecover import urls
from pagecover.failure import Kind

_CREDENTIALS = re.compile(r"^([^/]*//)?[^/?#]*@")


class FetchError(Exception):
    """`reason` is a short code for metrics. `retry_after` is how long the host asks us to wait."""

    def __init__(
        self, reason: str, detail: str, kind: Kind = "final", retry_after: float = 0, host: str = ""
    ) -> None:
        super().__init__(detail)
        self.reason, self.kind, self.retry_after, self.host = reason, kind, retry_after, host

    @property
    def temporary(self) -> bool:
        return self.kind in ("temporary", "waiting")


def shown(url: str) -> str:
    """An address as logs and errors name it: short, and without its user and password."""
    return _CREDENTIALS.sub(r"\1", urls.absolute(url) or url)[:200]
