"""Text for people: one line a message, and nothing from a page that a terminal would obey."""

import logging
import re
import sys

from pagecover.redaction import redact, without_userinfo

# Controls, which start escape sequences, and the marks that reorder or break a line.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_LONGEST = 300


def printable(text: str) -> str:
    """Without any URL's `user:password@`. A query stays, since it may be what names a page."""
    return _UNSAFE.sub("\ufffd", re.sub("[\t\r\n]+", " ", without_userinfo(text)))


def shortened(text: str) -> str:
    text = printable(text)  # first, or the cut could leave a password without its @
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…"


def printable_json(line: bytes) -> bytes:
    """The same JSON. It may leave some of those characters bare, and here they are escaped."""
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", line.decode()).encode()


def say(line: str) -> None:
    print(printable(redact(line)), file=sys.stderr)


class _Lines(logging.Handler):
    """It looks `sys.stderr` up each time, since a progress bar stands in for it."""

    def emit(self, record: logging.LogRecord) -> None:
        try:
            message, *traceback = self.format(record).splitlines() if record.exc_info else [""]
            say(f"pagecover: {message or record.getMessage()}")
            for line in traceback:
                say(line)
        except OSError:
            self.handleError(record)


def plain_logs() -> None:
    """For commands that a person runs: warnings and errors, with no time or level before them."""
    logging.basicConfig(
        handlers=[_Lines()], level=logging.WARNING, format="%(message)s", force=True
    )
    # These clients log each retry. The failure that ends a command gets one line instead.
    for name in ("aiokafka", "urllib3"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
