"""Counting itemsets that are given, which needs no search."""

from array import array

from ..core.criterion import Criterion, Tallies
from ..core.search import batch_of, words_to_bytes
from ..core.tracer import GivenItemsets
from .view import StreamView


def count_itemsets(
    view: StreamView,
    criterion: Criterion,
    transactions: int,
    ids: "array[int]",
    supports: "array[int]",
    itemsets: GivenItemsets,
) -> Tallies:
    """Their exact tallies, whether they pass or not. `supports` are those of the `ids`.

    Sorted itemsets are the quickest to count, as neighbours share work.
    """
    tallies, counting = Tallies(criterion), view.counting(ids)
    step = max(counting.tally_limit // criterion.width, 1)
    with counting:
        for start in range(0, itemsets.size, step):
            some = itemsets.pointer(start, min(start + step, itemsets.size))
            with batch_of(view.budget, criterion, transactions, some, supports) as batch:
                tallies.data += words_to_bytes(counting(batch), batch.tally_size)
    return tallies
