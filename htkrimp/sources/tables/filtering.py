"""The user's `where`, over cells that may have been read as text."""

import re
from itertools import product

from ...model.errors import InputError, OptionError, option
from ...model.settings import Settings
from ..dates import ORDERS, has_zone, is_date
from ..options import Options
from .database import Database, identifier
from .inputs import Rows
from .places import Places
from .selection import Field
from .times import TimeReader, Times, typed_times

_MISSING = "('NA', 'N/A', 'NAN', 'NULL', '#N/A')"
_COMPARED = r"([=<>!]+|between|(not\s+)?in\s*\()\s*"
_EQUAL_TO_TEXT = r"(==?|<>|!=|(not\s+)?in\s*\()\s*'(?!\d{4}-)"
_QUOTED = "'[^']*'|\"[^\"]*\""
_INSTANTS = (
    r"(?i)\b(timestamptz|time\s+zone|timezone|to_timestamp|epoch\w*|now|current_timestamp)\b"
)


def _is_number(text: str, point: str, thousands: str = "") -> str:
    whole = rf"(\d*|[1-9]\d{{0,2}}([{thousands}]\d{{3}})+)" if thousands else r"\d*"
    pattern = rf"[-+]?({whole}[{point}]\d+|{whole}[{point}]?)([eE][-+]?\d+)?"
    return f"(regexp_full_match({text}, '{pattern}') AND regexp_matches({text}, '^[^eE]*\\d'))"


def _filled(field: Field) -> str:
    return f"upper({field.text}) NOT IN {_MISSING}"


def _rewritten(where: str, names: list[str]) -> str:
    """With zoned times as duckdb always takes them, and these names in quotes."""

    def spelled(found: re.Match[str]) -> str:
        if found[0][0] == "'":
            return re.sub(r"([T ]\d\d:\d\d)(?=(Z|[+-][\d:]+)'$)", r"\1:00", found[0])
        return found[0] if found[0][0] == '"' else identifier(found[0])

    bare = [rf"(?<![\w.]){re.escape(it)}(?![\w.(])" for it in sorted(names, key=len, reverse=True)]
    return re.sub("|".join([_QUOTED, *bare]), spelled, where, flags=re.IGNORECASE)


class Filter:
    """Over the view `source`, whose columns filter0... are those that the condition mentions."""

    def __init__(
        self,
        database: Database,
        places: Places,
        times: TimeReader,
        options: Options,
        settings: Settings,
    ) -> None:
        self._database = database
        self._places = places
        self._times = times
        self._options = options
        self._where = options.where or ""
        self._timezone = settings.timezone

    def _used_with(self, name: str, pattern: str) -> bool:
        return bool(re.search(rf'(?i)(?<!\w){re.escape(name)}"?\s*({pattern})', self._where))

    def _as_dates(self, field: Field, is_the_time: bool) -> Times | None:
        if field.type.startswith(("TIMESTAMP", "DATE")) and not field.type.endswith("]"):
            return typed_times(field.cell, field.type, field.zone)
        format = self._options.time_format
        format = format if is_the_time or format in ORDERS or not self._options.time else None
        if not (is_the_time and self._used_with(field.name, rf"{_COMPARED}\w*\s*'\d{{4}}-")):
            if field.type != "VARCHAR" or self._used_with(field.name, _EQUAL_TO_TEXT):
                return None
            found = self._database.run(
                f"SELECT {field.cell} FROM source WHERE {_filled(field)} LIMIT 10"
            )
            if 2 * sum(is_date(cell) for (cell,) in found) <= len(found):
                return None
        times = self._times.read(f"({field.text})", format)
        if times.clock.kind == "number":
            return None
        unread = not self._options.skip_bad_rows and self._database.row(
            f"SELECT place, {field.text} FROM source WHERE {times.ticks} IS NULL"
            f" AND {_filled(field)} ORDER BY place LIMIT 1"
        )
        if unread:
            cause = f"{unread[1][:60]!r} in column {field.name!r} is not a date like the others"
            raise self._places.error(unread[0], cause)
        return times

    def _number_type(self, cells: str, plain: str) -> str:
        """Whole numbers stay exact: a double holds 15 digits, and an id may have 19."""
        whole, longest = self._database.row(
            rf"SELECT bool_and(regexp_full_match(translate(cell, {plain}), '[-+]?\d+(\.0*)?')),"
            f" max(strlen(cell)) FROM {cells}"
        )
        return "HUGEINT" if whole and 15 < longest <= 38 else "DOUBLE"

    def _as_numbers(self, column: str, name: str) -> str | None:
        text = (
            f"CASE WHEN upper({column}) NOT IN {_MISSING} THEN replace({column}, '\u2212', '-') END"
        )
        cells = f"(SELECT min(place) AS place, {text} AS cell FROM source GROUP BY {column})"
        styles = [(".", ""), (".", ", \xa0\u202f"), (",", ". \xa0\u202f")]
        tests = [_is_number("cell", *style) for style in styles]
        counts = ", ".join(f"count(*) FILTER (NOT {test})" for test in tests)
        commas, *misfits = self._database.row(
            f"SELECT bool_or(contains(cell, ',')), {counts} FROM {cells}"
        )
        best = misfits.index(min(misfits))
        if misfits[best]:
            if not self._used_with(name, rf"{_COMPARED}[-+.]?\d"):
                return None
            doubtful, flaw = f"NOT {tests[best]}", "is not a number like the others"
        elif commas and not misfits[2] and best == 1:
            doubtful, flaw = "contains(cell, ',')", "may have a decimal comma or be in thousands"
        else:
            point, thousands = styles[best]
            plain = f"'{point}{thousands}', '.'"
            return f"CAST(translate({text}, {plain}) AS {self._number_type(cells, plain)})"
        place, cell = self._database.row(f"FROM {cells} WHERE {doubtful} ORDER BY place LIMIT 1")
        raise self._places.error(
            place,
            f"{cell[:60]!r} in column {name!r} {flaw}: mend it, or convert it in {option('where')},"
            f" as in TRY_CAST(trim({identifier(name)}) AS DOUBLE)",
        )

    def _typed(self, rows: Rows) -> dict[str, str]:
        """Each column as dates or numbers, if all of it is that and it is not used as text."""
        typed, dates, time_names = {}, {}, [field.name for field in rows.fields["time"]]
        for field in rows.fields["filter"]:
            name = field.name
            typed[name] = field.cell
            if self._used_with(name, r"(not\s+)?(i?like|similar|glob)\b"):
                continue
            if times := self._as_dates(field, [name] == time_names):
                dates[name] = times
            elif field.type == "VARCHAR" and not self._used_with(name, f"{_COMPARED}'"):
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
                typed[name] = (
                    f"make_timestamp({times.local(times.ticks, times.east, self._timezone)})"
                )
            else:
                typed[name] = f"make_timestamptz({times.ticks})"
        return typed

    def query(self, rows: Rows) -> str:
        """For the rows that meet the condition."""
        columns = {field.name: field.cell for field in rows.fields["filter"]}
        typed = self._typed(rows)
        # Failing that, names such as `order` and `Unit price` get the quotes that SQL wants.
        wordings = [_rewritten(self._where, names) for names in ([], list(columns))]
        # Our own columns are packed away, so that the condition sees only the user's.
        ours = [name for name in self._database.columns("source") if name not in columns.values()]
        packed = ", ".join(f"{name} := {name}" for name in ours)
        causes = []
        # A function such as length() needs the text: of one column, or of all.
        choices = typed, *(typed | {name: columns[name]} for name in columns), columns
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
