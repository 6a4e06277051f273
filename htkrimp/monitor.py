"""`Monitor` tells when something that has kept a rhythm falls silent, and when it is back."""

from collections.abc import AsyncIterable, AsyncIterator, Hashable, Iterable, Iterator, Sized
from functools import partial
from typing import Any, Self, Unpack, overload

from .core.transfer import Piece
from .model.clock import Time
from .model.keywords import Keywords, takes
from .model.parameters import AmountLike
from .model.settings import RESOURCES, Resources
from .model.transactions import is_table
from .sources import Source
from .sources.io.opening import is_file
from .stream import checkpoint
from .stream.checkpoint import VERSION, migrate
from .util.files import Path
from .watch import running
from .watch.reports import Census, Event, Status
from .watch.rules import WATCHING, Rules, WatchKeywords
from .watch.watch import HOLDER, Watch

__all__ = ["Census", "Event", "Monitor", "Status"]


class Monitor:
    """A monitor follows each item of each group, learns its period, and reports each silence once.

    >>> monitor = Monitor()
    >>> for second in range(0, 600, 10):
    ...     jobs = ["ping", "backup"] if second % 60 == 0 and second < 300 else ["ping"]
    ...     for event in monitor.add(jobs, second):
    ...         print(event.event, event.items, event.time)
    silent ('backup',) 420
    """

    @takes(WATCHING, Keywords(memory_limit=RESOURCES["memory_limit"]))
    def __init__(
        self,
        max_gap: AmountLike | None = None,
        *,
        memory_limit: int | str | None = None,
        **keywords: Unpack[WatchKeywords],
    ) -> None:
        """Needs no gap: by default an item is silent after three periods, or one missed run."""
        rules = Rules.parse(max_gap=max_gap, **keywords)
        self._watch = Watch(rules, Resources.parse(memory_limit=memory_limit).memory_limit)

    def add(
        self, items: Iterable[Hashable], time: Time | str, group: Hashable = None
    ) -> list[Event]:
        """Takes what happened at one time, and returns the events that are due up to then."""
        self._watch.add(items, time, group)
        return self._watch.take_events()

    def check(self, now: Time | str) -> list[Event]:
        """Returns the events that are due, if nothing more has happened up to `now`."""
        self._watch.check(now)
        return self._watch.take_events()

    @overload
    def run(self, source: AsyncIterable[Any]) -> AsyncIterator[Event]: ...
    @overload
    def run(self, source: Iterable[Any] | Source) -> Iterator[Event]: ...

    def run(self, source: Any) -> Iterator[Event] | AsyncIterator[Event]:
        """Yields the events of a whole source, as they fall due: for `for`, or for `async for`.

        The source has rows of (time, items) or (time, items, group), or comes from `read`. While
        a generator or a pipe has nothing, the present is the newest time plus the wall time since.
        """
        watch = self._watch
        if isinstance(source, AsyncIterable):
            return running.events_of_async(watch, source)
        if is_file(source) or is_table(source):
            raise TypeError("run needs to know the columns: pass read(source, time=..., item=...)")
        if isinstance(source, Source):
            resources = Resources.parse(memory_limit=watch.budget.limit)
            steps = running.steps_of_source(watch, source, resources)
            return running.events_of(watch, running.taken(watch, steps, source.finished))
        steps, finished = (running.step_for(watch, it) for it in source), isinstance(source, Sized)
        return running.events_of(watch, running.taken(watch, steps, finished, running.AHEAD))

    @property
    def silent(self) -> list[Event]:
        """Lists the `silent` events that still stand, oldest first."""
        return self._watch.silent()

    @property
    def status(self) -> list[Status]:
        """Tells how every item stands, by group and item."""
        return self._watch.status()

    @property
    def census(self) -> Census:
        """Tells how many items are watched, how many of these are silent, and why others aren't."""
        return self._watch.census()

    def forget(self, items: Iterable[Hashable] | None = None, group: Hashable = None) -> int:
        """Stops following these items of the group, or all of its items. Returns how many."""
        if items is None and group is None:
            raise TypeError("forget needs items, or a group")
        return self._watch.forget(items, group)

    def save(self, path: Path) -> None:
        """Writes a checkpoint, whole or not at all, with the rows that `reorder` holds."""
        checkpoint.save(path, HOLDER, self._watch.pieces())

    @classmethod
    def load(cls, path: Path, *, memory_limit: int | str | None = None) -> Self:
        """Goes on where `save` left off: no event comes again, and none is lost."""
        limit = Resources.parse(memory_limit=memory_limit).memory_limit
        monitor = cls.__new__(cls)
        restore = partial(Watch.restore, memory_limit=limit)
        monitor._watch = checkpoint.load(path, HOLDER, restore)
        return monitor

    def __getstate__(self) -> dict[str, Any]:
        pieces = list(map(tuple, self._watch.pieces()))
        return {"version": VERSION, "pieces": pieces, "memory_limit": self._watch.budget.limit}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["version"] > VERSION:
            raise ValueError("this monitor was pickled by a newer htkrimp")
        pieces = migrate(map(Piece._make, state["pieces"]), state["version"])
        self._watch = Watch.restore(pieces, state["memory_limit"])

    def __repr__(self) -> str:
        watched, silent, *others = self.census
        return f"<Monitor: {watched:,} watched, {silent:,} silent, {sum(others):,} not watched>"
