"""Moves a store's content as a series of pieces, for shards, checkpoints and pickles alike."""

from array import array
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

from .binding import Bytes, InvalidData, ffi, ints, lib
from .labels import FIRST_ID, IGNORED
from .store import Store

IDS_IN_PIECE = 2048
ITEM_BYTES: int = ffi.sizeof("htk_item")
STATE_FIELDS = (
    *("transactions", "finalized", "expired", "origin", "newest"),
    *("closed_at", "closed", "fractions", "ids", "partitions"),
)


class Piece(NamedTuple):
    """Pieces come in order: state (a dict), labels (with ids), items, partitions, rows, times."""

    kind: str
    content: Any


def take(pieces: Iterator[Piece], kind: str) -> Any:
    """Returns the content of the next piece, which must be of this kind."""
    piece = next(pieces, None)
    if piece is None or piece.kind != kind:
        raise InvalidData(f"a part is missing: {kind}")
    return piece.content


def export(store: Store) -> Iterator[Piece]:
    state = store.state
    fields = {name: getattr(state, name) for name in STATE_FIELDS}
    yield Piece("state", fields | {"shifts": list(map(tuple, store.shifts()))})
    all_ids = range(state.ids)
    chunks = [all_ids[first : first + IDS_IN_PIECE] for first in all_ids[::IDS_IN_PIECE]]
    for chunk in chunks:
        ids = store.labels.in_use(chunk)
        yield Piece("labels", list(zip(ids, store.labels.decode(ids), strict=True)))
    for chunk in chunks:
        items = lib.htk_miner_items(store.pointer) + chunk.start
        yield Piece("items", ffi.buffer(items, len(chunk) * ITEM_BYTES)[:])
    for index in range(state.partitions):
        block = bytearray(lib.htk_miner_partition_size(store.pointer, index))
        status = lib.htk_miner_partition_copy(store.pointer, index, ffi.from_buffer(block))
        store.budget.check(status)
        yield Piece("partition", block)
    times = ffi.new("int64_t **")
    ids = lib.htk_miner_open_rows(store.pointer, times)
    yield Piece("rows", ffi.buffer(ids, 4 * state.open_ids)[:] if state.open_ids else b"")
    rows = state.transactions - state.finalized
    yield Piece("times", ffi.buffer(times[0], 8 * rows)[:] if times[0] != ffi.NULL else b"")


class Join:
    """A join appends pieces, which need not be trusted, to a store."""

    def __init__(self, store: Store, time_scale: int = 1) -> None:
        self._store = store
        self._join = ffi.new("htk_join *", {"time_scale": time_scale})
        self.begun = False
        """This is true while a failure would leave the store half changed."""

    def run(self, pieces: Iterable[Piece]) -> None:
        expect = partial(take, iter(pieces))
        store, join, later = self._store, self._join, self._join.later
        state = expect("state")
        for name in STATE_FIELDS:
            setattr(later, name, state[name])
        ids = array("I")
        for first in range(0, later.ids, IDS_IN_PIECE):
            ids += self._intern(first, min(IDS_IN_PIECE, later.ids - first), expect("labels"))
            store.settle()
        if len(ids) < FIRST_ID:
            raise InvalidData("the labels are missing")
        ids[lib.HTK_END] = lib.HTK_END
        join.ids = _pinned = ints(ids)

        shifts = ffi.new("htk_shift[]", state["shifts"])
        self.begun = True
        store.budget.check(lib.htk_join_shifts(store.pointer, shifts, len(shifts)))
        store.budget.check(lib.htk_join_begin(store.pointer, join))
        for first in range(0, later.ids, IDS_IN_PIECE):
            items = ffi.from_buffer("htk_item[]", data := expect("items"))
            if len(data) != min(IDS_IN_PIECE, later.ids - first) * ITEM_BYTES:
                raise InvalidData("the items do not match the labels")
            store.budget.check(lib.htk_join_items(store.pointer, join, items, first, len(items)))
        for _ in range(later.partitions):
            block = ffi.from_buffer(expect("partition"))
            store.budget.check(lib.htk_join_partition(store.pointer, join, block, len(block)))
            store.settle()
        self._add_rows(expect("rows"), expect("times"), later.transactions - later.finalized)
        self.begun = False

    def _intern(self, first: int, count: int, pairs: list[tuple[int, Any]]) -> "array[int]":
        ids = array("I", [IGNORED]) * count
        labels = [label for _, label in pairs]
        for (theirs, _), ours in zip(pairs, self._store.labels.intern(labels), strict=True):
            if not first <= theirs < first + count:
                raise InvalidData("a label is out of place")
            ids[theirs - first] = ours
        return ids

    def _add_rows(self, id_bytes: Bytes, time_bytes: Bytes, rows: int) -> None:
        ids = ffi.from_buffer("uint32_t[]", bytearray(id_bytes))  # The core overwrites both.
        times = ffi.from_buffer("int64_t[]", bytearray(time_bytes))
        if len(times) not in (0, rows):
            raise InvalidData("the times do not match the rows")
        arguments = ids, len(ids), times if len(times) else ffi.NULL, rows
        self._store.budget.check(lib.htk_join_rows(self._store.pointer, self._join, *arguments))
