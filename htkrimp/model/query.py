"""Checks a query's arguments, by themselves and against the settings of the miner it is put to."""

from collections.abc import Hashable, Iterable, Mapping
from functools import partial
from typing import Annotated, Any, NamedTuple, TypedDict

from .clock import Time, parse_end
from .errors import OptionError, advice, option
from .keywords import Keywords, Option, count_option, number_or_text
from .names import NameKeywords
from .parameters import Amount, Share, parse_amount
from .regularity import TOLERANCES, SpellLimits, check_regularity, tolerances
from .rows import Rule
from .settings import Settings, time_option

MOST_K = 2**31 - 1
NO_LENGTH_LIMIT = 2**32 - 1
TERMS = ("max_gap", "end", "skip_idle", *TOLERANCES)

Items = Iterable[Hashable]


def parse_labels(labels: Any, name: str) -> tuple[Hashable, ...]:
    if isinstance(labels, Rule):
        return labels.antecedent + labels.consequent
    if isinstance(labels, tuple) and hasattr(labels, "items"):  # It is a result's row.
        return tuple(labels.items)
    if isinstance(labels, str | bytes) or not isinstance(labels, Iterable):
        raise TypeError(f"{option(name)} must be a list of items: write [{labels!r}]")
    try:
        return tuple(dict.fromkeys(labels))
    except TypeError as error:
        raise TypeError(f"{option(name)} must hold hashable items ({error})") from None


def items_option(help: str) -> Option:
    return Option(parse_labels, help, "ITEM", repeated=True, verbatim=True)


K = count_option("how many rows; default: 10", 10, most=MOST_K)._replace(
    metavar="K", from_text=lambda text: None if text.lower() == "all" else number_or_text(text)
)
SINGLE_ITEMS = count_option("the most items in an itemset; default: 1", 1, most=NO_LENGTH_LIMIT)


class ItemKeywords(NameKeywords, total=False):
    """These keywords say which items a question is about."""

    min_support: Annotated[
        int | float | str | None,
        Option(
            partial(parse_amount, durations=False),
            "the least support: a count, or a share (0.5%)",
            "N",
        ),
    ]
    exclude: Annotated[Items | None, items_option("items to leave out")]


class LimitKeywords(ItemKeywords, total=False):
    """Every question about itemsets takes these keywords."""

    max_length: Annotated[
        int | None, count_option("the most items in an itemset", most=NO_LENGTH_LIMIT)
    ]


def end_option(help: str) -> Option:
    return time_option(help)._replace(parse=parse_end)


class EndKeywords(TypedDict, total=False):
    end: Annotated[
        Time | str | None,
        end_option("the time to which the last gap runs; default: the last transaction's"),
    ]


class SearchKeywords(LimitKeywords, EndKeywords, total=False):
    include: Annotated[Items | None, items_option("items that every itemset must hold")]


class Query(NamedTuple):
    """A query holds a question's checked keywords. One that is None takes the default below."""

    k: int | None = None
    max_gap: Amount | None = None
    min_support: int | Share = 1
    floored: bool = False
    """A query is floored if `min_support` was given."""
    min_length: int = 1
    max_length: int = NO_LENGTH_LIMIT
    include: tuple[Hashable, ...] = ()
    exclude: tuple[Hashable, ...] = ()
    closed: bool = False
    maximal: bool = False
    min_all_confidence: Share | None = None
    ties: bool = False
    end: Time | None = None
    rank: str = "support"
    skip_idle: Amount | None = None
    min_coverage: Share | None = None
    slack: Amount | None = None
    min_on_time: int | None = None
    spells: SpellLimits | None = None
    """This is set only in a query about spells."""
    overdue: bool = False
    names: Mapping[Hashable, str] = {}
    unmatched: Mapping[Hashable, tuple[Hashable, ...]] = {}
    """This maps each item of the query that the stream lacks to its near matches."""
    trial: bool = False
    """A trial is run only for advice on another query, so it may give up early."""
    terms: Mapping[str, Any] = {}
    """The terms are the keywords that say what is regular, as they were given."""
    own: Mapping[str, Any] = {}
    """These keywords have no field here, as only their question reads them."""

    @classmethod
    def parse(cls, keywords: Keywords, given: Mapping[str, Any]) -> "Query":
        own = keywords.parse(given)
        fields = {name: own.pop(name) for name in cls._fields if name in own}
        terms = {it: given[it] for it in TERMS if it in keywords and given.get(it) is not None}
        query = cls(**fields, floored="min_support" in fields, terms=terms, own=own)
        if query.min_length > query.max_length:
            limit = f"{option('max_length')} ({query.max_length})"
            raise OptionError("min_length", f"({query.min_length}) is above {limit}")
        if len(query.include) > query.max_length:
            limit = f"{option('max_length')} is {query.max_length}"
            raise OptionError("include", f"has {len(query.include)} items, but {limit}")
        query.check_labels()
        return query

    def check_labels(self) -> None:
        for label in filter(set(self.exclude).__contains__, self.include):
            raise OptionError("include", f"and {option('exclude')} both have {label!r}")

    @property
    def items_are_answers(self) -> bool:
        """Says whether every item that can be part of an answer is one itself."""
        selective = self.include or self.closed or self.maximal or self.spells
        return self.min_length == 1 and not selective

    def least_support(self, transactions: int) -> int:
        if isinstance(self.min_support, Share):
            return max(self.min_support.ceil(transactions), 1)
        return self.min_support

    def under(self, settings: Settings) -> "Query":
        """Returns the query with the miner's idle step and tolerance, where it gives none."""
        names = ("skip_idle",) if self.spells else ("skip_idle", *TOLERANCES)
        taken = {name: getattr(settings, name) for name in names if getattr(self, name) is None}
        query = self._replace(**taken)
        ends = {"start": settings.start, "now" if self.overdue else "end": self.end}
        check_regularity(query._replace(max_gap=self.max_gap or settings.max_gap), **ends)
        return query

    def check_kept(self, settings: Settings) -> None:
        """Refuses the query if the miner may have dropped an item that it needs."""
        forgiving = tolerances(self)
        gap = settings.max_gap if isinstance(self.max_gap, Share | None) else self.max_gap
        needs_all = self.spells or self.skip_idle or (forgiving and self.slack is None)
        lengths = () if needs_all else (gap, self.slack)
        if (needs_all or self.slack) and not settings.keeps(*lengths):
            needing = ["skip_idle"] if self.skip_idle else forgiving
            asker = "spells" if self.spells else option(needing[-1])
            raise OptionError(
                "history",
                f"is needed for {asker}, as this miner drops items that lapse:"
                f" make a new one with {advice(history=True)}",
            )
