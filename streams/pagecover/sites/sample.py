"""A host's sample of pages, and which traits it shows to be the site's. Pure.

The sample holds the pages that come first in an order that their ids fix. So it is bounded, and
ends up the same in whichever order, and on however many workers, the pages were handled.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple, Self

import orjson
import xxhash

from pagecover.page.text import words
from pagecover.record.traits import TRAIT_CHARS, Traits, split_suffix
from pagecover.record.versions import digest

SIZE = 100
# How many unrelated pages must share a trait. A listing often repeats the description of its first
# story, and no lead tells those two apart, so texts need one more.
_FOR_AN_IMAGE, _FOR_A_TEXT = 2, 3
_MOST_WORDS = 24
PAGE_CHARS = 16


class SampledPage(NamedTuple):
    """It holds hashes alone. It is stored as a JSON array, whose bytes sort as the sample does."""

    # "0" or "1", then the start of the page's id. Pages that may choose a site's picture come
    # first, so that a default card is found even if few pages of a large site have it.
    rank: str
    story: str  # of its canonical URL
    language: str
    title_words: Sequence[int]  # without the suffix
    suffix_words: Sequence[int]
    images: Sequence[str]
    description: str | None
    suffix: str | None

    @classmethod
    def of(cls, page_id: str, url: str, fields: dict[str, str], traits: Traits) -> Self:
        title, suffix = split_suffix(fields.get("title", ""))
        return cls(
            ("0" if traits.images else "1") + page_id[:PAGE_CHARS],
            digest(fields.get("canonical_url", url))[:TRAIT_CHARS],
            fields.get("language", "").partition("-")[0],
            _hashed_words(title),
            _hashed_words(suffix),
            traits.images,
            traits.description,
            traits.suffix,
        )

    def to_line(self) -> bytes:
        return orjson.dumps(tuple(self))


def page_of(line: bytes) -> bytes:
    return line[len(b'["0') :][:PAGE_CHARS]


def site_traits(lines: Sequence[bytes]) -> set[str]:
    """`lines` are sorted."""
    pages = list(map(SampledPage._make, orjson.loads(b"[%b]" % b",".join(lines[:SIZE]))))
    by_image, by_description, by_suffix = (defaultdict[str, list[SampledPage]](list) for _ in "123")
    for page in pages:
        for image in page.images:
            by_image[image].append(page)
        if page.description:
            by_description[page.description].append(page)
        if page.suffix:
            by_suffix[page.suffix].append(page)
    suffixes = {
        suffix
        for suffix, group in by_suffix.items()
        if 2 * len(group) >= len(pages) and _has_unrelated(group, _FOR_A_TEXT, {suffix})
    }
    return suffixes | {
        trait
        for groups, needed in ((by_image, _FOR_AN_IMAGE), (by_description, _FOR_A_TEXT))
        for trait, group in groups.items()
        if len(group) >= needed and _has_unrelated(group, needed, suffixes)
    }


def _has_unrelated(pages: list[SampledPage], count: int, site_suffixes: set[str]) -> bool:
    found: list[tuple[SampledPage, set[int]]] = []
    for page in pages:
        title = {*page.title_words, *(() if page.suffix in site_suffixes else page.suffix_words)}
        if not any(_are_related(page, title, *other) for other in found):
            found.append((page, title))
            if len(found) == count:
                return True
    return False


def _are_related(a: SampledPage, a_title: set[int], b: SampledPage, b_title: set[int]) -> bool:
    """One story under two addresses, perhaps its translation, or variants of one product."""
    if a.story == b.story or (a.language and b.language and a.language != b.language):
        return True
    shared = len(a_title & b_title)
    return shared == min(len(a_title), len(b_title)) or 4 * shared >= len(a_title) + len(b_title)


def _hashed_words(text: str) -> list[int]:
    return sorted(xxhash.xxh32_intdigest(word.encode()) >> 16 for word in words(text))[:_MOST_WORDS]
