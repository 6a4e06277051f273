"""What a query returns."""

import os
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, Generic, NamedTuple, TextIO, TypeVar, overload

from ..model.clock import Clock, Gap
from ..model.itemsets import Columns, Itemset, Listing, Overdue
from ..model.parameters import format_amount
from .display import plural

__all__ = ["Columns", "Itemset", "Level", "Overdue", "Result", "Shortfall", "Stats"]

SHOWN = 10  # itemsets in a repr
SHOWN_IN_NOTEBOOK = 25


class Level(NamedTuple):
    """The rounds that counted itemsets of one length."""

    length: int
    candidates: int
    seconds: float


class Stats(NamedTuple):
    """What a query cost."""

    algorithm: str
    rounds: int
    candidates_counted: int
    candidates_verified: int
    pruned_by_support: int
    pruned_by_gap: int
    pruned_by_bound: int
    normal_ints: int
    interval_ints: int
    bitmap_bytes: int
    spilled_bytes: int
    peak_memory: int
    seconds_reading: float
    seconds_searching: float
    levels: tuple[Level, ...]  # only for k=None, which goes level by level


class Shortfall(NamedTuple):
    """Why a result has fewer than k itemsets."""

    reason: str
    suggested_gap: int | str | None = None


Row = TypeVar("Row", Itemset, Overdue)


class Result(Sequence[Row], Generic[Row]):
    """Itemsets in rank order. It owns its data, so it outlives its miner."""

    def __init__(
        self,
        columns: Columns,
        labels: Sequence[Hashable],
        clock: Clock,
        *,
        transactions: int,
        max_gap: Gap | None,
        stats: Stats,
        shortfall: Shortfall | None = None,
        overdue_at: int | None = None,
    ) -> None:
        self._listing = Listing(columns, labels, clock, overdue_at)
        self.transactions = transactions
        """How many transactions were mined."""
        self.max_gap = max_gap
        """The gap as it was resolved, or None."""
        self.stats = stats
        self.why = shortfall and shortfall.reason
        """If there are fewer than k itemsets: why, and what would help."""
        self.suggested_gap = shortfall and shortfall.suggested_gap
        """If a larger gap would give more: one to pass as max_gap."""

    def __len__(self) -> int:
        return len(self._listing)

    def __iter__(self) -> Iterator[Row]:
        return iter(self._listing)

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...
    def __getitem__(self, index: int | slice) -> Row | list[Row]:
        try:
            places = range(len(self))[index]
        except IndexError:
            raise IndexError(f"the result has {plural(len(self), 'itemset')}") from None
        if isinstance(places, int):
            return self[places : places + 1][0]
        if places and abs(places.step) == 1:
            first, last = sorted((places[0], places[-1]))
            return list(self._listing.rows(first, last + 1))[:: places.step]
        return [self[place] for place in places]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Result | list | tuple):
            return NotImplemented
        return len(self) == len(other) and all(a == b for a, b in zip(self, other, strict=True))

    # ---- Exports ----

    def write(
        self, file: str | os.PathLike[str] | TextIO, output_format: str | None = None
    ) -> None:
        """Writes to an open text file, or to a path, which is replaced only once all is written.

        The format is "table", "csv", "jsonl", "spmf" or "pami". By default a path's extension
        picks it, and anything else gets a table.
        """
        from ..util.files import atomic_write
        from .exports import choose_format, export

        if isinstance(file, str | os.PathLike):
            chunks = export(self._listing, choose_format(output_format, os.fspath(file)))
            with atomic_write(file) as binary:
                binary.writelines(map(str.encode, chunks))
        else:
            file.writelines(export(self._listing, choose_format(output_format, None)))

    def to_pandas(self) -> Any:
        """A DataFrame with a row for each itemset, and its fields as the columns."""
        from . import dataframes

        return dataframes.to_pandas(self._listing)

    def to_mlxtend(self) -> Any:
        """A DataFrame for mlxtend's `association_rules`: `support` as a share, and `itemsets`.

        Rules need the support of every subset, which a result has unless it was asked for with
        `min_length`, `include` or `closed`.
        """
        from . import dataframes

        return dataframes.to_mlxtend(self._listing, self.transactions)

    # ---- Showing ----

    def _heading(self) -> str:
        gap = "none" if self.max_gap is None else format_amount(self.max_gap)
        found = plural(len(self), "itemset")
        return f"{found} of {plural(self.transactions, 'transaction')}, max_gap {gap}"

    def _footnotes(self, shown: int) -> list[str]:
        more: list[str] = [f"... and {len(self) - shown:,} more"] if len(self) > shown else []
        return [*more, self.why] if self.why else more

    def __repr__(self) -> str:
        lines = [self._heading(), *map(repr, self[:SHOWN]), *self._footnotes(SHOWN)]
        return "<Result: " + "\n  ".join(lines) + ">"

    def _repr_html_(self) -> str:
        from . import dataframes

        notes = [*self._footnotes(SHOWN_IN_NOTEBOOK), self._heading()]
        return dataframes.to_html(self._listing, SHOWN_IN_NOTEBOOK, notes)
