"""Pictures come from the files that hold their pages, and stay when those files are gone."""

import asyncio
import contextlib
import gzip
import json
import os
import shutil
from email.message import EmailMessage
from email.policy import SMTP

import pytest

from pagecover.batch.table import Table
from pagecover.demo import site as sample_site
from pagecover.demo.pages import ARTICLE, PAGES
from pagecover.errors import BadEvent
from pagecover.inputs import mhtml
from pagecover.inputs.reader import read
from pagecover.inputs.scratch import ScratchArchives
from pagecover.inputs.sources import Sources, Tally
from tests.support import commands
from tests.support.fixtures import config
from tests.support.upkeep import OpenWorkDir, command, index_of
from tests.support.warcs import image, payload_digest, photo, record, story
from tests.support.web import browse
from tests.unit.inputs.reading import Reading

LIVE = 800  # the width of the picture that the site has now
SIDES = (2000, 1500, 1000, 700, 460)  # of a srcset, whose last is the last to be tried
SMALL = {"renditions": [{"name": "small", "size": "50x50"}]}


class Work:
    """A work directory, whose runs share a pipeline and so its caches."""

    def __init__(self, folder, origin):
        self.folder, self.origin, self.url = folder, origin, origin.url + "/p"
        self.image = origin.serve("/a.jpg", photo(LIVE))
        self.table, self.opened = Table(folder / "work"), contextlib.AsyncExitStack()

    async def start(self, **settings):
        await self.opened.aclose()
        self.config = config(featuredImage=settings, limits={"processes": 1})
        opening = OpenWorkDir.opened(self.config, self.folder / "work", self.table, [])
        self.collection = await self.opened.enter_async_context(opening)

    def file(self, name, *content):
        (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"".join(content))
        return path

    def page(self, path="/p", body=None, **options):
        return record(self.origin.url + path, body or story("/a.jpg"), **options)

    async def enrich(self, *files, **options):
        """The width of each page's picture, by its path."""
        runner, tally = self.collection.runner, Tally()
        self.collection.outcomes.clear()
        with contextlib.closing(ScratchArchives(2**20)) as archives:
            runner.pipeline.resources.archives.local = archives
            sources = Sources(list(map(str, files)), **options)
            await runner.feed(read(sources, self.config, tally, archives=archives))
        runner.pipeline.resources.archives.local = None
        assert not tally.unreadable
        documents = index_of(each for each in self.collection.outcomes if "revision" in each)
        return {url.removeprefix(self.origin.url): width(each) for url, each in documents.items()}

    async def refreshed(self):
        await command(self.collection, "refresh", self.url)
        return (await command(self.collection, "export", self.url)).documents[0]


def width(document):
    return document["image"] and document["image"]["width"]


@pytest.fixture
async def work(tmp_path, origin):
    work = Work(tmp_path, origin)
    await work.start()
    yield work
    await work.opened.aclose()
    work.table.close()


async def test_a_picture_may_be_anywhere_in_the_runs_files(work, origin):
    url = origin.url
    packed = "Content-Type: application/octet-stream\r\nContent-Encoding: gzip\r\n"
    sizes = ", ".join(f"/sized-{side}w.jpg {side}w" for side in SIDES)
    names = ("before", "after", "elsewhere", "moved", "again", "é b", "a")
    first = work.file(
        "1.warc",
        image(f"{url}/before.jpg", 410),
        *(work.page(f"/{n}", story(f"/{name}.jpg")) for n, name in enumerate(names)),
        work.page("/7", story("/sized-2000w.jpg", f'srcset="{sizes}"')),
        record(f"{url}/after.jpg", gzip.compress(photo(420)), headers=packed),
        record(f"{url}/moved.jpg", b"", 302, "Location: /hop.jpg\r\n"),
        record(f"{url}/hop.jpg", b"", 302, "Location: /elsewhere.jpg\r\n"),
        record(f"{url}/again.jpg", b"", kind="revisit", extra=payload_digest(photo(430))),
        record(work.image, photo(999)[:500], 206, "Content-Type: image/jpeg\r\n"),
    )
    rest = (("elsewhere", 430), ("%c3%a9%20b", 450), ("sized-460w", 460))
    second = work.file("2", *(gzip.compress(image(f"{url}/{n}.jpg", w)) for n, w in rest))
    found = await work.enrich(first, second)
    assert [found[f"/{n}"] for n in range(8)] == [410, 420, 430, 430, 430, 450, LIVE, 460]
    assert origin.paths == ["/a.jpg"]


@pytest.mark.parametrize("strategy", ["best", "largest"])
async def test_each_capture_and_the_live_web_get_their_own_picture(work, strategy):
    await work.start(strategy=strategy)
    live = json.dumps({"url": work.origin.url + "/live", "body": story("/a.jpg").decode()})
    first = work.page("/1", day=1), image(work.image, 410, day=2)
    later = work.page("/2", day=20), image(work.image, 420, day=21)
    files = (
        work.file("1.warc", *first, *later),
        work.file("live.jsonl", live.encode()),
        work.file("2.warc", work.page("/3", day=2), image(work.image, 430, day=9)),
    )
    assert await work.enrich(*files) == {"/1": 410, "/2": 420, "/3": 430, "/live": LIVE}
    other = work.file("3.warc", work.page("/4", day=1), image(work.image, 440, day=1))
    assert await work.enrich(other) == {"/4": 440}


async def test_offline_asks_for_nothing_and_leaves_the_picture_to_a_later_run(work, origin):
    pages = work.file("pages.warc", work.page())
    assert await work.enrich(pages, offline=True) == {"/p": None}
    assert "no archive" in (await work.refreshed())["image_error"]
    assert origin.paths == []
    assert await work.enrich(pages) == {"/p": LIVE}
    edited = work.file("edited.warc", work.page(body=story("/a.jpg") + b"<p>More", day=25))
    assert await work.enrich(edited, offline=True) == {"/p": LIVE}
    assert origin.paths == ["/a.jpg"]


def test_explain_and_a_pipe_take_pictures_from_the_archive(tmp_path, origin):
    data = record(origin.url, story("/a.jpg")) + image(f"{origin.url}/a.jpg", 410)
    (tmp_path / "crawl").write_bytes(data)
    with (tmp_path / "crawl").open() as file:
        done = commands.run(tmp_path, "explain", "-", "--json", stdin=file)
    assert (json.loads(done.stdout)["candidates"][0]["width"], origin.paths) == (410, [])


async def test_a_file_that_was_forgotten_mends_its_pages_at_once(work, origin):
    origin.serve("/a.jpg", status=503)
    pages = work.file("pages.warc", work.page())
    assert await work.enrich(pages) == {"/p": None}
    assert await work.enrich(pages, work.file("more.warc", image(work.image, 410))) == {"/p": 410}


async def test_an_offline_run_leaves_what_live_pages_are_owed(work, origin):
    origin.serve("/a.jpg", status=503)
    live = json.dumps({"url": work.url, "body": story("/a.jpg").decode()})
    await work.enrich(work.file("live.jsonl", live.encode()))
    origin.seen.clear()
    work.collection.runner.pipeline.resources.archives.offline = True
    document = await work.refreshed()
    assert (document["image_status"], origin.paths) == ("failed", [])
    assert document["image_retry_at"]


async def test_an_archived_picture_stands_until_a_live_visit(work, origin):
    whole = work.file("1.warc", work.page(day=1), image(work.image, 410))
    assert await work.enrich(whole) == {"/p": 410}
    assert await work.enrich(work.file("2.warc", work.page(day=20))) == {"/p": 410}
    assert width(await work.refreshed()) == 410
    assert origin.paths == []
    origin.page("/p", story("/a.jpg").decode())
    assert await work.enrich(work.url) == {"/p": LIVE}


async def test_the_retry_of_a_better_picture_keeps_the_archived_one(work, origin):
    sizes = [origin.serve(f"/a-{side}w.jpg", photo(LIVE)) + f" {side}w" for side in SIDES]
    shown = story("/a-2000w.jpg", f'srcset="{", ".join(sizes)}"')
    declared = b'<meta property="og:image" content="/lead.jpg">' + shown
    whole = work.file("1.warc", work.page(body=declared), image(f"{origin.url}/a-460w.jpg", 410))
    assert await work.enrich(whole) == {"/p": 410}
    assert width(await work.refreshed()) == 410
    assert origin.paths == ["/lead.jpg"] * 2


@pytest.mark.parametrize("lost", [False, True])
async def test_a_picture_is_made_again_only_from_the_same_bytes(work, origin, lost):
    await work.enrich(work.file("1.warc", work.page(), image(work.image, 410)))
    if lost:
        shutil.rmtree(work.folder / "work/objects")
    for status in (200, 404):
        origin.serve("/a.jpg", photo(LIVE), status)
        await work.start(**SMALL)
        document = await work.refreshed()
        assert width(document) == (None if lost else 410)
        assert "archive is not at hand" in document["image_error"]
    origin.serve("/a.jpg", photo(410))
    await work.start(**SMALL)
    document = await work.refreshed()
    assert (width(document), document["image"]["renditions"][0]["name"]) == (410, "small")


async def test_a_saved_page_and_a_site_name_no_file_outside_their_folders(work, origin):
    secret = work.file("secret.jpg", photo(999))
    wanted = {
        "/Weir_files/é %231": 410,
        "Weir_files/inner.jpg?v=2": 410,
        "Weir_files/link.jpg": None,
        "Weir_files/out/secret.jpg": None,
        "Weir_files/%2e%2e/%2e%2e/secret.jpg": None,
        "Weir_files/..%2f..%2fsecret.jpg": None,
        "../secret.jpg": None,
        str(secret): None,
        secret.as_uri(): None,
        "Weir_files/pipe.jpg": None,
    }
    folder = work.file("site/Weir_files/é #1", photo(410)).parent
    (folder / "inner.jpg").symlink_to("é #1")
    (folder / "link.jpg").symlink_to(secret)
    (folder / "out").symlink_to(work.folder)
    (folder / "loop").symlink_to("loop")
    os.mkfifo(folder / "pipe.jpg")
    for n, address in enumerate(wanted):
        work.file(f"site/{n}.html", story(address))
    work.file("site/deep/index.html", story("../Weir_files/inner.jpg"))
    found = await work.enrich(folder.parent, html_urls=[origin.url], offline=True)
    assert found == {f"/{n}.html": each for n, each in enumerate(wanted.values())} | {"/deep/": 410}

    work.file("site/beside.jpg", photo(999))
    for n, (address, expected) in enumerate((wanted | {"beside.jpg": None}).items()):
        saved, url = work.file("site/Weir.html", story(address)), f"{origin.url}/saved-{n}"
        assert await work.enrich(saved, html_urls=[url], offline=True) == {f"/saved-{n}": expected}


@pytest.mark.parametrize("reference", ["local:0", "file:///etc", "s3://bucket/"])
async def test_an_event_cannot_name_a_local_archive(tmp_path, reference):
    (path := tmp_path / "pages.jsonl").write_text(commands.event(1, archive_ref=reference))
    with pytest.raises(BadEvent, match="archive_ref"):
        (await Reading.of(path)).items[0].page()


async def test_an_archive_that_is_out_of_reach_is_a_dead_letter(start, origin):
    with pytest.raises(BadEvent, match="archive_ref: no objectStore"):
        await (await start()).visit(url=origin.url, body="<p>", archive_ref="s3://a/b")


def saved_as_one_file(location, images=1):
    saved = EmailMessage(policy=SMTP)
    saved["Date"] = "Sun, 10 Mar 2024 12:00:00 -0000"
    at = f"Content-Location: {location}/"
    saved.add_related(story("files/a.jpg").decode(), "html", headers=[at + "p"])
    for _ in range(images):
        saved.add_related(photo(410), "image", "jpeg", headers=[at + "files/a.jpg"])
    return bytes(saved)


async def test_mhtml_of_a_local_page_takes_its_address_from_the_call(work):
    path = work.file("saved", saved_as_one_file("file:///C:/" + "long" * 40))
    assert await work.enrich(path, html_urls=[work.url]) == {"/p": 410}
    assert work.collection.outcomes[0]["fetched_at"] == "2024-03-10T12:00:00Z"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (saved_as_one_file("file:///C:"), "--url"),
        (saved_as_one_file("http://a.example", 0)[:-90], "cut short"),
        (saved_as_one_file("http://a.example", 3), "over 4 parts"),
        (saved_as_one_file("http://a.example") + bytes(2**20), "over 1 MiB"),
        (b"Content-Type: multipart/related; boundary=b\n\n--b\n\ntext\n--b--", "no HTML page"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_mhtml_that_is_of_no_use_gets_one_line(tmp_path, monkeypatch, caplog, content, cause):
    monkeypatch.setattr(mhtml, "MOST_PARTS", 4)
    monkeypatch.setattr(mhtml, "MOST_BYTES", 2**20)
    (path := tmp_path / "saved").write_bytes(content)
    assert (await Reading.of(path)).items == []
    (message,) = caplog.messages
    assert cause in message


async def test_wget_and_chromium_give_the_live_pictures_with_the_site_stopped(
    work, tmp_path, wget, chromium
):
    async with sample_site.serve() as site, browse(chromium) as tab:
        pages = [site.url + page.path for page in PAGES if page.template]
        options = "-q", "--no-proxy", "--page-requisites", "--delete-after", "--warc-file=crawl"
        lazy = f"{site.url}/pictures/dunes.jpg"  # wget does not know `data-src`
        crawl = await asyncio.create_subprocess_exec(wget, *options, *pages, lazy, cwd=tmp_path)
        await crawl.wait()
        await tab.goto(site.url + ARTICLE.path)
        session = await tab.context.new_cdp_session(tab)
        work.file("saved.mhtml", (await session.send("Page.captureSnapshot"))["data"].encode())
        await work.enrich(*pages)

    def pictures(documents):
        found = {url: each["image"] for url, each in index_of(documents).items() if url in pages}
        return {
            url: each and (each["url"], each["renditions"][0]["bytes"])
            for url, each in found.items()
        }

    live = pictures(work.collection.outcomes)
    assert sum(map(bool, live.values())) == 6
    for name, expected in (("crawl.warc.gz", pages), ("saved.mhtml", pages[:1])):
        done = commands.run(tmp_path, "enrich", name, f"--work-dir={name}.work")
        assert done.returncode == 0
        assert pictures(commands.parsed(done.stdout)) == {url: live[url] for url in expected}


async def test_a_revisit_from_another_run_confirms_only_the_page_last_read(work):
    async def outcome(*records):
        await work.enrich(work.file("run.warc", *records))
        last = work.collection.outcomes[-1]
        return last.get("rule") or (last["change"], last["title"])

    def revisit(body, day, status=200):
        options = {"kind": "revisit", "extra": payload_digest(body), "day": day}
        return record(work.url, b"", status, **options)

    a, b = b"<title>A</title>", b"<title>B</title>"
    missing = f"revisit of {payload_digest(a).split()[1]}, which is not at hand"
    assert await outcome(revisit(a, 1)) == missing
    assert await outcome(original := work.page(body=a, day=2)) == ("new", "A")
    for day in (3, 4):
        assert await outcome(revisit(a, day)) == ("unchanged", "A")
    assert await outcome(work.page(body=b, day=5)) == ("updated", "B")
    assert await outcome(revisit(b"", 6, status=304)) == ("unchanged", "B")
    assert await outcome(revisit(a, 7)) == missing
    assert await outcome(original, revisit(a, 7)) == ("updated", "A")


@pytest.mark.parametrize(
    ("first", "second", "confirmed"), [("1", "1", True), ("1", "2", False), (None, None, False)]
)
async def test_a_revisit_of_a_page_that_had_no_digest_goes_by_its_validators(
    start, origin, first, second, confirmed
):
    host, page = await start(), {"url": origin.url, "fetched_at": "2024-03-01T12:00:00Z"}
    await host.visit(**page, body="<title>A", headers={"ETag": first})
    headers = {"ETag": second, "WARC-Payload-Digest": "sha1:A"}
    outcome = await host.visit(url=origin.url, status=304, headers=headers)
    assert hasattr(outcome, "change") == confirmed


async def test_a_folder_of_a_site_that_cannot_be_listed_is_named(tmp_path, monkeypatch, caplog):
    def scandir(path, real=os.scandir):
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied", path)
        return real(path)

    (tmp_path / "locked").mkdir()
    (tmp_path / "index.html").write_text("<title>Weir")
    monkeypatch.setattr(os, "scandir", scandir)
    sources, tally = Sources([str(tmp_path)], ["https://site.example/"]), Tally()
    assert len([item async for item in read(sources, config(), tally)]) == tally.unreadable == 1
    assert "locked: cannot be read: Permission denied" in caplog.text
