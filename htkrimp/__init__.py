"""The k itemsets that occur most often and never stay away longer than a given gap."""

from .calls import mine
from .miner import Miner
from .model.errors import InputError
from .output.results import Itemset, Overdue, Result, Stats
from .search.explaining import Absence, Explanation
from .sources import read

__version__ = "0.1.0"
__all__ = [
    "Absence",
    "Explanation",
    "InputError",
    "Itemset",
    "Miner",
    "Overdue",
    "Result",
    "Stats",
    "mine",
    "read",
]
