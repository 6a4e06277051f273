"""Reads the spellings of dates and times. A grammar cuts a cell into pieces, and reads the day."""

import re
from collections.abc import Sequence
from datetime import date, datetime
from functools import lru_cache
from itertools import chain
from operator import itemgetter

from ..model.errors import InputError, OptionError, advice
from ..model.parameters import SECOND

ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
LEAP_YEAR = 1904  # It stands in for a year that is not written.
EARLIEST = -62_135_596_800 * 10**6  # The year 1 starts here.
LATEST = 253_402_300_800 * 10**6  # The year 10000 starts here.
LONGEST_DATE = 100
_RUN_TOGETHER = r"(19|20)\d\d[01]\d[0-3]\d[0-2]\d([0-5]\d){1,2}"  # It fits 20240301093000.
_LEAST_IN_UNIT = {"nanoseconds": 10**17, "microseconds": 10**14, "milliseconds": 10**11}
_MONTHS = "january february march april may june july august september october november december"
_FILLERS = r"st|nd|rd|th|of|at|(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?"
_SPACE = "[\\s\xa0\u202f]"
_OFFSET = r"[+-]\d\d?(?::?\d\d)?"
_ZONE = rf"(?:Z|UTC|GMT) ?(?:{_OFFSET})?|{_OFFSET}"


Pieces = tuple[str, int, int | None]
"""Pieces are a cell's day, the time into it (in UTC if there is an offset), and the offset."""


@lru_cache(1 << 17)
def _time_of_day(*pieces: str) -> tuple[int, int | None] | None:
    """Returns the seconds into the day and the offset, from hour, minute, second, half and zone."""
    hour, minute, second = (int(piece or 0) for piece in pieces[:3])
    half, zone, offset = pieces[3], "".join(pieces[4:]), None
    if zone:
        sign, hours, minutes = (re.findall(r"([+-])(\d\d?):?(\d\d)?$", zone) or [("+", 0, 0)])[0]
        offset = int(f"{sign}60") * (60 * int(hours) + int(minutes or 0))
    if hour > (12 if half else 23) or minute > 59 or second > 59 or abs(offset or 0) >= 86_400:
        return None
    if half:
        hour = hour % 12 + (12 if half[0] in "pP" else 0)
    return 3600 * hour + 60 * minute + second - (offset or 0), offset


class Grammar:
    """The groups of its expression are pieces of a day, hour, minute, second, fraction, half (a or
    p) or zone. `day_pattern` is for strptime, of the day's pieces with spaces between them."""

    def __init__(self, expression: str, pieces: Sequence[str], day_pattern: str | None) -> None:
        self.pieces, self.day_pattern = pieces, day_pattern
        self._match = re.compile(f"(?i){expression}()$").match  # The last group stays empty.
        letters = set(day_pattern or "")
        self.lacks_year = not letters.isdisjoint("mbBj") and letters.isdisjoint("YyG")

        def places(*names: str) -> list[int]:
            found = ([at for at, it in enumerate(pieces) if it == name] or [-1] for name in names)
            return list(chain.from_iterable(found))

        self._day, self._fraction = itemgetter(*places("day"), -1), itemgetter(*places("fraction"))
        self._time = itemgetter(*places("hour", "minute", "second", "half", "zone"))

    def cut(self, cell: str) -> Pieces | None:
        if len(cell) > LONGEST_DATE or not (found := self._match(cell)):
            return None
        groups = found.groups("")
        if not (time := _time_of_day(*self._time(groups))):
            return None
        fraction = int(digits.ljust(6, "0")[:6]) if (digits := self._fraction(groups)) else 0
        return (" ".join(self._day(groups)).strip(), time[0] * SECOND + fraction, time[1])

    def read_day(self, text: str, order: str, given: str | None, lacks_year: bool) -> date | None:
        if self.day_pattern is None:
            return _read_day(f"{text} {LEAP_YEAR}" if lacks_year else text, order, given)
        year, pattern = (f"{LEAP_YEAR} ", "%Y ") if lacks_year else ("", "")
        try:
            return datetime.strptime(year + text, pattern + self.day_pattern).date()
        except ValueError:
            return None


USUAL = Grammar(
    rf"\[?(.*?)(?:[\sT,:_]+(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?{_SPACE}*"
    rf"(?:([ap])\.?m\.?)? ?(?:({_ZONE})(?: [A-Z]{{3,5}}| \(.*\))?)?"
    rf"(?: ?(\d{{4}}) ?({_ZONE})?)?)?\]?",  # The year may follow the time, as in C's ctime.
    ("day", "hour", "minute", "second", "fraction", "half", "zone", "day", "zone"),
    None,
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
    "Z": ("zone", "UTC|GMT|Z"),  # Other names, such as BST and IST, each stand for several zones.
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
    """Returns the grammar of a strptime pattern, or else the usual one."""
    if not time_format or "%" not in time_format:
        return USUAL
    pattern = re.sub("%-?(.)", lambda it: _SHORTHANDS.get(it[1], f"%{it[1]}"), time_format.strip())
    expression, pieces, day = "", [], []
    for token in re.findall(r"%.?|\s+|.", pattern):
        if token == "%Z" and "%z" in pattern:  # The offset says it all.
            expression += "[a-z]+"
        elif token[0] != "%" or token == "%%":
            expression += f"{_SPACE}+" if token.isspace() else re.escape(token[0])
        elif token[1:] in _DIRECTIVES and pattern.count(token) == 1:
            piece, shape = _DIRECTIVES[token[1]]
            expression += f"({shape})"
            pieces.append(piece)
            if piece == "day":
                day.append(token)
        else:
            raise OptionError("time_format", f"has {token}, which strptime does not take there")
    return Grammar(expression, pieces, " ".join(day))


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


def _read_day(text: str, order: str, given: str | None = None) -> date | None:
    """Beside a month's name, a short year is last unless the order that was `given` says not."""
    text = text.lower().removesuffix(" 00:00:00")  # A date column may add this before the time.
    words = re.findall(r"\d+|[^\W\d_]+", text)
    parts = [word for word in words if not re.fullmatch(_FILLERS, word)]
    if re.fullmatch(r"\d{8}(\.0)?", text):
        parts = [text[:4], text[4:6], text[6:8]]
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


# ---- What a cell looks like ----


def check_plain(low: float, high: float, source: str, named_as_date: bool = False) -> None:
    """Raises if numbers in this range are more likely dates than seconds."""
    if all(re.fullmatch(_RUN_TOGETHER, f"{number:.0f}") for number in (low, high)):
        looks, format = "dates and times", "%Y%m%d%H%M%S" if low > 10**13 else "%Y%m%d%H%M"
    elif units := [unit for unit, least in _LEAST_IN_UNIT.items() if low > least]:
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
    """Returns None unless it is a date, with or without a time. Digits alone may be any number."""
    if len(cell) > LONGEST_DATE or not re.search(r"\d\D+\d", cell):
        return None
    day, _, offset = USUAL.cut(cell) or ("", 0, None)
    return offset is not None if any(_read_day(day, order) for order in ORDERS) else None


def is_date(cell: str) -> bool:
    return has_zone(cell) is not None
