"""The inspector's page that shows why a picture wins. It fetches, so it runs only on a POST."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial

from aiohttp import web
from pydantic import ValidationError

from pagecover.errors import PagecoverError, Unavailable
from pagecover.events.page import PageEvent, describe
from pagecover.explain import Explanation, explain
from pagecover.fetch.errors import FetchError
from pagecover.fetch.pages import fetch_page
from pagecover.web import bodies
from pagecover.web.inspector.lookup import Finder
from pagecover.web.inspector.rendering import render, typed_urls
from pagecover.web.view import WorkerView

AT_ONCE = 2
PREVIEWS = 8
_LOOK_SECONDS = 0.1


def routes(view: WorkerView, finder: Finder) -> list[web.RouteDef]:
    running = asyncio.Semaphore(AT_ONCE)
    blank = partial(render, template="explain", explanation=None, error=None, previews=PREVIEWS)

    async def form(request: web.Request) -> web.Response:
        return blank(request, typed=request.query.get("url", ""), url="", html="", query="")

    async def run(request: web.Request) -> web.Response:
        given = await bodies.read_form(request)
        typed, html, query = (given.get(name, "").strip() for name in ("url", "html", "query"))
        page = partial(blank, request, typed=typed, url="", html=html, query=query)
        if running.locked():
            return page(status=429, error="Other explanations are running. Try again in a moment.")
        try:
            async with running, _while_connected(request):
                url = typed_urls(typed)[0]
                with suppress(Unavailable):  # it needs no table, so it works in a rebalance too
                    url, _ = await finder.by_url(typed, given.get("id", ""))
                page = partial(page, url=url)
                return page(explanation=await _explain(view, url, html, query))
        except ValidationError as error:
            return page(status=400, error=describe(error))
        except ValueError as error:
            return page(status=400, error=str(error))
        except FetchError as error:
            advice = "You can paste its HTML instead."
            return page(status=422, error=f"The page was not fetched: {error}. {advice}")
        except PagecoverError as error:
            return page(status=503, error=str(error))

    return [web.get("/explain", form), web.post("/explain", run)]


@asynccontextmanager
async def _while_connected(request: web.Request) -> AsyncIterator[None]:
    """Cancels the request once its client has left. aiohttp can do so only for all routes."""

    async def watch(task: asyncio.Task[object] | None) -> None:
        while request.transport:  # noqa: ASYNC110 (there is no event for this)
            await asyncio.sleep(_LOOK_SECONDS)
        if task:
            task.cancel()

    watching = asyncio.create_task(watch(asyncio.current_task()))
    try:
        yield
    finally:
        watching.cancel()


async def _explain(view: WorkerView, url: str, html: str, query: str) -> Explanation:
    resources = view.pipeline.resources
    page = PageEvent.model_validate(
        {"url": url, "body": html, "content_type": "text/html", "query": query}
    )
    if not html:
        page = await fetch_page(resources.fetcher, url, view.config.limits.page_bytes)
        page.query = query or None
        if not 200 <= page.status < 300:
            raise FetchError("status", f"its server answered {page.status}")
    return await explain(page, resources, PREVIEWS)
