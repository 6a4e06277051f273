"""Shows shards to the search as one stream, by joining their tallies in stream order."""

from array import array
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cached_property, partial, reduce
from itertools import pairwise
from typing import Any, NamedTuple

from ..core.binding import Budget, Pointer
from ..core.criterion import Criterion, Tallies
from ..core.labels import FIRST_ID, IGNORED, STREAM
from ..core.search import Candidates, join_tallies, words_from, words_to_bytes
from ..core.store import Store
from ..core.times import Calendar
from ..model.account import Account
from ..model.clock import Clock
from ..model.engines import Engine
from ..model.extent import Extent, resolve
from ..model.names import Names, merged
from ..model.parameters import Amount
from ..model.query import Query
from ..model.settings import Resources, Settings
from ..model.zones import mixed_zones
from ..search.view import Gathered, LocalView
from . import worker
from .placement import Placement, Shard
from .worker import Outline


class Part(NamedTuple):
    """A part is a shard that holds transactions."""

    shard: Shard
    outline: Outline
    before: int  # The earlier shards hold so many transactions.
    shift: int  # Adding this turns its times into the stream's.


class ShardCounting(AbstractContextManager["ShardCounting"]):
    """This Tallier sends each round's candidates to every shard."""

    def __init__(self, view: "ShardedView", seeds: list[Any]) -> None:
        self._view, self._parts = view, view.parts
        self._seeds = [view.placement.submit(p.shard, partial(list, seeds)) for p in self._parts]
        # The tallies of a round arrive together, and get a quarter of this process's budget.
        here = view.budget.limit // (32 * max(len(self._parts), 1))
        self.tally_limit = min([here, *(part.outline.tally_limit for part in self._parts)])

    def __exit__(self, *exception: object) -> None:
        self._seeds.clear()

    def __call__(self, asked: Candidates) -> Pointer:
        sent = asked._replace(words=words_to_bytes(asked.words, asked.size))
        tallies = self._view.placement.gather(
            self._view.submit(part, worker.tally, seeds, asked=sent)
            for part, seeds in zip(self._parts, self._seeds, strict=True)
        )
        total = words_from(bytearray(8 * asked.tally_size))
        for part, tally in zip(self._parts, tallies, strict=True):
            join_tallies(asked, total, words_from(tally), part.shift)
        return total

    def descend(self, search: object, progress: object) -> bool:
        return False  # No process has the whole stream.


class ShardedView:
    """This StreamView takes its ids from a dictionary of its own, with every shard's labels."""

    can_wait = False
    group_type: type | None = None

    def __init__(self, placement: Placement, settings: Settings, resources: Resources) -> None:
        self.placement, self.settings, self.resources = placement, settings, resources
        self.seconds_reading = placement.seconds_reading
        self.budget = Budget(resources.memory_limit)
        self._dictionary = Store(self.budget, Engine(), None)
        self.find, self.decode = self._dictionary.labels.find, self._dictionary.labels.decode
        self._after = 0
        self._idle: dict[Shard, tuple[Calendar, int]] = {}

        self.parts = self._outlined(None)
        clocks = [part.outline.clock for part in self.parts]
        for earlier, later in pairwise(clocks):
            earlier.check_followed_by(later)
        self.clock = max(clocks, key=lambda clock: clock[:5], default=Clock())
        if any(clock != self.clock for clock in clocks):
            self.parts = self._outlined(self.clock)
        outlines = [part.outline for part in self.parts]
        self._shifts = [shift for outline in outlines for shift in outline.shifts]
        self.clock = settings.stored_clock(self.clock, self._shifts)
        self._check_order()

        self.names: Names = reduce(merged, (outline.names for outline in outlines), {})
        self.account = Account()
        for outline in outlines:
            self.account.add(outline.account)
        self._storage = [outline.storage for outline in outlines]
        self._last = sum(outline.span.last for outline in outlines)
        self._after = self._window_start()
        self.parts = [it for it in self.parts if it.before + it.outline.span.last > self._after]
        closings = (
            part.outline.admitted_until + part.shift
            for part in self.parts
            if part.outline.admitted_until is not None
        )
        self.admitted_until = next(closings, None)

    def _outlined(self, clock: Clock | None) -> list[Part]:
        shards, parts, before = self.placement.shards, [], 0
        found = self.placement.call_each(shards, partial(worker.run, worker.outline, clock=clock))
        for shard, outline in zip(shards, found, strict=True):
            if outline.span.last:
                parts.append(Part(shard, outline, before, 0 if outline.clock.timed else before))
                before += outline.span.last
        return parts

    def _check_order(self) -> None:
        for previous, part in pairwise(self.parts) if self.clock.timed else ():
            earlier, later = previous.outline, part.outline
            name, time = self.placement.name(part.shard.first), self.clock.time
            if later.origin < earlier.span.end:
                if self.clock.local:
                    (since, offset, _), last = later.shifts[0], earlier.shifts[-1]
                    if since >= last.since and offset < last.offset:
                        raise mixed_zones(time(later.origin), "every")
                raise ValueError(
                    f"times must not decrease, but {name} starts at {time(later.origin)},"
                    f" and what is before it ends at {time(earlier.span.end)}"
                )
            if self.settings.every and later.origin == earlier.span.end:
                raise ValueError(
                    f"two shards cannot share a bucket of `every`, but {name} and what is before it"
                    f" both have the bucket {time(later.origin)}: cut the stream between buckets,"
                    " or give such files as one read(first, second)"
                )

    def _window_start(self) -> int:
        """Returns how many transactions have left the window."""
        window = self.settings.window
        if window is None or not self.parts:
            return 0
        if isinstance(window, int):
            return max(self._last - window, 0)
        too_old = self.parts[-1].outline.span.end - self.clock.gap_ticks(window, "window")
        part = next(part for part in self.parts if part.outline.span.end > too_old)
        return part.before + int(self._call(part, worker.last_tid_at, time=too_old))

    def submit(self, part: Part, task: Callable[..., Any], *futures: Any, **arguments: Any) -> Any:
        after, idle = self._after - part.before, self._idle.get(part.shard)
        call = partial(worker.run, task, clock=self.clock, after=after, idle=idle, **arguments)
        return self.placement.submit(part.shard, call, part.shard.miner, *futures)

    def _call(self, part: Part, task: Callable[..., Any], **arguments: Any) -> Any:
        return self.placement.gather([self.submit(part, task, **arguments)])[0]

    def _call_each(self, task: Callable[[LocalView], Any]) -> list[Any]:
        return self.placement.gather(self.submit(part, task) for part in self.parts)

    def tallies(self, criterion: Criterion) -> Tallies:
        futures = [self.submit(part, worker.items, criterion=criterion) for part in self.parts]
        joined = Tallies(criterion, FIRST_ID)
        known: set[int] | None = None
        for part in self.parts:  # The tallies are large, so they are fetched one at a time.
            [(labels, later)] = self.placement.gather([futures.pop(0)])
            places = array("I", [STREAM]) + self._dictionary.labels.intern(labels)
            joined.join(places, later, part.shift)
            if part.outline.admitted_until is not None:
                known = set(places) if known is None else known.intersection(places)
        # A label that came after a shard stopped admitting is irregular, and its count is short.
        for id in set(range(len(joined))) - known if known else ():
            joined.clear(id)
        return joined

    @cached_property
    def _times(self) -> tuple[int, int]:
        """Returns the times of the first and the last transaction, as a Span has them."""
        if not (self.clock.timed and self.parts):
            return self._after, self._last
        first = self._call(self.parts[0], lambda local: local.store.time_of(local.span.after + 1))
        return first, self.parts[-1].outline.span.end

    def extent(self, query: Query) -> Extent:
        span = self._after, self._last, *self._times
        self._idle.clear()
        return resolve(query, self.settings, self.clock, span, self._skip_idle)

    def _skip_idle(self, step: Amount) -> int:
        calendar = Calendar.of(self.settings, self.clock, self._shifts, self._times[0], step)
        for earlier, later in pairwise(part.outline.span for part in self.parts):
            if calendar.step_of(later.start) < calendar.step_of(earlier.end):
                raise mixed_zones(self.clock.time(later.start), "skip_idle")
        steps, last_step = 0, None
        counts = self._call_each(lambda local: local.store.skip_idle(local.span, calendar))
        for part, count in zip(self.parts, counts, strict=True):
            if calendar.step_of(part.outline.span.start) == last_step:
                steps -= 1
            self._idle[part.shard] = calendar, steps
            steps, last_step = steps + count, calendar.step_of(part.outline.span.end)
        return steps * calendar.step

    @cached_property
    def dictionary(self) -> Store:
        for part in self.parts:
            self._dictionary.labels.intern(self._call(part, lambda it: worker.labels_of(it)[0]))
        return self._dictionary

    def untracked_since(self, id: int) -> int | None:
        if id == IGNORED:
            return self.admitted_until
        (label,) = self.decode(array("I", [id]))
        times = self._call_each(lambda local: local.untracked_since(*local.find([label])))
        found = zip(times, self.parts, strict=True)
        return next((since + part.shift for since, part in found if since is not None), None)

    def counting(self, ids: "array[int]", lasting: bool = False) -> ShardCounting:
        return ShardCounting(self, self.decode(ids))

    def follow(self, ids: "array[int]", follower: Gathered) -> Gathered:
        labels = self.decode(ids)

        def follow(local: LocalView, follower: Gathered, shift: int) -> Gathered:
            return local.follow(local.find(labels), follower, shift)

        for part in self.parts:
            follower = self._call(part, follow, follower=follower, shift=part.shift)
        return follower

    def storage(self) -> tuple[int, ...]:
        return tuple(map(sum, zip((0, 0, 0, 0), *self._storage, strict=True)))
