"""A query's arguments, checked, and resolved against the stream that it is asked of."""

from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

from ..output.results import Itemset, Overdue
from .clock import Clock, Time, plain_time
from .parameters import MAX_COUNT, Amount, Share, format_amount, parse_amount, parse_count
from .settings import Settings

MOST_K = 2**31 - 1
NO_LENGTH_LIMIT = 2**32 - 1
NO_GAP_LIMIT = 2 * MAX_COUNT


def parse_labels(labels: Any, name: str) -> tuple[Hashable, ...]:
    if labels is None:
        return ()
    if isinstance(labels, Itemset | Overdue):
        return labels.items
    if isinstance(labels, str | bytes) or not isinstance(labels, Iterable):
        raise TypeError(f"{name} must be a list of items: write [{labels!r}]")
    try:
        return tuple(dict.fromkeys(labels))
    except TypeError as error:
        raise TypeError(f"{name} must hold hashable items ({error})") from None


class Extent(NamedTuple):
    """The transactions that a query sees, and its gap, in ticks."""

    transactions: int
    start: int
    end: int
    max_gap: int  # NO_GAP_LIMIT if there is none


class Query(NamedTuple):
    k: int | None = None
    max_gap: Amount | None = None
    min_support: int | Share = 1
    min_length: int = 1
    max_length: int = NO_LENGTH_LIMIT
    include: tuple[Hashable, ...] = ()
    exclude: tuple[Hashable, ...] = ()
    closed: bool = False
    ties: bool = False
    end: Time | None = None
    overdue: bool = False

    @classmethod
    def parse(
        cls,
        k: Any,
        max_gap: Any = None,
        min_support: Any = None,
        min_length: Any = None,
        max_length: Any = None,
        include: Any = None,
        exclude: Any = None,
        closed: Any = False,
        ties: Any = False,
        end: Any = None,
    ) -> "Query":
        if k is None and min_support is None:
            raise ValueError("k=None asks for all frequent itemsets, so it needs min_support")
        least_support: Any = parse_amount(min_support, "min_support", durations=False)
        shortest, longest = (
            default if length is None else parse_count(length, name, most=NO_LENGTH_LIMIT)
            for length, name, default in (
                (min_length, "min_length", 1),
                (max_length, "max_length", NO_LENGTH_LIMIT),
            )
        )
        query = cls(
            None if k is None else parse_count(k, "k", most=MOST_K),
            parse_amount(max_gap, "max_gap"),
            least_support or 1,
            shortest,
            longest,
            parse_labels(include, "include"),
            parse_labels(exclude, "exclude"),
            bool(closed),
            bool(ties),
            None if end is None else plain_time(end, "end"),
        )
        if shortest > longest:
            raise ValueError(f"min_length ({shortest}) is above max_length ({longest})")
        if len(query.include) > longest:
            raise ValueError(f"include has {len(query.include)} items, but max_length is {longest}")
        if both := [label for label in query.include if label in set(query.exclude)]:
            raise ValueError(f"{both[0]!r} is in both include and exclude")
        return query

    @property
    def items_are_answers(self) -> bool:
        """Whether every item that can be part of an answer is one itself."""
        return self.min_length == 1 and not (self.include or self.closed or self.overdue)

    def least_support(self, transactions: int) -> int:
        if isinstance(self.min_support, Share):
            return max(self.min_support.ceil(transactions), 1)
        return self.min_support

    def extent(
        self,
        settings: Settings,
        clock: Clock,
        transactions: int,
        first: int,
        last: int,
        whole: bool,
    ) -> Extent:
        """Resolves this against transactions from `first` to `last`: the `whole` stream, or not."""
        buckets = settings.buckets(clock)
        start, end = first, last
        if transactions and settings.start is not None and whole:
            start = min(buckets.floor(clock.ticks(settings.start, "start")), first)
        if transactions and self.end is not None:
            name = "now" if self.overdue else "end"
            end = buckets.floor(clock.ticks(self.end, name))
            if end < last:
                raise ValueError(
                    f"{name} ({self.end}) is before the last transaction ({clock.time(last)})"
                )

        amount = self.max_gap or settings.max_gap
        if amount is None or not (transactions or isinstance(amount, int | Share)):
            return Extent(transactions, start, end, NO_GAP_LIMIT)
        gap = clock.gap_ticks(amount, "max_gap", end - start)
        limit = settings.absolute_gap
        comparable = transactions or isinstance(limit, int)
        if limit is not None and comparable and gap > clock.gap_ticks(limit, "max_gap"):
            raise ValueError(
                f"this query's max_gap ({format_amount(clock.gap(gap))}) is above the miner's"
                f" ({format_amount(limit)}); make the miner with the larger one"
            )
        return Extent(transactions, start, end, gap)
