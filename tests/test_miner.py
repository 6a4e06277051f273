"""The Python API: its arguments, its errors, and what is left after one."""

import copy
import gc
import pickle
from itertools import combinations, islice

import oracle
import pytest

from htkrimp import Miner, mine

ROWS = [["milk", "bread"], ["milk"], ["bread", "jam", "milk"], [], ["milk", "milk", "jam"]]


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"k": 0}, ValueError, "k must be at least 1"),
        ({"k": 2.5}, TypeError, "k must be a whole number"),
        ({"k": True}, TypeError, "k must be a whole number"),
        ({"k": 10**12}, ValueError, "k must be at most"),
        ({"k": None}, ValueError, "min_support is needed"),
        ({"max_gap": 0}, ValueError, "max_gap must be at least 1"),
        ({"max_gap": "0%"}, ValueError, "max_gap as a share"),
        ({"max_gap": "101%"}, ValueError, "max_gap as a share"),
        ({"max_gap": 1.5}, ValueError, "max_gap as a share"),
        ({"max_gap": float("nan")}, ValueError, "max_gap as a share"),
        ({"max_gap": "soon"}, ValueError, "max_gap must be a count"),
        ({"max_gap": "1M"}, ValueError, "max_gap must be a count"),
        ({"max_gap": [3]}, TypeError, "max_gap must be a count"),
        ({"max_gap": "7d"}, ValueError, "no times"),
        ({"every": 5}, ValueError, "every needs times"),
        ({"end": 9}, ValueError, "end"),
        ({"window": "5%"}, ValueError, "window must be a count"),
        ({"min_support": "3d"}, ValueError, "min_support must be"),
        ({"min_length": 3, "max_length": 2}, ValueError, "min_length"),
        ({"include": "milk"}, TypeError, r"write \['milk'\]"),
        ({"include": ["jam"], "exclude": ["jam"]}, ValueError, "include and exclude both"),
        ({"memory_limit": "lots"}, ValueError, "memory_limit must be a size"),
        ({"memory_limit": 100}, ValueError, "memory_limit must be at least"),
        ({"threads": 0}, ValueError, "threads"),
        ({"algorithm": "apriori"}, ValueError, "algorithm must be one of"),
        ({"spill_dir": "/no/such/folder"}, OSError, "spill_dir"),
        ({"maxgap": 3}, TypeError, "maxgap"),
        ({"transaction": "id"}, TypeError, r"read\(source, transaction="),
    ],
)
def test_a_bad_argument_is_named(arguments, error, words):
    with pytest.raises(error, match=words):
        mine(ROWS, **arguments)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        mine(tmp_path / "absent.txt")


@pytest.mark.parametrize(
    ("share", "transactions", "gap"), [(0.29, 100, 29), (0.28, 25, 7), ("0.1%", 10, 1), (1.0, 9, 9)]
)
def test_shares_are_exact_decimals(share, transactions, gap):
    assert mine([["a"]] * transactions, 1, share).max_gap == gap


def test_min_support_as_a_share_rounds_up():
    rows = [["a", "b"]] * 7 + [["a"]] + [[]] * 17
    assert len(mine(rows, None, min_support=0.28)) == 3
    assert len(mine(rows, None, min_support="28.1%")) == 1


def test_a_query_may_only_tighten_an_absolute_gap():
    miner = Miner(2)
    miner.update(ROWS)
    assert miner.top(9, max_gap=1) == []
    with pytest.raises(ValueError, match="above the miner's"):
        miner.top(9, max_gap="60%")


@pytest.mark.parametrize("settings", [{}, {"max_gap": 3}, {"max_gap": "7d", "every": "1d"}])
def test_an_empty_stream_gives_an_empty_result(settings):
    result = mine([], **settings)
    assert (list(result), result.transactions) == ([], 0)
    assert pickle.loads(pickle.dumps(Miner(**settings))).top(3) == []


BAD_ROWS = [
    ("milk", r"write \['milk'\]"),
    (b"milk", "letter by letter"),
    (7, r"write \[7\]"),
    ({"items": 1}, "mapping"),
    (["milk", ["bread"]], "not hashable"),
    ((3, ["milk"]), "timed=True"),
    ((3, ("milk", "jam")), "timed=True"),
]


@pytest.mark.parametrize(("row", "words"), BAD_ROWS)
@pytest.mark.parametrize("before", [0, 3])
def test_a_failed_add_changes_nothing(row, words, before):
    miner = Miner()
    for good in ROWS[:before]:
        miner.add(good)
    with pytest.raises(TypeError, match=words):
        miner.add(row)
    miner.update(ROWS[before:])
    assert miner.top(99) == oracle.top(ROWS, 99)


@pytest.mark.parametrize(("row", "words"), BAD_ROWS)
@pytest.mark.parametrize("container", [list, iter])
def test_a_failed_update_keeps_what_came_before(row, words, container):
    miner, source = Miner(), container([*ROWS * 40, row, ["after"]])
    with pytest.raises(TypeError, match=words):
        miner.update(source)
    assert miner.top(99) == oracle.top(ROWS * 40, 99)
    if container is iter:
        assert list(source) == [["after"]]


def test_a_generator_that_raises():
    def rows():
        yield from ROWS[:3]
        raise ConnectionError

    miner = Miner(3)
    with pytest.raises(ConnectionError):
        miner.update(rows())
    miner.update(ROWS[3:])
    assert miner.top(99) == oracle.top(ROWS, 99, 3)


def test_a_generator_may_reuse_its_list():
    def rows(shared_list):
        for row in ROWS:
            shared_list[:] = row
            yield shared_list

    assert mine(rows([]), 99) == oracle.top(ROWS, 99)


@pytest.mark.parametrize(
    "kind", [tuple, set, frozenset, iter, lambda row: dict.fromkeys(row).keys()]
)
def test_a_transaction_is_any_iterable(kind):
    assert mine([kind(row) for row in ROWS], 99) == oracle.top(ROWS, 99)


def test_a_result_outlives_its_miner():
    with Miner() as miner:
        miner.update(ROWS)
        result = miner.top(3)
    with pytest.raises(ValueError, match="closed"):
        miner.add(["milk"])
    assert "closed" in repr(miner)
    del miner
    gc.collect()
    assert result == pickle.loads(pickle.dumps(result)) == oracle.top(ROWS, 3)
    assert result[-1] == result[::-1][0] == result[2:][0]


@pytest.mark.parametrize("copier", [copy.copy, copy.deepcopy])
def test_a_copy_goes_its_own_way(copier):
    miner = Miner(3)
    miner.update(ROWS)
    other = copier(miner)
    other.add(["jam"])
    assert (miner.transactions, other.top(9)) == (5, oracle.top([*ROWS, ["jam"]], 9, 3))
    assert repr(other) == "<Miner: 6 transactions, max_gap 3>"


@pytest.mark.parametrize(
    ("items", "k", "shortest"), [(90, 5000, 1), (40, 1000, 10), (300, 50, 200)]
)
def test_a_flood_of_ties_is_not_walked(items, k, shortest):
    result = mine([range(items)] * 50, k, 1, min_length=shortest)
    expected = (
        itemset
        for length in range(shortest, items)
        for itemset in combinations(range(items), length)
    )
    assert [itemset.items for itemset in result] == list(islice(expected, k))
    assert result.stats.candidates_verified < 100_000


def test_closed_search_jumps_over_items_that_are_always_there():
    rows = [[*row, *range(40)] for row in ROWS]
    result = mine(rows, 100, closed=True)
    assert [itemset.items[40:] for itemset in result] == [
        (),
        *(itemset[0] for itemset in oracle.top(ROWS, 100, closed=True)),
    ]
    assert result.stats.candidates_counted == mine(ROWS, 100, closed=True).stats.candidates_counted


@pytest.mark.parametrize(
    ("query", "advice"),
    [
        ({"k": None, "min_support": 1}, "raise min_support"),
        ({"k": 5, "ties": True}, "leave out ties"),
    ],
)
def test_too_many_itemsets_for_the_budget(query, advice):
    miner = Miner(memory_limit="8MB")
    miner.update([range(60)] * 3)
    with pytest.raises(MemoryError, match=f"8 MB.*{advice}"):
        miner.top(**query)
    assert len(miner.top(100)) == 100


def test_too_many_labels_for_the_budget():
    miner = Miner("50%", memory_limit="4MB")
    with pytest.raises(MemoryError, match="window"):
        miner.update([str(number)] for number in range(10**6))


@pytest.mark.parametrize("limits", [{}, {"closed": True}, {"min_length": 2}])
def test_an_id_in_every_row_is_no_burden(limits):
    rows = [["a", f"u{number}", f"x{number % 3}"] for number in range(150_000)]
    result = mine(rows, 3 if limits else 6, memory_limit="48MB", **limits)
    assert result[-1].items == (
        ("a", "x1" if "closed" in limits else "x2") if limits else ("a", "x1")
    )
    assert mine(rows, 9, memory_limit="48MB")[-1].items == ("u1",)


def test_an_itemset_stands_for_its_items():
    miner = Miner()
    miner.update(ROWS)
    assert [miner.explain(itemset).support for itemset in miner.top(4)] == [4, 2, 2, 2]


def test_overdue_names_each_dead_service_once():
    services = [f"service{number}" for number in range(12)]
    miner = Miner(5, window=1000)
    miner.update([services] * 300 + [services[1:]] * 20 + [services[2:]] * 20)
    assert miner.overdue(10) == [(("service1",), 320, 20, 320), (("service0",), 300, 40, 300)]


def test_explain_says_what_was_not_tracked():
    miner = Miner(2, algorithm="h-tkrimp")
    miner.update([["a", "b"], ["a"], ["a"], ["a"]])
    miner.update([["a", "late"], ["a", "b"]])
    assert miner.explain(["late"]).untracked == (("late", 4),)
    assert miner.explain(["late"]).support is None
    assert miner.explain(["a"], bins=3).timeline == (2, 2, 2)
