"""The commands `periods` and `overdue`."""

from typing import Any

from ..miner import Miner
from ..model.errors import advice
from ..output.display import plural
from ..output.results import Result
from ..search.overdue import OVERDUE
from ..search.periods import PERIODS
from .jobs import Answer, ListingJob

SOMETHING_IS_OVERDUE = 3


def _say_more(answer: Answer, result: Result[Any]) -> Answer:
    more = f"There are more: {advice(k=None)} lists them all." * result.more
    return answer._replace(advice=f"{more} {answer.advice}".strip())


class PeriodsJob(ListingJob):
    question, method = PERIODS, "periods"

    def report(self, miner: Miner, result: Result[Any]) -> Answer:
        found = plural(len(result), "periodic item"), plural(result.transactions, "transaction")
        answer = super().report(miner, result)._replace(summary=" from ".join(found))
        return _say_more(answer, result)


class OverdueJob(ListingJob):
    question, method, noun = OVERDUE, "overdue", "overdue itemset"
    output_flags = (*ListingJob.output_flags, "check")

    def report(self, miner: Miner, result: Result[Any]) -> Answer:
        if result and self.arguments.check:
            self.status = SOMETHING_IS_OVERDUE
        return _say_more(super().report(miner, result), result)
