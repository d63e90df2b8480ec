"""Who wrote a page."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice, pairwise

from selectolax.lexbor import LexborNode

from pagecover.page.fields.dates import find_date, has_year
from pagecover.page.fields.names import BY, MAX_NAMES, printed_names, stated_name
from pagecover.page.fields.nearby import LONG, Nearby, Piece, ancestors
from pagecover.page.fields.site import Site
from pagecover.page.fields.stated import SEPARATOR
from pagecover.page.jsonld import kind_of
from pagecover.page.layout import Layout
from pagecover.page.metadata import Metadata, item_value
from pagecover.page.text import clean, words

_METAS = (
    "author", "article:author", "og:article:author", "parsely-author", "sailthru.author",
    "citation_author", "dc.creator", "dcterms.creator", "byl", "articleauthor", "authors",
    "article:author_name", "cxenseparse:author",
)  # fmt: skip
_NEAREST = 12  # texts after the headline
_BYLINES = "a[rel~=author], [class*=author i], [class*=byline]"
_MARKED = re.compile(r"author(?!i[tz])|byline|autor(?!i[tz])|auteur|writer|username", re.I)
_NOT_THE_NAME = re.compile(
    r"date|time|job|role|position|desc|categor|tag|credit|review|section", re.I
)
_PROFILE = re.compile(r"/(?:authors?|autor(?:e[ns]?|i)?|auteurs?|contributors?|writers?|by)/\w")
_OTHER_CREDIT = re.compile(
    r"photo|foto|image|bild|illustr|review|edit|check|translat|sponsor|present|power|design|sort"
    r"|filter|develop|host|inspir",
    re.IGNORECASE,
)
_BY_WITHIN = re.compile(r"[\d|·•,–—-] (?:[AaPp][Mm] |Uhr )?")
_OPENS_A_SENTENCE = re.compile(r"\S+(?:,| \d{4}\b(?![-./]))")  # as in "By Monday, ..."
_JOINERS = frozenset({",", "&", "and", "und", "et", "y", "e", "en", "og", "och", "и", ", and"})


def author(page: Metadata, layout: Layout, nearby: Nearby, site: Site) -> str | None:
    """The names that the most trusted source gives, separated by commas."""
    publishers = []
    for source in _stated(page, layout):
        names = [(name, value) for value in source if (name := stated_name(value))]
        if not all(_is_publisher(name, value, site) for name, value in names):
            return _joined(
                _without_site(name, site) for name, _ in names if not site.is_named(name)
            )
        publishers += names
    if nearby.is_signed and (printed := next(_printed(layout, nearby), None)):
        return _joined([name for name in printed if not _is_masthead(name, site)] or printed)
    return _joined(name for name, value in publishers if _is_credited(name, value, nearby, site))


def _joined(names: Iterable[str]) -> str | None:
    return ", ".join(list(dict.fromkeys(names))[:MAX_NAMES]) or None


def _stated(page: Metadata, layout: Layout) -> Iterator[Iterable[object]]:
    yield page.graph.about("author")
    for wanted in _METAS:
        if wanted in page.meta:
            yield islice((content for name, content in page.metas if name == wanted), 50)
    for node in layout.own(page.items.get("author", [])):
        yield [item_value(node.css_first("[itemprop~=name]") or node)]
    if BY.fullmatch(page.meta.get("twitter:label1", "")):
        yield [page.meta.get("twitter:data1")]


def _is_publisher(name: str, value: object, site: Site) -> bool:
    kind = kind_of(value) if isinstance(value, dict) else ""
    if kind.endswith(("organization", "corporation")):
        return True
    parts = SEPARATOR.split(name)
    if len(parts) > 1 and site.is_named(parts[0]):  # before its slogan, or before a writer
        return not printed_names(parts[-1], is_certain=False) or len(parts[-1].split()) > 3
    return site.is_named(name) or site.is_named(name.partition("(")[2])


def _is_masthead(name: str, site: Site) -> bool:
    """As in "Ann Lee, POST NORTH"."""
    return site.is_named(name) or (name.isupper() and site.is_named(name.split()[0]))


def _is_credited(name: str, value: object, nearby: Nearby, site: Site) -> bool:
    """An agency is an author, and so is a person whose site bears their name."""
    is_person = isinstance(value, dict) and kind_of(value) == "person"
    if is_person or not site.is_implied(SEPARATOR.split(name)[0].partition("(")[0]):
        return "." not in name.rpartition(" ")[2].rstrip(".")
    return any(piece.text == name for piece in islice(nearby.after(), _NEAREST))


def _without_site(name: str, site: Site) -> str:
    parts = SEPARATOR.split(name) if "(" not in name else []
    own = [part for part in parts if not site.is_named(part)]
    return own[0] if len(own) == 1 else name


def _printed(layout: Layout, nearby: Nearby) -> Iterator[list[str]]:
    """The names of each byline, the likeliest first."""
    for place, piece in enumerate(islice(nearby.after(), 2 * _NEAREST)):
        if (names := _byline(piece, layout, place < _NEAREST)) and nearby.is_own(piece.element):
            yield names + _coauthors(list(islice(nearby.after(), place + 1, place + 9)))
    for piece in nearby.before:
        if (names := _byline(piece, layout, True)) and nearby.is_own(piece.element):
            yield names
    for node in layout.in_story(_BYLINES) if layout.prose else ():
        around = node.parent if node.tag == "a" and node.parent else node
        inner = node.css_first("[class*=name], a") or node
        found = around.css("a[rel~=author]")[:MAX_NAMES] or [inner]
        if (names := [name for each in found for name in _names_in(each)]) and nearby.is_own(node):
            yield names
    for piece, following in pairwise(islice(nearby.after(), 6)):
        names = _beside_date(piece, following)
        headline = nearby.heading.text() if names and nearby.heading else ""
        if names and nearby.is_own(piece.element) and not words(" ".join(names)) & words(headline):
            yield names


def _names_in(element: LexborNode) -> list[str]:
    text = clean(element.text_lexbor(), 200) or ""
    if "description" in element.attrs.sget("class"):
        return []
    by = BY.match(text)
    return printed_names(text[by.end() if by else 0 :], is_certain=bool(by) or element.tag == "a")


def _byline(piece: Piece, layout: Layout, is_nearest: bool) -> list[str]:
    """The names in a text that a label, a link or a class gives away as a byline."""
    text, before = piece.text, piece.before
    if len(text) > LONG:
        return []
    if by := _label_in(text):
        rest = text[by.end() :]
        if _is_other_credit(before) and not by.start() and by[0].islower():
            return []
        is_proper = not rest[:1].islower() and not _OPENS_A_SENTENCE.match(rest)
        is_handle = is_nearest and " " not in rest and by[0].lower().endswith(("by ", "von ", ": "))
        return printed_names(rest, is_certain=is_handle or is_proper)
    if (by := _label_in(before)) and by.end() == len(before):
        return printed_names(text, is_certain=is_nearest or not text.islower())
    if not is_nearest or text.count(" ") > 8 or not text[0].isalpha():
        return []
    names = printed_names(text, is_certain=True)
    if not names or _is_other_credit(before):
        return []
    for level, node in enumerate(islice(ancestors(piece.element), 3)):
        if layout.holds_content(node):
            break
        attributes = node.attributes
        marks = f"{attributes.get('class')} {attributes.get('rel')} {attributes.get('data-testid')}"
        if _PROFILE.search(attributes.get("href") or ""):
            return names
        if level == 0 and _NOT_THE_NAME.search(marks[:300]) and "name" not in marks:
            break
        if _MARKED.search(marks[:300]):
            return names if " " in names[0] or piece.element.tag == "a" or "name" in marks else []
    return []


@lru_cache(maxsize=4)  # each text is asked about again, as the label of the next
def _label_in(text: str) -> re.Match[str] | None:
    """A label such as "by", at the start of a text or after its date."""
    if not 1 < len(text) <= LONG:
        return None
    found = BY.match(text)
    for cut in () if found else _BY_WITHIN.finditer(text):
        found = found or BY.match(text, cut.end())
    return found


def _is_other_credit(label: str) -> bool:
    return len(label) < 25 and bool(_OTHER_CREDIT.search(label))


def _coauthors(pieces: list[Piece]) -> list[str]:
    """The names that follow, each in a link of its own."""
    names = []
    for joiner, piece in zip(pieces[::2], pieces[1::2], strict=False):
        if joiner.text not in _JOINERS or piece.element.tag != "a":
            break
        names += printed_names(piece.text, is_certain=False)
    return names


def _beside_date(piece: Piece, following: Piece) -> list[str]:
    """As in "4 March 2024 · Ann Lee". A category in that place is a link, or is marked as one."""
    text = piece.text
    dated = next((each for each in (text, following.text, piece.before) if has_year(each)), "")
    date = find_date(dated, "") if len(text) <= LONG and len(dated) <= LONG else None
    if not date:
        return []
    if dated is text:
        text = text[date.end :].lstrip(" -–—|·•/,") or text[: date.start]
    elif len(text) > 30 or any(_may_be_topic(node) for node in islice(ancestors(piece.element), 2)):
        return []
    return printed_names(text, is_certain=False)


def _may_be_topic(element: LexborNode) -> bool:
    is_plain = element.tag in ("span", "div", "p", "li", "strong", "b")
    return not is_plain or bool(_NOT_THE_NAME.search(element.attrs.sget("class")[:300]))
