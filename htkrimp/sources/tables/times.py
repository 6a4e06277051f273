"""SQL that turns a column of times into ticks: microseconds for dates, else the numbers."""

import re
from collections.abc import Iterable
from datetime import timezone, tzinfo
from typing import NamedTuple

from ...core.scanner import FIELD_END
from ...model.clock import Clock
from ...model.errors import advice, option
from ...model.parameters import DAY, MICROSECOND
from ...model.settings import Settings
from ...model.zones import parse_zone
from ..dates import (
    EPOCH_UNITS,
    LATEST,
    LEAP_YEAR,
    ORDERS,
    Grammar,
    check_plain,
    grammar_of,
    has_zone,
    read_days,
    read_patterned_days,
)
from ..years import Years
from .database import Database, literal
from .places import PLACES, Places

MINUTE = 60 * 10**6
MOST_DAYS = 100_000
ZONED = "TIMESTAMP WITH TIME ZONE"
_NUMBER = r"'[-+]?\d+(\.\d+)?([eE][-+]?\d+)?'"
_ISO = r"'\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?)?'"
_FIGURES = r"(%Y[-/.]%m[-/.]%d|%d[-/.]%m[-/.]%Y|%m[-/.]%d[-/.]%Y)([ T]%H:%M(:%S)?)?"
LONGEST_VISIT = DAY // 2  # rows of one id that lie further apart may be two transactions


class Times(NamedTuple):
    ticks: str  # SQL, which is NULL where the time cannot be read
    clock: Clock
    manner: str = ""
    east: str = "0"  # SQL for the minutes east of UTC that the cell itself gives
    zone: tzinfo | None = None  # that of the whole column

    def local(self, ticks: str, east: str, chosen: tzinfo | None = None) -> str:
        """SQL for the ticks on the wall: in the user's zone, or else in the time's own."""
        if self.clock.kind == "naive":
            return ticks
        if (zone := chosen or self.zone) is None:
            return f"({ticks} + {east} * {MINUTE}::BIGINT)"
        if (offset := zone.utcoffset(None)) is not None:
            return f"({ticks} + {offset // MICROSECOND})"
        return f"epoch_us(timezone({literal(str(zone))}, make_timestamptz({ticks})))"

    @property
    def iso(self) -> str:
        """SQL for a zoned time as text, with its offset."""
        east = f"(({self.local(self.ticks, self.east)} - {self.ticks}) // {MINUTE})"
        wall = f"make_timestamp({self.ticks} + {east} * {MINUTE})"
        return f"({wall} || printf('%+05d', {east} // 60 * 100 + {east} % 60))"


def zone_of(zone: tzinfo | str | None) -> tzinfo:
    """From whatever a table's library keeps with a column."""
    if isinstance(zone, tzinfo):  # dateutil's zones know only their file
        offset = zone.utcoffset(None)
        zone = getattr(zone, "_filename", str(zone)) if offset is None else str(timezone(offset))
    return parse_zone((zone or "UTC").rpartition("zoneinfo/")[2].removeprefix("dateutil/"))


def typed_times(column: str, type: str, zone: tzinfo | None) -> Times:
    if type == ZONED:
        return Times(f"epoch_us({column})", Clock("aware"), zone=zone)
    return Times(f"epoch_us({column})", Clock("naive"))


def _listed(values: Iterable[object]) -> str:
    return f"unnest(string_split({literal(FIELD_END.join(map(str, values)))}, chr(31)))"


class TimeReader:
    """Looks at whole columns of the view `source`."""

    def __init__(
        self, database: Database, places: Places, settings: Settings, years: Years
    ) -> None:
        self._database = database
        self._places = places
        self._years = years
        self._in_seconds = settings.in_seconds
        self._read: dict[tuple[str, str | None], Times] = {}

    def read(self, text: str, format: str | None, name: str = "") -> Times:
        """`text` is SQL for the cells, and `name` what the user calls them."""
        if (text, format) not in self._read:
            self._read[text, format] = self._times(text, format, name)
        return self._read[text, format]

    @staticmethod
    def doubt(cell: str, format: str | None, times: Times, others: bool) -> tuple[str, str]:
        """What is wrong with a cell that could not be read, and the option that may help."""
        if format and "%Z" in format:
            return f"does not fit {format!r}", "%Z is UTC or GMT, as other names are ambiguous"
        if format and format not in ORDERS:
            return f"does not fit {advice(time_format=format)}", ""
        if others and (has_zone(cell), times.clock.kind) in ((True, "naive"), (False, "aware")):
            has = "a" if has_zone(cell) else "no"
            return f"is not a time like the others, as it has {has} time zone", ""
        flaw = (
            "is not a time like the others" if others else "is not a number or a date with a year"
        )
        return flaw, f"{option('time_format')} takes a pattern such as '%d/%m/%Y %H:%M'"

    def _times(self, text: str, format: str | None, name: str) -> Times:
        if format and "%" in format:
            return self._in_figures(text, format) or self._spelled(text, format)
        if format in EPOCH_UNITS or format == "nanoseconds":
            return self._counted(text, format)
        filled, iso = self._database.row(
            f"SELECT count({text}), count(*) FILTER (regexp_full_match({text}, {_ISO})) FROM source"
        )
        if filled and iso == filled:
            return Times(f"epoch_us(TRY_CAST({text} AS TIMESTAMP))", Clock("naive"))
        if format not in ORDERS and (numbers := self._numbers(text, filled, format, name)):
            return numbers
        return self._spelled(text, format)

    # ---- Numbers ----

    def _counted(self, text: str, format: str) -> Times:
        number = f"replace({text}, ',', '.')"
        if format in EPOCH_UNITS:  # a double is exact to the microsecond in our centuries
            unit, epoch = EPOCH_UNITS[format]
            ticks = f"(TRY_CAST({number} AS DOUBLE) - {epoch}) * {unit}"
        else:
            ticks = f"TRY_CAST({number} AS BIGINT) // 1000"
        if format == "excel":  # which keeps a time of day to about a millisecond
            ticks = f"round({ticks}, -3)"
        ticks = f"CASE WHEN abs({ticks}) < {LATEST} THEN CAST({ticks} AS BIGINT) END"
        return Times(ticks, Clock("naive" if format == "excel" else "aware"))

    def _numbers(self, text: str, filled: int, format: str | None, name: str) -> Times | None:
        number = f"CASE WHEN regexp_full_match({text}, {_NUMBER}) THEN {text} END"
        count, low, high, fractions, days = self._database.row(
            f"SELECT count(n), min(n), max(n), bool_or(n <> floor(n)), bool_and(n BETWEEN 19000101"
            " AND 21001231 AND n % 100 BETWEEN 1 AND 31 AND n % 10000 BETWEEN 101 AND 1231)"
            f" FROM (SELECT TRY_CAST({number} AS DOUBLE) n FROM source)"
        )
        if not format and (2 * count < filled or (days and not fractions)):
            return None
        named_as_date = bool(
            re.search("(?<![a-z])date(?![a-z])|Date(?![a-z])|(?<![A-Z])DATE(?![A-Z])", name)
        )
        if count and not format and (self._in_seconds or named_as_date):
            check_plain(low, high, self._database.name, named_as_date and self._in_seconds)
        type = "DECIMAL(18, 6)" if fractions else "BIGINT"
        return Times(
            f"TRY_CAST({number} AS {type})",
            Clock("number", 10**6 if fractions else 1),
            "times as numbers",
        )

    # ---- Dates in words and figures ----

    def _in_figures(self, text: str, pattern: str) -> Times | None:
        """The quick way, where duckdb's strptime means what Python's does, and all cells fit."""
        if not re.fullmatch(_FIGURES, pattern):
            return None
        time = f"try_strptime({text}, {literal(pattern)})"
        (fit,) = self._database.row(  # its %Y takes two digits too
            f"SELECT count({text}) = count(*) FILTER (year({time}) >= 1000) FROM source"
        )
        return Times(f"epoch_us({time})", Clock("naive")) if fit else None

    def _cut(self, text: str, grammar: Grammar) -> None:
        """Makes the table `pieces`, with a row for each distinct spelling."""
        groups = [f"group{index}" for index in range(len(grammar.pieces) + 1)]
        expression = grammar.expression.replace("^", "^(", 1)[:-1] + ")$"  # group0 is all of it
        cut = f"unnest(regexp_extract(spelling, {literal(expression)}, {groups}))"

        def piece(name: str) -> str:
            chosen = [it for it, its in zip(groups[1:], grammar.pieces, strict=True) if its == name]
            return f"trim(concat_ws(' ', {', '.join(chosen)}))" if chosen else "''"

        def number(digits: str) -> str:
            return f"('0' || {digits})::BIGINT"

        def shift(group: int) -> str:
            return number(rf"regexp_extract(zone, '[+-](\d\d?):?(\d\d)?$', {group})")

        self._database.run(
            f"""CREATE TABLE pieces AS SELECT spelling, "day", zone <> '' AS zoned,
                CASE zone WHEN '' THEN 0 ELSE ({shift(1)} * 60 + {shift(2)})
                    * CASE WHEN contains(zone, '-') THEN -1 ELSE 1 END END AS east,
                ((CASE half WHEN '' THEN h ELSE h % 12 + 12 * (half = 'p')::INT END * 60 + m - east)
                    * 60 + s) * 1000000 + fraction AS micros,
                group0 <> '' AND h < CASE half WHEN '' THEN 24 ELSE 13 END AND m < 60 AND s < 60
                    AND abs(east) < 24 * 60 AS fits
            FROM (SELECT spelling, group0, {piece("day")} AS "day", {number(piece("hour"))} AS h,
                    {number(piece("minute"))} AS m, {number(piece("second"))} AS s,
                    rpad({piece("fraction")}, 6, '0')::BIGINT AS fraction,
                    lower({piece("half")})[1] AS half, {piece("zone")} AS zone
                FROM (SELECT spelling, {cut} FROM (SELECT DISTINCT {text} spelling FROM source)));
            DELETE FROM pieces WHERE fits IS NOT TRUE"""  # a WHERE would cut each cell twice
        )

    def _are_zoned(self, text: str) -> bool:
        """As most times are. The others are bad rows, unless they make up an input."""
        (share,) = self._database.row("SELECT avg(zoned::INT) FROM pieces")
        if share and share < 1:
            inputs = self._database.run(
                "SELECT avg(zoned::INT) > 0.5, min(place) FROM source JOIN pieces"
                f" ON spelling = {text} GROUP BY place // {PLACES} ORDER BY 2"
            )
            (first, _), *others = inputs
            for zoned, place in others:
                if zoned != first:
                    has, have = ("a", "none") if zoned else ("no", "one")
                    raise self._places.error(
                        place,
                        f"the times have {has} time zone, and those of {self._places.inputs[0]}"
                        f" have {have}, so their order is unknown: write all with one, or none",
                    )
        return bool(share and share > 0.5)

    def _spelled(self, text: str, format: str | None) -> Times:
        """SQL cuts up each distinct time, and Python reads the days, which are few."""
        database, grammar, moments = self._database, grammar_of(format), f"moments{len(self._read)}"
        self._cut(text, grammar)
        found = [
            day for (day,) in database.run(f"SELECT DISTINCT day FROM pieces LIMIT {MOST_DAYS}")
        ]
        if grammar.day_pattern is None:
            days, manner = read_days(found, format, database.name)
        else:
            days, manner = read_patterned_days(found, grammar), ""
        zoned = self._are_zoned(text)
        database.run(
            f"CREATE TABLE {moments} AS SELECT spelling, TRY_CAST(iso AS DATE) date, micros, east"
            f' FROM pieces JOIN (SELECT {_listed(days)} AS "day", {_listed(days.values())} AS iso)'
            f' USING ("day") WHERE zoned = {zoned}; DROP TABLE pieces'
        )
        ticks = f"(SELECT epoch_us(date) + micros FROM {moments} WHERE spelling = {text})"
        if grammar.lacks_year:
            ticks, manner = self._with_years(text, moments)
        east = f"(SELECT east FROM {moments} WHERE spelling = {text})" if zoned else "0"
        return Times(
            ticks, Clock("aware" if zoned else "naive"), manner and f"dates {manner}", east
        )

    def _with_years(self, text: str, moments: str) -> tuple[str, str]:
        """A new year begins where the rows step back by more than half of one."""
        database, years = self._database, f"years{len(self._read)}"
        database.run(
            f"""CREATE TABLE {years} AS SELECT *, sum(turn) OVER (ORDER BY at_place)::INT AS passed
            FROM (SELECT *, CASE WHEN step < -183 THEN 1 WHEN step = 365 THEN -1 ELSE 0 END AS turn
                FROM (SELECT *, date - lag(date) OVER (ORDER BY at_place) AS step
                    FROM (SELECT DISTINCT place AS at_place, date, micros
                        FROM source JOIN {moments} ON spelling = {text})))"""
        )
        span, disorder, leap, day, time, last = database.row(
            "SELECT max(date) - min(date),"
            " min(at_place) FILTER (step BETWEEN -183 AND -2 OR step BETWEEN 300 AND 364),"
            f" min(passed) FILTER (date = '{LEAP_YEAR}-02-29'), arg_min(date, at_place),"
            f" arg_min(micros, at_place), max(at_place) FROM {years}"
        )
        if disorder and span > 183:
            raise self._places.error(
                disorder,
                "the dates have no year, and are out of order here, so it is not"
                f" known: sort the rows by time, or give {option('time')} a column of years too",
            )
        if day is None:
            return "NULL::BIGINT", ""
        first = self._years.first(day, time, leap)
        day = f"TRY_CAST(({first} + passed) || strftime(date, '-%m-%d') AS DATE)"
        ticks = f"SELECT epoch_us({day}) + micros FROM {years} WHERE at_place ="
        self._years.reach(*database.row(f"{ticks} {last}"))
        manner = f"without a year taken to start in {first} (see {option('year')})"
        return f"({ticks} place)", manner
