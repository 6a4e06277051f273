"""A worker holds a shard's miner, and runs these tasks on it. None relies on an earlier query."""

import re
import zlib
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable
from copy import deepcopy
from typing import Any, NamedTuple

from distributed import get_worker

from ..core.criterion import Criterion, Tallies
from ..core.labels import FIRST_ID, STREAM
from ..core.search import Candidates, words_from, words_to_bytes
from ..core.store import Span
from ..core.times import Calendar
from ..model.account import Account
from ..model.clock import Clock
from ..model.errors import OptionError
from ..model.names import Names
from ..model.settings import LEAST_MEMORY_LIMIT, Resources, Settings
from ..model.zones import Shift
from ..search.view import LocalView
from ..sources import Source, as_source
from ..sources.base import Hooks
from ..sources.io.opening import Input
from ..sources.tables.database import LEAST_MEMORY_LIMIT as LEAST_FOR_A_TABLE
from ..stream import storing
from ..stream.feeding import feed
from ..stream.guard import Guard
from ..stream.stream import Stream
from ..util.system import default_memory_limit

Receipt = tuple[int, int]
"""A receipt has the shard's count of transactions after a piece, and a checksum of what it read."""


def _resources(given: dict[str, Any], neighbours: int) -> Resources:
    """`neighbours` shards share this worker, and a lost worker's may join them."""
    here, resources = get_worker(), Resources.parse(**given)
    if given.get("threads") is None and resources.algorithm == "auto":
        resources = resources._replace(threads=max(here.state.nthreads // neighbours, 1))
    if given.get("memory_limit") is not None:
        return resources
    room = min(default_memory_limit(), (here.memory_manager.memory_limit or 2**62) // 4)
    limit = max(room // neighbours, LEAST_MEMORY_LIMIT)
    return resources._replace(memory_limit=limit, table_limit=max(limit, LEAST_FOR_A_TABLE))


def _as_text(value: object) -> str:
    """Returns a repr that is the same in every process: without a set's order or an address."""
    if isinstance(value, set | frozenset):
        return repr(sorted(map(_as_text, value)))
    text = repr(value)
    if "{" in text and isinstance(value, tuple | list):
        return repr(list(map(_as_text, value)))
    return re.sub(r" at 0x\w+", "", text) if " at 0x" in text else text


class ShardMiner:
    def __init__(self, given: dict[str, Any], neighbours: int) -> None:
        self.guard = Guard(Stream(Settings.parse(**given), _resources(given, neighbours)))
        self.receipts: list[Receipt] = []
        self._ids: list[array[int]] = []
        self._checksum = 0

    def _add_to_checksum(self, chunk: bytes | memoryview) -> None:
        self._checksum = zlib.crc32(chunk, self._checksum)

    def _admit(self, file: object, input: Input, *place: object) -> bool:
        input.tap(self._add_to_checksum)
        return True

    def _feed(self, source: Source) -> "ShardMiner":
        feed(self.guard, source)
        with self.guard as stream:
            if stream.group_type:
                raise OptionError("by", "cannot go with shards: shuffle by group, as in dask.md")
            self.receipts.append((int(stream.store.state.transactions), self._checksum))
        return self

    def read_source(self, source: Source, keep_ids: bool) -> "ShardMiner":
        self._ids.append(ids := array("Q"))
        return self._feed(source.with_hooks(Hooks(self._admit, ids=ids if keep_ids else None)))

    def read_rows(self, rows: Iterable[Any], timed: bool) -> "ShardMiner":
        rows = list(rows)
        self._add_to_checksum("".join(map(_as_text, rows)).encode(errors="replace"))
        return self._feed(as_source(rows, timed))

    def report(self) -> tuple[list[Receipt], int]:
        """Returns the receipts, and how many transaction ids are kept."""
        return self.receipts, sum(map(len, self._ids))

    def ids_in(self, hashes: range) -> "list[array[int]]":
        """Returns each source's hashes of transaction ids that lie in this range."""
        start, stop = hashes.start, hashes.stop
        return [ids[bisect_left(ids, start) : bisect_left(ids, stop)] for ids in self._ids]

    def forget_ids(self) -> None:
        self._ids = []

    def __getstate__(self) -> dict[str, Any]:
        """Dask may put a shard on disk, or move it off a worker that retires."""
        with self.guard as stream:
            pieces = list(storing.pieces_of(stream))
            return vars(self) | {"guard": (pieces, stream.resources)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        pieces, resources = state["guard"]
        vars(self).update(state, guard=Guard(storing.restore(iter(pieces), resources)))


class Outline(NamedTuple):
    """An outline describes a shard's stream. Times are in the ticks of its clock."""

    clock: Clock
    span: Span
    origin: int
    admitted_until: int | None
    storage: tuple[int, int, int, int]
    tally_limit: int
    shifts: list[Shift]
    names: Names
    account: Account


def run(
    task: Callable[..., Any],
    miner: ShardMiner,
    *futures: Any,
    clock: Clock | None,
    after: int = 0,
    idle: tuple[Calendar, int] | None = None,
    **arguments: Any,
) -> Any:
    """Gives a task the shard's tids past `after`, on the clock that all shards have in common.

    `idle` has the steps that are skipped if they are idle, and how many busy ones came before.
    """
    with miner.guard as stream:
        if clock and not stream.empty:
            stream.use_clock(clock)
        local = LocalView(stream)
        local.span = local.span._replace(after=max(local.span.after, after))
        if idle:
            local.store.skip_idle(local.span, *idle)
        return task(local, *futures, **arguments)


def outline(local: LocalView) -> Outline:
    tally_limit = local.counting(array("I")).tally_limit
    given, store = local.clock._replace(local=None), local.store
    figures = store.state.origin, local.admitted_until, local.storage(), tally_limit
    return Outline(given, local.span, *figures, store.shifts(), local.names, local.account)


def last_tid_at(local: LocalView, time: int) -> int:
    """Returns the tid of the last transaction that is no later than this time."""
    after, last, _, _ = local.span
    return after + bisect_right(range(after + 1, last + 1), time, key=local.store.time_of)


def labels_of(local: LocalView) -> "tuple[list[Any], array[int]]":
    """Returns the labels that are in use, and their ids."""
    ids = local.store.labels.in_use(range(FIRST_ID, local.store.state.ids))
    return local.decode(ids), ids


def items(local: LocalView, criterion: Criterion) -> tuple[list[Any], Tallies]:
    """Returns the labels and their tallies, which follow the stream's own."""
    tallies = local.tallies(criterion)
    labels, ids = labels_of(local)
    for label in labels if set(map(type, labels)) - {str, int} else ():
        if deepcopy(label) != label:
            raise TypeError(
                f"the label {label!r} does not equal a copy of itself,"
                " so it cannot be matched between workers"
            )
    return labels, tallies.pick(array("I", [STREAM]) + ids)


def tally(local: LocalView, seeds: list[Any], asked: Candidates) -> bytes:
    """The candidates' words come as bytes."""
    with local.counting(local.find(seeds)) as counting:
        words = counting(asked._replace(words=words_from(asked.words)))
        return words_to_bytes(words, asked.tally_size)
