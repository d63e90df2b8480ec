"""What a browser gets in place of an error in JSON."""

from http import HTTPStatus

from aiohttp import web

from pagecover.web.inspector.login import PAGES
from pagecover.web.inspector.rendering import render, root


def error_page(request: web.Request, status: int, cause: str) -> web.Response:
    name = request.path.strip("/")
    if status == 404 and name in PAGES and request.path.endswith("/"):
        query = request.rel_url.raw_query_string
        location = f"{root(request)}{name}{'?' if query else ''}{query}"
        return web.Response(status=307, headers={"Location": location})
    phrase = HTTPStatus(status).phrase
    said = "" if cause == f"{status}: {phrase}" else cause
    return render(request, "error", status, code=status, phrase=phrase, cause=said)
