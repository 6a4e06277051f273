"""These are the ways to be regular besides `max_gap`: idle time, tolerance, spells and periods."""

import re
from datetime import timedelta
from functools import partial
from typing import Annotated, Any, NamedTuple, TypedDict

from .errors import OptionError, option
from .keywords import Option, count_option, length_option, share_option
from .parameters import MICROSECOND, SECOND, Amount, AmountLike, Share, ShareLike, parse_amount

TOLERANCES = ("min_coverage", "slack", "min_on_time")
SPELL_GAPS = 7  # By default a spell lasts at least so many times the max gap.


class IdleKeywords(TypedDict, total=False):
    skip_idle: Annotated[
        AmountLike | None,
        length_option(
            "count only the steps of this length (1d) in which something happened", "STEP"
        ),
    ]


class RegularKeywords(IdleKeywords, total=False):
    """These are settings of a miner, and a query may give its own."""

    min_coverage: Annotated[
        ShareLike, share_option("forgive lapses, if it is on time this much of the time")
    ]
    slack: Annotated[
        AmountLike | None,
        length_option("forgive being this late, if shorter gaps make up for it", "GAP", zero=True),
    ]
    min_on_time: Annotated[
        int | None, count_option("forgive lapses, if this many of its gaps are none", least=0)
    ]


class SpellKeywords(TypedDict, total=False):
    min_count: Annotated[int, count_option("the fewest occurrences in a spell; default: 2", 2)]
    min_duration: Annotated[
        AmountLike | None,
        Option(
            partial(parse_amount, zero=True),
            f"the shortest spell; default: {SPELL_GAPS} times the max gap",
            "GAP",
        ),
    ]


class SpellLimits(NamedTuple):
    min_count: int = 1
    min_duration: Amount | None = None
    min_spells: int = 1
    max_share: Share | None = None


def tolerances(asked: Any) -> list[str]:
    """Names the tolerances that are set in these settings or this query."""
    return [name for name in TOLERANCES if getattr(asked, name) is not None]


def check_regularity(asked: Any, **ends: object) -> None:
    """Refuses settings or a query whose keywords clash with each other, or with the `ends`."""
    if asked.max_gap is None:
        for name in tolerances(asked):
            raise OptionError(name, f"forgives gaps over {option('max_gap')}, so it needs one")
    for name, time in ends.items():
        if time is not None and asked.skip_idle is not None:
            raise OptionError(
                name,
                f"cannot go with {option('skip_idle')}, whose clock runs from the first step that"
                " has a transaction to the last",
            )


def microseconds(*lengths: Amount | None) -> int:
    """Adds up lengths, to compare them before there are times. A count is taken as seconds."""
    return sum(
        length // MICROSECOND if isinstance(length, timedelta) else length * SECOND
        for length in lengths
        if isinstance(length, int | timedelta)
    )


class Periods(NamedTuple):
    """This is an exact number of periods, read from "3x" or "2.5x"."""

    numerator: int
    denominator: int = 1

    def __str__(self) -> str:
        return f"{self.numerator / self.denominator:g}x"


USUAL_LIMIT = Periods(3)


class RhythmLimits(NamedTuple):
    """The limits say how long an itemset may be silent, and how steady it must be to count."""

    limit: int | Periods  # An int is in ticks.
    steadiness: Share


def parse_limit(value: Any, name: str) -> Amount | Periods | None:
    """Reads a gap of any kind, or a number of periods."""
    if not isinstance(value, str) or not value.strip().lower().endswith("x"):
        return parse_amount(value, name)
    match = re.fullmatch(r"0*([1-9]\d{0,8})(?:\.(\d{1,9}))? ?x", value.strip().lower(), re.A)
    if not match:
        raise OptionError(name, f"in periods must be 1x or more, such as 3x or 2.5x, not {value!r}")
    decimals = (match[2] or "").rstrip("0")
    return Periods(int(match[1] + decimals), 10 ** len(decimals))
