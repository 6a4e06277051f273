"""Where transactions come from."""

import os
from collections.abc import Generator, Iterable
from typing import Any

from ..core.scanner import Dialect
from ..settings import Meaning, Resources
from .base import Rows, Source, Text

__all__ = ["Source", "as_source", "read"]


class _Iterated(Source):
    def __init__(self, rows: Iterable[Any], timed: bool) -> None:
        self._rows = Rows(rows, timed)

    def parts(self, meaning: Meaning, resources: Resources) -> Generator[Text | Rows, None, None]:
        yield self._rows


class _Files(Source):
    def __init__(self, paths: list[str], keep_blank: bool) -> None:
        self._paths = paths
        self._dialect = Dialect(keep_blank)

    def parts(self, meaning: Meaning, resources: Resources) -> Generator[Text | Rows, None, None]:
        self.size = sum(map(os.path.getsize, self._paths))
        for path in self._paths:
            with open(path, "rb", buffering=0) as file:
                yield Text(path, file, self._dialect)


def read(paths: Any, *, keep_blank: bool = False) -> Source:
    """Whitespace-separated files, a transaction a line, as one stream."""
    several = [paths] if isinstance(paths, str | os.PathLike) else paths
    return _Files([os.fspath(path) for path in several], keep_blank)


def as_source(source: Any, timed: bool = False) -> Source:
    if isinstance(source, Source):
        return source
    if isinstance(source, str | os.PathLike):
        return read(source)
    if not isinstance(source, Iterable):
        raise TypeError(f"source must be transactions, a path or a file, not {source!r}")
    return _Iterated(source, timed)
