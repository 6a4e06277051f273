"""A miner's `reorder`: its rows wait in the core's hold until no earlier one is expected."""

from array import array
from collections.abc import Hashable
from itertools import filterfalse
from typing import Any, NamedTuple

from ..core.binding import Budget
from ..core.labels import IGNORED, INT_TAG
from ..core.ordering import Hold
from ..core.scanner import JOINT
from ..core.store import Store
from ..model.clock import Clock
from ..model.parameters import Amount
from ..model.reordering import held_ticks
from ..model.transactions import is_missing

Rows = dict[int, list[Hashable]]
"""The labels of the held rows, by their numbers."""


def _items_of(text: bytes) -> list[Hashable]:
    """A checkpoint may hold a row as its line of a batch."""
    cells = filter(None, text.split(JOINT.encode())[1:])
    return [int(cell[1:]) if cell[0] == INT_TAG else cell.decode() for cell in cells]


class Holding(NamedTuple):
    """The hold has the rows as the store's ids, and their times on a clock of its own."""

    hold: Hold
    clock: Clock

    @classmethod
    def new(cls, budget: Budget, delay: Amount, clock: Clock) -> "Holding":
        return cls(Hold(budget, held_ticks(delay, clock, "reorder")), clock)

    def rows(self, store: Store) -> Rows:
        ids = {row.number: array("I", row.text) for row in self.hold.rows()}
        known = {key: array("I", (id for id in row if id != IGNORED)) for key, row in ids.items()}
        return {number: store.labels.decode(row) for number, row in known.items()}

    def moved_to(self, store: Store, clock: Clock, rows: Rows) -> "Holding":
        """A copy with the ids of that store, whose times are on `clock` and which now uses it."""
        hold = Hold(store.budget, self.hold.rules.delay)
        hold.restore(self.hold.export())
        for index, (_, number, text) in enumerate(hold.rows()):
            labels = rows[number] if number in rows else _items_of(text)
            hold.rewrite(index, store.labels.intern(filterfalse(is_missing, labels)).tobytes())
        store.use_hold(hold, self.clock.scale // clock.scale)
        return Holding(hold, self.clock)

    def saved(self, store: Store) -> tuple[Any, ...]:
        return tuple(self.clock.saved()), self.hold.export(), list(self.rows(store).items())
