"""Defines results' rows. Programs unpack them, so a further measure is a column, never a field."""

from typing import Any, NamedTuple

from .clock import Gap, Time


class Itemset(NamedTuple):
    """A row has items in label order, how many transactions hold all, and their longest absence."""

    items: tuple[Any, ...]
    support: int
    regularity: Gap


class Overdue(NamedTuple):
    """The itemset kept to a rhythm until `last_seen`. Its regularity is its present silence."""

    items: tuple[Any, ...]
    support: int
    regularity: Gap
    last_seen: Time


class Spell(NamedTuple):
    """A spell is a run of occurrences with no lapse: the first, the last, and their number."""

    start: Time
    end: Time
    count: int  # type: ignore[assignment]


class Recurring(NamedTuple):
    """The itemset is regular in spells. Its support is that of those spells."""

    items: tuple[Any, ...]
    support: int
    spells: tuple[Spell, ...]


class Periodic(NamedTuple):
    """A row has an item, its usual gap, and the share of its life spent in gaps near that."""

    items: tuple[Any, ...]
    support: int
    period: Gap
    steadiness: float
    last_seen: Time


class Hole(NamedTuple):
    """A hole has two occurrences, how many lie between them, and how many on the thinner side."""

    start: Time
    end: Time
    seen: int
    expected: int


class Interrupted(NamedTuple):
    """A row has an item, the depth of its deepest hole, and all its holes in time order."""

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
