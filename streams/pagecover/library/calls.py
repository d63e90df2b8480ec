"""One page in one call, from async or from blocking code.

The calls run on a loop of their own, in a daemon thread. So they share the sandbox, whose start
takes far longer than a page does, and the blocking ones work inside a running loop too.
"""

import asyncio
import atexit
import os
import selectors
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import TypeVar, Unpack

from pagecover.fetch import dns
from pagecover.fetch.hosts import Hosts
from pagecover.images.scoring import ImageCandidate
from pagecover.library.picker import PageOptions, Picker, Settings, as_config
from pagecover.sandbox.pool import Sandbox

T = TypeVar("T")


class _Background:
    def __init__(self) -> None:
        # Not epoll, which a fork shares: on its way out, the child would unhook our sockets.
        # Some builds for macOS have no poll.
        selector = getattr(selectors, "PollSelector", selectors.SelectSelector)
        self._loop = asyncio.SelectorEventLoop(selector())
        self._sandbox = Sandbox()
        self._hosts: dict[tuple[int, float], Hosts] = {}  # so that calls share each host's limits
        threading.Thread(target=self._loop.run_forever, name="pagecover", daemon=True).start()

    def submit(self, config: Settings, call: Callable[[Picker], Awaitable[T]]) -> Future[T]:
        async def run() -> T:
            self._resolver = dns.resolver()  # held, so that all calls share it
            fetch = (settings := as_config(config)).fetch
            limits = fetch.connections_per_host, fetch.requests_per_host_second
            hosts = self._hosts.setdefault(limits, Hosts(fetch))
            async with Picker(settings, sandbox=self._sandbox, hosts=hosts) as picker:
                return await call(picker)

        return asyncio.run_coroutine_threadsafe(run(), self._loop)

    def close(self, process_id: int) -> None:
        async def close() -> None:
            self._sandbox.close()

        if os.getpid() == process_id:
            asyncio.run_coroutine_threadsafe(close(), self._loop).result()


_starting = threading.Lock()
_backgrounds: dict[int, _Background] = {}  # by process, since a fork does not copy the thread


def _submit(config: Settings, call: Callable[[Picker], Awaitable[T]]) -> Future[T]:
    with _starting:
        if (process_id := os.getpid()) not in _backgrounds:
            _backgrounds[process_id] = _Background()
            atexit.register(_backgrounds[process_id].close, process_id)
    return _backgrounds[process_id].submit(config, call)


async def best_image(
    url: str, query: str | None = None, *, config: Settings = None, **options: Unpack[PageOptions]
) -> ImageCandidate | None:
    """The picture that best stands for a page, or None. Raises `PageNotLoaded`."""
    return await asyncio.wrap_future(_submit(config, lambda p: p.best_image(url, query, **options)))


def best_image_sync(
    url: str, query: str | None = None, *, config: Settings = None, **options: Unpack[PageOptions]
) -> ImageCandidate | None:
    """`best_image` for blocking code."""
    return _submit(config, lambda p: p.best_image(url, query, **options)).result()


async def image_candidates(
    url: str, query: str | None = None, *, config: Settings = None, **options: Unpack[PageOptions]
) -> list[ImageCandidate]:
    """Every candidate of a page, best first, none of them downloaded. Raises `PageNotLoaded`."""
    call = _submit(config, lambda p: p.image_candidates(url, query, **options))
    return await asyncio.wrap_future(call)


def image_candidates_sync(
    url: str, query: str | None = None, *, config: Settings = None, **options: Unpack[PageOptions]
) -> list[ImageCandidate]:
    """`image_candidates` for blocking code."""
    return _submit(config, lambda p: p.image_candidates(url, query, **options)).result()
