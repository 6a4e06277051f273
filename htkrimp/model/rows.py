"""The rows of results. Programs unpack them, so a further measure is a column, never a field."""

from typing import Any, NamedTuple

from .clock import Gap, Time


class Itemset(NamedTuple):
    """Items in label order, how many transactions hold them all, and their longest absence."""

    items: tuple[Any, ...]
    support: int
    regularity: Gap


class Overdue(NamedTuple):
    """An itemset that kept to a rhythm until `last_seen`. Its regularity is its present silence."""

    items: tuple[Any, ...]
    support: int
    regularity: Gap
    last_seen: Time


class Spell(NamedTuple):
    """A run of occurrences with no lapse: the first and the last, and how many there are."""

    start: Time
    end: Time
    count: int  # type: ignore[assignment]


class Recurring(NamedTuple):
    """An itemset that is regular in spells. Its support is that of those spells."""

    items: tuple[Any, ...]
    support: int
    spells: tuple[Spell, ...]


class Periodic(NamedTuple):
    """An item, its usual gap, and the share of its life that it spends in gaps near that."""

    items: tuple[Any, ...]
    support: int
    period: Gap
    steadiness: float
    last_seen: Time


class Hole(NamedTuple):
    """Two occurrences, how many lie between them, and how many there are on the thinner side."""

    start: Time
    end: Time
    seen: int
    expected: int


class Interrupted(NamedTuple):
    """An item, the depth of its deepest hole, and all its holes in time order."""

    items: tuple[Any, ...]
    depth: int
    holes: tuple[Hole, ...]


class Rule(NamedTuple):
    """Transactions with the antecedent tend to hold the consequent. The figures are of both."""

    antecedent: tuple[Any, ...]
    consequent: tuple[Any, ...]
    support: int
    regularity: Gap
    confidence: float
    lift: float
