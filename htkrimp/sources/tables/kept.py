"""What a hook is shown of a table with ids, just before its rows are grouped."""

from collections.abc import Callable
from datetime import tzinfo
from typing import NamedTuple

from ...model.clock import Clock
from ..batch import Batches
from ..places import Places
from .database import Database


class Kept(NamedTuple):
    """The table `kept` has place, items, ticks, east and the keys. A hook may take rows out."""

    database: Database
    places: Places
    keys: list[str]
    id: str  # SQL for the keys as one text
    clock: Clock
    zone: tzinfo | None  # which gives the offsets, if `east` does not
    day: Callable[[str, str], str | None] | None
    """Where ids may start again each day, gives SQL for the day of some ticks and their offset."""
    group: Callable[[], object]
    """Checks the ids' days, and makes the table `groups`, of the keys, ticks and opening place."""
    form: Batches  # with no batches
