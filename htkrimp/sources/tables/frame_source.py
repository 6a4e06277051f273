"""Reads tables in memory, from pandas, Polars and Arrow. None of those is imported here."""

from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from itertools import chain, islice, pairwise, starmap
from typing import Any

from ..base import Objects, Parts, Request, Source
from ..choosing import Chosen, mentioned_in, places_named
from ..detect.sample import FEW_ROWS, LINES
from ..detect.shape import Preview, choose_shape
from ..options import COLUMN_OPTIONS, Options

NAME = "the table"
CHUNK_CELLS = 1 << 24
CHUNK_ROWS = 1 << 16


def _is_sparse(column: Any) -> bool:
    """Tells whether the column is sparse, and the cells that it leaves out are false or missing."""
    fill = getattr(column.dtype, "fill_value", True)
    return bool(fill != fill or not fill)


def _is_flag(column: Any, counts: bool) -> bool:
    """Tells whether the column holds only 0 and 1, or with `counts` only numbers."""
    if column.dtype.kind == "b":
        return True
    first = column.head(9)  # This spares a pass over a column of text or lists.
    if column.dtype.kind not in "iufO" or any(hasattr(cell, "__len__") for cell in first):
        return False
    values = column.array.sp_values if _is_sparse(column) else column.dropna().to_numpy()
    try:
        fitting = abs(values) >= 0 if counts else (values == 0) | (values == 1)
    except TypeError:
        return False
    return bool((fitting | (values != values)).all())


def _true_rows(column: Any, start: int, end: int) -> Any:
    """Returns the rows in this range whose flag is set, counted from `start`."""
    if not _is_sparse(column):
        part = column.iloc[start:end]
        kind = bool if column.dtype.kind == "b" else float
        return (part.to_numpy(dtype=kind, na_value=0) > 0).nonzero()[0]
    places = column.array.sp_index.to_int_index().indices
    first, last = places.searchsorted([start, end])
    return places[first:last][column.array.sp_values[first:last] > 0] - start


def _onehot_rows(labels: list[Any], columns: list[Any], length: int) -> Iterator[Objects]:
    """This goes column by column, so that a sparse frame costs only what it holds."""
    import numpy

    table = numpy.fromiter(labels, object, len(labels))
    sparse = all(map(_is_sparse, columns))
    step = CHUNK_ROWS if sparse else min(CHUNK_ROWS, max(CHUNK_CELLS // len(columns), 4096))
    for start in range(0, length, step):
        end = min(start + step, length)
        found = [_true_rows(column, start, end) for column in columns]
        rows = numpy.concatenate(found).astype(numpy.uint16)  # numpy sorts these by counting.
        order = rows.argsort(kind="stable")
        items = table.repeat(list(map(len, found)))[order].tolist()
        bounds = [0, *numpy.bincount(rows, minlength=end - start).cumsum().tolist()]
        yield Objects(list(map(items.__getitem__, starmap(slice, pairwise(bounds)))))


class FrameSource(Source):
    """Reads one table, or several that follow each other, such as chunks or batches."""

    def __init__(self, frames: Iterable[Any], options: Options) -> None:
        super().__init__(options)
        options.check_typed()
        self._frames = frames

    def _name_numbered_columns(self, frame: Any) -> None:
        """pandas may label columns with numbers, and those come before places."""
        for role in COLUMN_OPTIONS:
            named: Any = tuple(str(it) if it in frame else it for it in getattr(self.options, role))
            self.options = self.options._replace(**{role: named})

    def _with_index(self, frame: Any) -> Any:
        """A level of the index that is asked for becomes a column."""
        if not hasattr(frame, "iloc"):
            return frame
        names = list(map(str, frame.columns))
        absent = [column for column in self.options.columns if not places_named(column, names)]

        def is_asked_for(level: Any) -> bool:
            tested = level not in frame.columns and mentioned_in(self.options.where, [str(level)])
            return bool(tested) or any(places_named(column, [str(level)]) for column in absent)

        levels = [level for level in frame.index.names if level is not None and is_asked_for(level)]
        return frame.reset_index(levels) if levels else frame

    def _onehot(self, frame: Any) -> Iterator[Objects] | None:
        """Returns the rows of a one-hot pandas frame that needs no sorting, or else None."""
        if not hasattr(frame, "iloc"):
            return None
        options, names = self.options, list(map(str, frame.columns))
        if options.time or options.where or options.by or options.format not in (None, "onehot"):
            return None
        if options.fold or options.mask or (options.item and not options.format):
            return None
        chosen = Chosen.find(options, names, len(names), NAME)
        places = chosen.item or chosen.others(len(names))
        columns = [column for _, column in frame.items()]
        if not places or not all(_is_flag(columns[place], False) for place in places):
            if not options.format:
                return None
            counts = {place for place in places if _is_flag(columns[place], True)}
            first = frame.head(LINES).to_numpy(object, na_value="").astype(str).tolist()
            choose_shape(Preview(NAME, names, first), options, chosen, counts.intersection)
            held = frame.iloc[:, places]
            if len(held) > FEW_ROWS and (2 * held.iloc[-1] == held.sum()).all():
                self.count(1, "row", "of totals skipped")
                frame = frame.iloc[:-1]
        self.tell("read as one-hot rows")
        labels = frame.columns[places].tolist()
        return _onehot_rows(labels, [columns[place] for place in places], len(frame))

    def _short_cut(self, frame: Any, request: Request) -> Objects | None:
        """Returns the transactions of a clean table that only has to be grouped or sorted."""
        options = self.options
        plain = Options(
            transaction=options.transaction[:1], item=options.item[:1], time=options.time[:1]
        )
        # Options that only say what to do with flaws make no difference to a table without any.
        asked = options._replace(skip_bad_rows=False, allow_late=False, fill_ids=False)
        if asked != plain or self.hooks.ids is not None or not find_spec("numpy"):
            return None
        from .in_memory import short_cut

        return short_cut(frame, NAME, self, request)

    def parts(self, request: Request) -> Parts:
        self.restart()
        frames = iter(self._frames)
        opening = list(islice(frames, 2))
        if opening and hasattr(opening[0], "iloc"):
            self._name_numbered_columns(opening[0])
        opening = list(map(self._with_index, opening))
        if len(opening) == 1 and (chunks := self._onehot(opening[0])):
            yield from chunks
        elif len(opening) == 1 and (rows := self._short_cut(opening[0], request)):
            yield rows
        else:
            from .grouping import open_grouping

            with open_grouping(self, request) as grouping:
                grouping.inputs.add_frames(chain(opening, map(self._with_index, frames)), NAME)
                yield from grouping.parts()
