"""Makes a source of transactions out of files, tables or rows. `read` takes all the options."""

import os
from collections.abc import Iterable
from itertools import chain, islice
from typing import Any, Unpack

from ..model.keywords import takes
from ..model.transactions import is_table
from .base import Objects, Parts, Request, Source
from .io.opening import is_file
from .options import READING, Options, ReadKeywords

__all__ = ["Source", "as_source", "read"]


def _peek(elements: Iterable[Any]) -> tuple[Any, Iterable[Any]]:
    """Returns the first element, or None, and an iterable that still has them all."""
    if isinstance(elements, list | tuple):
        return next(iter(elements), None), elements
    first = list(islice(rest := iter(elements), 1))
    return next(iter(first), None), chain(first, rest)


class _Iterated(Source):
    def __init__(self, rows: Iterable[Any], timed: bool) -> None:
        super().__init__()
        self._rows = Objects(rows, timed)

    def parts(self, request: Request) -> Parts:
        yield self._rows


def _is_matrix(source: Any) -> bool:
    """Tells whether it is a numpy or scipy matrix of numbers."""
    kind = getattr(getattr(source, "dtype", None), "kind", "O")
    return kind in "biuf" and getattr(source, "ndim", 0) == 2


@takes(READING)
def read(source: Any, *more: Any, **keywords: Unpack[ReadKeywords]) -> Source:
    """Describes files or a table for `mine` or `Miner.update`. Nothing is read until then.

    What is not given is worked out from the opening rows, and where those are ambiguous, an
    InputError names the option that settles it. A column is a name, or a number from 1.

    Args:
        source: A path, a folder, "-" for standard input, an open file, or several of these as one
            stream; or a pandas, Polars, Arrow or DuckDB table, or an iterable of its chunks. Files
            may be gzip, bzip2, xz or zstd.
    """
    options = Options(**READING.parse(keywords)).checked()
    if _is_matrix(source) and not more:
        from .matrix_source import MatrixSource

        return MatrixSource(source, options)
    several = isinstance(source, Iterable) and not (is_file(source) or is_table(source))
    given = source if several else [source]
    first, given = _peek([*given, *more] if more else given)
    if is_table(first):
        from .tables.frame_source import FrameSource

        return FrameSource(given, options)
    files = []
    for file in given:
        if not is_file(file):
            raise TypeError(
                f"read takes paths, open files or tables, not a {type(file).__name__}:"
                " pass transactions straight to mine or update"
            )
        files.append(file)
    if not files:
        raise ValueError("read was given no files")
    from .file_source import FileSource

    return FileSource(files, options)


def as_source(source: Any, timed: bool = False) -> Source:
    paths = type(source) is list and source and isinstance(source[0], os.PathLike)
    if paths or is_file(source) or is_table(source) or (_is_matrix(source) and not timed):
        source = read(source)
    if isinstance(source, Source):
        if timed:
            raise ValueError(
                "timed=True is for (time, items) pairs. For a file or a table,"
                " use read(..., time=COLUMN) or read(..., format='pami')"
            )
        return source
    if not isinstance(source, Iterable):
        raise TypeError(f"source must be transactions, a path or a file, not {source!r}")
    if hasattr(source, "to_pylist"):  # Arrow's own scalars would become the labels.
        source = source.to_pylist()
    first, rows = _peek(source)
    return as_source(read(rows), timed) if is_table(first) else _Iterated(rows, timed)
