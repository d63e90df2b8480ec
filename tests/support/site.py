"""Small pages, and a loopback server for their pictures."""

import asyncio
import random
import socket
from collections import defaultdict
from contextlib import asynccontextmanager

import pyvips
from aiohttp import web

from pagecover import times

START_MS = 1_700_000_000_000
HOUR_MS = 3_600_000
DAILY = {"recrawl": {"minFrequencies": [{"applyTo": "REFERENCE", "value": "daily", "matcher": {}}]}}


class Site:
    """`/NAME.png` is a picture of its own. `/held/NAME.png` waits for `release(NAME)`."""

    def __init__(self, delays):
        self.urls = []
        self.asked = set()
        self.failing = {}  # the status with which to answer, by a picture's name
        self._delays = delays
        self._released = defaultdict(asyncio.Event)

    def page(self, name, hour=0, *, picture=None, text="", host=0, **metadata):
        """The event for one visit. Unless given, its picture is named like the page."""
        url = self.urls[host]
        head = f'<meta property="og:image" content="{url}/{picture or name}.png">'
        return {
            "url": f"{url}/{name}",
            "fetched_at": times.rfc3339(START_MS + hour * HOUR_MS),
            "content_type": "text/html",
            "body": f"<title>Page {name}</title>{head}<p>Some words. {text}",
            "metadata": metadata,
        }

    def release(self, name):
        self._released[name].set()

    async def picture(self, request):
        path = request.match_info["path"]
        self.asked.add(path)
        if path in self.failing:
            return web.Response(status=self.failing[path])
        chance = random.Random(path)
        if path.startswith("held/"):
            await self._released[path.removeprefix("held/")].wait()
        await asyncio.sleep(chance.choice(self._delays))
        # Noise, which does not compress, makes a large rendition.
        side = 800 if "noise" in path else 8
        pixels = pyvips.Image.new_from_memory(chance.randbytes(side**2 * 3), side, side, 3, "uchar")
        zoom = 1 if "noise" in path else 30
        data = pixels.zoom(zoom, zoom).copy(interpretation="srgb").pngsave_buffer(compression=1)
        return web.Response(body=data, content_type="image/png")


@asynccontextmanager
async def serve(hosts=1, delays=(0,), site=None, first_address=1):
    """Each host is a loopback address of its own. Each picture takes one of the `delays`."""
    site, app = site or Site(delays), web.Application()
    app.router.add_get("/{path:.+}.png", site.picture)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1, handler_cancellation=True)
    await runner.setup()
    try:
        for number in range(first_address, first_address + hosts):
            listener = socket.create_server((f"127.0.0.{number}", 0))
            await web.SockSite(runner, listener, backlog=1024).start()
            site.urls.append("http://{}:{}".format(*listener.getsockname()))
        yield site
    finally:
        await runner.cleanup()
