"""Tables in memory: pandas, Polars and Arrow. None of those is imported here."""

from collections.abc import Iterator
from itertools import pairwise, starmap
from operator import methodcaller
from typing import Any

from ...model.settings import Resources, Settings
from ..base import Objects, Parts, Source
from ..columns import Chosen, places_named
from ..detect.onehot import are_mostly_flags, check_all_flags
from ..options import Column, Options

NAME = "the table"
CHUNK_CELLS = 1 << 24
CHUNK_ROWS = 1 << 16


def _is_sparse(column: Any) -> bool:
    """With the cells that it leaves out false or missing."""
    fill = getattr(column.dtype, "fill_value", True)
    return bool(fill != fill or not fill)


def _is_flag(column: Any) -> bool:
    if column.dtype.kind == "b":
        return True
    if _is_sparse(column):
        values = column.array.sp_values
        return bool(((values == 0) | (values == 1) | (values != values)).all())
    first = column.head(9)  # which spares a pass over a column of text or lists
    if column.dtype.kind not in "iufO" or any(hasattr(cell, "__len__") for cell in first):
        return False
    return bool((column.isin([0, 1]) | column.isna()).all())


def _true_rows(column: Any, start: int, end: int) -> Any:
    """Counted from `start`."""
    if not _is_sparse(column):
        return column.iloc[start:end].to_numpy(dtype=bool, na_value=False).nonzero()[0]
    places = column.array.sp_index.to_int_index().indices
    first, last = places.searchsorted([start, end])
    return places[first:last][column.array.sp_values[first:last] == 1] - start


def _onehot_rows(labels: list[Any], columns: list[Any], length: int) -> Iterator[Objects]:
    """Column by column, so that a sparse frame costs only what it holds."""
    import numpy

    table = numpy.fromiter(labels, object, len(labels))
    step = (
        CHUNK_ROWS
        if all(map(_is_sparse, columns))
        else min(CHUNK_ROWS, max(CHUNK_CELLS // len(columns), 4096))
    )
    for start in range(0, length, step):
        end = min(start + step, length)
        found = [_true_rows(column, start, end) for column in columns]
        rows = numpy.concatenate(found).astype(numpy.uint16)  # which numpy sorts by counting
        order = rows.argsort(kind="stable")
        items = table.repeat(list(map(len, found)))[order].tolist()
        bounds = [0, *numpy.bincount(rows, minlength=end - start).cumsum().tolist()]
        yield Objects(list(map(items.__getitem__, starmap(slice, pairwise(bounds)))))


def _for_duckdb(frame: Any) -> Any:
    """With the kinds of pandas column that duckdb refuses, or takes for text, converted."""
    frame = frame.copy(deep=False)
    for place, (_, column) in enumerate(list(frame.items())):
        if hasattr(column.dtype, "fill_value"):
            frame.isetitem(place, column.sparse.to_dense())
        elif column.dtype.name.startswith("period"):
            frame.isetitem(place, column.dt.to_timestamp())
        elif column.dtype == object and len(first := column.head(1000).dropna()):
            if isinstance(first.iloc[0], set | frozenset):
                frame.isetitem(place, column.map(list, na_action="ignore"))
            elif getattr(first.iloc[0], "ndim", 0):
                frame.isetitem(place, column.map(methodcaller("tolist"), na_action="ignore"))
    return frame


class FrameSource(Source):
    def __init__(self, frame: Any, options: Options) -> None:
        super().__init__()
        options.check_typed()
        if hasattr(frame, "iloc"):  # pandas may label columns with numbers, and those come first

            def named(columns: tuple[Column, ...]) -> tuple[Column, ...]:
                return tuple(str(each) if each in frame.columns else each for each in columns)

            options = options._replace(
                transaction=named(options.transaction),
                item=named(options.item),
                time=named(options.time),
                skip_columns=named(options.skip_columns),
            )
        self._frame = frame
        self._options = options

    def _with_index(self, frame: Any) -> Any:
        """A level of the index that is asked for becomes a column."""
        names = list(map(str, frame.columns))
        absent = [column for column in self._options.columns if not places_named(column, names)]
        levels = [
            level
            for level in frame.index.names
            if level is not None and any(places_named(column, [str(level)]) for column in absent)
        ]
        return frame.reset_index(levels) if levels else frame

    def _onehot(self, frame: Any) -> Iterator[Objects] | None:
        """The rows of a one-hot pandas frame that needs no sorting, with its labels as they are."""
        options, names = self._options, list(map(str, frame.columns))
        if options.time or options.where or options.format not in (None, "onehot"):
            return None
        if options.item and not options.format:
            return None
        chosen = Chosen.find(options, names, len(names), NAME)
        places = chosen.item or chosen.others(len(names))
        columns = [column for _, column in frame.items()]
        flags = {place for place in places if _is_flag(columns[place])}
        if not places or not (options.format or are_mostly_flags(flags, places)):
            return None
        check_all_flags(names, flags, places, NAME)
        self.tell("read as one-hot rows")
        labels = frame.columns[places].tolist()
        return _onehot_rows(labels, [columns[place] for place in places], len(frame))

    def parts(self, settings: Settings, resources: Resources) -> Parts:
        self.restart()
        frame = self._frame
        if type(frame).__name__ == "LazyFrame":
            frame = frame.collect()
        if hasattr(frame, "iloc"):
            frame = self._with_index(frame)
            if (rows := self._onehot(frame)) is not None:
                yield from rows
                return
            frame = _for_duckdb(frame)
        from .grouping import open_grouping

        with open_grouping(self, self._options, settings, resources) as grouping:
            names = frame.columns if hasattr(frame, "dtypes") else frame.schema.names
            grouping.add_frame(frame, list(map(str, names)), NAME)
            yield from grouping.parts()
