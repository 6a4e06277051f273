"""Carries down the cells that an export writes only on the first row of each transaction."""

from ...core.scanner import JOINT
from ..base import Source
from ..options import Options
from ..places import PLACES
from .database import Database, literal
from .inputs import Rows
from .selection import Field

# A few notes may all be on first rows by chance, so a column needs this many, or one on each.
MANY_TRANSACTIONS = 5
SAMPLE_ROWS = 2048
_ABOVE = f"OVER (PARTITION BY place // {PLACES} ORDER BY place ROWS UNBOUNDED PRECEDING)"


def rows_merged(rows: Rows) -> str:
    """Returns SQL for how many of the input's rows a row stands for."""
    if rows.verbatim:
        return "1"
    # The TableReader merges neighbours, and leaves an empty item for each.
    return f"greatest(1, len([x FOR x IN string_split(items, {literal(JOINT)}) IF x = '']))"


def _first_of_id(keys: list[str], relation: str) -> str:
    """Gives the relation a column `head`: the place of the first row with the same id."""
    return f"(SELECT *, min(place) OVER (PARTITION BY {', '.join(keys)}) AS head FROM {relation})"


def _first_of_run(keys: list[str], relation: str) -> str:
    """Here `head` starts a run of one id, which may come again on another day or in a file."""
    changes = [f"{key} IS DISTINCT FROM lag({key}) OVER (ORDER BY place)" for key in keys]
    return (
        f"(SELECT * EXCLUDE opens, max(CASE WHEN opens THEN place END) {_ABOVE} AS head"
        f" FROM (SELECT *, {' OR '.join(changes)} AS opens FROM {relation}))"
    )


def _last_with_id(keys: list[str], relation: str) -> str:
    """Here `head` is the last row so far that has an id of its own."""
    has_id = " AND ".join(f"{key} NOT NULL" for key in keys)
    return f"(SELECT *, max(CASE WHEN {has_id} THEN place END) {_ABOVE} AS head FROM {relation})"


def _having(database: Database, relation: str, test: str, fields: list[Field]) -> list[Field]:
    """Returns the fields that pass the test, which is an aggregate with {0} for the cell."""
    if not fields:
        return []
    tests = ", ".join(test.format(field.cell) for field in fields)
    passed = database.row(f"SELECT {tests} FROM {relation}")
    return [field for field, passes in zip(fields, passed, strict=True) if passes]


def _carry_down(database: Database, headed: str, cells: list[str], table: str) -> None:
    window = "OVER (PARTITION BY coalesce(head, place) ORDER BY place)"
    filled = [f"coalesce({cell}, first_value({cell}) {window}) AS {cell}" for cell in cells]
    database.run(
        f"CREATE TABLE {table} AS SELECT * EXCLUDE head REPLACE ({', '.join(filled)})"
        f" FROM {headed} ORDER BY place; CREATE OR REPLACE VIEW source AS FROM {table}"
    )


def fill_from_first_rows(database: Database, rows: Rows, options: Options, source: Source) -> None:
    """Fills in the view `source`. A column of `time`, `where` or `by` is the transaction's if no
    row but a transaction's first has it, and many transactions have further rows."""
    if not (keys := [field.cell for field in rows.fields["key"]]):
        return
    fields = [field for role in ("time", "filter", "group") for field in rows.fields[role]]
    only_first = f"count({{0}}) FILTER (place > head OR {rows_merged(rows)} > 1) = 0"
    carried = []
    if options.fill_ids:  # The user has said where the first rows are, so a few will do.
        headed = _last_with_id(keys, "source")
        on_later_rows = "count({0}) FILTER (place > head) = 0 AND bool_or(place > head)"
        carried = _having(database, headed, on_later_rows, fields)
        _carry_down(database, headed, keys + [field.cell for field in carried], "with_ids")

    if fields:
        database.run(f"CREATE TABLE opening_rows AS FROM source LIMIT {SAMPLE_ROWS}")
    for index, with_heads in enumerate((_first_of_id, _first_of_run)):
        found = [field for field in fields if field not in carried]
        headed = with_heads(keys, "source")
        # The first two tests are quick, and spare most tables the third.
        found = _having(database, with_heads(keys, "opening_rows"), only_first, found)
        found = _having(database, "source", "count({0}) < count(*)", found)
        found = _having(database, headed, only_first, found)
        cells = "".join(f", any_value({field.cell}) AS {field.cell}" for field in found)
        long = f"sum({rows_merged(rows)}) > 1"
        transactions = f"(SELECT {long} AS long{cells} FROM {headed} GROUP BY head)"
        enough = f"greatest(2, least({MANY_TRANSACTIONS}, count_if(long)))"
        many = f"count({{0}}) FILTER (long) >= {enough}"
        if with_heads is _first_of_run:  # In a shuffled table, a few ids are neighbours by chance.
            many += " AND 20 * count_if(long) >= count(*)"
        if found := _having(database, transactions, many, found):
            _carry_down(database, headed, [field.cell for field in found], f"filled{index}")
            carried += found
    if names := dict.fromkeys(field.name for field in carried):
        source.tell(f"{' and '.join(names)} taken from each transaction's first row")
