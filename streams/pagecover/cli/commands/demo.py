"""`pagecover demo`."""

import signal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pagecover.cli.display.terminal import plain_logs, say
from pagecover.cli.options import DEFAULT_WORK_DIR, ConfigFiles
from pagecover.errors import ConfigError

if TYPE_CHECKING:
    from pagecover.demo.visits import Row

_GALLERY = DEFAULT_WORK_DIR / "demo.html"


def demo(
    serve: Annotated[
        bool, typer.Option("--serve", help="Only serve the sample site, until interrupted.")
    ] = False,
    stream: Annotated[
        bool, typer.Option("--stream", help="Use a worker, and the servers that --config names.")
    ] = False,
    config: ConfigFiles = None,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="Of the sample site. 0 takes a free one.")
    ] = 0,
    gallery: Annotated[
        Path | None, typer.Option(help="Where to write the gallery.", show_default=str(_GALLERY))
    ] = None,
) -> None:
    """Enrich a small sample site twice, and show the outcomes and the thumbnails.

    Example: pagecover demo

    Example: pagecover demo --serve --port 8000

    Example: pagecover demo --stream --config .stack/pagecover.json
    """
    import asyncio

    import uvloop

    plain_logs()
    if serve and (stream or gallery):
        raise ConfigError("--serve goes with neither --stream nor --gallery")
    if config and not stream:
        raise ConfigError("--config goes with --stream: the demo has settings of its own")
    if serve:
        uvloop.run(_serve(port))
        return

    from rich.console import Console

    from pagecover.demo import report

    try:
        rows = uvloop.run(_visit(port, config or [], stream))
    except asyncio.CancelledError:
        raise typer.Exit(128 + signal.SIGTERM) from None
    Console().print(report.table(rows))
    held = sum(row.second_visit == "not-due" for row in rows)
    typer.echo(
        f"On the second visit a daily rule held back {held} of {len(rows)} pages. The sitemap let\n"
        "the article pass, with a newer lastmod, and the product, with changefreq always.\n"
    )
    typer.echo(f"Gallery: {report.write_gallery(rows, gallery, _GALLERY).as_uri()}")


async def _visit(port: int, config: list[Path], stream: bool) -> "list[Row]":
    import asyncio
    import tempfile

    from pagecover.config.load import load_config
    from pagecover.demo.local import Local
    from pagecover.demo.visits import visit_twice

    # Like Ctrl-C, SIGTERM must stop the worker and remove what the demo has made.
    task = asyncio.current_task()
    assert task
    task.get_loop().add_signal_handler(signal.SIGTERM, lambda: task.cancelling() or task.cancel())
    with tempfile.TemporaryDirectory(prefix="pagecover-demo-") as work_dir:
        if not stream:
            return await visit_twice(Local(Path(work_dir)), port)
        from pagecover.demo.stream import Stream

        async with Stream.open(load_config(config), Path(work_dir)) as host:
            say("Publishing the sample site to Kafka, for a worker that is starting")
            return await visit_twice(host, port)


async def _serve(port: int) -> None:
    import asyncio

    from pagecover.demo.site import serve
    from pagecover.fetch.guard_hints import ALLOW_LOOPBACK

    async with serve(port) as site:
        typer.echo(site.url)
        say("Serving the sample site until Ctrl-C. To let pagecover fetch from this machine:")
        say(f"  export {ALLOW_LOOPBACK}")
        say(f"  pagecover enrich --sitemap {site.url}/sitemap.xml")
        await asyncio.Event().wait()
