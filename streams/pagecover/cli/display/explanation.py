"""An explanation as a terminal shows it. `Text` is never read as markup."""

from rich.text import Text

from pagecover.cli.display.terminal import printable, shortened
from pagecover.explain import Explained, Explanation
from pagecover.fetch.guard import Forbidden
from pagecover.fetch.guard_hints import HOW_TO_ALLOW
from pagecover.urls import without_credentials
from pagecover.web.inspector import words

_COLOURS = {"chosen": "bold green", "failed": "red", "outranked": "yellow", "rejected": "dim"}
_INDENT = " " * 18


def readable(page: Explanation) -> Text:
    text = Text.assemble((printable(without_credentials(page.url)), "bold"), "\n")
    for name, value in page.fields.items():
        if value:
            text.append(f"{name:<18}", "dim").append(f"{shortened(value)}\n")
    for candidate in page.candidates:
        text.append("\n").append(_candidate(candidate))
    if page.obstacle:
        text.append(f"\nNo picture: {shortened(page.obstacle)}.\n")
    elif all(candidate.verdict != "chosen" for candidate in page.candidates):
        why = "no candidate will do" if page.candidates else "the page has no candidates"
        text.append(f"\nNo picture: {why}.\n")
    if any(str(Forbidden()) in candidate.detail for candidate in page.candidates):
        text.append(f"\nTo fetch from a private address, {HOW_TO_ALLOW}.\n", "yellow")
    return text


def _candidate(each: Explained) -> Text:
    text = Text.assemble((f"{each.verdict:<11}", _COLOURS[each.verdict]), f"{each.score:<7.3f}")
    text.append(f"{printable(each.url)}\n")
    facts = [
        f"found {words.source(each.source)}",
        each.width and f"{each.width}x{each.height}",
        len(each.variants) > 1 and f"{len(each.variants)} addresses",
        each.alt and f'alt "{each.alt}"',
    ]
    text.append(f"{_INDENT}{shortened(each.detail)}\n", _COLOURS[each.verdict])
    text.append(f"{_INDENT}{shortened(', '.join(str(fact) for fact in facts if fact))}\n", "dim")
    for sign, mark, colour in ((1, "+", "green"), (-1, "-", "red")):
        for name in words.weighty(each.reasons, sign):
            text.append(f"{_INDENT}{mark} ", colour).append(shortened(words.reason(name)))
            text.append(f" ({each.reasons[name]:+.1f})\n", "dim")
    return text
