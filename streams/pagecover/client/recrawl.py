"""Asks a worker which URLs are due: the caller's side of `POST /recrawl/check`."""

import asyncio
import logging
import time
from collections.abc import Sequence
from typing import Self

import aiohttp
from pydantic import ValidationError
from yarl import URL

from pagecover import urls
from pagecover.config.web import WebSettings
from pagecover.errors import ConfigError, Unavailable
from pagecover.recrawl.advice import Advice, CheckRequest, CheckResponse, Question
from pagecover.retrying import attempts

BATCH = 500
# Longer than a rebalance, during which a worker cannot know.
PATIENCE_SECONDS = 30
_REQUEST_SECONDS = 20
_LINGER_SECONDS = 0.005
_REST_SECONDS = 15
_EVERY_INTERFACE = {"0.0.0.0": "127.0.0.1", "::": "::1", "": "127.0.0.1"}

log = logging.getLogger(__name__)


class _NotYet(Unavailable):
    """Worth asking again."""


def worker_url(web: WebSettings) -> str:
    """Where a worker with these settings answers."""
    host = _EVERY_INTERFACE.get(web.host, web.host)
    return web.advertised_url or str(URL.build(scheme="http", host=host, port=web.port))


class RecrawlClient:
    """Use it in `async with`. Without `url`, it asks the worker that `web` describes."""

    _session: aiohttp.ClientSession

    def __init__(
        self, web: WebSettings, url: str | None = None, patience: float = PATIENCE_SECONDS
    ) -> None:
        given = url or worker_url(web)
        if not (base := urls.absolute(given)) or URL(base).user:
            raise ConfigError("a worker's address must be like http://localhost:6066")
        self._url = f"{base.rstrip('/').removesuffix('/recrawl/check')}/recrawl/check"
        self._headers = {"Content-Type": "application/json"} | web.authorization
        self._patience = patience
        self._answered = False
        self._failed_at: float | None = None
        self._queue: list[tuple[Question, asyncio.Future[Advice | None]]] = []
        self._asking: asyncio.Task[None] | None = None

    async def __aenter__(self) -> Self:
        timeout = aiohttp.ClientTimeout(total=_REQUEST_SECONDS, sock_connect=5)
        self._session = aiohttp.ClientSession(headers=self._headers, timeout=timeout)
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._asking:
            self._asking.cancel()
        await self._session.close()

    async def check(self, questions: Sequence[Question]) -> list[Advice]:
        """Raises `Unavailable`, or `ConfigError` for a wrong token or address."""
        answers: list[Advice] = []
        for start in range(0, len(questions), BATCH):
            request = CheckRequest(urls=list(questions[start : start + BATCH]))
            patience = self._patience if self._failed_at is None else 0  # one wait an outage
            async for attempt in attempts(_NotYet, patience):
                with attempt:
                    answers += await self._post(request)
        return answers

    async def try_check(self, questions: Sequence[Question]) -> Sequence[Advice | None]:
        """None where no worker can say. Fetching is then safe: the gate still sees the page."""
        if self._failed_at is None or time.monotonic() - self._failed_at > _REST_SECONDS:
            try:
                answers = await self.check(questions)
                self._failed_at = None
                return answers
            except Unavailable as error:
                if self._failed_at is None:
                    log.warning("%s; fetching every URL until it answers", error)
                self._failed_at = time.monotonic()
        return [None] * len(questions)

    async def ask(self, question: Question) -> Advice | None:
        """`try_check` for one URL. Calls that overlap share a request."""
        answer: asyncio.Future[Advice | None] = asyncio.get_running_loop().create_future()
        self._queue.append((question, answer))
        if not self._asking or self._asking.done():
            self._asking = asyncio.create_task(self._drain())
        return await answer

    async def _drain(self) -> None:
        while self._queue:
            await asyncio.sleep(_LINGER_SECONDS)
            batch, self._queue = self._queue, []
            try:
                found = await self.try_check([question for question, _ in batch])
                for (_, answer), advice in zip(batch, found, strict=True):
                    if not answer.done():
                        answer.set_result(advice)
            except Exception as error:
                for _, answer in batch:
                    if not answer.done():
                        answer.set_exception(error)

    async def _post(self, request: CheckRequest) -> list[Advice]:
        body = request.model_dump_json(exclude_none=True)
        try:
            async with self._session.post(self._url, data=body, allow_redirects=False) as response:
                status, text = response.status, await response.read()
        except (aiohttp.ClientError, TimeoutError):
            # One that has answered before is probably restarting.
            failure = _NotYet if self._answered else Unavailable
            raise failure(f"no worker answers at {self._url}") from None
        self._answered = True
        if status in (401, 403):
            raise ConfigError(f"web.token: the worker at {self._url} refuses it")
        if status >= 500 or status == 429:
            raise _NotYet(f"the worker at {self._url} cannot say what is due (status {status})")
        try:
            results = CheckResponse.model_validate_json(text).results
        except ValidationError:
            results = []
        if len(results) != len(request.urls):
            raise Unavailable(f"{self._url} gave no recrawl advice (status {status})")
        return results
