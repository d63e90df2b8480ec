"""Keeps connections for the next request, since a TLS handshake costs more than a download."""

from functools import partial
from typing import Any

import aiohttp
from aiohttp.client_proto import ResponseHandler
from aiohttp.connector import Connection

MOST_IDLE = 128  # each holds some 400 KB


class Connector(aiohttp.TCPConnector):
    """aiohttp bounds idle connections by time alone. This also closes the oldest of too many."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._idle: dict[ResponseHandler, None] = {}  # oldest first

    @property
    def full(self) -> bool:
        """To keep one more connection, it would have to close another."""
        return len(self._idle) >= MOST_IDLE and next(iter(self._idle)).is_connected()

    async def connect(self, *request: Any, **options: Any) -> Connection:
        connection = await super().connect(*request, **options)
        assert connection.protocol is not None
        self._idle.pop(connection.protocol, None)
        connection.add_callback(partial(self._released, connection.protocol))
        return connection

    def _released(self, protocol: ResponseHandler) -> None:
        if not protocol.should_close:
            self._idle[protocol] = None
        if len(self._idle) > MOST_IDLE:  # their servers may have closed some
            self._idle = {each: None for each in self._idle if each.is_connected()}
        if len(self._idle) > MOST_IDLE:
            del self._idle[oldest := next(iter(self._idle))]
            oldest.close()
