"""Defines the methods that a miner in this process and one on a cluster have in common."""

from typing import Any, Self, Unpack

from ..model.keywords import takes
from ..model.parameters import AmountLike
from ..model.query import Items
from ..model.rows import Itemset, Recurring, Rule
from ..output.results import Result
from .explaining import EXPLAIN, ExplainKeywords, Explanation
from .question import Answer, Question
from .rules import RULES, RulesKeywords
from .spells import SPELLS, SpellsKeywords
from .top import TOP, TopKeywords


class BaseMiner:
    def _ask(self, question: Question[Answer], **given: Any) -> Answer:
        raise NotImplementedError

    @takes(TOP.keywords)
    def top(
        self,
        k: int | None = 10,
        *,
        max_gap: AmountLike | None = None,
        **keywords: Unpack[TopKeywords],
    ) -> Result[Itemset]:
        """Returns the k best regular itemsets so far, of those that meet the constraints.

        k=None is all of them, and needs `min_support`. `max_gap` is for this query alone, and no
        larger than the miner's if that is absolute.
        """
        return self._ask(TOP, k=k, max_gap=max_gap, **keywords)

    @takes(RULES.keywords)
    def rules(
        self,
        k: int | None = 10,
        *,
        max_gap: AmountLike | None = None,
        **keywords: Unpack[RulesKeywords],
    ) -> Result[Rule]:
        """Returns the k best rules X → Y whose items are regular together."""
        return self._ask(RULES, k=k, max_gap=max_gap, **keywords)

    @takes(SPELLS.keywords)
    def spells(
        self,
        k: int | None = 10,
        *,
        max_gap: AmountLike | None = None,
        **keywords: Unpack[SpellsKeywords],
    ) -> Result[Recurring]:
        """Returns the k best itemsets that were regular for a while, with their spells' dates."""
        return self._ask(SPELLS, k=k, max_gap=max_gap, **keywords)

    @takes(EXPLAIN.keywords)
    def explain(
        self,
        items: Items,
        *,
        max_gap: AmountLike | None = None,
        **keywords: Unpack[ExplainKeywords],
    ) -> Explanation:
        """Tells everything about one itemset, regular or not, with its longest absences."""
        return self._ask(EXPLAIN, items=items, max_gap=max_gap, **keywords)

    def close(self) -> None:
        raise NotImplementedError

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
