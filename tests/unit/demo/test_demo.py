"""`pagecover demo`, with no servers."""

import shutil
import signal
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest
from playwright.async_api import async_playwright

from pagecover.demo.local import Local
from pagecover.demo.pages import PAGES
from pagecover.demo.visits import visit_twice
from tests.support.commands import CLEAN, run, started

ROOT = Path(__file__).parents[3]


async def test_each_page_gets_its_own_picture_and_the_gate_holds_most_back(tmp_path):
    rows = await visit_twice(Local(tmp_path), 0)
    chosen = [row.first.image and row.first.image.url.rpartition("/")[2] for row in rows]
    assert chosen == [page.picture for page in PAGES]
    assert [row.second_visit for row in rows] == ["updated", "unchanged", *["not-due"] * 6]


async def test_it_repeats_itself_and_a_browser_shows_the_gallery(tmp_path, chromium):
    first, second = (run(tmp_path, "demo", env=CLEAN) for _ in range(2))
    assert (first.returncode, first.stderr, first.stdout) == (0, "", second.stdout)
    async with async_playwright() as driver:
        browser = await driver.chromium.launch(executable_path=chromium)
        page = await browser.new_page()
        await page.goto(first.stdout.split()[-1])
        widths = await page.evaluate("[...document.images].map(image => image.naturalWidth)")
        await browser.close()
    assert widths == [640] * 7


def test_serve_prints_its_address_and_serves_until_ctrl_c(tmp_path):
    with started(tmp_path, "demo", "--serve") as process:
        url = process.stdout.readline().strip()
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as index:
            html = index.read().decode()
        taken = run(tmp_path, "demo", "--serve", "--port", url.rpartition(":")[2])
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
        assert "PAGECOVER_FETCH__ALLOWNETWORKS" in process.stderr.read()
    assert all(f'href="{page.path}"' in html for page in PAGES)
    assert taken.returncode == 2 and "--port" in taken.stderr


@pytest.mark.parametrize("call", [["--stream"], ["--serve", "--stream"], ["--config", "a.yaml"]])
def test_a_call_that_makes_no_sense_gets_one_line(tmp_path, call):
    done = run(tmp_path, "demo", *call, env=CLEAN)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)


def test_it_runs_from_a_wheel_outside_the_checkout(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True)
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), installed := tmp_path / "site", "zip")
    outside = {"cwd": tmp_path, "env": CLEAN | {"PYTHONPATH": str(installed)}, "text": True}
    where = [sys.executable, "-c", "import pagecover; print(pagecover.__file__)"]
    assert subprocess.check_output(where, **outside).startswith(str(installed))
    assert (installed / "pagecover/py.typed").exists()
    assert "lighthouse.jpg" in run(tmp_path, "demo", env=outside["env"]).stdout
