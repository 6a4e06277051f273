"""Makes a selection of a table whose columns have types, from Parquet or a data frame."""

import re
from collections.abc import Collection, Sequence
from datetime import tzinfo
from functools import partial
from typing import NamedTuple

from ...core.scanner import JOINT
from ...model.errors import InputError, option
from ..base import Source
from ..choosing import NULLS, Chosen
from ..detect.sample import LINES
from ..detect.shape import Preview, choose_shape
from ..options import Options
from .database import Database, literal, replaced
from .times import ZONED, typed_times, zone_of

_FLOATS = ("FLOAT", "DOUBLE")
_INTEGERS = ("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "UTINYINT", "USMALLINT", "UINTEGER")
_WIDE = (*_FLOATS, "UBIGINT", "HUGEINT", "DECIMAL(38,0)")  # Arrow turns a HUGEINT into the last.
_NUMBERS = (*_INTEGERS, *_WIDE, "DECIMAL")
_ROUNDED = r"\d([.,]\d+)?[eE]\+(1[1-9]|[2-9]\d|\d{3})"  # Spreadsheets round from twelve digits on.
_EXACT_UP_TO = {"FLOAT": 2**24, "DOUBLE": 2**53}


class Field(NamedTuple):
    """A field is a column that groups, orders, filters or names the items."""

    name: str  # The user knows it by this name.
    cell: str  # This SQL is NULL where the cell is empty.
    type: str = "VARCHAR"
    zone: tzinfo | None = None

    @property
    def text(self) -> str:
        """Returns SQL for the cell as a text file would have it."""
        cell = self.cell
        if self.type == ZONED:
            return typed_times(cell, self.type, self.zone).iso
        if self.type in _FLOATS:  # pandas makes floats of integers with gaps.
            whole = f"CAST(CAST({cell} AS BIGINT) AS VARCHAR)"
            return f"CASE WHEN {_is_whole(cell)} THEN {whole} ELSE CAST({cell} AS VARCHAR) END"
        return f"CAST({cell} AS VARCHAR)"


class Selection(NamedTuple):
    """A selection is an input as SQL for rows of the same shape, whatever it was read from."""

    relation: str  # It has the column `place`.
    items: str  # This SQL gives a row's items, with JOINT between them.
    fields: dict[str, list[Field]]  # They are by role: key, time, filter, name or group.
    integers: bool = False
    integer_groups: bool = False


def _is_whole(number: str) -> str:
    return f"({number} = floor({number}) AND abs({number}) < 9e18)"


class Excerpt(NamedTuple):
    """An excerpt is a Parquet file, a frame or a chunk, cut to the columns that may be needed."""

    names: Sequence[str]  # Every column has a name here, even if it is not needed.
    columns: dict[int, str]  # Those that are needed have their SQL here, by place.
    zones: Sequence[tzinfo | str | None]  # The zones go with the names.


def needed_places(options: Options, names: Sequence[str], source: str) -> list[int]:
    """No other column is looked at, so it may be of any type."""
    chosen = Chosen.find(options, names, len(names), source)
    return sorted({*chosen.fields, *(chosen.item or chosen.others(len(names)))})


def plain(column: str, type: str) -> str:
    """Returns SQL that leaves fewer types to tell apart."""
    if type.startswith("ENUM") and not type.endswith("]"):
        return f"CAST({column} AS VARCHAR)"
    if type.startswith("TIMESTAMP") and not type.endswith("]"):
        return f"CAST({column} AS {ZONED if 'Z' in type else 'TIMESTAMP'})"
    if type == "BLOB":  # Older writers mark no string as text. Other bytes keep their escapes.
        return f"coalesce(TRY(decode({column})), CAST({column} AS VARCHAR))"
    if _element(type) == "BLOB":
        return f"[{plain('x', 'BLOB')} FOR x IN {column}]"
    return column


def one_line(text: str) -> str:
    return replaced(text, dict.fromkeys(["\r\n", "\r", "\n", JOINT], " "))


def _element(type: str) -> str:
    return type[: type.rindex("[")] if type.endswith("]") else type


def _filled(value: str, type: str) -> str:
    """Returns SQL that trims text, and gives NULL for whatever is missing."""
    if type in _FLOATS:
        return f"nullif({value}, 'NaN')"
    return f"nullif(trim({value}), '')" if type == "VARCHAR" else value


class Typed:
    """Reads a relation that has the column `place`, and c0, c1... for the part's needed columns."""

    def __init__(self, database: Database, relation: str, part: Excerpt) -> None:
        self.database = database
        self.relation = relation
        self.names = part.names
        types = database.columns(relation)
        self.fields = []
        for place, (name, zone) in enumerate(zip(part.names, part.zones, strict=True)):
            type = types.get(f"c{place}", "")
            cell = _filled(f"c{place}", type) if type else "NULL"  # Some were not read.
            self.fields.append(Field(name, cell, type, zone_of(zone) if type == ZONED else None))

    def is_list(self, place: int) -> bool:
        return self.fields[place].type.endswith("]")

    def _is_number(self, place: int) -> bool:
        return self.fields[place].type.startswith(_NUMBERS) and not self.is_list(place)

    def _holds_for_all(self, conditions: dict[int, str]) -> list[int]:
        tests = {place: f"bool_and({it}) IS NOT FALSE" for place, it in conditions.items()}
        return self.database.passing(self.relation, tests)

    def flags(self, places: list[int], counts: bool) -> list[int]:
        """Picks out the columns of booleans, of 0 and 1, or with `counts` of any numbers."""
        numbers = list(filter(self._is_number, places))
        if not counts:
            zero_or_one = {at: f"{self.fields[at].cell} IN (0, 1)" for at in numbers}
            numbers = self._holds_for_all(zero_or_one)
        booleans = [place for place in places if self.fields[place].type == "BOOLEAN"]
        return sorted(numbers + booleans)

    def are_integers(self, places: list[int]) -> bool:
        """Floats without fractions count too, as pandas makes those of integers with gaps."""
        tests = {}
        for place in places:
            if (type := _element(self.fields[place].type)) in _INTEGERS or type == '"NULL"':
                continue
            if type not in _WIDE:
                return False
            tests[place] = _is_whole(_filled(f"c{place}", type))
            if self.is_list(place):
                tests[place] = f"list_bool_and([{_is_whole(_filled('x', type))} FOR x IN c{place}])"
        return list(tests) == self._holds_for_all(tests)

    def items(self, place: int, prefix: str = "") -> str:
        """Returns SQL for the cell's item or items, each after the prefix."""
        type, value = _element(self.fields[place].type), "x" if self.is_list(place) else f"c{place}"
        if type.startswith(("STRUCT", "MAP", "UNION")) or type.endswith("]"):
            cause = f"holds {self.fields[place].type}, not items or lists of items"
            raise InputError(f"column {self.names[place]!r} {cause}", self.database.name)
        if prefix or type != "VARCHAR":  # Otherwise the scanner trims it.
            value = Field("", _filled(value, type), type, self.fields[place].zone).text
        text = f"{literal(prefix)} || {value}" if prefix else value
        text = text if type in _INTEGERS and not prefix else one_line(text)
        if self.is_list(place):
            return f"array_to_string([{text} FOR x IN c{place}], {literal(JOINT)})"
        return text

    def flag(self, place: int) -> str:
        name = one_line(literal(self.names[place]))
        return f"CASE WHEN CAST({self.fields[place].cell} AS DOUBLE) > 0 THEN {name} END"

    def preview(self) -> Preview:
        cells = ", ".join(field.text for field in self.fields)
        rows = self.database.run(f"SELECT {cells} FROM {self.relation} LIMIT {LINES}")
        return Preview(self.database.name, self.names, [[it or "" for it in row] for row in rows])


def select_typed(table: Typed, options: Options, source: Source) -> Selection:
    name, names = table.database.name, table.names
    chosen = Chosen.find(options, names, len(names), name)
    flags = partial(table.flags, counts=bool(options.format))
    lists = list(filter(table.is_list, range(len(names))))
    shape, items = choose_shape(table.preview(), options, chosen, flags, lists)
    if chosen.name and table.is_list(items[0]):
        cause = f"{option('name')} needs a row for each item: for lists, give {option('names')}"
        raise InputError(cause, name)
    if any(map(table.is_list, chosen.by)):
        raise InputError(f"{option('by')} needs one value a row, not a list", name)
    if shape == "onehot":
        cells, chosen = list(map(table.flag, items)), chosen._replace(transaction=[])
    else:
        cells = [table.items(at, f"{names[at]}=" if shape == "attributes" else "") for at in items]
    source.tell("read as one-hot rows" if shape == "onehot" else "read as table rows")
    if not options.item and shape == "long":
        source.tell(f"items from {names[items[0]]}")
    return Selection(
        table.relation,
        f"concat_ws({literal(JOINT)}, {', '.join(cells)})" if cells[1:] else cells[0],
        {role: [table.fields[at] for at in places] for role, places in chosen.roles.items()},
        shape not in ("onehot", "attributes") and table.are_integers(items),
        table.are_integers(chosen.by),
    )


def flaws(database: Database, key: Field) -> dict[str, str]:
    """Maps SQL tests on a column of ids in the table `kept` to what is wrong if they hold."""
    cell, rounded = key.cell, "is a rounded number, so the ids must be exported as text"
    if key.type in _EXACT_UP_TO:
        return {f"abs({cell}) >= {_EXACT_UP_TO[key.type]}": rounded}
    if key.type != "VARCHAR":
        return {}
    nulls = list(NULLS)
    # NA is R's missing value, but among ids without digits it may be Namibia.
    opening = "(FROM kept LIMIT 2048)"
    if not database.row(f"SELECT 1 FROM {opening} WHERE regexp_matches({cell}, '\\d')"):
        nulls.remove("NA")
    return {
        f"{cell} IN ({', '.join(map(literal, nulls))})": "stands for a missing id",
        f"(contains({cell}, '+') AND regexp_full_match({cell}, '{_ROUNDED}'))": rounded,
    }


def may_have_flaws(ids: Collection[str]) -> bool:
    """Tells whether `flaws` might find any among these ids."""
    text = "\0".join(["", *ids, ""])
    rounded = "+" in text and re.search(f"\0{_ROUNDED}\0", text)
    return bool(rounded) or not set(NULLS).isdisjoint(ids)
