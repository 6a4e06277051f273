"""Whole columns are converted here with no loop in Python: from Arrow, and to a result's rows."""

import ctypes
from array import array
from collections.abc import Iterable, Sequence
from typing import Any

from .binding import Pointer, ffi, native

_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def _content(column: Pointer, width: int) -> bytes:
    start, end = column.offset, column.offset + column.length
    if width:
        return bytes(ffi.buffer(column.buffers[1], end * width)[start * width :])
    bounds = ffi.cast("int32_t *", column.buffers[1])
    return bytes(ffi.buffer(column.buffers[2], bounds[end])[bounds[start] :])


def column_bytes(capsule: object, widths: list[int]) -> list[bytes]:
    """Each column's values end to end, given their widths in bytes, or 0 for text. None is null."""
    stream = ffi.cast("htk_arrow_stream *", _capsule_pointer(capsule, b"arrow_array_stream"))
    chunk = ffi.new("htk_arrow_array *")
    columns: list[list[bytes]] = [[] for _ in widths]
    while not stream.get_next(stream, chunk):
        if not chunk.release:
            return list(map(b"".join, columns))
        try:
            for place, width in enumerate(widths if chunk.length else ()):
                columns[place].append(_content(chunk.children[place], width))
        finally:
            chunk.release(chunk)
    raise RuntimeError(ffi.string(stream.get_last_error(stream)).decode(errors="replace"))


def _listed(values: Iterable[Any]) -> list[Any]:
    if isinstance(values, array):
        return values.tolist()
    return values if isinstance(values, list) else list(values)


def make_tuples(ends: "array[int]", items: "array[int]", labels: Sequence[Any]) -> Iterable[Any]:
    """Tuple i has the labels at items[ends[i]:ends[i + 1]]. Ends are int64, and items uint32."""
    tuples: list[Any] = native.make_tuples(ends, items, _listed(labels))
    return tuples


def make_rows(row_type: type, fields: Sequence[Iterable[Any]]) -> Iterable[Any]:
    """Makes named tuples, given the values of each field."""
    assert not row_type.__dictoffset__  # They are made as plain tuples, then given their type.
    rows: list[Any] = native.make_rows(row_type, tuple(map(_listed, fields)))
    return rows
