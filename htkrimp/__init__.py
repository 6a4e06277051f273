"""The k itemsets that occur most often and never stay away longer than a given gap."""

from .errors import InputError
from .explaining import Absence, Explanation
from .miner import Miner, mine
from .results import Itemset, Overdue, Result, Stats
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
