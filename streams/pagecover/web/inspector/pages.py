"""The inspector's lists: documents, skips and dead letters."""

import asyncio
from functools import partial

from aiohttp import web
from pydantic import ValidationError

from pagecover import urls
from pagecover.errors import PagecoverError
from pagecover.events.page import describe
from pagecover.fetch.guard_hints import refused_pictures
from pagecover.web import journal
from pagecover.web.inspector import words
from pagecover.web.inspector.activity import Activity
from pagecover.web.inspector.collection import Collection, Query
from pagecover.web.inspector.rendering import render, typed_urls
from pagecover.web.view import WorkerView

_JOURNAL_SECONDS = 15


def routes(view: WorkerView, collection: Collection) -> list[web.RouteDef]:
    activity = Activity()
    view.subscribe(activity.add)

    async def documents(request: web.Request) -> web.Response:
        query = _query(request)
        return render(
            request,
            "documents",
            query=query,
            filters=query.model_dump(exclude_defaults=True, exclude={"after"}),
            found=await collection.find(query),
            activity=activity,
            kafka=view.config.kafka if view.uses_kafka else None,
            lag=view.lag(),
            ready=view.ready(),
            trouble=view.trouble(),
            store_down=view.pipeline.store_down,
            # On the open web a few are always refused, and that needs no remedy.
            refused=None if activity.totals["pictures"] else refused_pictures(),
        )

    async def past(request: web.Request) -> web.Response:
        kind: journal.Kind = "skips" if request.path == "/skips" else "dead-letters"
        before, reason = (request.query.get(name, "") for name in ("before", "reason"))
        if reason and (kind != "skips" or reason not in words.SKIP_REASONS):
            raise web.HTTPBadRequest(text="reason: there is no such reason")
        page = partial(
            render, request, kind, before=before, reason=reason, uses_kafka=view.uses_kafka
        )
        try:
            async with asyncio.timeout(_JOURNAL_SECONDS):
                entries, older = await journal.page_of(view.journal, kind, before, reason)
        except ValueError:
            raise web.HTTPBadRequest(text="before: that is no place in this list") from None
        except (PagecoverError, TimeoutError) as error:
            cause = str(error) or f"no answer in {_JOURNAL_SECONDS} s"
            return page(status=503, entries=[], older=None, error=f"Not known just now: {cause}.")
        return page(entries=entries, older=older, error=None)

    return [web.get("/", documents), web.get("/skips", past), web.get("/dead-letters", past)]


def _query(request: web.Request) -> Query:
    given = {name: request.query.get(name, "").strip() for name in Query.model_fields}
    try:
        site = given["site"] and urls.host(typed_urls(given["site"])[0])
        return Query.model_validate(given | {"site": site, "id": ""})
    except ValidationError as error:
        raise web.HTTPBadRequest(text=describe(error)) from None
    except ValueError:
        raise web.HTTPBadRequest(text="site: give a host, such as example.com") from None
