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
from pagecover.web.inspector import explaining, login, pages, pictures, rendering
from pagecover.web.peers import Peers
from pagecover.web.previewer import Previewer
from pagecover.web.recrawl import Recrawl
from pagecover.web.view import WorkerView

log = structlog.get_logger(__name__)

_PROBES = ("/healthz", "/readyz")
_TOKENLESS = ("/login", "/static")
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
        app = web.Application(middlewares=[_errors_as_json, _guard(access)])
        app.on_response_prepare.append(_add_headers)
        app.add_routes(health.routes(view, probe))
        app.add_routes(recrawl.routes())
        app.add_routes(preview.routes(view, previewer, peers, access))
        app.add_routes(login.routes(access))
        app.add_routes(pages.routes(view, recrawl))
        app.add_routes(explaining.routes(view))
        app.add_routes(pictures.routes(config, store))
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
        if route in _TOKENLESS or access.admits(request):
            return await handler(request)
        if "text/html" in request.headers.get("Accept", ""):
            return login.form(request.path.removeprefix("/"), request.query.get("url", ""))
        raise web.HTTPUnauthorized(text="send web.token as Authorization: Bearer")

    return guard


@web.middleware
async def _errors_as_json(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except web.HTTPError as error:
        allowed = {"Allow": error.headers["Allow"]} if "Allow" in error.headers else None
        return web.json_response({"error": error.text}, status=error.status, headers=allowed)
    except web.RequestPayloadError:
        return web.json_response({"error": "the body is cut short or garbled"}, status=400)
    except PagecoverError as error:
        return web.json_response({"error": str(error)}, status=503)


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
