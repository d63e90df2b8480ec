"""A worker's log. Modules log through `logging`, which the library leaves alone."""

import logging
import sys

import structlog

from pagecover import urls
from pagecover.redaction import redact


def setup(json: bool, level: int = logging.INFO) -> None:
    """Write to standard error, with what `structlog.contextvars` has bound."""
    context: list[structlog.typing.Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.stdlib.add_log_level,
        structlog.stdlib.add_logger_name,
        structlog.processors.TimeStamper(fmt="iso"),
    ]
    structlog.configure(
        processors=[
            structlog.stdlib.filter_by_level,
            *context,
            structlog.stdlib.ProcessorFormatter.wrap_for_formatter,
        ],
        logger_factory=structlog.stdlib.LoggerFactory(),
        wrapper_class=structlog.stdlib.BoundLogger,
    )
    renderer = (
        structlog.processors.JSONRenderer()
        if json
        else structlog.dev.ConsoleRenderer(colors=sys.stderr.isatty())
    )
    handler = logging.StreamHandler()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=context,
            processors=[
                structlog.stdlib.ProcessorFormatter.remove_processors_meta,
                # A plain traceback: the pretty one shows local variables, which hold secrets.
                structlog.processors.format_exc_info,
                _redacted,
                renderer,
            ],
        )
    )
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("pagecover").setLevel(level)


def _redacted(_: object, __: str, entry: structlog.typing.EventDict) -> structlog.typing.EventDict:
    return {key: _redacted_value(key, value) for key, value in entry.items()}


def _redacted_value(key: str, value: object) -> object:
    if isinstance(value, str):
        # A whole URL may hold spaces, which in other text would end it.
        return urls.shown(value) if key.endswith("url") else redact(value)
    text = repr(value)
    return value if redact(text) == text else redact(text)
