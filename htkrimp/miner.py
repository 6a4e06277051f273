"""Defines `Miner`, the incremental API."""

from collections.abc import Hashable
from functools import partial
from typing import Any, Self, Unpack

from .core.tracer import Tracer
from .model.clock import Time
from .model.errors import advice
from .model.keywords import takes
from .model.parameters import AmountLike, format_amount
from .model.query import Items, Query, parse_labels
from .model.rows import Interrupted, Overdue, Periodic
from .model.settings import (
    RESOURCES,
    SETTINGS,
    MinerKeywords,
    ResourceKeywords,
    Resources,
    Settings,
)
from .output.results import Result
from .search.base_miner import BaseMiner
from .search.holes import HOLES, HolesKeywords
from .search.matching import spellings
from .search.overdue import OVERDUE, OverdueKeywords
from .search.periods import PERIODS, PeriodsKeywords
from .search.question import Answer, Question
from .search.view import LocalView
from .sources import as_source
from .stream.feeding import add_slowly, feed
from .stream.guard import Guard
from .stream.stream import Stream
from .util.files import Path


class Miner(BaseMiner):
    """A miner takes transactions as they come, and answers at any moment.

    >>> miner = Miner(max_gap=2)
    >>> miner.update([["milk", "bread"], ["milk"], ["milk", "bread", "jam"]])
    >>> miner.top(2)[1]
    Itemset(items=('bread',), support=2, regularity=2)
    """

    @takes(SETTINGS, RESOURCES)
    def __init__(
        self, max_gap: AmountLike | None = None, **keywords: Unpack[MinerKeywords]
    ) -> None:
        settings = Settings.parse(max_gap=max_gap, **keywords)
        self._adopt(Stream(settings, Resources.parse(**keywords)), RESOURCES.pick(keywords))

    def _adopt(self, stream: Stream, resources: dict[str, Any]) -> Self:
        """`resources` are as they were given, so that a pickle gets its new machine's defaults."""
        self._guard, self._resources = Guard(stream), resources
        return self

    # ---- Feeding ----

    def add(self, items: Items, time: Time | str | None = None, group: Hashable = None) -> None:
        """Adds one transaction. If that fails, the miner is as it was."""
        if handed_back := self._guard.add(items, time, group):
            add_slowly(self._guard, *handed_back)

    def update(self, source: Any, *, timed: bool = False) -> None:
        """Adds transactions from an iterable, a path, an open file, or what `read` returns.

        With `timed`, an iterable gives (time, items) or (time, items, group). After an error, the
        transactions before it have been added.
        """
        feed(self._guard, as_source(source, timed), lasting=True)

    def flush(self) -> None:
        """Adds the transactions that `reorder` still holds, as no earlier one is to come."""
        with self._guard as stream:
            stream.release_held()

    def follow_only(self, items: Items) -> None:
        """Admits no other new items from now on, which saves time and memory for `explain`."""
        with self._guard as stream:
            # A window must admit again the labels that it frees, and a group is stored as an item.
            if not (stream.settings.window or stream.group_type):
                followed = (spellings(each, fold=True) for each in parse_labels(items, "items"))
                stream.store.labels.intern([label for each in followed for label in each])
                stream.store.stop_admitting()

    def extend(self, later: "Miner") -> None:
        """Adds another miner's transactions, as if they had followed. That miner is unchanged."""
        from .stream import storing

        if not isinstance(later, Miner):
            raise TypeError(f"extend takes a Miner, not a {type(later).__name__}: use update")
        if later is self:
            with self.__copy__() as copy:
                return self.extend(copy)
        # The locks are taken in one order, so that two threads cannot deadlock.
        first, second = sorted((self._guard, later._guard), key=id)
        with first as one, second as other:
            storing.extend(*((one, other) if first is self._guard else (other, one)))

    # ---- Asking ----

    @property
    def transactions(self) -> int:
        """Counts the transactions that were fed, including any that have left the window."""
        return self._guard.transactions

    @property
    def held(self) -> int:
        """Counts the transactions that `reorder` still holds back."""
        with self._guard as stream:
            return stream.held

    @property
    def settings(self) -> Settings:
        """The settings are the keywords that decide the answers, as they were understood."""
        with self._guard as stream:
            return stream.settings

    @property
    def notes(self) -> dict[str, Any]:
        """This dict is for anything of yours that JSON can hold. It is saved with the miner."""
        with self._guard as stream:
            return stream.notes

    def _ask(self, question: Question[Answer], **given: Any) -> Answer:
        return self._guard.look(partial(self._answer, question, question.parse(**given)))

    def _answer(self, question: Question[Answer], query: Query, stream: Stream) -> Answer:
        settled = None
        if query.end is not None:  # It may let held rows go, or need a finer clock.
            self._guard.settle()
            settled = stream.wait_until(query.end) if query.overdue else None
        view = LocalView(stream, query.end if settled is None else settled, asked_again=True)
        if settled is not None and not stream.empty:  # What is held is not to look silent.
            query = query._replace(end=max(settled, view.clock.time(view.span.end)))
        answer = question.ask(view, query)
        if isinstance(answer, Result) and callable(answer.shortfall):
            answer.shortfall = self._guard.defer(answer.shortfall)  # The miner may yet be fed.
        return answer

    @takes(PERIODS.keywords)
    def periods(self, k: int | None = 10, **keywords: Unpack[PeriodsKeywords]) -> Result[Periodic]:
        """Returns the k commonest items that keep to a period, with that period. k=None is all."""
        return self._ask(PERIODS, k=k, **keywords)

    @takes(OVERDUE.keywords)
    def overdue(
        self,
        k: int | None = 10,
        *,
        max_gap: AmountLike | None = None,
        **keywords: Unpack[OverdueKeywords],
    ) -> Result[Overdue]:
        """Returns the k best itemsets that kept to a rhythm, and have now been silent for too long.

        The limit is `max_gap`: a gap, or so many of each one's own periods. By default it is the
        miner's, or else "3x". None has an overdue subset. k=None is all of them.
        """
        return self._ask(OVERDUE, k=k, max_gap=max_gap, **keywords)

    @takes(HOLES.keywords)
    def holes(self, k: int | None = 10, **keywords: Unpack[HolesKeywords]) -> Result[Interrupted]:
        """Returns the k items with the deepest holes, where they all but vanish. k=None is all."""
        return self._ask(HOLES, k=k, **keywords)

    def tidsets(self, items: Items) -> list[list[int]]:
        """Returns an itemset's tids in the thesis's hybrid form, a list for each partition.

        A negative number -n stands for the n tids after the one before it.
        """
        labels = parse_labels(items, "items")
        with self._guard as stream:
            local = LocalView(stream)
            ids = local.find(labels)
            for label, id in zip(labels, ids, strict=True):
                if stream.store.untracked_since(id) is not None:
                    raise ValueError(
                        f"{label!r} is not regular, so it is not stored: use {advice(history=True)}"
                    )
            with Tracer(stream.store, local.span, ids) as tracer:
                return tracer.tidsets()

    # ---- Storing ----

    def save(self, path: Path) -> None:
        """Writes a checkpoint. The file is replaced only once the new one is whole."""
        from .stream import checkpoint, storing

        with self._guard as stream:
            checkpoint.save(path, storing.HOLDER, storing.pieces_of(stream))

    @classmethod
    @takes(RESOURCES)
    def load(cls, path: Path, **keywords: Unpack[ResourceKeywords]) -> Self:
        """Returns the miner that `save` wrote. It runs no code from the file."""
        from .stream import checkpoint, storing

        restore = partial(storing.restore, resources=Resources.parse(**keywords))
        return cls.__new__(cls)._adopt(checkpoint.load(path, storing.HOLDER, restore), {**keywords})

    def __getstate__(self) -> dict[str, Any]:
        from .stream import storing

        with self._guard as stream:
            return storing.to_pickle(stream, self._resources)

    def __setstate__(self, state: dict[str, Any]) -> None:
        from .stream import storing

        self._adopt(*storing.from_pickle(state))

    def __copy__(self) -> Self:
        from .stream import storing

        with self._guard as stream:
            copy = storing.restore(storing.pieces_of(stream), stream.resources)
        return self.__new__(type(self))._adopt(copy, self._resources)

    def __deepcopy__(self, memo: object) -> Self:
        return self.__copy__()  # Labels are hashable, so they can be shared.

    # ---- Ending ----

    def close(self) -> None:
        """Frees the memory and the spill file. Results stay valid."""
        self._guard.close()

    def __repr__(self) -> str:
        try:
            chosen = self.settings._asdict().items()
            settings = "".join(
                f", {name} {format_amount(value)}" for name, value in chosen if value
            )
            return f"<Miner: {self.transactions:,} transactions{settings}>"
        except (ValueError, RuntimeError) as refusal:
            return f"<Miner: {refusal}>"


def miner_of(stream: Stream) -> Miner:
    """Wraps a stream for the command line, which loads and saves a state's stream itself."""
    return Miner.__new__(Miner)._adopt(stream, {})
