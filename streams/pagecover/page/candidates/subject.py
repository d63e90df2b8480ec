"""What the page is about and whose it is, to compare a picture's words with."""

import unicodedata

from pagecover.page import vocabulary as v
from pagecover.page.model import TextFields
from pagecover.page.text import telling, words

_FURNITURE = v.LOGO | v.ICON | v.PORTRAIT | v.ADVERT | v.PROMOTION


class PageSubject:
    def __init__(self, fields: TextFields, host: str) -> None:
        self.site = words(f"{fields.site_name or ''} {host}")
        self.title = telling(words(fields.title or "")) - self.site
        self._about = v.meaning(fields.title or "")
        self._author = words(fields.author or "")

    def likeness(self, found: set[str]) -> float:
        common = len(found & self.title)
        return min(1, common / max(2, min(len(self.title), 5))) if common else 0

    def unexplained(self, meaning: int) -> int:
        """An article about logos may well show one."""
        return meaning & ~self._about

    def is_site(self, name: str) -> bool:
        found = words(name)
        return bool(found) and (found <= self.site or "".join(name.lower().split()) in self.site)

    def furniture_in(self, alt: str, found: set[str]) -> int:
        """What a short alternative text, whose words are `found`, gives a picture away as."""
        if not found:
            return v.ICON if alt and unicodedata.category(alt[0]) == "So" else 0  # an emoji
        if len(found) > 5:
            return 0
        if found == self._author and not found & self.title and not found <= self.site:
            return v.PORTRAIT
        return self.unexplained(v.meaning(alt)) & _FURNITURE
