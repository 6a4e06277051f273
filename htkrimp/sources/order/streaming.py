"""Reads files with times as batches, merges several by time, and passes batches through a hold."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise
from math import inf
from operator import attrgetter, itemgetter
from time import sleep

from ...core.binding import Budget
from ...core.ordering import Hold, Moved
from ...core.scanner import FIELD, GROUP, TableBlock, TableReader
from ...core.times import NEVER
from ...model.clock import Clock, too_late
from ...model.parameters import Amount
from ...model.settings import clock_to_hold, held_ticks
from ..base import Request, Source, Text
from ..batch import Batch, Row
from ..dates import is_date
from ..io.blocks import Blocks, skipping
from ..io.live import POLL, Live
from ..io.opening import Input
from ..time_reader import SAMPLE, Timeline, TimeReader, is_plain

MOST_WAITING = 32 << 20  # So many bytes may be read ahead to tell the day from the month.


def _cells(block: TableBlock) -> list[str]:
    return block.times.decode(errors="replace").split("\n", SAMPLE)[:-1]


class TimedFile:
    """`tables` are the parts of the file `given`, each with its input. It opens with the first."""

    def __init__(
        self,
        given: object,
        tables: Iterable[tuple[Input, Text]],
        source: Source,
        timeline: Timeline,
        budget: Budget,
        block_size: int,
        joins_rows: bool,
    ) -> None:
        self._given, self._source, self._timeline = given, source, timeline
        self._budget, self._block_size, self._joins_rows = budget, block_size, joins_rows
        self._reading: tuple[Input, Blocks] | None = None
        self.batches = chain.from_iterable(self._read(*each) for each in tables)

    def waits(self) -> bool:
        """Tells whether the next batch may have to wait for a writer."""
        if self._reading:
            return all(each.waits() for each in self._reading)
        return isinstance(self._given, Live) and not self._given.has_opened()

    def _blocks(self, input: Input, table: Text) -> Iterator[TableBlock]:
        source = self._source
        roles = bytearray(table.dialect.roles)
        columns = [column for column, role in enumerate(roles) if role & FIELD]
        for field in table.roles["group"]:
            roles[columns[field]] |= GROUP
        dialect = table.dialect._replace(roles=bytes(roles), keep_blank=False)
        blocks = Blocks(table, self._block_size, source.hooks.skips_any_line)
        self._reading = input, blocks
        times = [columns[field] for field in table.roles["time"]]
        with TableReader(self._budget, dialect, times, self._joins_rows) as reader:
            yield from blocks.read_by(reader, source)

    def _shows_times(self, block: TableBlock) -> bool:
        """A live log may have only a banner so far, which must not settle the spelling."""
        source = self._source
        if source.hooks.skips_any_line and not source.finished and not source.options.time_format:
            cells = _cells(block)
            if not any(is_plain(it) or is_date(it) or is_date(f"{it} 2000") for it in cells):
                source.count(len(block.places), "bad row")
                return False
        return bool(block.places)

    def _read(self, input: Input, table: Text) -> Iterator[Batch]:
        source, options, blocks = self._source, self._source.options, self._blocks(input, table)
        for first in blocks:
            if self._shows_times(first):
                break
            yield Batch(b"")
        else:
            return
        column = " ".join(table.fields[field] for field in table.roles["time"])
        reader = TimeReader(_cells(first), options.time_format, self._timeline, input.name, column)
        self._timeline.clock = self._timeline.clock or reader.clock
        ahead = 0 if input.live else min(MOST_WAITING, self._budget.limit // 8)
        cells = ((block, block.times) for block in chain([first], blocks))
        for block, times, clock in reader.read(cells, ahead // self._block_size):
            ticks, offsets, unread = reader.to_instants(times)
            batch = Batch(block.text, ticks, offsets, block.places, clock)
            reader.tell_assumptions(source)
            if unread and not options.skip_bad_rows:
                row = min(unread)
                yield Batch.of(islice(batch.rows(), row), clock)
                cause = f"{reader.flaw(unread[row])}: {skipping()}"
                raise source.places.error(block.places[row], cause)
            if unread:
                source.reject(len(unread))
                batch = Batch.of((row for row in batch.rows() if row[0] != NEVER), clock)
            yield batch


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


def in_time_order(
    batches: Iterator[Batch], source: Source, request: Request, delay: Amount | None = None
) -> Iterator[Batch]:
    """Does what `reorder`, or else `delay`, `allow_late` and `skip_bad_rows` ask for."""
    if not (first := next((batch for batch in batches if batch.times), None)):
        return
    options, clock = source.options, clock_to_hold(first.clock, first.times[0])
    delay, budget = options.reorder or delay, Budget(request.resources.memory_limit)
    with Hold(budget, held_ticks(delay, clock, "reorder"), options.late) as hold:

        def ready(batch: Batch) -> Iterator[Batch]:
            rows = batch.timed_rows()
            yield Batch(*hold.sort(rows), clock=clock)
            for ticks in batch.times[rows.taken :][:1]:
                cause = too_late(clock.time(ticks), clock.time(hold.state.clock), delay, True)
                raise source.error(cause, batch, rows.taken)

        if options.allow_late and request.clock and request.newest and not request.settings.reorder:
            # The stream's own newest time counts too, as it cannot take an earlier one.
            hold.put(clock.rescaled(request.newest[0], request.clock), request.newest[1])
            hold.flush()
            hold.pop()
        try:
            for batch in chain([first], batches):
                yield from ready(source.on_clock(batch, clock))
        except ValueError:  # The rows before a bad one are fed, as they are without a hold.
            hold.flush()
            yield from ready(Batch(b""))
            raise
        hold.flush()
        yield from ready(Batch(b""))
        source.count_moved(hold, Moved())
