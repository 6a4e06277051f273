"""A column as text, in a format's style. A label is escaped once, however many rows hold it."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from .columns import Column, Figures, Groups, Itemsets, Nested, cut
from .display import show_gap, show_label, show_share, show_time

Cells = Callable[[int, int], Iterable[Any]]
"""Gives the cells of the rows from one index to another. `%s` makes text of each."""


class Style(NamedTuple):
    label: Callable[[Any], str]
    separator: str  # of an itemset's labels
    figures: Mapping[str, Callable[[Any], Any]]  # by kind
    nested: Callable[[Nested], Cells]

    def cells(self, column: Column) -> Cells:
        if isinstance(column, Nested):
            return self.nested(column)
        if isinstance(column, Figures):
            if column.are_integers:
                return column.values
            show = self.figures[column.kind]
            return lambda start, stop: map(show, column.values(start, stop))
        texts: Itemsets | Groups = column._replace(labels=list(map(self.label, column.labels)))
        if isinstance(texts, Groups):
            return texts.values
        return lambda start, stop: map(self.separator.join, texts.values(start, stop))


def nested_cells(
    column: Nested, style: Style, show: Callable[[dict[str, Any]], str], separator: str
) -> Cells:
    """`show` makes text of an inner row's cells, by name."""
    inner = {name: style.cells(each) for name, each in column.inner.columns.items()}

    def cells(start: int, stop: int) -> Iterable[str]:
        ends = column.bounds[start : stop + 1]
        rows = zip(*(each(ends[0], ends[-1]) for each in inner.values()), strict=True)
        texts = [show(dict(zip(inner, row, strict=True))) for row in rows]
        return map(separator.join, cut(texts, ends))

    return cells


FOR_PEOPLE: Style = Style(
    show_label,
    ", ",
    {
        "gap": show_gap,
        "time": show_time,
        "flag": ("no", "yes").__getitem__,
        "share": show_share,
        "ratio": "{:.3f}".format,
    },
    lambda column: nested_cells(column, FOR_PEOPLE, column.template.format_map, "; "),
)
