"""From a source into a stream. No lock is held while user code makes the next transaction."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from time import perf_counter
from typing import Any

from .clock import Clock, plain_time
from .core.scanner import Report
from .guard import Guard
from .progress import Progress
from .scanning import scan
from .sources.base import Rows, Source
from .stream import BATCH_ITEMS, ROW_WEIGHT
from .transactions import PLAIN_TYPES, copy_transaction, split_timed

FIRST_SLICE = 64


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
        else:
            ticks = stream.ticks_for(time)
            del stream.waiting_times[len(stream.waiting) :]  # left by an interrupt just below
            stream.waiting_times.append(ticks)
        stream.waiting.append(row)
    return len(row) + ROW_WEIGHT


class _Feed:
    def __init__(self, guard: Guard, progress: Progress, source: Source) -> None:
        self._guard = guard
        self._progress = progress
        self._source = source

    def _flush(self) -> None:
        with self._guard as stream:
            stream.flush()
            self._progress.reach(self._source.position or stream.store.state.transactions)

    def rows(self, rows: Iterable[Any]) -> None:
        guard, room = self._guard, BATCH_ITEMS
        for items in rows:
            # Miner.add has the same short cut: a call for each row would double the time.
            waiting = guard.untimed
            if waiting is not None and type(items) is list:
                row = tuple(items)
                try:
                    hash(row)
                except TypeError:
                    copy_transaction(row)
                waiting.append(row)
                room -= len(row) + ROW_WEIGHT
            elif waiting is not None:
                row = copy_transaction(items)
                waiting.append(row)
                room -= len(row) + ROW_WEIGHT
            else:
                room -= add_slowly(guard, items, None, flush=False)
            if room < 0:
                self._flush()
                room = BATCH_ITEMS

    def sequence(self, rows: Sequence[Any]) -> None:
        """Rows that stay as they are need no copy, and can be checked a slice at a time."""
        start, count = 0, FIRST_SLICE
        while chunk := rows[start : start + count]:
            start, size = start + count, None
            if PLAIN_TYPES.issuperset(map(type, chunk)):
                with self._guard as stream:
                    size = stream.append_alike(chunk)
                self._progress.reach(start)
            if size is None:
                self.rows(chunk)
            count = min(2 * count, count * BATCH_ITEMS // (size or BATCH_ITEMS // 2) + 1)

    def pairs(self, pairs: Iterable[Any]) -> None:
        room = BATCH_ITEMS
        for pair in pairs:
            time, items = split_timed(pair)
            room -= add_slowly(self._guard, items, plain_time(time), flush=False)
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
        meaning, resources, seconds = stream.meaning, stream.resources, stream.seconds_reading
    with closing(source.parts(meaning, resources)) as parts:
        part = next(parts, None)  # by now a source knows its size
        unit = " rows" if isinstance(part, Rows) and not source.size else "B"
        with Progress(resources.progress, "reading", unit, source.size) as progress:
            feeder = _Feed(guard, progress, source)
            while part is not None:
                if not isinstance(part, Rows):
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
