"""The user's `where`, over cells that were read as text."""

import re
from collections.abc import Callable

from ...model.errors import InputError
from ..columns import are_moments
from .database import Database, identifier
from .times import TimeReader

_MISSING = "('NA', 'N/A', 'NAN', 'NULL', '#N/A')"


def _is_number(text: str, point: str, thousands: str = "") -> str:
    whole = rf"(\d*|[1-9]\d{{0,2}}([{thousands}]\d{{3}})+)" if thousands else r"\d*"
    pattern = rf"[-+]?({whole}[{point}]\d+|{whole}[{point}]?)([eE][-+]?\d+)?"
    return f"(regexp_full_match({text}, '{pattern}') AND regexp_matches({text}, '^[^eE]*\\d'))"


class Filter:
    """Over the view `source`, whose columns filter0... are those that the condition mentions."""

    def __init__(
        self,
        database: Database,
        where: str,
        times: TimeReader,
        error_at: Callable[[int, str], InputError],
    ) -> None:
        self._database = database
        self._where = where
        self._times = times
        self._error_at = error_at

    def _used_with(self, name: str, pattern: str) -> bool:
        return bool(re.search(rf'(?i)(?<!\w){re.escape(name)}"?\s*({pattern})', self._where))

    def _as_dates(self, column: str, time_format: str | None) -> str | None:
        found = self._database.run(f"SELECT {column} FROM source WHERE {column} NOT NULL LIMIT 10")
        cells = [cell for (cell,) in found]
        if not cells or not are_moments(cells) or ":" in cells[0][:3]:
            return None
        return f"make_timestamp({self._times.read(column, 'VARCHAR', time_format).ticks})"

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
            if not self._used_with(name, r"([=<>!]+|between|(not\s+)?in\s*\()\s*[-+.]?\d"):
                return None
            doubtful, flaw = f"NOT {tests[best]}", "is not a number like the others"
        elif commas and not misfits[2] and best == 1:
            doubtful, flaw = "contains(cell, ',')", "may have a decimal comma or be in thousands"
        else:
            point, thousands = styles[best]
            return f"CAST(translate({text}, '{point}{thousands}', '.') AS DOUBLE)"
        place, cell = self._database.row(f"FROM {cells} WHERE {doubtful} ORDER BY place LIMIT 1")
        raise self._error_at(
            place,
            f"{cell[:60]!r} in column {name!r} {flaw}: mend it, or convert it in where=,"
            f" as in TRY_CAST(trim({identifier(name)}) AS DOUBLE)",
        )

    def _typed(self, column: str, name: str, time_format: str | None) -> str:
        """The column as dates or numbers, if all of it is that and it is not used as text."""
        if self._used_with(name, r"(not\s+)?(i?like|similar|glob)\b"):
            return column
        if dates := self._as_dates(column, time_format):
            return dates
        if self._used_with(name, r"([=<>!]+|between|(not\s+)?in\s*\()\s*'"):
            return column
        return self._as_numbers(column, name) or column

    def query(self, names: list[str], time_formats: dict[str, str | None]) -> str:
        """For the rows that meet the condition."""
        types = dict(self._database.columns("source"))
        columns = {name: f"filter{index}" for index, name in enumerate(names)}
        typed = columns | {
            name: self._typed(column, name, time_formats.get(name))
            for name, column in columns.items()
            if types[column] == "VARCHAR"
        }
        # Our own columns are packed away, so that the condition sees only the user's.
        packed = ", ".join(f"{name} := {name}" for name in types if not name.startswith("filter"))
        causes = []
        # A function such as length() needs the text: of one column, or of all.
        for choice in (typed, *(typed | {name: columns[name]} for name in names), columns):
            shown = "".join(f", {column} AS {identifier(name)}" for name, column in choice.items())
            query = (
                f'SELECT unnest("our row") FROM (SELECT struct_pack({packed}) AS "our row"{shown}'
                f" FROM source) WHERE ({self._where}\n)"
            )
            try:
                self._database.run(f"DESCRIBE {query}")
                return query
            except InputError as error:
                causes.append(error.cause)
        raise ValueError(f"where must be an SQL condition on the table's columns: {causes[0]}")
