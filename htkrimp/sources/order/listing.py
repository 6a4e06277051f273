"""A text's rows with their times, a block at a time."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from ...core.binding import Budget
from ...core.ordering import Lister, TimedRows
from ...core.scanner import JOINT
from ...core.spelling import folded
from ...model.clock import Clock
from ...model.errors import InputError
from ...model.parameters import SECOND
from ...model.reordering import clock_to_hold
from ..base import Source, Text
from ..io.blocks import CACHED_BLOCK, Blocks

Place = tuple[str, int | None]
"""A file's name, and a line of it."""


class BlockRows(NamedTuple):
    """The rows of one block, which may be none. Valid until the next is asked for."""

    rows: TimedRows
    clock: Clock
    places: Callable[[], list[Place]]
    next_waits: Callable[[], bool] = lambda: False
    """Whether the next batch of its file may have to wait for a writer."""

    @classmethod
    def empty(cls, blocks: Blocks) -> "BlockRows":
        return cls(TimedRows.of([], [], []), Clock(), list, blocks.waits)

    def error(self, cause: str, row: int) -> InputError:
        return InputError(cause, *self.places()[row])


def _places(text: Text, rows: TimedRows, before: int) -> list[Place]:
    first = text.first_line
    return [(text.name, first and first + before + line) for line in rows.column("lines")]


def _folded(rows: TimedRows) -> TimedRows:
    cut = (text.decode(errors="surrogateescape").split(JOINT) for text in rows.texts())
    joined = (JOINT.join([group, *map(folded, items)]) for group, *items in cut)
    return rows.with_texts([text.encode(errors="surrogateescape") for text in joined])


class Listing:
    """Lists the texts of one source, and counts all their numeric times in one unit."""

    def __init__(
        self, source: Source, budget: Budget, clock: Clock | None = None, block: int = CACHED_BLOCK
    ) -> None:
        self.source = source
        self.budget = budget
        self._numbers = clock if clock and clock.kind == "number" else None
        self._block = block
        self.one_by_one = False
        """Whether some times have had to be read by Python."""

    def blocks(self, text: Text) -> Blocks:
        return Blocks(text, self._block, self.source.relentless)

    def batches(self, text: Text, blocks: Blocks | None = None) -> Iterator[BlockRows]:
        """`blocks` are the text's, if they have been looked at."""
        blocks, clock = blocks or self.blocks(text), text.clock
        if clock.kind == "number" and not self._numbers:
            with Lister(self.budget, text.dialect) as lister:
                for _ in blocks.read_by(lister, self.source, until=lambda: True):
                    yield BlockRows.empty(blocks)
                first = max(lister.rows.column("times")[:1], default=0)
            self._numbers = self._numbers or clock_to_hold(first)
        if clock.kind == "number" and self._numbers:
            clock = self._numbers
        dialect = text.dialect._replace(microseconds=clock.scale == SECOND)
        with Lister(self.budget, dialect) as lister:
            for _ in blocks.read_by(lister, self.source):
                if text.zone:
                    lister.rows.put_in(text.zone)
                places = partial(_places, text, lister.rows, blocks.lines)
                rows = _folded(lister.rows) if text.dialect.fold else lister.rows
                yield BlockRows(rows, clock, places, blocks.waits)
