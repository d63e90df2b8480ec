"""Lets a browser trade the token for a session cookie."""

from aiohttp import web
from yarl import URL

from pagecover.web import bodies
from pagecover.web.access import Access
from pagecover.web.inspector.rendering import render

_MAX_BYTES = 64 * 1024  # anyone may post this form


def routes(access: Access) -> list[web.RouteDef]:
    async def log_in(request: web.Request) -> web.Response:
        given = await bodies.read_form(request, _MAX_BYTES)
        wanted, url = given.get("wanted", ""), given.get("url", "")
        if not access.is_token(given.get("token", "")):
            return form(wanted, url, "That is not this worker’s token.")
        target = URL(wanted) % {"url": url} if wanted in ("lookup", "explain") else "./"
        response = web.Response(status=303, headers={"Location": str(target)})
        access.start_session(request, response)
        return response

    return [web.post("/login", log_in)]


def form(wanted: str, url: str, error: str | None = None) -> web.Response:
    """`wanted` and `url` say which page to show afterwards."""
    return render("login", 401, wanted=wanted, url=url, error=error)
