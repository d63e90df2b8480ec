"""Why a picture's address gave no picture. It crosses into the sandbox, so it stays plain."""

from dataclasses import dataclass
from typing import Literal

# final      asking again would change nothing: the file is too small, blank or of another format
# refusal    the server said no, as with a 403 or a 404. Servers do change their answer
# temporary  the server or the network failed
# waiting    nothing was asked, since it was not our turn at the host
Kind = Literal["final", "refusal", "temporary", "waiting"]


@dataclass(frozen=True, slots=True)
class Failure:
    reason: str  # a short code, for metrics
    detail: str  # for people
    kind: Kind = "final"
    url: str = ""
    host: str = ""  # after any redirects
    site: str = ""  # the host of the page that asked, if another's might be answered otherwise
    at_ms: int = 0
    retry_after_ms: int = 0  # how long the server asked us to wait
