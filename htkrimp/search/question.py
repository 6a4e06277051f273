"""What a kind of question consists of. A miner, a cluster and a command each ask any of them."""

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
from ..output.results import Result
from .matching import match_labels
from .view import StreamView

Answer = TypeVar("Answer")


def keeping_settings(given: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the settings of a miner that drops no item, for a question with no tolerance."""
    for name in TOLERANCES:
        if given.get(name) is not None:
            raise OptionError(
                name,
                "does not apply to spells, which any lapse ends, or to periods, which have"
                f" {option('min_steadiness')}",
            )
    keeps_all = given.get("window") or given.get("every")
    return SETTINGS.pick(given) | ({} if keeps_all else {"history": True})


class Question(NamedTuple, Generic[Answer]):
    keywords: Keywords
    answer: Callable[[StreamView, Query], Answer]
    prepare: Callable[[Query], Query] = lambda query: query
    """Checks and completes a query, before any data is read."""
    settings: Callable[[Mapping[str, Any]], dict[str, Any]] = SETTINGS.pick
    """Picks, from the keywords of a single call, the settings of a miner that can answer it."""
    check: Callable[[Query, Settings], None] = lambda query, settings: None
    """Refuses what a miner with these settings could not answer, whatever its data."""
    by_group: bool = False
    """Whether it can be asked of each group."""

    def check_groups(self, grouped: object) -> None:
        if grouped and not self.by_group:
            raise OptionError(
                "by",
                "serves mine, spells, periods and overdue."
                f" For anything else, choose one group with {option('where')}",
            )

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

    def ask(self, view: StreamView, query: Query) -> Answer:
        self.check(query, view.settings)
        self.check_groups(view.group_type)
        names = folded_keys(query.names) if view.account.folded else query.names
        query = query.under(view.settings)._replace(names=merged(view.names, names))
        query = match_labels(view, query, self.keywords)
        try:
            answer = self.answer(view, query)
        except OverBudget as error:
            raise MemoryError(f"{error.args[0]} while searching: {self._way_out(query)}") from None
        if isinstance(answer, Result):
            answer.show_by(query.names)
            answer.unmatched, answer.reading = query.unmatched, str(view.account)
        return answer
