"""The inspector's page for one record: when it is due, and why it has its picture."""

from functools import partial

from aiohttp import web
from pydantic import ValidationError

from pagecover import times, urls
from pagecover.errors import PagecoverError, Unavailable
from pagecover.record import Record
from pagecover.recrawl.advice import Question
from pagecover.web.inspector.cards import card_of
from pagecover.web.inspector.collection import Collection, Query
from pagecover.web.inspector.rendering import render, typed_urls
from pagecover.web.inspector.why import why
from pagecover.web.recrawl import Recrawl
from pagecover.web.view import WorkerView


async def remembered(recrawl: Recrawl, typed: str) -> tuple[str, Record | None]:
    """The URL that a person means, as its events spell it. Raises `ValueError`, `Unavailable`."""
    known = []
    for url in (meant := typed_urls(typed)):
        if record := (await recrawl.recall(Question(url=url))).record:
            known.append((record.url or urls.identity(url), record))
            if record.change != "gone":  # or the site may have moved to the other scheme
                return known[-1]
    return known[0] if known else (meant[0], None)


def routes(view: WorkerView, recrawl: Recrawl, collection: Collection) -> list[web.RouteDef]:
    settings = view.config.featured_image

    async def by_id(page_id: str) -> Record:
        """For a row of format 1, which has no URL to be found by."""
        try:
            found = await collection.find(Query(id=page_id))
        except ValidationError:
            raise ValueError("That is not a document’s id.") from None
        if found.record:
            return found.record
        if found.missing:
            raise Unavailable(found.missing[0])
        raise web.HTTPNotFound(text="no page has that id")

    async def lookup(request: web.Request) -> web.Response:
        typed, page_id = (request.query.get(name, "").strip() for name in ("url", "id"))
        page = partial(render, request, "lookup", typed=typed, url=None, record=None, error=None)
        url: str | None
        try:
            if typed:
                url, record = await remembered(recrawl, typed)
            elif page_id:
                record = await by_id(page_id)
                url = record.url
            else:
                return page()
        except ValueError as error:
            return page(status=400, error=str(error))
        except PagecoverError as error:
            return page(status=503, error=f"Not known just now: {error}.")
        if not record:
            return page(url=url)
        page_id = urls.page_id(url) if url else page_id
        sitemap, now_ms = record.visit.sitemap, times.now_ms()
        return page(
            url=url,
            record=record,
            advice=url and view.pipeline.advise(url, sitemap, record, now_ms),
            card=card_of(page_id, record, settings.storage_inline_field),
            why=why(record, settings),
        )

    return [web.get("/lookup", lookup)]
