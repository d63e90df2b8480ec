"""Asks the worker that owns a URL. That worker never asks a third."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Self, TypeVar

import aiohttp
from aiohttp import web
from pydantic import BaseModel, ValidationError

from pagecover.config import Config
from pagecover.errors import Unavailable

M = TypeVar("M", bound=BaseModel)

_RELAYED = "Pagecover-Relayed-For"  # holds the appId
_TIMEOUT = aiohttp.ClientTimeout(total=15, sock_connect=3)
_REFUSALS = {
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
            timeout=_TIMEOUT,
            # The system's resolver, which knows a cluster's search domains and the hosts file.
            connector=aiohttp.TCPConnector(resolver=aiohttp.ThreadedResolver()),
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
        url = owner.rstrip("/") + path
        try:
            async with self._session.post(url, data=body, allow_redirects=False) as response:
                if response.status == 200:
                    return answer.model_validate_json(await response.read())
                fault = _REFUSALS.get(response.status, f"answered {response.status}")
        except (aiohttp.ClientError, TimeoutError):
            fault = "does not answer"
        except ValidationError:
            fault = "does not answer as pagecover does"
        raise Unavailable(f"the worker at {owner} {fault}")
