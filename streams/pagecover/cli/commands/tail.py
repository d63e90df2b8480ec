"""`pagecover tail`."""

import contextlib
import enum
import sys
from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer

from pagecover.cli.display.progress import summary
from pagecover.cli.display.terminal import plain_logs, say
from pagecover.cli.options import ConfigFiles

if TYPE_CHECKING:
    from pagecover.client.outcomes import AnyOutcome


class Kind(enum.StrEnum):
    DOCUMENTS = "documents"
    SKIPS = "skips"
    DEAD_LETTERS = "dead-letters"


def tail(
    config: ConfigFiles = None,
    only: Annotated[
        list[Kind] | None, typer.Option(help="Show this kind alone. May be repeated.")
    ] = None,
    from_beginning: Annotated[
        bool, typer.Option("--from-beginning", help="First show what the topics hold.")
    ] = False,
    no_follow: Annotated[
        bool, typer.Option("--no-follow", help="Show what the topics hold, and stop.")
    ] = False,
    count: Annotated[
        int | None, typer.Option("--count", "-n", min=1, help="Stop after this many.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="JSON Lines on a terminal too.")] = False,
) -> None:
    """Show outcomes as they arrive: readable on a terminal, and JSON Lines in a pipe.

    Example: pagecover tail --config pagecover.yaml --only documents | jq .image.url
    """
    import uvloop
    from rich.console import Console

    from pagecover.cli.display.outcomes import json_line, readable
    from pagecover.client import topics
    from pagecover.client.outcomes import DeadRecord, Outcomes
    from pagecover.client.topic_reader import TopicReader
    from pagecover.config.load import load_config
    from pagecover.events.outcomes import Document, Skip

    plain_logs()
    settings = load_config(config or ())
    kinds = dict[type["AnyOutcome"], Kind](zip((Document, Skip, DeadRecord), Kind, strict=True))
    outcomes = Outcomes(settings, [cls for cls, kind in kinds.items() if kind in (only or Kind)])
    console = Console() if sys.stdout.isatty() and not as_json else None
    shown = Counter[Kind]()

    async def run() -> None:
        found = await topics.ensure(settings, *outcomes.topics)
        async with TopicReader.open(settings, found.values()) as log:
            if not (from_beginning or no_follow):
                await log.skip_to_end()
            if not no_follow:
                say(f"Following {', '.join(found)}. Ctrl-C stops.")
            async for records in log.to_end() if no_follow else log.follow():
                for outcome in filter(None, map(outcomes.read, records)):
                    if console:
                        console.print(readable(outcome), soft_wrap=True)
                    else:
                        sys.stdout.buffer.write(json_line(outcome))
                    shown[kinds[type(outcome)]] += 1
                    if shown.total() == count:
                        return
                sys.stdout.flush()

    with contextlib.suppress(KeyboardInterrupt):  # the usual way to stop
        uvloop.run(run())
    sys.stdout.flush()
    lines = {kind.replace("-", " "): shown[kind] for kind in Kind}
    summary(f"Outcomes shown: {shown.total():,}", lines)
