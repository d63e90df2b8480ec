"""Opens, and closes, all that finding a picture needs."""

import contextlib
from collections.abc import AsyncIterator
from typing import NamedTuple, Self

from pagecover.config import Config
from pagecover.fetch.client import Fetcher
from pagecover.fetch.hosts import Hosts
from pagecover.fetch.robots import Robots
from pagecover.images.archive_loader import ArchiveLoader
from pagecover.images.archives import Archives
from pagecover.images.loader import ImageLoader
from pagecover.images.renditions import Destination, Storages
from pagecover.images.selector import ImageSelector
from pagecover.pipeline.reader import PageReader
from pagecover.sandbox.pool import Sandbox


class Resources(NamedTuple):
    config: Config
    sandbox: Sandbox
    fetcher: Fetcher
    robots: Robots
    storages: Storages
    archives: Archives
    reader: PageReader
    selector: ImageSelector

    @classmethod
    @contextlib.asynccontextmanager
    async def open(
        cls,
        config: Config,
        destination: Destination | None = None,
        sandbox: Sandbox | None = None,
        hosts: Hosts | None = None,
    ) -> AsyncIterator[Self]:
        """A given `sandbox` is left open. Without a `destination`, nothing is stored."""
        async with contextlib.AsyncExitStack() as opened:
            enter = opened.enter_async_context
            sandbox = sandbox or opened.enter_context(
                contextlib.closing(Sandbox(config.limits.processes))
            )
            fetcher = await enter(Fetcher(config.fetch, hosts))
            robots = await enter(Robots(fetcher, config.fetch))
            storages = Storages(config, destination)
            archives = Archives(config, destination.objects if destination else None)
            parts = config, sandbox, fetcher, robots, storages, archives
            yield cls(*parts, PageReader(config, sandbox), await enter(_selector(*parts)))

    @contextlib.asynccontextmanager
    async def rendering(self, **settings: object) -> AsyncIterator[Self]:
        """The same search, which scales by these `featuredImage` settings and stores no file."""
        image = self.config.featured_image.model_copy(update=settings)
        config = self.config.model_copy(update={"featured_image": image})
        storages = Storages(config, None)
        parts = config, self.sandbox, self.fetcher, self.robots, storages, self.archives
        async with _selector(*parts) as selector:
            yield self._replace(storages=storages, selector=selector)


@contextlib.asynccontextmanager
async def _selector(
    config: Config,
    sandbox: Sandbox,
    fetcher: Fetcher,
    robots: Robots,
    storages: Storages,
    archives: Archives,
) -> AsyncIterator[ImageSelector]:
    permit = robots.allowed if config.fetch.robots_for_pictures else None
    loader = ImageLoader(config, fetcher, sandbox, storages, permit)
    try:
        archive_first = ArchiveLoader(loader, archives, config.limits.picture_bytes)
        yield ImageSelector(config, archive_first, fetcher)
    finally:
        await loader.close()
