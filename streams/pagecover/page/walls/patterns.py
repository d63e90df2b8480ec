"""Searching with RE2, which scans for many alternatives at once and in linear time."""

from functools import cache
from typing import Any

import re2


def occurs(pattern: str, text: str | bytes) -> bool:
    data = text.encode(errors="replace") if isinstance(text, str) else text
    return bool(_compiled(pattern).search(data))


def without(pattern: str, text: str) -> str:
    return bytes(_compiled(pattern).sub(b" ", text.encode(errors="replace"))).decode()


@cache
def _compiled(pattern: str) -> Any:
    options = re2.Options()
    options.longest_match = True
    return re2.compile(pattern.encode(), options)
