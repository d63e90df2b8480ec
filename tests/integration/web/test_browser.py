import asyncio
import re
from html import escape

from playwright.async_api import expect

from pagecover.storage import s3_client
from tests.support.commands import ENVIRONMENT, event, run, started
from tests.support.web import browse
from tests.support.workers import Worker

TOKEN = "correct-horse"
MARKUP = '" onerror="alert(2)"><script>alert(1)</script>{#7#}'

expect.set_options(timeout=30_000)


def story(origin, title):
    return f"""<title>{escape(title)}</title>
    <meta property="og:image" content="{origin.picture("/lead.jpg")}">
    <meta name="description" content="{escape(title)}">
    <link rel="canonical" href="javascript:alert(3)">
    <header><a href="/"><img class="logo" src="{origin.picture("/l.png", 300, 300)}"></a></header>
    <h1>{escape(title)}</h1><img src="{origin.url}/lead.jpg" alt="{escape(title)}">
    <img src="javascript:alert(4)">"""


async def pictures(tab):
    """The widths of the pictures on the page. One that does not load raises."""
    loaded = "all => Promise.all(all.map(one => one.decode().then(() => one.naturalWidth)))"
    return await tab.locator(".frame img:not(.blur)").evaluate_all(loaded)


async def test_a_visit_to_a_real_worker_with_a_private_bucket(stream, origin, chromium, http):
    worker = await stream.worker(web={"token": TOKEN}, objectStore={"publicRead": False}).ready()
    html = story(origin, "The ferry is back")
    url = origin.page("/ferry", html)
    async with browse(chromium) as tab:
        await tab.goto(f"{worker.url}/lookup/?url={url}")
        for token in ("wrong", TOKEN):
            await tab.get_by_label("web.token").fill(token)
            await tab.get_by_role("button", name="Log in").click()
        await expect(tab.get_by_text("Not seen yet")).to_be_visible()

        await tab.get_by_role("link", name="Documents").click()
        await expect(tab.get_by_text("No documents")).to_be_visible()
        (copy,) = (await stream.ask({"url": url, "body": html}))["image"]["renditions"]
        await expect(tab.locator(".card")).to_contain_text("The ferry is back")
        assert await pictures(tab) == [600]
        assert (await http.get(copy["url"])).status == 403

        await tab.locator(".card").click()
        await expect(tab.locator(".due")).to_contain_text("Due in 1 day")
        await expect(tab.locator("#why")).to_contain_text("first in og:image")
        assert "/ferry" not in origin.paths

        await tab.context.clear_cookies()  # the session ends while the form is open
        await tab.get_by_role("button", name="rank it again").click()
        for token in ("wrong", TOKEN):
            await tab.get_by_label("web.token").fill(token)
            await tab.get_by_role("button", name="Log in").click()
        await expect(tab.locator(".chosen")).to_contain_text("first in og:image")
        await expect(tab.locator(".rejected")).to_contain_text("logo")
        assert await pictures(tab) == [360, 360]
        await tab.goto(f"{worker.url}/no/such/page")
        await expect(tab.get_by_role("heading")).to_contain_text("Not Found")
        await tab.get_by_role("button", name="Log out").click()
        await expect(tab.get_by_label("web.token")).to_be_visible()
        assert not await tab.context.cookies()
        assert all(asked.startswith((worker.url, "data:")) for asked in tab.asked)
        assert not tab.faults

    store, name = stream.topics.config.object_store, f"{'0' * 64}.png"
    with (worker.directory / "config.json").open("rb") as file:
        s3_client.connect(store).put_object(store.bucket, f"other/{name}", file, 1, "image/png")
    for path in (name, f"../other/{name}", f"..%2Fother%2F{name}"):
        assert (await worker.get(f"/pictures/{path}"))[0] == 404


async def test_page_text_stays_text_and_fits_a_dark_phone(serve, origin, chromium):
    view, title = await serve(), MARKUP + "W" * 100
    url = origin.page("/?a=" + "b" * 300, story(origin, title))
    await view.visit(url=f"{url}#{MARKUP}", body=story(origin, title))
    phone = {"viewport": {"width": 320, "height": 640}, "color_scheme": "dark"}
    async with browse(chromium, **phone) as tab:

        async def inspect(selector):
            await expect(tab.locator(selector)).to_contain_text(MARKUP)
            assert await tab.locator("body script, [onerror], [href^=javascript]").count() == 0
            assert await tab.evaluate("document.documentElement.scrollWidth") == 320
            await expect(tab.locator("body")).to_have_css("background-color", "rgb(16, 16, 22)")

        await tab.goto(view.url)
        await inspect(".card h3")
        await tab.locator(".card").click()
        await inspect(".record h3")
        await tab.get_by_role("button", name="rank it again").click()
        await inspect(".chosen q")
        await tab.get_by_text("Paste the HTML").click()
        pasted = f"</textarea>{MARKUP}{story(origin, f'Pasted {MARKUP}')}"
        await tab.get_by_label("HTML, read as if").fill(pasted)
        await tab.get_by_role("button", name="Explain").click()
        await expect(tab.locator("h2").first).to_contain_text("Pasted")
        await expect(tab.locator("textarea")).to_have_value(pasted)
        await inspect(".chosen q")
        assert not tab.faults


async def test_the_live_view_pauses_and_says_when_the_worker_is_away(serve, chromium):
    view = await serve()
    async with browse(chromium) as tab:
        await tab.clock.install()
        await tab.goto(view.url)
        await tab.get_by_role("button", name="Pause").click()
        await view.visit(url="https://a.test/", body="<title>Later</title>")
        await tab.clock.run_for(5000)
        await expect(tab.locator(".card")).to_have_count(0)
        await tab.get_by_role("button", name="Resume").click()
        await expect(tab.locator(".card")).to_contain_text("Later")
        await expect(tab.locator("#held")).to_be_hidden()
        await tab.locator(".card").hover()
        await expect(tab.locator("#held")).to_have_text("Paused under the pointer")
        await tab.mouse.move(0, 0)
        await expect(tab.locator("#held")).to_be_hidden()
        await tab.context.set_offline(True)
        await expect(tab.get_by_text("does not answer")).to_be_visible()
        await expect(tab.get_by_text("Ready")).to_be_hidden()


async def test_serve_shows_what_enrich_left_in_a_work_directory(tmp_path, origin, chromium):
    broken = origin.serve("/broken.jpg", status=503)
    lines = [event(n, body=story(origin, f"Story {n}")) for n in range(26)]
    lines += [event(26, body=f'<meta property="og:image" content="{broken}">')]
    lines += [event(27, status=503), event(28, status="fine")]
    await asyncio.to_thread(run, tmp_path, "enrich", "-", input="".join(lines))
    objects = tmp_path / ".pagecover/objects"
    hidden = objects.rename(tmp_path / "hidden")
    server = Worker({}, tmp_path)
    environment = ENVIRONMENT | {"PAGECOVER_WEB__PORT": str(server.config["web"]["port"])}
    with started(tmp_path, "serve", env=environment) as server.process:
        async with browse(chromium) as tab:
            await server.ready()
            await tab.goto(server.url)
            failed = tab.get_by_text("The picture did not load")
            await expect(failed.first).to_be_visible()
            hidden.rename(objects)
            await expect(failed).to_have_count(0)
            await expect(tab.locator(".card")).to_have_count(24)
            await tab.get_by_role("link", name="Older").click()
            await expect(tab.locator(".card")).to_have_count(3)
            assert set(await pictures(tab)) == {600}

            await tab.get_by_role("link", name="site.example", exact=True).first.click()
            await expect(tab.get_by_label("Site")).to_have_value("site.example")
            await tab.get_by_label("What is owed").select_option("retry")
            await tab.get_by_role("button", name="Filter").click()
            await expect(tab.locator(".card")).to_have_count(1)
            await tab.get_by_role("link", name="Why?").click()
            await expect(tab.locator("#why")).to_contain_text("broken.jpg failed (status 503)")
            for name, number, cause in [("Skips", 27, "503"), ("Dead letters", 28, "status: ")]:
                await tab.get_by_role("link", name=name).click()
                for said in (f"site.example/{number}", cause):
                    await expect(tab.locator(".journal li")).to_contain_text(said)
                await expect(tab.locator(".journal time")).to_contain_text(re.compile("now|ago"))
            assert not tab.faults


async def test_another_site_cannot_make_the_worker_fetch(serve, origin, chromium):
    view = await serve()
    form = f"""<form method="post" action="{view.url}/explain">
    <input name="url" value="{origin.url}/target"><button>Go</button></form>"""
    async with browse(chromium) as tab:
        await tab.goto(origin.page("/", form))
        await tab.get_by_role("button").click()
        await expect(tab.get_by_text("other web sites are refused")).to_be_visible()
    assert "/target" not in origin.paths
