"""People's names as bylines print them."""

import re

from pagecover.page.fields.stated import PLACEHOLDER
from pagecover.page.text import clean

_WRITTEN = (
    "written|posted|started|published|submitted|authored|reported|words|story|text|article|recipe|review"
    "|interview|geschrieben|verfasst|veröffentlicht|erstellt|gepostet|ein (?:artikel|beitrag)"
    "|publié|écrit|rédigé|posté|escrito|publicado|postado|scritto|pubblicato|geschreven|skrevet"
)
_AUTHOR = (
    r"authors?|autor(?:in|en|a|es)?|auteure?|autrice|autore|autoři|författare|forfatter|szerző"
    r"|yazar|penulis|автор|текст|作者|著者|記者|记者|撰文|글|작성자"
)
# A label that says that a name follows.
BY = re.compile(
    rf"(?:(?:(?:{_WRITTEN}) )?(?:by|von|par|por|door|av|af|di|przez|oleh|από|بقلم|מאת)\b ?:?"
    rf"|(?:{_AUTHOR})(?: ?[:：/]|$| (?=(?-i:[A-Z])))"
    r"|(?:text[eo]?|tekst|words|interview|contributors?) ?:|thread starter) ?",
    re.IGNORECASE,
)
_NOT_A_NAME = re.compile(
    r"://|^www\.|^[/@#]|\w@\w|copyright|©|^[\W\d]*$|^[\da-f-]{16,}$"
    r"|^(?:null|none|undefined|unknown|n/a|author|authors|publisher|super user|user|webmaster)$",
    re.IGNORECASE,
)
# Words that stand where names do, in the elements of a byline.
_LABELS_TEXT = """
about all posts posted published updated read more share follow comment comments view profile
author authors written reviewed edited photo photos by subscribe contact home login sign bio the
min facebook twitter linkedin instagram email e-mail website über mehr alle autor autorin autoren
kommentar kommentare teilen foto que qué
"""
_LABELS = frozenset(_LABELS_TEXT.split())
_AFTER_NAME = re.compile(
    r" [-–—/] |[|·•»(]| @|(?<!\w)\d|\.$(?<!\b\w\.)"
    r"|,? (?:on|in|at|for|am|le|el|il|em|op|für|updated|published)\b"
)
_BETWEEN_NAMES = re.compile(r", ?| (?:&|and|und|et|y|e|en|og|och|i|и) ")
_JOB = re.compile(
    r"\b(?:editor|writer|reporter|correspondent|contributor|columnist|expert|director|manager"
    r"|founder|ceo|staff|senior|redakteur|korrespondent|leiter|journalist)|leiterin\b",
    re.IGNORECASE,
)
_PARTICLES_TEXT = "de del della da das dos di du la le van von der den ten ter zu bin al el"
_PARTICLES = frozenset(_PARTICLES_TEXT.split())
MAX_NAMES = 10


def stated_name(value: object) -> str | None:
    """A name from metadata, where anything that is no address or placeholder is believed."""
    if isinstance(value, dict):
        parts = (value.get("givenName"), value.get("familyName"))
        value = value.get("name") or " ".join(part for part in parts if isinstance(part, str))
    if isinstance(value, list):
        value = ", ".join(part for part in value[:MAX_NAMES] if isinstance(part, str))
    name = clean(value, 200)
    if not name or len(name) > 150 or _NOT_A_NAME.search(name) or PLACEHOLDER.search(name):
        return None
    by = BY.match(name)
    # "Di", "Van" and "Von" also start names, and then only one word is likely to follow.
    if by and (by[0].strip() not in ("Di", "Von", "Av", "Af", "Par") or " " in name[by.end() :]):
        name = name[by.end() :]
    person, _, rest = name.partition(", ")
    if " " in person and _JOB.search(rest.partition(", ")[0]):
        name = person
    return name.strip(" ,|·") or None


def printed_names(text: str, *, is_certain: bool) -> list[str]:
    """The names that start a text. A single word counts only if `is_certain` that a name is due."""
    names: list[str] = []
    for part in _BETWEEN_NAMES.split(_AFTER_NAME.split(text[:200], 1)[0].strip(" ,:"))[:MAX_NAMES]:
        if not _is_name(part := part.strip(), is_certain and not names) or (
            names and _JOB.search(part)
        ):
            break
        names.append(part)
    return names


def _is_name(text: str, is_certain: bool) -> bool:
    parts = [part for part in text.split() if part not in _PARTICLES]
    if not 0 < len(parts) <= 4 or len(text) < 2 or text[-1] in ":?!":
        return False
    if len(parts) == 1:
        fits = is_certain and text[0].isalpha() and not _NOT_A_NAME.search(text)
    else:
        fits = all(part[0].isalpha() and not part[0].islower() for part in parts)
    return fits and _LABELS.isdisjoint(text.lower().replace(":", " ").split())
