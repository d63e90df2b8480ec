"""The recrawl decision."""

from typing import NamedTuple

from pagecover.config.matcher import MatcherList
from pagecover.config.recrawl import RecrawlSettings
from pagecover.events.page import Sitemap
from pagecover.record import Record, Unsettled, Visit
from pagecover.recrawl import adaptive
from pagecover.recrawl.frequency import first_due_ms
from pagecover.recrawl.sitemap import changefreq_word, lastmod_ms

BLOCKED = "blocked"  # the rule that even `force` does not pass

# The deciding rule's name, and the first millisecond that it lets pass.
_Verdict = tuple[str, int | None]


class Decision(NamedTuple):
    due: bool
    rule: str
    # The first millisecond that would pass: the last visit's time when always due, and None
    # when only a newer `lastmod` or `force` can open the gate.
    next_due_ms: int | None


class Gate:
    def __init__(self, settings: RecrawlSettings) -> None:
        self._settings = settings
        self._rules = rules = settings.min_frequencies
        self._learns = any(rule.value == "adaptive" for rule in rules)
        by_url = [index for index, rule in enumerate(rules) if rule.apply_to == "REFERENCE"]
        by_type = [index for index, rule in enumerate(rules) if rule.apply_to == "CONTENT_TYPE"]
        self._lists = [
            (indexes, MatcherList([rules[index].matcher for index in indexes]))
            for indexes in (by_url, by_type)
        ]

    def decide(
        self, url: str, media_type: str, sitemap: Sitemap | None, last: Record | None, now_ms: int
    ) -> Decision:
        """Does a visit at `now_ms` pass?"""
        if last and last.blocked:
            return Decision(False, BLOCKED, None)
        if last is None or last.forgotten:
            return Decision(True, "new", now_ms)
        support, visit = self._settings.sitemap_support, last.visit
        rule, next_due_ms = (
            (("gone", visit.fetched_ms) if last.change == "gone" else None)
            or (self._ask_sitemap(sitemap, visit) if support == "FIRST" else None)
            or self._ask_rules(url, media_type, visit)
            or (self._ask_sitemap(sitemap, visit) if support == "LAST" else None)
            or ("default", visit.fetched_ms)
        )
        # A visit that is late enough to be the picture's retry passes, whatever the rules say.
        if isinstance(image := last.image, Unsettled) and image.visit_due_ms is not None:
            retry_ms = max(image.visit_due_ms, visit.fetched_ms)
            if rule != "gone" and (next_due_ms is None or retry_ms <= next_due_ms):
                rule, next_due_ms = f"image {'retry' if image.decided else image.status}", retry_ms
        return Decision(next_due_ms is not None and now_ms >= next_due_ms, rule, next_due_ms)

    def learn(
        self, url: str, media_type: str, last: Record | None, now_ms: int, changed: bool
    ) -> tuple[float, ...]:
        """The `pace` to remember after a visit that passed."""
        if last is None or not self._learns:
            return ()
        index = self._first_match(url, media_type)
        if index is None or self._rules[index].value != "adaptive":
            return ()
        elapsed_ms = max(now_ms - last.visit.fetched_ms, 0)
        return tuple(
            adaptive.learn(last.visit.pace, elapsed_ms, changed, *self._rules[index].bounds)
        )

    def _ask_sitemap(self, sitemap: Sitemap | None, last: Visit) -> _Verdict | None:
        if sitemap is None:
            return None
        modified_ms = lastmod_ms(sitemap.lastmod, bool(self._settings.norconex_class))
        if modified_ms is not None:
            return "sitemap.lastmod", last.fetched_ms if modified_ms > last.fetched_ms else None
        if word := changefreq_word(sitemap.changefreq):
            return "sitemap.changefreq", first_due_ms(last.fetched_ms, word)
        return None

    def _ask_rules(self, url: str, media_type: str, last: Visit) -> _Verdict | None:
        if (index := self._first_match(url, media_type)) is None:
            return None
        rule = self._rules[index]
        value = rule.value
        frequency = adaptive.interval_ms(last.pace, *rule.bounds) if value == "adaptive" else value
        return f"minFrequencies[{index}]", first_due_ms(last.fetched_ms, frequency)

    def _first_match(self, url: str, media_type: str) -> int | None:
        first = None
        for (indexes, matchers), text in zip(self._lists, (url, media_type), strict=True):
            if indexes and (hit := next(matchers.matching(text), None)) is not None:
                first = indexes[hit] if first is None else min(first, indexes[hit])
        return first
