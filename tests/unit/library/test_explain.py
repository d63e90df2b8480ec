from pagecover.events.page import PageEvent
from pagecover.explain import explain
from pagecover.pipeline.resources import Resources
from tests.support.fixtures import config

PAGE = b"""<meta property="og:image" content="/dead.jpg"><meta property="og:image" content="/a.jpg">
<meta property="og:image" content="/b.jpg"><meta property="og:image" content="/banned.jpg">
<footer><a href="/"><img class="logo" src="/logo.jpg"></a></footer>"""
RULES = [{"matcher": {}, "excludeUrls": [{"pattern": "banned", "partial": True}]}]


async def explained(event, settings, previews=0):
    async with Resources.open(settings) as resources:
        return await explain(event, resources, previews)


async def test_every_candidate_is_told_what_became_of_it(origin):
    for name in ("a", "b", "logo"):
        origin.picture(f"/{name}.jpg")
    settings = config(featuredImage={"sites": RULES})
    told = await explained(PageEvent(url=origin.url, body=PAGE), settings, previews=3)
    assert [
        (c.url.removeprefix(origin.url), c.verdict, bool(c.preview)) for c in told.candidates
    ] == [
        ("/dead.jpg", "failed", False),
        ("/a.jpg", "chosen", True),
        ("/b.jpg", "outranked", True),
        ("/logo.jpg", "rejected", False),
        ("/banned.jpg", "rejected", False),
    ]
    assert told.candidates[0].detail == "status 404"
    assert all(candidate.reasons for candidate in told.candidates)


async def test_what_is_not_html_has_no_candidates():
    page = PageEvent(url="https://example.com/a.zip", content_type="application/zip", body=b"PK")
    assert (await explained(page, config())).candidates == ()
