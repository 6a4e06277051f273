"""Offers each question as one call, which reads a source, answers, and keeps nothing."""

from collections.abc import Callable
from contextlib import closing
from typing import Any, Unpack

from .model.keywords import Function, takes
from .model.parameters import AmountLike
from .model.rows import Interrupted, Itemset, Overdue, Periodic, Recurring, Rule
from .model.settings import RESOURCES, SETTINGS, MinerKeywords, Resources, Settings
from .output.results import Result
from .search.holes import HOLES, HolesKeywords
from .search.overdue import OVERDUE, OverdueKeywords
from .search.periods import PERIODS, PeriodsKeywords
from .search.question import Answer, Question
from .search.rules import RULES, RulesKeywords
from .search.spells import SPELLS, SpellsKeywords
from .search.top import TOP, TopKeywords
from .search.view import LocalView
from .sources import as_source
from .sources.options import Options
from .stream.feeding import feed
from .stream.guard import Guard
from .stream.stream import Stream


def _point_to_read(function: str, keyword: str) -> str:
    return f": write {function}(read(source, {keyword}=...))" if keyword in Options._fields else ""


def _asks(question: Question[Any]) -> Callable[[Function], Function]:
    return takes(question.keywords, SETTINGS, RESOURCES, hint=_point_to_read)


def _ask_once(question: Question[Answer], source: Any, timed: bool, **given: Any) -> Answer:
    query = question.parse(**given)  # A bad query is refused before a long read.
    source = as_source(source, timed)
    stream = Stream(Settings.parse(**question.settings(given)), Resources.parse(**given))
    question.check(query, stream.settings)
    with closing(Guard(stream)) as guard:
        feed(guard, source)
        with guard:
            return question.ask(LocalView(stream, query.end), query)


class MineKeywords(TopKeywords, MinerKeywords, total=False): ...


@_asks(TOP)
def mine(
    source: Any,
    k: int | None = 10,
    max_gap: AmountLike | None = None,
    *,
    timed: bool = False,
    **keywords: Unpack[MineKeywords],
) -> Result[Itemset]:
    """Returns the k most frequent itemsets that never stay away longer than `max_gap`.

    >>> mine([["a", "b"], ["a"], ["a", "b"]], k=3, max_gap=2)[2]
    Itemset(items=('a', 'b'), support=2, regularity=2)

    `source` and `timed` are as in `Miner.update`. k=None is all, and needs `min_support`.
    """
    return _ask_once(TOP, source, timed, k=k, max_gap=max_gap, **keywords)


class SpellsCallKeywords(SpellsKeywords, MinerKeywords, total=False): ...


@_asks(SPELLS)
def spells(
    source: Any,
    k: int | None = 10,
    max_gap: AmountLike | None = None,
    *,
    timed: bool = False,
    **keywords: Unpack[SpellsCallKeywords],
) -> Result[Recurring]:
    """Returns the k most frequent itemsets that were regular for a while, with their spells' dates.

    >>> spells([["ice"]] * 3 + [["tea"]] * 9, max_gap=1, min_duration=2)[0]
    Recurring(items=('ice',), support=3, spells=(Spell(start=1, end=3, count=3),))
    """
    return _ask_once(SPELLS, source, timed, k=k, max_gap=max_gap, **keywords)


class PeriodsCallKeywords(PeriodsKeywords, MinerKeywords, total=False): ...


@_asks(PERIODS)
def periods(
    source: Any, k: int | None = 10, *, timed: bool = False, **keywords: Unpack[PeriodsCallKeywords]
) -> Result[Periodic]:
    """Returns the k commonest items that keep to a period, with that period. k=None is all.

    >>> periods([["tick"], ["tock"]] * 4)[0]
    Periodic(items=('tick',), support=4, period=2, steadiness=1.0, last_seen=7)
    """
    return _ask_once(PERIODS, source, timed, k=k, **keywords)


class OverdueCallKeywords(OverdueKeywords, MinerKeywords, total=False): ...


@_asks(OVERDUE)
def overdue(
    source: Any,
    k: int | None = 10,
    max_gap: AmountLike | None = None,
    *,
    timed: bool = False,
    **keywords: Unpack[OverdueCallKeywords],
) -> Result[Overdue]:
    """Returns the k commonest items that kept to a rhythm, and have now been silent for too long.

    >>> overdue([["web", "backup"]] * 9 + [["web"]] * 4)[0]
    Overdue(items=('backup',), support=9, regularity=4, last_seen=9)

    The limit is `max_gap`: a gap, or so many of each one's own periods, by default "3x".
    """
    return _ask_once(OVERDUE, source, timed, k=k, max_gap=max_gap, **keywords)


class HolesCallKeywords(HolesKeywords, MinerKeywords, total=False): ...


@_asks(HOLES)
def holes(
    source: Any, k: int | None = 10, *, timed: bool = False, **keywords: Unpack[HolesCallKeywords]
) -> Result[Interrupted]:
    """Returns the k items with the deepest holes, where they all but vanished. k=None is all.

    >>> holes([["milk"]] * 40 + [["tea"]] * 30 + [["milk"]] * 40)[0].holes
    (Hole(start=40, end=71, seen=0, expected=30),)
    """
    return _ask_once(HOLES, source, timed, k=k, **keywords)


class RulesCallKeywords(RulesKeywords, MinerKeywords, total=False): ...


@_asks(RULES)
def rules(
    source: Any,
    k: int | None = 10,
    max_gap: AmountLike | None = None,
    *,
    timed: bool = False,
    **keywords: Unpack[RulesCallKeywords],
) -> Result[Rule]:
    """Returns the k best rules X → Y whose items together never stay away longer than `max_gap`.

    >>> rules([["tea", "milk"], ["tea", "milk"], ["milk"], ["jam"]], k=1)[0][:3]
    (('tea',), ('milk',), 2)
    """
    return _ask_once(RULES, source, timed, k=k, max_gap=max_gap, **keywords)
