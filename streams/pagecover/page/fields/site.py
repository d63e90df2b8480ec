"""The site's name, and how to know it where a title or a byline spells it otherwise."""

from collections.abc import Iterator

from pagecover.page.fields.stated import SEPARATOR, filled, first
from pagecover.page.jsonld import kind_of
from pagecover.page.metadata import Metadata
from pagecover.page.text import clean, letters

_SUFFIXES = frozenset({"co", "com", "org", "net", "gov", "edu", "ac"})  # as in "co.uk"


class Site:
    def __init__(self, page: Metadata, host: str) -> None:
        self._page = page
        labels = host.split(".")
        spellings = [host, f"www.{host}", ".".join(labels[-2:]), *labels[:-1]]
        self._spellings = set(map(letters, spellings)) - _SUFFIXES - {""}
        self.name = first(self._name, self._names())
        self.add(self.name or "")

    def add(self, name: str) -> None:
        self._spellings |= {letters(name)} - {""}

    def is_named(self, text: str) -> bool:
        return letters(text) in self._spellings

    def is_implied(self, text: str) -> bool:
        """Whether it is the name with a word or two more, with one less, or with its initials."""
        found, parts = letters(text), text.split()
        initials = letters("".join(part[0] for part in parts))
        return len(parts) <= 5 and any(
            name == found
            or (len(name) > 3 and len(parts) <= 3 and found.startswith(name))
            or (len(found) > 3 and found in name and 2 * len(found) >= len(name))
            or (len(name) > 2 and name == initials)
            for name in self._spellings
        )

    def _names(self) -> Iterator[object]:
        page, graph = self._page, self._page.graph
        yield page.meta.get("og:site_name")
        yield from (each.get("name") for each in graph.entities if kind_of(each) == "website")
        for publisher in graph.about("publisher"):
            yield publisher.get("name") if isinstance(publisher, dict) else publisher
        yield from map(page.meta.get, ("application-name", "apple-mobile-web-app-title"))
        parts = SEPARATOR.split(clean(page.title) or "")
        yield from (part for part in parts if len(parts) > 1 and self.is_named(part))

    def _name(self, value: object) -> str | None:
        name = filled(clean(value, 200), self._page)
        return name if name and "://" not in name and letters(name) else None
