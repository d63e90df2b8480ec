import asyncio
import functools

import aiohttp

from pagecover.fetch.client import Fetcher
from tests.support.fixtures import config

IS_LOOPBACK = bytes.fromhex("c00c 0001 0001 0000003c 0004 7f000001")


class NameServer(asyncio.DatagramProtocol):
    """Says that every name is 127.0.0.1, once it is awake."""

    awake_at = 0

    def connection_made(self, transport):
        self.transport = transport

    def datagram_received(self, query, sender):
        question = query[12 : query.index(0, 12) + 5]
        answers = question.endswith(b"\0\1\0\1")
        header = query[:2] + bytes([0x81, 0x80, 0, 1, 0, answers, 0, 0, 0, 0])
        reply = header + question + IS_LOOPBACK * answers
        asyncio.get_running_loop().call_at(self.awake_at, self.transport.sendto, reply, sender)


async def test_a_quick_name_server_that_stalls_for_a_moment_costs_no_download(origin, monkeypatch):
    loop = asyncio.get_running_loop()
    transport, server = await loop.create_datagram_endpoint(NameServer, ("127.0.0.1", 0))
    ours = ["{}:{}".format(*transport.get_extra_info("sockname"))]
    resolver = functools.partial(aiohttp.AsyncResolver, nameservers=ours)
    monkeypatch.setattr(aiohttp, "AsyncResolver", resolver)
    fetcher = Fetcher(config().fetch)
    for number in range(6):
        server.awake_at = loop.time() + 4 * (number == 5)
        async with fetcher.get(f"http://host{number}.test:{origin.port}/", max_bytes=1) as response:
            assert response.status == 404
    await fetcher.__aexit__()
    transport.close()
