"""The `pagecover` command: its subcommands, and the exit codes of their failures."""

import contextlib
import errno
import os
import sys
import traceback
from typing import Annotated

import typer

from pagecover.cli.commands.check_config import check_config
from pagecover.cli.commands.collection import export, forget, pin, refresh
from pagecover.cli.commands.demo import demo
from pagecover.cli.commands.enrich import enrich
from pagecover.cli.commands.explain import explain
from pagecover.cli.commands.prune import prune
from pagecover.cli.commands.publish import publish
from pagecover.cli.commands.replay import replay
from pagecover.cli.commands.serve import serve
from pagecover.cli.commands.tail import tail
from pagecover.cli.commands.worker import worker
from pagecover.errors import ConfigError, PagecoverError
from pagecover.redaction import redact

# RocksDB and SQLite give no error number, only these words.
_DISK_FULL = (*map(os.strerror, (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)), "disk is full")

app = typer.Typer(
    help="Find, scale and store the picture that best stands for each crawled page.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they show local variables, which hold secrets
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    *(demo, worker, enrich, serve, explain, check_config, publish, tail),
    *(export, refresh, pin, forget, replay, prune),
):
    app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"pagecover {version('pagecover')}")
        raise typer.Exit


@app.callback()
def _common(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    from pagecover import process

    process.tune()


def main() -> None:
    """Exit 2 for a bad call or setting, and 3 when a service or the disk fails us."""
    try:
        try:
            app(prog_name="pagecover")
        finally:
            if sys.stdout:
                sys.stdout.flush()
    except Exception as error:
        code, message = _verdict(error)
        with contextlib.suppress(OSError):  # it may be on the full disk too
            typer.echo(redact(message), err=True)
        # Python would try once more to write what standard output has refused, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        sys.exit(code)


def _verdict(error: Exception) -> tuple[int, str]:
    if isinstance(error, OSError) or any(words in str(error) for words in _DISK_FULL):
        return 3, f"pagecover: {error}"
    if isinstance(error, PagecoverError):
        return 2 if isinstance(error, ConfigError) else 3, f"pagecover: {error}"
    return 1, "".join(traceback.format_exception(error)).rstrip()
