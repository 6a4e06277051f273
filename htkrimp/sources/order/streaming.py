"""Reads a file whose rows have times as batches, in the order of its lines."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from ...core.binding import Budget
from ...core.scanner import FIELD, GROUP, TableBlock, TableReader
from ...core.times import NEVER
from ..base import Source, Text
from ..batch import Batch
from ..dates import is_date
from ..io.blocks import Blocks
from ..io.faults import skipping
from ..io.live import Live
from ..io.opening import Input
from ..time_reader import SAMPLE, Timeline, TimeReader, is_plain

MOST_WAITING = 32 << 20  # So many bytes may be read ahead to tell the day from the month.


def _cells(block: TableBlock) -> list[str]:
    return [cell.decode(errors="replace") for cell in block.times.split(b"\n", SAMPLE)[:-1]]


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
