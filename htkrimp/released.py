"""Opens results that version 0.1.0 pickled, by standing in for the modules that they name."""

import sys
from array import array
from collections import namedtuple
from typing import Any

from .model.clock import Clock
from .model.parameters import Share
from .model.rows import Itemset, Overdue
from .model.settings import Settings as Meaning
from .output import results
from .output.columns import Column, Figures, Itemsets, Table
from .output.results import Level, Stats
from .search.explaining import Absence, Explanation

__all__ = ["Absence", "Clock", "Explanation", "Itemset", "Level", "Overdue"]
__all__ += ["Meaning", "Share", "Stats"]

Columns = namedtuple("Columns", ["supports", "regularities", "bounds", "items", "links"])


class Listing:
    """This class stands in for 0.1.0's Listing when a pickled result is loaded."""


class Result(results.Result[Any]):
    def __setstate__(self, state: dict[str, Any]) -> None:
        old = vars(state.pop("_listing"))
        supports, gaps, bounds, items, _ = old["columns"]
        columns: dict[str, Column] = {
            "items": Itemsets(bounds, items, old["labels"]),
            "support": Figures("count", supports),
            "regularity": Figures("gap", gaps, old["clock"]),
        }
        table = Table(old["row_type"], len(supports), columns)
        if (now := old["_overdue_at"]) is not None:
            seen = array("q", [now - gap for gap in gaps])
            columns["last_seen"] = Figures("time", seen, old["clock"])
            table = table._replace(headings={"regularity": "silent for"})
        vars(self).update(state, table=table)
        self.__class__ = results.Result  # type: ignore[assignment]


for _module in ("results", "itemsets", "clock", "explaining", "settings", "parameters"):
    sys.modules[f"htkrimp.{_module}"] = sys.modules[__name__]
