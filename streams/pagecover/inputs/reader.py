"""The one reader: files in their order, and then the URLs to fetch."""

import contextlib
from collections.abc import AsyncGenerator
from pathlib import Path
from typing import TYPE_CHECKING

from pagecover.config import Config
from pagecover.inputs import ahead, files
from pagecover.inputs.item import Item
from pagecover.inputs.scratch import ScratchArchives
from pagecover.inputs.sources import STDIN, Sources, Tally

if TYPE_CHECKING:
    from pagecover.fetch.robots import Robots
    from pagecover.inputs.crawl import Advise
    from pagecover.inputs.listing import Batches

_AHEAD_BYTES = 2 * 2**20
_ITEM_BYTES = 4096  # so that a batch of tiny items does not hold the loop either


async def read(
    sources: Sources,
    config: Config,
    tally: Tally,
    advise: "Advise | None" = None,
    robots: "Robots | None" = None,
    remembered: "Batches | None" = None,
    archives: ScratchArchives | None = None,
) -> AsyncGenerator[Item, None]:
    """Use it in `contextlib.aclosing`. `item.page()` gives each event, or raises `BadEvent`.

    `advise` says which URLs are due, and gives their validators. Without it, all are fetched.
    Only its failures are raised: an input that cannot be read is logged, and noted in `tally`.
    A caller that fetches pictures hands in its `robots`, so that both share their hosts' limits.
    `remembered` are more URLs to fetch, after all others.
    The pictures in the files go to `archives`, which must outlast the work on their pages.
    """
    tally.total = _size(sources.files)
    archives = archives or ScratchArchives(config.limits.picture_bytes)
    found = files.items(sources, config.limits, tally, archives)
    batches = ahead.batches(found, lambda item: item.size + _ITEM_BYTES, _AHEAD_BYTES)
    async with contextlib.aclosing(batches):
        async for batch in batches:
            while batch:
                yield batch.popleft()._replace(force=sources.force, offline=sources.offline)
    if sources.fetches:
        # These are slow to import.
        from pagecover.fetch.client import Fetcher
        from pagecover.fetch.robots import Robots
        from pagecover.inputs.crawl import Crawl

        tally.done, tally.total = 0, None
        async with contextlib.AsyncExitStack() as opened:
            enter = opened.enter_async_context
            robots = robots or await enter(Robots(await enter(Fetcher(config.fetch)), config.fetch))
            fetched = Crawl(config, tally, advise, robots).items(sources, remembered)
            async for item in await enter(contextlib.aclosing(fetched)):
                yield item._replace(force=sources.force)


def _size(names: list[str]) -> int | None:
    with contextlib.suppress(OSError):
        paths = [Path(name) for name in names]
        if STDIN not in names and not any(path.is_fifo() or path.is_dir() for path in paths):
            return sum(path.stat().st_size for path in paths if path.exists())
    return None
