"""Datetimes, durations, and numeric times in any unit."""

from copy import copy
from datetime import UTC, date, datetime, timedelta, timezone

import pytest

from htkrimp import Miner, mine

MONDAY = datetime(2024, 1, 1, 9)
DAY = timedelta(days=1)
SALES = [(MONDAY + day * DAY, items) for day, items in [(0, "ab"), (2, "a"), (3, "ab"), (8, "ab")]]
SALES = [(time, list(items)) for time, items in SALES]


@pytest.mark.parametrize("gap", ["5d", "120h", "5 days", 5 * DAY, "62.5%"])
def test_gaps_between_datetimes(gap):
    result = mine(SALES, 1, gap, timed=True)
    assert (result, result.max_gap) == ([(("a",), 4, 5 * DAY)], 5 * DAY)


def test_start_and_end():
    assert mine(SALES, 1, timed=True, start=date(2023, 12, 22))[0].regularity == 10.375 * DAY
    assert mine(SALES, 1, timed=True, end="2024-01-20T09:00")[0].regularity == 11 * DAY
    with pytest.raises(ValueError, match=r"start .* is after"):
        mine(SALES, timed=True, start=MONDAY + DAY)
    with pytest.raises(ValueError, match=r"end .* is before"):
        mine(SALES, timed=True, end=MONDAY)


def test_zones_compare_as_instants():
    miner = Miner("1h")
    miner.add(["a"], datetime(2024, 1, 1, 12, tzinfo=timezone(timedelta(hours=2))))
    miner.add(["a"], datetime(2024, 1, 1, 10, 30, tzinfo=UTC))
    assert miner.top(1)[0].regularity == timedelta(minutes=30)
    assert miner.explain(["a"]).first == datetime(2024, 1, 1, 10, tzinfo=UTC)


def test_numeric_times_keep_their_unit():
    nanoseconds = [(1_700_000_000 * 10**9 + step, ["a"]) for step in (0, 7, 9)]
    assert mine(nanoseconds, 1, 7, timed=True)[0].regularity == 7
    seconds = [(1_700_000_000 + step, ["a"]) for step in (0, 90, 100.5)]
    assert mine(seconds, 1, "90s", timed=True)[0].regularity == 90
    assert mine(seconds, 1, "89s", timed=True) == []


@pytest.mark.parametrize("algorithm", ["auto", "mtkpp"])
def test_a_fraction_after_whole_times(algorithm):
    miner = Miner(3, algorithm=algorithm)
    miner.update(((time, ["a"]) for time in range(40_000)), timed=True)
    miner.add(["a"], 40_001.5)
    assert miner.top(1) == [(("a",), 40_001, 2.5)]


def test_a_fraction_in_the_end_alone():
    assert mine([(10, ["a"]), (31, ["a"])], timed=True, end=71.5)[0].regularity == 40.5


def test_shards_with_and_without_fractions():
    first, second, third = Miner(3), Miner(3), Miner(3)
    for miner, time in (first, 1), (second, 2.5), (third, 5):
        miner.add(["a"], time)
    first.extend(second)
    first.extend(third)
    assert first.top(1) == [(("a",), 3, 2.5)]


def test_every_makes_a_transaction_of_each_bucket():
    miner = Miner("2d", every="1d")
    miner.update(
        ((MONDAY + timedelta(seconds=tick), [tick % 2]) for tick in range(50_000)), timed=True
    )
    assert miner.top(9, min_length=2) == [((0, 1), 1, timedelta(0))]
    miner.add([2], MONDAY + timedelta(hours=14))
    miner.add([0, 2], MONDAY + 2 * DAY)
    assert miner.top(1, min_length=2) == [((0, 2), 2, 2 * DAY)]


@pytest.mark.parametrize(
    ("time", "error", "words"),
    [
        (MONDAY - DAY, ValueError, "must not decrease"),
        (None, ValueError, "cannot go on with no times"),
        (5, ValueError, "numeric times"),
        (MONDAY.replace(tzinfo=UTC), ValueError, "with a time zone"),
        (float("nan"), ValueError, "missing"),
        ("01/02/2024", ValueError, "ISO"),
        ([1], TypeError, "number or a datetime"),
    ],
)
def test_a_bad_time_changes_nothing(time, error, words):
    miner = Miner("7d")
    miner.add(["a"], MONDAY)
    with pytest.raises(error, match=words):
        miner.add(["b"], time)
    miner.add(["a"], MONDAY + DAY)
    assert miner.top(9) == [(("a",), 2, DAY)]


def test_an_empty_stream_keeps_its_duration():
    assert mine([], max_gap="7d").max_gap == 7 * DAY


def test_numpy_gaps():
    numpy = pytest.importorskip("numpy")
    assert mine(SALES, 1, numpy.timedelta64(5, "D"), timed=True).max_gap == 5 * DAY
    assert mine([["a"]] * 100, 1, numpy.float32(0.29)).max_gap == 29


def test_a_count_is_no_gap_between_datetimes():
    with pytest.raises(ValueError, match="must be a duration such as 7s or 7d"):
        mine(SALES, 1, 7, timed=True)


def test_a_silent_stream_is_explained():
    result = mine(SALES, 2, "2d", timed=True)
    assert (len(result), result.suggested_gap) == (0, "5d")
    assert "Nothing at all happened from 2024-01-04 09:00:00 to 2024-01-09 09:00:00" in result.why


def test_overdue_now():
    miner = Miner("5d", window="30d")
    miner.update(SALES, timed=True)
    assert miner.overdue() == []
    assert miner.overdue(1, now=MONDAY + 14 * DAY) == [(("a",), 4, 6 * DAY, MONDAY + 8 * DAY)]


MILLISECONDS = [(1_700_000_000_000 + 1000 * second, ["a"]) for second in range(3600)]


@pytest.mark.parametrize("name", ["window", "every", "max_gap", "skip_idle"])
def test_epoch_milliseconds_are_refused_beside_a_duration(name):
    with pytest.raises(ValueError, match=f"{name} takes numeric times as seconds.*milliseconds"):
        mine(MILLISECONDS, timed=True, **{name: "1h"})


def test_epoch_milliseconds_take_counts():
    miner = Miner()
    miner.update(MILLISECONDS, timed=True)
    assert miner.top(max_gap=1000) == [(("a",), 3600, 1000)]
    with pytest.raises(ValueError, match="milliseconds"):
        miner.top(max_gap="1s")


@pytest.mark.parametrize("settings", [{}, {"window": "1h"}, {"every": "100ms"}], ids=str)
@pytest.mark.parametrize("gap", [0.5, "0.5", 1.0])
def test_a_float_gap_beside_fractions_is_ambiguous(gap, settings):
    miner = Miner(gap, **settings)
    miner.update([(second, ["a"]) for second in range(9)], timed=True)
    assert miner.top(1).max_gap == 8 * float(gap)
    miner = copy(miner)
    miner.add(["a"], 8.25)
    miner.add(["a"], 10)
    for each in miner, copy(miner):
        with pytest.raises(ValueError, match=f"write {float(gap):.0%} or {float(gap):g}s"):
            each.top()
    assert miner.top(max_gap="50%").max_gap == 5
