"""A result for notebooks: as a DataFrame, and as HTML."""

from typing import Any

from ..util.extras import need
from .columns import Column, Figures, Table
from .exports import PEOPLE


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


def to_html(table: Table, notes: list[str]) -> str:
    from html import escape

    def tagged(tag: str, texts: Any) -> str:
        return "".join(f"<{tag}>{escape(str(text))}</{tag}>" for text in texts)

    rows = "".join(f"<tr>{tagged('td', row)}</tr>" for row in PEOPLE.rows(table))
    head = tagged("th", map(table.heading, table.columns))
    # The classes keep a notebook's MathJax from reading $...$ in a label as a formula.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><table><thead><tr>{head}</tr></thead>'
        f"<tbody>{rows}</tbody></table>{tagged('p', notes)}</div>"
    )
