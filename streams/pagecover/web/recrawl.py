"""What the table knows of URLs, whichever worker owns them. Nothing here changes it."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable
from typing import TypeVar

import orjson
from aiohttp import web

from pagecover import times
from pagecover.events.outcomes import Model
from pagecover.record import Record
from pagecover.recrawl.advice import Advice, CheckRequest, CheckResponse, Question
from pagecover.web import bodies
from pagecover.web.peers import Peers, owner_of
from pagecover.web.view import WorkerView

T = TypeVar("T")

_CHECK, _RECORD = "/recrawl/check", "/recrawl/record"
_TURN_SECONDS = 0.003


class Memory(Model):
    """All that is known of one URL."""

    advice: Advice
    record: Record | None


class Recrawl:
    def __init__(self, view: WorkerView, peers: Peers) -> None:
        self._view, self._peers = view, peers

    def routes(self) -> list[web.RouteDef]:
        return [web.post(_CHECK, self._check), web.post(_RECORD, self._record)]

    async def recall(self, question: Question, *, relayed: bool = False) -> Memory:
        """Raises `Unavailable`."""
        if owner := owner_of(self._view, question.url, relayed):
            body = question.model_dump_json().encode()
            return await self._peers.ask(owner, _RECORD, body, Memory)
        record = self._view.record(question.url)
        return Memory(advice=self._advise(question, record, times.now_ms()), record=record)

    async def _record(self, request: web.Request) -> web.Response:
        question = await bodies.read_json(request, Question)
        memory = await self.recall(question, relayed=self._peers.sent(request))
        return web.json_response(body=memory.to_json())

    async def _check(self, request: web.Request) -> web.Response:
        relayed = self._peers.sent(request)
        # A share that was written anew can be a little longer than the batch that it came from.
        asked = await bodies.read_json(request, CheckRequest, bodies.MAX_BYTES * (1 + relayed))
        now_ms = min(times.to_ms(asked.at), times.LAST_MS) if asked.at else times.now_ms()
        owners = [owner_of(self._view, each.url, relayed) async for each in _in_turns(asked.urls)]
        shares: dict[str | None, list[Question]] = defaultdict(list)
        for owner, question in zip(owners, asked.urls, strict=True):
            shares[owner].append(question)
        tasks = [asyncio.create_task(self._answer(*share, now_ms)) for share in shares.items()]
        try:
            answers = dict(zip(shares, map(iter, await asyncio.gather(*tasks)), strict=True))
        finally:
            for task in tasks:
                task.cancel()
        results = [next(answers[owner]) for owner in owners]
        return web.json_response(body=CheckResponse(results=results).to_json())

    async def _answer(self, owner: str | None, share: list[Question], now_ms: int) -> list[Advice]:
        if not owner:
            return [
                self._advise(question, self._view.record(question.url), now_ms)
                async for question in _in_turns(share)
            ]
        urls = [
            question.model_dump(exclude_none=True) if question.sitemap else question.url
            async for question in _in_turns(share)
        ]
        body = orjson.dumps({"urls": urls, "at": times.rfc3339(now_ms)})
        return (await self._peers.ask(owner, _CHECK, body, CheckResponse)).results

    def _advise(self, question: Question, last: Record | None, now_ms: int) -> Advice:
        return self._view.pipeline.advise(question.url, question.sitemap, last, now_ms)


async def _in_turns(items: Iterable[T]) -> AsyncIterator[T]:
    """Lets pages and heartbeats through while the caller works on a long list."""
    since = time.monotonic()
    for item in items:
        yield item
        if time.monotonic() - since > _TURN_SECONDS:
            await asyncio.sleep(0)
            since = time.monotonic()
