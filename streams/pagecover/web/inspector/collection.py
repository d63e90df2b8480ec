"""The documents of all workers. Each lists its own share, and the one that was asked merges."""

import asyncio
import itertools
from typing import Literal, NamedTuple

from aiohttp import web
from pydantic import Field

from pagecover.errors import Unavailable
from pagecover.events.outcomes import ImageStatus, Model
from pagecover.record import Record
from pagecover.record.summary import Debt
from pagecover.table import listing
from pagecover.web import bodies
from pagecover.web.inspector.cards import Card, card_of
from pagecover.web.peers import Peers
from pagecover.web.view import WorkerView

CARDS = 24
SHARE = "/inspector/share"
# A person is waiting, and would rather see the other workers' documents.
PEER_SECONDS = 3


class Query(Model):
    """An empty part admits all."""

    site: str = ""
    status: ImageStatus | Literal["gone", ""] = ""
    owed: Debt | Literal["renditions", "anything", ""] = ""
    after: str = Field("", pattern="^([0-9a-f]{2}){0,64}$")  # a card's position
    id: str = Field("", pattern="^([0-9a-f]{64})?$")  # asks for that record, and for no cards


class Share(Model):
    cards: dict[str, Card] = Field(default_factory=dict)  # by position
    record: Record | None = None
    indexed: bool = True  # False: some of its rows are not in its lists yet


class Found(NamedTuple):
    cards: list[Card]
    older: str | None  # the `after` of the next page
    record: Record | None
    missing: list[str]  # why some shares are not in it


class Collection:
    def __init__(self, view: WorkerView, peers: Peers) -> None:
        self._view, self._peers = view, peers

    def routes(self) -> list[web.RouteDef]:
        async def share(request: web.Request) -> web.Response:
            self._peers.sent(request)
            query = await bodies.read_json(request, Query)
            return web.json_response(body=self._own(query).to_json())

        return [web.post(SHARE, share)]

    async def find(self, query: Query) -> Found:
        answers = await asyncio.gather(
            *(self._ask(peer, query) for peer in (*self._view.peers(), None))
        )
        shares = [each for each in answers if isinstance(each, Share)]
        cards = {position: card for share in shares for position, card in share.cards.items()}
        positions = sorted(cards)
        missing = [each for each in answers if isinstance(each, str)]
        if not all(share.indexed for share in shares):
            missing.append("the index of these lists is still being built")
        return Found(
            [cards[position] for position in positions[:CARDS]],
            positions[CARDS - 1] if positions[CARDS:] else None,
            next((share.record for share in shares if share.record), None),
            missing,
        )

    async def _ask(self, peer: str | None, query: Query) -> Share | str:
        try:
            if not peer:
                return self._own(query)
            async with asyncio.timeout(PEER_SECONDS):
                return await self._peers.ask(peer, SHARE, query.to_json(), Share)
        except Unavailable as error:
            return str(error)
        except TimeoutError:
            return f"the worker at {peer} does not answer"

    def _own(self, query: Query) -> Share:
        stores = self._view.stores()
        if query.id:
            records = (listing.record_of(rows, query.id) for rows in stores)
            return Share(record=next(filter(None, records), None))
        rendition_key = self._view.pipeline.resources.storages.key

        def admits(group: listing.Group) -> bool:
            owes = {group.owed} - {""}
            if group.rendition_key not in ("", rendition_key):
                owes.add("renditions")
            owed = bool(owes) if query.owed == "anything" else query.owed in {"", *owes}
            return owed and query.status in ("", group.status)

        built = [rows for rows in stores if rows.is_built(listing.LISTING)]
        found = listing.latest(built, query.site, admits, bytes.fromhex(query.after))
        inline_field = self._view.config.featured_image.storage_inline_field
        return Share(
            cards={
                position.hex(): card_of(page_id, record, inline_field)
                for position, page_id, record in itertools.islice(found, CARDS + 1)
            },
            indexed=len(built) == len(stores),
        )
