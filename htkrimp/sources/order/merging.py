"""Merges several files' rows by time. Each file's own order is kept."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise
from math import inf
from operator import attrgetter, itemgetter
from time import sleep

from ...model.clock import Clock
from ..batch import Batch, Row
from ..io.live import POLL
from .streaming import TimedFile


class MergedFile:
    """A file's rows wait here for their turn. It is not read before `start`, its earliest time."""

    def __init__(self, file: TimedFile, start: float) -> None:
        self.file = file
        self.reached = start
        """No row that is still to come has its turn before this."""
        self.rows: list[Row] = []
        self._turns: list[float] = []  # The last row has none yet, as the next one decides it.

    def put(self, batch: Batch) -> None:
        """A row that is ahead of the next goes when that one does, so that it holds up nothing."""
        self.rows += batch.rows()
        reached = self.reached
        for time, following in pairwise(row[0] for row in self.rows[len(self._turns) :]):
            if time > reached:
                reached = following if reached <= following < time else time
            self._turns.append(reached)
        self.reached = reached

    def take(self, limit: float, complete: bool) -> Iterator[tuple[float, Row]]:
        """Takes the rows whose turn is before the limit. If `complete`, no more will come soon."""
        count = bisect_left(self._turns, limit)
        turns, self._turns = self._turns[:count], self._turns[count:]
        if complete and self.rows[count:] and not self._turns:
            last = max(self.rows[count][0], self.reached)
            if last < limit:
                turns.append(last)
        rows, self.rows = self.rows[: len(turns)], self.rows[len(turns) :]
        return zip(turns, rows, strict=True)


def _in_turn(turns: list[tuple[float, Row]], clock: Clock) -> Batch:
    return Batch.of(map(itemgetter(1), sorted(turns, key=itemgetter(0))), clock)


def merged(files: list[MergedFile]) -> Iterator[Batch]:
    """A live file that has nothing holds up no other."""
    unended, clock = list(files), None
    while unended:
        if not (ready := [each for each in unended if not each.file.waits()]):
            sleep(POLL)
            continue
        behind = min(ready, key=attrgetter("reached"))
        ready.remove(behind)
        limit = min((other.reached for other in ready), default=inf)
        if (batch := next(behind.file.batches, None)) is None:
            unended.remove(behind)
        elif batch.times:
            clock = clock or batch.clock
            others_wait = any(other.rows for other in files if other is not behind)
            # A batch on another clock passes too, for the next step to refuse.
            if (max(batch.times) < limit and not others_wait) or batch.clock != clock:
                yield _in_turn([*behind.take(inf, complete=True)], clock)
                behind.reached = max(behind.reached, min(batch.times[-2:]))
                yield batch
                continue
            behind.put(batch)
        if batch is not None and not behind.file.waits():
            ready.append(behind)
            limit = min(limit, behind.reached)
        coming = set(ready)
        turns = [turn for it in files if it.rows for turn in it.take(limit, it not in coming)]
        yield _in_turn(turns, clock or Clock())
