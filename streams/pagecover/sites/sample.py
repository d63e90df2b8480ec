"""Samples of a host's pages, and which traits they show to be the site's. Pure.

A host has one sample for texts and several for pictures. Each holds the pages with the lowest ids,
so it is bounded, and does not depend on the order in which they were handled, or by whom.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import orjson
import xxhash

from pagecover.page.text import words
from pagecover.record.traits import TRAIT_CHARS, Traits, split_suffix, trait
from pagecover.record.versions import digest

SIZE = 64
PAGE_CHARS = 16
# A picture's trait decides its sample, so each stays small and its pages still meet.
_IMAGE_SAMPLES = 32
# How many unrelated pages must share a trait. A listing often repeats the description of its first
# story, and no lead tells those two apart, so texts need one more.
_FOR_AN_IMAGE, _FOR_A_TEXT = 2, 3
_FOR_ANY_SUFFIX = 10  # with fewer pages than this, it must be on half of all
_MOST_WORDS = 24
_TELLING_WORDS = 3  # a shorter title may need its suffix, as "Blue - Linen shirt" does
_FIRST_PAGES_TRIED = 4


class SampledPage(NamedTuple):
    """It holds hashes alone. It is stored as a JSON array, a line, whose bytes sort by `id`."""

    id: str
    story: str  # of its canonical URL
    language: str
    title_words: Sequence[int]  # without the suffix
    suffix_words: Sequence[int]
    images: Sequence[str] = ()
    description: str | None = None
    suffix: str | None = None


def lines_of(
    page_id: str, url: str, host: str, fields: dict[str, str], traits: Traits
) -> dict[bytes, bytes]:
    """What a page adds to each sample that it belongs in, by that sample's key."""
    title, suffix = split_suffix(fields.get("title", ""))
    if not title:  # nothing would tell it from any other
        return {}
    story = digest(fields.get("canonical_url", url))[:TRAIT_CHARS]
    language = fields.get("language", "").partition("-")[0]
    page = SampledPage(page_id[:PAGE_CHARS], story, language, _hashed(title), _hashed(suffix))
    pages = {"texts": page._replace(description=traits.description, suffix=traits.suffix)}
    for image in traits.images:
        name = f"images {ord(image[0]) % _IMAGE_SAMPLES}"
        pages[name] = page._replace(images=(*pages.get(name, page).images, image))
    return {trait(host, name, "").encode(): orjson.dumps(tuple(pages[name])) for name in pages}


def page_of(line: bytes) -> bytes:
    return line[len(b'["') :][:PAGE_CHARS]


def site_traits(lines: Sequence[bytes]) -> set[str]:
    """Those that one sample shows. Its `lines` are sorted."""
    pages = list(map(SampledPage._make, orjson.loads(b"[%b]" % b",".join(lines[:SIZE]))))
    # Without their suffixes, or a long one would make all titles look alike.
    bare = [page._replace(suffix_words=()) if page.suffix else page for page in pages]
    enough = min(len(pages) / 2, _FOR_ANY_SUFFIX)
    suffixes = _shared(bare, lambda page: [page.suffix], _FOR_A_TEXT, enough)
    pages = [b if b.suffix in suffixes else page for page, b in zip(pages, bare, strict=True)]
    descriptions = _shared(pages, lambda page: [page.description], _FOR_A_TEXT)
    return suffixes | descriptions | _shared(pages, lambda page: page.images, _FOR_AN_IMAGE)


def _shared(
    pages: list[SampledPage],
    traits: Callable[[SampledPage], Sequence[str | None]],
    unrelated: int,
    in_all: float = 0,
) -> set[str]:
    """The traits that so many `unrelated` pages have, and so many pages `in_all`."""
    groups = defaultdict[str, list[SampledPage]](list)
    for page in pages:
        for each in filter(None, traits(page)):
            groups[each].append(page)
    large = {each: group for each, group in groups.items() if len(group) >= max(unrelated, in_all)}
    return {each for each, group in large.items() if _has_unrelated(group, unrelated)}


def _has_unrelated(pages: list[SampledPage], count: int) -> bool:
    """Within one language, since a page in another may be a translation."""
    for language in {page.language for page in pages}:
        stories = [(page.story, _title(page)) for page in pages if page.language in (language, "")]
        # From several, since a title such as the site's bare name is like every other.
        for first in stories[:_FIRST_PAGES_TRIED]:
            found = [first]
            for story in stories:
                if not any(_are_related(story, other) for other in found):
                    found.append(story)
                    if len(found) == count:
                        return True
    return False


def _title(page: SampledPage) -> set[int]:
    is_telling = len(page.title_words) >= _TELLING_WORDS
    return {*page.title_words, *(() if is_telling else page.suffix_words)}


def _are_related(one: tuple[str, set[int]], other: tuple[str, set[int]]) -> bool:
    """One story under two addresses, or variants of one product: half their words are shared."""
    (story, title), (other_story, other_title) = one, other
    shared, sizes = len(title & other_title), (len(title), len(other_title))
    return story == other_story or shared == min(sizes) or 4 * shared >= sum(sizes)


def _hashed(text: str) -> list[int]:
    return sorted(xxhash.xxh32_intdigest(word.encode()) >> 16 for word in words(text))[:_MOST_WORDS]
