"""The inspector's pages that only read: recent activity, and one URL's record."""

from functools import partial

from aiohttp import web

from pagecover.errors import PagecoverError
from pagecover.fetch.guard_hints import refused_pictures
from pagecover.recrawl.advice import Question
from pagecover.web.inspector.activity import Activity
from pagecover.web.inspector.pictures import shown
from pagecover.web.inspector.rendering import render, typed_url
from pagecover.web.recrawl import Recrawl
from pagecover.web.view import WorkerView


def routes(view: WorkerView, recrawl: Recrawl) -> list[web.RouteDef]:
    inline_field = view.config.featured_image.storage_inline_field
    activity = Activity(inline_field)
    view.subscribe(activity.add)

    async def recent(_: web.Request) -> web.Response:
        return render(
            "recent",
            activity=activity,
            app_id=view.config.kafka.app_id,
            topic=view.config.kafka.topics.pages,
            lag=view.lag(),
            ready=view.ready(),
            trouble=view.trouble(),
            store_down=view.pipeline.store_down,
            # On the open web a few are always refused, and that needs no remedy.
            refused=None if activity.totals["pictures"] else refused_pictures(),
        )

    async def lookup(request: web.Request) -> web.Response:
        url = request.query.get("url", "").strip()
        page = partial(render, "lookup", url=url, memory=None, picture=None, error=None)
        if not url:
            return page()
        try:
            memory = await recrawl.recall(Question(url=typed_url(url)))
        except ValueError as error:
            return page(status=400, error=str(error))
        except PagecoverError as error:
            return page(status=503, error=f"Not known just now: {error}.")
        picture = memory.record.image.stored if memory.record else None
        copy = shown(picture.image, picture.fields.get(inline_field)) if picture else None
        return page(memory=memory, picture=copy)

    return [web.get("/", recent), web.get("/lookup", lookup)]
