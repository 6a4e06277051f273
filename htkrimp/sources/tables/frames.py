"""Turns pandas, Polars, Arrow and DuckDB tables into chunks that duckdb takes without a guess.

None of those libraries is imported before the user's table shows that it is in use."""

import sys
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from ...core.scanner import JOINT
from .database import literal
from .typed import Excerpt

Choose = Callable[[Sequence[str]], list[int]]
"""Such a function takes the names of all columns, and returns the places of those needed."""

_LISTS = (list, tuple, set, frozenset)
_CHUNK_ROWS = 1 << 18


def library_of(frame: object) -> str:
    homes = [kind.__module__.partition(".")[0].lstrip("_") for kind in type(frame).__mro__]
    return next((it for it in ("pandas", "polars", "duckdb", "pyarrow") if it in homes), "")


def _is_list(cell: object) -> bool:
    return isinstance(cell, _LISTS) or bool(getattr(cell, "ndim", 0))


def as_list(cell: Any) -> Any:
    if not _is_list(cell):
        return [cell]
    return cell if isinstance(cell, _LISTS) else cell.tolist()


def _plain(value: Any) -> Any:
    """Returns None for a missing value, an int for a whole number, and else text."""
    if type(value) is str or type(value) is int:
        return value
    if sys.modules["pandas"].isna(value):  # An import for each cell would take longer.
        return None
    number = hasattr(value, "__index__") or (hasattr(value, "is_integer") and value.is_integer())
    if number and type(value) is not bool:
        return int(value)
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def _texts(values: list[Any]) -> tuple[list[str], str]:
    """Returns the values as text, empty where missing, and the duckdb type that holds them all."""
    if not (types := set(map(type, values))) <= {str, int}:
        if any(isinstance(value, dict) or _is_list(value) for value in values):
            return [""] * len(values), "STRUCT(nested VARCHAR)"
        types = set(map(type, values := list(map(_plain, values))))
    if types == {str}:
        return values, "VARCHAR"
    whole = str not in types and max(map(abs, filter(None, values)), default=0) < 9e18
    return ["" if it is None else str(it) for it in values], "BIGINT" if whole else "VARCHAR"


def _objects(column: Any) -> tuple[Any, str]:
    """Returns a column of objects as text, and SQL for its own type, with {} for the column.

    duckdb would go by a sample of the cells, and cast the rest."""
    import pandas

    kind, text = pandas.api.types.infer_dtype(column), "CAST({} AS VARCHAR)"
    if kind in ("string", "empty"):
        return column, text
    if kind == "boolean":
        return column.astype("boolean"), "{}"
    cells = column.tolist()
    if kind.startswith("mixed") and any(map(_is_list, cells)):
        lists = list(map(as_list, cells))
        items, type = _texts(list(chain.from_iterable(lists)))
        rest = iter([it.replace(JOINT, " ") for it in items] if JOINT in "".join(items) else items)
        texts = [JOINT.join(islice(rest, len(each))) for each in lists]
        sql = f"CAST([x FOR x IN string_split({text}, {literal(JOINT)}) IF x <> ''] AS {type}[])"
    else:
        texts, type = _texts(cells)
        sql = f"CAST(nullif({text}, '') AS {type})"
    return pandas.Series(texts, dtype=object), sql


def _pandas_column(column: Any) -> tuple[Any, str]:
    dtype = column.dtype
    if hasattr(dtype, "fill_value"):
        return _pandas_column(column.sparse.to_dense())
    if dtype.name.startswith("period"):
        return column.dt.to_timestamp(), "{}"
    if dtype.name == "float16":
        return column.astype(float), "{}"
    if dtype.name.startswith(("object", "category", "interval", "complex")):
        return _objects(column.astype(object))
    return column, "{}"


def _pandas_chunk(frame: Any, choose: Choose) -> tuple[Any, Excerpt]:
    import pandas

    names = list(map(str, frame.columns))
    zones = [getattr(getattr(it, "pyarrow_dtype", it), "tz", None) for it in frame.dtypes]
    arrays, part = {}, Excerpt(names, {}, zones)
    for place in choose(names):
        column, sql = _pandas_column(frame.iloc[:, place])
        # The copy is contiguous: duckdb 1 misreads a slice with a step.
        arrays[f"c{place}"] = column.reset_index(drop=True).copy()
        part.columns[place] = sql.format(f"c{place}")
    return pandas.DataFrame(arrays, copy=False), part


def _excerpt(names: Sequence[str], places: list[int], zones: Sequence[str | None]) -> Excerpt:
    """Describes a table that holds just those places, in that order."""
    return Excerpt(names, {place: f"#{index}" for index, place in enumerate(places, 1)}, zones)


def _polars_chunks(frame: Any, choose: Choose) -> Iterator[tuple[Any, Excerpt]]:
    import polars

    schema = frame.collect_schema()
    places = choose(names := schema.names())
    part = _excerpt(names, places, [getattr(it, "time_zone", None) for it in schema.dtypes()])
    # duckdb refuses the way in which Polars passes on a column that has only nulls.
    frame = frame.select(polars.nth(places)).cast({polars.Null: polars.String})
    if hasattr(frame, "collect_batches"):
        frames = frame.collect_batches(chunk_size=_CHUNK_ROWS)
    else:
        frames = [frame.collect() if isinstance(frame, polars.LazyFrame) else frame]
    for each in frames:
        yield each.__arrow_c_stream__(None), part  # For the frame itself, duckdb needs pyarrow.


def chunks(frame: Any, choose: Choose) -> Iterator[tuple[Any, Excerpt]]:
    """Yields chunks, each of which is to be registered with duckdb and read once."""
    match library_of(frame):
        case "pandas":
            yield _pandas_chunk(frame, choose)
        case "polars":
            yield from _polars_chunks(frame, choose)
        case "duckdb":  # Its zone is the machine's, and so not the table's own.
            places = choose(names := frame.columns)
            chosen = frame.project(", ".join(f"#{place + 1} AS c{place}" for place in places))
            yield chosen.__arrow_c_stream__(), _excerpt(names, places, [None] * len(names))
        case "pyarrow":
            places = choose(names := frame.schema.names)
            part = _excerpt(names, places, [getattr(it, "tz", None) for it in frame.schema.types])
            if hasattr(frame, "scanner"):  # It is a data set.
                yield frame.scanner(columns=[names[place] for place in places]), part
            else:
                for chunk in [frame] if hasattr(frame, "select") else frame:
                    yield chunk.select(places), part
        case _:
            raise TypeError(
                f"a {type(frame).__name__} is not a table that can be read:"
                " pass one of pandas, Polars, Arrow or DuckDB"
            )
