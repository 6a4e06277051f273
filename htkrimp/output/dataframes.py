"""A result for notebooks: as DataFrames, and as HTML."""

from html import escape
from typing import Any

from ..util.extras import need
from .cells import FOR_PEOPLE
from .columns import Column, Figures, Table
from .display import printable


def _series(pandas: Any, table: Table, column: Column) -> Any:
    if not isinstance(column, Figures):
        return pandas.Series(list(table.values(column)), dtype=object)
    kind, numbers, clock = column
    series = pandas.Series(need("numpy", "a DataFrame").array(numbers))
    if column.are_integers or kind in ("share", "ratio"):
        return series
    if kind == "gap":
        return series.astype("timedelta64[us]") if clock.dated else series / clock.scale
    return pandas.Series(list(table.values(column)))


def to_pandas(table: Table) -> Any:
    pandas = need("pandas", "a DataFrame")
    return pandas.DataFrame({name: _series(pandas, table, c) for name, c in table.columns.items()})


def to_html(table: Table, shown: int, notes: list[str]) -> str:
    table = table.for_people()
    columns = table.columns.values()
    styles = ["" if isinstance(each, Figures) else ' style="text-align: left"' for each in columns]

    def line(tag: str, cells: Any) -> str:
        pairs = zip(styles, map(escape, map(str, cells)), strict=True)
        return f"<tr>{''.join(f'<{tag}{style}>{cell}</{tag}>' for style, cell in pairs)}</tr>"

    rows = zip(*(FOR_PEOPLE.cells(column)(0, shown) for column in columns), strict=True)
    return "\n".join(
        [
            # The classes keep a notebook's MathJax from reading $...$ in a label as a formula.
            '<div class="tex2jax_ignore mathjax_ignore"><table>',
            f"<thead>{line('th', map(table.heading, table.columns))}</thead><tbody>",
            *(line("td", row) for row in rows),
            "</tbody></table>",
            *(f"<p>{escape(printable(note))}</p>" for note in notes),
            "</div>",
        ]
    )
