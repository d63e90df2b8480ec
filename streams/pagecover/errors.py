"""The failures that pagecover expects, told apart by type. Any other exception is a bug."""

from collections.abc import Iterator
from contextlib import contextmanager

from pagecover.redaction import redact


class PagecoverError(Exception):
    """Its message is one line, names the cause, and holds no secret."""

    def __init__(self, message: str) -> None:
        super().__init__(redact(message))


class ConfigError(PagecoverError):
    """A bad setting or call. Commands exit 2."""


class BadEvent(PagecoverError):
    """A record that is not a valid page event. It becomes a dead letter."""


class Unavailable(PagecoverError):
    """A service of ours, such as the broker or the object store, does not answer or refuses."""


class NewerFormat(PagecoverError):
    """Stored data that a later release wrote. It must not be overwritten."""


class PageNotLoaded(PagecoverError):
    """The library could not fetch the page. `status` is None unless its server answered."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


def is_fatal(error: BaseException) -> bool:
    """Is it trouble with the machine or a service, and so no one page's doing?"""
    trouble = isinstance(error, PagecoverError | OSError | MemoryError)
    return trouble and not isinstance(error, BadEvent)


@contextmanager
def disk_errors(what: str = "the table in the work directory") -> Iterator[None]:
    """RocksDB's failures have no type of their own."""
    try:
        yield
    except PagecoverError:
        raise
    except Exception as error:
        raise Unavailable(f"{what} has failed: {error}") from None


def first_failure(failures: ExceptionGroup[Exception]) -> Exception:
    """The one that made a task group cancel its other tasks."""
    first = failures.exceptions[0]
    return first_failure(first) if isinstance(first, ExceptionGroup) else first
