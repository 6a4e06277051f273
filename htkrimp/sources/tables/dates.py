"""The days in a column of dates, however they are spelled. One order must fit all of them."""

import re
from collections.abc import Iterable
from datetime import date

from ...model.errors import InputError

ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_MONTHS = "january february march april may june july august september october november december"
_FILLERS = r"st|nd|rd|th|of|at|(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?"


def _month(word: str) -> int:
    months = enumerate(_MONTHS.split(), 1)
    return next((number for number, name in months if name.startswith(word) and word[2:]), 0)


def _date(year: str, month: str | int, day: str) -> date | None:
    try:
        century = {2: 2000 if year < "69" else 1900, 4: 0}[len(year)]
        return date(century + int(year), int(month), int(day))
    except (KeyError, ValueError, OverflowError):
        return None


def _reading(text: str, order: str) -> date | None:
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
        day, year = numbers[::-1] if len(numbers[0]) == 4 else numbers
        return _date(year, _month(next(part for part in parts if not part.isdigit())), day)
    if len(parts[0]) == 4:
        order = "ymd"
    return _date(*(parts[order.index(letter)] for letter in "ymd"))


def read_days(texts: Iterable[str], order: str | None, source: str) -> tuple[dict[str, date], str]:
    """The date of each text that has one, and the order, if that was a question."""
    texts = sorted(texts)
    # Few would write 24/03/01 with the year first, but 24-03-01 could be.
    orders = [order] if order else ["dmy", "mdy", *["ymd"] * any("-" in text for text in texts)]
    readings = {
        each: {text: day for text in texts if (day := _reading(text, each))} for each in orders
    }
    best = max(readings, key=lambda each: len(readings[each]))
    days = readings[best]
    for other, rival in readings.items():
        if len(rival) == len(days) and rival != days:
            example = next(text for text in texts if rival.get(text) != days.get(text))
            raise InputError(
                f"dates such as {example!r} can be read {ORDERS[best]} or {ORDERS[other]}, and no"
                f" row tells which: give time_format={best!r} or time_format={other!r}",
                source,
            )
    in_question = order or any(rival != days for rival in readings.values())
    numeric = any(not re.search(r"^\d{4}|[A-Za-z]", text) for text in days)
    return days, ORDERS[best] if in_question and numeric else ""
