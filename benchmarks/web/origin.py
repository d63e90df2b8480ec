"""Picture servers on many loopback addresses, with TLS, in a process of their own."""

import asyncio
import logging
import mimetypes
import os
import re
import ssl
import sys
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import trustme
import uvloop
from aiohttp import web

from benchmarks.web.pictures import Picture
from infra.stack import free_port
from tests.support.workers import ROOT

HOSTS = [f"127.77.0.{number}" for number in range(1, 101)]


class Origin(NamedTuple):
    port: int
    folder: Path
    """Its files are served under /files/."""

    def site(self, number):
        return f"https://{HOSTS[number % len(HOSTS)]}:{self.port}"

    def trusted_by(self, command):
        """The command, trusting this origin's certificates alone, and using no proxy."""
        unset = [f"--unset={name}" for name in os.environ if name.lower().endswith("_proxy")]
        names = ("SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS")
        return ["env", *unset, *(f"{name}={self.folder / 'ca.pem'}" for name in names), *command]


@asynccontextmanager
async def serve(folder, delay_ms):
    origin = Origin(free_port(), folder)
    arguments = map(str, ("-m", __name__, origin.port, folder, delay_ms))
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        sys.executable, *arguments, stdin=pipe, stdout=pipe, cwd=ROOT
    )
    try:
        if not await process.stdout.readline():
            raise SystemExit("The origin did not start.")
        yield origin
    finally:
        process.stdin.close()
        await process.wait()


def _stand_in(address):
    """For a saved page's picture, which was not saved: the format and size that its name says."""
    seed = crc32(address.encode())
    extension = re.search(r"\.(png|webp|avif)\b", address)
    format_ = extension[1] if extension else "jpeg" if seed % 4 else "progressive"
    size = re.search(r"\b([12]?\d{2,3})x([12]?\d{2,3})\b", address)
    width, height = (max(1, int(side)) for side in size.groups()) if size else (1200, 630)
    return Picture(seed % 2000, format_, width, height)


async def _answer(folder, delay_ms, request):
    await asyncio.sleep(delay_ms / 1000)
    if request.path == "/robots.txt":
        return web.Response(text="User-agent: *\nDisallow: /search\n")
    if request.path.startswith("/files/"):
        file = folder / request.url.name
    else:
        picture = Picture.named(request.path) or _stand_in(request.path_qs)
        file = await asyncio.to_thread(picture.file)
    headers = {"ETag": f'"{file.name}"'}
    if request.headers.get("If-None-Match") == headers["ETag"]:
        return web.Response(status=304, headers=headers)
    media_type = mimetypes.guess_type(file)[0]
    return web.Response(body=file.read_bytes(), headers=headers, content_type=media_type)


async def _main(port, folder, delay_ms):
    logging.getLogger("aiohttp.server").setLevel(logging.CRITICAL)  # clients may hang up early
    authority = trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    server = web.Server(partial(_answer, folder, delay_ms), access_log=None)
    for host in HOSTS:
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert(host).configure_cert(tls)
        await asyncio.get_running_loop().create_server(server, host, port, ssl=tls)
    print("ready", flush=True)
    await asyncio.to_thread(sys.stdin.read)  # so it ends with the benchmark, however that ends


if __name__ == "__main__":
    uvloop.run(_main(int(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3])))
