"""`pagecover check-config`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from pagecover.cli.options import ConfigFiles
from pagecover.redaction import redact_setting


def check_config(
    files: Annotated[
        list[Path] | None,
        typer.Argument(help="More settings files, read after any --config."),
    ] = None,
    config: ConfigFiles = None,
) -> None:
    """Print the settings in force, with secrets hidden, or each mistake in them.

    Example: pagecover check-config pagecover.yaml
    """
    from pagecover.config.load import load_config

    settings = load_config([*(config or ()), *(files or ())])
    shown = _redacted(settings.model_dump(mode="json", by_alias=True))
    typer.echo(json.dumps(shown, indent=2, ensure_ascii=False))


def _redacted(value: object) -> object:
    match value:
        case dict():
            return {key: _redacted(item) for key, item in value.items()}
        case list():
            return [_redacted(item) for item in value]
        case str():
            return redact_setting(value)
    return value
