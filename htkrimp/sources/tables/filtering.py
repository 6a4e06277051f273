"""The user's `where`, over cells that may have been read as text."""

import re
from itertools import product

from ...model.errors import InputError, OptionError, option
from ..base import Request, Source
from ..dates import ORDERS, has_zone, is_date
from ..time_reader import Timeline
from .database import Database, identifier
from .inputs import Rows
from .selection import Field
from .times import TimeColumn, Times, typed_times

_MISSING = "('NA', 'N/A', 'NAN', 'NULL', '#N/A')"
_COMPARED = r"([=<>!]+|between|(not\s+)?in\s*\()\s*"
_EQUAL = r"(==?|<>|!=|(not\s+)?in\s*\(([^)]*,)?)\s*"
_EQUAL_TO_TEXT = r"(==?|<>|!=|(not\s+)?in\s*\()\s*'(?!\d{4}-)"
_NUMBER = r"[-+]?(\d+\.?\d*|\.\d+)"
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

    def __init__(self, database: Database, source: Source, request: Request) -> None:
        self._database, self._places, self._options = database, source.places, source.options
        self._where = source.options.where or ""
        self._timezone = request.settings.timezone
        self._source = source
        # What the miner has had says nothing of these columns.
        self._request = Request(request.settings, request.resources)

    def _used_with(self, name: str, pattern: str) -> bool:
        return bool(re.search(rf'(?i)(?<!\w){re.escape(name)}"?\s*({pattern})', self._where))

    def _needs_numbers(self, name: str) -> bool:
        """Whether the column is compared with a number, or by size with a number in quotes."""
        by_size = rf"(<=?|>=?|(not\s+)?between)\s*'{_NUMBER}'"
        turned = rf"""(?i)'{_NUMBER}'\s*(<=?|>=?)\s*"?{re.escape(name)}(?!\w)"""
        return self._used_with(name, rf"{_COMPARED}[-+.]?\d|{by_size}") or bool(
            re.search(turned, self._where)
        )

    def _compares_amounts(self, cells: str, name: str) -> bool:
        """Whether it is compared by size with a column, and mostly holds numbers or amounts."""
        if not re.search(
            rf"""(?i)(?<!\w){re.escape(name)}"?\s*[<>]=?\s*["\w]"""
            rf"""|["\w]\s*[<>]=?\s*"?{re.escape(name)}(?![\w:])""",
            self._where.replace("<>", "!="),
        ):
            return False
        amount = r"regexp_full_match(cell, '\D{0,4}[\d.,]+\D{0,4}')"
        return bool(self._database.row(f"SELECT avg({amount}::INT) > 0.5 FROM {cells}")[0])

    def _names_a_code(self, column: str, name: str) -> bool:
        """Whether the condition asks for a spelling, as it does with '007' or 'C536379'."""
        if self._used_with(name, rf"(not\s+)?(i?like|similar|glob)\b|{_EQUAL}'(?!{_NUMBER}')"):
            return True
        padded = f"SELECT 1 FROM source WHERE regexp_matches({column}, '^0\\d') LIMIT 1"
        return self._used_with(name, f"{_EQUAL}'") and bool(self._database.row(padded))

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
        timeline = Timeline(self._request, self._source)
        times = TimeColumn(self._database, self._places, f"({field.text})", format, timeline).times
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
        needed = self._needs_numbers(name)
        if not needed and self._names_a_code(column, name):
            return None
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
            if not needed and not self._compares_amounts(cells, name):
                return None
            doubtful, flaw = f"NOT {tests[best]}", "is not a number"
        elif commas and not misfits[2] and best == 1:
            if not needed and self._used_with(name, f"{_EQUAL}'"):
                return None
            doubtful, flaw = "contains(cell, ',')", "may have a decimal comma or be in thousands"
        else:
            point, thousands = styles[best]
            plain = f"'{point}{thousands}', '.'"
            return f"CAST(translate({text}, {plain}) AS {self._number_type(cells, plain)})"
        place, cell = self._database.row(f"FROM {cells} WHERE {doubtful} ORDER BY place LIMIT 1")
        raise self._places.error(
            place,
            f"{cell[:60]!r} in column {name!r} {flaw}: mend it, or convert it in {option('where')}",
        )

    def _typed(self, rows: Rows) -> dict[str, str]:
        """Each column as dates or numbers, if all of it is that and it is not used as text."""
        typed, dates, time_names = {}, {}, [field.name for field in rows.fields["time"]]
        for field in rows.fields["filter"]:
            name = field.name
            typed[name] = field.cell
            matched = self._used_with(name, r"(not\s+)?(i?like|similar|glob)\b")
            if not matched and (times := self._as_dates(field, [name] == time_names)):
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
                typed[name] = (
                    f"make_timestamp({times.local(times.ticks, times.offset, self._timezone)})"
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
