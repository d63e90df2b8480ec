"""Tells a host's "this picture is unavailable" by the name of the file that it redirects to."""

import re
from urllib.parse import unquote, urlsplit

_PICTURE = "(?:image|img|photo|picture|pic|file|media|content|thumb(?:nail)?|preview)s?"
_ABSENT = (
    "(?:unavailable|not ?(?:available|found|allowed)|no longer available|does not exist|removed"
    "|deleted|missing|expired|blocked|forbidden|denied|suspended|error)"
)
# These say it whatever else the name holds.
_PHRASE = re.compile(
    rf"\b(?:{_PICTURE} ?(?:is |was |has been )?{_ABSENT}|no ?(?:image|img|photo|picture|pic)\b"
    r"|(?:no|anti)? ?hot ?link|(?:no|anti) ?leech|bandwidth (?:limit )?exceeded)"
)
# These could be a photo's subject, as in "missing-cat.jpg", so they must be all that the name says.
_WORD = re.compile(rf"\b(?:{_ABSENT}|placeholder|leech|copyright|dmca|takedown|^40[34]$)\b")
_FILLER = re.compile(
    rf"{_PICTURE}|[a-z]{{1,2}}|\d+|small|medium|large|big|default|original|access|notice|sorry"
)


def is_notice(asked_url: str, final_url: str) -> bool:
    """A page that asks for such a name itself means that file."""
    return _names_a_notice(final_url) and not _names_a_notice(asked_url)


def _names_a_notice(url: str) -> bool:
    parts = urlsplit(url)
    stem = re.sub(r"\.\w+$", "", unquote(parts.path.rpartition("/")[2]))[:200]
    name = " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\W_]+", stem)).lower()
    if _PHRASE.search(name):
        return True
    rest, found = _WORD.subn("", name)
    brand = (parts.hostname or "").split(".")
    return bool(found) and all(word in brand or _FILLER.fullmatch(word) for word in rest.split())
