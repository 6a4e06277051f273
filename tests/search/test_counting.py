"""Each way of counting, on streams too large for brute force, against the plainest engine."""

import random
from functools import cache

import pytest
from streams import fed, with_times

from htkrimp.core.search import Descent
from htkrimp.model.engines import Engine
from htkrimp.model.settings import Resources

ENGINES = {
    "by cost": Engine(partitions=1000, deep_from=0),
    "direct": Engine(partitions=1000, deep_from=0, direct_length=9),
    "depth first": Engine(partitions=1000, deep_from=1),
}
QUERIES = [
    {"k": None, "min_support": 12},
    {"k": None, "min_support": 12, "max_gap": 2500},
    {"k": None, "min_support": 12, "closed": True},
    {"k": None, "min_support": 12, "maximal": True},
    {"k": 3000},
    {"k": 3000, "max_gap": 2500, "closed": True, "ties": True},
    {"k": 300, "min_length": 5},
    {"k": 1000, "rank": "regularity"},
    {"k": 500, "include": [0, 1]},
]


@cache
def wide_rows():
    """Two common items, patterns, and noise. Some rows are empty, and some long."""
    pick = random.Random(0)
    patterns = [pick.sample(range(2, 500), pick.randint(2, 5)) for _ in range(150)]
    rows = []
    for _ in range(12_000):
        noise = pick.sample(range(2, 500), pick.choice([0, 1, 2, 3, 3, 3] * 20 + [16, 32, 50]))
        common = [item for item in (0, 1) if pick.random() < 0.6]
        rows.append(common + noise + pick.choice([[], *patterns]))
    return rows


@cache
def stream(timed):
    return with_times(wide_rows()) if timed else wide_rows()


@cache
def expected(timed, window):
    with fed(stream(timed), window=window, algorithm="mtkpp") as miner:
        return [list(miner.top(**query)) for query in QUERIES]


@pytest.fixture
def descents(monkeypatch):
    """Those that were finished."""
    finished, next_pass = [], Descent.next_pass

    def watched(descent):
        if not (more := next_pass(descent)):
            finished.append(descent)
        return more

    monkeypatch.setattr(Descent, "next_pass", watched)
    return finished


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(("timed", "window"), [(False, None), (True, None), (False, 10_500)])
@pytest.mark.parametrize(
    "settings",
    [{"threads": 1}, {"threads": 3}, {"memory_limit": "8MB"}],
    ids=["one thread", "three threads", "little memory"],
)
def test_each_way_of_counting(engine, timed, window, settings, descents):
    algorithm = Resources.parse(algorithm=ENGINES[engine]).engine._replace(tids_per_thread=1000)
    answers = expected(timed, window)
    assert max(len(itemset.items) for itemset in answers[0]) >= 6
    with fed(stream(timed), window=window, algorithm=algorithm, **settings) as miner:
        assert [list(miner.top(**query)) for query in QUERIES] == answers
    assert len(descents) == (len(QUERIES) if engine == "depth first" else 0)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_stream_whose_rows_change_in_length(engine):
    rows = [row[:2] if tid // 3000 % 2 else row for tid, row in enumerate(wide_rows())]
    with fed(rows, algorithm=ENGINES[engine]) as miner, fed(rows, algorithm="mtkpp") as plain:
        for query in QUERIES:
            assert miner.top(**query) == plain.top(**query)


@pytest.mark.parametrize("engine", ENGINES)
def test_evenly_spaced_times_answer_as_the_rows_do(engine):
    """A few partitions have no even pace, as one of their times is late by a tick."""
    rows = wide_rows()
    timed = with_times(rows, lambda row: 7 * (row + 1) + (row % 2500 == 1234))
    with fed(timed, start=0, algorithm=ENGINES[engine]) as miner, fed(rows) as plain:
        for gap in None, 40, 2500:
            found = miner.top(500, max_gap=gap and 7 * gap + 1)
            rounded = [(items, support, round(ticks / 7)) for items, support, ticks in found]
            assert rounded == list(plain.top(500, max_gap=gap))


def test_spilled_partitions_make_sheets_too():
    rows = wide_rows() * 16
    with fed(rows, memory_limit="8MB") as miner, fed(rows, algorithm="mtkpp") as plain:
        result = miner.top(2000)
        assert result.stats.spilled_bytes > 0
        assert result == plain.top(2000)


@cache
def dense_rows():
    """Enough rows to be merged, of items that most of them hold. One item has a twin."""
    pick = random.Random(1)
    odds = [0.002 * 1.3**item for item in range(15)]
    rows = [[item for item, p in enumerate(odds) if pick.random() > p] for _ in range(24_000)]
    return [[*row, 15] if 3 in row else row for row in rows]


@pytest.mark.parametrize(("timed", "window"), [(False, None), (True, None), (False, 22_500)])
@pytest.mark.parametrize(
    "asked",
    [
        {"k": 9000},
        {"k": 9000, "max_gap": 5, "closed": True},
        {"k": 3000, "min_support": 19_000, "rank": "regularity"},
        {"k": None, "min_support": 19_000, "maximal": True, "max_gap": 6},
        {"k": None, "min_support": 19_000, "include": [9], "max_length": 6},
        {"k": None, "min_support": 20_000, "max_gap": 4, "slack": 3},
    ],
    ids=str,
)
def test_merged_rows(timed, window, asked):
    rows = with_times(dense_rows()) if timed else dense_rows()
    answers = []
    for deep_from in (0, 1):
        with fed(rows, window=window, algorithm=Engine(deep_from=deep_from)) as miner:
            answers.append(miner.top(**asked))
    assert len(answers[0]) > 10
    assert answers[0] == answers[1]
