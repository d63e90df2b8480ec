"""Thumbnails of real photographs against a full-quality reference, beside `vips thumbnail`."""

import json
import subprocess
from pathlib import Path
from statistics import mean
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pyvips

from benchmarks import batch, peers
from benchmarks.report import table
from benchmarks.web.pages import Page

SOURCES = ("jpg", "png", "webp")
OUTPUTS = ((150, "png"), (150, "jpg"), (150, "webp"), (300, "png"))


async def run(bench):
    async with bench.served() as own:  # other modes leave their pictures on the shared origin
        _compare(own)


def _compare(bench):
    _ssim("export", bench.origin.folder)
    rows = []
    for side, output in OUTPUTS:
        for source in SOURCES:
            originals = sorted(bench.origin.folder.glob(f"*.{source}"))
            row = [source, f"{side} px {output}"]
            for scale in (_pagecover, _vips):
                thumbnails = scale(bench, originals, side, output)
                pairs = json.dumps(list(zip(originals, thumbnails, strict=True)), default=str)
                scores = json.loads(_ssim("score", text=pairs))
                size = mean(file.stat().st_size for file in thumbnails)
                row += [f"{mean(scores):.3f}", f"{min(scores):.3f}", f"{size:,.0f}"]
            rows.append(row)
    header = ["from", "to", "mean SSIM", "worst", "bytes", "vips: mean", "worst", "bytes"]
    table(f"{len(originals)} photographs. 1 is the reference itself", header, rows)


def _ssim(*arguments, text=""):
    command = [peers.python(), peers.HERE / "ssim.py", *arguments]
    return subprocess.check_output(command, input=text.encode())


def _pagecover(bench, originals, side, output):
    site = bench.origin.site(0)
    markup = '<title>A photograph</title><meta property="og:image" content="/files/{}">'
    pages = [Page(f"{site}/{file.stem}", markup.format(file.name)) for file in originals]
    config = {"featuredImage": {"scaleDimensions": side, "imageFormat": output}}
    done = batch.run(bench, pages, 1, config=config, work_dir=bench.folder())
    stored = {each["url"]: each["image"]["renditions"][0]["url"] for each in done.documents}
    return [Path(url2pathname(urlsplit(stored[page.url]).path)) for page in pages]


def _vips(bench, originals, side, output):
    folder = bench.folder()
    thumbnails = [folder / f"{file.stem}.{output}" for file in originals]
    for original, thumbnail in zip(originals, thumbnails, strict=True):
        pyvips.Image.thumbnail(original, side).write_to_file(thumbnail, keep="none")
    return thumbnails
