"""What singles one picture out from the others, on a page that declares none."""

from collections import defaultdict
from collections.abc import Iterator
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser

from pagecover.page import vocabulary as v
from pagecover.page.candidates.evidence import Facts
from pagecover.page.candidates.gathering import CandidateGroup
from pagecover.page.candidates.links import Links
from pagecover.page.candidates.occurrences import FURNITURE, Occurrence

_MAX_RIVALS = 24
_MAX_NODES = 200
_MAX_TEXT = 300_000  # characters
_SHORTEST_NAME = 6  # a shorter one turns up by chance
_CONTROLS = v.MENU | v.LOGO | v.SHARING | v.PORTRAIT


def emphasis(
    tree: LexborHTMLParser, pictures: list[CandidateGroup], links: Links
) -> dict[str, Facts]:
    """Facts by a picture's key."""
    found: dict[str, Facts] = defaultdict(dict)
    rivals, items = [], []
    for picture in pictures:
        key, occurrences = picture.identity.key, picture.occurrences
        if any(each.plausible for each in occurrences):
            rivals.append(picture)
            if abs(occurrences[-1].order - occurrences[0].order) > 1:  # not a <noscript> twin
                found[key]["shown again"] = 1
        if any(_stands_for_page(each, links) for each in occurrences):
            found[key]["stands for this page"] = 1
        if any(map(_is_item, occurrences)):
            items.append(key)
    if len(items) == 1:
        found[items[0]]["the only product or dish"] = 1
    # Cards are wide, so publishers pass over an upright picture if they have another.
    upright = [each for each in rivals if _is_upright(each.occurrence)]
    for picture in upright if len(upright) < len(rivals) or len(items) == 1 else ():
        found[picture.identity.key]["upright"] = 1
    if len(rivals) > 1:
        for fact, text in _texts(tree):
            keys = [each.identity.key for each in rivals[:_MAX_RIVALS] if _names(text, each)]
            for key in keys:
                found[key][fact] = 1 / len(keys)
    return found


def _stands_for_page(occurrence: Occurrence, links: Links) -> bool:
    """A list of stories shows each with its featured picture, and may list this one too."""
    roles, href, _ = occurrence.context
    if not href or occurrence.link or roles & _CONTROLS or not links.is_here(href):
        return False
    # A language's flag links here too, and so does a button for printing.
    return occurrence.width >= 60 if occurrence.width else ".jp" in occurrence.element.address


def _is_upright(shown: Occurrence | None) -> bool:
    return bool(shown and shown.width and shown.height and shown.height > 1.1 * shown.width)


def _is_item(occurrence: Occurrence) -> bool:
    roles = occurrence.context.roles
    return bool(roles & v.ITEM) and not (occurrence.link or roles & FURNITURE)


def _texts(tree: LexborHTMLParser) -> Iterator[tuple[str, str]]:
    scripts, buttons = [], []
    for node in tree.css("script:not([src]), a[href*='media=']")[:_MAX_NODES]:
        if node.tag == "a":
            buttons.append(unquote(node.attrs.sget("href")[:2000]))
        elif "ld+json" not in node.attrs.sget("type"):
            scripts.append(node.text_lexbor())
    yield "named in a script", " ".join(scripts)[:_MAX_TEXT]
    yield "named by a share button", " ".join(buttons)


def _names(text: str, picture: CandidateGroup) -> bool:
    """A name is in lower case, and it is quicker to restore its case than to lower all scripts."""
    name, address = picture.identity.name, picture.occurrences[0].element.address[:1000]
    if (start := address.lower().rfind(name)) >= 0:
        name = address[start : start + len(name)]
    return len(name) >= _SHORTEST_NAME and name in text
