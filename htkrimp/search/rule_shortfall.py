"""Why a query found fewer than k rules: which of its limits stood in the way."""

from typing import Any

from ..core.criterion import Criterion
from ..model.errors import option
from ..model.extent import NO_LIMIT
from ..model.names import names_of
from ..model.query import NO_LENGTH_LIMIT, Query
from ..output.display import plural
from ..output.results import Shortfall
from .searching import Found
from .view import StreamView


def _blame_items(view: StreamView, query: Query, found: Found) -> str | None:
    """Where an item that every rule needs, or each that a consequent may hold, is in none."""
    supports = view.tallies(Criterion.plain(found.extent)).supports
    for keyword, labels in (
        ("include", query.include),
        ("consequent", query.own.get("consequent", ())),
    ):
        absent = [label for label in labels if not supports[view.find([label])[0]]]
        if absent and (keyword == "include" or len(absent) == len(labels)):
            names = names_of(absent, query.names)
            shown = " or ".join(repr(names.get(label, label)) for label in absent)
            tracked = "" if view.admitted_until is None else " that is still tracked"
            return f"No transaction{tracked} holds {shown}: change {option(keyword)}."
    return None


def explain_few_rules(view: StreamView, query: Query, found: Found, seen: Any) -> Shortfall:
    """`seen` is the htk_rules_state after the last union."""
    if not found.extent.transactions:
        return Shortfall("There are no transactions.")
    if blamed := _blame_items(view, query, found):
        return Shortfall(blamed)
    bounds = {
        "max_gap": found.extent.max_gap < NO_LIMIT,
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
    return Shortfall(" ".join(sentences))
