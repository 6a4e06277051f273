"""A table whose columns have types, from Parquet or a data frame, as rows for grouping.py."""

from typing import NamedTuple

from ...core.scanner import JOINT
from ...model.errors import InputError
from ..base import Source
from ..columns import Chosen, unnamed_columns
from ..detect.baskets import check_for_lists
from ..detect.onehot import are_mostly_flags, check_all_flags
from ..options import Options
from .database import Database, identifier, literal
from .long import mentioned_in

_INTEGERS = ("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "UTINYINT", "USMALLINT", "UINTEGER")
_NUMBERS = (*_INTEGERS, "UBIGINT", "HUGEINT", "FLOAT", "DOUBLE", "DECIMAL")
_PANDAS_INDEX = "__index_level_"


class Selection(NamedTuple):
    """SQL for rows of place, items, key0..., time0..., and filter0..."""

    query: str
    transaction: list[str]  # the names of those columns
    time: list[str]
    filtered: list[str]
    integers: bool = False


def _one_line(text: str) -> str:
    for breaker in ("\r\n", "\r", "\n", JOINT):
        text = f"replace({text}, {literal(breaker)}, ' ')"
    return text


def _element(type: str) -> str:
    return type[: type.rindex("[")] if type.endswith("]") else type


class Typed:
    def __init__(self, database: Database, relation: str, names: list[str]) -> None:
        """`names` are the columns' own, as duckdb renames those that differ only in case."""
        self.database = database
        self.relation = relation
        columns = database.columns(relation)
        self._columns = [name for name, _ in columns]
        self.names = names if len(names) == len(columns) else self._columns
        self.types = [type for _, type in columns]

    def _column(self, place: int) -> str:
        return identifier(self._columns[place])

    def _holds_for_all(self, conditions: dict[int, str]) -> list[int]:
        tests = ", ".join(f"bool_and({condition})" for condition in conditions.values())
        found = self.database.row(f"SELECT {tests} FROM {self.relation}") if tests else ()
        return [place for place, holds in zip(conditions, found, strict=True) if holds is not False]

    def flags(self, places: list[int]) -> list[int]:
        numbers = [
            place
            for place in places
            if self.types[place].startswith(_NUMBERS) and self.types[place][-1] != "]"
        ]
        binary = self._holds_for_all(
            {place: f"{self._column(place)} IN (0, 1)" for place in numbers}
        )
        return sorted({*binary, *(place for place in places if self.types[place] == "BOOLEAN")})

    def are_integers(self, places: list[int]) -> bool:
        """Also floats without fractions, which is what pandas makes of integers with gaps."""
        others = [place for place in places if _element(self.types[place]) not in _INTEGERS]
        if any(self.types[place] not in ("FLOAT", "DOUBLE", "UBIGINT") for place in others):
            return False
        whole = "isnan({0}) OR ({0} = floor({0}) AND abs({0}) < 9e18)"
        return others == self._holds_for_all({p: whole.format(self._column(p)) for p in others})

    def cell(self, place: int) -> str:
        """With text trimmed, and NULL where it is empty."""
        column, type = self._column(place), self.types[place]
        if type in ("FLOAT", "DOUBLE"):
            return f"nullif({column}, 'NaN')"
        return f"nullif(trim({column}), '')" if type == "VARCHAR" else column

    def items(self, place: int, integers: bool) -> str:
        column, type = self._column(place), self.types[place]
        if _element(type).startswith(("STRUCT", "MAP", "UNION")) or _element(type).endswith("]"):
            cause = f"column {self.names[place]!r} holds {type}, not items or lists of items"
            raise InputError(cause, self.database.name)
        value = "x" if type.endswith("]") else column if type == "VARCHAR" else self.cell(place)
        text = (
            f"CAST(CAST({value} AS BIGINT) AS VARCHAR)"
            if integers
            else _one_line(f"CAST({value} AS VARCHAR)")
        )
        if type.endswith("]"):
            return f"array_to_string([{text} FOR x IN {column}], {literal(JOINT)})"
        return text

    def flag(self, place: int) -> str:
        name = _one_line(literal(self.names[place]))
        return f"CASE WHEN CAST({self.cell(place)} AS BOOLEAN) THEN {name} END"

    def first_cells(self, place: int) -> list[str]:
        rows = self.database.run(f"SELECT {self._column(place)} FROM {self.relation} LIMIT 100")
        return [cell for (cell,) in rows]


def select_typed(table: Typed, offset: int, options: Options, source: Source) -> Selection:
    name = table.database.name
    names, types = table.names, table.types
    chosen = Chosen.find(options, names, len(names), name)
    keys, items, times, _ = chosen
    free = [
        place for place in chosen.others(len(names)) if not names[place].startswith(_PANDAS_INDEX)
    ]
    shape = options.format or "long"
    if shape == "onehot" or not (items or options.format):
        flags = table.flags(items or free)
        if shape == "onehot" or are_mostly_flags(flags, free):
            check_all_flags(names, flags, items or free, name)
            shape, items, keys = "onehot", flags, []
    if not items:
        lists = [place for place in free if types[place].endswith("]")]
        items = free if shape == "basket" or len(free) == 1 else lists if len(lists) == 1 else []
    if not items:
        raise unnamed_columns(names, name, options)
    if shape != "onehot" and len(items) == 1 and not types[items[0]].endswith("]"):
        if types[items[0]] == "VARCHAR" and options.item_separator is None:
            check_for_lists(table.first_cells(items[0]), name)
        if not (keys or times or options.item_separator or options.format) and len(names) > 1:
            raise unnamed_columns(names, name, options)

    integers = shape != "onehot" and table.are_integers(items)
    cells = [
        table.flag(place) if shape == "onehot" else table.items(place, integers) for place in items
    ]
    filtered = mentioned_in(options.where, names)
    selected = [
        f"{offset} + row_number() OVER () AS place",
        f"concat_ws({literal(JOINT)}, {', '.join(cells)}, '') || {literal(JOINT)} AS items",
    ]
    for stem, places in ("key", keys), ("time", times), ("filter", filtered):
        selected += [f"{table.cell(place)} AS {stem}{i}" for i, place in enumerate(places)]
    source.tell("read as one-hot rows" if shape == "onehot" else "read as table rows")
    if not options.item and shape == "long":
        source.tell(f"items from {names[items[0]]}")
    return Selection(
        f"SELECT {', '.join(selected)} FROM {table.relation}",
        [names[place] for place in keys],
        [names[place] for place in times],
        [names[place] for place in filtered],
        integers,
    )
