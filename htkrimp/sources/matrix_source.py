"""Reads a numpy or scipy matrix, which has a column for each item, or else rows of labels."""

from itertools import pairwise, starmap
from typing import Any

import numpy

from ..model.errors import InputError, OptionError, advice
from .base import Objects, Parts, Request, Source
from .options import Options

CHUNK_CELLS = 1 << 20


class MatrixSource(Source):
    def __init__(self, matrix: Any, options: Options) -> None:
        super().__init__(options)
        for name, value in options._asdict().items():
            if value and (name != "format" or value not in ("onehot", "basket")):
                raise OptionError(name, f"{value!r} does not go with a matrix")
        self._matrix = matrix

    def _is_onehot(self, chunks: list[Any]) -> bool:
        if self.options.format:
            return self.options.format == "onehot"
        if all(((chunk == 0) | (chunk == 1) | (chunk != chunk)).all() for chunk in chunks):
            return True
        # A transaction names each of its items once, while counts repeat.
        if any((numpy.diff(numpy.sort(chunk)) == 0).any() for chunk in chunks):
            raise InputError(
                "this matrix repeats a number within a row, so it may hold counts: pass"
                f" read(matrix, {advice(format='onehot')}) if so, or {advice(format='basket')}"
                " if the numbers are items"
            )
        return False

    def parts(self, request: Request) -> Parts:
        self.restart()
        sparse = hasattr(self._matrix, "tocsr")
        matrix = self._matrix.tocsr() if sparse else numpy.asarray(numpy.ma.filled(self._matrix, 0))
        length = matrix.shape[0]
        step = CHUNK_CELLS * length // max(matrix.size, length, 1) + 1
        chunks = (matrix[start : start + step] for start in range(0, length, step))
        if not sparse and not self._is_onehot(chunks := list(chunks)):  # type: ignore[assignment]
            yield Objects(self._matrix)
            return
        self.tell("read as one-hot rows, whose items are the columns' numbers from 0")
        for chunk in chunks:
            rows, columns = (chunk > 0).nonzero()
            bounds = rows.searchsorted(numpy.arange(chunk.shape[0] + 1)).tolist()
            yield Objects(list(map(columns.tolist().__getitem__, starmap(slice, pairwise(bounds)))))
