"""How dates and times are spelled. A grammar cuts a cell into pieces; `read_days` reads the day.

The regular expressions mean the same to Python and to duckdb, which runs them on whole columns.
Only ISO 8601 is also known elsewhere: to the C scanner, which streams it."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime
from typing import NamedTuple

from ..model.errors import InputError, OptionError, advice
from ..model.parameters import DAY

ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
LEAP_YEAR = 1904  # stands in for a year that is not written
LATEST = 253_402_300_800 * 10**6  # the year 10000
EPOCH_UNITS = {  # microseconds in one, and the value of 1970
    "seconds": (10**6, 0),
    "milliseconds": (10**3, 0),
    "microseconds": (1, 0),
    "excel": (DAY, 25_569),
}
LONGEST_DATE = 100
_RUN_TOGETHER = r"(19|20)\d\d[01]\d[0-3]\d[0-2]\d([0-5]\d){1,2}"  # 20240301093000
_EPOCH_DIGITS = {"nanoseconds": 10**17, "microseconds": 10**14, "milliseconds": 10**11}
_MONTHS = "january february march april may june july august september october november december"
_FILLERS = r"st|nd|rd|th|of|at|(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?"
_SPACE = "[\\s\xa0\u202f]"
_OFFSET = r"[+-]\d\d?(?::?\d\d)?"
_ZONE = rf"(?:Z|UTC|GMT) ?(?:{_OFFSET})?|{_OFFSET}"


class Grammar(NamedTuple):
    """Its groups are pieces of a day, hour, minute, second, fraction, half (a or p) or zone."""

    expression: str
    pieces: tuple[str, ...]  # what each group holds
    day_pattern: str | None = None  # for strptime, of the day's pieces with spaces between them

    @property
    def lacks_year(self) -> bool:
        letters = set(self.day_pattern or "")
        return not letters.isdisjoint("mbBj") and letters.isdisjoint("YyG")


USUAL = Grammar(
    rf"(?i)^\[?(.*?)(?:[\sT,:_]+(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?{_SPACE}*"
    rf"(?:([ap])\.?m\.?)? ?(?:({_ZONE})(?: [A-Z]{{3,5}}| \(.*\))?)?"
    rf"(?: ?(\d{{4}}) ?({_ZONE})?)?)?\]?$",  # the year may follow the time, as in C's ctime
    ("day", "hour", "minute", "second", "fraction", "half", "zone", "day", "zone"),
)

_UP_TO_12, _UP_TO_59 = r"1[0-2]|0?[1-9]", r"[0-5]?\d"
_DIRECTIVES = {
    **dict.fromkeys("YG", ("day", r"\d{4}")),
    **dict.fromkeys("aAbB", ("day", "[a-z]+")),
    **dict.fromkeys("UWV", ("day", _UP_TO_59)),
    **dict.fromkeys("uw", ("day", r"\d")),
    "y": ("day", r"\d\d"),
    "m": ("day", _UP_TO_12),
    "d": ("day", r"3[01]|[12]\d|[0 ]?[1-9]"),
    "j": ("day", r"[0-3]?\d?\d"),
    "H": ("hour", r"2[0-3]|[01]?\d"),
    "I": ("hour", _UP_TO_12),
    "M": ("minute", _UP_TO_59),
    "S": ("second", _UP_TO_59),
    "f": ("fraction", r"\d{1,9}"),
    "p": ("half", "[ap]m"),
    "z": ("zone", r"Z|[+-]\d\d(?::?\d\d)?"),
    "Z": ("zone", "UTC|GMT|Z"),  # other names, such as BST and IST, each stand for several zones
}
_SHORTHANDS = {
    "c": "%a %b %d %H:%M:%S %Y",
    "F": "%Y-%m-%d",
    "R": "%H:%M",
    "e": "%d",
    **dict.fromkeys("xD", "%m/%d/%y"),
    **dict.fromkeys("XT", "%H:%M:%S"),
}


def grammar_of(time_format: str | None) -> Grammar:
    """For a strptime pattern, or else the usual one."""
    if not time_format or "%" not in time_format:
        return USUAL
    pattern = re.sub("%-?(.)", lambda it: _SHORTHANDS.get(it[1], f"%{it[1]}"), time_format.strip())
    expression, pieces, day = "", [], []
    for token in re.findall(r"%.?|\s+|.", pattern):
        if token == "%Z" and "%z" in pattern:  # the offset says it all
            expression += "[a-z]+"
        elif token[0] != "%" or token == "%%":
            expression += f"{_SPACE}+" if token.isspace() else re.escape(token[0])
        elif token[1:] in _DIRECTIVES and pattern.count(token) == 1:
            piece, shape = _DIRECTIVES[token[1]]
            expression += f"({shape})"
            pieces.append(piece)
            day += [token] * (piece == "day")
        else:
            raise OptionError("time_format", f"has {token}, which strptime does not take there")
    return Grammar(f"(?i)^{expression}$", tuple(pieces), " ".join(day))


# ---- Days ----


def _month(word: str) -> int:
    months = enumerate(_MONTHS.split(), 1)
    return next((number for number, name in months if name.startswith(word) and word[2:]), 0)


def _date(year: str, month: str | int, day: str) -> date | None:
    try:
        century = {2: 2000 if year < "69" else 1900, 4: 0}[len(year)]
        return date(century + int(year), int(month), int(day))
    except (KeyError, ValueError, OverflowError):
        return None


def read_day(text: str, order: str, given: str | None = None) -> date | None:
    """Beside a month's name, a short year is last unless the order that was `given` says not."""
    text = text.lower().removesuffix(" 00:00:00")  # a date column, before a time of day's
    parts = [
        part for part in re.findall(r"\d+|[^\W\d_]+", text) if not re.fullmatch(_FILLERS, part)
    ]
    if len(parts) == 1 and len(text) == 8 and text.isdigit():
        parts = [text[:4], text[4:6], text[6:]]
    if len(parts) != 3 or not re.fullmatch(r"[\w\s,./-]+", text):
        return None
    numbers = [part for part in parts if part.isdigit()]
    if len(numbers) == 2:
        year_first = given == "ymd" and len(numbers[1]) < 4
        day, year = numbers[::-1] if len(numbers[0]) == 4 or year_first else numbers
        return _date(year, _month(next(part for part in parts if not part.isdigit())), day)
    if len(parts[0]) == 4:
        order = "ymd"
    return _date(*(parts[order.index(letter)] for letter in "ymd"))


def read_patterned_days(texts: Iterable[str], grammar: Grammar) -> dict[str, date]:
    """The date of each text that fits the grammar's pattern."""
    year, pattern = (f"{LEAP_YEAR} ", "%Y ") if grammar.lacks_year else ("", "")
    days = {}
    for text in texts:
        with suppress(ValueError):
            days[text] = datetime.strptime(year + text, f"{pattern}{grammar.day_pattern}").date()
    return days


def read_days(texts: Iterable[str], order: str | None, source: str) -> tuple[dict[str, date], str]:
    """The date of each text that has one, and the order, if that was a question."""
    texts = sorted(texts)
    readings = {
        each: {text: day for text in texts if (day := read_day(text, each, order))}
        for each in ([order] if order else ORDERS)
    }
    best = max(readings, key=lambda each: len(readings[each]))
    days = readings[best]
    fitting = {each: rival for each, rival in readings.items() if len(rival) == len(days)}
    if doubtful := [text for text in texts if len({it.get(text) for it in fitting.values()}) > 1]:
        meanings = " or ".join(str(it.get(doubtful[0], "a bad row")) for it in fitting.values())
        raise InputError(
            f"dates such as {doubtful[0]!r} can be {meanings}, and no row tells which: give"
            f" {' or '.join(advice(time_format=each) for each in fitting)}",
            source,
        )
    in_question = order or any(rival != days for rival in readings.values())
    numeric = any(not re.search(r"^\d{4}|[A-Za-z]", text) for text in days)
    return days, ORDERS[best] if in_question and numeric else ""


# ---- What a cell looks like ----


def check_plain(low: float, high: float, source: str, named_as_date: bool = False) -> None:
    """Raises if numbers in this range are more likely dates than seconds."""
    if all(re.fullmatch(_RUN_TOGETHER, f"{number:.0f}") for number in (low, high)):
        looks, format = "dates and times", "%Y%m%d%H%M" + "%S" * (low > 10**13)
    elif units := [unit for unit, least in _EPOCH_DIGITS.items() if low > least]:
        looks = format = units[0]
    elif 20_000 < low <= high < 80_000:
        looks, format = "a spreadsheet's day numbers", "excel"
    elif named_as_date and 10_000 < low <= high < 10**8:
        looks = "dates, whose order the pattern must match"
        format = "%y%m%d" if high < 10**6 else "%d%m%Y"
    else:
        return
    raise InputError(
        f"the times, {low:.15g} to {high:.15g}, look like {looks}: give"
        f" {advice(time_format=format)}, or {advice(time_format='number')} to take them as"
        " they are",
        source,
    )


def has_zone(cell: str) -> bool | None:
    """None if it is no date, with or without a time of day. Digits alone may be any number."""
    if len(cell) > LONGEST_DATE or not re.search(r"\d\D+\d", cell):
        return None
    found = re.match(USUAL.expression, cell)
    if not found or not any(read_day(f"{found[1]} {found[8] or ''}", order) for order in ORDERS):
        return None
    return bool(found[7] or found[9])


def is_date(cell: str) -> bool:
    return has_zone(cell) is not None
