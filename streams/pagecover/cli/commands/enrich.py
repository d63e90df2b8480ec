"""`pagecover enrich`."""

import contextlib
import sys

import typer

from pagecover.cli import options
from pagecover.cli.display.progress import Counts, progress
from pagecover.cli.display.terminal import plain_logs, say
from pagecover.errors import ConfigError


def enrich(
    inputs: options.Inputs = None,
    url: options.HtmlUrls = None,
    urls: options.UrlLists = None,
    sitemap: options.Sitemaps = None,
    due: options.Due = False,
    site: options.Sites = None,
    image_status: options.ImageStatuses = None,
    force: options.Force = False,
    offline: options.Offline = False,
    config: options.ConfigFiles = None,
    work_dir: options.WorkDir = options.DEFAULT_WORK_DIR,
) -> None:
    """Turn pages in files or on the web into documents on standard output, with no server.

    Skips and dead letters go to the work directory. Exits 1 if there was a dead letter.

    Example: pagecover enrich pages.jsonl crawl.warc.gz > documents.jsonl

    Example: pagecover enrich site/ --url https://example.com/ --offline

    Example: pagecover enrich --sitemap https://example.com/sitemap.xml
    """
    import uvloop

    from pagecover.batch import run
    from pagecover.batch.outputs import DEAD_LETTERS, Outputs
    from pagecover.config.load import load_config
    from pagecover.fetch.guard_hints import refused_pictures
    from pagecover.inputs.sources import Sources, Tally

    plain_logs()
    wanted = options.due_filter(due, site, image_status)
    sources = Sources(inputs or (), url or (), urls or (), sitemap or (), wanted, force, offline)
    settings, tally = load_config(config or []), Tally()
    if not sys.stdout:
        raise ConfigError("standard output is closed")

    def counts() -> Counts:
        return {
            "documents": outputs.documents,
            "picture status": outputs.pictures,
            "picture errors": outputs.picture_errors,
            "waited for a host": outputs.parked,
            "corrected": outputs.corrected,
            "skipped": outputs.skips,
            "not content": outputs.not_content,
            "dead letters": outputs.dead_letters,
        }

    with (
        contextlib.closing(Outputs(sys.stdout.fileno(), work_dir)) as outputs,
        # Documents on the same terminal would tear the bar, and show progress themselves.
        progress(tally, lambda: outputs.total, counts, bar=not sys.stdout.isatty()),
    ):
        uvloop.run(run.enrich(sources, settings, work_dir, outputs, tally))
    if note := refused_pictures():
        say(note)
    if outputs.dead_letters:
        say(f"Correct the dead letters in {work_dir / DEAD_LETTERS}, and enrich that file.")
    raise typer.Exit(tally.exit_code(outputs.dead_letters))
