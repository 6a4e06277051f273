"""Carries down the cells that an export writes only on the first row of each transaction."""

from functools import partial

from ..base import Source
from ..batch import PLACES
from ..choosing import NULLS
from .database import Database, differs, literal
from .inputs import Rows
from .typed import Field

# A few notes may all be on first rows by chance, so a column needs this many, or one on each.
MANY_TRANSACTIONS = 5
_ABOVE = f"OVER (PARTITION BY place // {PLACES} ORDER BY place ROWS UNBOUNDED PRECEDING)"


def _headed(opens: str) -> str:
    """Gives the rows a column `head`: the place of the last row so far that meets the condition."""
    return (
        f"(SELECT * EXCLUDE opens, max(CASE WHEN opens THEN place END) {_ABOVE} AS head"
        f" FROM (SELECT *, {opens} AS opens FROM source))"
    )


def _filled(field: Field) -> str:
    """Returns SQL for the cell, which is NULL also where R or pandas wrote a word for that."""
    if field.type != "VARCHAR":
        return field.cell
    return f"CASE WHEN {field.cell} NOT IN ({', '.join(map(literal, NULLS))}) THEN {field.cell} END"


def _carry_down(database: Database, headed: str, fields: list[Field], before: str = "NULL") -> None:
    """`before` is SQL for the cell of a transaction that an earlier input began."""
    table, window = database.new_name(), "OVER (PARTITION BY coalesce(head, place))"
    filled = ", ".join(
        f"coalesce({_filled(it)}, any_value({_filled(it)}) {window}, {before},"
        f" {it.cell}, any_value({it.cell}) {window}) AS {it.cell}"
        for it in fields
    )
    database.run(
        f"CREATE TABLE {table} AS SELECT * EXCLUDE head REPLACE ({filled})"
        f" FROM {headed} ORDER BY place; CREATE OR REPLACE VIEW source AS FROM {table}"
    )


def _is_written_once(database: Database, field: Field, merged: str, headed: str) -> bool:
    """Tells whether many transactions have the cell on one of several rows, and none on some but
    not all. That row is the first, unless every transaction has one, as in a sorted export."""
    cell = _filled(field)
    transactions = (
        f"SELECT sum({merged}) AS size,"
        f" coalesce(sum({merged}) FILTER ({cell} NOT NULL), 0) AS filled,"
        f" bool_or(place = head AND {cell} NOT NULL) AS on_first FROM {headed} GROUP BY head"
    )
    once = "count_if(filled = 1 AND size > 1)"
    (found,) = database.row(
        f"SELECT bool_and(filled IN (0, 1, size)) AND {once} >= 2"
        " AND 20 * count_if(size > 1) >= count(*)"
        f" AND {once} >= least({MANY_TRANSACTIONS}, count_if(size > 1))"
        f" AND (bool_and(on_first OR filled = 0) OR bool_and(filled > 0)) FROM ({transactions})"
    )
    return bool(found)


def fill_from_first_rows(database: Database, rows: Rows, source: Source) -> None:
    """Fills in the view `source`, in the columns of `time`, `where` and `by`."""
    if not (keys := [field.cell for field in rows.fields["key"]]):
        return
    fields = [field for role in ("time", "filter", "group") for field in rows.fields[role]]
    carried = []
    if source.options.fill_ids:  # The user has said where the first rows are, so a few will do.
        headed = _headed(" AND ".join(f"{key} NOT NULL" for key in keys))
        only_first = "count({}) FILTER (place > head) = 0 AND bool_or(place > head)"
        carried = database.passing(headed, {it: only_first.format(_filled(it)) for it in fields})
        _carry_down(database, headed, rows.fields["key"] + carried)

    known, id, key = source.hooks.first_rows, rows.id(), ", ".join(keys)
    by_id = f"(SELECT *, min(place) OVER (PARTITION BY {key}) AS head FROM source)"
    # An id may come again, on another day or in another file.
    by_run = _headed(differs(keys, order="ORDER BY place"))
    has_gaps = {field: f"count({_filled(field)}) < count(*)" for field in fields}
    for field in database.passing("source", has_gaps):
        heads, before = None, "NULL"
        # This test is quick, and spares most tables the other.
        partly = f"count({_filled(field)}) BETWEEN 1 AND count(*) - 1"
        if database.row(f"SELECT 1 FROM source GROUP BY {key} HAVING {partly} LIMIT 1"):
            once = partial(_is_written_once, database, field, rows.merged)
            heads = next(filter(once, [by_id, by_run]), None)
        if known and field.name in known:  # This input may be too short to show it, or be cut.
            last, cell = map(literal, known[field.name])
            goes_on = f"head = min(place) OVER () AND {id} = {last}"
            before = f"CASE WHEN {goes_on} THEN TRY_CAST({cell} AS {field.type}) END"
            heads = heads or by_run
        if heads:
            _carry_down(database, heads, [field], before)
            carried.append(field)
    if known is not None:
        for field in carried:
            filled = f"FROM source WHERE {_filled(field)} NOT NULL ORDER BY place DESC LIMIT 1"
            if row := database.row(f"SELECT {id}, {field.cell}::VARCHAR {filled}"):
                known[field.name] = list(row)
    if names := dict.fromkeys(field.name for field in carried):
        source.tell(f"{' and '.join(names)} taken from each transaction's first row")
