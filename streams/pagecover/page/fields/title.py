"""A page's title. Its headline tells which part of a stated title is the page's own."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from pagecover.page import vocabulary as v
from pagecover.page.candidates.links import Links
from pagecover.page.fields.nearby import ancestors
from pagecover.page.fields.site import Site
from pagecover.page.fields.stated import SEPARATOR, filled
from pagecover.page.layout import Layout
from pagecover.page.metadata import Metadata
from pagecover.page.text import clean, letters, shown_text, telling, without_tags, words

MAX_PARTS = 8
# The share of their words that a headline and a stated title have in common, if they tell the same.
SAME_STORY = 0.4
_ELSEWHERE = v.MENU | v.FOOTER | v.SIDEBAR | v.OVERLAY | v.COMMENT | v.TEASER
_MASTHEAD = re.compile(r"logo|brand(?:ing)?\b|(?:site|blog)[-_]?(?:title|name)\b", re.I)
_MARGINS = frozenset({"header", "site-header", "masthead", "banner", "footer", "aside", "sidebar"})
_LESSER_HEADINGS = "h3, h4, [class*=title]"
_BRACKETED = re.compile(r"(.+) [(\[]([^()\[\]]+)[)\]]")
_INLINE = frozenset({"em", "i", "b", "strong", "code", "sup", "sub", "abbr", "u", "mark", "wbr"})
_ANCHOR_SIGNS = " ¶#§🔗"


class Title(NamedTuple):
    text: str | None
    heading: LexborNode | None  # where the page shows it


def stated_title(page: Metadata) -> str | None:
    """The title as the page gives it, perhaps with the site's name."""
    return next(filter(None, (filled(clean(title), page) for title in _titles(page))), None)


def read_title(page: Metadata, layout: Layout, site: Site, links: Links) -> Title:
    # Some sites give every page the site's name as its title for sharing.
    stated = (filled(without_tags(title), page) for title in dict.fromkeys(_titles(page)))
    titles = [title for title in stated if title and not site.is_named(title)]
    headline = in_margin = None
    for node in chain.from_iterable(map(layout.headings, ("h1", "h2"))):
        text = shown_text(node).strip(_ANCHOR_SIGNS)
        found = _as_stated(text, titles)
        is_likeliest = layout.headline is not None and node.mem_id == layout.headline.mem_id
        if not (found or is_likeliest) or not _is_headline(node, text, layout, site, links):
            continue
        if found and found not in titles and _is_in_margin(node, layout):
            if not titles[0].startswith(found):
                site.add(found)
            elif not in_margin:
                in_margin = Title(_without_site(found, site), node)
        elif found:
            return Title(_without_site(found, site, is_shown=True), node)
        elif filled(text, page):
            headline = Title(text, node)
            if titles and node.tag == "h1" and (own := _retold(node, text, titles, site)):
                return Title(own, node)
    if not titles:
        return headline or Title(stated_title(page), None)
    if in_margin:
        return in_margin
    if not headline and (lesser := _lesser_heading(page, layout, titles, site, links)):
        return lesser
    return Title(_without_site(titles[0], site), headline and headline.heading)


def _titles(page: Metadata) -> Iterator[str]:
    found = [page.meta.get("og:title"), page.meta.get("twitter:title")]
    for headline in page.graph.about("headline")[:1]:
        # Wikis give a summary as the headline, and the title as the name.
        names = [name for name in page.graph.about("name")[:1] if isinstance(name, str)]
        is_summary = names and page.title and page.title.startswith(names[0])
        found.append(names[0] if is_summary and (clean(headline) or "")[:1].islower() else headline)
    found += [page.meta.get("citation_title"), page.title]
    return (title for title in found if isinstance(title, str))


def _as_stated(text: str, titles: list[str]) -> str | None:
    """The stretch of a stated title, from one separator to another, that reads as `text` does."""
    wanted = letters(text)
    for title in titles:
        if wanted == letters(title):
            return title
        if wanted and wanted in letters(title):
            cuts = list(islice(SEPARATOR.finditer(title), MAX_PARTS))
            ends = [*(cut.start() for cut in cuts), len(title)]
            for first, start in enumerate([0, *(cut.end() for cut in cuts)]):
                for end in ends[first:]:
                    if letters(title[start:end]) == wanted:
                        return title[start:end]
    return None


def _is_headline(heading: LexborNode, text: str, layout: Layout, site: Site, links: Links) -> bool:
    """A heading that names the site is none, and teaches `site` that name."""
    if not letters(text) or site.is_named(text):
        return False
    if _is_masthead(heading, layout, links):
        site.add(text)
        return False
    return not layout.context(heading).roles & _ELSEWHERE


def _is_masthead(heading: LexborNode, layout: Layout, links: Links) -> bool:
    parent = heading.parent or heading
    around = (parent, *islice(heading.traverse(), 5))
    link = next((node for node in around if node.tag == "a"), None)
    if link and (href := link.attrs.sget("href")) and links.kind(href, "") == "home":
        return True
    names = f"{heading.id} {heading.attrs.get('class')} {parent.id} {parent.attrs.get('class')}"
    return bool(_MASTHEAD.search(names[:600])) and parent.mem_id not in layout.above_body


def _is_in_margin(heading: LexborNode, layout: Layout) -> bool:
    """In the page's header or footer, a part of the title may as well be the site's name."""
    is_in_margin = False
    for node in islice(ancestors(heading.parent), 10):
        if node.tag in ("article", "main"):
            return False
        names = (node.tag, node.id, node.attrs.get("class"), node.attrs.get("role"))
        is_in_margin |= not _MARGINS.isdisjoint(names) and node.mem_id not in layout.above_body
    return is_in_margin


def _retold(heading: LexborNode, text: str, titles: list[str], site: Site) -> str | None:
    """The title, if the heading words it otherwise, or sets a kicker or a subtitle beside it."""
    lines = _lines(heading)
    title = _without_site(titles[0], site)
    if len(lines) > 1:
        for line in lines:
            if len(line.split()) > 2 and (found := _as_stated(line, titles)):
                return found
        text = max(lines, key=lambda line: _likeness(line, title))
    text = _without_site(text, site, is_shown=True)
    if found := _as_stated(text, titles):
        return found
    is_same = any(_likeness(text, _without_site(each, site)) >= SAME_STORY for each in titles)
    if not is_same or len(words(text)) < 3 or letters(title) in letters(text):
        return None
    return text if len(lines) == 1 or letters(text) in letters(title) else title


def _lines(heading: LexborNode) -> list[str]:
    """The texts of its children, unless they only stress some of its words."""
    children = [node for node in islice(heading.iter(True, True), 20) if node.tag != "br"]
    if len(children) == 1 and children[0].is_element_node and children[0].first_child:
        children = list(islice(children[0].iter(True, True), 20))
    if any(node.tag in _INLINE for node in children) or all(n.is_text_node for n in children):
        return [""]
    return [text for node in children if letters(text := shown_text(node).strip(" :"))] or [""]


def _likeness(one: str, other: str) -> float:
    these, those = telling(words(one)), telling(words(other))
    return 2 * len(these & those) / (len(these) + len(those) or 1)


def _lesser_heading(
    page: Metadata, layout: Layout, titles: list[str], site: Site, links: Links
) -> Title | None:
    """Older themes set the headline in an h3 or a div."""
    for node in page.tree.css(_LESSER_HEADINGS)[:30]:
        found = _as_stated(node.text_lexbor().strip()[:300], titles)
        if found and not site.is_implied(found) and _is_headline(node, found, layout, site, links):
            return Title(_without_site(found, site), node)
    return None


def _without_site(title: str, site: Site, *, is_shown: bool = False) -> str:
    """The site's name goes, with all that lies beyond it. A headline loses only the exact name."""
    is_site = site.is_named if is_shown else site.is_implied
    cuts = list(islice(SEPARATOR.finditer(title), MAX_PARTS))
    ends = [*(cut.start() for cut in cuts[1:]), len(title)]
    for cut, end in zip(cuts, ends, strict=False):
        before, after = title[: cut.start()], title[cut.end() :]
        if after and site.is_named(before):
            return _without_site(after, site, is_shown=is_shown)
        if before and (site.is_named(after) or is_site(title[cut.end() : end])):
            return before
    name, _, rest = title.partition(": ")
    if rest and site.is_named(name):
        return rest
    bracketed = _BRACKETED.fullmatch(title) if title.endswith((")", "]")) else None
    return bracketed[1] if bracketed and site.is_named(bracketed[2]) else title
