"""The incremental API."""

import os
from collections.abc import Hashable, Iterable
from typing import Any, Never, Self

from .core.labels import IGNORED
from .core.store import Tracer
from .core.transfer import Piece
from .model.clock import Time
from .model.parameters import AmountLike, format_amount, parse_count
from .model.query import Query, parse_labels
from .model.settings import Resources, Settings
from .model.transactions import copy_transaction
from .output.results import Itemset, Overdue, Result
from .search.explaining import Explanation, explain
from .search.searching import answer
from .search.view import LocalView
from .sources import as_source, read
from .stream.feeding import add_slowly, feed
from .stream.guard import Guard
from .stream.stream import BATCH_ITEMS, ROW_WEIGHT, Stream

Path = str | os.PathLike[str]
Labels = Iterable[Hashable]


class Miner:
    """Takes transactions as they come, and answers at any moment.

    >>> miner = Miner(max_gap=2)
    >>> miner.update([["milk", "bread"], ["milk"], ["milk", "bread", "jam"]])
    >>> miner.top(2)[1]
    Itemset(items=('bread',), support=2, regularity=2)

    Args:
        max_gap: The longest that an itemset may stay away: a count (500), a share of the stream
            ("6%" or 0.06), a duration ("7d" or a timedelta), or None for no limit.
        window: Mine only the newest transactions: this many, or those within this duration.
        every: Floor times to this step, and make one transaction of each bucket.
        start: The time from which the first gap runs. By default, the first transaction's.
        history: Keep items that can no longer be regular, for `explain` and `overdue`.
        memory_limit: Bytes, or text such as "256MB". By default 1 GiB, or half of what there is.
        spill_dir: Where partitions go past the limit. By default the system's temporary folder.
        threads: By default every core that the process may use; one for the other algorithms.
        algorithm: "auto", or a preset: "h-tkrimp", "tkrimpe", "tkrimit", "mtkpp", "kdci" or
            "kdci-dc2". All give the same answers.
        progress: Show a bar on standard error for work that takes over half a second.
    """

    def __init__(
        self,
        max_gap: AmountLike | None = None,
        *,
        window: AmountLike | None = None,
        every: AmountLike | None = None,
        start: Time | str | None = None,
        history: bool = False,
        memory_limit: int | str | None = None,
        spill_dir: Path | None = None,
        threads: int | None = None,
        algorithm: str = "auto",
        progress: bool = False,
    ) -> None:
        settings = Settings.parse(max_gap, window, every, start, history)
        self._options = memory_limit, spill_dir, threads, algorithm, progress
        self._guard = Guard(Stream(settings, Resources.parse(*self._options)))
        self._room = BATCH_ITEMS

    @classmethod
    def _of(cls, stream: Stream, options: tuple[Any, ...]) -> Self:
        miner = cls.__new__(cls)
        miner._options, miner._guard, miner._room = options, Guard(stream), BATCH_ITEMS
        return miner

    # ---- Feeding ----

    def add(self, items: Labels, time: Time | str | None = None) -> None:
        """Adds one transaction. If that fails, the miner is as it was."""
        waiting = self._guard.untimed
        if waiting is None or time is not None or self._room < 0:
            flush = self._room < 0
            size = add_slowly(self._guard, items, time, flush)
            self._room = (BATCH_ITEMS if flush else self._room) - size
            return
        if type(items) is list:
            row = tuple(items)
            try:
                hash(row)
            except TypeError:
                copy_transaction(row)  # which names the cause
        else:
            row = copy_transaction(items)
        waiting.append(row)
        self._room -= len(row) + ROW_WEIGHT

    def update(self, source: Any, *, timed: bool = False) -> None:
        """Adds transactions from an iterable, a path, an open file, or what `read` returns.

        With `timed`, an iterable gives (time, items) pairs. After an error, the transactions
        before it have been added.
        """
        feed(self._guard, as_source(source, timed))

    def _watch(self, labels: Labels) -> None:
        """Admits these labels and no others, which saves time when only they are asked about."""
        with self._guard as stream:
            if not stream.settings.window:  # which frees labels, and could not admit them again
                watched = parse_labels(labels, "items")
                stream.store.labels.intern([watched], len(watched))
                stream.store.stop_admitting()

    def extend(self, later: "Miner") -> None:
        """Adds another miner's transactions, as if they had followed. That miner is unchanged."""
        from .stream import storing

        if not isinstance(later, Miner):
            raise TypeError(f"extend takes a Miner, not a {type(later).__name__}: use update")
        if later is self:
            with self.__copy__() as copy:
                return self.extend(copy)
        # Always in the same order, so that two threads that extend each other's cannot deadlock.
        first, second = sorted((self._guard, later._guard), key=id)
        with first as one, second as other:
            self._guard.untimed = None  # so that `add` finds out if this fails half way
            storing.extend(*((one, other) if first is self._guard else (other, one)))

    # ---- Asking ----

    @property
    def transactions(self) -> int:
        """How many have been fed, including any that have left the window."""
        with self._guard as stream:
            if stream.settings.every:
                stream.flush()
            return int(stream.store.state.transactions) + len(stream.waiting)

    @property
    def settings(self) -> Settings:
        """max_gap, window, every, start and history, as they were understood."""
        with self._guard as stream:
            return stream.settings

    @property
    def notes(self) -> dict[str, Any]:
        """Yours to fill with anything that JSON can hold. It is saved with the miner."""
        with self._guard as stream:
            return stream.notes

    def _knows(self, label: Hashable) -> bool:
        with self._guard as stream:
            stream.flush()
            return stream.store.labels.find([label])[0] != IGNORED

    def top(
        self,
        k: int | None = 10,
        *,
        max_gap: AmountLike | None = None,
        min_support: int | float | str | None = None,
        min_length: int | None = None,
        max_length: int | None = None,
        include: Labels | None = None,
        exclude: Labels | None = None,
        closed: bool = False,
        ties: bool = False,
        end: Time | str | None = None,
    ) -> Result[Itemset]:
        """The k best regular itemsets so far, of those that meet the constraints.

        Args:
            k: How many. None is all of them, and needs `min_support`.
            max_gap: A gap for this query alone, no larger than the miner's if that is absolute.
            min_support: A count, or a share of the transactions.
            min_length, max_length: Bounds on the number of items.
            include: Items that every itemset must hold.
            exclude: Items that none may hold.
            closed: Only itemsets that have no superset with the same support.
            ties: Also every itemset that has the k-th one's support.
            end: The time to which the last gap runs. By default, the last transaction's.
        """
        limits = min_support, min_length, max_length, include, exclude
        return self._answer(Query.parse(k, max_gap, *limits, closed, ties, end), remember=True)

    def _answer(self, query: Query, remember: bool = False) -> Result[Any]:
        with self._guard as stream:
            return answer(LocalView(stream, query.end, remember), query)

    def overdue(
        self,
        k: int = 10,
        *,
        now: Time | str | None = None,
        max_gap: AmountLike | None = None,
        min_support: int | float | str | None = None,
        max_length: int | None = None,
        exclude: Labels | None = None,
    ) -> Result[Overdue]:
        """The k best itemsets that were regular up to their last occurrence, and have now been
        away for longer than `max_gap`. None has an overdue subset.

        `now` is the present time, by default the last transaction's. The rest is as in `top`.
        """
        query = Query.parse(
            parse_count(k, "k"), max_gap, min_support, None, max_length, None, exclude, end=now
        )
        with self._guard as stream:
            settings = stream.settings
            if not (query.max_gap or settings.max_gap):
                raise ValueError("overdue needs a max_gap: without one nothing is ever late")
            if settings.absolute_gap and not (
                settings.window or settings.every or settings.history
            ):
                raise ValueError(
                    "overdue needs the items that have lapsed, which this miner drops:"
                    " make it with a window, or with history=True"
                )
            return answer(LocalView(stream, query.end), query._replace(overdue=True))

    def explain(
        self,
        items: Labels,
        *,
        max_gap: AmountLike | None = None,
        end: Time | str | None = None,
        gaps: int = 3,
        bins: int = 0,
    ) -> Explanation:
        """Everything about one itemset, regular or not, with its `gaps` longest absences.

        With `bins`, its occurrences are also counted in that many equal stretches of the stream.
        """
        if not (labels := parse_labels(items, "items")):
            raise ValueError("items must name at least one item")
        query = Query.parse(1, max_gap, end=end)
        gaps, bins = parse_count(gaps, "gaps", 0, 1000), parse_count(bins, "bins", 0, 10**6)
        with self._guard as stream:
            return explain(LocalView(stream, query.end), labels, query, gaps, bins)

    def tidsets(self, items: Labels) -> list[list[int]]:
        """An itemset's tids in the thesis's hybrid form, a list for each partition.

        A negative number -n stands for the n tids after the one before it.
        """
        labels = parse_labels(items, "items")
        with self._guard as stream:
            local = LocalView(stream)
            ids = local.find(labels)
            for label, id in zip(labels, ids, strict=True):
                if stream.store.untracked_since(id) is not None:
                    raise ValueError(
                        f"{label!r} is not regular, so it is not stored: use history=True"
                    )
            with Tracer(stream.store, local.span, ids) as tracer:
                return tracer.tidsets()

    # ---- Storing ----

    def save(self, path: Path) -> None:
        """Writes a checkpoint. The file is replaced only once the new one is whole."""
        from .stream import storing

        with self._guard as stream:
            storing.save(stream, path)

    @classmethod
    def load(
        cls,
        path: Path,
        *,
        memory_limit: int | str | None = None,
        spill_dir: Path | None = None,
        threads: int | None = None,
        algorithm: str = "auto",
        progress: bool = False,
    ) -> Self:
        """The miner that `save` wrote. It runs no code from the file."""
        from .stream import storing

        options = memory_limit, spill_dir, threads, algorithm, progress
        return cls._of(storing.load(path, Resources.parse(*options)), options)

    def __getstate__(self) -> dict[str, Any]:
        from .stream import checkpoint, storing

        with self._guard as stream:
            pieces = [tuple(piece) for piece in storing.pieces_of(stream)]
        return {"version": checkpoint.VERSION, "options": self._options, "pieces": pieces}

    def __setstate__(self, state: dict[str, Any]) -> None:
        from .stream import checkpoint, storing

        if state["version"] > checkpoint.VERSION:
            raise ValueError("this miner was pickled by a newer htkrimp")
        limit, spill_dir, *rest = state["options"]
        if spill_dir is not None and not os.path.isdir(spill_dir):  # it was another machine's
            spill_dir = None
        self._options, self._room = (limit, spill_dir, *rest), BATCH_ITEMS
        pieces = map(Piece._make, state["pieces"])
        self._guard = Guard(storing.restore(pieces, Resources.parse(*self._options)))

    def __copy__(self) -> Self:
        from .stream import storing

        with self._guard as stream:
            return self._of(
                storing.restore(storing.pieces_of(stream), stream.resources), self._options
            )

    def __deepcopy__(self, memo: object) -> Self:
        return self.__copy__()  # labels are hashable, so they can be shared

    # ---- Ending ----

    def close(self) -> None:
        """Frees the memory and the spill file. Results stay valid."""
        self._guard.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        try:
            chosen = self.settings._asdict().items()
            settings = "".join(
                f", {name} {format_amount(value)}" for name, value in chosen if value
            )
            return f"<Miner: {self.transactions:,} transactions{settings}>"
        except (ValueError, RuntimeError) as refusal:
            return f"<Miner: {refusal}>"


def mine(
    source: Any,
    k: int | None = 10,
    max_gap: AmountLike | None = None,
    *,
    timed: bool = False,
    min_support: int | float | str | None = None,
    min_length: int | None = None,
    max_length: int | None = None,
    include: Labels | None = None,
    exclude: Labels | None = None,
    closed: bool = False,
    ties: bool = False,
    end: Time | str | None = None,
    window: AmountLike | None = None,
    every: AmountLike | None = None,
    start: Time | str | None = None,
    history: bool = False,
    memory_limit: int | str | None = None,
    spill_dir: Path | None = None,
    threads: int | None = None,
    algorithm: str = "auto",
    progress: bool = False,
    **unknown: Never,
) -> Result[Itemset]:
    """The k most frequent itemsets that never stay away longer than `max_gap`.

    >>> mine([["a", "b"], ["a"], ["a", "b"]], k=3, max_gap=2)[2]
    Itemset(items=('a', 'b'), support=2, regularity=2)

    It takes the keywords of `Miner`, `Miner.update` and `Miner.top`.
    """
    for name in unknown:
        hint = (
            f": write mine(read(source, {name}=...))" if name in (read.__kwdefaults__ or ()) else ""
        )
        raise TypeError(f"mine has no keyword {name!r}{hint}")
    limits = min_support, min_length, max_length, include, exclude
    query = Query.parse(k, None, *limits, closed, ties, end)  # before a long read, not after it
    options = memory_limit, spill_dir, threads, algorithm, progress
    stream = Stream(
        Settings.parse(max_gap, window, every, start, history), Resources.parse(*options)
    )
    with Miner._of(stream, options) as miner:
        miner.update(source, timed=timed)
        return miner._answer(query)
