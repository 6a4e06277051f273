"""Makes an Arrow table of a result's own arrays, with no Python object for a row."""

from array import array
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from ..util.extras import need
from .columns import Column, Figures, Groups, Itemsets, Table

pa = need("pyarrow", "an Arrow table or a Parquet file")


def _wrapped(kind: Any, numbers: "array[Any]") -> Any:
    return pa.Array.from_buffers(kind, len(numbers), [None, pa.py_buffer(numbers)])


def _text(label: Any) -> bytes:
    return str(label).encode("utf-8", "backslashreplace")


def _labels(labels: Sequence[Any]) -> Any:
    """Gives integers if all labels are, and else text. `pa.array` would import pandas."""
    if labels and all(type(label) is int and abs(label) < 2**63 for label in labels):
        return _wrapped(pa.int64(), array("q", labels))
    texts = list(map(_text, labels))
    buffers = array("q", accumulate(map(len, texts), initial=0)), b"".join(texts)
    return pa.Array.from_buffers(pa.large_string(), len(texts), [None, *map(pa.py_buffer, buffers)])


def _figures(column: Figures, for_file: bool) -> Any:
    kind, numbers, clock = column
    if kind in ("share", "ratio"):
        return _wrapped(pa.float64(), numbers)
    if column.are_integers:
        return _wrapped(pa.int64(), numbers)
    if kind == "flag":
        return _wrapped(pa.int64(), numbers).cast(pa.bool_())
    stamp = pa.timestamp("us", "UTC" if clock.kind == "aware" else None)
    if kind == "time" and (clock.local or clock.zone):
        return pa.array(column.values(0, len(numbers)), stamp if clock.dated else None)
    if kind == "time" and clock.dated:
        return _wrapped(stamp, numbers)
    if clock.dated and not for_file:  # Parquet has no durations.
        return _wrapped(pa.duration("us"), numbers)
    unit = 10**6 if clock.dated else clock.scale
    return _wrapped(pa.float64(), array("d", map(unit.__rtruediv__, numbers)))


def _array(column: Column, for_file: bool) -> Any:
    if isinstance(column, Figures):
        return _figures(column, for_file)
    if isinstance(column, Groups):
        return _labels(column.labels).take(_wrapped(pa.uint32(), column.places))
    if isinstance(column, Itemsets):
        labels, places = _labels(column.labels), _wrapped(pa.int32(), column.items)
        # pyarrow cannot read lists of dictionaries back from a large file.
        if for_file or labels.type == pa.int64():
            flat = labels.take(places)
        else:
            flat = pa.DictionaryArray.from_arrays(places, labels, safe=False)
    else:
        inner = column.inner.columns
        flat = pa.StructArray.from_arrays([_array(c, for_file) for c in inner.values()], [*inner])
    return pa.LargeListArray.from_arrays(_wrapped(pa.int64(), column.bounds), flat)


def to_arrow(table: Table, for_file: bool = False) -> Any:
    table.check_apart(_text, "Parquet" if for_file else "Arrow")
    arrays = [_array(column, for_file) for column in table.columns.values()]
    return pa.Table.from_arrays(arrays, list(table.columns))
