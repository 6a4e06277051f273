"""The running example of the H-TKRIMP chapter."""

import pytest

from htkrimp import Miner, mine
from htkrimp.model.engines import ALGORITHMS

ROWS = [list(row) for row in "abcdf abde acd ab bcef ade abcde abd acdf abe abcd adf".split()]  # noqa: SIM905
ANSWER = (
    "a 11/2, d 9/3, ad 9/3, b 8/2, ab 7/3, c 6/2, e 5/3, ac 5/4, cd 5/4, acd 5/4,"
    " f 4/4, ae 4/4, bc 4/4, be 4/3, cf 3/4"
)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_regular_itemsets(algorithm):
    result = mine(ROWS, 100, 4, algorithm=algorithm)
    assert (
        ", ".join(f"{''.join(items)} {support}/{gap}" for items, support, gap in result) == ANSWER
    )


@pytest.mark.parametrize(
    ("items", "tidsets"),
    [
        ("a", [[1, -3], [6, -2], [9, -3]]),
        ("b", [[1, 2, 4], [5, 7, 8], [10, 11]]),
        ("d", [[1, -2], [6, -2], [9, 11, 12]]),
        ("ad", [[1, -2], [6, -2], [9, 11, 12]]),
        ("e", [[2], [5, -2], [10]]),
        ("ab", [[1, 2, 4], [7, 8], [10, 11]]),
    ],
)
def test_the_hybrid_tidsets(items, tidsets):
    miner = Miner(4, algorithm="h-tkrimp")
    miner.update(ROWS)
    assert miner.tidsets(list(items)) == tidsets


@pytest.mark.parametrize(
    ("algorithm", "tidsets"),
    [
        ("mtkpp", [[1, 2, 3, 6, 7, 8, 9, 11, 12]]),
        ("tkrimit", [[1, -2, 6, -3, 11, -1]]),
        ("tkrimpe", [[1, 2, 3], [6, 7, 8], [9, 11, 12]]),
    ],
)
def test_the_baselines_tidsets(algorithm, tidsets):
    miner = Miner(4, algorithm=algorithm)
    miner.update(ROWS)
    assert miner.tidsets(["d"]) == tidsets


def test_stats_count_the_stored_ints():
    stats = mine(ROWS, 5, 4, algorithm="mtkpp").stats
    assert (stats.normal_ints, stats.interval_ints, stats.bitmap_bytes) == (
        sum(map(len, ROWS)),
        0,
        0,
    )
    stats = mine(ROWS, 5, 4, algorithm="h-tkrimp").stats
    assert stats.interval_ints == 6 + 4 + 2  # a in all three partitions, d in two, e in one
    assert stats.candidates_counted > 0
    assert stats.peak_memory > 0
