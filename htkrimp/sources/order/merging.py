"""Several files' rows as one sequence, by time. Each file's own order is kept."""

from bisect import bisect_left
from collections.abc import Callable, Generator, Iterator
from itertools import pairwise, repeat
from math import inf
from operator import itemgetter
from time import sleep

from ...core.ordering import TimedRows
from ...model.clock import Clock
from ..io.live import POLL
from .listing import BlockRows, Place

Row = tuple[int, int, bytes, Place]  # a time, its offset, the text, and where it is


class Lane:
    """One file. It is not read before `start`, which none of its times is below."""

    def __init__(
        self, batches: Iterator[BlockRows], waits: Callable[[], bool], start: float = -inf
    ) -> None:
        self.batches = batches
        self.waits = waits
        self.reached = start
        """No row that is still to come has its turn before this."""
        self._rows: list[Row] = []
        self._turns: list[float] = []  # for all but the last row, whose turn the next one decides

    def __bool__(self) -> bool:
        return bool(self._rows)

    def put(self, batch: BlockRows) -> None:
        """A row that is ahead of the next goes when that one does, so that it holds up nothing."""
        rows = batch.rows
        times = [row[0] for row in self._rows[len(self._turns) :]] + rows.column("times")
        columns = rows.column("times"), rows.column("offsets"), rows.texts(), batch.places()
        self._rows += zip(*columns, strict=True)
        reached = self.reached
        for time, following in pairwise(times):
            if time > reached:
                reached = following if reached <= following < time else time
            self._turns.append(reached)
        self.reached = reached

    def take(self, limit: float, complete: bool) -> Iterator[tuple[float, Row]]:
        """The rows whose turn is before the limit. If it is `complete`, no more will come soon."""
        count = bisect_left(self._turns, limit)
        turns, self._turns = self._turns[:count], self._turns[count:]
        if complete and self._rows[count:] and not self._turns:
            last = max(self._rows[count][0], self.reached)
            turns += repeat(last, last < limit)
        rows, self._rows = self._rows[: len(turns)], self._rows[len(turns) :]
        return zip(turns, rows, strict=True)


def _batch_of(turns: list[tuple[float, Row]], clock: Clock) -> BlockRows:
    rows = map(itemgetter(1), sorted(turns, key=itemgetter(0)))
    times, offsets, texts, places = zip(*rows, strict=True) if turns else [()] * 4
    return BlockRows(TimedRows.of(times, offsets, texts), clock, lambda: list(places))


def merged(lanes: list[Lane]) -> Generator[BlockRows, None, None]:
    """A live file that has nothing holds up no other."""
    unended, clock = dict.fromkeys(lanes), None
    while unended:
        if not (ready := [lane for lane in unended if not lane.waits()]):
            sleep(POLL)
            continue
        lane = min(ready, key=lambda each: each.reached)
        ready.remove(lane)
        limit = min((other.reached for other in ready), default=inf)
        if batch := next(lane.batches, None):
            lane.waits = batch.next_waits
        else:
            del unended[lane]
        if batch and (times := batch.rows.column("times")):
            clock = clock or batch.clock
            alone = max(times) < limit and not any(other for other in lanes if other is not lane)
            if alone or batch.clock != clock:  # which the next step refuses
                yield _batch_of([*lane.take(inf, complete=True)], clock)
                lane.reached = max(lane.reached, min(times[-2:]))
                yield batch
                continue
            lane.put(batch)
        if lane in unended and not lane.waits():
            ready.append(lane)
            limit = min(limit, lane.reached)
        coming = set(ready)
        turns = [turn for each in lanes if each for turn in each.take(limit, each not in coming)]
        yield _batch_of(turns, clock or Clock())
