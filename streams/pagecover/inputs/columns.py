"""Tells a table from one URL a line, and finds its column of URLs.

`csv.Sniffer` cannot: it takes the slashes and commas inside URLs for separators.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from statistics import mode
from typing import NamedTuple

from pagecover.inputs.sources import Unreadable

_SEPARATORS = "\t,;|"
_URL = re.compile(r"""'?https?://[^\t"]+$""", re.IGNORECASE)
_HEADING = re.compile(
    r"(?:(?:page|full|landing|top)[ _]?)?(?:url|uri|address|link|permalink|loc|page)s?",
    re.IGNORECASE,
)
# A line whose separator is its URL's own: it lies in a query or in a map's coordinates, or more of
# a path follows it.
_ONE_URL = re.compile(
    r"[^\s,;|]*(?:\?.*=|/@-?\d)|\S*(?:[a-z]/\w*|/|\.[a-z]{2,5}|=\S*)$", re.IGNORECASE
)
_END_OF_A_PATH = re.compile(r"[^\s:]*\.(s?html?|php|aspx?)", re.IGNORECASE)
_RELATIVE = re.compile(r"(/|[\w.-]+\.[a-z]{2,}(/|$))\S*$", re.IGNORECASE)


class Table(NamedTuple):
    separator: str
    column: int
    width: int | None  # of its header, if it has one


class _Split(NamedTuple):
    """The sample as one separator would divide it."""

    separator: str
    above: list[str]  # the row before the first URL
    rows: list[list[str]]  # those with a URL

    @property
    def width(self) -> int:
        return mode(map(len, self.rows))

    @property
    def has_header(self) -> bool:
        named = any(map(_HEADING.fullmatch, self.above))
        return len(self.above) == self.width or (named and len(self.above) > 1)

    @property
    def merit(self) -> tuple[int, bool, int, int]:
        widths = [len(row) for row in self.rows]
        urls = (next(filter(_URL.match, row)) for row in self.rows)
        return len(widths), self.has_header, widths.count(self.width), -sum(map(len, urls))


def rows(lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str] | csv.Error]]:
    """Each row that is not blank, or its fault, with the number of its first line."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        number = reader.line_num + 1
        try:
            if any(cells := [cell.strip() for cell in next(reader)]):
                yield number, cells
        except StopIteration:
            return
        except csv.Error as error:
            yield number, error


def table_in(sample: str, name: str) -> Table | None:
    """None: each line is one URL. Raises `Unreadable` rather than guess."""
    splits = filter(None, (_split(sample, separator) for separator in _SEPARATORS))
    split = max(splits, key=lambda each: each.merit, default=None) or _split(sample, " ")
    if not split or not _is_table(split, re.sub(r"\.(gz|zst)$", "", name.lower())):
        return None
    width = max(len(split.above), split.width) if split.has_header else None
    return Table(split.separator, _column(split), width)


def _split(sample: str, separator: str) -> _Split | None:
    above, found = list[str](), list[list[str]]()
    for _, row in rows(io.StringIO(sample, newline=""), separator):
        if isinstance(row, csv.Error) or (row[0].startswith("#") and separator == " "):
            continue
        if any(map(_URL.match, row)):
            found.append(row)
        elif not found:
            above = row
    split = _Split(separator, above, found)
    return split if found and (split.width > 1 or (len(above) > 1 and split.has_header)) else None


def _is_table(split: _Split, name: str) -> bool:
    """A URL may hold any of the separators but the tab, so it takes more than those."""
    if split.separator == "\t" or not any(_URL.match(row[0]) for row in split.rows):
        return True
    if len(split.above) == 1 and _HEADING.fullmatch(split.above[0]):
        return False
    if split.separator == " ":
        if split.has_header and any(map(_HEADING.fullmatch, split.above)):
            return True
    else:
        worded = any(not row[-1] or " " in "".join(row[1:]) for row in split.rows)
        # One URL a line is often saved as CSV too.
        named = name.endswith((".csv", ".tsv")) and not any(
            len(row) < 2 or _END_OF_A_PATH.fullmatch(row[-1]) for row in split.rows
        )
        if worded or split.has_header or named:
            return True
    lines = [split.separator.join(row)[:2000] for row in split.rows]
    if len(lines) < 2 or any(len(row) < 2 for row in split.rows) or any(map(_ONE_URL.match, lines)):
        return False
    raise Unreadable(
        f"may be a table, or have {split.separator!r} in every URL, as in {lines[0]!r:.100}: "
        "put a header line above it, such as URL or URL,Title"
    )


def _column(split: _Split) -> int:
    counts = Counter(at for row in split.rows for at, cell in enumerate(row) if _URL.match(cell))
    for at, heading in enumerate(split.above):
        if at in counts and _HEADING.fullmatch(heading):
            return at
    for at, heading in enumerate(split.above):
        cells = ["".join(row[at : at + 1]) for row in split.rows]
        if _HEADING.fullmatch(heading) and all(map(_RELATIVE.match, cells)):
            raise Unreadable(f"its column {heading!r} has no URL that starts with http")
    first, *others = sorted(at for at in counts if 2 * counts[at] > max(counts.values()))
    if others:
        raise Unreadable(
            f"has URLs in columns {first + 1} and {others[0] + 1}: "
            "give the one to fetch the header URL"
        )
    return first
