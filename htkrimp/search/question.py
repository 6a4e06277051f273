"""What a kind of question consists of. A miner, a cluster and a command each ask any of them."""

from collections.abc import Callable, Mapping
from typing import Any, Generic, NamedTuple, TypeVar

from ..core.spelling import folded_keys
from ..model.errors import OptionError, option
from ..model.keywords import Keywords
from ..model.names import merged
from ..model.query import Query
from ..model.settings import SETTINGS, Settings
from ..output.results import Result
from .matching import match_labels
from .view import StreamView

Answer = TypeVar("Answer")


class Question(NamedTuple, Generic[Answer]):
    keywords: Keywords
    answer: Callable[[StreamView, Query], Answer]
    prepare: Callable[[Query, Mapping[str, Any]], Query] = lambda query, given: query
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
        return self.prepare(Query.parse(self.keywords, given), given)

    def ask(self, view: StreamView, query: Query) -> Answer:
        self.check(query, view.settings)
        self.check_groups(view.group_type)
        names = folded_keys(query.names) if view.account.folded else query.names
        query = query.under(view.settings)._replace(names=merged(view.names, names))
        query = match_labels(view, query, self.keywords)
        answer = self.answer(view, query)
        if isinstance(answer, Result):
            answer.show_by(query.names)
            answer.unmatched, answer.reading = query.unmatched, str(view.account)
        return answer
