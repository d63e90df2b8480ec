"""`POST /preview`: a URL's document in one call, from whichever worker owns it."""

from aiohttp import web
from prometheus_client import Counter

from pagecover import times
from pagecover.errors import BadEvent
from pagecover.events.outcomes import Model
from pagecover.events.page import PageEvent, decode
from pagecover.record import digest
from pagecover.web import bodies
from pagecover.web.access import Access
from pagecover.web.peers import Peers, owner_of
from pagecover.web.preview_errors import STATUSES, PreviewError
from pagecover.web.previewer import Answer, Previewer
from pagecover.web.view import WorkerView

PATH = "/preview"
RESULT_HEADER = "Pagecover-Result"
_RELAY_MARGIN_SECONDS = 5

PREVIEWS = Counter("pagecover_previews", "Answers of /preview, by their result.", ["result"])


def routes(
    view: WorkerView, previewer: Previewer, peers: Peers, access: Access
) -> list[web.RouteDef]:
    async def preview(request: web.Request) -> web.Response:
        access.refuse_strangers(request)
        relayed = peers.sent(request)
        body = await bodies.read(request, view.config.limits.event_bytes)
        try:
            event = await bodies.parsed(body, _event)
        except BadEvent as error:
            return _response(PreviewError(error=str(error), code="bad-event"))
        if owner := owner_of(view, event.url, relayed):
            seconds = view.config.web.preview_seconds + _RELAY_MARGIN_SECONDS
            return await peers.relay(owner, PATH, body, RESULT_HEADER, seconds)
        call_hash = digest(body)
        del body
        return _response(await previewer.answer(event, call_hash))

    return [web.post(PATH, preview)]


def _event(body: bytes) -> PageEvent:
    if not body:
        raise BadEvent('the body is empty: send {"url": "https://..."} or a page event')
    event = decode(body, times.now_ms())
    if event.action:
        raise BadEvent("action: is not taken here; use the commands pin, forget and refresh")
    return event


def _response(answer: Answer) -> web.Response:
    body: Model
    if isinstance(answer, PreviewError):
        status, result, body = STATUSES[answer.code], str(answer.code), answer
    else:
        status, result, body = 200, "new" if answer.is_new else "remembered", answer.document
    PREVIEWS.labels(result).inc()
    return web.json_response(body=body.to_json(), status=status, headers={RESULT_HEADER: result})
