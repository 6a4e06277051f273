"""Which itemsets were regular, and have now been away for too long?"""

from collections.abc import Mapping
from typing import Annotated, Any

from ..model.clock import Time
from ..model.errors import OptionError, advice, option
from ..model.keywords import Keywords
from ..model.query import K, LimitKeywords, Query
from ..model.settings import MAX_GAP, SETTINGS, time_option
from ..output.results import Result
from .question import Question
from .searching import answer
from .view import StreamView


class OverdueKeywords(LimitKeywords, total=False):
    now: Annotated[
        Time | str | None, time_option("the present time; default: the last transaction's")
    ]


def _prepare(query: Query, given: Mapping[str, Any]) -> Query:
    return query._replace(end=query.own.get("now"), overdue=True)


def _settings(given: Mapping[str, Any]) -> dict[str, Any]:
    keeps_all = given.get("window") or given.get("every")
    return SETTINGS.pick(given) | ({} if keeps_all else {"history": True})


def _answer(view: StreamView, query: Query) -> Result[Any]:
    settings = view.settings
    if not (query.max_gap or settings.max_gap):
        raise OptionError("max_gap", "is needed: without one nothing is ever overdue")
    if settings.absolute_gap and not (settings.window or settings.every or settings.history):
        raise OptionError(
            "max_gap",
            "makes this miner drop the items that have lapsed, which overdue needs:"
            f" make it with a {option('window')}, or with {advice(history=True)}",
        )
    return answer(view, query)


OVERDUE = Question(Keywords(OverdueKeywords, k=K, max_gap=MAX_GAP), _answer, _prepare, _settings)
