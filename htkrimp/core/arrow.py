"""Reads whole columns from an Arrow stream, without pyarrow or an object for each cell."""

import ctypes

from .binding import Pointer, ffi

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
    """Returns each column's values, joined. A width is in bytes, or 0 for text. No cell is null."""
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
