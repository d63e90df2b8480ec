"""Lets a browser trade the token for a session cookie, and give that up again."""

from collections.abc import Mapping

from aiohttp import web
from yarl import URL

from pagecover.config.limits import MIB
from pagecover.web import bodies
from pagecover.web.access import Access
from pagecover.web.inspector.rendering import render

# Anyone may post these forms, and they may hold a pasted page.
MAX_BYTES = 2 * MIB
PAGES = ("lookup", "explain", "skips", "dead-letters")
_KEPT = ("url", "id", "html", "query")


def routes(access: Access) -> list[web.RouteDef]:
    async def log_in(request: web.Request) -> web.Response:
        given = await bodies.read_form(request, 2 * MAX_BYTES)
        wanted, kept = given.get("wanted", ""), _kept(given)
        if not access.is_token(given.get("token", "")):
            return _form(request, wanted, kept, "That is not this worker’s token.")
        # A 307 has the browser post the same form again.
        response = _redirect(307, "explain") if kept else _redirect(303, _own_page(wanted))
        access.start_session(request, response)
        return response

    async def log_out(_: web.Request) -> web.Response:
        response = _redirect(303, "./")
        access.end_session(response)
        return response

    async def logged_in(_: web.Request) -> web.Response:
        return _redirect(303, "./")

    return [web.post("/login", log_in), web.get("/login", logged_in), web.post("/logout", log_out)]


async def ask(request: web.Request) -> web.Response:
    """The login form, which leads on to what this request was for."""
    wanted = f"{request.path.strip('/')}?{request.rel_url.raw_query_string}"
    if (request.method, request.path) != ("POST", "/explain"):
        return _form(request, wanted, {})
    try:
        return _form(request, wanted, _kept(await bodies.read_form(request, MAX_BYTES)))
    except web.HTTPRequestEntityTooLarge:
        return _form(request, wanted, {}, "Your form is too large to keep. Log in, then go back.")


def _form(
    request: web.Request, wanted: str, kept: Mapping[str, str], error: str | None = None
) -> web.Response:
    return render(request, "login", 401, wanted=wanted, kept=kept, error=error)


def _kept(given: Mapping[str, str]) -> dict[str, str]:
    return {name: given[name] for name in _KEPT if name in given}


def _own_page(wanted: str) -> str:
    page, _, query = wanted.partition("?")
    return str(URL.build(path=page if page in PAGES else "./").with_query(URL(f"?{query}").query))


def _redirect(status: int, location: str) -> web.Response:
    return web.Response(status=status, headers={"Location": location})
