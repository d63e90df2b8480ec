"""The options of `featuredImage`, through the whole pipeline."""

import asyncio
import base64
import hashlib
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from aiohttp import web

from pagecover.errors import ConfigError
from tests.support.pictures import opened, picture, scene

NORCONEX = {"class": "FeaturedImageResolver"}
LARGEST = NORCONEX | {"largest": True}
SIZES = {"tiny": (50, 50), "wide": (900, 399), "exact": (400, 400), "big": (900, 700)}
SIZES |= {"twin": (700, 900), "card": (1200, 900)}
PAGE = (
    '<meta property="og:image" content="/card.jpg"><meta name="twitter:image" content="/big.jpg">'
    '<img src="/tiny.jpg" width=999 height=999>'
    '<img src="/missing.jpg"><img src="/wide.jpg"><img src="/exact.jpg">'
    '<article><img data-src="/big.jpg" alt="Big"></article><img src="/twin.jpg">'
)


@pytest.fixture
def enriched(start, origin):
    for name, size in SIZES.items():
        origin.picture(f"/{name}.jpg", *size)

    async def enriched(options, body=PAGE, **sections):
        host = await start(featuredImage=options, **sections)
        return await host.visit(url=f"{origin.url}/page", body=body)

    return enriched


def dislike_the_large(candidates):
    for candidate in candidates:
        candidate.score -= 2 * ("big" in candidate.src or "twin" in candidate.src)


def name_of(document):
    return document.image and Path(urlsplit(document.image.url).path).stem


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "card"),
        (NORCONEX, "exact"),
        (NORCONEX | {"largest": True}, "big"),
        (NORCONEX | {"domSelector": "article img"}, "big"),
        (NORCONEX | {"domSelector": "meta[property]"}, "card"),
        (NORCONEX | {"domSelector": "aside img"}, None),
        (NORCONEX | {"minDimensions": None}, "tiny"),
        (NORCONEX | {"minDimensions": "500x800"}, "twin"),
        (NORCONEX | {"minDimensions": 1000}, None),
        (NORCONEX | {"pageContentTypePattern": "text/htm"}, None),
        (NORCONEX | {"pageContentTypePattern": None}, "exact"),
        (LARGEST | {"sites": [{"matcher": {}, "prefer": "img[src*=exact]"}]}, "exact"),
        (LARGEST | {"sites": [{"matcher": {}, "prefer": "img[src*=tiny]"}], "minScore": 1}, "big"),
        (LARGEST | {"scoring": f"{__name__}:dislike_the_large"}, "exact"),
        (LARGEST | {"scoring": f"{__name__}:dislike_the_large", "minDimensions": 500}, "big"),
        ({"sites": [{"matcher": {}, "prefer": "img[src*=twin]"}]}, "twin"),
        ({"sites": [{"matcher": {"pattern": "other"}, "prefer": "img[src*=twin]"}]}, "card"),
        (
            {"sites": [{"matcher": {}, "excludeUrls": [{"pattern": "card", "partial": True}]}]},
            "big",
        ),
    ],
)
async def test_the_options_decide_which_picture_is_chosen(enriched, options, expected):
    assert name_of(await enriched(options)) == expected


async def test_the_winner_alone_is_downloaded_and_stored_under_its_hash(enriched, origin, tmp_path):
    document = await enriched({})
    (rendition,) = document.image.renditions
    data = (tmp_path / "objects" / rendition.key).read_bytes()
    assert rendition.key == f"test/{hashlib.sha256(data).hexdigest()}.jpg"
    assert (rendition.width, rendition.height, rendition.bytes) == (600, 450, len(data))
    assert (document.image.width, document.image.source) == (1200, "og:image")
    assert origin.paths == ["/card.jpg"]


async def test_largest_downloads_each_picture_once_and_stores_one(enriched, origin, tmp_path):
    await enriched({"strategy": "largest"})
    assert len(origin.paths) == len(set(origin.paths)) == 6
    assert len(list(tmp_path.glob("objects/test/*"))) == 1


async def test_each_storage_writes_its_own_field(enriched, origin, tmp_path):
    fields = {"storageUrlField": "u", "storageInlineField": "i", "storageDiskField": "d"}
    options = {"storages": ["URL", "INLINE", "DISK"], "imageFormat": "jpg", "scaleStretch": True}
    document = await enriched(options | fields | {"scaleDimensions": "90x30"})
    header, _, text = document.metadata["i"].partition(",")
    path = Path(document.metadata["d"])
    assert (document.metadata["u"], header) == (f"{origin.url}/card.jpg", "data:image/jpeg;base64")
    assert path == tmp_path / f"featuredImages/http/127.0.0.1_58_{origin.port}/card.jpg"
    assert base64.b64decode(text, validate=True) == await asyncio.to_thread(path.read_bytes)
    assert opened(base64.b64decode(text)).height == 30


async def test_with_no_storage_the_picture_is_still_reported(enriched):
    document = await enriched({"storages": []})
    assert (name_of(document), document.metadata, document.image.renditions) == ("card", {}, ())


async def test_renditions_placeholder_and_runners_up_come_from_one_download(enriched, origin):
    renditions = [
        {"name": "card", "size": "600x315", "format": "webp", "fit": "cover"},
        {"name": "whole", "size": 4000, "quality": 50},
    ]
    image = (await enriched({"renditions": renditions, "placeholder": True, "runnersUp": 1})).image
    made = [(each.name, each.width, each.height, each.content_type) for each in image.renditions]
    assert made == [("card", 600, 315, "image/webp"), ("whole", 1200, 900, "image/jpeg")]
    assert image.thumbhash and image.color.startswith("#")
    assert [other.url for other in image.runners_up] == [f"{origin.url}/big.jpg"]
    assert origin.paths == ["/card.jpg"]


@pytest.mark.parametrize("strategy", ["first", "largest", "best"])
async def test_a_data_uri_is_measured_and_scaled_like_any_picture(enriched, strategy):
    def img(side):
        text = base64.b64encode(picture(side, side)).decode().rstrip("=")
        return f'<img src="data:image/jpeg;base64,{text}">'

    document = await enriched({"strategy": strategy}, f"<article><h1>A</h1>{img(9)}{img(500)}")
    assert (document.image.width, document.image.renditions[0].width) == (500, 500)


async def test_only_best_refuses_a_blank_picture(enriched, origin):
    origin.serve("/card.jpg", scene(900, 900).new_from_image([255] * 3).jpegsave_buffer())
    assert name_of(await enriched({})) == "big"
    assert name_of(await enriched(NORCONEX | {"domSelector": "meta"})) == "card"


async def test_another_size_is_tried_when_one_fails(enriched, origin):
    origin.picture("/photo-1600.jpg", 1600, 1200)
    srcset = "/photo-100.jpg 100w, /photo-800.jpg 800w, /photo-1600.jpg 1600w"
    document = await enriched({}, f'<article><h1>A</h1><img srcset="{srcset}"></article>')
    assert (origin.paths, document.image.width) == (["/photo-800.jpg", "/photo-1600.jpg"], 1600)


async def test_a_page_may_cost_only_so_many_downloads(enriched, origin):
    body = "".join(f'<meta property="og:image" content="/dead-{n}.jpg">' for n in "abcdefghij")
    document = await enriched({}, body, limits={"candidates": 3})
    assert (document.image_status, len(origin.paths)) == ("none", 3)


async def test_a_page_that_runs_out_of_time_is_tried_again_next_visit(enriched, origin):
    async def slow(_request):
        await asyncio.sleep(0.2)
        return web.Response(status=404)

    origin.handle("/card.jpg", slow)
    document = await enriched({}, limits={"pageSeconds": 0.1})
    assert (document.image_status, origin.paths) == ("failed", ["/card.jpg"])


@pytest.mark.parametrize(("entries", "requests"), [(200, 4), (0, 8)])
async def test_the_cache_remembers_winners_small_pictures_and_failures(
    start, enriched, origin, entries, requests
):
    host = await start(featuredImage=NORCONEX | {"imageCacheSize": entries})
    for number in range(2):
        assert name_of(await host.visit(url=f"{origin.url}/{number}", body=PAGE)) == "exact"
    assert len(origin.paths) == requests


async def test_pages_in_flight_share_one_download_and_keep_their_own_alt(start, origin):
    async def slow(_request):
        await asyncio.sleep(1)
        return web.Response(body=picture())

    origin.handle("/a.jpg", slow)
    host = await start(featuredImage=NORCONEX)
    visits = (host.visit(url=f"{origin.url}/{n}", body=f"<img src=a.jpg alt={n}>") for n in "xyz")
    assert [document.image.alt for document in await asyncio.gather(*visits)] == ["x", "y", "z"]
    assert origin.paths == ["/a.jpg"]


@pytest.mark.parametrize("strategy", ["first", "largest"])
async def test_waiting_behind_other_pages_does_not_use_up_a_pages_time(start, origin, strategy):
    async def slow(_request):
        await asyncio.sleep(0.05)
        return web.Response(status=404)

    def body(page):
        dead = "".join(f"<img src=/{page}-{n}.jpg>" for n in range(6))
        return f"{dead}<img src={origin.picture('/a.jpg')}>"

    origin.fallback = slow
    host = await start(
        featuredImage={"strategy": strategy},
        fetch={"connectionsPerHost": 1},
        limits={"pageSeconds": 1.5},
    )
    visits = (host.visit(url=f"{origin.url}/{page}", body=body(page)) for page in range(9))
    assert {document.image_status for document in await asyncio.gather(*visits)} == {"ok"}


@pytest.mark.parametrize("at_once", [False, True])
@pytest.mark.parametrize("refusal", [{"status": 403}, {"status": 404}, {"body": picture(1, 1)}])
async def test_a_picture_refused_to_one_site_is_still_its_owners(start, origin, at_once, refusal):
    asked = asyncio.Event()
    loop = asyncio.get_running_loop()

    async def for_its_owner(request):
        loop.call_soon_threadsafe(asked.set)
        await asyncio.sleep(0.3 * at_once)
        owner = "owner" in request.headers["Referer"]
        return web.Response(**({"body": picture()} if owner else refusal))

    host, body = await start(), f"<meta property=og:image content={origin.url}/a.jpg>"
    origin.handle("/a.jpg", for_its_owner)
    other = asyncio.create_task(host.visit(url="http://other.example/", body=body))
    await (asked.wait() if at_once else other)
    owner = await host.visit(url="http://owner.example/", body=body)
    assert ((await other).image_status, owner.image_status) == ("none", "ok")


@pytest.mark.parametrize("step", ["read_page", "render", "scoring"])
async def test_an_error_is_logged_with_its_page_and_no_password(
    start, enriched, origin, monkeypatch, caplog, step
):
    host = await start(featuredImage={"scoring": "math:sqrt"} if step == "scoring" else {})
    run = host.pipeline.resources.sandbox.run

    def failing(function, *args, **limits):
        return run("math:sqrt" if function.endswith(step) else function, *args, **limits)

    monkeypatch.setattr(host.pipeline.resources.sandbox, "run", failing)
    await host.visit(url=f"http://ann:secret@127.0.0.1:{origin.port}/story", body=PAGE)
    assert caplog.messages[0].startswith(f"{origin.url}/story: ")
    assert "secret" not in caplog.text


def prefer_query(candidates):
    for candidate in candidates:
        candidate.score += 2 * (candidate.query in candidate.src)


@pytest.mark.parametrize("mode", ["adjust", "replace"])
async def test_the_configured_scoring_function_gets_the_events_query(start, enriched, origin, mode):
    host = await start(featuredImage={"scoring": f"{__name__}:prefer_query", "scoringMode": mode})
    assert name_of(await host.visit(url=origin.url, body=PAGE, query="twi")) == "twin"
    # With no query it raises, which costs the picture and not the document.
    assert (await host.visit(url=f"{origin.url}/2", body=PAGE)).image_status == "failed"


@pytest.mark.parametrize("name", ["no_such_module:score", "json:no_such_function", "math:pi"])
async def test_a_scoring_function_that_cannot_be_loaded_stops_the_start(start, name):
    with pytest.raises(ConfigError, match=r"featuredImage\.scoring"):
        await start(featuredImage={"scoring": name})


@pytest.mark.parametrize(("name", "status"), [("big", "ok"), ("tiny", "none")])
async def test_a_host_without_https_is_judged_by_what_http_gives(enriched, origin, name, status):
    plain = f"{origin.url}/{name}.jpg"
    secure = plain.replace("http", "https")
    document = await enriched(NORCONEX, f'<img src="{secure}" data-src="{plain}">')
    assert (document.image_status, document.image_retry_at) == (status, None)
    assert origin.paths[-1] == f"/{name}.jpg"
