"""A query is asked of a view. The search needs nothing else, so it also runs on a cluster."""

from array import array
from collections.abc import Hashable, Iterable, Sequence
from contextlib import AbstractContextManager
from time import perf_counter
from typing import Any, Protocol, TypeVar

from ..core.binding import Budget, Pointer
from ..core.criterion import Criterion, Tallies
from ..core.groups import GroupLoader, Members
from ..core.labels import FIRST_ID, IGNORED
from ..core.search import Candidates, Search, candidates_of, words_to_bytes
from ..core.store import Span, Store
from ..core.times import Calendar
from ..core.tracer import Follower, GivenItemsets, Tracer
from ..model.account import Account
from ..model.clock import Clock, Time
from ..model.extent import Extent, resolve
from ..model.names import Names
from ..model.parameters import Amount
from ..model.query import Query
from ..model.settings import Resources, Settings
from ..output.results import Level, Stats
from ..stream.stream import Stream
from ..util.progress import Progress
from .counting import Counting

SEED_BYTES = 200  # Python holds this much for a seed, besides its text, while they are sorted.
WAITING_BYTES = 64 << 20

Gathered = TypeVar("Gathered", bound=Follower)


class Tallier(AbstractContextManager[Any], Protocol):
    """A tallier counts one query's candidates, inside a `with` block."""

    tally_limit: int

    def __call__(self, asked: Candidates) -> Pointer: ...

    def descend(self, search: Search, progress: Progress) -> bool:
        """Returns whether it finished the search depth first, which leaves nothing to count."""


class StreamView(Protocol):
    """A view shows the transactions that a query is asked of: one stream, or shards of one."""

    budget: Budget
    settings: Settings
    resources: Resources
    clock: Clock
    admitted_until: int | None
    """New labels were ignored after this time, unless it is None."""
    seconds_reading: float
    account: Account
    group_type: type | None
    """The groups' labels have this type, if the stream was read with `by`."""
    names: Names
    """These names came with the transactions."""

    @property
    def dictionary(self) -> Store:
        """The dictionary holds every label under its id, even before there are tallies."""

    @property
    def can_wait(self) -> bool:
        """Says whether the view is small enough for a result to hold on to."""

    def extent(self, query: Query) -> Extent:
        """Call this first: it also sets the clock that the rest measures gaps by."""

    def tallies(self, criterion: Criterion) -> Tallies:
        """Returns the items' tallies by id, with the stream's own at 0, and none at IGNORED."""

    def find(self, labels: Sequence[Hashable]) -> "array[int]": ...

    def decode(self, ids: "array[int]") -> list[Any]: ...

    def untracked_since(self, id: int) -> int | None:
        """Returns the date from which an item's occurrences are not all stored, if there is one."""

    def counting(self, ids: "array[int]", lasting: bool = False) -> Tallier:
        """Tallies that are `lasting` would serve a later query too, if the stream only grew."""

    def follow(self, ids: "array[int]", follower: Gathered) -> Gathered:
        """Leads it through the transactions that hold the ids. What comes back may be a copy."""

    def storage(self) -> tuple[int, ...]:
        """Returns the numbers of normal ints, interval ints, bitmap bytes and spilled bytes."""


class LocalView:
    """This StreamView shows one stream, which must not be fed while the view is in use."""

    def __init__(self, stream: Stream, end: Time | None = None, asked_again: bool = False) -> None:
        stream.flush()
        if isinstance(end, float) and stream.clock.kind == "number" and not stream.empty:
            stream.use_clock(Clock.for_time(end))
        self.store = self.dictionary = store = stream.store
        self.span = store.prepare()
        self.budget, self.clock = stream.budget, stream.stored_clock
        self.settings, self.resources = stream.settings, stream.resources
        self.group_type, self._asked_again = stream.group_type, asked_again
        self.admitted_until: int | None = store.state.closed_at if store.state.closed else None
        self.seconds_reading, self.names = stream.seconds_reading, stream.names
        self.account, self.storage = stream.account, store.storage
        self.find, self.untracked_since = store.labels.find, store.untracked_since

    @property
    def can_wait(self) -> bool:
        return not (self.store.state.spilled or self.budget.used > WAITING_BYTES)

    def extent(self, query: Query) -> Extent:
        self.store.keep_idle()
        return resolve(query, self.settings, self.clock, self.span, self._skip_idle)

    def _skip_idle(self, step: Amount) -> int:
        shifts, since = self.store.shifts(), self.span.start
        calendar = Calendar.of(self.settings, self.clock, shifts, since, step)
        return self.store.skip_idle(self.span, calendar) * calendar.step

    def tallies(self, criterion: Criterion) -> Tallies:
        return self.store.tallies(self.span, criterion)

    def decode(self, ids: "array[int]") -> list[Any]:
        with self.budget.holding(2 * self.store.labels.text_size(ids) + SEED_BYTES * len(ids)):
            return self.store.labels.decode(ids)

    def counting(self, ids: "array[int]", lasting: bool = False) -> Counting:
        grows = not (self.settings.window or self.settings.every or self.group_type)
        pays = self._asked_again and self.span.last >= self.resources.engine.memo_from
        return Counting(self.store, self.span, ids, self.resources, lasting and grows and pays)

    def follow(self, ids: "array[int]", follower: Gathered, shift: int = 0) -> Gathered:
        with Tracer(self.store, self.span, ids, shift) as tracer:
            tracer.lead(follower)
        return follower


class GroupView(LocalView):
    """This shows the group that waits in its `loader`, as a stream with the `whole` one's ends.

    While none waits, `find` and `find_rhythms` have the loader answer the next small groups.
    """

    can_wait = True  # A group's advice is read while the group is there, or never.

    def __init__(self, whole: LocalView, members: Members, budget: Budget) -> None:
        vars(self).update(vars(whole), budget=budget)
        self.whole, self._members, self.items = whole, members, members.items
        self.store = Store(budget, self.resources.engine, self.resources.spill_dir)
        self.store.configure({"timed": 1, "every": int(self.settings.every is not None)})
        self.find, self.untracked_since = self._find, self.store.untracked_since
        self._idle_step: object = NotImplemented

    def extent(self, query: Query) -> Extent:
        if query.skip_idle != self._idle_step:  # The loader starts over on another clock.
            self._idle_step, self._busy = query.skip_idle, self.whole.extent(query).span
            self.loader = GroupLoader(self.whole.store, self.whole.span, self.store, self._members)
            while len(self._members.group_ids) == 1 and not self.loader.progress.done:
                self.loader.step()
        rows = self.loader.progress.span
        self.span = Span(0, rows.to, rows.start, rows.end)
        extent = resolve(query, self.settings, self.clock, self.whole.span, lambda _: self._busy)
        return extent._replace(transactions=rows.to)

    def _find(self, labels: Iterable[Hashable]) -> "array[int]":
        if not labels:
            return array("I")
        ids = array("I", range(FIRST_ID, self.store.state.ids))
        known = dict(zip(self.decode(ids), ids, strict=True))
        return array("I", [known.get(label, IGNORED) for label in labels])

    def decode(self, ids: "array[int]") -> list[Any]:
        item_of = self.loader.progress.item_of
        return [self.items[item_of[id]] for id in ids]

    def close(self) -> None:
        self.store.close()
        vars(self).clear()  # This frees the memory now, though a result may hold on to the view.


def work_of(done: Any) -> tuple[int, ...]:
    """Returns the six counts that `stats_of` takes, given an htk_search_stats."""
    pruned = done.pruned_by_support, done.pruned_by_gap, done.pruned_by_bound
    return done.rounds, done.counted, done.verified, *pruned


def stats_of(
    view: StreamView, work: Sequence[int], began: float, levels: tuple[Level, ...] = ()
) -> Stats:
    """`work` is the six counts from `rounds` on."""
    rest = *view.storage(), view.budget.peak, view.seconds_reading, perf_counter() - began, levels
    return Stats._make((str(view.resources.algorithm), *work, *rest))


def count_itemsets(
    view: StreamView,
    criterion: Criterion,
    transactions: int,
    ids: "array[int]",
    supports: "array[int]",
    itemsets: GivenItemsets,
) -> Tallies:
    """Returns the itemsets' exact tallies, whether they pass or not. `supports` go with `ids`.

    Sorted itemsets are the quickest to count, as neighbours share work.
    """
    tallies, counting = Tallies(criterion), view.counting(ids)
    step = max(counting.tally_limit // criterion.width, 1)
    with counting:
        for start in range(0, itemsets.size, step):
            some = itemsets.pointer(start, min(start + step, itemsets.size))
            with candidates_of(view.budget, criterion, transactions, some, supports) as asked:
                tallies.data += words_to_bytes(counting(asked), asked.tally_size)
    return tallies
