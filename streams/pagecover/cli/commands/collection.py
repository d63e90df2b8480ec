"""`pagecover export`, `refresh`, `forget` and `pin`."""

import contextlib
import sys
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pagecover.cli import options
from pagecover.cli.display.progress import Counts as Lines
from pagecover.cli.display.progress import activity, summary
from pagecover.cli.display.terminal import plain_logs
from pagecover.errors import ConfigError

if TYPE_CHECKING:
    from pagecover.collection.commands import Commands
    from pagecover.collection.model import PageCollection
    from pagecover.record.filter import Filter

Urls = Annotated[list[str] | None, typer.Argument(metavar="[URL]...", show_default=False)]
WorkDir = Annotated[
    Path | None, typer.Option(help="Work on this work directory of enrich, not on the workers.")
]


def export(
    urls: Urls = None,
    site: options.Sites = None,
    image_status: options.ImageStatuses = None,
    due: Annotated[bool, typer.Option("--due", help="Only the pages that are due.")] = False,
    accept_loss: Annotated[
        bool, typer.Option("--accept-loss", help="Go on though the changelog has lost rows.")
    ] = False,
    config: options.ConfigFiles = None,
    work_dir: WorkDir = None,
) -> None:
    """Print the latest document of each live URL, exactly as it was sent.

    Example: pagecover export --work-dir .pagecover --site example.com > documents.jsonl
    """
    wanted = options.record_filter(site, image_status)

    def work(commands: "Commands") -> Awaitable[None]:
        return commands.export(due)

    _run(work, urls, wanted, config, work_dir, whole=not accept_loss, read_only=True)


def refresh(
    urls: Urls = None,
    site: options.Sites = None,
    image_status: options.ImageStatuses = None,
    config: options.ConfigFiles = None,
    work_dir: WorkDir = None,
) -> None:
    """Do at once what is owed: retries, renditions under new settings, and missing objects.

    No page is fetched. It prints the documents that this gives.

    Example: pagecover refresh --config pagecover.yaml --image-status failed
    """
    wanted = options.record_filter(site, image_status)
    _run(lambda commands: commands.act("refresh"), urls, wanted, config, work_dir)


def forget(
    urls: Urls = None,
    site: options.Sites = None,
    image_status: options.ImageStatuses = None,
    block: Annotated[
        bool, typer.Option("--block", help="Keep the URLs out, even under force.")
    ] = False,
    unblock: Annotated[bool, typer.Option("--unblock", help="Let these URLs in again.")] = False,
    config: options.ConfigFiles = None,
    work_dir: WorkDir = None,
) -> None:
    """Erase pages, and the pictures that no other page uses. Each gets a gone document.

    Example: pagecover forget https://example.com/a-page --block --config pagecover.yaml
    """
    if not (urls or site or image_status):
        raise ConfigError("name the URLs to forget, or give --site or --image-status")
    if unblock and (block or site or image_status):
        raise ConfigError(
            "--unblock takes only URLs, since nothing else is known of a blocked page"
        )

    def work(commands: "Commands") -> Awaitable[None]:
        return commands.act("unblock") if unblock else commands.forget(block)

    _run(work, urls, options.record_filter(site, image_status), config, work_dir)


def pin(
    arguments: Annotated[
        list[str] | None, typer.Argument(metavar="URL [PICTURE]", show_default=False)
    ] = None,
    none: Annotated[bool, typer.Option("--none", help="Fix the page at no picture.")] = False,
    clear: Annotated[bool, typer.Option("--clear", help="End the pin.")] = False,
    site: options.Sites = None,
    image_status: options.ImageStatuses = None,
    config: options.ConfigFiles = None,
    work_dir: WorkDir = None,
) -> None:
    """Fix a page's picture, across recrawls.

    Example: pagecover pin https://example.com/a-page https://example.com/right.jpg

    Example: pagecover pin --clear --site example.com --work-dir .pagecover
    """
    urls, filtered = list(arguments or ()), bool(site or image_status)
    if none or clear:
        valid, image_url = none != clear and (len(urls) == 1 or (filtered and not urls)), None
    else:
        valid, image_url = len(urls) == (1 if filtered else 2), urls.pop() if urls else None
    if not valid:
        raise ConfigError("give a page's URL or a filter, and one of PICTURE, --none and --clear")
    _check_urls([image_url] if image_url is not None else [])

    def work(commands: "Commands") -> Awaitable[None]:
        return commands.act("unpin") if clear else commands.act("pin", image_url=image_url)

    _run(work, urls, options.record_filter(site, image_status), config, work_dir)


def _run(
    work: "Callable[[Commands], Awaitable[None]]",
    urls: Sequence[str] | None,
    wanted: "Filter",
    config: Sequence[Path] | None,
    work_dir: Path | None,
    whole: bool = False,
    read_only: bool = False,
) -> None:
    import uvloop

    from pagecover.batch.sink import Sink
    from pagecover.collection.commands import Commands, Counts
    from pagecover.config.load import load_config

    plain_logs()
    _check_urls(urls or ())
    settings, counts = load_config(config or ()), Counts()
    if not sys.stdout:
        raise ConfigError("standard output is closed")

    async def run() -> None:
        with contextlib.ExitStack() as opened:
            collection: PageCollection
            if work_dir:  # each is slow to import
                from pagecover.collection.work_dir import WorkDirCollection

                opening = WorkDirCollection.open(settings, work_dir, read_only)
                collection = opened.enter_context(opening)
            else:
                from pagecover.collection.workers import WorkersCollection

                collection = WorkersCollection(settings, whole)
            write = Sink(sys.stdout.fileno(), "standard output").write
            await work(Commands(settings, collection, urls or (), wanted, write, counts))

    def state() -> str:
        return f"{counts.records:,} records read, {counts.documents.total():,} documents"

    # Documents on the same terminal would tear the line, and show progress themselves.
    with contextlib.nullcontext() if sys.stdout.isatty() else activity(state):
        uvloop.run(run())
    total = counts.documents.total()
    if total or not counts.refused:
        lines: Lines = {
            "by change": counts.documents,
            "nothing to change": counts.unchanged,
            "refused": counts.refused,
            "pictures deleted": counts.deleted,
            "left out": counts.left_out,
        }
        summary(f"{total:,} document{'s' * (total != 1)}", lines)
    raise typer.Exit(1 if counts.refused else 0)


def _check_urls(addresses: Sequence[str]) -> None:
    from pagecover import urls
    from pagecover.events.page import MAX_URL_CHARS

    for address in addresses:
        if len(address) > MAX_URL_CHARS or not urls.absolute(address):
            raise ConfigError(f"{address!r:.200} is not an absolute http(s) URL")
