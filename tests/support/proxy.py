"""A TCP proxy on loopback that can reset the connections that it carries."""

import asyncio
import socket
import struct
import time
from contextlib import suppress

from infra.stack.server import HOST

# With this, closing a socket sends RST instead of FIN.
_NO_LINGER = struct.pack("ii", 1, 0)


class Proxy:
    """Within `async with`, it passes what arrives at `port` on to the port `target`."""

    def __init__(self, port, target):
        self.address = f"{HOST}:{port}"
        self._port, self._target = port, target
        self._clients = set()
        self.resets_new = iter(())  # for each new connection, whether to reset it

    @classmethod
    def before(cls, broker):
        return cls(broker.proxy_port, broker.ports["PROXIED"])

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._carry, HOST, self._port)
        return self

    async def __aexit__(self, *_):
        self._server.close()
        self.reset()

    def reset(self):
        """Returns how many connections there were."""
        clients = [client for client in self._clients if not client.is_closing()]
        for client in clients:
            _reset(client)
        return len(clients)

    async def reset_for(self, seconds):
        """New connections too, each at some moment of its first exchanges."""
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            self.reset()
            await asyncio.sleep(0)

    async def _carry(self, from_client, to_client):
        if next(self.resets_new, False):
            _reset(to_client)
            return
        self._clients.add(to_client)
        try:
            with suppress(OSError):
                from_server, to_server = await asyncio.open_connection(HOST, self._target)
                await asyncio.gather(_copy(from_client, to_server), _copy(from_server, to_client))
        finally:
            self._clients.discard(to_client)
            to_client.close()


def _reset(client):
    client.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _NO_LINGER)
    client.transport.abort()


async def _copy(reader, writer):
    try:
        with suppress(OSError):
            while (data := await reader.read(1 << 16)) and not writer.is_closing():
                writer.write(data)
                await writer.drain()
    finally:
        writer.close()
