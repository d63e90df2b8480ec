"""Sends that end with the broker's ack, however long an outage lasts."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

import structlog
from aiokafka.errors import (
    KafkaError,
    KafkaTimeoutError,
    MessageSizeTooLargeError,
    RecordListTooLargeError,
)

from pagecover.errors import Unavailable
from pagecover.worker.input_record import Headers

T = TypeVar("T")
# Topic, key, value, partition and headers. It returns once the broker has acked.
Send = Callable[[str, bytes | None, bytes | None, int | None, Headers | None], Awaitable[None]]
RETRY_SECONDS = 0.5

log = structlog.get_logger(__name__)


class TooLarge(Exception):
    """The topic does not take a record of this size."""


async def retry_forever(call: Callable[[], Awaitable[T]]) -> T:
    """Try until Kafka answers. Only a refusal is raised."""
    while True:
        try:
            return await call()
        except KafkaError as error:
            if not (error.retriable or isinstance(error, KafkaTimeoutError)):
                raise
        await asyncio.sleep(RETRY_SECONDS)


class AckedProducer:
    def __init__(self, send: Send, lease_valid: Callable[[], bool]) -> None:
        self._send = send
        self._lease_valid = lease_valid
        # Whether the last attempt to end failed. A cluster can answer and still take no writes.
        self.refused = False

    async def send(
        self,
        topic: str,
        key: bytes | None,
        value: bytes | None,
        partition: int | None = None,
        headers: Headers | None = None,
    ) -> None:
        async def attempt() -> None:
            while not self._lease_valid():  # noqa: ASYNC110 - it changes with the clock
                await asyncio.sleep(RETRY_SECONDS)
            try:
                await self._send(topic, key, value, partition, headers)
            except KafkaError as error:
                if not self.refused:
                    log.warning("Kafka did not take a record", topic=topic, error=repr(error))
                self.refused = True
                raise
            self.refused = False

        try:
            await retry_forever(attempt)
        except (MessageSizeTooLargeError, RecordListTooLargeError):
            raise TooLarge(f"too large for the topic {topic}") from None
        except Exception as error:  # never the page's fault
            raise Unavailable(f"Kafka refuses a record for the topic {topic}: {error!r}") from None
