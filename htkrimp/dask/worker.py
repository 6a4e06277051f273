"""The tasks that run where a shard's miner is. None relies on what an earlier query left there."""

from array import array
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from typing import Any, NamedTuple

from distributed import get_worker

from ..core.labels import FIRST_ID
from ..core.search import Batch, words_from, words_to_bytes
from ..core.store import Span, Tracer
from ..miner import Miner
from ..model.clock import Clock
from ..model.query import Query
from ..model.settings import LEAST_MEMORY_LIMIT
from ..model.zones import Shift
from ..search.view import LocalView
from ..util.machine import default_memory_limit

STREAM_ID = 0  # of the item that every transaction holds


class Outline(NamedTuple):
    """A shard's stream. Times are in the ticks of its clock."""

    clock: Clock
    span: Span
    origin: int
    closed_at: int | None
    storage: tuple[int, int, int, int]
    tally_limit: int
    shifts: list[Shift]


def new_miner(settings: dict[str, Any], neighbours: int) -> Miner:
    """`neighbours` shards share this worker, and a lost worker's may join them."""
    here = get_worker()
    room = min(default_memory_limit(), (here.memory_manager.memory_limit or 2**62) // 4)
    defaults: dict[str, Any] = {"memory_limit": max(room // neighbours, LEAST_MEMORY_LIMIT)}
    if settings.get("algorithm", "auto") == "auto":
        defaults["threads"] = max(here.state.nthreads // neighbours, 1)
    chosen = {name: value for name, value in settings.items() if value is not None}
    return Miner(**defaults | chosen)


def feed(miner: Miner, source: Any, timed: bool) -> Miner:
    miner.update(source, timed=timed)
    return miner


@contextmanager
def _seen(miner: Miner, clock: Clock | None, after: int = 0) -> Iterator[LocalView]:
    """The shard's tids past `after`, on the clock that all shards have in common."""
    with miner._guard as stream:
        if clock and not stream.empty:
            stream.use_clock(clock)
        local = LocalView(stream)
        local.span = local.span._replace(after=max(local.span.after, after))
        yield local


def outline(miner: Miner, clock: Clock | None) -> Outline:
    with _seen(miner, clock) as local:
        tally_limit = local.counting(array("I"), Query()).tally_limit
        given, store = local.clock._replace(local=None), local.store
        figures = store.state.origin, local.closed_at, local.storage(), tally_limit
        return Outline(given, local.span, *figures, store.shifts())


def last_tid_at(miner: Miner, clock: Clock, time: int) -> int:
    """Of the transactions no later than this time."""
    with _seen(miner, clock) as local:
        after, last, start, end = local.span

        def time_of(tid: int) -> int:
            one = Span(tid - 1, tid, start, end)
            with Tracer(local.store, one, array("I", [STREAM_ID])) as tracer:
                return tracer.follow(start, end, 0, 0).summary.first

        return after + bisect_right(range(after + 1, last + 1), time, key=time_of)


def items(miner: Miner, clock: Clock, after: int) -> tuple[list[Any], bytearray]:
    """The labels; and the stream's own summary, then theirs."""
    with _seen(miner, clock, after) as local:
        summaries = local.summaries()
        ids = local.store.labels.in_use(range(FIRST_ID, summaries.count))
        labels = local.decode(ids)
    for label in labels if set(map(type, labels)) - {str, int} else ():
        if deepcopy(label) != label:
            raise TypeError(
                f"the label {label!r} does not equal a copy of itself,"
                " so it cannot be matched between workers"
            )
    return labels, summaries.pick(array("I", [STREAM_ID]) + ids).data


def tally(miner: Miner, seeds: list[Any], clock: Clock, after: int, batch: Batch) -> bytes:
    """The batch's words come as bytes."""
    with _seen(miner, clock, after) as local:
        counting = local.counting(local.find(seeds), Query())
        with counting:
            words = counting(batch._replace(words=words_from(batch.words)))
            return words_to_bytes(words, batch.tally_size)
