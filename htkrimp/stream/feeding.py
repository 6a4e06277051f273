"""From a source into a stream. No lock is held while user code makes the next transaction."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from itertools import islice
from time import perf_counter
from typing import Any

from ..core.scanner import Report
from ..model.clock import Clock, plain_time
from ..model.transactions import PLAIN_TYPES, copy_transaction, split_timed
from ..sources.base import Objects, Source
from ..util.progress import Progress
from .guard import Guard
from .scanning import scan
from .stream import BATCH_ITEMS, ROW_WEIGHT

FIRST_SLICE = 64


def _next_count(rows: int, items: int) -> int:
    """How many rows should make a batch, going by the last one."""
    return min(4 * rows, rows * BATCH_ITEMS // (items + rows * ROW_WEIGHT) + 1)


def add_slowly(guard: Guard, items: Any, time: Any, flush: bool) -> int:
    """Adds any transaction, and returns its size. A failure leaves the stream as it was."""
    row = copy_transaction(items)
    time = None if time is None else plain_time(time)
    with guard as stream:
        if flush:
            began = perf_counter()
            stream.flush()
            stream.seconds_reading += perf_counter() - began
        if time is None:
            stream.use_clock(Clock())
            stream.waiting.append(row)
        else:
            stream.add_timed(row, time)
    return len(row) + ROW_WEIGHT


class _Feed:
    def __init__(self, guard: Guard, progress: Progress, source: Source) -> None:
        self._guard = guard
        self._progress = progress
        self._source = source

    def _flush(self) -> int:
        with self._guard as stream:
            items = stream.flush()
            self._progress.reach(self._source.position or stream.store.state.transactions)
        return items

    def rows(self, rows: Iterable[Any]) -> None:
        guard, remaining, count = self._guard, iter(rows), 1
        for first in remaining:
            add_slowly(guard, first, None, flush=False)
            with guard as stream:
                waiting = stream.waiting
            # Miner.add has the same short cut: a call for each row would double the time.
            for items in islice(remaining, count):
                if type(items) is list:
                    row = tuple(items)
                    try:
                        hash(row)
                    except TypeError:
                        copy_transaction(row)  # which names the cause
                else:
                    row = copy_transaction(items)
                waiting.append(row)
            count = _next_count(count, self._flush())

    def sequence(self, rows: Sequence[Any]) -> None:
        """Rows that stay as they are need no copy, and can be checked a slice at a time."""
        start, count = 0, FIRST_SLICE
        while chunk := rows[start : start + count]:
            start, items = start + count, None
            if PLAIN_TYPES.issuperset(map(type, chunk)):
                with self._guard as stream:
                    items = stream.append_alike(chunk)
            if items is None:
                return self.rows(islice(rows, start - count, None))
            self._progress.reach(start)
            count = min(2 * count, count * BATCH_ITEMS // (items + count) + 1)

    def pairs(self, pairs: Iterable[Any]) -> None:
        guard, room = self._guard, BATCH_ITEMS
        for pair in pairs:
            time, items = split_timed(pair)
            row, time = copy_transaction(items), plain_time(time)
            with guard as stream:
                stream.add_timed(row, time)
            room -= len(row) + ROW_WEIGHT
            if room < 0:
                self._flush()
                room = BATCH_ITEMS

    def note(self, report: Report) -> None:
        self._source.note(report)
        self._progress.reach(self._source.position)


def feed(guard: Guard, source: Source) -> None:
    began = perf_counter()
    with guard as stream:
        stream.flush()
        settings, resources, seconds = stream.settings, stream.resources, stream.seconds_reading
    with closing(source.parts(settings, resources)) as parts:
        part = next(parts, None)  # by now a source knows its size
        unit = " rows" if isinstance(part, Objects) and not source.size else "B"
        with Progress(resources.progress, "reading", unit, source.size) as progress:
            feeder = _Feed(guard, progress, source)
            while part is not None:
                if not isinstance(part, Objects):
                    with guard as stream:
                        scan(stream, part, source.size, feeder.note)
                elif part.timed:
                    feeder.pairs(part.rows)
                elif type(part.rows) is list or type(part.rows) is tuple:
                    feeder.sequence(part.rows)
                else:
                    feeder.rows(part.rows)
                part = next(parts, None)
    with guard as stream:
        stream.flush()
        stream.seconds_reading = seconds + perf_counter() - began
