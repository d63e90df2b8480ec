"""Puts the endpoints together, behind the rules that hold for all of them."""

import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

import structlog
from aiohttp import web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler, Middleware

from pagecover.errors import PagecoverError
from pagecover.storage.s3 import S3Store
from pagecover.web import address, health, preview
from pagecover.web.access import Access
from pagecover.web.inspector import explaining, login, lookup, pages, pictures, rendering
from pagecover.web.inspector.collection import Collection
from pagecover.web.inspector.errors import error_page
from pagecover.web.peers import Peers
from pagecover.web.previewer import Previewer
from pagecover.web.recrawl import Recrawl
from pagecover.web.view import WorkerView

log = structlog.get_logger(__name__)

_PROBES = ("/healthz", "/readyz")
_TOKENLESS = ("/logout", "/static")
# For the longest URL, percent-encoded, and for the cookies of everything else on localhost.
_LINE_BYTES = 128 * 1024
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; img-src 'self' data:; style-src 'self'; script-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # under no-referrer, our own forms would send Origin: null
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
    "Server": "pagecover",
}


@asynccontextmanager
async def serve(view: WorkerView) -> AsyncIterator[None]:
    """Raises `ConfigError` when it cannot listen."""
    config = view.config
    async with AsyncExitStack() as stack:
        listener = stack.enter_context(address.listener(config.web))
        peers = await stack.enter_async_context(Peers.open(config))
        recrawl, previewer = Recrawl(view, peers), Previewer(view)
        access = Access(config)
        store = None
        if config.object_store:
            # Apart from the pipeline's, so that a browser never holds up an upload.
            opening = S3Store.open(config.object_store, patient=False)
            store = await stack.enter_async_context(opening)
        probe = await stack.enter_async_context(health.StoreProbe.open(store, config.kafka.app_id))
        app = web.Application(middlewares=[_errors, _guard(access)])
        app.on_response_prepare.append(_add_headers)
        app.add_routes(health.routes(view, probe))
        app.add_routes(recrawl.routes())
        app.add_routes(preview.routes(view, previewer, peers, access))
        app.add_routes(login.routes(access))
        collection = Collection(view, peers)
        app.add_routes(collection.routes())
        app.add_routes(pages.routes(view, collection))
        finder = lookup.Finder(recrawl, collection)
        app.add_routes(lookup.routes(view, finder))
        app.add_routes(explaining.routes(view, finder))
        app.add_routes(pictures.routes(view.pipeline, store))
        app.router.add_static("/static", rendering.STATIC)
        logging.getLogger("aiohttp.server").addFilter(_is_our_fault)
        runner = web.AppRunner(
            app,
            access_log=None,
            shutdown_timeout=1,
            max_line_size=_LINE_BYTES,
            max_field_size=_LINE_BYTES,
        )
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        stack.push_async_callback(previewer.close)  # first, so that its callers get their answers
        site = web.SockSite(runner, listener)
        await site.start()
        log.info("listening", address=site.name)
        yield


def _guard(access: Access) -> Middleware:
    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        resource = request.match_info.route.resource
        route = resource.canonical if resource else None
        if route in _PROBES:
            return await handler(request)
        access.refuse_other_sites(request)
        request[rendering.LOGGED_IN] = access.has_session(request)
        logs_in = (request.method, route) == ("POST", "/login")
        if route in _TOKENLESS or logs_in or access.admits(request):
            return await handler(request)
        if rendering.is_browser(request):
            return await login.ask(request)
        raise web.HTTPUnauthorized(text="send web.token as Authorization: Bearer")

    return guard


@web.middleware
async def _errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    def answer(status: int, cause: str) -> web.Response:
        if rendering.is_browser(request):
            return error_page(request, status, cause)
        return web.json_response({"error": cause}, status=status)

    try:
        return await handler(request)
    except web.HTTPError as error:
        response = answer(error.status, error.text or "")
        if "Allow" in error.headers:
            response.headers["Allow"] = error.headers["Allow"]
        return response
    except web.RequestPayloadError:
        return answer(400, "the body is cut short or garbled")
    except PagecoverError as error:
        return answer(503, str(error))


async def _add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "private, no-cache")
    if response.status == 401:
        response.headers["WWW-Authenticate"] = 'Bearer realm="pagecover"'
    if response.status in (429, 503):
        response.headers["Retry-After"] = "2"


def _is_our_fault(record: logging.LogRecord) -> bool:
    """aiohttp logs a malformed request with the line at fault, which may hold the token."""
    error = record.exc_info[1] if record.exc_info else None
    return not isinstance(error, HttpProcessingError | web.RequestPayloadError | ConnectionError)
