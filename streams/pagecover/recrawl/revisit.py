"""When pagecover itself asks for a remembered URL to be fetched, with no sitemap at hand."""

from typing import NamedTuple

from pagecover.events.page import Sitemap
from pagecover.record import Record
from pagecover.recrawl.gate import Gate
from pagecover.times import DAY_MS

# A stored `lastmod` says nothing of later edits, or of a page that has left its sitemap since.
LASTMOD_HOLDS_MS = 7 * DAY_MS


class Revisit(NamedTuple):
    due_ms: int | None  # None: never
    sitemap: Sitemap | None  # for the event, so that the gate lets it pass at that time


def revisit(gate: Gate, record: Record) -> Revisit:
    if not record.is_live:
        return Revisit(None, None)
    visit, url = record.visit, record.url or ""
    changefreq = visit.sitemap and visit.sitemap.changefreq
    undated = Sitemap(changefreq=changefreq) if changefreq else None
    stored, by_rules = (
        gate.decide(url, visit.content_type or "", entry, record, visit.fetched_ms).next_due_ms
        for entry in (visit.sitemap, undated)
    )
    if stored is None and by_rules is not None:
        return Revisit(max(by_rules, visit.fetched_ms + LASTMOD_HOLDS_MS), undated)
    return Revisit(by_rules, undated)
