"""Random streams against brute force, over every engine."""

import oracle
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from strategies import LABELS, engines, gaps, generated_rows, rising_times, streams, top_constraints

from htkrimp import Miner, mine, read
from htkrimp.model.engines import Engine

ks = st.sampled_from([1, 2, 5, 17, 60, 300])
more = settings(max_examples=max(settings().max_examples, 250))


@more
@given(streams, ks, gaps, engines)
def test_top_k(rows, k, gap, engine):
    assert mine(rows, k, gap, algorithm=engine) == oracle.top(rows, k, gap)


@more
@given(streams, st.none() | ks, gaps, engines, top_constraints())
def test_any_mix_of_constraints(rows, k, gap, engine, limits):
    assert mine(rows, k, gap, algorithm=engine, **limits) == oracle.top(rows, k, gap, **limits)


@example(generated_rows(17156, 700), 17, 1, Engine(1, 7, early_stop=True))  # with direct counting
@given(streams, ks, st.integers(1, 100), engines)
def test_shares(rows, k, percent, engine):
    result = mine(rows, k, f"{percent}%", algorithm=engine)
    assert result.max_gap == max(len(rows) * percent // 100, 1)
    assert result == oracle.top(rows, k, result.max_gap)


@given(streams, ks, gaps, engines, top_constraints(), st.integers(0, 99), st.booleans())
def test_times(rows, k, gap, engine, limits, seed, with_ends):
    times = rising_times(seed, len(rows))
    ends = {"start": times[0] - 2, "end": times[-1] + 1} if with_ends and rows else {}
    result = mine(
        zip(times, rows, strict=True), k, gap, timed=True, algorithm=engine, **limits, **ends
    )
    assert result == oracle.top(rows, k, gap, times=times, **limits, **ends)


@given(
    streams, ks, gaps, engines, st.sampled_from([" ", "\t", "  "]), st.sampled_from(["\n", "\r\n"])
)
def test_text(tmp_path_factory, rows, k, gap, engine, space, newline):
    rows = [["x", *map(str, row)] for row in rows]
    path = tmp_path_factory.getbasetemp() / "rows.txt"
    path.write_bytes("".join(space.join(row) + newline for row in rows).encode())
    assert mine(read(path, format="basket"), k, gap, algorithm=engine) == oracle.top(rows, k, gap)


@given(streams.filter(len), gaps, engines, st.sets(st.sampled_from(LABELS), min_size=1, max_size=3))
def test_explain_is_exact_or_says_that_it_cannot_be(rows, gap, engine, items):
    miner = Miner(gap, algorithm=engine)
    miner.update(rows)
    told = miner.explain(items, gaps=4)
    items = {oracle.as_stored(item, rows) for item in items}
    places = [tid for tid, row in enumerate(rows, 1) if items <= set(row)]
    lengths = oracle.gaps(places, 0, len(rows))
    assert told.regular == bool(places and max(lengths) <= (gap or len(rows)))
    if told.support is None:
        assert told.untracked
        return
    assert (told.support, told.regularity) == (len(places), max(lengths))
    if places:
        chance = len(rows)
        for item in items:
            chance *= sum(item in row for row in rows) / len(rows)
        assert told.lift == pytest.approx(len(places) / chance)
        assert told.mean_gap == pytest.approx(sum(lengths) / len(lengths))
        assert (told.first, told.last) == (places[0], places[-1])
    if not told.untracked:
        absences = zip(lengths, [0, *places], [*places, len(rows)], strict=True)
        longest = sorted((gap for gap in absences if gap[0]), key=lambda gap: -gap[0])
        assert list(told.gaps) == longest[:4]


@given(streams, engines, st.sets(st.sampled_from(LABELS), min_size=1, max_size=3))
def test_tidsets_hold_the_occurrences(rows, engine, items):
    miner = Miner(algorithm=engine)
    miner.update(rows)
    tids = []
    for number in (number for partition in miner.tidsets(items) for number in partition):
        tids += [number] if number > 0 else range(tids[-1] + 1, tids[-1] + 1 - number)
    assert tids == [tid for tid, row in enumerate(rows, 1) if items <= set(row)]
