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


class Finder:
    """Finds the page that a link or a form means. Raises `ValueError` and `Unavailable`."""

    def __init__(self, recrawl: Recrawl, collection: Collection) -> None:
        self._recrawl, self._collection = recrawl, collection

    async def by_id(self, page_id: str) -> Record | None:
        """For a row of format 1, which has no URL, or one whose URL has a password."""
        try:
            found = await self._collection.find(Query(id=page_id))
        except ValidationError:
            raise ValueError("That is not a document’s id.") from None
        if found.missing and not found.record:
            raise Unavailable(found.missing[0])
        return found.record

    async def by_url(self, typed: str, page_id: str) -> tuple[str, Record | None]:
        """The URL as its events spell it. `page_id` is that of the page which the form showed."""
        meant, known = typed_urls(typed), []
        shown = await self.by_id(page_id) if page_id else None
        if shown and shown.url and urls.without_credentials(shown.url) in map(urls.absolute, meant):
            return shown.url, shown
        for url in meant:
            if record := (await self._recrawl.recall(Question(url=url))).record:
                known.append((record.url or urls.identity(url), record))
                if record.change != "gone":  # or the site may have moved to the other scheme
                    return known[-1]
        return known[0] if known else (meant[0], None)


def routes(view: WorkerView, finder: Finder) -> list[web.RouteDef]:
    settings = view.config.featured_image

    async def lookup(request: web.Request) -> web.Response:
        typed, page_id = (request.query.get(name, "").strip() for name in ("url", "id"))
        page = partial(render, request, "lookup", typed=typed, url=None, record=None, error=None)
        url: str | None
        try:
            if typed:
                url, record = await finder.by_url(typed, page_id)
            elif page_id:
                if not (record := await finder.by_id(page_id)):
                    raise web.HTTPNotFound(text="nothing is remembered of that page")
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
