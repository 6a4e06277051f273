"""Why a query found fewer than k rules: which of its limits stood in the way."""

from array import array
from collections.abc import Callable

from ..core.binding import Pointer
from ..model.errors import option
from ..model.extent import NO_LIMIT, Extent
from ..model.names import names_of
from ..model.query import NO_LENGTH_LIMIT, Query
from ..output.display import plural
from .searching import searcher
from .shortfall import Inquiry
from .view import StreamView


def _outcome(query: Query, extent: Extent, seen: Pointer) -> str:
    bounds = {
        "max_gap": extent.max_gap < NO_LIMIT,
        "min_support": query.own["floored"],
        "max_length": query.max_length < NO_LENGTH_LIMIT and seen.unions,
        "include": query.include,
        "exclude": query.exclude,
        "consequent": "consequent" in query.own,
    }
    limits = " and ".join(option(name) for name, binds in bounds.items() if binds)
    opening = f"Only {plural(seen.count, 'rule')}" if seen.count else "No rule"
    sentences = [
        f"{opening} came of the {plural(seen.unions, 'itemset')} of two or more items"
        + (f" within {limits}." if limits else " that occur.")
    ]
    if seen.low_confidence:
        best = int(1000 * seen.best_confidence) / 10
        sentences.append(
            f"{seen.low_confidence:,} fell short of {option('min_confidence')},"
            f" the best at {best:g}%."
        )
    if seen.low_lift:
        best = int(100 * seen.best_lift) / 100
        sentences.append(
            f"{seen.low_lift:,} fell short of {option('min_lift')}, the best at {best:g}."
        )
    return " ".join(sentences)


class RuleInquiry(Inquiry):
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
        self._outcome, self._attempt = _outcome(query, extent, seen), attempt

    def _regularities(self, query: Query, extent: Extent) -> "array[int]":
        return self._attempt(query, extent)

    def _opening(self) -> str:
        return self._outcome

    def _blame_included(self) -> str | None:
        """Where an item that every rule needs, or each that a consequent may hold, is in none."""
        query, supports = self._query, self._items.supports
        for keyword, labels in (
            ("include", query.include),
            ("consequent", query.own.get("consequent", ())),
        ):
            absent = [label for label in labels if not supports[self._view.find([label])[0]]]
            if absent and (keyword == "include" or len(absent) == len(labels)):
                names = names_of(absent, query.names)
                shown = " or ".join(repr(names.get(label, label)) for label in absent)
                tracked = "" if self._complete else " that is still tracked"
                return f"No transaction{tracked} holds {shown}: change {option(keyword)}."
        return None
