"""Why a query found fewer than k rules: which of its limits stood in the way."""

from array import array
from collections.abc import Callable

from ..core.binding import Pointer
from ..model.errors import option
from ..model.extent import Extent
from ..model.query import Query
from ..output.display import plural
from .searching import searcher
from .shortfall import Adviser
from .view import StreamView


class RuleAdviser(Adviser):
    """`seen` is the htk_rules_state after the last union. `attempt` tries another query's rules."""

    def __init__(
        self,
        view: StreamView,
        query: Query,
        extent: Extent,
        seen: Pointer,
        attempt: Callable[[Query, Extent], "array[int]"],
    ) -> None:
        super().__init__(view, query, extent, seen.count, searcher(view))
        self._unions, self._attempt = seen.unions, attempt
        self._misses = {
            "min_confidence": (seen.low_confidence, f"{int(1000 * seen.best_confidence) / 10:g}%"),
            "min_lift": (seen.low_lift, f"{int(100 * seen.best_lift) / 100:g}"),
        }

    def _regularities(self, query: Query, extent: Extent) -> "array[int]":
        return self._attempt(query, extent)

    def _opening(self) -> str:
        subject = f"Only {plural(self._found, 'rule')}" if self._found else "No rule"
        within = f"within {limits}" if (limits := self._limits()) else "that occur"
        unions = f"{plural(self._unions, 'itemset')} of two or more items"
        text = f"{subject} came of the {unions} {within}."
        for name, (count, best) in self._misses.items():
            if count:
                text += f" {count:,} fell short of {option(name)}, the best at {best}."
        return text
