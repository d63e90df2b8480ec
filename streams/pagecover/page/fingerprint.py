"""A hash of what a reader would call the page's content.

In doubt a text counts: noise costs one needless update, but a missed edit leaves a stale document.
"""

import re
from functools import cache, lru_cache
from typing import Any

import re2
import xxhash
from selectolax.lexbor import LexborHTMLParser, LexborNode

from pagecover.page import vocabulary as v
from pagecover.page.layout import Layout, role_of
from pagecover.page.model import TextFields

_HASHED_FIELDS = (
    "title", "description", "canonical_url", "language", "site_name", "author", "published_at",
    "modified_at",
)  # fmt: skip
_UNSEEN = ("script", "style", "noscript", "svg", "iframe")
_BY_TAG = ", ".join([*_UNSEEN, "nav", "aside", "header", "footer"])
# A quick search for elements that may be furniture; their whole words then decide.
_SUSPECT = re.compile(
    r"ad(?:s|v|-|\b)|sponsor|promo|sidebar|re(?:late|comm|cent)|trending|popular|footer|header$"
)
MAX_SUSPECTS = 1000
_NEVER_CONTENT = v.MENU | v.FOOTER | v.TEASER | v.OVERLAY | v.ADVERT
_FURNITURE = _NEVER_CONTENT | v.SIDEBAR | v.PROMOTION
_PRICE = re.compile(r"[$€£¥₹₽₩]|\d\s?(?:USD|EUR|GBP|CHF|kr|zł|Kč|円|元)")
_LISTING = re.compile("recent|latest|popular|trending")
_SHORT = 500  # letters
_AMOUNT = r"(?:\d+|an?|one|eine[rm]|une?|una|uma?)"
_UNIT = r"[a-zà-ÿа-я]+\.?"
_TIME_UNIT = (
    r"(?:se[ckgm]|min|st[ud]|tag|woche|monat|jahr|heure|hora|hodin|jour|mois|mes|mês|an|año"
    r"|d[ií]a|dn|dag|tim|veck|týd)[a-zà-ÿ]*\.?|h\b"
)
_STAMPS = (
    rf"\b{_AMOUNT} ?{_UNIT} (?:ago|fa|geleden|temu|önce|sedan|siden|sitten|lalu|назад|тому)"
    rf"|\b(?:vor|il y a|hace|há|před|för) {_AMOUNT} ?(?:{_TIME_UNIT})"
    r"|\d+ ?(?:秒|分钟?|分鐘|時間|小时|小時|日|天|초|분|시간|일) ?(?:前|전)"
    r"|just now|yesterday|\d[\d,.]*[km]? (?:views|reads|likes|shares|online|aufrufe|vues|vistas)"
    r"|(?:views|hits|aufrufe): \d[\d,.]*[km]?"
)
_SPACES = b" \0\t\n\r"
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))
_SPACE_OR_X = b"".join(b" " if byte in _SPACES else b"x" for byte in range(256))
_CONTEXT = 50  # bytes. With more text around it, "3 years ago" is part of a sentence.


def fingerprint(texts: list[bytes], overflow: bytes, fields: TextFields) -> str:
    """`texts` are those of `own_texts`. Stored records hold the result, so it must not change."""
    named = ", ".join(f"{name}={getattr(fields, name)!r}" for name in _HASHED_FIELDS)
    digest = xxhash.xxh3_128(f"TextFields({named})".encode() + _squeezed(overflow))
    for text in texts:
        digest.update(_squeezed(text))
    return digest.hexdigest()


def text_size(texts: list[bytes]) -> int:
    """The characters of UTF-8 texts, without spaces."""
    return sum(len(text.translate(None, _SPACES + _CONTINUATION_BYTES)) for text in texts)


def own_texts(tree: LexborHTMLParser, layout: Layout) -> list[bytes]:
    """The text of each part of the content. Takes scripts and furniture out of `tree`."""
    texts = []
    is_article = layout.around_story("article") is not None
    for part in _content(tree, layout):
        marked = []
        for node in part.css(_BY_TAG):
            if node.tag in _UNSEEN:
                node.decompose(recursive=False)
            else:
                marked.append(node)
        _remove_furniture(marked, layout, is_article)
        # The search by name is slow, so it comes second, when the tree is smaller.
        named = [
            node
            for node in part.css("div, section, ul")
            if _is_suspect(node.attrs.sget("class")[:300]) or (node.id and _SUSPECT.search(node.id))
        ]
        _remove_furniture(named, layout, is_article)
        text = part.text(separator="\0", strip=True, skip_empty=True).encode()
        texts.append(_without_stamps(text))
    return texts


def _content(tree: LexborHTMLParser, layout: Layout) -> list[LexborNode]:
    """The <main> around the story with any comments beside it, or else the whole body."""
    main = layout.main
    if main is None or main.parent is None:
        return [tree.body] if tree.body else []
    beside = (node for node in main.parent.iter() if node.tag in ("div", "section"))
    comments = [node for node in beside if role_of(node.tag, node.attributes) & v.COMMENT]
    return [main, *comments[:3]]


@lru_cache(maxsize=8192)
def _is_suspect(names: str) -> bool:
    return bool(_SUSPECT.search(names))


def _remove_furniture(suspects: list[LexborNode], layout: Layout, is_article: bool) -> None:
    for node in suspects[:MAX_SUSPECTS]:
        if _is_furniture(node, layout, is_article):
            node.decompose(recursive=False)


def _is_furniture(node: LexborNode, layout: Layout, is_article: bool) -> bool:
    roles = role_of(node.tag, node.attributes)
    if not roles & (_FURNITURE | v.HEADER) or layout.holds_content(node):
        return False
    in_story = layout.encloses(node)
    if in_story is None:
        return False
    if node.tag == "nav":
        return True
    if in_story and not roles & _FURNITURE:
        return False
    if not in_story and roles & (v.MENU | v.OVERLAY | v.ADVERT):
        return True
    text = node.text(strip=True)
    if not text:
        return True
    if roles & v.ADVERT:
        if len(text) < _SHORT:
            return True
    elif roles & v.TEASER:
        may_list = not is_article and not roles & v.SIDEBAR and len(text) > 3 * layout.prose
        if may_list and _LISTING.search(node.attrs.sget("class")):
            return False  # the page is a listing, and these are its items
    elif len(text) < _SHORT and _PRICE.search(text) and len(node.css("a")) <= 3:
        return False  # a box to buy from
    if not in_story and (is_article or roles & _NEVER_CONTENT):
        return True
    # An aside may be a note, and a footer may hold footnotes.
    linked = sum(len(link.text(strip=True)) for link in node.css("a")[:200])
    return linked > len(text) / (4 if in_story else 10)


def _squeezed(text: bytes) -> bytes:
    """The letters and the number of words, which is quicker than evening out the spaces."""
    words = (b" " + text).translate(_SPACE_OR_X).count(b" x")
    return b"%d %b" % (words, text.translate(None, _SPACES))


def has_stamp(text: str) -> bool:
    """Whether it says something like "3 hours ago", which changes though the page does not."""
    return bool(_stamps().search(text.encode()))


def _without_stamps(text: bytes) -> bytes:
    """`text` has a zero byte between text nodes."""
    kept, end = [], 0
    for stamp in _stamps().finditer(text):
        start, stop = stamp.span()
        near = text[max(0, start - 4 * _CONTEXT) : start].rpartition(b"\0")[2]
        near += text[stop : stop + 4 * _CONTEXT].partition(b"\0")[0]
        if len(b" ".join(near.split())) < _CONTEXT:
            kept.append(text[end:start])
            end = stop
    return b"".join([*kept, text[end:]])


@cache
def _stamps() -> Any:
    # RE2 scans for many alternatives at once, which `re` does slowly.
    return re2.compile(f"(?i){_STAMPS}".encode())
