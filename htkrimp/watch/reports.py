"""Defines what a monitor tells: its events, and the standing of each item."""

from typing import Any, Literal, NamedTuple, get_args

from ..model.clock import Gap, Time

Standing = Literal["too_new", "unsteady", "too_slow", "watched", "silent"]
STANDINGS: tuple[Standing, ...] = get_args(Standing)  # htk_standing indexes these.
PACES = "every {}", "every {}, with rests", "at set times of the week", "monthly"  # See htk_pace.


class Event(NamedTuple):
    """An item has fallen silent, or is back. With no items, it is the whole stream."""

    event: Literal["silent", "back"]
    items: tuple[Any, ...]
    group: Any
    time: Time
    last_seen: Time
    period: Gap


class Status(NamedTuple):
    """A status is how an item stands. One that is not watched has a `reason`, and no `deadline`."""

    item: Any
    group: Any
    standing: Standing
    rhythm: str
    last_seen: Time
    deadline: Time | None
    reason: str


class Census(NamedTuple):
    """A census counts the items watched, the silent ones among them, and the others by reason."""

    watched: int = 0
    silent: int = 0
    too_new: int = 0
    unsteady: int = 0
    too_slow: int = 0


Event.__module__ = Status.__module__ = Census.__module__ = "htkrimp"  # Pickles name them so.
