"""URLs that are pictures or PDFs."""

import base64
import json
import shutil

import pytest

from pagecover import best_image
from pagecover.client import producer
from pagecover.events.page import PageEvent
from pagecover.explain import explain
from pagecover.record import to_row
from tests.support import commands
from tests.support.fixtures import config
from tests.support.pictures import pdf, picture, svg
from tests.support.site import DAILY

REPORT = pdf("/Title (River banks) /Author (The trust) /Subject (A survey)")
_KEY = f"<{'ab' * 32}>"
ENCRYPTED = pdf(trailer=f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O {_KEY} /U {_KEY} >>")
FILES = {
    "jpeg": (picture(900, 600), "image/jpeg", "file", (600, 400)),
    "svg": (svg(prolog="<!-- drawn -->"), "image/svg+xml", "file", (600, 400)),
    "pdf": (REPORT, "application/pdf", "pdf", (450, 600)),
}
OFF = {"searchFiles": False}


def event(origin, body, kind, day=1, **more):
    return {
        "url": f"{origin.url}/file",
        "fetched_at": f"2024-03-{day:02}T12:00:00Z",
        "content_type": kind,
        "body_base64": base64.b64encode(body).decode(),
    } | more


def size(document):
    (rendition,) = document.image.renditions
    return rendition.width, rendition.height


@pytest.mark.parametrize("strategy", ["best", "largest"])
async def test_a_file_is_its_own_picture_with_no_download(start, origin, strategy):
    host = await start(featuredImage={"strategy": strategy})
    for body, declared, source, expected in FILES.values():
        for kind in (declared, "application/octet-stream", None):
            host.rows.clear()
            document = await host.visit(**event(origin, body, kind))
            assert (document.image.url, document.image.source) == (document.url, source)
            assert (size(document), document.image_status) == (expected, "ok")
            assert len(to_row(host.record(document.url))) < 2000
            assert (await host.visit(**event(origin, body, kind, 20))).change == "unchanged"
    assert (document.title, document.author) == ("River banks", "The trust")
    assert (document.description, origin.paths) == ("A survey", [])


@pytest.mark.parametrize("name", FILES)
async def test_without_its_body_a_file_is_downloaded(start, origin, tmp_path, name):
    body, kind, _, expected = FILES[name]
    url, host = origin.serve("/file", body), await start()
    assert size(await host.visit(**event(origin, b"", kind))) == expected
    shutil.rmtree(tmp_path / "objects")
    resized = await start(featuredImage={"scaleDimensions": 60})
    assert max(size(await resized.refresh(url))) == 60
    assert origin.paths == ["/file"] * 2


async def test_a_pdf_keeps_its_title_through_an_event_with_no_body(start, origin):
    host = await start()
    origin.serve("/file", REPORT)
    await host.visit(**event(origin, REPORT, "application/pdf"))
    assert (await host.visit(**event(origin, b"", "application/pdf", 2))).title == "River banks"


@pytest.mark.parametrize("name", ["jpeg", "pdf"])
async def test_a_file_that_is_too_large_for_a_page_still_gets_its_card(start, origin, name):
    body, kind, _, expected = FILES[name]
    url, limits = origin.serve("/file", body, headers={"Content-Type": kind}), {"pageBytes": 100}
    assert size(await (await start(limits=limits)).visit(**event(origin, body, kind))) == expected
    assert (await best_image(url, config=config(limits=limits))).src == url
    assert producer._checked(event(origin, body, kind), 100).body_base64 is None


async def test_a_long_pdf_is_not_ruled_out_by_its_start(start, origin):
    origin.serve("/file", pdf(info=f"/Padding ({' ' * 2**21})"))
    assert (await (await start()).visit(**event(origin, b"", "application/pdf"))).image


async def test_a_pdf_that_cannot_be_drawn_says_why(start, origin):
    host = await start(limits={"pictureBytes": 2000})
    for body, title, error in [
        (ENCRYPTED, None, "the PDF is encrypted"),
        (REPORT[:120], None, "the PDF is cut short or damaged"),
        (REPORT + b"\n" * 2000, "River banks", "over 2000 bytes"),
    ]:
        host.rows.clear()
        document = await host.visit(**event(origin, body, "application/pdf"))
        assert (document.image_status, document.title) == ("none", title)
        assert document.image_error == f"{error}: {document.url}"


@pytest.mark.parametrize("healed_by", ["a retry", "a visit"])
async def test_a_file_that_the_crawler_cut_short_heals(start, origin, clock, healed_by):
    url, host = origin.serve("/file", whole := picture()), await start()
    await host.visit(**event(origin, whole[:-2000], "image/jpeg"))
    if healed_by == "a retry":
        clock.reach(host.record(url).retry.at_ms)
        document = await host.refresh(url)
    else:
        soon = {"fetched_at": "2024-03-01T12:00:05Z"}
        document = await host.visit(**event(origin, whole, "image/jpeg") | soon)
    assert (document.image_status, len(origin.paths)) == ("ok", healed_by == "a retry")


async def test_a_web_page_under_a_files_type_follows_the_recrawl_rules(start, origin):
    host = await start(**DAILY)
    document = await host.visit(**event(origin, b"<title>Log in</title>", "application/pdf"))
    assert (document.image_status, document.image_retry_at) == ("none", None)
    soon = event(origin, REPORT, "application/pdf") | {"fetched_at": "2024-03-01T18:00:00Z"}
    assert (await host.visit(**soon)).reason == "not-due"
    assert (await host.visit(**event(origin, REPORT, "application/pdf", 3))).image_status == "ok"


async def test_a_bad_answer_does_not_take_a_files_card_away(start, origin):
    host = await start()
    await host.visit(**event(origin, picture(), "image/jpeg"))
    skip = await host.visit(**event(origin, b"Service unavailable", "text/plain", 2))
    document = await host.visit(**event(origin, b"<html>Try later", "image/jpeg", 3))
    assert (skip.rule, document.image_status) == ("error text", "kept")


@pytest.mark.parametrize("status", [200, 304])
async def test_a_known_file_gains_its_card_at_its_next_visit(start, origin, status):
    url, tagged = origin.serve("/file", REPORT), {"headers": {"ETag": '"1"'}}
    await (await start(featuredImage=OFF)).visit(
        **event(origin, REPORT, "application/pdf", **tagged)
    )
    host = await start()
    assert host.pipeline.advise(url, None, host.record(url), 0).etag is None
    body = REPORT if status == 200 else b""
    document = await host.visit(
        **event(origin, body, "application/pdf", 2, status=status, **tagged)
    )
    assert (document.change, document.image_status) == ("updated", "ok")
    # A 304 is invited only once the title has been read.
    assert bool(host.pipeline.advise(url, None, host.record(url), 0).etag) == (status == 200)


@pytest.mark.parametrize(
    ("settings", "status"),
    [
        (OFF, "not-html"),
        ({"class": "FeaturedImageResolver"}, "not-html"),
        ({"pageContentTypePattern": "text/html"}, "not-html"),
        ({"pageContentTypePattern": None}, "none"),
        ({"class": "FeaturedImageResolver", "searchFiles": True}, "ok"),
        (
            {"sites": [{"matcher": {}, "excludeUrls": [{"pattern": "/file", "partial": True}]}]},
            "none",
        ),
    ],
)
async def test_settings_decide_whether_a_file_is_searched(start, origin, settings, status):
    host = await start(featuredImage=settings)
    assert (await host.visit(**event(origin, picture(), "image/jpeg"))).image_status == status


async def test_a_pdf_obeys_its_robots_header(start, origin):
    headers = {"X-Robots-Tag": "noimageindex, nosnippet"}
    made = await (await start()).visit(**event(origin, REPORT, "application/pdf", headers=headers))
    assert (made.title, made.description, made.image) == ("River banks", None, None)


async def test_a_pdf_is_no_picture_for_a_web_page(start, origin):
    url, host = origin.serve("/file", REPORT), await start()
    page = {"url": f"{origin.url}/page", "body": f'<meta property="og:image" content="{url}">'}
    assert (await host.visit(**page)).image is None
    assert (await host.visit(**event(origin, b"", "application/pdf"))).image


async def test_the_library_and_explain_fetch_a_file_once(start, origin):
    url = origin.serve("/file", REPORT, headers={"Content-Type": "application/pdf"})
    best = await best_image(url, config=config())
    page = PageEvent(url=url, content_type="application/pdf", body=REPORT)
    told = await explain(page, (await start()).pipeline.resources, previews=1)
    assert (best.src, best.source, best.dimensions) == (url, "pdf", (1200, 1600))
    assert (told.fields["title"], told.candidates[0].verdict) == ("River banks", "chosen")
    assert origin.paths == ["/file"]


def test_enrich_fetches_each_listed_file_once(origin, tmp_path):
    listed = [
        origin.serve(f"/{name}", body, headers={"Content-Type": kind})
        for name, (body, kind, *_) in FILES.items()
    ]
    (tmp_path / "a.json").write_text(json.dumps({"fetch": {"allowNetworks": ["127.0.0.0/8"]}}))
    done = commands.run(tmp_path, "enrich", "--urls", "-", "-c", "a.json", input="\n".join(listed))
    assert {each["image"]["url"] for each in commands.parsed(done.stdout)} == set(listed)
    assert sorted(origin.paths) == ["/jpeg", "/pdf", "/robots.txt", "/svg"]


@pytest.mark.parametrize(
    ("settings", "status"), [({}, "ok"), ({"class": "FeaturedImageResolver"}, "none")]
)
async def test_norconexs_class_leaves_a_pages_svg_out(start, origin, settings, status):
    host = await start(featuredImage=settings | {"strategy": "best"})
    url = origin.serve("/tides.svg", svg())
    body = f'<title>Tides</title><meta property="og:image" content="{url}">'.encode()
    assert (await host.visit(**event(origin, body, "text/html"))).image_status == status
