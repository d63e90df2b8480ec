"""The parts of a page that other pages of its site may turn out to repeat.

A trait is a hash of one such part and of the page's host.
"""

import re
from typing import Self

from pagecover.events.outcomes import Model
from pagecover.record.versions import digest

TRAIT_CHARS = 12
_SUFFIXED = re.compile(r"(.*\S)(?: +(?:[-|/~»·•–—]|::|--) +| *[|｜] *|_(?=[^\x00-\x7f]))(\S.*)")


def trait(host: str, kind: str, text: str) -> str:
    return digest(host, kind, text)[:TRAIT_CHARS]


def split_suffix(title: str) -> tuple[str, str]:
    """Around its last separator. The suffix is empty if it has none."""
    found = _SUFFIXED.fullmatch(title)
    return (found[1], found[2]) if found else (title, "")


class Traits(Model):
    # Of each picture that the page chose, or would have chosen, and does not show as its lead.
    images: tuple[str, ...] = ()
    description: str | None = None
    suffix: str | None = None
    # Those of the above that the document leaves out, since they are the site's.
    withheld: tuple[str, ...] = ()

    @classmethod
    def of(cls, host: str, fields: dict[str, str], image_urls: list[str]) -> Self:
        description, suffix = fields.get("description"), split_suffix(fields.get("title", ""))[1]
        return cls(
            images=tuple(trait(host, "image", url) for url in image_urls),
            description=trait(host, "description", description) if description else None,
            suffix=trait(host, "suffix", suffix) if suffix else None,
        )

    @property
    def all(self) -> list[str]:
        return [each for each in (*self.images, self.description, self.suffix) if each]

    def without_the_sites(self, fields: dict[str, str]) -> dict[str, str]:
        fields = fields.copy()
        if self.description in self.withheld:
            del fields["description"]
        if self.suffix in self.withheld:
            fields["title"] = split_suffix(fields["title"])[0]
        return fields
