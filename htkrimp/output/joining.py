"""Joins tables with the same columns, one below the other."""

from array import array
from collections.abc import Hashable, Mapping, Sequence
from functools import partial

from ..core.times import rescale
from .columns import Column, Figures, Groups, Itemsets, Nested, Table, picked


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
