"""A result as a pandas DataFrame."""

from typing import Any

from ..util.extras import need
from .columns import Column, Figures, Table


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
