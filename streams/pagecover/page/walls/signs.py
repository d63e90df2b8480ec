"""What a short answer shows of itself. Each sign is worked out when it is first asked for."""

import re
from functools import cached_property
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from pagecover import urls
from pagecover.page import vocabulary as v
from pagecover.page.jsonld import kind_of
from pagecover.page.layout import SHORTEST_PROSE, Layout
from pagecover.page.metadata import Metadata
from pagecover.page.model import ReadOptions, TextFields
from pagecover.page.text import clean, telling, words
from pagecover.page.walls import addresses, markers, phrases
from pagecover.page.walls.patterns import occurs, without

_MAX_MARKUP = 2**19  # bytes
_MAX_TEXT = 8000  # characters
_MAX_NODES = 50
_FEW_LINKS = 8
_STORY = 250  # characters of prose
_WORTH_COMPARING = 100  # characters
_ASIDE = v.MENU | v.SIDEBAR | v.FOOTER | v.HEADER | v.COMMENT | v.OVERLAY | v.TEASER
_NOT_A_PHOTO = v.LOGO | v.ICON | v.DECORATION
_SEPARATOR = re.compile(r" (?:[-–—·•»/~]|::) |[|｜]|(?<![ -~])[-_]|[-_](?![ -~])")
_NOT_LETTERS = re.compile(r"[\W_]+")
_WORK = re.compile("article|posting|product|recipe|video|event|book|movie|music|episode|question")


class Signs:
    """`tree` is without its scripts and furniture, and `body` is the whole markup."""

    def __init__(
        self,
        tree: LexborHTMLParser,
        body: bytes,
        page: Metadata,
        layout: Layout,
        fields: TextFields,
        size: int,
        options: ReadOptions,
    ) -> None:
        self._whole_tree, self._body, self._layout = tree, body, layout
        self.page, self.fields, self.size, self.known = page, fields, size, options.known
        self.url, self.asked_url = page.url, options.asked_url or page.url

    # The markup

    def marked(self, pattern: str) -> bool:
        """Whether the markup has it, other than as text that the page quotes."""
        return occurs(pattern, self._markup) and not self.mentions(pattern)

    def has(self, selector: str) -> bool:
        return self._tree.css_first(selector) is not None

    def has_own(self, selector: str) -> bool:
        """Not in a menu, a side bar or a dialog."""
        return bool(self._own(selector))

    def has_class(self, classes: frozenset[str]) -> bool:
        body = self._whole_tree.body
        return body is not None and not classes.isdisjoint(body.attrs.sget("class").lower().split())

    def is_bare(self) -> bool:
        """Whether it lacks the site's menus."""
        return self._markup.count(b"<a ") <= _FEW_LINKS

    def is_noindex(self) -> bool:
        return "noindex" in self.page.meta.get("robots", "").lower()

    @cached_property
    def shows_photo(self) -> bool:
        return any(
            not (self._roles(node) | v.meaning(node.attrs.sget("src"))) & _NOT_A_PHOTO
            for node in self._own("img, video, amp-img")
        )

    @cached_property
    def has_card(self) -> bool:
        """Whether it has tags for sharing that are its own rather than the whole site's."""
        tags = ("og:title", "og:image", "twitter:title", "twitter:image")
        return any(map(self.page.meta.get, tags)) and not self._is_site_name(self.fields.title)

    # The words

    def mentions(self, pattern: str) -> bool:
        return occurs(pattern, self._text)

    def heading_mentions(self, pattern: str) -> bool:
        return any(occurs(pattern, heading) for heading in self._headings)

    def opens_with(self, pattern: str) -> bool:
        """Whether its first paragraph, if it has one, mentions this."""
        return all(occurs(pattern, _plain(node.text())) for node in self._own("p")[:1])

    def says(self, pattern: str) -> bool:
        return self.heading_mentions(pattern) or self.mentions(pattern)

    def is_headed(self, pattern: str) -> bool:
        """Whether its title or its heading says this, and little else."""
        for heading in self._headings:
            if occurs(pattern, heading):
                rest = without(phrases.FILLER, without(pattern, heading))
                if len(_letters(rest)) <= len(_letters(heading)) / 6:
                    return True
        return False

    @cached_property
    def own_prose(self) -> int:
        """Its characters, without links and teasers. Forums put a post straight into a <div>."""
        blocks = (self._main or self._tree).css("p, div, td")
        lengths = ((node, len(_plain(node.text(deep=False)))) for node in blocks)
        return sum(n for node, n in lengths if n >= SHORTEST_PROSE and self._is_own(node))

    def has_subject(self) -> bool:
        """Whether its title repeats its heading, as that of a page about something does."""
        heading = words(without(phrases.FILLER, _plain(self._heading or "")))
        return 2 * len(heading & words(clean(self.page.title) or "")) > len(heading)

    def asks_to_agree(self, *, in_dialogs: bool) -> bool:
        find = self._tree.css if in_dialogs else self._own
        labels = (
            node.text() or node.attrs.sget("value") for node in find(markers.BUTTON)[:_MAX_NODES]
        )
        return bool(find(markers.CONSENT_FORM)) or any(
            occurs(phrases.AGREE, _plain(label)) for label in labels
        )

    # What was expected

    @cached_property
    def is_redirected(self) -> bool:
        return addresses.is_elsewhere(self.asked_url, self.url)

    @cached_property
    def is_as_asked(self) -> bool:
        """Whether its title or heading has the words that end the URL that was asked for."""
        slug = addresses.slug(self.asked_url)
        wanted = telling(words(slug))
        # A notice may quote the address.
        titles = (title for title in self._headings if "-" not in slug or slug not in title)
        return any(2 * len(wanted & words(title)) > len(wanted) for title in titles)

    def was_asked_for(self, pattern: str) -> bool:
        return occurs(pattern, _plain(unquote(self.asked_url.split("/", 3)[-1]).replace("-", " ")))

    def is_a_work(self) -> bool:
        """Whether it declares itself a story, a product or the like."""
        meta, kinds = self.page.meta, map(kind_of, self.page.graph.subjects)
        og_type = meta.get("og:type", "").replace("article", "")  # some sites say that of any page
        return bool(
            "article:published_time" in meta
            or any(map(_WORK.search, kinds))
            or (_WORK.search(og_type) and self.has_card)
        )

    def is_laid_out_as_story(self) -> bool:
        return self._layout.prose >= _STORY and self._layout.around_story("article") is not None

    @cached_property
    def lost_title(self) -> bool:
        """Whether the last good visit had a title of which less than half is left."""
        before = words(self.known.title or "") if self.known else set()
        return 2 * len(before & words(self.fields.title or "")) < len(before)

    def lost_text(self, times: float) -> bool:
        """Whether the last good visit had this many times its text."""
        before = self.known and self.known.text_size
        return (before or 0) >= max(_WORTH_COMPARING, times * self.size)

    def shrank(self, times: float) -> bool:
        """Whether it lost its title and its text. A visit that was not measured counts as long."""
        is_unmeasured = self.known is not None and self.known.text_size is None
        return self.lost_title and (is_unmeasured or self.lost_text(times))

    @cached_property
    def _tree(self) -> LexborHTMLParser:
        """Pages keep notices ready in hidden elements."""
        for node in self._whole_tree.css(f"body :is({markers.HIDDEN})"):
            node.decompose(recursive=False)
        return self._whole_tree

    @cached_property
    def _main(self) -> LexborNode | None:
        return self._tree.css_first("main:not(:empty)")

    @cached_property
    def _markup(self) -> bytes:
        return self._body[:_MAX_MARKUP].lower()

    @cached_property
    def _text(self) -> str:
        part = self._main if self._layout.main else self._tree.body
        return _plain(part.text(separator=" ")) if part else ""

    @cached_property
    def _heading(self) -> str | None:
        """The first of the highest level, other than the site's name."""
        for level in ("h1", "h2", "h3"):
            for node in self._own(level)[:2]:
                if (text := clean(node.text(separator=" "), 300)) and not self._is_site_name(text):
                    return text
        return None

    @cached_property
    def _headings(self) -> list[str]:
        """The parts of the title, and the heading."""
        parts = _SEPARATOR.split(clean(self.page.title, 300) or "")[:5]
        return [_plain(text) for text in (*parts, self._heading) if text]

    def _own(self, selector: str) -> list[LexborNode]:
        nodes = (self._main or self._tree).css(selector)[:_MAX_NODES]
        return list(filter(self._is_own, nodes))

    def _is_own(self, node: LexborNode) -> bool:
        return not self._roles(node) & _ASIDE

    def _roles(self, node: LexborNode) -> int:
        """Classes around <main> describe the whole page, so they do not count."""
        around = self._layout.context(self._main).roles if self._main else 0
        return self._layout.context(node).roles & ~around

    def _is_site_name(self, title: str | None) -> bool:
        host = urls.host(self.url).removeprefix("www.")
        names = (self.fields.site_name or "", host, *host.split(".")[:-1])
        return bool(title) and _letters(title or "") in map(_letters, names)


def _plain(text: str) -> str:
    return " ".join(text.split())[:_MAX_TEXT].lower().replace("’", "'")


def _letters(text: str) -> str:
    return _NOT_LETTERS.sub("", text.lower())
