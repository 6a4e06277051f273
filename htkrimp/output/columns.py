"""A result holds named columns of a few kinds, in compact arrays.

Exporters know the kinds, and nothing of any question. Pickles hold a column as its kind and its
fields, so a field is only ever added, at the end and with a default.
"""

from array import array
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import accumulate, chain, pairwise
from typing import Any, Literal, NamedTuple

from ..core.labels import make_rows, make_tuples
from ..core.times import rescale
from ..model.clock import Clock
from ..model.errors import OptionError
from ..model.names import Names, names_of, told_apart
from ..model.zones import LocalTime, Shift

CHUNK = 16_384  # So many rows are made at a time.


class Figures(NamedTuple):
    """Each row has a number: an int64 count, tick or flag, or a share or ratio as a double."""

    kind: Literal["count", "gap", "time", "flag", "share", "ratio"]
    numbers: "array[Any]"
    clock: Clock = Clock()

    @property
    def are_integers(self) -> bool:
        """Says whether users see the numbers as they are."""
        if self.kind == "time" and self.clock.local:
            return False
        return self.kind == "count" or (self.kind in ("gap", "time") and self.clock.gaps_are_ticks)

    def values(self, start: int, stop: int) -> Iterable[Any]:
        numbers = self.numbers[start:stop]
        if self.are_integers or self.kind in ("share", "ratio"):
            return numbers
        if self.kind == "flag":
            return map(bool, numbers)
        return map(self.clock.gap if self.kind == "gap" else self.clock.time, numbers)


class Itemsets(NamedTuple):
    """Row i has the labels at items[bounds[i]:bounds[i + 1]]. Bounds are int64, items uint32."""

    bounds: "array[int]"
    items: "array[int]"
    labels: Sequence[Hashable]

    def values(self, start: int, stop: int) -> Iterable[Any]:
        return make_tuples(self.bounds[start : stop + 1], self.items, self.labels)


class Groups(NamedTuple):
    """Row i has the one label at places[i], which are uint32."""

    places: "array[int]"
    labels: Sequence[Hashable]

    def values(self, start: int, stop: int) -> Iterable[Any]:
        return map(self.labels.__getitem__, self.places[start:stop])


class Nested(NamedTuple):
    """Row i has a tuple of the inner rows from bounds[i] to bounds[i + 1]."""

    bounds: "array[int]"
    inner: "Table"
    template: str
    """People read an inner row by this, as in "{start} to {end}". If empty, they see a count."""

    def values(self, start: int, stop: int) -> Iterable[Any]:
        ends = self.bounds[start : stop + 1]
        rows, first = tuple(self.inner.rows(ends[0], ends[-1])), ends[0]
        return [rows[begin - first : end - first] for begin, end in pairwise(ends)]


Column = Figures | Itemsets | Groups | Nested


def picked(column: Column, rows: Sequence[int]) -> Column:
    """Returns the column with only these rows, in this order."""
    if isinstance(column, Itemsets):
        itemsets = [column.items[column.bounds[row] : column.bounds[row + 1]] for row in rows]
        bounds = array("q", accumulate(map(len, itemsets), initial=0))
        return Itemsets(bounds, array("I", chain.from_iterable(itemsets)), column.labels)
    if isinstance(column, Groups):
        return Groups(array("I", map(column.places.__getitem__, rows)), column.labels)
    assert isinstance(column, Figures)
    numbers = array(column.numbers.typecode, map(column.numbers.__getitem__, rows))
    return column._replace(numbers=numbers)


def are_plain(labels: Sequence[Any]) -> bool:
    """Says whether all are integers, or all are letters and digits, which need no escaping."""
    kinds = set(map(type, labels))
    return kinds == {int} or (kinds == {str} and "".join(labels).isalnum())


def _names_column(itemsets: str) -> str:
    return "names" if itemsets == "items" else f"{itemsets}_names"


class Table(NamedTuple):
    row_type: Any
    """The row type is a NamedTuple that the package exports. Each of its fields is a column."""
    size: int
    columns: Mapping[str, Column]
    """Every output has these columns, in this order."""
    derived: Mapping[str, Callable[[], Column]] = {}
    """These columns are worked out only if they are asked for."""
    headings: Mapping[str, str] = {}
    """People see these over a column, where its name would mislead."""
    noun: str = "itemset"
    """People call a row this."""
    names: Mapping[Hashable, str] = {}
    """Only the items that have a name are here."""
    shown: Mapping[Hashable, str] = {}
    """These are the same names, but with the id where a name is also another item's."""
    listed_by: str | None = None
    """If this names a column, people see each group's rows in its order, and not by rank."""

    def named(self, names: Names) -> "Table":
        itemsets = (column for column in self.columns.values() if isinstance(column, Itemsets))
        labels = (column.labels[place] for column in itemsets for place in set(column.items))
        found = names_of(labels, names)
        columns: dict[str, Column] = {}
        for name, column in self.columns.items():
            columns[name] = column
            if isinstance(column, Itemsets):
                texts = [found.get(label) or str(label) for label in column.labels]
                columns[_names_column(name)] = column._replace(labels=texts)
        return self._replace(columns=columns, names=found, shown=told_apart(found, names))

    def for_people(self) -> "Table":
        """Programs get ids and names side by side. People get the names in the ids' place."""
        columns = dict(self.columns)
        for name, column in self.columns.items():
            if isinstance(column, Itemsets) and _names_column(name) in columns:
                del columns[_names_column(name)]
                shown = [self.shown.get(label, label) for label in column.labels]
                columns[name] = column._replace(labels=shown)
        return self._replace(columns=columns)

    def check_apart(self, written: Callable[[Any], object], form: str) -> None:
        """Refuses a form in which two of the rows' items, or two groups, would look the same."""
        fields = [self.columns[name] for name in self.row_type._fields]
        items = [(it.labels, it.items) for it in fields if isinstance(it, Itemsets)]
        groups = [(it.labels, it.places) for it in self.columns.values() if isinstance(it, Groups)]
        for columns in items, groups:
            known: list[Any] = [label for labels, _ in columns for label in labels]
            if are_plain(known) or len(set(map(written, known))) == len(set(known)):
                continue  # This spares a pass over the rows.
            first: dict[object, Hashable] = {}
            for label in (labels[at] for labels, places in columns for at in sorted(set(places))):
                if (other := first.setdefault(written(label), label)) != label:
                    raise ValueError(
                        f"{form} would write the labels {other!r} and {label!r} alike:"
                        " use the format jsonl, which keeps them apart"
                    )

    def column(self, name: str) -> Column:
        if name in self.columns:
            return self.columns[name]
        if name in self.derived:
            return self.derived[name]()
        known = ", ".join([*self.columns, *self.derived])
        raise OptionError("column", f"must be one of {known}, not {name!r}")

    def with_columns(self, names: Iterable[str]) -> "Table":
        more = {name: self.column(name) for name in ([names] if isinstance(names, str) else names)}
        return self._replace(columns={**self.columns, **more})

    def heading(self, name: str) -> str:
        return self.headings.get(name, name.replace("_", " "))

    def chunks(self) -> Iterator[tuple[int, int]]:
        return pairwise([*range(0, self.size, CHUNK), self.size])

    def values(self, column: Column) -> Iterator[Any]:
        return chain.from_iterable(column.values(*chunk) for chunk in self.chunks())

    def rows(self, start: int, stop: int) -> Iterable[Any]:
        fields = [self.columns[name].values(start, stop) for name in self.row_type._fields]
        return make_rows(self.row_type, fields)


# A pickle holds a table as plain values, so that it names no private class.
_TAGS: dict[type, str] = {
    Figures: "figures",
    Itemsets: "itemsets",
    Groups: "groups",
    Nested: "nested",
    Clock: "clock",
    LocalTime: "local time",
    Shift: "shift",
    Table: "table",
}
_TYPES = {tag: kind for kind, tag in _TAGS.items()}


def to_plain(value: Any) -> Any:
    """Lists and arrays, which hold the labels and the numbers, are left as they are."""
    if isinstance(value, Table):
        derived: Any = {name: make() for name, make in value.derived.items()}
        value = value._replace(derived=derived)
    if isinstance(value, Itemsets | Groups):
        value = value._replace(labels=list(value.labels))
    if isinstance(value, dict):
        return {name: to_plain(part) for name, part in value.items()}
    if isinstance(value, tuple):
        return (_TAGS.get(type(value)), *map(to_plain, value))
    return value


def from_plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: from_plain(part) for name, part in value.items()}
    if not isinstance(value, tuple):
        return value
    tag, parts = value[0], tuple(map(from_plain, value[1:]))
    made = _TYPES[tag](*parts) if tag else parts
    if isinstance(made, Table):
        columns: Any = made.derived
        return made._replace(derived={name: partial(columns.get, name) for name in columns})
    return made


class JoinedTable:
    """A joined table keeps only the rows of the tables it is given, as there may be a million."""

    def __init__(self, items: Sequence[Hashable], places: Mapping[Hashable, int]) -> None:
        """Every itemset's labels are among the `items`, at these `places`."""
        self._items, self._places = items, places
        self.table: Table | None = None

    def _emptied(self, table: Table) -> Table:
        def empty(column: Column) -> Column:
            if isinstance(column, Nested):
                return column._replace(bounds=array("q", [0]), inner=self._emptied(column.inner))
            if isinstance(column, Itemsets):
                return Itemsets(array("q", [0]), array("I"), self._items)
            return picked(column, [])

        columns = {name: empty(column) for name, column in table.columns.items()}
        derived = {name: empty(make()) for name, make in table.derived.items()}
        makers = {name: partial(derived.__getitem__, name) for name in derived}
        return table._replace(size=0, columns=columns, derived=makers)

    def _extended(self, table: Table, more: Table) -> Table:
        columns = dict(table.columns)
        for name in {*table.columns, *table.derived}:
            match table.column(name), more.column(name):
                case Figures(_, numbers) | Groups(numbers), Figures(_, added) | Groups(added):
                    numbers.extend(added)
                case Nested(bounds, inner, template), Nested(ends, added_rows):
                    bounds.extend(map(bounds[-1].__add__, ends[1:]))
                    columns[name] = Nested(bounds, self._extended(inner, added_rows), template)
                case Itemsets(bounds, items), Itemsets(ends, added, labels):
                    rescale(ends := ends[1:], shift=bounds[-1])
                    bounds.extend(ends)
                    same = labels is self._items
                    items.extend(added if same else (self._places[labels[at]] for at in added))
        return table._replace(size=table.size + more.size, columns=columns)

    def append(self, more: Table) -> Table:
        self.table = self._extended(self.table or self._emptied(more), more)
        return self.table
