"""Why a download gave nothing."""

from pagecover.failure import Kind
from pagecover.urls import shown as shown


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
