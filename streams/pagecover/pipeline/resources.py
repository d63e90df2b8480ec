"""Puts together, and takes down, all that finding a picture needs."""

import contextlib
from collections.abc import AsyncIterator
from typing import NamedTuple, Self

from pagecover.config import Config
from pagecover.fetch.client import Fetcher
from pagecover.images.loader import ImageLoader
from pagecover.images.renditions import Destination, Storages
from pagecover.images.selector import ImageSelector
from pagecover.pipeline.reader import PageReader
from pagecover.sandbox.pool import Sandbox


class Resources(NamedTuple):
    sandbox: Sandbox
    fetcher: Fetcher
    reader: PageReader
    selector: ImageSelector

    @classmethod
    @contextlib.asynccontextmanager
    async def open(
        cls, config: Config, destination: Destination | None = None, sandbox: Sandbox | None = None
    ) -> AsyncIterator[Self]:
        """A `sandbox` that is handed in is left open."""
        async with contextlib.AsyncExitStack() as opened:
            if not sandbox:
                sandbox = Sandbox(config.limits.processes)
                opened.callback(sandbox.close)
            fetcher = Fetcher(config.fetch)
            opened.push_async_callback(fetcher.close)
            loader = ImageLoader(
                config, fetcher, sandbox, Storages(config.featured_image, destination)
            )
            opened.push_async_callback(loader.close)
            selector = ImageSelector(config, loader, fetcher)
            yield cls(sandbox, fetcher, PageReader(config, sandbox), selector)
