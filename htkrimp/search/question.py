"""Defines what a question consists of, so that a miner, a cluster and a command ask it alike."""

from collections.abc import Callable, Mapping
from typing import Any, Generic, NamedTuple, TypeVar

from ..core.binding import OverBudget
from ..core.spelling import folded_keys
from ..model.errors import OptionError, advice, option
from ..model.keywords import Keywords
from ..model.names import merged
from ..model.query import Query
from ..model.regularity import TOLERANCES
from ..model.settings import SETTINGS, Settings
from ..output.results import Result, Shortfall
from .groups import EachGroup, GroupHints, ask_one_group
from .matching import match_labels
from .view import StreamView

Answer = TypeVar("Answer")


def keeping_settings(given: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the settings of a miner that drops no item, for a question with no tolerance."""
    for name in TOLERANCES:
        if given.get(name) is not None:
            raise OptionError(name, "applies only to mine, rules and explain")
    keeps_all = given.get("window") or given.get("every")
    return SETTINGS.pick(given) | ({} if keeps_all else {"history": True})


class Question(NamedTuple, Generic[Answer]):
    keywords: Keywords
    answer: Callable[[StreamView, Query], Answer]
    prepare: Callable[[Query], Query] = lambda query: query
    """This checks and completes a query, before any data is read."""
    settings: Callable[[Mapping[str, Any]], dict[str, Any]] = SETTINGS.pick
    """This picks, from the keywords of a single call, the settings of a miner that can answer."""
    check: Callable[[Query, Settings], None] = lambda query, settings: None
    """The check refuses what a miner with these settings could not answer, whatever its data."""
    finish: Callable[[StreamView, Query, Answer], None] = lambda view, query, answer: None
    """This changes the answer where that needs all groups at once, given the whole stream."""
    hints: GroupHints = GroupHints()

    def parse(self, **given: Any) -> Query:
        """Takes those of the keywords that are this question's."""
        return self.prepare(Query.parse(self.keywords, given))

    def _way_out(self, query: Query) -> str:
        """Names those of this question's keywords that would let its search fit in memory."""
        ways = {"min_support": f"raise {option('min_support')}"}
        if (query.k or 0) > 1 and not query.maximal:
            ways["k"] = f"lower {option('k')}"
        if query.min_length > 1:
            ways["min_length"] = f"lower {option('min_length')}"
        if query.max_length > max(query.min_length, len(query.include), 2):
            ways["max_length"] = f"set {option('max_length')} lower"
        if query.ties:
            ways["ties"] = f"leave out {option('ties')}"
        if not (query.closed or query.maximal):
            ways["closed"] = f"add {advice(closed=True)} to skip what a superset implies"
        offered = [way for name, way in ways.items() if name in self.keywords]
        return ", or ".join(filter(None, [", ".join(offered), f"raise {option('memory_limit')}"]))

    def _answer(self, view: StreamView, query: Query) -> Any:
        if not (view.group_type or "group" in query.own):
            return self.answer(view, query)
        if "group" in self.keywords:
            return ask_one_group(view, query, self.answer)
        return EachGroup(view, query, self.answer, self.hints).result()

    def ask(self, view: StreamView, query: Query) -> Answer:
        self.check(query, view.settings)
        names = folded_keys(query.names) if view.account.folded else query.names
        query = query.under(view.settings)._replace(names=merged(view.names, names))
        query = match_labels(view, query, self.keywords)
        try:
            answer: Answer = self._answer(view, query)
            self.finish(view, query, answer)
        except OverBudget as error:
            raise MemoryError(f"{error.args[0]} while searching: {self._way_out(query)}") from None
        if isinstance(answer, Result):
            if not answer.transactions:
                answer.shortfall = Shortfall("There are no transactions.")
            elif not view.can_wait:
                answer.settle_advice()
            answer.show_by(query.names)
            answer.unmatched, answer.reading = query.unmatched, str(view.account)
        return answer
