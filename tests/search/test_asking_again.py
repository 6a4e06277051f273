"""A miner that is asked again counts only what is new, and answers as a fresh one does."""

import pytest
from streams import baskets, fed, with_times

from htkrimp.core.search import Counter
from htkrimp.model.engines import Engine

REMEMBERING = Engine(partitions=60, memo_from=0, deep_from=0)
QUERIES = [
    {"k": 60},
    {"k": 60, "max_gap": 12},
    {"k": 60, "max_gap": "6%"},
    {"k": 200, "max_gap": 40, "closed": True},
    {"k": 30, "rank": "regularity", "min_length": 2},
    {"k": None, "min_support": 15, "maximal": True},
    {"k": 60, "max_gap": 12, "slack": 6},
]
TIMED_QUERIES = [{"k": 60, "end": 1500}, {"k": 60, "skip_idle": 5}]


@pytest.mark.parametrize("timed", [False, True])
@pytest.mark.parametrize("mixed", [False, True], ids=["the same query", "others between"])
def test_each_answer_is_that_of_a_fresh_miner(mixed, timed):
    rows = with_times(baskets(900)) if timed else baskets(900)
    asked = [*TIMED_QUERIES, *QUERIES] if timed else QUERIES
    for queries in [asked] if mixed else [[query] for query in asked]:
        with fed(rows[:200], algorithm=REMEMBERING) as miner:
            for end in 201, 201, 330, 340, 900:
                miner.update(rows[miner.transactions : end], timed=timed)
                with fed(rows[:end]) as fresh:
                    for query in queries:
                        assert miner.top(**query) == fresh.top(**query), (end, query)


def test_only_the_new_rows_are_counted(monkeypatch):
    rows, ranges, count = [["a", "b", "c"], ["a", "b"], ["a", "c", "d"]] * 100, set(), Counter.count

    def watched(counter, asked, after, last, go_on):
        ranges.add((after, last))
        return count(counter, asked, after, last, go_on)

    with fed(rows, algorithm=REMEMBERING) as miner:
        miner.top(8)
        miner.update(rows[:3])
        monkeypatch.setattr(Counter, "count", watched)
        assert miner.top(8)[-1].support == 101
    assert ranges == {(300, 303)}
