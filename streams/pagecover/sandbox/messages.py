"""What a sandbox process and its parent tell each other, as pickles."""

import struct
from typing import Any, NamedTuple

# Goes before each `Reply`, since an event loop cannot read a pickle bit by bit.
LENGTH = struct.Struct("!Q")


class Request(NamedTuple):
    function: str
    args: tuple[object, ...]
    cpu_seconds: float
    memory_bytes: int


class Reply(NamedTuple):
    """To the next requests of a batch, in order."""

    # How each call ended, and its value or the detail of its failure.
    answers: list[tuple[str, Any]]
    retire: bool  # the process must be replaced, and runs no more of the batch
