"""`pagecover prune`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from pagecover.cli.display.progress import activity, summary
from pagecover.cli.display.terminal import plain_logs
from pagecover.cli.options import ConfigFiles
from pagecover.errors import ConfigError


def prune(
    config: ConfigFiles = None,
    work_dir: Annotated[
        Path | None, typer.Option(help="Prune for this work directory of enrich, not for workers.")
    ] = None,
    grace: Annotated[
        str, typer.Option(metavar="DURATION", help="Spare younger objects. At least 1h.")
    ] = "7d",
    delete: Annotated[bool, typer.Option("--delete", help="Without it, only list them.")] = False,
    accept_loss: Annotated[
        bool,
        typer.Option(
            "--accept-loss", help="Go on though the changelog has lost rows. Their pictures go too."
        ),
    ] = False,
) -> None:
    """List, or delete, the stored pictures that no remembered URL names.

    It is safe while workers run.

    Example: pagecover prune --config pagecover.yaml --grace 30d --delete
    """
    import uvloop
    from rich.filesize import decimal

    from pagecover.config.load import load_config
    from pagecover.prune.run import Prune
    from pagecover.prune.stores import Listed
    from pagecover.prune.sweep import Fate

    plain_logs()
    if accept_loss and work_dir:
        raise ConfigError("--accept-loss is for the workers' changelog, not for --work-dir")
    settings, seconds = load_config(config or ()), _grace_seconds(grace)
    fates, totals = Counter[str](), Counter[str]()
    gone = "deleted" if delete else "to delete"

    def report(fate: Fate, listed: Listed) -> None:
        fates[gone if fate == "unused" else fate] += 1
        if fate == "unused":
            totals["bytes"] += listed.size
            print(listed.key)

    run = Prune(settings, seconds, delete, report, lambda rows: totals.update(rows=rows))

    def state() -> str:
        return f"{totals['rows']:,} records read, {fates.total():,} objects, {fates[gone]:,} {gone}"

    with activity(state):
        uvloop.run(run.for_enrich(work_dir) if work_dir else run.for_workers(accept_loss))
    size = decimal(totals["bytes"])
    summary(f"Freed {size}" if delete else f"A dry run: --delete would free {size}", fates)


def _grace_seconds(text: str) -> float:
    from pagecover.config.values import parse_duration, spell_duration
    from pagecover.prune.sweep import LEAST_GRACE_SECONDS

    try:
        seconds = parse_duration(text) / 1000
    except ValueError as error:
        raise ConfigError(f"--grace: {error}") from None
    if seconds < LEAST_GRACE_SECONDS:
        raise ConfigError(
            f"--grace: must be {spell_duration(LEAST_GRACE_SECONDS * 1000)} or more, with its "
            "unit, since workers reuse a recent upload"
        )
    return seconds
