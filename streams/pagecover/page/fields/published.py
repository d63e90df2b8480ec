"""When a page was published and last changed."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import cached_property
from itertools import islice

from selectolax.lexbor import LexborNode

from pagecover.page import vocabulary as v
from pagecover.page.candidates.links import Links
from pagecover.page.fields.dates import PrintedDate, find_date, has_year, instant, printed_instant
from pagecover.page.fields.nearby import LONG, Nearby, Piece, ancestors
from pagecover.page.fields.stated import first, stated
from pagecover.page.layout import Layout
from pagecover.page.metadata import Metadata
from pagecover.page.text import clean

_PUBLISHED_ARTICLE = ("article:published_time", "og:article:published_time", "og:published_time")
_PUBLISHED = (
    "article:published", "datepublished", "parsely-pub-date", "sailthru.date",
    "citation_publication_date", "citation_date", "dcterms.issued", "dc.date.issued",
    "dcterms.created", "dc.date.created", "pubdate", "publishdate", "publish-date", "publish_date",
    "publication_date", "published_time",
)  # fmt: skip
_ANY_DATE = ("dcterms.date", "dc.date", "date")  # some sites give the last change
_MODIFIED = (
    "article:modified_time", "og:article:modified_time", "og:updated_time", "article:modified",
    "datemodified", "dcterms.modified", "dc.date.modified", "last-modified", "lastmod",
    "modified_date",
)  # fmt: skip
_OTHER_META = re.compile(
    r"pub(?:lish(?:ed|ing)?|lication)?[-_.: ]?(?:date|time|at|on)|(?:date|first)[-_.: ]?publi"
    r"|(?:creat(?:ion|ed?)|article|post|display|online)[-_.: ]?(?:date|time)|\bcreated$|published$"
)
_IN_URL = re.compile(
    r"/((?:19|20)\d\d)(?:[/-](\d\d?|[a-z]{3})[/-](\d\d?)|/?(\d\d)(\d\d))[/_-](?=[^?]*\w)"
)
_MONTH_IN_URL = re.compile(r"/((?:19|20)\d\d)/(0\d|1[0-2])/")
_FIRST_WEB_PAGE = "1991"
_NEAREST = 12  # texts after the headline
_DATED = (
    "time, [class*=date i], [class*=publish i], [class*=byline i], [class*=timestamp], "
    "[class*=posted], .submitted, .postmetadata"
)
_UPDATED = "time, [class*=updated]"
_OF_POST = "time[pubdate], .published"
_UPDATE = re.compile(
    r"updat|modif|edited|revis|reviewed|changed|a[ck]?tuali|mise? à jour|aggiorn|geändert"
    r"|bearbeitet|\bstand\b|bijgewerkt|gewijzigd|uppdater|opdater|oppdater|päivit|frissít|güncel"
    r"|diperbarui|cập nhật|更新|수정|업데이트|обновл|оновл|ενημ|تحديث|עודכן",
    re.IGNORECASE,
)
_PUBLISH = re.compile(
    r"publi|posted|written|created|submitted|veröffentlicht|erstellt|geschrieben|verfasst|pubblic"
    r"|geplaatst|opublik|yayın|julkais|опубл|发布|發布|公開|投稿|입력",
    re.IGNORECASE,
)
_OTHER_LABEL = re.compile(
    r"\b(?:event|deliver|ship|expir|start|end(?:s|ed|ing)?\b|birth|born|died|join|regist|since"
    r"|until|deadline|due\b|valid|effective|today|retrieved|accessed|released|seit|bis\b"
    r"|termin|heute)",
    re.IGNORECASE,
)
_OTHER_CLASS = re.compile(
    r"(?<![a-z])(?<!pointer-)(?:event|deliver|ship|expir|birth|bday|join|regist|review(?!ed)|today"
    r"|(?:start|end|current|release)[-_]?(?:date|time))"
)
_PLAIN_LABEL = re.compile(
    r"dat[aeou]|time|\bon\b|\bam\b|zeit|fecha|tarih|tanggal|ngày|дата|تاريخ|日|时间|時間|등록", re.I
)
_BREAK = re.compile(r"[|·•]| [-–—/]+ ")
_END_OF_DATELINE = re.compile(r"\)?\.? ?[-–—:/|(]")
_RANGE = re.compile(r"\d\.? ?[-–] ?$")
_REST_OF_RANGE = re.compile(r"(?:\(.\))?[-–~～]\d\d?(?![\d:.])")
_WORD = re.compile(r"[^\W\d]{2,}")


class PageDates:
    def __init__(
        self, page: Metadata, layout: Layout, links: Links, nearby: Nearby, language: str
    ) -> None:
        self._page, self._layout, self._nearby, self._language = page, layout, nearby, language
        self._links = links
        # What an event's page prints is the date of the event.
        self._prints_own = nearby.is_signed and not nearby.is_event

    def published(self) -> str | None:
        return first(self._instant, self._published())

    def modified(self) -> str | None:
        found = first(self._instant, stated(self._page, self._layout, _MODIFIED, "dateModified"))
        return found or next(self._shown(updates=True), None)

    def _instant(self, value: object) -> str | None:
        return instant(value, self._language)

    def _published(self) -> Iterator[object]:
        page = self._page
        for_sharing = list(map(page.meta.get, _PUBLISHED_ARTICLE))
        of_work = page.graph.about("datePublished")
        # Live pages move the time that they give for sharing along with each change.
        if for_sharing[0] and for_sharing[0] == page.meta.get(_MODIFIED[0]):
            shared, own = self._instant(for_sharing[0]), first(self._instant, of_work)
            yield own if shared and own and own[:10] < shared[:10] else None
        yield from for_sharing + of_work
        yield from stated(page, self._layout, _PUBLISHED, "datePublished")
        if any_date := first(self._instant, map(page.meta.get, _ANY_DATE)):
            shown = next(self._shown(updates=False), any_date)
            yield shown if shown < any_date and not _is_near(shown, any_date) else any_date
        yield from page.graph.about("uploadDate") + page.graph.about("dateCreated")
        dated = (
            (name, text) for name, text in page.metas[:300] if len(text) < 40 and has_year(text)
        )
        yield from (text for name, text in dated if _OTHER_META.search(name[:100]))
        url = page.url[:2000]
        found = _IN_URL.search(url) if not self._nearby.is_event else None
        in_url = self._instant("-".join(filter(None, found.groups()))) if found else None
        yield from (date for date in self._shown(updates=False) if _agrees(date, in_url, url))
        yield in_url
        if self._prints_own:
            yield self._only_time()
            dates = [each.get("datePublished") for each in page.graph.entities]
            yield from (date for date in dates if len(dates) - dates.count(None) == 1)

    def _shown(self, *, updates: bool) -> Iterator[str]:
        """The dates around the headline or, without any, those that are marked in the story."""
        if not self._prints_own:
            return
        nearby, found = self._nearby, self._nearest
        if updates:
            found = found or self._marked(_UPDATED)
        else:
            found = (
                found
                or self._in_pieces(nearby.before)
                or self._in_pieces(list(nearby.after())[_NEAREST:])
                or self._marked(_DATED)
            )
        yield from (date for date, is_update in found if is_update == updates)

    @cached_property
    def _nearest(self) -> list[tuple[str, bool]]:
        return self._in_pieces(list(islice(self._nearby.after(), _NEAREST)))

    def _in_pieces(self, pieces: list[Piece]) -> list[tuple[str, bool]]:
        """The dates in them, and whether each is that of an update."""
        found = []
        for place, piece in enumerate(pieces):
            if piece.element.tag == "time" or has_year(piece.text):
                text = piece.text
                if len(text) < 9:  # a theme may set the day, the month and the year apart
                    text = " ".join(
                        each.text[-20:] for each in pieces[max(0, place - 2) : place + 1]
                    )
                found += self._read(text, piece.element, piece.before)
        return found

    def _marked(self, selector: str) -> list[tuple[str, bool]]:
        found = []
        for node in self._layout.in_story(selector):
            if len(text := clean(node.text_lexbor(), LONG + 1) or "") <= LONG:
                label = clean((node.prev.text_content or "")[-100:]) if node.prev else None
                found += self._read(text, node.css_first("time") or node, label or "")
        return found

    def _read(self, text: str, element: LexborNode, label: str) -> list[tuple[str, bool]]:
        around = list(islice(ancestors(element), 3))
        exact = first(self._instant, map(_machine_date, around[:2]))
        names = " ".join(
            f"{node.attrs.sget('class')[:100]} {node.attrs.sget('itemprop')[:30]}"
            for node in around[:2]
            if not self._layout.holds_content(node)
        )
        found: list[tuple[str, bool]] = []
        date = find_date(text[:LONG], self._language)
        if (not date and not exact) or _is_told(text, date, around):
            return found
        lead = text[: date.start] if date else text[:30]
        label = _BREAK.split(lead)[-1] if _WORD.search(lead) else f"{_label(label)} {lead}"
        if _is_of_something_else(label, names) or not self._nearby.is_own(element):
            return found
        is_update = _UPDATE.search(label) or (
            _is_named_update(names, around[0]) and not _PUBLISH.search(label)
        )
        moment = exact or (date and self._instant(printed_instant(text, date, self._language)))
        if moment and moment > _FIRST_WEB_PAGE:
            found.append((moment, bool(is_update)))
        if date and not exact and _UPDATE.search(rest := text[date.end : LONG]):
            found += self._read(rest, element, "")
        return found

    def _only_time(self) -> str | None:
        """A theme may keep the date outside the story, in a panel or under the post."""
        layout = self._layout
        times = layout.main.css("time[datetime]") if layout.main else []
        times = times or self._page.tree.css(_OF_POST)
        if len(times) != 1 or (layout.story and layout.encloses(times[0])):
            return None
        around, context = times[0].parent or times[0], layout.context(times[0])
        said = f"{around.text(strip=True)[:LONG]} {around.attrs.sget('class')[:100]}"
        if context.roles & (v.COMMENT | v.TEASER | v.CARD) or _UPDATE.search(said):
            return None
        is_other = context.link and self._links.kind(context.link, "")
        if is_other or any(node.tag == "a" for node in islice(around.iter(), 20)):
            return None
        return None if _is_of_something_else(said, said) else _machine_date(times[0])


def _machine_date(element: LexborNode) -> str | None:
    return element.attrs.get("title" if element.tag == "abbr" else "datetime")


def _label(text: str) -> str:
    """The text before a date, if it is short enough to be its label."""
    return text if len(text) < 30 and not has_year(text) else ""


def _is_of_something_else(label: str, names: str) -> bool:
    """As in "Deadline" or "Founded:"."""
    if _OTHER_LABEL.search(label) or _OTHER_CLASS.search(names.lower()):
        return True
    is_known = any(words.search(label) for words in (_PLAIN_LABEL, _PUBLISH, _UPDATE))
    return label.rstrip().endswith((":", "：")) and not is_known


def _is_named_update(names: str, element: LexborNode) -> bool:
    """Blog themes name their only date "updated", to satisfy the hAtom microformat."""
    is_only_date = any(name in names for name in ("publish", "entry-", "post-date"))
    if element.tag == "time" and element.attrs.get("class") == "updated" and element.parent:
        return len(element.parent.css("time")) > 1
    return bool(_UPDATE.search(names)) and not (is_only_date and "modif" not in names)


def _is_told(text: str, date: PrintedDate | None, around: list[LexborNode]) -> bool:
    """A date within a sentence is part of what is told, unless it is the dateline."""
    before, after = (text[: date.start], text[date.end :]) if date else ("", "")
    if _RANGE.search(before) or _REST_OF_RANGE.match(after):
        return True
    if len(text) > LONG:
        return len(before) > 30 or len(before.split()) > 3 or not _END_OF_DATELINE.match(after)
    if any(node.tag in ("time", "abbr") and "class" in node.attrs for node in around):
        return False
    paragraph = next((node for node in around if node.tag == "p" and not node.attrs), None)
    whole = clean(paragraph.text_lexbor()) or "" if paragraph else ""
    if len(whole) > len(text) + 100 and not (text and whole.startswith(text)):
        return True
    before, after = _BREAK.split(before)[-1], _BREAK.split(after)[0]
    if _PUBLISH.search(before) or _UPDATE.search(before):
        return len(before.split()) > 8
    plain = [word for word in _WORD.findall(f"{before} {after}") if word.islower()]
    return len(plain) > 3 or (len(plain) > 1 and text.endswith(".")) or len(before.split()) > 6


def _is_near(one: str, other: str) -> bool:
    """Whether time zones can explain the difference."""
    return abs(datetime.fromisoformat(one) - datetime.fromisoformat(other)) < timedelta(hours=38)


def _agrees(date: str, in_url: str | None, url: str) -> bool:
    """A date far from the one in the address is that of something else."""
    if in_url:
        return _is_near(date, in_url)
    moment, month = datetime.fromisoformat(date), _MONTH_IN_URL.search(url)
    return not month or abs(12 * (moment.year - int(month[1])) + moment.month - int(month[2])) <= 1
