"""The k itemsets that occur most often and never stay away longer than a given gap."""

from . import released
from .calls import mine, overdue, periods, spells
from .miner import Miner
from .model.errors import InputError
from .model.rows import Itemset, Overdue, Periodic, Recurring, Spell
from .output.results import Level, Result, Stats
from .search.explaining import Absence, Explanation
from .sources import read

__version__ = "0.1.0"
__all__ = [
    "Absence",
    "Explanation",
    "InputError",
    "Itemset",
    "Level",
    "Miner",
    "Overdue",
    "Periodic",
    "Recurring",
    "Result",
    "Spell",
    "Stats",
    "mine",
    "overdue",
    "periods",
    "read",
    "spells",
]

# Pickles name what a query returns by its public name, so its module is free to move.
for _public in map(globals().get, __all__):
    if isinstance(_public, type) and issubclass(_public, tuple | Result):
        _public.__module__ = __name__
released.stand_in()
