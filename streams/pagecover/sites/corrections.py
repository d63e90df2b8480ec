"""Finds the rows whose documents site memory has outdated, and queues them like retries."""

import asyncio
from collections.abc import Collection, Iterator

from pagecover.record.rows import peek
from pagecover.record.traits import TRAIT_CHARS, Traits
from pagecover.sites.memory import SiteMemory
from pagecover.table.store import Index, RowStore

_USED, _WITHHELD = b"u", b"w"
_A_TURN = 200  # of the event loop


def _entries(key: bytes, row: bytes) -> list[bytes]:
    if not (said := (peek(row) or {}).get("traits")):
        return []
    traits = Traits.model_validate(said)
    return [(_WITHHELD if t in traits.withheld else _USED) + t.encode() + key for t in traits.all]


# Each entry is whether a row uses or withholds a trait, that trait, and the row's key.
TRAITS = Index(b"traits", b"1", _entries)


async def queue_changed(sites: SiteMemory, stores: Collection[RowStore]) -> None:
    """For the traits that have changed hands since the last call."""
    while marks := sites.changed(_A_TURN):
        for trait in map(bytes.decode, marks):
            await _queue(trait, sites.is_the_sites(trait), stores)
        sites.corrected(marks)
        await asyncio.sleep(0)


async def queue_all(sites: SiteMemory | None, stores: Collection[RowStore]) -> None:
    """For rows that were judged by another memory, as those of another worker were."""
    for count, trait in enumerate(sites.site_traits() if sites else ()):
        await _queue(trait, True, stores)
        if count % _A_TURN == 0:
            await asyncio.sleep(0)
    for rows in stores:
        for trait in _withheld(rows):
            if not (sites and sites.is_the_sites(trait)):
                await _queue(trait, False, [rows])
            await asyncio.sleep(0)


async def _queue(trait: str, is_the_sites: bool, stores: Collection[RowStore]) -> None:
    outdated = (_USED if is_the_sites else _WITHHELD) + trait.encode()
    # In place of a host's. There are several, so that one site's corrections seldom hold up others.
    queue = f"corrections {trait[0]}"
    for rows in stores:
        for count, entry in enumerate(rows.entries(TRAITS, outdated), 1):
            rows.retries.enqueue(queue, entry.removeprefix(outdated))
            if count % _A_TURN == 0:
                await asyncio.sleep(0)


def _withheld(rows: RowStore) -> Iterator[str]:
    start = _WITHHELD
    while entry := next(rows.entries(TRAITS, _WITHHELD, start), None):
        group = entry[: len(_WITHHELD) + TRAIT_CHARS]
        yield group.removeprefix(_WITHHELD).decode()
        start = group[:-1] + bytes([group[-1] + 1])
