"""A table whose columns have types, from Parquet or a data frame, as a selection."""

from collections.abc import Sequence
from datetime import tzinfo
from typing import NamedTuple

from ...core.scanner import JOINT
from ...model.errors import InputError, option
from ..base import Source
from ..columns import Chosen, find_columns, unnamed_columns
from ..detect.baskets import check_for_lists
from ..detect.onehot import are_mostly_flags, check_all_flags
from ..options import Options
from .database import Database, literal
from .long import mentioned_in
from .selection import FLOATS, Field, Selection, is_whole
from .times import ZONED, zone_of

_INTEGERS = ("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "UTINYINT", "USMALLINT", "UINTEGER")
_WIDE = (*FLOATS, "UBIGINT", "HUGEINT", "DECIMAL(38,0)")  # the last is a HUGEINT out of Arrow
_NUMBERS = (*_INTEGERS, *_WIDE, "DECIMAL")
_PANDAS_INDEX = "__index_level_"


class Piece(NamedTuple):
    """A Parquet file, a frame or a batch, cut down to the columns that may be needed."""

    names: Sequence[str]  # of all its columns
    columns: dict[int, str]  # SQL by place, for those that are needed
    zones: dict[int, tzinfo | str | None]


def needed_places(options: Options, names: Sequence[str], source: str) -> list[int]:
    """No other column is looked at, so it may be of any type."""
    chosen = Chosen.find(options, names, len(names), source)
    named = find_columns(options.name, names, len(names), source)
    items = chosen.item or chosen.others(len(names))
    filtered = mentioned_in(options.where, names)
    return sorted({*chosen.transaction, *chosen.time, *items, *named, *filtered})


def plain(column: str, type: str) -> str:
    """SQL that leaves fewer types to tell apart."""
    if type.startswith("ENUM") and not type.endswith("]"):
        return f"CAST({column} AS VARCHAR)"
    if type.startswith("TIMESTAMP") and not type.endswith("]"):
        return f"CAST({column} AS {ZONED if 'Z' in type else 'TIMESTAMP'})"
    return column


def _one_line(text: str) -> str:
    for breaker in ("\r\n", "\r", "\n", JOINT):
        text = f"replace({text}, {literal(breaker)}, ' ')"
    return text


def _element(type: str) -> str:
    return type[: type.rindex("[")] if type.endswith("]") else type


def _filled(value: str, type: str) -> str:
    """With text trimmed, and NULL for whatever is missing."""
    if type in FLOATS:
        return f"nullif({value}, 'NaN')"
    return f"nullif(trim({value}), '')" if type == "VARCHAR" else value


class Typed:
    """A relation with the column `place`, and c0, c1... for the piece's needed columns."""

    def __init__(self, database: Database, relation: str, piece: Piece) -> None:
        self.database = database
        self.relation = relation
        self.names = piece.names
        types = database.columns(relation)
        self.types = [types.get(f"c{place}", "") for place in range(len(piece.names))]
        self._zones = {
            place: zone_of(piece.zones.get(place))
            for place, type in enumerate(self.types)
            if type == ZONED
        }

    def is_list(self, place: int) -> bool:
        return self.types[place].endswith("]")

    def _is_number(self, place: int) -> bool:
        return self.types[place].startswith(_NUMBERS) and not self.is_list(place)

    def _holds_for_all(self, conditions: dict[int, str]) -> list[int]:
        tests = ", ".join(f"bool_and({condition})" for condition in conditions.values())
        found = self.database.row(f"SELECT {tests} FROM {self.relation}") if tests else ()
        return [place for place, holds in zip(conditions, found, strict=True) if holds is not False]

    def field(self, place: int) -> Field:
        type = self.types[place]
        return Field(self.names[place], _filled(f"c{place}", type), type, self._zones.get(place))

    def flags(self, places: list[int], counts: bool) -> list[int]:
        """Those that are true or false, or 0 or 1; with `counts`, any number from 0 up."""
        test = ">= 0" if counts else "IN (0, 1)"
        numbers = {at: f"{self.field(at).cell} {test}" for at in places if self._is_number(at)}
        booleans = [place for place in places if self.types[place] == "BOOLEAN"]
        return sorted(self._holds_for_all(numbers) + booleans)

    def are_integers(self, places: list[int]) -> bool:
        """Also floats without fractions, which is what pandas makes of integers with gaps."""
        tests = {}
        for place in places:
            if (type := _element(self.types[place])) in _INTEGERS or type == '"NULL"':
                continue
            if type not in _WIDE:
                return False
            tests[place] = is_whole(_filled(f"c{place}", type))
            if self.is_list(place):
                tests[place] = f"list_bool_and([{is_whole(_filled('x', type))} FOR x IN c{place}])"
        return list(tests) == self._holds_for_all(tests)

    def items(self, place: int, prefix: str = "") -> str:
        """SQL for the cell's item or items, each after the prefix."""
        type, value = _element(self.types[place]), "x" if self.is_list(place) else f"c{place}"
        if type.startswith(("STRUCT", "MAP", "UNION")) or type.endswith("]"):
            cause = f"holds {self.types[place]}, not items or lists of items"
            raise InputError(f"column {self.names[place]!r} {cause}", self.database.name)
        if prefix or type != "VARCHAR":  # else the scanner trims it
            value = Field("", _filled(value, type), type, self._zones.get(place)).text
        text = f"{literal(prefix)} || {value}" if prefix else value
        text = text if type in _INTEGERS and not prefix else _one_line(text)
        if self.is_list(place):
            return f"array_to_string([{text} FOR x IN c{place}], {literal(JOINT)})"
        return text

    def flag(self, place: int) -> str:
        name = _one_line(literal(self.names[place]))
        return f"CASE WHEN CAST({self.field(place).cell} AS BOOLEAN) THEN {name} END"

    def first_cells(self, place: int) -> list[str]:
        rows = self.database.run(f"SELECT c{place} FROM {self.relation} LIMIT 100")
        return [cell for (cell,) in rows]


def select_typed(table: Typed, options: Options, source: Source) -> Selection:
    name = table.database.name
    names, types = table.names, table.types
    chosen = Chosen.find(options, names, len(names), name)
    keys, items, times = chosen.transaction, chosen.item, chosen.time
    named = find_columns(options.name, names, len(names), name)
    free = [
        place
        for place in chosen.others(len(names))
        if not names[place].startswith(_PANDAS_INDEX) and place not in named
    ]
    shape = options.format or "long"
    if shape == "onehot" or not (items or options.format):
        flags = table.flags(items or free, shape == "onehot")
        if shape == "onehot" or are_mostly_flags(flags, free):
            check_all_flags(names, flags, items or free, name)
            shape, items, keys = "onehot", flags, []
    if not items:
        lists = list(filter(table.is_list, free))
        items = (
            free
            if shape in ("basket", "attributes") or len(free) == 1
            else lists
            if len(lists) == 1
            else []
        )
    if not items:
        raise unnamed_columns(names, name, options)
    if shape != "onehot" and len(items) == 1 and not table.is_list(items[0]):
        if types[items[0]] == "VARCHAR" and options.item_separator is None:
            check_for_lists(table.first_cells(items[0]), name)
        if not (keys or times or options.item_separator or options.format) and len(names) > 1:
            raise unnamed_columns(names, name, options)

    if named and table.is_list(items[0]):
        cause = f"{option('name')} needs a row for each item: for lists, give {option('names')}"
        raise InputError(cause, name)
    if shape == "onehot":
        cells = list(map(table.flag, items))
    else:
        cells = [table.items(at, f"{names[at]}=" * (shape == "attributes")) for at in items]
    source.tell({"onehot": "read as one-hot rows"}.get(shape, "read as table rows"))
    if not options.item and shape == "long":
        source.tell(f"items from {names[items[0]]}")
    roles = {
        "key": keys,
        "time": times,
        "filter": mentioned_in(options.where, names),
        "name": named,
    }
    return Selection(
        table.relation,
        f"concat_ws({literal(JOINT)}, {', '.join(cells)})" if cells[1:] else cells[0],
        {role: list(map(table.field, places)) for role, places in roles.items()},
        shape not in ("onehot", "attributes") and table.are_integers(items),
    )
