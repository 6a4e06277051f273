"""The commands `periods` and `overdue`."""

from typing import Any

from ..model.errors import InputError
from ..model.parameters import Amount
from ..output.display import plural
from ..output.results import Result
from ..search.overdue import OVERDUE
from ..search.periods import PERIODS
from .jobs import Answer, ListingJob

SOMETHING_IS_OVERDUE = 3


class PeriodsJob(ListingJob):
    question, method, noun = PERIODS, "periods", "periodic item"

    def summary(self, result: Result[Any], asked_gap: Amount | None) -> str:
        return f"{plural(len(result), self.noun)} from {plural(result.transactions, 'transaction')}"


class OverdueJob(ListingJob):
    question, method, noun = OVERDUE, "overdue", "overdue itemset"
    output_flags = (*ListingJob.output_flags, "check")

    def exit_status(self, answer: Answer) -> int:
        """A check that nothing could have failed is no sign of health."""
        result = answer.itemsets
        assert isinstance(result, Result)
        if not self.arguments.check:
            return 0
        if not result.transactions:
            raise InputError("--check has nothing to check: there are no transactions")
        if not result and result.why:
            raise InputError("--check has nothing to check: no item could be overdue")
        return SOMETHING_IS_OVERDUE if result else 0
