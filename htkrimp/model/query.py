"""A query's arguments, checked, and resolved against the stream that it is asked of."""

from collections.abc import Hashable, Iterable, Mapping
from functools import partial
from typing import Annotated, Any, NamedTuple, TypedDict

from .clock import Clock, Time
from .errors import OptionError, option
from .keywords import Keywords, Option, number_or_text
from .parameters import MAX_COUNT, Amount, Share, format_amount, parse_amount, parse_count
from .settings import Settings, time_option

MOST_K = 2**31 - 1
NO_LENGTH_LIMIT = 2**32 - 1
NO_GAP_LIMIT = 2 * MAX_COUNT

Items = Iterable[Hashable]


def parse_labels(labels: Any, name: str) -> tuple[Hashable, ...]:
    if isinstance(labels, tuple) and hasattr(labels, "items"):  # a result's row
        return tuple(labels.items)
    if isinstance(labels, str | bytes) or not isinstance(labels, Iterable):
        raise TypeError(f"{option(name)} must be a list of items: write [{labels!r}]")
    try:
        return tuple(dict.fromkeys(labels))
    except TypeError as error:
        raise TypeError(f"{option(name)} must hold hashable items ({error})") from None


def count_option(
    help: str, default: int | None = None, least: int = 1, most: int = NO_LENGTH_LIMIT
) -> Option:
    parse = partial(parse_count, least=least, most=most)
    return Option(parse, help, "N", default, number_or_text)


def items_option(help: str) -> Option:
    return Option(parse_labels, help, "ITEM", repeated=True, verbatim=True)


K = count_option("how many rows; default: 10", 10, most=MOST_K)._replace(
    metavar="K", from_text=lambda text: None if text.lower() == "all" else number_or_text(text)
)


class LimitKeywords(TypedDict, total=False):
    """What every search takes."""

    min_support: Annotated[
        int | float | str | None,
        Option(
            partial(parse_amount, durations=False),
            "the least support: a count, or a share (0.5%)",
            "N",
        ),
    ]
    max_length: Annotated[int | None, count_option("the most items in an itemset")]
    exclude: Annotated[Items | None, items_option("items to leave out")]


class IncludeKeywords(TypedDict, total=False):
    include: Annotated[Items | None, items_option("items that every itemset must hold")]


class EndKeywords(TypedDict, total=False):
    end: Annotated[
        Time | str | None,
        time_option("the time to which the last gap runs; default: the last transaction's"),
    ]


class Extent(NamedTuple):
    """The transactions that a query sees, and its gap, in ticks."""

    transactions: int
    start: int
    end: int
    max_gap: int  # NO_GAP_LIMIT if there is none


class Query(NamedTuple):
    """A question's keywords, checked. One that is None has the value that it has here."""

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
    own: Mapping[str, Any] = {}
    """The keywords that have no field here, as only their question reads them."""

    @classmethod
    def parse(cls, keywords: Keywords, given: Mapping[str, Any]) -> "Query":
        own = keywords.parse(given)
        query = cls(**{name: own.pop(name) for name in cls._fields if name in own}, own=own)
        if query.min_length > query.max_length:
            limit = f"{option('max_length')} ({query.max_length})"
            raise OptionError("min_length", f"({query.min_length}) is above {limit}")
        if len(query.include) > query.max_length:
            limit = f"{option('max_length')} is {query.max_length}"
            raise OptionError("include", f"has {len(query.include)} items, but {limit}")
        query.check_labels()
        return query

    def check_labels(self) -> None:
        excluded = set(self.exclude)
        for label in filter(excluded.__contains__, self.include):
            raise OptionError("include", f"and {option('exclude')} both have {label!r}")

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
                raise OptionError(
                    name, f"({self.end}) is before the last transaction ({clock.time(last)})"
                )

        amount = self.max_gap or settings.max_gap
        if amount is None or not (transactions or isinstance(amount, int | Share)):
            return Extent(transactions, start, end, NO_GAP_LIMIT)
        gap = clock.gap_ticks(amount, "max_gap", end - start)
        limit = settings.absolute_gap
        comparable = transactions or isinstance(limit, int)
        if limit is not None and comparable and gap > clock.gap_ticks(limit, "max_gap"):
            raise OptionError(
                "max_gap",
                f"({format_amount(clock.gap(gap))}) is above the miner's"
                f" ({format_amount(limit)}); make the miner with the larger one",
            )
        return Extent(transactions, start, end, gap)
