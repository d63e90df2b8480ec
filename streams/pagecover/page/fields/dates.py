"""Dates as pages write them. Nothing is guessed: a part that is missing makes it no date."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import NamedTuple

from dateutil import tz

from pagecover.page.fields.months import month_number
from pagecover.page.text import clean
from pagecover.times import rfc3339, to_ms

_YEARS = range(1900, 2200)  # templates write year 1 or 9999 for "never"
_BUDDHIST_ERA = 543  # years ahead; Thai pages count by it
_EPOCH = re.compile(r"1\d{9}(?:\d{3})?")
_COMPACT = re.compile(r"(\d{8})(\d{4}(?:\d\d)?)")
_MONTH = r"(?P<month>(?:[^\W\d_]|[\u0900-\u0963\u0e31-\u0e4e]){2,12}+)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|\.?[º°])?"
_YEAR = r"(?P<year>\d{4})(?!\d)"
_ANY_YEAR = re.compile(r"\d(?:\d{3}|[./]\d\d?[./]\d\d)")
_FORMS = tuple(
    re.compile(rf"(?<!\d){form}", re.IGNORECASE)
    for form in (
        rf"{_YEAR} ?[-/.年년] ?(?P<month>\d\d?) ?[-/.月월] ?(?P<day>\d\d?)(?!\d)[日일]?",
        rf"(?P<day>\d\d?)(?:\. ?| tháng )(?P<month>\d\d?)(?:\. ?|,? năm |, ){_YEAR}",
        rf"(?P<either>\d\d?)[-/](?P<other>\d\d?)[-/]{_YEAR}",
        rf"{_DAY}[-./ ]{{0,2}}(?:de |of |d['’])?{_MONTH}[-.,،/ ]{{0,3}}(?:del? )?{_YEAR}",
        rf"\b{_MONTH}[.,]? ?{_DAY}(?:, ?| | , )(?:\d\d:\d\d:\d\d (?:\S+ )?)?{_YEAR}",
        rf"{_YEAR}[-. ]{{1,2}}(?:m\. )?{_MONTH}[-. ]{{1,2}}(?P<day>\d\d?)(?![\d:])",
        r"(?<![.\w])(?P<day>\d\d)\.(?P<month>\d\d)\.(?P<year>[0-3]\d)(?!\.?\d)",
        r"(?<![/\w])(?P<either>\d\d?)/(?P<other>\d\d?)/(?P<year>[0-3]\d)(?!/?\d)",
    )
)
_TIME = re.compile(
    r"(?<![\d:])(?<![\dTC][-+])(?P<hour>\d\d?)[:h](?P<minute>\d\d)"
    r"(?::(?P<second>\d\d)(?P<fraction>\.\d{1,9})?)?"
    r" ?(?:(?P<half>[AaPp])\.? ?[Mm]\b\.?|Uhr|hrs|h\b)?,? ?\(?(?P<name>[A-Z]{1,5}(?![a-z]))?"
    r" ?(?P<offset>[-+]\d\d?[:.]?(?:\d\d)?(?![\d:]))?"
)
_HOURS = {
    name: hours
    for hours, names in {
        -10: "HST", -9: "AKST", -8: "PST AKDT", -7: "MST PDT", -6: "CST MDT", -5: "EST CDT COT PET",
        -4: "EDT", -3.5: "NST", -3: "ADT ART BRT UYT", -2.5: "NDT", 0: "Z UT UTC GMT WET",
        1: "BST CET MEZ WAT WEST", 2: "CEST MESZ EET CAT SAST", 3: "EEST MSK EAT TRT IDT",
        3.5: "IRST", 5: "PKT", 5.5: "IST", 5.75: "NPT", 7: "ICT WIB", 9: "JST KST WIT",
        8: "AWST HKT MYT PHT SGT WITA", 9.5: "ACST", 10: "AEST", 10.5: "ACDT", 11: "AEDT",
        12: "NZST", 13: "NZDT",
    }.items()
    for name in names.split()
}  # fmt: skip
# The names that mean another zone on a page in this language.
_LOCAL_HOURS = {("CST", "zh"): 8, ("IST", "he"): 2, ("IST", "en-IE"): 1, ("BST", "bn"): 6}
_AMERICAN = {"ET": "EST5EDT", "CT": "CST6CDT", "MT": "MST7MDT", "PT": "PST8PDT"}
_DAY_FIRST = re.compile(r"en-(?:GB|AU|NZ|IE|IN)|(?!es-US)(?:fr|es|pt|it|nl|de|ca|el|ro|tr|id|vi)\b")


class PrintedDate(NamedTuple):
    day: datetime  # its midnight, in UTC
    start: int
    end: int


def instant(value: object, language: str = "") -> str | None:
    """RFC 3339 in UTC. A time without a zone is taken as UTC, and a bare date as its midnight."""
    text = clean(str(value), 100) if isinstance(value, str | int) else None
    if not text or not 6 <= len(text) <= 80:
        return None
    try:
        moment = _read(text, language)
        if moment is None or moment.year not in _YEARS:
            return None
        ms = to_ms(moment if moment.tzinfo else moment.replace(tzinfo=UTC))
    except (ValueError, ArithmeticError):
        return None
    return rfc3339(ms) if abs(ms) > 86_400_000 else None  # the epoch is another "never"


def has_year(text: str) -> bool:
    """A quick test of whether it is worth searching for a date."""
    return bool(_ANY_YEAR.search(text, 0, 200))


def find_date(text: str, language: str) -> PrintedDate | None:
    """The first whole date in a short text."""
    found = None
    for form in _FORMS:
        for match in form.finditer(text):
            if (not found or match.start() < found.start) and (day := _day(match, language)):
                found = PrintedDate(day, *match.span())
        if found and found.start == 0:
            break
    return found


def printed_instant(text: str, date: PrintedDate, language: str) -> str:
    """A time that is printed for readers is local, so it counts only with its zone."""
    time = _TIME.search(text, date.end, date.end + 32)
    # "18:00-20:00" is no offset, so without a zone's name it must follow seconds.
    is_zoned = time and (time["name"] or (time["second"] and time["offset"]))
    has_zone = time and time.start() <= date.end + 6 and is_zoned
    return (_at(date.day, time, language) if time and has_zone else date.day).isoformat()


def _read(text: str, language: str) -> datetime | None:
    if _EPOCH.fullmatch(text):
        return datetime.fromtimestamp(int(text[:10]), UTC)
    try:
        compact = _COMPACT.fullmatch(text)
        return datetime.fromisoformat(compact.expand(r"\1T\2") if compact else text)
    except ValueError:
        date, time = find_date(text, language), _TIME.search(text)
        return date and (_at(date.day, time, language) if time else date.day)


def _day(match: re.Match[str], language: str) -> datetime | None:
    parts, month = match.groupdict(), None
    if "either" in parts:
        month, day = int(parts["either"]), int(parts["other"])
        if month > 12 or (day <= 12 and _DAY_FIRST.match(language)):
            month, day = day, month
        elif day <= 12 and day != month:
            return None  # March the 4th or the 3rd of April
    else:
        name, day = parts["month"], int(parts["day"])
        month = int(name) if name.isdecimal() else month_number(name, language)
    year = int(parts["year"]) + (2000 if len(parts["year"]) == 2 else 0)
    if year > _YEARS.stop and language.startswith("th"):
        year -= _BUDDHIST_ERA
    try:
        return datetime(year, month, day, tzinfo=UTC) if month and year in _YEARS else None
    except ValueError:
        return None


def _at(day: datetime, time: re.Match[str], language: str) -> datetime:
    """Only the day, if the time is impossible or its zone is unknown."""
    hour = int(time["hour"])
    if time["half"] and hour <= 12:
        hour = hour % 12 + 12 * (time["half"] in "Pp")
    microsecond = int((time["fraction"] or ".")[1:7].ljust(6, "0"))
    try:
        zone = _zone(time["name"], time["offset"], language)
        clock = hour, int(time["minute"]), int(time["second"] or 0), microsecond
        return datetime(day.year, day.month, day.day, *clock, zone) if zone else day
    except ValueError:
        return day


def _zone(name: str | None, offset: str | None, language: str) -> tzinfo | None:
    if offset:
        digits = re.sub(r"\D", "", offset)
        hours, minutes = (digits[:-2], digits[-2:]) if len(digits) > 2 else (digits, "0")
        span = timedelta(hours=int(hours), minutes=int(minutes))
        return timezone(-span if offset[0] == "-" else span)
    if name in _AMERICAN:
        with_summer_time: tzinfo = tz.tzstr(f"{_AMERICAN[name]},M3.2.0,M11.1.0")
        return with_summer_time
    local = (h for (n, tag), h in _LOCAL_HOURS.items() if n == name and language.startswith(tag))
    ahead = next(local, _HOURS.get(name or "UTC"))
    return None if ahead is None else timezone(timedelta(hours=ahead))
