"""Holds transactions under a miner's `reorder`, so that they are stored in time order."""

from array import array
from collections.abc import Hashable
from itertools import filterfalse

from ..core.binding import Budget
from ..core.labels import IGNORED, INT_TAG
from ..core.ordering import Hold
from ..core.scanner import JOINT
from ..core.store import Store
from ..model.clock import Clock
from ..model.parameters import Amount
from ..model.settings import held_ticks
from ..model.transactions import is_missing

Rows = dict[int, list[Hashable]]
"""This maps the number of each held row to its labels."""


def _items_of(text: bytes) -> list[Hashable]:
    """A checkpoint may hold a row as its line of a batch."""
    cells = filter(None, text.split(JOINT.encode())[1:])
    return [int(cell[1:]) if cell[0] == INT_TAG else cell.decode() for cell in cells]


class StoreHold(Hold):
    """This hold's rows are a store's ids, but its times are on a clock of its own."""

    def __init__(self, budget: Budget, reorder: Amount | None, clock: Clock) -> None:
        super().__init__(budget, held_ticks(reorder, clock, "reorder"))
        self.clock = clock

    def labels_in(self, store: Store) -> Rows:
        ids = {row.number: array("I", row.text) for row in self.rows()}
        known = {key: array("I", (id for id in row if id != IGNORED)) for key, row in ids.items()}
        return {number: store.labels.decode(row) for number, row in known.items()}

    def attach(self, store: Store, clock: Clock, rows: Rows) -> None:
        """Gives its rows the ids of a store whose times are on `clock`, and has that use it."""
        for index, (_, number, text) in enumerate(self.rows()):
            labels = rows[number] if number in rows else _items_of(text)
            self.rewrite(index, store.labels.intern(filterfalse(is_missing, labels)).tobytes())
        store.use_hold(self, self.clock.scale // clock.scale)
