"""Defines the result that a query returns."""

import os
import warnings
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, starmap
from typing import IO, Any, NamedTuple, TypeVar, overload

from ..model.clock import Gap
from ..model.errors import OptionError
from ..model.names import Names
from ..model.parameters import format_amount, plural
from ..util.files import Path, atomic_write
from . import dataframes
from .columns import Table, from_plain, to_plain
from .display import left_out_notes, printable, unmatched_note
from .exports import TEXT_FORMATS, choose_format, export

PICKLE_VERSION = 2
SHOWN_IN_REPR = 10
SHOWN_IN_NOTEBOOK = 25


class Level(NamedTuple):
    """A level sums up the rounds that counted itemsets of one length."""

    length: int
    candidates: int
    seconds: float


class Stats(NamedTuple):
    """The stats say what a query cost."""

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
    levels: tuple[Level, ...]  # This is empty unless the search went level by level.


class Shortfall(NamedTuple):
    """A shortfall says why a result has fewer than k itemsets."""

    reason: str
    suggested_gap: int | str | None = None
    suggestion: Mapping[str, Any] = {}


Advice = Callable[[], Shortfall]
Row = TypeVar("Row", bound=tuple[Any, ...])


class Result(Sequence[Row]):
    """A result holds rows in rank order. It owns its data, so it outlives its miner."""

    # An attribute that is added needs a default here, for the pickles that lack it.
    unmatched: Mapping[Hashable, tuple[Hashable, ...]] = {}
    """Each item of the query that the stream lacks is here, with those that are nearly it."""
    reading = ""
    """This says how the input was read, and what was skipped. It is empty for Python's objects."""
    terms: Mapping[str, Any] = {}
    """These keywords of the query say what is regular, for `explain(items, **result.terms)`."""
    has_subsets = True
    """This says whether the query keeps all subsets of an itemset that it keeps."""
    more = False
    """For `periods`, `overdue` and `holes`, this says whether k left some out."""
    left_out: Mapping[str, int] = {}
    """So many were left out for each cause: "chance", "few_gaps" or "max_share"."""
    shortfall: Shortfall | Advice | None = None

    def __init__(
        self,
        table: Table,
        *,
        transactions: int,
        max_gap: Gap | str | None,
        stats: Stats,
        terms: Mapping[str, Any] = {},
        shortfall: Shortfall | Advice | None = None,
        has_subsets: bool = True,
        more: bool = False,
    ) -> None:
        """A shortfall that is a function is worked out only if someone asks why."""
        self.table = table
        self.transactions = transactions
        """So many transactions were mined."""
        self.max_gap = max_gap
        """This is the gap as it was resolved, a limit in periods such as "3x", or None."""
        self.stats = stats
        self.has_subsets, self.more = has_subsets, more
        self.terms = terms
        self.shortfall = shortfall

    def settle_advice(self) -> Shortfall:
        if callable(pending := self.shortfall):
            self.shortfall = pending = pending()
        return pending or Shortfall("")

    @cached_property
    def why(self) -> str | None:
        """If there are fewer than k rows, this says why, and what would help."""
        return self.settle_advice().reason or None

    @cached_property
    def suggested_gap(self) -> int | str | None:
        """If a larger gap would give k rows, this is about the least that does, for max_gap."""
        return self.settle_advice().suggested_gap

    @cached_property
    def suggestion(self) -> dict[str, Any]:
        """If there are fewer than k rows, these are the keywords to change in order to get more."""
        return dict(self.settle_advice().suggestion)

    def __len__(self) -> int:
        return self.table.size

    def __iter__(self) -> Iterator[Row]:
        return chain.from_iterable(starmap(self.table.rows, self.table.chunks()))

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...
    def __getitem__(self, index: int | slice) -> Row | list[Row]:
        places = range(len(self))[index]
        if isinstance(places, int):
            return self[places : places + 1][0]
        if places and abs(places.step) == 1:
            first, last = sorted((places[0], places[-1]))
            return list(self.table.rows(first, last + 1))[:: places.step]
        return [self[place] for place in places]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Result | list | tuple):
            return NotImplemented
        return len(self) == len(other) and all(a == b for a, b in zip(self, other, strict=True))

    def __getstate__(self) -> dict[str, Any]:
        advice = {name: getattr(self, name) for name in ("why", "suggested_gap", "suggestion")}
        plain = {"version": PICKLE_VERSION, "_table": to_plain(self.table)}
        return vars(self) | advice | plain | {"table": None, "shortfall": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state.pop("version") > PICKLE_VERSION:
            raise ValueError("this result was pickled by a newer htkrimp")
        table = from_plain(state.pop("_table"))
        vars(self).update(state, table=table)

    # ---- Columns and exports ----

    @property
    def names(self) -> Names:
        """Outputs show these names, which are keyed by item. Rows hold the items themselves."""
        return dict(self.table.names)

    def show_by(self, names: Names) -> None:
        """Gives a result that has no names these, by item."""
        if names:
            self.table = self.table.named(names)

    @property
    def columns(self) -> tuple[str, ...]:
        """These are the names that `column` takes."""
        return (*self.table.columns, *self.table.derived)

    def column(self, name: str) -> list[Any]:
        """Lists each row's value of a field, a measure that the query used, or one like "lift"."""
        return list(self.table.values(self.table.column(name)))

    def write(
        self, file: Path | IO[Any], output_format: str | None = None, *, columns: Iterable[str] = ()
    ) -> None:
        """Writes to an open file, or to a path, which is replaced only once all is written.

        The format is "table", "csv", "jsonl", "spmf", "pami" or "parquet". By default a path's
        extension picks it, and anything else gets a table. But for the table, a duration is
        written as a number of seconds. `columns` are written besides the usual ones.
        """
        table = self.table.with_columns(columns)
        if isinstance(file, str | os.PathLike):
            chosen = choose_format(output_format, os.fspath(file))
            with atomic_write(file) as binary:
                export(table, chosen, binary)
        else:
            export(table, choose_format(output_format, None), file)

    def to_pandas(self, *, columns: Iterable[str] = ()) -> Any:
        """Returns a DataFrame with the usual columns, and these besides."""
        return dataframes.to_pandas(self.table.with_columns(columns))

    def to_arrow(self, *, columns: Iterable[str] = ()) -> Any:
        """Returns a pyarrow Table of the usual columns and these. It copies next to nothing."""
        from . import arrow

        return arrow.to_arrow(self.table.with_columns(columns))

    def to_mlxtend(self) -> Any:
        """Returns rules as `association_rules` gives them, or itemsets as it takes them."""
        if "group" in self.columns:
            raise OptionError("by", "gives many streams' supports, and mlxtend takes one's")
        if "support" not in self.columns:
            raise TypeError("mlxtend takes supports, which holes lack: use to_pandas")
        if "antecedent" in self.table.columns:
            return dataframes.rule_frame(self.table, self.transactions)
        if not self.has_subsets:
            warnings.warn(
                "association_rules needs every subset of an itemset, and this query leaves some"
                " out: for rules, call htkrimp.rules(...).to_mlxtend()",
                stacklevel=2,
            )
        return dataframes.itemset_frame(self.table, self.transactions)

    # ---- Showing ----

    def heading(self) -> str:
        """Returns a line such as "3 rules from 30 transactions, max gap 5"."""
        rows = plural(len(self), self.table.noun)
        gap = "" if self.max_gap is None else f", max gap {format_amount(self.max_gap)}"
        return f"{rows} from {plural(self.transactions, 'transaction')}{gap}"

    def _first_rows(self, most: int) -> tuple[Table, list[str]]:
        """Returns the first rows in rank order, and the notes that go below them."""
        notes = [
            f"... and {len(self) - most:,} more" if len(self) > most else "",
            "There are more than k." if self.more else "",
            *left_out_notes(self.left_out),
            *(unmatched_note(self.unmatched), self.why, self.reading),
        ]
        table = self.table._replace(size=min(len(self), most), listed_by=None)
        return table, [printable(note) for note in notes if note]

    def __repr__(self) -> str:
        table, notes = self._first_rows(SHOWN_IN_REPR)
        rows = "".join(TEXT_FORMATS["table"](table)).splitlines()
        return "<Result: " + "\n  ".join([self.heading(), *rows, *notes]) + ">"

    def _repr_html_(self) -> str:
        table, notes = self._first_rows(SHOWN_IN_NOTEBOOK)
        return dataframes.to_html(table.for_people(), [*notes, self.heading()])
