"""Real Scrapy crawls, against a real worker."""

import asyncio
import gzip
import json
import re
import subprocess
import sys

from infra.stack import free_port
from pagecover.config.load import parse_config
from pagecover.demo.pages import PAGES
from pagecover.demo.site import serve
from tests.support.clients import answers, records
from tests.support.manual import script
from tests.support.workers import merged

HTML = {"Content-Type": "text/html"}
RULED = """
from scrapy import Request
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule

class Site(CrawlSpider):
    name = "site"
    rules = [Rule(LinkExtractor("/section")), Rule(LinkExtractor(), "parse_page", follow=True)]

    async def start(self):
        yield Request(self.site)

    def parse_page(self, response):
        return []
"""
MAPPED = """
from scrapy import Request
from scrapy.spiders import SitemapSpider

class Site(SitemapSpider):
    name = "site"

    async def start(self):
        yield Request(self.site + "index.xml", self._parse_sitemap)

    def sitemap_request(self, loc, callback, entry, **_):
        fields = {"sitemap": {"lastmod": entry.get("lastmod")}, "metadata": {"from": "map"}}
        return Request(loc, callback, meta={"pagecover": fields})

    def parse(self, response):
        if response.url.endswith("/target"):
            yield response.follow("/child", meta=response.meta)
"""


async def crawl(config, directory, site, spider=None, **settings):
    """Scrapy's log."""
    (directory / "pagecover.yaml").write_text(json.dumps(config))
    (directory / "spider.py").write_text(spider or script("spider.py"))
    # Its consoles would listen, and its cookie jar would download the public suffix list.
    settings |= {"TELNETCONSOLE_ENABLED": 0, "REMOTE_CONTROL_ENABLED": 0, "COOKIES_ENABLED": 0}
    if spider:
        settings |= {
            "ADDONS": '{"pagecover.scrapy.Addon": 0}',
            "PAGECOVER_CONFIG": "pagecover.yaml",
        }
    options = [f"--set={name}={value}" for name, value in settings.items()]
    command = [sys.executable, "-m", "scrapy", "runspider", "spider.py", "-a", f"site={site}/"]
    done = await asyncio.to_thread(
        subprocess.run, command + options, cwd=directory, capture_output=True, text=True, timeout=90
    )
    assert done.stdout == ""
    assert "Traceback" not in done.stderr, done.stderr
    return done.stderr


def stats(log):
    return {name: int(count) for name, count in re.findall(r"'pagecover/(\w+)': (\d+)", log)}


def links(*paths):
    return "".join(f'<a href="{path}">link</a>' for path in paths)


async def test_the_sample_site_is_enriched_and_then_left_alone(worker, tmp_path):
    async with serve() as site:
        log = await crawl(worker.config, tmp_path, site.url)
        found = {
            each["url"]: each for each in await answers(worker, site.url, stats(log)["published"])
        }
        pages = [page for page in PAGES if page.template]
        for page in pages:
            image = found[site.url + page.path]["image"]
            assert (image and image["url"].rpartition("/")[2]) == page.picture
        log = await crawl(worker.config, tmp_path, site.url)
    assert stats(log) == {"published": 1, "not_due": len(pages)}


async def test_a_second_crawl_fetches_only_hubs_new_pages_and_conditionally_due_ones(
    worker, origin, tmp_path
):
    tag = {"ETag": '"1"'}
    origin.page("/", links("/section", "/archive", "/always", "/moved", "/feed"), tag)
    origin.page("/section", links("/old"), tag)
    origin.page("/always", "<title>Always</title>", tag)
    origin.page("/archive", "<title>Archive</title>", tag)
    origin.serve("/feed", b"<rss/>", headers={"Content-Type": "application/rss+xml"})
    origin.serve("/moved", status=301, headers={"Location": "/target"})
    repeated = {"X-Robots-Tag": "a: noindex", "x-robots-tag": "noarchive"}
    origin.page("/target", "<title>Target</title>", repeated)
    packed = gzip.compress("<meta charset=koi8-r><title>Кот</title>".encode("koi8-r"))
    origin.serve(
        "/old", packed, headers=HTML | {"Content-Encoding": "gzip", "Set-Cookie": "a=hush"}
    )
    settings = {"PAGECOVER_ALWAYS_FETCH": "/arch(ive){1,2}$"}

    log = await crawl(worker.config, tmp_path, origin.url, RULED, **settings)
    assert stats(log) == {"published": 6}
    titles = {each["url"]: each["title"] for each in await answers(worker, origin.url, 6)}
    assert (titles[f"{origin.url}/old"], titles[f"{origin.url}/moved"]) == ("Кот", "Target")
    config = parse_config(worker.config)
    events = b"".join(r.value for r in await records(config, config.kafka.topics.pages))
    assert b"hush" not in events
    assert rb'"x-robots-tag":"a: noindex\nnoarchive"' in events

    origin.seen.clear()
    origin.page("/section", links("/old", "/new"), tag)
    origin.page("/new", "<title>New</title>")
    log = await crawl(worker.config, tmp_path, origin.url, RULED, **settings)
    assert stats(log) == {"published": 5, "not_due": 2}
    assert sorted(origin.paths) == ["/", "/always", "/archive", "/feed", "/new", "/section"]
    assert [seen.path for seen in origin.seen if "If-None-Match" in seen.headers] == ["/always"]
    second = (await answers(worker, origin.url, 11))[6:]
    changes = {each["title"]: each["change"] for each in second if "change" in each}
    assert changes == {"Always": "unchanged", "New": "new"}


async def test_sitemaps_are_always_read_and_their_entries_decide(worker, origin, tmp_path):
    def sitemap(lastmod):
        entries = f"<url><loc>{origin.url}/a</loc><lastmod>{lastmod}</lastmod></url>"
        origin.page("/map.xml", f"<urlset>{entries}<url><loc>{moved}</loc></url></urlset>")

    moved = origin.serve("/moved", status=302, headers={"Location": "/target"})
    index = f"<sitemapindex><sitemap><loc>{origin.url}/map.xml</loc></sitemap></sitemapindex>"
    origin.page("/index.xml", index)
    for path in ("/a", "/target", "/child"):
        origin.page(path, f"<title>{path}</title>")
    sitemap("2020-01-01")
    await crawl(worker.config, tmp_path, origin.url, MAPPED)
    found = await answers(worker, origin.url, 3)
    assert {each["url"].removeprefix(origin.url): each["title"] for each in found} == {
        "/a": "/a",
        "/moved": "/target",
        "/child": "/child",
    }
    assert all(each["metadata"]["from"] == "map" for each in found)

    origin.seen.clear()
    sitemap(max(each["fetched_at"] for each in found)[:10])
    await crawl(worker.config, tmp_path, origin.url, MAPPED)
    assert origin.paths == ["/index.xml", "/map.xml", "/a"]


async def test_a_worker_that_cannot_answer_does_not_stop_the_crawl(worker, origin, tmp_path):
    origin.page("/", links("/a", "/b"))
    origin.serve("/recrawl/check", status=503)
    settings = {"PAGECOVER_CHECK_WITH": origin.url, "PAGECOVER_CHECK_SECONDS": 0.3}
    log = await crawl(worker.config, tmp_path, origin.url, **settings)
    assert stats(log) == {"published": 3, "unchecked": 2}
    assert log.count("fetching every URL until it answers") == 1


async def test_without_kafka_nothing_is_crawled(worker, origin, tmp_path):
    config = merged(worker.config, {"kafka": {"brokers": [f"127.0.0.1:{free_port()}"]}})
    log = await crawl(config, tmp_path, origin.url)
    assert "pagecover: cannot reach Kafka" in log
    assert "Spider closed (pagecover_failed)" in log
    assert origin.paths == []
