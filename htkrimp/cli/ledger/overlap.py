"""A run's files as a source for a state: without the rows that it has had, and with its tail.

The old tail is fed before the new rows, unless they are few. The last transactions become the new
tail, which is fed only once the state has been written without them.
"""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import TYPE_CHECKING, Any

from ...core.ordering import SKIPPED
from ...core.scanner import Report
from ...model.clock import Clock
from ...model.errors import InputError
from ...model.reordering import held_ticks
from ...sources.base import Hooks, Parts, Request, Text
from ...sources.batch import Batch, Batches
from ...sources.file_source import FileSource
from ...sources.options import Options
from ...sources.order.sorting import late_fate
from ...sources.places import PLACES
from ...stream.fed import TAIL, Fed, TailRow, moment, parts_of
from ...stream.stream import Stream
from . import Ledger
from .repeats import Repeats, record
from .tail import HalfRow, Tail

if TYPE_CHECKING:
    from ...sources.tables.kept import Kept


class Resumed(FileSource):
    """`write` is called when the stream has all but the new tail."""

    def __init__(
        self,
        files: list[Any],
        options: Options,
        years: list[int],
        stream: Stream,
        ledger: Ledger,
        write: Callable[[], None],
    ) -> None:
        hooks = Hooks(ledger.admit, years, loose_numbers=True)
        super().__init__(files, options, hooks._replace(screen=self._screen, settle=self._settle))
        assert stream.fed
        self._stream, self._ledger, self._write = stream, ledger, write
        self._fed: Fed = stream.fed
        self._tail = Tail(stream, self._fed)
        self.passed = 0
        """How many rows it has passed over."""
        self.earliest: int | None = None
        """The moment of the earliest row that it has read."""
        self._newest = self._newest_read = newest_moment(stream)
        self._new_orders: list[TailRow] | None = None  # None unless it is a table with ids
        self._half_rows: dict[str, HalfRow] = {}
        self._gave_rows: set[str] = set()  # the keys of the half-written lines that did
        self._last_block: Report | None = None

    def _half_lines(self) -> dict[int, str]:
        """The keys of those that have been read so far, by place."""
        lines = self._ledger.half_lines
        return {
            index * PLACES + lines[name].number: lines[name].key
            for index, name in enumerate(self.places.inputs if lines else ())
            if name in lines
        }

    def _is_appended(self, place: int) -> bool:
        return self.places.inputs[place // PLACES] in self._ledger.appended

    def _use_clock(self, clock: Clock) -> None:
        try:
            self._tail.use_clock(clock)
        except ValueError as error:
            raise InputError(str(error), self.places.name) from None

    def _cannot_tell(self) -> InputError:
        return InputError(
            "it has rows at the last time of those that an earlier htkrimp or a program fed the"
            " state, which cannot tell whether it has had them: feed only the rows after that"
            " time, or add --again if all are new",
            self.places.name,
        )

    # ---- Rows without ids ----

    def _noting_times(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        unknown = None if self._ledger.again else self._fed.unknown_until
        for batch in (batch for batch in batches if batch.text):
            self._use_clock(batch.clock)
            first = moment(min(batch.times), batch.clock)
            self.earliest = first if self.earliest is None else min(first, self.earliest)
            reaches = unknown is not None and first <= unknown
            doubtful = batch.times if reaches and not self._is_appended(batch.places[0]) else ()
            if any(moment(time, batch.clock) == unknown for time in doubtful):
                raise self._cannot_tell()
            yield batch

    def _note_half_rows(self, batch: Batch, lines: dict[int, str]) -> None:
        for row, (time, _, text, place) in enumerate(batch.rows() if lines else ()):
            if key := lines.get(place):
                half = self._half_rows[key] = HalfRow(moment(time, batch.clock), text)
                before = moment(batch.times[row - 1], batch.clock) if row else self._newest_read
                late = before is not None and half.moment < before
                if not (late and late_fate(self.options) == SKIPPED):
                    self._gave_rows.add(key)

    def _screen(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        if self._new_orders is not None:
            yield from batches
            return
        repeats = Repeats(self._fed, None if self._ledger.again else self._newest)
        batches = self._noting_times(batches)
        for batch in repeats.new_rows(batches, lambda it: self._is_appended(it.places[0])):
            if batch.text:
                lines = self._half_lines()
                found = lines.keys() & batch.places if lines else set()
                lines = {place: lines[place] for place in found}
                self._note_half_rows(batch, lines)
                if batch.clock.timed:
                    record(self._fed, batch, lines)
                self._newest_read = moment(batch.times[-1], batch.clock)
                yield batch
        self.passed += repeats.passed

    # ---- Tables with ids ----

    def _settle(self, kept: "Kept") -> None:
        from .hashing import HashedTable
        from .orders import Orders

        self._use_clock(kept.clock)
        self._new_orders, lines, again = [], self._half_lines(), self._ledger.again
        table, unknown = HashedTable(self._fed, kept, lines), self._fed.unknown_until
        if not (span := table.span()):
            return
        appended = self._ledger.appended.issuperset(self.places.inputs)
        if kept.clock.timed:
            self.earliest = span[0]
            if not (again or appended or unknown is None) and table.has_moment(unknown):
                raise self._cannot_tell()
            self.passed = 0 if again else table.pass_over(*span)
            table.record_rows()
        self._gave_rows.update(table.half_lines_with_rows())
        orders, newest = Orders(table), newest_moment(self._stream)
        if newest is not None and not again:
            delay = held_ticks(self._stream.settings.reorder, kept.clock, "reorder")
            orders.go_on(newest - moment(delay, kept.clock))
        orders.tabulate()
        if not (kept.clock.timed or again):
            orders.go_on_without_times(appended)
        orders.record()
        self._new_orders = orders.take_tail(newest)

    # ---- Plain baskets ----

    def note(self, report: Report) -> None:
        super().note(report)
        self._last_block = report

    def _note_last_line(self, text: Text) -> None:
        """A last line with no line end is scanned by itself, unless the text was rewritten."""
        if not ((line := self._ledger.half_lines.get(text.name)) and self._last_block):
            return
        if self._last_block.rows:
            self._gave_rows.add(line.key)
        if self._last_block.rows == self._last_block.lines == 1:
            self._fed.half_lines[line.key] = self._stream.transactions

    # ---- All together ----

    def _check_doubts(self) -> None:
        """Raises about an input that looked like one that was fed, unless its rows settled that."""
        earliest, newest, unknown = self.earliest, self._newest, self._fed.unknown_until
        has_ids = self._new_orders is not None
        settled = earliest is None or newest is None or earliest > newest
        if not settled and earliest is not None and (unknown is None or earliest > unknown):
            settled = self.passed > 0 or (has_ids and earliest == newest)
        for doubt in self._ledger.doubts:
            if not settled or (doubt.in_this_run and not has_ids):
                raise doubt.error
        if self._ledger.rewritten and self.options.allow_late and not settled:
            raise self._ledger.rewritten[0]

    def parts(self, request: Request) -> Parts:
        fed, tail = self._fed, self._tail
        if fed.tail and fed.clock.timed and not request.settings.reorder:
            last = max(fed.tail, key=lambda row: row.moment)
            newest = last.moment // moment(1, fed.clock), last.offset
            request = request._replace(clock=fed.clock, newest=newest)
        for part in super().parts(request):
            if isinstance(part, Batches) and self._new_orders is None:
                yield from tail.holding_back(part, self._half_rows)
            elif isinstance(part, Batches):
                if first := next((batch for batch in part.batches if batch.text), None):
                    yield from tail.release()
                    yield part._replace(batches=chain([first], part.batches))
            else:
                yield from tail.release()
                yield part
                assert isinstance(part, Text)
                self._note_last_line(part)
        self._check_doubts()
        fed.tail += self._new_orders or []
        yield from tail.release(keep=TAIL)
        for line in self._ledger.half_lines.values():
            if line.key not in self._gave_rows:
                fed.half_lines[line.key] = 0
        self._write()
        yield from parts_of(fed.tail, fed.clock)


def newest_moment(stream: Stream) -> int | None:
    """That of the newest transaction, which may be held or in the tail."""
    clock, newest = stream.times_so_far()
    moments = [moment(newest[0], clock)] if clock and newest else []
    if stream.fed and stream.fed.clock.timed:
        moments += (row.moment for row in stream.fed.tail)
    return max(moments, default=None)
