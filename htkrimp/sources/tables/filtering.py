"""Applies the user's `where` to cells that may have been read as text."""

import re
from functools import partial
from itertools import product

from ...model.errors import InputError, OptionError, option
from ..base import Request, Source
from ..choosing import NULLS
from ..dates import ORDERS, has_zone, is_date
from ..time_reader import Timeline
from .database import Database, identifier, literal, replaced
from .inputs import Rows
from .times import TimeColumn, Times, typed_times
from .typed import Field

_MISSING = f"({', '.join(sorted({literal(word.upper()) for word in NULLS}))})"
_BY_SIZE = r"(?<![<>])(<=?|>=?|(not\s+)?between)(?![<>])"
_EQUAL = r"(==?|<>|!=|(not\s+)?in\s*\((\s*'[^']*'\s*,)*)"
_ANY = f"({_BY_SIZE}|{_EQUAL})"
_LIKE = r"(not\s+)?(i?like|similar|glob)\b"
_NUMBER = r"[-+]?(\d+\.?\d*|\.\d+)"
_QUOTED = "'[^']*'|\"[^\"]*\""
_INSTANTS = (
    r"(?i)\b(timestamptz|time\s+zone|timezone|to_timestamp|epoch\w*|now|current_timestamp)\b"
)


def _is_number(text: str, point: str, thousands: str = "") -> str:
    whole = rf"(\d*|[1-9]\d{{0,2}}([{thousands}]\d{{3}})+)" if thousands else r"\d*"
    pattern = rf"[-+]?({whole}[{point}]\d+|{whole}[{point}]?)([eE][-+]?\d+)?"
    return f"(regexp_full_match({text}, '{pattern}') AND regexp_matches({text}, '^[^eE]*\\d'))"


def _has_value(field: Field) -> str:
    return f"upper({field.text}) NOT IN {_MISSING}"


def _rewritten(where: str, names: list[str]) -> str:
    """Puts these names in quotes, and gives zoned times the seconds that duckdb needs."""

    def spelled(found: re.Match[str]) -> str:
        if found[0][0] == "'":
            return re.sub(r"([T ]\d\d:\d\d)(?=(Z|[+-][\d:]+)'$)", r"\1:00", found[0])
        return found[0] if found[0][0] == '"' else identifier(found[0])

    bare = [rf"(?<![\w.]){re.escape(it)}(?![\w.(])" for it in sorted(names, key=len, reverse=True)]
    return re.sub("|".join([_QUOTED, *bare]), spelled, where, flags=re.IGNORECASE)


class Filter:
    """Filters the view `source`, whose filter0... are the columns that the condition mentions."""

    def __init__(self, database: Database, source: Source, request: Request) -> None:
        self._database, self._places, self._options = database, source.places, source.options
        self._where, self._timezone = source.options.where or "", request.settings.timezone
        # What the miner has had says nothing of these columns.
        self._timeline = partial(Timeline, Request(request.settings, request.resources), source)

    def _compared(self, name: str, operator: str, operand: str = "") -> bool:
        """Tells whether the condition has the column on one side of the operator, and the operand
        on the other. Both are patterns."""
        column = rf'(?<!\w)"?{re.escape(name)}"?(?![\w:\[])'
        sides = rf"{column}\s*{operator}\s*({operand})|({operand})\s*{operator}\s*{column}"
        return bool(re.search(sides, self._where, re.IGNORECASE))

    def _needs_numbers(self, name: str) -> bool:
        """Tells whether the column is compared with a number, or by size with one in quotes."""
        bare = self._compared(name, _ANY, rf"(?<![\w.]){_NUMBER}")
        return bare or self._compared(name, _BY_SIZE, f"'{_NUMBER}'")

    def _as_dates(self, field: Field, is_the_time: bool) -> Times | None:
        if field.type.startswith(("TIMESTAMP", "DATE")) and not field.type.endswith("]"):
            return typed_times(field.cell, field.type, field.zone)
        format = self._options.time_format
        format = format if is_the_time or format in ORDERS or not self._options.time else None
        if not (is_the_time and self._compared(field.name, _ANY, r"\w*\s*'\d{4}-")):
            if field.type != "VARCHAR" or self._compared(field.name, _EQUAL, r"'(?!\d{4}-)[^']*'"):
                return None
            query = f"SELECT {field.cell} FROM source WHERE {_has_value(field)} LIMIT 10"
            found = self._database.run(query)
            if 2 * sum(is_date(cell) for (cell,) in found) <= len(found):
                return None
        times = TimeColumn(self._database, self._timeline(), f"({field.text})", format).times
        if times.clock.kind == "number":
            return None
        unread = not self._options.skip_bad_rows and self._database.row(
            f"SELECT place, {field.text} FROM source WHERE {times.ticks} IS NULL"
            f" AND {_has_value(field)} ORDER BY place LIMIT 1"
        )
        if unread:
            cause = f"{unread[1][:60]!r} in column {field.name!r} is not a date like the others"
            raise self._places.error(unread[0], cause)
        return times

    def _as_numbers(self, column: str, name: str) -> str | None:
        """Returns SQL for the column as numbers, or None if the condition is about its text."""
        needed = self._needs_numbers(name)
        if not needed and self._compared(name, _EQUAL, f"'(?!{_NUMBER}')[^']*'"):
            return None
        signed = f"replace({column}, '\u2212', '-')"
        text = f"CASE WHEN upper({column}) NOT IN {_MISSING} THEN {signed} END"
        cells = self._database.new_name()
        distinct = f"SELECT min(place) AS place, {text} AS cell FROM source GROUP BY {column}"
        self._database.run(f"CREATE TABLE {cells} AS {distinct}")
        styles = [(".", ""), (".", ", \xa0\u202f"), (",", ". \xa0\u202f")]
        tests = [_is_number("cell", *style) for style in styles]
        counts = ", ".join(f"count(*) FILTER (NOT {test})" for test in tests)
        commas, padded, amounts, longest, *misfits = self._database.row(
            r"SELECT bool_or(contains(cell, ',')), bool_or(regexp_matches(cell, '^0\d')),"
            r" avg(regexp_full_match(cell, '\D{0,4}[\d.,]+\D{0,4}')::INT) > 0.5,"
            f" max(strlen(cell)), {counts} FROM {cells}"
        )
        best = misfits.index(min(misfits))
        two_ways = commas and not misfits[2] and best == 1
        if not needed and (padded or two_ways) and self._compared(name, _EQUAL, "'"):
            return None
        if misfits[best]:
            if not needed and not (amounts and self._compared(name, _BY_SIZE, r'["\w]')):
                return None
            doubtful, flaw = f"NOT {tests[best]}", "is not a number"
        elif two_ways:
            doubtful, flaw = "contains(cell, ',')", "may have a decimal comma or be in thousands"
        else:  # Whole numbers stay exact: a double holds 15 digits, and an id may have 19.
            point, thousands = styles[best]
            plain = replaced(signed, dict.fromkeys(thousands, "") | {point: "."})
            whole = rf"regexp_full_match({plain}, '[-+]?\d+(\.0*)?')"
            whole = f"SELECT bool_and({whole}) FROM source WHERE {text} NOT NULL"
            exact = 15 < (longest or 0) <= 38 and self._database.row(whole)[0]
            # Only the words for no value fail the cast, but for NaN.
            if exact:
                return f"TRY_CAST({plain} AS HUGEINT)"
            return f"nullif(TRY_CAST({plain} AS DOUBLE), 'NaN')"
        place, cell = self._database.row(f"FROM {cells} WHERE {doubtful} ORDER BY place LIMIT 1")
        raise self._places.error(
            place,
            f"{cell[:60]!r} in column {name!r} {flaw}: mend it, or convert it in {option('where')}",
        )

    def _typed(self, rows: Rows) -> dict[str, str]:
        """Returns SQL for each column: as dates or numbers, unless it is text or used as text."""
        typed, dates, time_names = {}, {}, [field.name for field in rows.fields["time"]]
        for field in rows.fields["filter"]:
            name = field.name
            typed[name] = field.cell
            if self._compared(name, _LIKE) and not self._needs_numbers(name):
                continue
            if times := self._as_dates(field, [name] == time_names):
                dates[name] = times
            elif field.type == "VARCHAR":
                typed[name] = self._as_numbers(field.cell, name) or field.cell

        zoned = [times for times in dates.values() if times.clock.kind == "aware"]
        instants = [it for it in re.findall("'([^']*)'", self._where) if has_zone(it)]
        if instants and dates and not zoned:
            raise OptionError(
                "where",
                f"has {instants[0]!r}, but column {min(dates)!r} has no time zone:"
                " leave the zone out",
            )
        # Beside a date without an offset, a time is what the clock on its own wall showed.
        local = len(zoned) == 1 and not instants and not re.search(_INSTANTS, self._where)
        for name, times in dates.items():
            if times.clock.kind == "naive" or local:
                wall = times.local(times.ticks, times.offset, self._timezone)
                typed[name] = f"make_timestamp({wall})"
            else:
                typed[name] = f"make_timestamptz({times.ticks})"
        return typed

    def query(self, rows: Rows) -> str:
        """Returns a query for the rows that meet the condition."""
        columns = {field.name: field.cell for field in rows.fields["filter"]}
        typed = self._typed(rows)
        # Failing that, names such as `order` and `Unit price` get the quotes that SQL wants.
        wordings = [_rewritten(self._where, names) for names in ([], list(columns))]
        # Our own columns are packed away, so that the condition sees only the user's.
        ours = [name for name in self._database.columns("source") if name not in columns.values()]
        packed = ", ".join(f"{name} := {name}" for name in ours)
        causes = []
        # A function such as length() needs the text: of one column, or of all.
        texts = {name: cell for name, cell in columns.items() if not self._needs_numbers(name)}
        choices = typed, *(typed | {name: texts[name]} for name in texts), typed | texts
        for choice, where in product(choices, wordings):
            shown = "".join(f", {column} AS {identifier(name)}" for name, column in choice.items())
            query = (
                f'SELECT unnest("our row") FROM (SELECT struct_pack({packed}) AS "our row"{shown}'
                f" FROM source) WHERE ({where}\n)"
            )
            try:
                self._database.run(f"DESCRIBE {query}")
                return query
            except InputError as error:
                causes.append(error.cause)
        cause = next((it for it in causes if not it.startswith("Parser")), causes[0])
        raise OptionError("where", f"must be an SQL condition on the table's columns: {cause}")
