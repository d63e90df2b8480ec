"""Trying again while a service of ours is away."""

from tenacity import (
    AsyncRetrying,
    retry_if_exception_type,
    stop_after_delay,
    stop_never,
    wait_exponential,
    wait_random,
)

_LONGEST_PAUSE_SECONDS = 3


def attempts(
    on: type[Exception] | tuple[type[Exception], ...], seconds: float | None
) -> AsyncRetrying:
    """For that long, or for ever. It logs nothing, and ends by raising the last error."""
    return AsyncRetrying(
        retry=retry_if_exception_type(on),
        stop=stop_never if seconds is None else stop_after_delay(seconds),
        wait=wait_exponential(0.1, _LONGEST_PAUSE_SECONDS) + wait_random(0, 0.5),
        reraise=True,
    )
