"""Site memory, failing pictures and PDFs, small and large, through `enrich` and a worker."""

import io
from collections import defaultdict

from PIL import Image

from benchmarks import batch
from benchmarks.fleet import fleet
from benchmarks.report import figure, table
from benchmarks.web.pages import Page, Shape
from benchmarks.web.pictures import Picture
from infra.stack import Stack, free_port

SMALL = Shape(20, (300, 225), "jpeg", pictures=10**6)
WARM_UP = 30


async def run(bench):
    warm_up, rows = bench.pages(WARM_UP, SMALL), []
    with Stack() as stack:
        for name, pages, status, config in _cases(bench):
            costs = defaultdict(list)
            for _ in range(bench.rounds):
                done = batch.run(bench, warm_up + pages, WARM_UP, config=config)
                if {each["image_status"] for each in done.documents[WARM_UP:]} != {status}:
                    raise SystemExit(f"{name}: not every picture is {status}")
                costs["enrich"].append(done.cost)
                async with fleet(bench, stack, config=config) as running:
                    await running.visit(warm_up)
                    costs["worker"].append(await running.visit(pages, status=status))
            cells = (figure(c, what) for c in costs.values() for what in ("cpu_ms", "megabytes"))
            rows.append([name, f"{len(pages):,}", *cells])
    header = ["", "pages", "enrich: CPU ms a page", "peak MB", "worker: CPU ms a page", "peak MB"]
    table("20 KB pages with a 300 px picture, and PDFs", header, rows)


def _cases(bench):
    """Each one's name, pages, `image_status` and settings."""
    few, many = bench.count(300), bench.count(3000)
    pages = bench.pages(many, SMALL, first=WARM_UP)
    yield "site memory off", pages[:few], "ok", {"featuredImage": {"siteMemory": False}}
    yield "100 sites", pages[:few], "ok", {}
    one_site = [page._replace(url=f"https://site.test/{n}") for n, page in enumerate(pages)]
    yield "one site", one_site[:few], "ok", {}
    yield "one site", one_site, "ok", {}
    ports = f":{bench.origin.port}/", f":{free_port()}/"
    down = [page._replace(html=page.html.replace(*ports)) for page in pages]
    yield "the picture's host is down", down[:few], "failed", {}
    yield "the picture's host is down", down, "failed", {}
    for sheets, count in ((1, 40), (30, 10)):
        files = [_scanned_pdf(seed, sheets) for seed in range(bench.count(count))]
        pages = [Page(f"https://site.test/{n}.pdf", "", pdf=file) for n, file in enumerate(files)]
        yield f"a scanned PDF of {len(files[0]) / 1e6:.1f} MB", pages, "ok", {}


def _scanned_pdf(seed, sheets):
    sheet, file = Image.open(Picture(seed, "jpeg", 1000, 1500).file()), io.BytesIO()
    sheet.save(file, "PDF", save_all=True, append_images=[sheet] * (sheets - 1), resolution=120)
    return file.getvalue()
