"""A Python peer doing the benchmarks' job: read, download, fit 150x150, store as PNG.

Each gets its cheapest setup: metadata only, pooled connections, shrink on load, and no threads
to hand work to. Usage: python_peer.py PEER PAGES... --config F --work-dir D
"""

import asyncio
import os
import sys
from hashlib import sha256
from pathlib import Path
from urllib.parse import urljoin

import aiohttp
import orjson
import uvloop

AT_ONCE = 48


def og_image():
    """No ranking, gate or limits: the least that pagecover's own libraries can do."""
    from selectolax.lexbor import LexborHTMLParser

    def read(url, html):
        tags = LexborHTMLParser(html).css('meta[property="og:image"], meta[property="og:title"]')
        said = {tag.attributes["property"]: tag.attributes.get("content") for tag in tags[::-1]}
        return said.get("og:title"), said.get("og:image")

    return read


def trafilatura():
    from trafilatura.metadata import extract_metadata

    def read(url, html):
        metadata = extract_metadata(html, url, extensive=False)
        return metadata.title, metadata.image

    return read


def newspaper4k():
    from newspaper import Article

    def read(url, html):
        # Otherwise it downloads pictures itself, without a connection pool, to measure them.
        article = Article(url, fetch_images=False)
        article.download(input_html=html)
        article.parse()
        return article.title, article.top_image

    return read


async def main(read, files, folder):
    os.environ["VIPS_CONCURRENCY"] = "1"
    import pyvips

    pyvips.cache_set_max(0)

    async def picture(url):
        async with session.get(url, raise_for_status=True) as response:
            original = await response.read()
        png = pyvips.Image.thumbnail_buffer(original, 150).pngsave_buffer(keep="none")
        key = sha256(png).hexdigest()
        (folder / key).write_bytes(png)
        return {"url": url, "renditions": [{"key": key}]}

    async def work(lines):
        for page in map(orjson.loads, filter(bytes.strip, lines)):
            document = {"url": page["url"], "image": None}
            try:
                document["title"], address = read(page["url"], page["body"])
                document["image"] = address and await picture(urljoin(page["url"], address))
            except Exception as error:  # reports show the share of pages that got a picture
                document["error"] = repr(error)
            sys.stdout.buffer.write(orjson.dumps(document) + b"\n")

    async with aiohttp.ClientSession() as session:
        for file in files:
            with file.open("rb", buffering=2**20) as lines:
                await asyncio.gather(*(work(lines) for _ in range(AT_ONCE)))
            sys.stdout.flush()


if __name__ == "__main__":
    work_dir = Path(sys.argv[-1])
    work_dir.mkdir()
    uvloop.run(main(globals()[sys.argv[1]](), map(Path, sys.argv[2:-4]), work_dir))
