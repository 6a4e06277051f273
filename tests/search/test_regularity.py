"""Tolerance, idle time and the rank by regularity against brute force, over every engine."""

import oracle
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from strategies import (
    LABELS,
    constraints,
    engines,
    gaps,
    idle_steps,
    ranks,
    rising_times,
    streams,
    tolerances,
)

from htkrimp import Miner, mine

ks = st.sampled_from([None, 1, 2, 5, 17, 60, 300])
seeds = st.integers(0, 99)
more = settings(max_examples=max(settings().max_examples, 200))


@more
@given(streams, ks, gaps.filter(bool), engines, tolerances, ranks, constraints())
def test_tolerance(rows, k, gap, engine, tolerance, rank, limits):
    asked = tolerance | limits | {"rank": rank}
    assert mine(rows, k, gap, algorithm=engine, **asked) == oracle.top(rows, k, gap, **asked)


@given(streams, ks, gaps, engines, constraints())
def test_the_rank_by_regularity(rows, k, gap, engine, limits):
    asked = limits | {"rank": "regularity"}
    assert mine(rows, k, gap, algorithm=engine, **asked) == oracle.top(rows, k, gap, **asked)


@more
@given(streams, ks, gaps.filter(bool), engines, tolerances, ranks, idle_steps, seeds, constraints())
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
