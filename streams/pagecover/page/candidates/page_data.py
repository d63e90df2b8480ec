"""The picture in the JSON from which scripts build a page, such as `__NEXT_DATA__`.

Such data also describes menus and other stories, so only the page's own record counts.
"""

import json
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import orjson

from pagecover.page.candidates.addresses import names_a_picture, usable
from pagecover.page.text import words

Record = dict[str, Any]
_MAX_TEXT = 2_000_000  # characters of JSON in all
_MAX_VALUES = 3000  # objects and lists
_MAX_RECORDS = 10  # that are searched for a picture
_MAX_STEPS = 100  # in the search of one record, and keys read of one object
_ASSIGNED = re.compile(
    r"""(?:__|state|data|context|props)["'\]]{0,2}\s*+=\s*+(?:JSON\.parse\((?=")|(?=\{))""", re.I
)
_CHUNK = "self.__next_f.push([1,"  # Next.js streams its data in rows, cut into such chunks
_ROW = re.compile(r"^[\da-f]+:(?=[\[{])", re.MULTILINE)
_TITLES = ("title", "name", "headline")
_SLUGS = ("slug", "handle")
_IMAGE = re.compile("image|img|photo|picture|thumb|cover|poster|hero|media|gallery", re.I)
_LEAD = re.compile("feature|hero|cover|main|lead|primary", re.I)
_WRAPPER = re.compile("fields|attributes|frontmatter|meta|metadata|seo")
_ADDRESS = re.compile("(?:source_?|content|original|secure_)?(?:url|src)|file(?:name)?", re.I)
_NOT_THE_PAGES = re.compile(
    "logo|icon|avatar|author|user|default|fallback|placeholder|blur|site|config|settings|global"
    "|menu|nav|header$|footer|related|promo|^next|^prev",
    re.I,
)


def json_in(scripts: Iterable[str]) -> Iterator[Any]:
    """The values that scripts are, or open by assigning."""
    chunks, budget = [], _MAX_TEXT
    for text in scripts:
        if len(text) > budget:
            continue
        if text.startswith(_CHUNK):
            chunks += [chunk for chunk in _decoded(text, len(_CHUNK)) if isinstance(chunk, str)]
        elif not _has_images(text):
            continue
        elif text.startswith(("{", "[")):
            with suppress(orjson.JSONDecodeError):
                yield orjson.loads(text)
        elif assigned := _ASSIGNED.search(text, 0, 120):
            for value in _decoded(text[assigned.end() :].replace(":undefined", ":null")):
                yield from _decoded(value) if isinstance(value, str) else [value]
        else:
            continue
        budget -= len(text)
    for row in _ROW.split("".join(chunks))[1:]:
        if _has_images(row):
            yield from _decoded(row)


def _has_images(text: str) -> bool:
    return any(sign in text for sign in ("mage", ".jp", ".png", ".webp"))


def _decoded(text: str, start: int = 0) -> list[Any]:
    with suppress(ValueError, RecursionError):
        return [json.JSONDecoder(strict=False).raw_decode(text, start)[0]]
    return []


def own_image(values: Iterable[Any], title: set[str], slug: str, is_shell: bool) -> str | None:
    """The picture of the record with the page's title or slug.

    A shell may show neither, and then takes that of its only record outside any list.
    """
    own, lone = [], []
    records = ((data, *entry) for data in map(_Data, values) for entry in data.records())
    for data, record, is_listed in islice(records, _MAX_VALUES):
        if not (titles := record and data.texts(record, _TITLES)):
            continue
        has_title = title and any(words(text[:300]) == title for text in titles)
        if has_title or (slug and slug in data.texts(record, _SLUGS)):
            own.append((data, record))
        elif is_shell and not is_listed:
            lone.append((data, record))
    found = [each for data, record in (own or lone)[:_MAX_RECORDS] if (each := data.image(record))]
    return found[0] if found and (own or len(set(found)) == 1) else None


class _Data:
    """One value. Nuxt writes a table whose entries refer to others by index, and Apollo by key."""

    def __init__(self, root: Any) -> None:
        self._root = root
        self._table = root if isinstance(root, list) else []
        self._keyed: dict[str, Any] = {}

    def records(self) -> Iterator[tuple[Record, bool]]:
        """Each object, outermost first, and whether a list holds it. A list gives an empty one."""
        queue = deque([(self._root, False)])
        while queue:
            value, is_listed = queue.popleft()
            if isinstance(value, list):
                yield {}, True
                queue += [(each, True) for each in value if isinstance(each, dict | list)]
            elif isinstance(value, dict):
                yield value, is_listed
                for key, each in value.items():
                    if isinstance(each, dict | list):
                        self._keyed[key] = each
                        queue.append((each, is_listed or bool(_NOT_THE_PAGES.search(key))))

    def texts(self, record: Record, keys: tuple[str, ...]) -> list[str]:
        found = (self._resolved(record[key]) for key in keys if key in record)
        return [text for text in found if isinstance(text, str)]

    def image(self, record: Record) -> str | None:
        """The first address under a key that says "image", lead pictures before others."""
        stack: list[tuple[str, Any, bool]] = [("", record, False)]
        for _ in range(_MAX_STEPS):
            if not stack:
                break
            key, value, is_image = stack.pop()
            value = self._resolved(value)
            if isinstance(value, str):
                if is_image and _is_address(key, value):
                    return value
            elif isinstance(value, list):
                stack += [(key, each, is_image) for each in value[:1]]
            elif isinstance(value, dict):
                stack += reversed(_worth_a_look(value, is_image))
        return None

    def _resolved(self, value: Any) -> Any:
        if type(value) is int and 0 <= value < len(self._table):
            return self._table[value]
        if isinstance(value, dict) and isinstance(key := value.get("__ref"), str):
            return self._keyed.get(key)
        return value


def _worth_a_look(record: Record, is_image: bool) -> list[tuple[str, Any, bool]]:
    """Keys with their values, and whether they or a key above them say "image"."""
    keys = (key for key in islice(record, _MAX_STEPS) if len(key) < 60)
    keys = (key for key in keys if not _NOT_THE_PAGES.search(key))
    found = ((key, record[key], is_image or bool(_IMAGE.search(key))) for key in keys)
    worthy = (entry for entry in found if entry[2] or _WRAPPER.fullmatch(entry[0]))
    return sorted(worthy, key=lambda entry: not _LEAD.search(entry[0]))


def _is_address(key: str, text: str) -> bool:
    """A bare file name would need a folder that only the script knows."""
    if not (text.startswith(("http", "/")) and usable(text) and text.isprintable()):
        return False
    is_named_so = _ADDRESS.fullmatch(key) or _IMAGE.search(key)
    return names_a_picture(text) or bool(is_named_so and "//" in text)
