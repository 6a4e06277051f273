"""Tolerance, idle time and the rank by regularity against brute force, over every engine."""

from datetime import datetime, timedelta, timezone

import oracle
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from strategies import (
    LABELS,
    engines,
    gaps,
    idle_steps,
    ranks,
    rising_times,
    streams,
    tolerances,
    top_constraints,
)

from htkrimp import Miner, mine, read, spells
from htkrimp.model.engines import Engine

ks = st.sampled_from([None, 1, 2, 5, 17, 60, 300])
seeds = st.integers(0, 99)
more = settings(max_examples=max(settings().max_examples, 200))


@more
@given(streams, ks, gaps.filter(bool), engines, tolerances, ranks, top_constraints())
def test_tolerance(rows, k, gap, engine, tolerance, rank, limits):
    asked = tolerance | limits | {"rank": rank}
    assert mine(rows, k, gap, algorithm=engine, **asked) == oracle.top(rows, k, gap, **asked)


@given(streams, ks, gaps, engines, top_constraints())
def test_the_rank_by_regularity(rows, k, gap, engine, limits):
    asked = limits | {"rank": "regularity"}
    assert mine(rows, k, gap, algorithm=engine, **asked) == oracle.top(rows, k, gap, **asked)


@more
@given(
    streams, ks, gaps.filter(bool), engines, tolerances, ranks, idle_steps, seeds, top_constraints()
)
def test_with_times(rows, k, gap, engine, tolerance, rank, step, seed, limits):
    times = rising_times(seed, len(rows))
    asked = tolerance | limits | {"rank": rank, "skip_idle": step}
    if rows and not step and seed % 2:
        asked |= {"start": times[0] - 2, "end": times[-1] + 3}
    result = mine(zip(times, rows, strict=True), k, gap, timed=True, algorithm=engine, **asked)
    assert result == oracle.top(rows, k, gap, times=times, **asked)


@given(
    streams.filter(len),
    gaps.filter(bool),
    engines,
    tolerances,
    idle_steps,
    seeds,
    st.sets(st.sampled_from(LABELS), min_size=1, max_size=3),
)
def test_explain_gives_the_measures_and_the_spells(rows, gap, engine, tolerance, step, seed, items):
    dates = rising_times(seed, len(rows))
    miner = Miner(gap, history=True, algorithm=engine)
    miner.update(zip(dates, rows, strict=True), timed=True)
    told = miner.explain(items, skip_idle=step, min_duration=seed % 5, **tolerance)

    times, start, end = oracle.clock(rows, dates, None, None, step)
    items = {oracle.as_stored(item, rows) for item in items}
    tids = [tid for tid, row in enumerate(rows, 1) if items <= set(row)]
    places = [times[tid - 1] for tid in tids]
    assert told.regular == bool(places and oracle.is_regular(places, start, end, gap, **tolerance))
    assert (told.support, told.regularity) == (len(tids), max(oracle.gaps(places, start, end)))
    for name, value in oracle.measures(places, start, end, gap).items():
        assert getattr(told, name) == pytest.approx(float(value))
    spells = oracle.spells_of(tids, times, dates, gap, min_duration=seed % 5)
    assert list(told.spells) == [spell for spell, _ in spells]
    edges = [dates[0], *(dates[tid - 1] for tid in tids), dates[-1]]
    absences = zip(oracle.gaps(places, start, end), edges, edges[1:], strict=False)
    assert list(told.gaps) == sorted((a for a in absences if a[0]), key=lambda a: -a[0])[:3]


LATE = [["a", "b"]] * 3 + [["a"]] * 6 + [["a", "b"]] * 3


def test_the_measures_that_are_tested_are_columns():
    result = mine(LATE, 2, 2, min_coverage=0, slack=5, min_on_time=0)
    assert result.column("coverage") == [1, pytest.approx(7 / 12)]
    assert (result.column("lateness"), result.column("on_time")) == ([0, 5], [11, 4])
    assert "coverage" not in mine(LATE, 2, 2, slack=5).columns


@pytest.mark.parametrize("rows", [[], LATE * 500])
@pytest.mark.parametrize(
    ("settings", "asked", "refused"),
    [
        ({}, {"min_coverage": 0.5}, True),
        ({}, {"min_on_time": 1}, True),
        ({}, {"skip_idle": 1}, True),
        ({}, {"slack": 1}, True),
        ({}, {"slack": 0}, False),
        ({}, {"max_gap": 2, "slack": 1}, False),
        ({"slack": 4}, {"slack": 5}, True),
        ({"slack": 4}, {"min_coverage": 0.5}, False),
        ({"min_on_time": 1}, {"slack": 50}, False),
        ({"skip_idle": 2}, {"slack": 50}, False),
        ({"window": 9000}, {"skip_idle": 1}, False),
    ],
)
def test_a_query_that_could_need_dropped_items_is_refused(rows, settings, asked, refused):
    miner = Miner(3, algorithm=Engine(partitions=16, keep_share=0), **settings)
    miner.update(enumerate(rows), timed=True)
    if refused:
        with pytest.raises(ValueError, match="history=True"):
            miner.top(**asked)
    else:
        terms = {"max_gap": 3, **settings, **asked, "times": range(len(rows))}
        terms.pop("window", None)
        assert miner.top(**asked) == oracle.top(rows, 10, **terms)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"max_gap": None, "slack": 1}, "slack forgives gaps over max_gap"),
        ({"min_coverage": 95}, "min_coverage must be a share from 0 to 100%"),
        ({"min_coverage": -0.1}, "min_coverage must be a share"),
        ({"slack": -1}, "slack must be at least 0"),
        ({"skip_idle": 1, "start": 0}, "start cannot go with skip_idle"),
        ({"skip_idle": 1, "end": 99}, "end cannot go with skip_idle"),
        ({"rank": "lift"}, "rank must be one of support, regularity"),
    ],
)
def test_keywords_that_are_refused(keywords, message):
    with pytest.raises(ValueError, match=message):
        mine(enumerate(LATE), timed=True, **{"max_gap": 2} | keywords)


def test_idle_time_needs_times():
    miner = Miner()
    miner.update(LATE)
    for ask in miner.top, lambda **idle: mine(LATE, **idle):
        with pytest.raises(ValueError, match="skip_idle needs times"):
            ask(skip_idle=1)


def test_idle_days_follow_the_local_calendar():
    zone = timezone(timedelta(hours=10))
    days = [datetime(2024, 3, day, tzinfo=zone) for day in (1, 2, 5)]
    rows = [(day + timedelta(hours=hour), [hour]) for day in days for hour in (9, 17)]
    result = mine(rows, 2, "1d", timed=True, skip_idle="1d")
    assert result == [((9,), 3, timedelta(1)), ((17,), 3, timedelta(1))]


def test_a_fraction_of_a_second_in_a_query_is_not_rounded_to_whole_times():
    miner = Miner()
    miner.update([(second, ["a"]) for second in range(0, 21, 2)], timed=True)
    with pytest.raises(ValueError, match="max_gap has a fraction of a second"):
        miner.top(max_gap="1500ms", slack="5s")
    miner = Miner("2s", history=True)
    miner.update([(second, ["a"]) for second in range(0, 21, 2)], timed=True)
    assert miner.top(max_gap="1500ms", slack="5s").column("lateness") == [5]


@pytest.mark.parametrize(
    ("ask", "keywords", "count"),
    [
        (mine, {"max_gap": 1000, "slack": 1000, "min_support": 100}, 571),
        (mine, {"max_gap": 500, "min_on_time": 100}, 3549),
        (mine, {"max_gap": 1000, "min_coverage": "95%"}, 668),
        (
            spells,
            {
                "max_gap": 100,
                "min_count": 20,
                "min_spells": 2,
                "min_duration": 0,
                "max_share": None,
                "max_length": None,
            },
            401,
        ),
    ],
)
def test_published_counts_on_retail(shared, ask, keywords, count):
    assert len(ask(shared / "data/fimi/retail.dat", None, **{"min_support": 1} | keywords)) == count


def test_a_shops_year_in_trading_days(shared):
    pytest.importorskip("duckdb")
    columns = {"transaction": "InvoiceNo", "item": "StockCode", "time": "InvoiceDate"}
    miner = Miner(skip_idle="1d")
    miner.update(
        read(shared / "data/wild/online_retail_year.parquet", where="Quantity > 0", **columns)
    )
    asked = {"max_gap": "6d"}, {"max_gap": "2d"}, {"max_gap": "2d", "min_coverage": "95%"}
    assert [len(miner.top(5000, max_length=1, **each)) for each in asked] == [231, 15, 112]
    items, support, runs = miner.spells(1, max_gap="2d")[0]
    assert (items, support, len(runs), f"{runs[-1].start:%F}") == (
        ("22086",),
        1126,
        3,
        "2011-08-17",
    )


def test_a_share_of_trading_time_may_be_explained_where_that_of_all_time_is_too_much():
    miner = Miner(max_gap=10, history=True)
    miner.update([(time, ["a"]) for time in (1, 2, 3, 1000)], timed=True)
    told = miner.explain(["a"], max_gap="50%", skip_idle=1, bins=2)
    assert (told.regular, told.silences[0].length) == (True, 997)
