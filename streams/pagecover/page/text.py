"""Cleaning and comparing the words of a page, in any script."""

import html
import re
import unicodedata
from functools import lru_cache
from itertools import islice

from selectolax.lexbor import LexborNode

MAX_TEXT = 1000
UNSHOWN = frozenset({"title", "desc", "style", "script", "template", "iframe", "option"})
_NOT_LETTERS = re.compile(r"[\W_]+")
_BLOCK_TAG = re.compile(r"</?(?:br|div|h\d|img|li|ol|p|ul)\b[^<>]*>")
_INLINE_TAG = re.compile(r"</?(?:a|b|em|font|i|span|strong|sub|sup|u)\b[^<>]*>")
_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|[a-zA-Z]{2,10}\d{0,2});")
_UNSEEN = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\ufeff\ud800-\udfff]")
_ACCENT = re.compile("[\u0300-\u036f]")
# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: spaces do not mark their words' ends.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
_WORD = re.compile(r"(?:[^\W_]|[\u0900-\u0963\u0966-\u0dff])+")  # Indic vowel signs are not \w
_COMMON_TEXT = "the and for with from der die das und von mit les des une los las del con van het"
_COMMON = frozenset(_COMMON_TEXT.split())
_ASCII_WORDS = bytes(ord(c.lower()) if c.isalnum() else 32 for c in map(chr, range(128))) * 2
_ASCII_SIGNS = bytes(code for code in range(128) if not chr(code).isalnum())


def clean(value: object, limit: int = MAX_TEXT) -> str | None:
    """One line of plain text, or None when there is none."""
    if not isinstance(value, str):
        return None
    text = value[: 4 * limit].strip() or value.strip()[: 4 * limit]
    if "&" in text:  # JSON-LD is escaped once, and many templates escape twice
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    if not text.isprintable():
        text = _UNSEEN.sub("", text)
    return " ".join(text.split())[:limit].rstrip() or None


def without_tags(value: object) -> str | None:
    """As `clean`, for a value into which templates paste formatted text."""
    text = clean(value, 4 * MAX_TEXT)
    if text and ("</" in text or "/>" in text):  # a lone "<b>" is more likely what is discussed
        return clean(_INLINE_TAG.sub("", _BLOCK_TAG.sub(" ", text)))
    return text and text[:MAX_TEXT].rstrip()


def words(text: str) -> set[str]:
    """Whole words without case or accents; pairs of characters where a script has no spaces."""
    if text.isascii():
        return set(text.encode().translate(_ASCII_WORDS).decode().split())
    text = unicodedata.normalize("NFKD", text.casefold())
    text = unicodedata.normalize("NFC", _ACCENT.sub("", text))
    found = set(_WORD.findall(_UNSPACED_RUN.sub(" ", text)))
    for run in _UNSPACED_RUN.findall(text):
        found.update(run[at : at + 2] for at in range(max(1, len(run) - 1)))
    return found


@lru_cache(maxsize=64)  # a page's titles and names are compared many times
def letters(text: str) -> str:
    """What two spellings of a name or a title have in common."""
    if text.isascii():
        return text.encode().translate(_ASCII_WORDS, _ASCII_SIGNS).decode().removeprefix("the")
    return _NOT_LETTERS.sub("", text.casefold()).removeprefix("the")


def shown_text(element: LexborNode) -> str:
    """A line break is a space, and an icon's title or a style sheet is not part of the text."""
    if (only := element.first_child) and only.is_text_node and only.next is None:
        return clean(only.text_content) or ""
    parts = []
    for node in islice(element.traverse(include_text=True), 500):
        if (text := node.text_content) is None:
            if node.tag == "br":
                parts.append(" ")
        elif (parent := node.parent) and parent.tag not in UNSHOWN:
            parts.append(text)
    return clean("".join(parts)) or ""


def telling(found: set[str]) -> set[str]:
    """Leave out articles and prepositions, most of which are short. Numbers stay."""
    return {word for word in found - _COMMON if len(word) > 2 or not "a" <= word[0] <= "z"}
