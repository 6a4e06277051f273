"""More items than the usual streams have: families are sorted in parts, and pairs are listed."""

import random

import oracle
import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import engines, ranks, top_constraints

from htkrimp import Miner, mine
from htkrimp.model.engines import Engine


def skewed_rows(seed, labels):
    """Short rows, and a few long ones of rare items, which outgrow the room for their pairs."""
    dice = random.Random(seed)
    weights = [1 / (label + 3) for label in range(labels)]
    rows = [["a", *dice.choices(range(labels), weights, k=dice.randrange(4))] for _ in range(200)]
    for row in dice.sample(rows, 2):
        row[1:] = dice.sample(range(labels // 2, labels), 8)
    return [row[dice.random() < 0.5 :] for row in rows]


@given(
    st.builds(skewed_rows, st.integers(0, 10**6), st.sampled_from([40, 300, 2000])),
    st.sampled_from([None, 1, 30, 100, 400]),
    st.sampled_from([None, None, 100, 190]),
    engines,
    ranks,
    top_constraints(),
)
def test_against_brute_force(rows, k, gap, engine, rank, limits):
    asked = limits | {"rank": rank}
    if limits["include"]:
        asked |= {"include": ["a"], "exclude": []}
    else:
        asked |= {"exclude": [1]}
    assert mine(rows, k, gap, algorithm=engine, **asked) == oracle.top(rows, k, gap, **asked)


@pytest.mark.parametrize("k", [None, 300])
def test_a_listing_that_overflows_still_shows_what_is_not_closed(k):
    rows = [[item] for item in range(200)] * 2 + [range(200, 210)]
    assert mine(rows, k, min_support=1, closed=True) == oracle.top(rows, k, closed=True)


def visits(count):
    dice = random.Random(0)
    return [
        [f"visit {row}", f"user {dice.randrange(count // 10)}", f"page {dice.randrange(20)}"]
        for row in range(count)
    ]


@pytest.mark.parametrize("threads", [1, 3])
def test_pairs_that_never_occur_are_not_counted(threads):
    rows, engine = visits(3000), Engine(partitions=500, count_threads_from=0, tids_per_thread=500)
    result = mine(rows, 10, min_length=3, threads=threads, algorithm=engine)
    assert result == oracle.top(rows, 10, min_length=3)
    assert result.stats.candidates_counted < 30 * len(rows)


def test_maximal_itemsets_take_no_visit_to_each_subset():
    """No two items have the same rows, and the last is irregular together with any other."""
    rows = [[item for item in range(60) if row not in (2 * item, 400)] for row in range(600)]
    rows = [row + [60] * (at not in (300, 401)) for at, row in enumerate(rows)]
    result = mine(rows, 5, max_gap=2, maximal=True)
    assert [row.items for row in result] == [(60,), tuple(range(60))]
    assert result.stats.candidates_verified < 10_000


def test_a_raised_floor_does_not_make_an_itemset_maximal():
    rows, engine = visits(200), Engine(many_seeds=2)
    asked = {"min_support": 1, "maximal": True}
    assert mine(rows, 3, algorithm=engine, **asked) == oracle.top(rows, 3, **asked)


def test_maximal_needs_a_limit():
    with pytest.raises(ValueError, match="maximal needs a max_gap or a min_support"):
        mine("never opened.dat", maximal=True)
    with pytest.raises(ValueError, match="maximal needs a max_gap or a min_support"):
        Miner().top(maximal=True)
    assert Miner(5).top(maximal=True) == []


def test_all_confidence_is_a_column_where_it_is_tested():
    pytest.importorskip("pyarrow")
    rows = [["a", "b"], ["a", "b"], ["a", "c"], ["a"]]
    result = mine(rows, 4, min_all_confidence="50%")
    assert [(row["items"], row["all_confidence"]) for row in result.to_arrow().to_pylist()] == [
        (["a"], 1), (["b"], 1), (["a", "b"], 0.5), (["c"], 1),
    ]  # fmt: skip


@pytest.mark.parametrize("asked", [{"k": 1, "ties": True}, {"k": None, "min_support": 1}])
def test_an_answer_that_cannot_fit_is_refused_unmade(asked):
    with Miner(memory_limit="1GB") as miner:
        miner.update([range(45)] * 3)
        with pytest.raises(MemoryError, match="closed=True"):
            miner.top(**asked)
        assert miner.top(**asked, closed=True).stats.peak_memory < 10**7


@pytest.mark.parametrize("deep_from", [0, 1])
def test_thousands_of_items_with_the_same_rows_take_little_memory(deep_from):
    rows = [range(3000)] * 2 + [[-1]] * 8
    with Miner(memory_limit="8MB", threads=1, algorithm=Engine(deep_from=deep_from)) as miner:
        miner.update(rows)
        assert list(miner.top(1, min_length=2)) == [((0, 1), 2, 8)]
        assert miner.top(4000, min_length=2)[-1] == ((1, 1002), 2, 8)
        assert miner.rules(1)[0][:3] == ((1,), (0,), 2)
        if deep_from:
            found = miner.top(3, min_support=1, maximal=True)
            assert [row.items for row in found] == [(-1,), tuple(range(3000))]


def test_items_that_each_occur_once_take_little_memory():
    rows = [["a", f"u{row}", f"v{row // 4}"] for row in range(60_000)]
    with Miner(memory_limit="40MB", threads=1, algorithm=Engine(many_seeds=1000)) as miner:
        miner.update(rows)
        assert list(miner.top(1, min_length=2)) == [(("a", "v0"), 4, 59_996)]


@pytest.mark.parametrize("deep_from", [0, 8000])
@pytest.mark.parametrize("asked", [{"min_length": 3}, {"maximal": True, "min_support": 1}])
def test_a_search_of_every_rare_item_takes_little_more_than_their_labels(asked, deep_from):
    rows = (["a", f"u{row}", f"v{row // 4}"] for row in range(200_000))
    with Miner(memory_limit="140MB", threads=2, algorithm=Engine(deep_from=deep_from)) as miner:
        miner.update(rows)
        assert list(miner.top(1, **asked)) == [(("a", "u0", "v0"), 1, 199_999)]


def test_the_pairs_of_a_wide_row_that_rank_too_late_are_not_counted():
    result = mine([range(10_000), [7]], 10_100, threads=1)
    assert result[-1] == ((0, 100), 1, 1)
    assert result.stats.candidates_counted < 5_000_000
