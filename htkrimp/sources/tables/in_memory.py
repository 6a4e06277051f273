"""Takes a short cut past duckdb for a clean table in memory: its own library numbers the values,
and numpy groups the numbers. Whatever needs trimming, reading or naming is left to grouping.py."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import UTC, tzinfo
from importlib import import_module
from itertools import chain, pairwise, starmap
from typing import Any, NamedTuple

from ...core.scanner import LONGEST_LABEL
from ..base import Objects, Request, Source
from ..choosing import Chosen
from ..dates import LATEST
from ..detect.sample import LINES
from ..detect.shape import Preview, check_for_lists
from .frames import as_list, library_of
from .times import LONGEST_VISIT, zone_of
from .typed import may_have_flaws

MEMORY_PER_ROW = 64
ROWS_AT_ONCE = 512  # So few transactions are gone before the collector looks at them.
numpy: Any = import_module("numpy")

_Numbered = tuple[Any, Any]
"""This pairs each cell's place among the distinct values, or -1 if missing, with those values."""


class _Times(NamedTuple):
    ticks: Any
    dates: bool
    zone: tzinfo | None = None

    def objects(self, chosen: Any) -> list[Any]:
        times: list[Any] = (chosen.view("datetime64[us]") if self.dates else chosen).tolist()
        if zone := self.zone:
            return [time.replace(tzinfo=UTC).astimezone(zone) for time in times]
        return times


def _columns(frame: Any) -> tuple[Sequence[Any], Callable[[int], Any]] | None:
    """Returns the columns' names and a function that gets one, unless the table is lazy."""
    match library_of(frame):
        case "pandas":
            return frame.columns, lambda place: frame.iloc[:, place]
        case "polars" if hasattr(frame, "to_series"):
            return frame.columns, frame.to_series
        case "pyarrow" if hasattr(frame, "column"):
            return frame.schema.names, frame.column
    return None


def _numbered(column: Any) -> _Numbered | None:
    match library_of(column):
        case "pandas" if column.dtype.kind in "iuO":
            try:
                numbers, values = column.factorize()
            except (TypeError, NotImplementedError):  # The cells are lists.
                return None
            return numbers, numpy.asarray(values)
        case "polars" if re.match("U?Int|String|Cat|Enum", str(column.dtype)):
            values = column.drop_nulls().unique()
            numbers = column.replace_strict(values, numpy.arange(len(values)), default=-1)
            return numbers.to_numpy(), values.to_numpy()
        case "pyarrow" if re.match(r"u?int|(large_)?string$|dictionary", str(column.type)):
            coded = column if hasattr(column.type, "index_type") else column.dictionary_encode()
            coded = coded.combine_chunks() if hasattr(coded, "chunks") else coded
            if len(coded.dictionary.unique()) < len(coded.dictionary):  # Arrow allows repeats.
                return None
            numbers = coded.indices.cast("int64").fill_null(-1).to_numpy()
            return numbers, coded.dictionary.to_numpy(zero_copy_only=False)
    return None


def _are_plain_texts(values: Collection[Any]) -> bool:
    """Tells whether all are text that reading would leave as it is."""
    try:
        text = "\0".join(["", *values, ""])
    except TypeError:
        return False
    return (
        text.replace("\0", "").isprintable()
        and text.count("\0") == len(values) + 1
        and not (len(values) and any(padding in text for padding in ("\0\0", " \0", "\0 ")))
        and max(map(len, values), default=0) < LONGEST_LABEL // 4
    )


def _clean(column: Any) -> _Numbered | None:
    """Returns what `_numbered` does, if the values are integers or plain text."""
    if (found := _numbered(column)) is None:
        return None
    values = found[1]
    clean = values.max(initial=0) < 9e18 if values.dtype.kind in "iu" else _are_plain_texts(values)
    return found if clean else None


def _times(column: Any, numbers: bool) -> _Times | None:
    """Reads timestamps, or with `numbers` integers that can't be dates such as 20240301."""
    type = column.type if library_of(column) == "pyarrow" else column.dtype
    if not re.match("(?i)u?int|date|timestamp", str(type)):
        return None
    zone = getattr(type, "tz", None) or getattr(type, "time_zone", None)
    in_utc = zone and library_of(column) == "pandas"  # Otherwise each would become an object.
    values = numpy.asarray(column.dt.tz_convert(None) if in_utc else column)
    if values.dtype.kind == "i" and numbers and not 19000101 <= values.min() <= 21001231:
        times = _Times(values.astype("int64"), False)
    elif values.dtype.kind == "M":
        ticks = values.astype("datetime64[us]", copy=False).view("int64")
        times = _Times(ticks, True, zone and zone_of(zone))
    else:
        return None
    return times if -LATEST // 5 < times.ticks.min() <= times.ticks.max() < LATEST * 0.99 else None


def _least(groups: Any, values: Any, count: int) -> Any:
    least = numpy.full(count, numpy.iinfo("int64").max)
    numpy.minimum.at(least, groups, values)
    return least


def _chunks(labels: Any, items: Any, sizes: Any, times: _Times | None) -> Iterator[Any]:
    bounds = numpy.concatenate([[0], sizes.cumsum()])
    for start in range(0, len(sizes), ROWS_AT_ONCE):
        some = bounds[start : start + ROWS_AT_ONCE + 1]
        flat = labels.take(items[some[0] : some[-1]]).tolist()
        rows = map(flat.__getitem__, starmap(slice, pairwise((some - some[0]).tolist())))
        if times:
            yield zip(times.objects(times.ticks[start:][:ROWS_AT_ONCE]), rows, strict=True)
        else:
            yield rows


def _transactions(keys: _Numbered, found: _Numbered, times: _Times | None) -> Objects | None:
    (groups, ids), (items, labels) = keys, found
    starts = numpy.flatnonzero(numpy.concatenate([[True], groups[1:] != groups[:-1]]))
    runs = groups[starts]
    opening = _least(runs, starts, len(ids))
    order = opening.argsort()[: (opening < len(groups)).sum()]  # A category may be unused.
    if times:
        first = _least(groups, times.ticks, len(ids))
        if times.dates and (times.ticks - first[groups]).max() >= LONGEST_VISIT:
            return None
        order = order[first[order].argsort(kind="stable")]
        times = times._replace(ticks=first[order])

    filled = items >= 0  # A missing item is in no transaction.
    if not filled.all():
        groups, items = groups[filled], items[filled]
    if not numpy.array_equal(runs, order):
        ranks = numpy.empty(len(ids), "int64")
        ranks[order] = numpy.arange(len(order))
        items = numpy.sort(ranks[groups] << 32 | items) & 0xFFFFFFFF
    sizes = numpy.bincount(groups, minlength=len(ids))[order]
    chunks = _chunks(labels.astype(object), items, sizes, times)
    return Objects(chain.from_iterable(chunks), timed=times is not None)


def _listed(column: Any, times: _Times | None) -> Objects | None:
    """Takes each list in a pandas column as a transaction."""
    rows = column.tolist()
    if not (types := set(map(type, rows))) <= {list, numpy.ndarray}:
        return None
    rows = rows if types == {list} else list(map(as_list, rows))
    if (types := set(map(type, chain.from_iterable(rows)))) not in ({str}, {int}):
        return None
    labels = set(chain.from_iterable(rows))
    if not (_are_plain_texts(labels) if str in types else max(map(abs, labels)) < 9e18):
        return None
    if times is None:
        return Objects(rows)
    order = times.ticks.argsort(kind="stable")
    ordered = map(rows.__getitem__, order.tolist())
    return Objects(zip(times.objects(times.ticks[order]), ordered, strict=True), timed=True)


def _long(key: Any, item: Any, times: _Times | None, name: str) -> Objects | None:
    """Groups a table that has a row for each item."""
    if not (keys := _clean(key)) or keys[0].min() < 0 or not (items := _clean(item)):
        return None
    if keys[1].dtype.kind not in "iu" and may_have_flaws(keys[1]):
        return None
    first = [
        [str(values[at]) if at >= 0 else "" for at in cells[:LINES]]
        for cells, values in (keys, items)
    ]
    check_for_lists(Preview(name, ["", ""], list(zip(*first, strict=True))), 1, [0])
    return _transactions(keys, items, times)


def short_cut(frame: Any, name: str, source: Source, request: Request) -> Objects | None:
    """Reads at most one column each of ids, items and times. Returns None unless they are clean."""
    columns, settings, resources = _columns(frame), request.settings, request.resources
    if not columns or not 0 < len(frame) * MEMORY_PER_ROW < resources.memory_limit // 2:
        return None
    names, column = list(map(str, columns[0])), columns[1]
    chosen, times, rows = Chosen.find(source.options, names, len(names), name), None, None
    for time in chosen.time:
        numbers = not settings.in_seconds and "date" not in names[time].lower()
        if not (times := _times(column(time), numbers)):
            return None
        if settings.timezone and times.dates and not times.zone:  # Their order depends on it.
            return None
    items = chosen.item or chosen.others(len(names))
    if chosen.transaction and chosen.item:
        rows = _long(column(chosen.transaction[0]), column(items[0]), times, name)
    elif not chosen.transaction and library_of(frame) == "pandas":
        items = [place for place in items if column(place).dtype == object]
        rows = _listed(column(items[0]), times) if len(items) == 1 else None
    if rows:
        source.tell("read as table rows")
        if not chosen.item:
            source.tell(f"items from {names[items[0]]}")
        if chosen.time:
            source.tell(f"in order of {names[chosen.time[0]]}")
        if chosen.transaction:
            source.tell(f"grouped by {names[chosen.transaction[0]]}")
    return rows
