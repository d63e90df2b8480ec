"""Asks the worker that owns a URL. That worker never asks a third."""

import io
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Self, TypeVar

import aiohttp
from aiohttp import web
from pydantic import BaseModel, ValidationError

from pagecover.config import Config
from pagecover.config.limits import MIB
from pagecover.errors import Unavailable
from pagecover.web.view import WorkerView

M = TypeVar("M", bound=BaseModel)

_RELAYED = "Pagecover-Relayed-For"  # holds the appId
_CONNECT_SECONDS, _SECONDS = 3, 15
_REFUSALS = {
    200: "does not answer as pagecover does",
    401: "refuses this worker's web.token",
    403: "needs a web.token, or another web.advertisedUrl",
    421: "belongs to another kafka.appId: check web.advertisedUrl",
    503: "cannot answer yet",
}


class Peers:
    def __init__(self, session: aiohttp.ClientSession, app_id: str) -> None:
        self._session, self._app_id = session, app_id

    @classmethod
    @asynccontextmanager
    async def open(cls, config: Config) -> AsyncIterator[Self]:
        headers = {_RELAYED: config.kafka.app_id, "Content-Type": "application/json"}
        async with aiohttp.ClientSession(
            headers=headers | config.web.authorization,
            # The system's resolver, which knows a cluster's search domains and the hosts file.
            # No limit, or previews of a slow site would take every connection.
            connector=aiohttp.TCPConnector(limit=0, resolver=aiohttp.ThreadedResolver()),
        ) as session:
            yield cls(session, config.kafka.app_id)

    def sent(self, request: web.Request) -> bool:
        """Did another worker relay this? Then it is answered from our own table, or not at all."""
        app_id = request.headers.get(_RELAYED)
        if app_id not in (None, self._app_id):
            raise web.HTTPMisdirectedRequest(text="this worker has another kafka.appId")
        return app_id is not None

    async def ask(self, owner: str, path: str, body: bytes, answer: type[M]) -> M:
        """Raises `Unavailable`."""
        response, data = await self._post(owner, path, body, _SECONDS)
        if response.status != 200:
            raise _refusal(owner, response.status)
        try:
            return answer.model_validate_json(data)
        except ValidationError:
            raise _refusal(owner, response.status) from None

    async def relay(
        self, owner: str, path: str, body: bytes, header: str, seconds: float
    ) -> web.Response:
        """The owner's answer, of any status, provided it has `header`. Raises `Unavailable`."""
        response, data = await self._post(owner, path, body, seconds)
        if header not in response.headers:
            raise _refusal(owner, response.status)
        headers = {header: response.headers[header]}
        return web.json_response(body=data, status=response.status, headers=headers)

    async def _post(
        self, owner: str, path: str, body: bytes, seconds: float
    ) -> tuple[aiohttp.ClientResponse, bytes]:
        timeout = aiohttp.ClientTimeout(total=seconds, sock_connect=_CONNECT_SECONDS)
        try:
            async with self._session.post(
                owner.rstrip("/") + path,
                data=io.BytesIO(body) if len(body) > MIB else body,  # or aiohttp warns
                allow_redirects=False,
                timeout=timeout,
            ) as response:
                return response, await response.read()
        except (aiohttp.ClientError, TimeoutError):
            raise Unavailable(f"the worker at {owner} does not answer") from None


def owner_of(view: WorkerView, url: str, relayed: bool) -> str | None:
    """The worker to ask, or None for this one. Raises `Unavailable`."""
    owner = view.owner(url)
    if owner and relayed:
        raise Unavailable("the workers do not agree yet on who owns a URL")
    return owner


def _refusal(owner: str, status: int) -> Unavailable:
    return Unavailable(f"the worker at {owner} {_REFUSALS.get(status, f'answered {status}')}")
