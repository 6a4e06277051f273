"""The user's `where`, over cells that were read as text."""

import re

from ..errors import InputError
from .columns import are_moments
from .database import Database, identifier
from .options import listing
from .times import TimeReader

_POINT = r"'[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?'"
_COMMA = r"'[-+]?\d+(,\d+)?'"
_GROUPED = r"'[-+]?[1-9]\d{0,2}([.,]\d{3})+'"


def _typed(
    database: Database,
    column: str,
    name: str,
    where: str,
    times: TimeReader,
    time_format: str | None,
) -> str:
    """The column as dates or numbers, if all of it is that."""
    used = rf'(?i)(?<!\w){re.escape(name)}"?\s*'
    if re.search(used + r"(not\s+)?(i?like|similar|glob)\b", where):
        return column
    first = database.run(f"SELECT {column} FROM source WHERE {column} NOT NULL LIMIT 10")
    if (
        first
        and are_moments(cell for (cell,) in first)
        and len(first[0][0]) > 5
        and ":" not in first[0][0][:3]
    ):
        return f"make_timestamp({times.read(column, 'VARCHAR', time_format).ticks})"
    if re.search(used + r"([=<>!]+|between|(not\s+)?in\s*\()\s*'", where):
        return column
    points, commas, grouped = database.row(
        f"SELECT bool_and(regexp_full_match({column}, {_POINT})),"
        f" bool_and(regexp_full_match({column}, {_COMMA})),"
        f" bool_and(regexp_full_match({column}, {_GROUPED})) FILTER (contains({column}, ','))"
        " FROM source"
    )
    if points is not False or (commas and not grouped):  # 1,234 could be either, so it stays text
        return f"CAST(replace({column}, ',', '.') AS DOUBLE)"
    return column


def filtered(
    database: Database,
    where: str,
    names: list[str],
    times: TimeReader,
    time_formats: dict[str, str | None],
) -> str:
    """A query for the rows of `source` that meet the condition. `names` are those of filter0..."""
    types = dict(database.columns("source"))
    columns = {name: f"filter{index}" for index, name in enumerate(names)}
    typed = {
        name: _typed(database, column, name, where, times, time_formats.get(name))
        if types[column] == "VARCHAR"
        else column
        for name, column in columns.items()
    }
    # Our own columns are packed away, so that the condition sees only the user's.
    packed = ", ".join(f"{name} := {name}" for name in types if not name.startswith("filter"))
    failure = None
    for choice in (typed, columns):  # a function such as length() needs the text
        shown = "".join(f", {column} AS {identifier(name)}" for name, column in choice.items())
        query = (
            f'SELECT unnest("our row") FROM (SELECT struct_pack({packed}) AS "our row"{shown}'
            f" FROM source) WHERE ({where}\n)"
        )
        try:
            database.run(f"DESCRIBE {query}")
            return query
        except InputError as error:
            failure = failure or error
    assert failure
    text = [name for name, column in typed.items() if types.get(column) == "VARCHAR"]
    hint = f"; not every cell of {listing(text)} is a number" * (
        bool(text) and "VARCHAR" in failure.cause
    )
    raise ValueError(
        f"where must be an SQL condition on the table's columns: {failure.cause}{hint}"
    )
