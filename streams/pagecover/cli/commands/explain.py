"""`pagecover explain`."""

import contextlib
import logging
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

from pagecover.cli import options
from pagecover.cli.display.terminal import plain_logs, printable_json
from pagecover.errors import BadEvent

if TYPE_CHECKING:
    from pagecover.config import Config
    from pagecover.events.page import PageEvent
    from pagecover.explain import Explanation
    from pagecover.inputs.sources import Sources
    from pagecover.pipeline.resources import Resources

log = logging.getLogger(__name__)


def explain(
    page: Annotated[
        str,
        typer.Argument(metavar="URL|FILE", help="A URL to fetch, or any file that enrich reads."),
    ],
    url: Annotated[
        str | None, typer.Option(metavar="URL", help="Where a saved HTML page came from.")
    ] = None,
    only: Annotated[
        str | None, typer.Option(metavar="URL", help="Of a file's pages, explain just this one.")
    ] = None,
    query: Annotated[str | None, typer.Option(help="Words that the picture should match.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="One line of JSON a page.")] = False,
    config: options.ConfigFiles = None,
) -> None:
    """Show each candidate picture of a page, with its score, its reasons and why it lost.

    Nothing is stored or remembered. Exits 1 if a page could not be fetched or read.

    Example: pagecover explain https://example.com/news/story

    Example: pagecover explain story.html --url https://example.com/news/story --json
    """
    import uvloop
    from rich.console import Console

    from pagecover import urls
    from pagecover.cli.display.explanation import readable
    from pagecover.config.load import load_config
    from pagecover.inputs.sources import Sources

    plain_logs()
    if only and not urls.absolute(only):
        raise typer.BadParameter("must be an absolute http(s) URL", param_hint="--only")
    sources, console = Sources([page], [url] if url else []), Console()

    def show(explanation: "Explanation") -> None:
        if as_json:
            sys.stdout.buffer.write(printable_json(explanation.to_json()) + b"\n")
            sys.stdout.flush()
        else:
            console.print(readable(explanation), soft_wrap=True)

    settings, wanted = load_config(config or []), urls.absolute(only or "")
    raise typer.Exit(uvloop.run(_explain_all(sources, settings, wanted, query, show)))


async def _explain_all(
    sources: "Sources",
    config: "Config",
    wanted: str | None,
    query: str | None,
    show: "Callable[[Explanation], None]",
) -> int:
    from pagecover.inputs.reader import read
    from pagecover.inputs.scratch import ScratchArchives
    from pagecover.inputs.sources import Tally
    from pagecover.pipeline.resources import Resources

    tally, shown, failed = Tally(), 0, 0
    async with Resources.open(config) as resources:
        resources.archives.local = archives = ScratchArchives(config.limits.picture_bytes)
        items = read(sources, config, tally, robots=resources.robots, archives=archives)
        async with contextlib.aclosing(items):
            async for item in items:
                try:
                    page = item.page()
                    if wanted in (None, page.identity):
                        page.query = query or page.query
                        show(await _explained(page, resources))
                        shown += 1
                except BadEvent as error:
                    log.error("%s: %s", item.source, error)
                    failed += 1
    if not (shown or failed or tally.unreadable or sources.fetches):
        log.error("%s holds no page%s", sources.inputs[0], f" at {wanted}" if wanted else "")
    return tally.exit_code(failed or not shown)


async def _explained(page: "PageEvent", resources: "Resources") -> "Explanation":
    from pagecover.explain import explain

    if not 200 <= page.status < 300:
        raise BadEvent(f"there is no page to explain (status {page.status})")
    config = resources.config
    if page.archive_ref:
        resources.archives.check(page.archive_ref)
    if not (page.body_ref or (page.archive_ref or "").startswith("s3://")):
        return await explain(page, resources)
    from pagecover.storage.s3 import S3Store

    if not config.object_store:
        raise BadEvent("body_ref: no objectStore is configured")
    async with S3Store.open(config.object_store, patient=False) as store:
        resources.archives.objects = store
        if page.body_ref:
            page.body_base64 = await store.body(page.body_ref, config.limits.page_bytes)
        return await explain(page, resources)
