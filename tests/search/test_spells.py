"""Spells against brute force, over every engine."""

import oracle
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from strategies import constraints, engines, gaps, idle_steps, rising_times, spell_limits, streams

from htkrimp import Miner, spells

ks = st.sampled_from([None, 1, 2, 5, 17, 300])
more = settings(max_examples=max(settings().max_examples, 200))
SEASON = [["ice"]] * 9 + [["tea"]] * 22 + [["soup", "tea"]] * 9


@more
@given(streams, ks, gaps.filter(bool), engines, spell_limits, constraints())
def test_without_times(rows, k, gap, engine, lengths, limits):
    asked = lengths | limits
    assert spells(rows, k, gap, algorithm=engine, **asked) == oracle.spells(rows, k, gap, **asked)


@more
@given(
    streams,
    ks,
    gaps.filter(bool),
    engines,
    spell_limits,
    constraints(),
    idle_steps,
    st.integers(0, 99),
)
def test_with_times(rows, k, gap, engine, lengths, limits, step, seed):
    times, asked = rising_times(seed, len(rows)), lengths | limits | {"skip_idle": step}
    result = spells(zip(times, rows, strict=True), k, gap, timed=True, algorithm=engine, **asked)
    assert result == oracle.spells(rows, k, gap, times=times, **asked)


def test_the_defaults_leave_out_what_is_short_or_mostly_regular():
    result = spells([*SEASON, ["jam", "soup", "tea"], ["jam"]], max_gap=1)
    assert result == [(("soup",), 10, ((32, 41, 10),)), (("ice",), 9, ((1, 9, 9),))]
    assert result.column("running") == [True, False]


def test_a_spell_stops_running_at_a_lapse():
    assert spells([*SEASON, [], []], max_gap=1).column("running") == [False, False]


def test_lift_goes_by_all_occurrences():
    rows = [["a", "b"]] * 8 + [["c"]] * 30 + [["a", "b"], ["c"]]
    result = spells(rows, max_gap=1, min_length=2, max_length=2)
    assert (result[0].support, result.column("lift")) == (8, [pytest.approx(40 / 9)])


def test_it_needs_a_gap_and_the_items_that_lapse():
    with pytest.raises(ValueError, match="max_gap is needed"):
        spells(SEASON)
    with pytest.raises(ValueError, match="max_gap is needed"):
        Miner().spells()
    with pytest.raises(ValueError, match="history=True"):
        Miner(5).spells()


def test_a_float_duration_beside_times_with_fractions_is_refused():
    rows = [(tick / 4, ["a"]) for tick in range(99)]
    with pytest.raises(ValueError, match=r"min_duration .* write 50% or 0\.5s"):
        spells(rows, max_gap=1, min_duration=0.5, timed=True)


def test_it_counts_what_max_share_hides():
    assert spells(SEASON, max_gap=1).left_out == {"max_share": 1}
    assert "max_share hides 1 " in repr(spells(SEASON, 1, max_gap=1))
    assert spells(SEASON, None, max_gap=1, min_support=1).left_out == {"max_share": 1}
    assert spells(SEASON, max_gap=1, max_share=None).left_out == {"max_share": 0}
    thin = [["ice", "tea"] if tid % 3 == 0 else ["ice"] for tid in range(22)] + [
        ["tea"],
        [],
        [],
    ] * 9
    assert spells(thin, 1, max_gap=3).left_out == {"max_share": 0}
    assert spells(thin, 2, max_gap=3).left_out == {"max_share": 1}
