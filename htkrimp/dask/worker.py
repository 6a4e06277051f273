"""The tasks that run where a shard's miner is. None relies on what an earlier query left there."""

from array import array
from bisect import bisect_right
from collections.abc import Callable
from copy import deepcopy
from typing import Any, NamedTuple

from ..core.calendar import Calendar
from ..core.criterion import Criterion, Tallies
from ..core.labels import FIRST_ID, STREAM
from ..core.search import Batch, words_from, words_to_bytes
from ..core.store import Span
from ..model.account import Account
from ..model.clock import Clock
from ..model.names import Names
from ..model.zones import Shift
from ..search.view import LocalView
from .shard_miner import ShardMiner


class Outline(NamedTuple):
    """A shard's stream. Times are in the ticks of its clock."""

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
    """Of the transactions no later than this time."""
    after, last, _, _ = local.span
    return after + bisect_right(range(after + 1, last + 1), time, key=local.store.time_of)


def labels_of(local: LocalView) -> "tuple[list[Any], array[int]]":
    """Those that are in use, and their ids."""
    ids = local.store.labels.in_use(range(FIRST_ID, local.store.state.ids))
    return local.decode(ids), ids


def items(local: LocalView, criterion: Criterion) -> tuple[list[Any], Tallies]:
    """The labels; and the stream's own tally, then theirs."""
    tallies = local.tallies(criterion)
    labels, ids = labels_of(local)
    for label in labels if set(map(type, labels)) - {str, int} else ():
        if deepcopy(label) != label:
            raise TypeError(
                f"the label {label!r} does not equal a copy of itself,"
                " so it cannot be matched between workers"
            )
    return labels, tallies.pick(array("I", [STREAM]) + ids)


def tally(local: LocalView, seeds: list[Any], batch: Batch) -> bytes:
    """The batch's words come as bytes."""
    with local.counting(local.find(seeds)) as counting:
        words = counting(batch._replace(words=words_from(batch.words)))
        return words_to_bytes(words, batch.tally_size)
