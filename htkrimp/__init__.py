"""Finds the k itemsets that occur most often and never stay away longer than a given gap."""

from typing import TYPE_CHECKING, Any

from . import released  # noqa: F401 (it stands in for the modules of 0.1.0)
from .calls import holes, mine, overdue, periods, rules, spells
from .miner import Miner
from .model.errors import InputError
from .model.rows import Hole, Interrupted, Itemset, Overdue, Periodic, Recurring, Rule, Spell
from .output.results import Level, Result, Stats
from .search.explaining import Absence, Explanation
from .sources import read

if TYPE_CHECKING:
    from .monitor import Census, Event, Monitor, Status

__version__ = "0.2.0"
__all__ = ["Miner", "Monitor", "holes", "mine", "overdue", "periods", "read", "rules", "spells"]
__all__ += ["Absence", "Census", "Explanation", "InputError", "Level", "Result", "Stats", "Status"]
__all__ += ["Event", "Hole", "Interrupted", "Itemset", "Overdue", "Periodic", "Recurring"]
__all__ += ["Rule", "Spell"]


def __getattr__(name: str) -> Any:
    """A monitor needs much that mining does not, so it is imported when it is asked for."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from . import monitor

    return getattr(monitor, name)


# Pickles name what a query returns by its public name, so its module is free to move.
for _public in map(globals().get, __all__):
    if isinstance(_public, type) and issubclass(_public, tuple | Result):
        _public.__module__ = __name__
