"""`pagecover publish`."""

import contextlib
import signal
from collections import Counter
from typing import Annotated

import typer

from pagecover.cli import options
from pagecover.cli.display.progress import Counts, progress
from pagecover.cli.display.terminal import plain_logs, say
from pagecover.errors import BadEvent, ConfigError


def publish(
    inputs: options.Inputs = None,
    url: options.HtmlUrls = None,
    urls: options.UrlLists = None,
    sitemap: options.Sitemaps = None,
    due: options.Due = False,
    site: options.Sites = None,
    image_status: options.ImageStatuses = None,
    force: options.Force = False,
    offline: options.Offline = False,
    follow: Annotated[
        bool, typer.Option("--follow", help="With --due: follow the due topic until Ctrl-C.")
    ] = False,
    check_with: Annotated[
        str | None,
        typer.Option(
            metavar="WORKER_URL",
            help="The worker that says which URLs are due. By default, the config's web address.",
        ),
    ] = None,
    config: options.ConfigFiles = None,
) -> None:
    """Send pages in files or on the web to the workers' input topic.

    A URL is fetched only if it is due, and conditionally. Exits 1 if a record was not valid.

    Example: pagecover publish crawl.warc.gz --config pagecover.yaml

    Example: pagecover publish --sitemap https://example.com/ --check-with http://worker:6066

    Example: pagecover publish --due --follow --config pagecover.yaml
    """
    import uvloop

    from pagecover.client.due import follow_due
    from pagecover.client.producer import Producer
    from pagecover.client.recrawl import RecrawlClient
    from pagecover.collection.workers import WorkersCollection
    from pagecover.config.load import load_config
    from pagecover.inputs.reader import read
    from pagecover.inputs.remembered import due_entries
    from pagecover.inputs.scratch import ScratchArchives
    from pagecover.inputs.sources import Sources, Tally

    plain_logs()
    if follow and (site or image_status or not due):
        raise ConfigError("--follow goes with --due, and takes no --site or --image-status")
    wanted = options.due_filter(due, site, image_status)
    sources = Sources(inputs or (), url or (), urls or (), sitemap or (), wanted, force, offline)
    settings, tally, seen = load_config(config or ()), Tally(), Counter[str]()
    archives = ScratchArchives(settings.limits.picture_bytes)
    producer, recrawl = Producer(settings, archives), RecrawlClient(settings.web, check_with)
    # A worker that was asked for must answer. The default one may not have started yet.
    advise = recrawl.check if check_with else recrawl.try_check

    async def run() -> None:
        remembered = None
        if follow:
            remembered = follow_due(settings, producer.flush)
            signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
        elif wanted:
            remembered = due_entries(WorkersCollection(settings).records(), wanted, settings, tally)
        found = read(sources, settings, tally, advise, None, remembered, archives)
        async with producer, recrawl, contextlib.aclosing(found) as items:
            async for item in items:
                try:
                    await producer.send(item.page())
                    seen["queued"] += 1
                except BadEvent as error:
                    say(f"pagecover: {item.source}: {error}")
                    seen["refused"] += 1

    def counts() -> Counts:
        return {"published": producer.acked, "not valid": seen["refused"]}

    usual_stop = [KeyboardInterrupt] if follow else []
    with progress(tally, seen.total, counts), contextlib.suppress(*usual_stop):
        uvloop.run(run())
    raise typer.Exit(tally.exit_code(seen["refused"]))
