"""The items of files, directories and pipes."""

import contextlib
from collections.abc import Generator, Iterator
from pathlib import Path

from pagecover.config.limits import Limits
from pagecover.inputs import formats, json_lines, mhtml, saved_pages
from pagecover.inputs.formats import Format
from pagecover.inputs.item import Item
from pagecover.inputs.opening import opened, shown
from pagecover.inputs.run import Run
from pagecover.inputs.scratch import ScratchArchives
from pagecover.inputs.sources import STDIN, Sources, Tally, Unreadable
from pagecover.inputs.stream import Damaged, Stream


def items(
    sources: Sources, limits: Limits, tally: Tally, archives: ScratchArchives
) -> Generator[Item, None, None]:
    """It blocks. A file that cannot be read is noted in `tally`, and costs only itself."""
    run = Run(sources.files, iter(sources.html_urls), limits, tally, archives)
    for name in sources.files:
        with refusing(name, tally):
            if name and name != STDIN and Path(name).is_dir():
                yield from saved_pages.of_site(Path(name), run)
                continue
            with opened(name, tally) as stream:
                yield from _items(stream, run)
    if run.warc_index:
        run.warc_index.close()
    if (spare := next(run.html_urls, None)) and not tally.unreadable:
        tally.refuse(f"--url {spare}", "no saved HTML page goes with it; to fetch, drop --url")


@contextlib.contextmanager
def refusing(name: str, tally: Tally) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        tally.refuse(shown(name), f"cannot be read: {error.strerror}")
    except (Unreadable, Damaged) as error:
        tally.refuse(shown(name), error)


def _items(stream: Stream, run: Run) -> Iterator[Item]:
    while True:
        try:
            kind, stream = formats.identify(stream)
            break
        except Damaged as damage:
            yield Item.broken(stream.name, str(damage))
    yield from _READERS[kind](stream, run)


def _web_archive(stream: Stream, run: Run) -> Iterator[Item]:
    from pagecover.inputs import warc  # slow to import

    return warc.items(stream, run)


_READERS = {
    Format.JSON: lambda stream, run: json_lines.items(stream, run.limits.page_bytes),
    Format.WEB_ARCHIVE: _web_archive,
    Format.MHTML: mhtml.items,
    Format.HTML: saved_pages.of_file,
}
