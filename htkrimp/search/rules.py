"""Which items bring which others with them, all through the stream?"""

from array import array
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from math import inf
from typing import Annotated, Any

from ..core.binding import Pointer
from ..core.criterion import Criterion
from ..core.rules import RANKS, RuleMaker
from ..model.errors import OptionError, option
from ..model.extent import Extent
from ..model.keywords import Keywords, Option, choice_option, count_option, share_option
from ..model.parameters import ShareLike, parse_ratio
from ..model.query import MOST_K, NO_LENGTH_LIMIT, Items, K, Query, SearchKeywords, items_option
from ..model.regularity import RegularKeywords
from ..model.rows import Rule
from ..model.settings import MAX_GAP, Settings
from ..output.columns import Column, Figures, Itemsets, Table
from ..output.results import Result
from .groups import GroupHints
from .question import Question
from .searching import Found, find, result_of, tolerance_columns
from .top import at_any_gap, check_k
from .view import StreamView, count_itemsets

MOST_UNIONS = 1_000_000  # A small k looks no further, unless min_support says how far.
MOST_TRIED_UNIONS = 50_000  # A trial that is run for advice looks no further.


class RulesKeywords(SearchKeywords, RegularKeywords, total=False):
    min_confidence: Annotated[
        ShareLike, share_option("the share of X's transactions that hold Y", "50%")
    ]
    min_lift: Annotated[
        ShareLike, Option(parse_ratio, "that share over Y's share of all; default: 1", "RATIO", 1)
    ]
    max_consequent: Annotated[
        int | None, count_option("the most items in Y; default: 1", 1, most=NO_LENGTH_LIMIT)
    ]
    consequent: Annotated[Items | None, items_option("the items that Y may hold; default: any")]
    rank: Annotated[
        str,
        choice_option(
            "support, the default; or confidence or lift, which need a max gap or a least support",
            RANKS,
        ),
    ]


def _prepare(query: Query) -> Query:
    for name in ("min_confidence", "min_lift"):
        if max(query.own.get(name, [0])) >= 2**128:
            raise OptionError(name, "must have at most 38 digits")
    if query.own.get("consequent") == ():
        raise OptionError("consequent", "must name at least one item")
    return check_k(query)


def _check(query: Query, settings: Settings) -> None:
    if query.rank != "support" and not (query.max_gap or settings.max_gap or query.floored):
        raise OptionError(
            "rank",
            f"by {query.rank} would put first what happened once or twice by chance:"
            f" give {option('max_gap')} or {option('min_support')}",
        )


def _make_rules(view: StreamView, query: Query, found: Found) -> RuleMaker:
    ids, extent = found.seeds.ids, found.extent
    supports = array("q", found.items.pick(ids).supports)
    allowed = set(view.find(query.own["consequent"]) if "consequent" in query.own else ids)
    consequents = bytes(map(allowed.__contains__, ids))
    maker = RuleMaker(view.budget, query, extent.transactions, found.answers, supports, consequents)
    maker.run(
        partial(count_itemsets, view, Criterion.plain(extent), extent.transactions, ids, supports)
    )
    return maker


def _zhangs_metric(n: int, x: int, y: int, s: int) -> float:
    most = max(s * (n - x), x * (y - s))
    return (s * n - x * y) / most if most else 0


# Of n transactions, x hold X, y hold Y, and s both. The names and the edge cases are mlxtend's.
_METRICS: dict[str, Callable[[int, int, int, int], float]] = {
    "leverage": lambda n, x, y, s: (s * n - x * y) / (n * n),
    "conviction": lambda n, x, y, s: (n - y) * x / (n * (x - s)) if s < x else inf,
    "zhangs_metric": _zhangs_metric,
    "jaccard": lambda n, x, y, s: s / (x + y - s),
    "certainty": lambda n, x, y, s: (s * n - x * y) / (x * (n - y)) if y < n else 0,
    "kulczynski": lambda n, x, y, s: (s / x + s / y) / 2,
}


def _table(view: StreamView, query: Query, found: Found, maker: RuleMaker) -> Table:
    answers, labels, whole = found.answers, found.seeds.labels, found.extent.transactions
    with view.budget.holding(maker.result_bytes):
        x_bounds, x_items, x_supports = maker.side(consequent=False)
        y_bounds, y_items, y_supports = maker.side(consequent=True)
        supports = maker.pick(answers.supports)
        confidences, lifts = maker.ratios()
        measures = list(map(maker.pick, answers.measures))
        columns: dict[str, Column] = {
            "antecedent": Itemsets(x_bounds, x_items, labels),
            "consequent": Itemsets(y_bounds, y_items, labels),
            "support": Figures("count", supports),
            "regularity": Figures("gap", maker.pick(answers.regularities), view.clock),
            "confidence": Figures("share", confidences),
            "lift": Figures("ratio", lifts),
            **tolerance_columns(measures, query, found.extent, view.clock),
        }

    def metric(formula: Callable[[int, int, int, int], float]) -> Figures:
        values = map(partial(formula, whole), x_supports, y_supports, supports)
        return Figures("ratio", array("d", values))

    derived: dict[str, Callable[[], Column]] = {
        "antecedent_support": partial(Figures, "count", x_supports),
        "consequent_support": partial(Figures, "count", y_supports),
        **{name: partial(metric, formula) for name, formula in _METRICS.items()},
    }
    return Table(Rule, len(supports), columns, derived, noun="rule")


@contextmanager
def _best_rules(
    view: StreamView, query: Query, extent: Extent | None = None, rank: str = "support"
) -> Iterator[tuple[Found, RuleMaker]]:
    """Takes ever more unions, in this `rank`, until no later one can matter to the rules."""
    k, consequent = query.k or 1, query.own.get("consequent", ())
    required = consequent if len(consequent) == 1 else ()  # Every union then holds it.
    unions = query._replace(rank=rank, include=tuple(dict.fromkeys(query.include + required)))
    needs_all = query.k is None or query.rank == "lift"
    most = None if needs_all else min(max(4 * k, view.resources.engine.first_unions), MOST_K)
    while True:
        found = find(view, unions._replace(k=most), extent)
        with _make_rules(view, query, found) as maker:
            count = maker.state.count
            if maker.state.final or most in (None, MOST_K) or len(found.answers.supports) < most:
                yield found, maker
                return
        if query.trial and most >= MOST_TRIED_UNIONS:
            raise TimeoutError
        if most >= max(MOST_UNIONS, 16 * k) and not query.floored:
            raise OptionError(
                "min_support",
                f"is needed to say how far to look: the {most:,} commonest itemsets do not settle"
                f" the best {k:,} rules."
                f" Or lower {option('min_confidence')} or {option('min_lift')}",
            )
        growth = min(max(2 * k // count, 2), 8) if 0 < count < k else 8
        most = min(most * growth, MOST_K if most >= MOST_UNIONS else MOST_UNIONS)


def _run_trial(view: StreamView, query: Query, extent: Extent) -> "array[int]":
    """Returns the regularities of a trial's rules, which are the lowest if it ranks by them."""
    rank = "regularity" if query.rank == "regularity" else "support"
    trial = query._replace(rank="support", trial=True)
    with _best_rules(view, trial, extent, rank) as (found, maker):
        return maker.pick(found.answers.regularities)


def _misses(state: Pointer) -> list[str]:
    """Says how many rules failed each threshold, given the htk_rules_state after the last union."""
    misses = {
        "min_confidence": (state.low_confidence, f"{int(1000 * state.best_confidence) / 10:g}%"),
        "min_lift": (state.low_lift, f"{int(100 * state.best_lift) / 100:g}"),
    }
    return [
        f"{count:,} fell short of {option(name)}, the best at {best}."
        for name, (count, best) in misses.items()
        if count
    ]


def _answer(view: StreamView, query: Query) -> Result[Any]:
    with _best_rules(view, query) as (found, maker):
        table, misses = _table(view, query, found, maker), _misses(maker.state)
    return result_of(view, query, found, table, _run_trial, misses)


def _any_pair(query: Query) -> Query:
    return query._replace(k=1, min_length=2, rank="support")


_LENGTH = count_option("the most items in a rule; default: 3", 3, least=2, most=NO_LENGTH_LIMIT)
RULES = Question(
    Keywords(RulesKeywords, k=K, max_gap=MAX_GAP, max_length=_LENGTH),
    _answer,
    _prepare,
    check=_check,
    hints=GroupHints(screen=_any_pair, easier=lambda it: at_any_gap(it)._replace(rank="support")),
)
