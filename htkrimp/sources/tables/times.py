"""SQL that turns a column of times into the scanner's: microseconds for dates, else numbers."""

import re
from typing import NamedTuple

from ...core.scanner import FIELD_END
from ...model.clock import Clock, Kind
from ...model.errors import InputError
from ...model.settings import Settings
from ..columns import words_in
from .database import Database, literal
from .dates import ORDERS, read_days

MOST_DAYS = 100_000
_NUMBER = r"'[-+]?\d+(\.\d+)?([eE][-+]?\d+)?'"
_ISO = r"'\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?)?'"
_RUN_TOGETHER = r"(19|20)\d\d[01]\d[0-3]\d[0-2]\d([0-5]\d){1,2}"  # 20240301093000
_PIECES = (
    r"'(?i)^(.*?)(?:[\s T,:_]+(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?[\s\x{a0}\x{202f}]*"
    r"(?:([ap])\.?m\.?)? ?(Z|UTC|GMT)?(?:([+-])(\d\d?):?(\d\d)?)?)?$',"
    " ['day', 'hour', 'minute', 'second', 'fraction', 'half', 'utc', 'sign', 'east', 'eastern']"
)
_UNITS = {  # microseconds in one, and the value of 1970
    "seconds": (10**6, 0),
    "milliseconds": (10**3, 0),
    "excel": (86_400 * 10**6, 25_569),
}


class Times(NamedTuple):
    ticks: str  # SQL, which is NULL where the time cannot be read
    clock: Clock
    manner: str = ""


class TimeReader:
    """Looks at whole columns of one relation."""

    def __init__(self, database: Database, relation: str, settings: Settings) -> None:
        self._database = database
        self._relation = relation
        self._in_seconds = settings.in_seconds
        self._tables = 0

    def read(self, column: str, type: str, format: str | None, name: str = "") -> Times:
        """`column` is SQL of this type, and `name` what the user calls it."""
        if type.startswith(("TIMESTAMP", "DATE")):
            kind: Kind = "aware" if "ZONE" in type else "naive"
            return Times(f"epoch_us({column})", Clock(kind))
        text = f"CAST({column} AS VARCHAR)"
        if format and "%" in format:
            kind = "aware" if "%z" in format.lower() else "naive"
            return Times(f"epoch_us(try_strptime({text}, {literal(format)}))", Clock(kind))
        if format in _UNITS:
            return self._counted(text, format)
        filled, iso = self._database.row(
            f"SELECT count({text}), count(*) FILTER (regexp_full_match({text}, {_ISO}))"
            f" FROM {self._relation}"
        )
        if filled and iso == filled:
            return Times(f"epoch_us(TRY_CAST({text} AS TIMESTAMP))", Clock("naive"))
        if format not in ORDERS and (numbers := self._numbers(text, filled, format, name)):
            return numbers
        return self._spelled(text, format)

    def _counted(self, text: str, format: str) -> Times:
        unit, epoch = _UNITS[format]
        ticks = f"(TRY_CAST(replace({text}, ',', '.') AS DECIMAL(24, 10)) - {epoch}) * {unit}"
        if format == "excel":  # which keeps a time of day to about a millisecond
            ticks = f"round({ticks}, -3)"
        limit = 253_402_300_800 * 10**6  # the year 10000
        ticks = f"CASE WHEN abs({ticks}) < {limit} THEN CAST({ticks} AS BIGINT) END"
        return Times(ticks, Clock("naive" if format == "excel" else "aware"))

    def _numbers(self, text: str, filled: int, format: str | None, name: str) -> Times | None:
        number = f"CASE WHEN regexp_full_match({text}, {_NUMBER}) THEN {text} END"
        count, low, high, fractions, days = self._database.row(
            f"SELECT count(n), min(n), max(n), bool_or(n <> floor(n)), bool_and(n BETWEEN 19000101"
            " AND 21001231 AND n % 100 BETWEEN 1 AND 31 AND n % 10000 BETWEEN 101 AND 1231)"
            f" FROM (SELECT TRY_CAST({number} AS DOUBLE) n FROM {self._relation})"
        )
        if not format and (2 * count < filled or (days and not fractions)):
            return None
        named_as_date = "date" in words_in(name)
        if count and not format and (self._in_seconds or named_as_date):
            self._check_plain(low, high, named_as_date)
        type = "DECIMAL(18, 6)" if fractions else "BIGINT"
        return Times(
            f"TRY_CAST({number} AS {type})",
            Clock("number", 10**6 if fractions else 1),
            "times as numbers",
        )

    def _check_plain(self, low: float, high: float, named_as_date: bool) -> None:
        """Raises if numbers in this range are more likely dates than seconds."""
        if all(re.fullmatch(_RUN_TOGETHER, f"{number:.0f}") for number in (low, high)):
            looks, format = "dates and times", "%Y%m%d%H%M" + "%S" * (low > 10**13)
        elif low > 10**11:
            looks = format = "milliseconds"
        elif 20_000 < low <= high < 80_000:
            looks, format = "a spreadsheet's day numbers", "excel"
        elif named_as_date and self._in_seconds and 10_000 < low <= high < 10**8:
            looks = "dates, whose order the pattern must match"
            format = "%y%m%d" if high < 10**6 else "%d%m%Y"
        else:
            return
        raise InputError(
            f"the times, {low:.15g} to {high:.15g}, look like {looks}: give"
            f" time_format={format!r}, or time_format='number' to take them as they are",
            self._database.name,
        )

    def _spelled(self, text: str, order: str | None) -> Times:
        """SQL splits each distinct time, and Python reads the days, which are few."""
        database, self._tables = self._database, self._tables + 1
        pieces, moments = f"pieces{self._tables}", f"moments{self._tables}"
        database.run(
            f"CREATE TABLE {pieces} AS SELECT spelling, unnest(regexp_extract(spelling, {_PIECES}))"
            f" FROM (SELECT DISTINCT {text} spelling FROM {self._relation} WHERE {text} NOT NULL)"
        )
        found = database.run(f"SELECT DISTINCT day FROM {pieces} LIMIT {MOST_DAYS}")
        days, manner = read_days([day for (day,) in found if day], order, database.name)
        (zoned,) = database.row(f"SELECT avg((utc <> '' OR sign <> '')::INT) > 0.5 FROM {pieces}")

        def listed(values: map) -> str:  # type: ignore[type-arg]
            return f"unnest(string_split({literal(FIELD_END.join(values))}, {literal(FIELD_END)}))"

        database.run(
            f"""CREATE TABLE {moments} AS SELECT spelling, epoch_us(TRY_CAST(iso AS DATE))
                + ((CASE WHEN half = '' THEN h ELSE h % 12 + 12 * (lower(half) = 'p')::INT END * 60
                    + m - CASE sign WHEN '-' THEN -shift ELSE shift END) * 60 + s) * 1000000
                + rpad(fraction, 6, '0')::BIGINT AS micros
            FROM (SELECT *, ('0' || "hour")::BIGINT h, ('0' || "minute")::BIGINT m,
                    ('0' || "second")::BIGINT s,
                    ('0' || east)::INT * 60 + ('0' || eastern)::INT shift
                FROM {pieces} JOIN (SELECT {listed(map(str, days))} AS "day",
                    {listed(map(str, days.values()))} iso) USING ("day"))
            WHERE h < CASE half WHEN '' THEN 24 ELSE 13 END AND m < 60 AND s < 60
                AND (utc <> '' OR sign <> '') = {bool(zoned)};
            DROP TABLE {pieces}"""
        )
        ticks = f"(SELECT micros FROM {moments} WHERE spelling = {text})"
        return Times(ticks, Clock("aware" if zoned else "naive"), manner and f"dates {manner}")
