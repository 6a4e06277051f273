"""What a monitor tells: its events, and the standing of each item."""

from typing import Any, Literal, NamedTuple, get_args

from ..model.clock import Gap, Time

Standing = Literal["too_new", "unsteady", "too_slow", "watched", "silent"]
STANDINGS: tuple[Standing, ...] = get_args(Standing)  # by htk_standing
PACES = "every {}", "every {}, with rests", "at set times of the week", "monthly"  # by htk_pace


class Event(NamedTuple):
    """An item has fallen silent, or is back. With no items, it is the whole stream."""

    event: Literal["silent", "back"]
    items: tuple[Any, ...]
    group: Any
    time: Time
    last_seen: Time
    period: Gap


class Status(NamedTuple):
    """How an item stands. One that is not watched has a `reason`, and no `deadline`."""

    item: Any
    group: Any
    standing: Standing
    rhythm: str
    last_seen: Time
    deadline: Time | None
    reason: str


class Census(NamedTuple):
    """How many items a monitor watches, how many of these are silent, and why others are not."""

    watched: int = 0
    silent: int = 0
    too_new: int = 0
    unsteady: int = 0
    too_slow: int = 0


Event.__module__ = Status.__module__ = Census.__module__ = "htkrimp"  # as pickles name them
