"""The ways in which producers really write a field's value, each read as the clean one."""

import contextlib
import re
from collections.abc import Iterable
from datetime import datetime
from email.utils import parsedate_to_datetime

import pybase64
from pydantic import BeforeValidator

from pagecover import times

_EPOCH_NUMBER = re.compile(r"\d{9,}(\.\d+)?")
_ZONE_WORD = re.compile(r" ?(UTC|GMT|z)$")
# Seconds since the epoch reach this in the year 5138; milliseconds passed it in 1973.
_SECONDS_END = 10**11
_MIDNIGHT_1971 = 365 * 86_400
# In `X-Robots-Tag`, an agent's name holds only to the end of its own header.
_JOINED = {"x-robots-tag": "\n", "content-encoding": ","}


def _blank_is_absent(value: object) -> object:
    return (value.strip() or None) if isinstance(value, str) else value


def _instant(value: object) -> datetime | None:
    """RFC 3339, and the other spellings that name one instant beyond doubt."""
    value = _blank_is_absent(value)
    if isinstance(value, str) and _EPOCH_NUMBER.fullmatch(value):
        value = float(value)
    try:
        if isinstance(value, int | float) and value > _MIDNIGHT_1971:
            return times.from_ms(round(value * 1000 if value < _SECONDS_END else value))
        if isinstance(value, str):
            value = (
                datetime.fromisoformat(_ZONE_WORD.sub("Z", value))
                if value[:4].isdigit()
                else parsedate_to_datetime(value.replace("-0000", "GMT"))
            )
    except (ValueError, OverflowError):
        pass
    if value is None or (isinstance(value, datetime) and value.tzinfo and value.year >= 1970):
        return value
    if isinstance(value, datetime) and not value.tzinfo:
        raise ValueError("has no time zone: add Z or an offset, as in 2024-03-10T12:00:00Z")
    raise ValueError("must be an RFC 3339 time since 1970, as in 2024-03-10T12:00:00Z")


def header_values(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """By name in lower case. A repeated header's last counts, unless it is one of `_JOINED`."""
    values: dict[str, list[str]] = {}
    for name, text in pairs:
        values.setdefault(name.strip().lower(), []).append(text.strip())
    return {
        name: _JOINED[name].join(texts) if name in _JOINED else texts[-1]
        for name, texts in values.items()
    }


def _headers(value: object) -> object:
    """From an object or a list of pairs, where a value may be a list."""
    if not value:
        return {}
    pairs = list(value.items()) if isinstance(value, dict) else value
    if not isinstance(pairs, list) or any(
        not isinstance(pair, list | tuple) or len(pair) != 2 for pair in pairs
    ):
        return value
    return header_values(
        (str(name), str(text))
        for name, texts in pairs
        for text in (texts if isinstance(texts, list) else [texts])
        if text is not None
    )


def _base64(value: object) -> object:
    """The standard or the URL-safe alphabet, with or without line breaks and padding."""
    if not isinstance(value, str):
        return value
    with contextlib.suppress(ValueError):  # tidying takes ten times as long as decoding
        return pybase64.b64decode(value, validate=True)
    text = "".join(value.split()).rstrip("=").replace("-", "+").replace("_", "/")
    try:
        return pybase64.b64decode(text + "=" * (-len(text) % 4), validate=True)
    except ValueError:
        raise ValueError("is not base64") from None


def blank_is(default: object) -> BeforeValidator:
    return BeforeValidator(lambda value: default if _blank_is_absent(value) is None else value)


BLANK_IS_ABSENT = BeforeValidator(_blank_is_absent)
ANY_TIME = BeforeValidator(_instant)
ANY_HEADERS = BeforeValidator(_headers)
ANY_BASE64 = BeforeValidator(_base64)
