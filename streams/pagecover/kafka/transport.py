"""Makes aiokafka's clients outlast a reset connection, and a broker that has stopped answering.

It uses aiokafka's private parts. The clients take no other class for a connection, so `install`
replaces theirs in the whole process.
"""

import asyncio
import logging
import random
import time
from collections import defaultdict
from collections.abc import Awaitable
from contextlib import closing, nullcontext, suppress
from functools import partial
from typing import Any

from aiokafka import conn
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.admin import client as admin
from aiokafka.client import AIOKafkaClient, ConnectionGroup
from aiokafka.conn import AIOKafkaConnection, CloseReason
from aiokafka.consumer import consumer
from aiokafka.errors import (
    KafkaConnectionError,
    KafkaError,
    NodeNotReadyError,
    RequestTimedOutError,
    for_code,
)
from aiokafka.producer import producer
from aiokafka.protocol.commit import OffsetFetchRequest
from aiokafka.structs import BrokerMetadata

from pagecover.retrying import attempts

CONNECT_SECONDS = 10
# A reset connection is tried again for this long where aiokafka would give up at once.
RESET_SECONDS = 3
# How long a request waits before we check that its broker is alive.
CHECK_SECONDS = 2
# A broker that has let one client time out gets less patience from all of them for a while.
# Otherwise a worker's five clients would find it out one after another.
SILENT_CONNECT_SECONDS, SILENT_FOR_SECONDS = 1, 30
_silent_until: dict[tuple[str, int], float] = {}

DEFAULT, COORDINATION = ConnectionGroup.DEFAULT, ConnectionGroup.COORDINATION

log = logging.getLogger(__name__)


class Connection(AIOKafkaConnection):  # type: ignore[misc]
    def __init__(self, *address: Any, on_close: Any = None, **options: Any) -> None:
        super().__init__(*address, on_close=on_close, **options)
        self._another = partial(Connection, *address, **options)
        self._established = False
        self._watching: asyncio.Task[None] | None = None

    async def connect(self) -> Any:
        # The kernel accepts connections for a frozen broker, which then fails to greet them.
        address = self.host, self.port
        known = time.monotonic() < _silent_until.get(address, 0)
        try:
            async with asyncio.timeout(SILENT_CONNECT_SECONDS if known else CONNECT_SECONDS):
                streams = await super().connect()
        except TimeoutError:
            if not known:
                _silent_until[address] = time.monotonic() + SILENT_FOR_SECONDS
            raise
        _silent_until.pop(address, None)
        self._established = True
        return streams

    def send(self, request: Any, expect_response: bool = True) -> Awaitable[Any]:
        # aiokafka hears of a reset a few turns of the loop after the transport. In between, uvloop
        # meets a write with RuntimeError, which would end the background task that made it.
        if self._writer and self._writer.is_closing():
            self.close(CloseReason.CONNECTION_BROKEN)
        response = super().send(request, expect_response)
        if self._established and (self._watching is None or self._watching.done()):
            self._watching = asyncio.create_task(self._watch())
        return self._close_on_timeout(response)

    def close(self, reason: Any = None, exc: Any = None) -> Any:
        if self._watching:
            self._watching.cancel()
        return super().close(reason, exc)

    async def _close_on_timeout(self, response: Awaitable[Any]) -> Any:
        """Answers come in order, so every later request would wait behind this one."""
        try:
            return await response
        except TimeoutError:
            self.close(CloseReason.CONNECTION_TIMEOUT)
            raise RequestTimedOutError from None

    async def _watch(self) -> None:
        """A request may rightly take a minute, so its timeout is slow to find a frozen broker."""
        while self._requests:
            last_answer = self._last_action
            await asyncio.sleep(CHECK_SECONDS)
            silent = self._last_action == last_answer
            if silent and not await self._broker_is_alive() and self._last_action == last_answer:
                self.close(CloseReason.CONNECTION_TIMEOUT)

    async def _broker_is_alive(self) -> bool:
        try:
            with closing(self._another()) as another, suppress(KafkaError):  # a refusal will do
                await another.connect()
        except OSError:
            return False
        return True


class Client(AIOKafkaClient):  # type: ignore[misc]
    # aiokafka connects under one lock for all brokers, so a frozen one keeps it from the others.
    _get_conn_lock = nullcontext()

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._connecting: defaultdict[tuple[Any, int], asyncio.Lock] = defaultdict(asyncio.Lock)

    async def bootstrap(self) -> None:
        await attempts(KafkaConnectionError, RESET_SECONDS)(super().bootstrap)

    async def send(self, node_id: Any, request: Any, *, group: int = DEFAULT) -> Any:
        response = await super().send(node_id, request, group=group)
        # A consumer overlooks this code. It would take "ask another broker" for "nothing is
        # committed", and read its partitions again from the beginning.
        fetches_offsets = group == COORDINATION and isinstance(request, OffsetFetchRequest)
        if fetches_offsets and (code := getattr(response, "error_code", None)):
            raise for_code(code)()
        return response

    async def _get_conn(self, node_id: Any, *, group: int = DEFAULT, **options: Any) -> Any:
        """Callers that come during an attempt to connect share its result."""
        lock = self._connecting[node_id, group]
        shared = lock.locked()
        async with lock:
            if shared:
                return self._conns.get((node_id, group))
            return await super()._get_conn(node_id, group=group, **options)

    async def _metadata_update(self, cluster: Any, topics: Any) -> bool:
        """One task makes every update. Were it to end, whatever waits for one would never wake."""
        try:
            if await super()._metadata_update(cluster, topics):
                return True
        except Exception:
            log.exception("Kafka's metadata was not updated")
        # The brokers that were up at the last update may be just those that are down now.
        configured = (
            BrokerMetadata(f"{host}:{port}", host, port, None) for host, port, _ in self.hosts
        )
        self.cluster._brokers = self.cluster._brokers | {each.nodeId: each for each in configured}
        return False


class Admin(AIOKafkaAdminClient):  # type: ignore[misc]
    async def _send_request(self, request: Any, node_id: Any = None) -> Any:
        """These requests are safe to repeat.

        A broker also ends an expired login by hanging up at the next request.
        """
        return await attempts(KafkaConnectionError, RESET_SECONDS)(self._ask, request, node_id)

    async def _send_request_to_node(self, node_id: Any, request: Any) -> Any:
        """The way to the controller, which creates topics."""
        send = super()._send_request_to_node
        return await attempts(KafkaConnectionError, RESET_SECONDS)(send, node_id, request)

    async def _ask(self, request: Any, node_id: Any) -> Any:
        """Ask each broker that would do, until one answers."""
        known = [broker.nodeId for broker in self._client.cluster.brokers()]
        for node in random.sample(known, len(known)) if node_id is None else [node_id]:
            with suppress(KafkaConnectionError, NodeNotReadyError):
                return await super()._send_request(request, node)
        raise KafkaConnectionError("no broker answers")


def install() -> None:
    vars(conn)["AIOKafkaConnection"] = Connection
    for module in (admin, consumer, producer):
        vars(module)["AIOKafkaClient"] = Client
