"""Works through the retries that a table owes: each host's in order, and the hosts in turn."""

import asyncio
import contextlib
from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Mapping

from pagecover import times
from pagecover.errors import first_failure
from pagecover.fetch.hosts import QUEUE_SECONDS
from pagecover.pipeline.flow import Pipeline
from pagecover.sites.corrections import queue_changed
from pagecover.table.retry_index import Owed, RetryIndex
from pagecover.table.store import RowStore

_POLL_SECONDS = 0.5
_GATHER_SECONDS = 0.02  # so that one pass serves many retries that end close together


class RetryRunner:
    """`handle` gets a store's name and a row's key. Writing that row ends its entry."""

    def __init__(
        self,
        pipeline: Pipeline,
        stores: Mapping[int, RowStore],
        kinds: Collection[Owed],
        handle: Callable[[int, bytes], Awaitable[None]],
    ) -> None:
        self._indexes = [(name, rows.retries) for name, rows in stores.items()]
        self._kinds, self._handle = kinds, handle
        self._sites, self._stores = pipeline.sites, stores.values()
        self._hosts = pipeline.resources.fetcher.hosts
        # Twice the connections keep a host busy while some pages are being scaled and sent.
        self._per_host = 2 * pipeline.config.fetch.connections_per_host
        self._most = max(pipeline.config.limits.pages_in_flight // 2, 1)
        self._running = Counter[str]()
        self._count, self._stopping = 0, False
        self._ended = asyncio.Event()

    def stop_when_idle(self) -> None:
        """`run` then ends once all that is left is minutes away."""
        self._stopping = True
        self._ended.set()

    async def run(self) -> None:
        """Raises what `handle` raises."""
        try:
            async with asyncio.TaskGroup() as tasks:
                while True:
                    self._ended.clear()
                    if self._sites:
                        await queue_changed(self._sites, self._stores)
                    self._start_due(tasks)
                    if self._stopping and self._is_idle():
                        return
                    with contextlib.suppress(TimeoutError):
                        async with asyncio.timeout(_POLL_SECONDS):
                            await self._ended.wait()
                        await asyncio.sleep(_GATHER_SECONDS * bool(self._count))
        except ExceptionGroup as failures:
            raise first_failure(failures) from None

    def _start_due(self, tasks: asyncio.TaskGroup) -> None:
        now_ms = times.now_ms()
        self._indexes = self._indexes[1:] + self._indexes[:1]  # so that none is always last
        for _, index in self._indexes:
            for owed in self._kinds:
                index.enqueue_due(owed, now_ms)
        queues = [(name, index, host) for name, index in self._indexes for host in index.hosts]
        while queues:  # each round takes one page from every queue that has room
            queues = [queue for queue in queues if self._start_next(tasks, *queue)]

    def _start_next(
        self, tasks: asyncio.TaskGroup, name: int, index: RetryIndex, host: str
    ) -> bool:
        full = self._count >= self._most or self._running[host] >= self._per_host
        if full or self._hosts.paused_seconds(host) or not (key := index.take(host)):
            return False
        self._running[host] += 1
        self._count += 1
        tasks.create_task(self._retry(name, index, host, key))
        return True

    async def _retry(self, name: int, index: RetryIndex, host: str, key: bytes) -> None:
        await self._handle(name, key)
        index.done(host, key)
        self._running[host] -= 1
        if not self._running[host]:
            del self._running[host]
        self._count -= 1
        self._ended.set()

    def _is_idle(self) -> bool:
        soon_ms = times.now_ms() + QUEUE_SECONDS * 1000
        return not self._count and not any(
            any((index.next_ms(owed) or soon_ms) < soon_ms for owed in self._kinds)
            or any(self._hosts.paused_seconds(host) < QUEUE_SECONDS for host in index.hosts)
            for _, index in self._indexes
        )
