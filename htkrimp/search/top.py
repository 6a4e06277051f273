"""Which regular itemsets are the most frequent?"""

from typing import Annotated, Any

from ..model.errors import OptionError, advice, option
from ..model.keywords import Keywords, choice_option, count_option, share_option, switch
from ..model.parameters import ShareLike
from ..model.query import NO_LENGTH_LIMIT, K, Query, SearchKeywords
from ..model.regularity import RegularKeywords
from ..model.settings import MAX_GAP, Settings
from ..output.results import Result
from .groups import GroupHints
from .question import Question
from .searching import find, result_of, tolerance_columns
from .view import StreamView


class ConstraintKeywords(SearchKeywords, total=False):
    min_length: Annotated[
        int | None, count_option("the fewest items in an itemset", most=NO_LENGTH_LIMIT)
    ]
    closed: Annotated[bool, switch("leave out itemsets with an equally common superset")]
    ties: Annotated[bool, switch("also return all that have the k-th support")]


class TopKeywords(ConstraintKeywords, RegularKeywords, total=False):
    maximal: Annotated[bool, switch("leave out itemsets with a regular, common enough superset")]
    min_all_confidence: Annotated[
        ShareLike, share_option("the least support, as a share of the commonest item's")
    ]
    rank: Annotated[
        str,
        choice_option(
            "support, the default; or regularity, for the shortest longest gap first",
            ("support", "regularity"),
        ),
    ]


def check_k(query: Query) -> Query:
    if query.k is None and not query.floored:
        raise OptionError("min_support", f"is needed, as {advice(k=None)} asks for all itemsets")
    return query


def at_any_gap(query: Query) -> Query:
    """Returns a query for the first row, however irregular that is."""
    strict = query._replace(min_coverage=None, slack=None, min_on_time=None)
    return strict._replace(k=1, max_gap=None, ties=False, maximal=False)


def _check(query: Query, settings: Settings) -> None:
    if query.maximal and not (query.max_gap or settings.max_gap or query.floored):
        raise OptionError(
            "maximal",
            f"needs a {option('max_gap')} or a {option('min_support')}:"
            " without either it would only list the transactions",
        )


def _answer(view: StreamView, query: Query) -> Result[Any]:
    found = find(view, query)
    table = found.table(view.clock)
    measures = tolerance_columns(found.answers.measures, query, found.extent, view.clock)
    if query.min_all_confidence is not None:
        measures["all_confidence"] = table.column("all_confidence")
    return result_of(view, query, found, table._replace(columns={**table.columns, **measures}))


_K = K._replace(help="how many itemsets; default: 10, or as a command all, given a least support")
_HINTS = GroupHints(in_bulk=True, easier=lambda it: at_any_gap(it)._replace(rank="regularity"))
TOP = Question(
    Keywords(TopKeywords, k=_K, max_gap=MAX_GAP), _answer, check_k, check=_check, hints=_HINTS
)
