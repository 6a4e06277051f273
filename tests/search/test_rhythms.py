"""`periods`, `overdue` and `holes`: against brute force, and as an operator would ask."""

import io
import pickle
import random
import time
from datetime import UTC, datetime, timedelta
from math import comb

import pytest
import rhythm_oracle as oracle
from command_line import records, run
from hypothesis import given, settings
from hypothesis import strategies as st
from rhythm_strategies import (
    hole_limits,
    holes_keywords,
    overdue_keywords,
    patchy_streams,
    periods_keywords,
    rhythmic_streams,
)
from strategies import LABELS, engines

from htkrimp import Miner, holes, overdue, periods
from htkrimp.model.engines import Engine
from htkrimp.search.periods import is_chance

more = settings(max_examples=max(settings().max_examples, 200))
NOON = datetime(2024, 3, 1, 12)
SECOND = timedelta(seconds=1)
STEPS = [(1,), (10, 10, 10, 9, 12), (0, 1, 1, 2, 9), (1000, 1001, 999, 123_456)]
names = st.sampled_from([None, {label: f"the {label}" for label in LABELS}])


def check_names(result, names):
    if names:
        assert result.column("names") == [tuple(map(names.get, row.items)) for row in result]


@st.composite
def cases(draw, streams=rhythmic_streams):
    """A fed miner and the query's clock; then what the oracle is to see: rows, times and dates."""
    rows = draw(streams)
    timing = draw(st.sampled_from(["none", "times", "idle", "every"]))
    window = draw(st.sampled_from([None, None, 20, 100]))
    dates, clock, every = list(range(1, len(rows) + 1)), {}, 3 if timing == "every" else None
    start = None if timing in ("none", "idle") else draw(st.sampled_from([None, -7, -500]))
    miner = Miner(window=window, every=every, start=start, algorithm=draw(engines))
    if timing == "none":
        miner.update(rows)
    else:
        dice, steps = random.Random(draw(st.integers(0, 99))), draw(st.sampled_from(STEPS))
        for place in range(len(rows)):
            dates[place] = (dates[place - 1] if place else -7) + dice.choice(steps)
        miner.update(zip(dates, rows, strict=True), timed=True)
    if every:
        buckets = {}
        for date, row in zip(dates, rows, strict=True):
            buckets.setdefault(date // every * every, []).extend(row)
        dates, rows = list(buckets), list(buckets.values())
    rows, dates = rows[-(window or 0) :], dates[-(window or 0) :]
    times = dates
    if timing == "idle":
        clock["skip_idle"] = step = draw(st.sampled_from([1, 4]))
        busy = sorted({date // step for date in dates})
        times = [(busy.index(date // step) + 1) * step for date in dates]
    return miner, timing, clock, rows, times, dates


@more
@given(cases(), periods_keywords, names)
def test_periods(case, keywords, names):
    miner, timing, clock, rows, times, dates = case
    result = miner.periods(**keywords, **clock, names=names)
    check_names(result, names)
    told = miner.explain(["absent"])
    span = times[-1] if rows and timing == "idle" else told.end - told.start
    asked = keywords | {"k": None, "times": times, "dates": dates, "span": span}
    everything = oracle.periods(rows, **asked)
    assert result == everything[: keywords["k"]]
    assert result.more == (len(result) < len(everything))
    chance = len(oracle.periods(rows, **asked | {"keep_chance": True})) - len(everything)
    assert result.left_out == {"chance": chance, "few_gaps": oracle.census(rows, times)[1]}


@pytest.mark.parametrize("gaps", [3, 40, 3000])
def test_the_test_of_chance_is_exact_at_the_boundary(gaps):
    for steady in (gaps, gaps - 1):
        # So many items, and no more, are expected to show one such rhythm at most.
        most = 6 ** (steady - 1) // (comb(gaps, steady) * steady)
        assert is_chance(most + 1, gaps, steady, 1, 3)
        assert not is_chance(most, gaps, steady, 1, 3)
    assert not is_chance(10**9, 10**15, 9 * 10**14, 2, 10) and is_chance(1, 10**15, 10**14, 2, 10)


def test_a_few_even_purchases_are_chance_but_a_habit_is_not():
    rows = [["paper"] * (day % 7 == 0) + ["figs"] * (day in (9, 29, 52, 70)) for day in range(99)]
    rows = [[*row, f"other {day % 24}", f"once {day}"] for day, row in enumerate(rows)]
    result = periods(rows, None, exclude=[f"other {at}" for at in range(24)])
    assert result.column("items") == [("paper",)]
    assert result.left_out == {"chance": 1, "few_gaps": 99}
    assert "left out: 1 (see keep_chance)" in repr(result)
    assert ("figs",) in periods(rows, None, keep_chance=True).column("items")
    assert (
        "by chance"
        in periods(
            [[item for item in row if item != "paper"] for row in rows],
            min_steadiness=1,
            exclude=[f"other {at}" for at in range(24)],
        ).why
    )


@more
@given(cases(patchy_streams), holes_keywords, hole_limits, names)
def test_holes(case, keywords, limits, names):
    miner, timing, _, rows, _, dates = case
    result = miner.holes(**keywords, **limits, names=names)
    check_names(result, names)
    dates = None if timing == "none" else dates
    everything = oracle.holes(rows, dates=dates, **keywords | {"k": None}, **limits)
    assert result == everything[: keywords["k"]]
    assert (result.more, bool(result.why)) == (len(result) < len(everything), not everything)
    deepest = [min(row.holes, key=lambda it: 5 * it.seen - it.expected) for row in result]
    assert (
        list(zip(*map(result.column, ("start", "end", "seen", "expected")), strict=True)) == deepest
    )


@given(cases(patchy_streams), st.sets(st.sampled_from(LABELS), min_size=1, max_size=2), hole_limits)
def test_explain_gives_the_holes(case, items, limits):
    miner, timing, clock, rows, _, dates = case
    expected = oracle.holes_of(rows, items, None if timing == "none" else dates, **limits)
    assert miner.explain(items, **clock, **limits).holes == expected


def test_holes_in_spilled_data_are_found_within_the_limit():
    dice = random.Random(4)
    pairs = [
        (3 * tid, [it for it in range(24) if dice.random() < (0.2 if tid // 5000 != it else 0.01)])
        for tid in range(120_000)
    ]
    with Miner(memory_limit="2MB") as small, Miner() as large:
        for miner in (small, large):
            miner.update(pairs, timed=True)
        found = small.holes(None)
        assert found == large.holes(None) and sorted(found.column("items")) == [
            (it,) for it in range(1, 23)
        ]
        assert found.stats.spilled_bytes and found.stats.peak_memory <= 2 * 10**6


def test_an_item_too_common_for_the_memory_is_still_explained():
    with Miner(memory_limit="2MB") as miner:
        miner.update([["a"]] * 300_000)
        assert (miner.explain(["a"]).holes, miner.explain(["a"]).period) == (None, 1)
        with pytest.raises(MemoryError, match="raise memory_limit"):
            miner.holes()


def test_holes_says_why_there_are_none():
    assert "No item is common enough" in holes([["a"]] * 39).why
    assert "lower min_depth" in holes([["a"]] * 40).why


def test_the_holes_command(tmp_path):
    (sales := tmp_path / "sales").write_text("a b\n" * 50 + "b\n" * 30 + "a b\n" * 25)
    assert run("holes", sales).out.split() == [
        *("depth", "start", "end", "seen", "expected", "items", "holes"),
        *("25", "50", "81", "0", "25", "a", "1"),
    ]
    hole = {"start": 50, "end": 81, "seen": 0, "expected": 25}
    assert records("holes", sales) == [{"items": ["a"], "depth": 25, **hole, "holes": [hole]}]
    assert records("explain", sales, "--items a")[0]["holes"] == [hole]
    assert "0 seen, 25 expected, from transaction 50" in run("explain", sales, "--items a").out
    assert records("holes", sales, "--max-share 10%") == []


@more
@given(cases(), overdue_keywords, st.sampled_from([0, 2, 30]), names)
def test_overdue(case, keywords, wait, names):
    miner, timing, clock, rows, times, dates = case
    now = times[-1] if rows else 0
    if timing == "times":
        clock["now"] = now = now + wait
    elif timing == "every":
        clock["now"], now = now + wait, now + wait // 3 * 3
    result = miner.overdue(**keywords, **clock, names=names)
    check_names(result, names)
    everything = oracle.overdue(rows, times=times, now=now, dates=dates, **keywords | {"k": None})
    found = [(*row, period) for row, period in zip(result, result.column("period"), strict=True)]
    assert found == everything[: keywords["k"]]
    assert result.more == (len(result) < len(everything))


@given(cases(), st.sets(st.sampled_from(LABELS), min_size=1, max_size=2))
def test_explain_gives_the_period(case, items):
    miner, _, clock, rows, times, _ = case
    told = miner.explain(items, **clock)
    found = oracle.rhythm([at for at, row in zip(times, rows, strict=True) if items <= set(row)])
    assert (told.period, told.steadiness) == (
        (found[1], float(found[2])) if found else (None, None)
    )


def test_spilled_data_gives_the_same_answers_within_the_limit():
    """There is no room for the gaps of the common items, so they go through sieves."""
    dice, now, pairs = random.Random(1), 0, []
    for tid in range(120_000):
        now += dice.randrange(900_000, 1_100_000)
        row = [job for job in (1, 2, 3, 7, 500) if tid % job == 0 and tid < 120_000 - 9 * job]
        pairs.append((now, row + ["x"] * (tid % 11 < 6 or tid > 119_000)))
    with Miner(memory_limit="2MB") as small, Miner() as large:
        for miner in (small, large):
            miner.update(pairs, timed=True)
        found = small.periods(None, min_steadiness=0, keep_chance=True)
        assert found == large.periods(None, min_steadiness=0, keep_chance=True) and len(found) == 6
        assert (
            small.periods(None, min_steadiness=0) == large.periods(None, min_steadiness=0) != found
        )
        assert found.stats.spilled_bytes and found.stats.peak_memory <= 2 * 10**6
        assert small.overdue(max_length=2) == large.overdue(max_length=2) != []


def test_a_blip_does_not_hide_a_later_death():
    beats = [second for second in range(0, 9000, 120) if second not in (6840, 6960)]
    log = [(second, ["web"] + ["backup"] * (second in beats)) for second in range(0, 10_000, 60)]
    assert overdue(log, timed=True) == [(("backup",), 73, 1080, 8880)]
    assert overdue(log, max_gap=300, timed=True) == [(("backup",), 73, 1080, 8880)]


@pytest.mark.parametrize("loss", [0, 0.05])
@pytest.mark.parametrize("max_length", [1, None])
def test_healthy_hosts_need_no_search(loss, max_length):
    dice = random.Random(2)
    rows = [[host for host in range(300) if dice.random() >= loss] for _ in range(999)]
    result = overdue([*rows, list(range(300))], max_length=max_length)
    assert result == [] and result.stats.candidates_counted <= 300


def test_an_empty_answer_says_so_if_nothing_could_be_overdue():
    log = [(60 * beat, ["job"]) for beat in range(20)]
    assert overdue(log, timed=True).why is None
    assert "No item could be overdue" in overdue(log, max_gap=10, timed=True, now=9999).why


def test_hosts_that_beat_together_are_not_combined():
    rows = [range(100 * (tid % 2), 100 * (tid % 2) + 100) for tid in range(100)]
    result = overdue(rows, max_length=None)
    assert result == [] and result.stats.candidates_counted <= 200 + 200 * 199 / 2


@pytest.mark.parametrize("window", [None, 700])
def test_pairs_that_seldom_meet_are_passed_over(window):
    dice = random.Random(5)
    rows = [
        [2 * (tid % 150), 2 * ((tid + tid // 600) % 150) + 1, dice.randrange(300)]
        for tid in range(1000)
    ]
    asked = {"k": None, "max_gap": "1x", "max_length": 2}
    result = overdue(rows, **asked, window=window, algorithm=Engine(partitions=64))
    times = range(1, 1001)[-(window or 0) :]
    expected = oracle.overdue(rows[-len(times) :], times=times, now=1000, **asked)
    assert result == [row[:4] for row in expected]
    assert any(len(row.items) == 2 for row in result) and result.stats.candidates_counted < 3000


def test_a_hopeless_search_says_what_to_set():
    dice = random.Random(3)
    rows = [[host for host in range(300) if dice.random() > 0.1] for _ in range(100)]
    rows += [range(1, 300), range(299)]
    with pytest.raises(ValueError, match=r"max_length allows too many .* set it to 2"):
        overdue(rows, max_length=None, algorithm=Engine(overdue_work=10**7))


def test_now_is_a_time_a_date_on_epoch_seconds_or_the_clock():
    noon = int(NOON.replace(tzinfo=UTC).timestamp())
    epoch = [(noon + 60 * beat, ["job"]) for beat in range(9)]
    for now in (noon + 3600, "2024-03-01T13:00", "2024-03-01T14:00+01:00"):
        assert overdue(epoch, timed=True, now=now)[0].regularity == 3120

    hour_ago = time.time() - 3600
    for make in (int, datetime.fromtimestamp, lambda at: datetime.fromtimestamp(at, UTC)):
        log = [(make(hour_ago - 60 * beat), ["job"]) for beat in range(9, -1, -1)]
        silence = overdue(log, timed=True, now="now")[0].regularity
        assert 3600 <= (silence if make is int else silence / SECOND) < 3700


@pytest.mark.parametrize("at", [int, lambda second: NOON + second * SECOND])
def test_rows_that_reorder_holds_are_no_silence(at):
    miner = Miner(reorder="10s")
    miner.update([(at(t), ["ping"] + ["job"] * (t < 50)) for t in range(100)], timed=True)
    assert miner.overdue(now=at(100)).column("items") == [("job",)]
    assert miner.overdue(now=at(95)).column("items") == [("job",)]
    assert miner.overdue(now=at(200)).column("last_seen") == [at(99), at(49)]


def test_the_table_puts_like_periods_together():
    jobs = {"slow": (60, 6000), "fast": (10, 500), "also slow": (60, 1200)}
    log = sorted((at, [job]) for job, (step, end) in jobs.items() for at in range(0, end, step))
    result = pickle.loads(pickle.dumps(periods(log, timed=True)))
    assert result.column("items") == [("slow",), ("fast",), ("also slow",)]
    result.write(table := io.StringIO())
    assert [line.split("  ")[-1] for line in table.getvalue().splitlines()[1:]] == [
        *("fast", "slow", "also slow")
    ]


def test_the_limit_is_the_query_s_then_the_miner_s_then_three_periods():
    rows = [["a", "b"]] * 20 + [["a"]] * 5
    for miner, limit, late in (Miner(), "3x", 1), (Miner(10, history=True), 10, 0):
        miner.update(rows)
        assert (miner.overdue().max_gap, len(miner.overdue())) == (limit, late)
        assert [len(miner.overdue(max_gap=gap)) for gap in ("4.9x", "5x", 4, "20%")] == [1, 0, 1, 0]


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: Miner(5).overdue(), "history=True"),
        (lambda: Miner(5).periods(), "history=True"),
        (lambda: Miner(5).holes(), "history=True"),
        (lambda: holes([], min_depth=0), "min_depth"),
        (lambda: overdue([], max_gap="0.5x"), "1x or more"),
        (lambda: overdue([], max_gap=3, slack=1), "slack applies only to mine"),
        (lambda: overdue([(1, ["a"])], timed=True, now=0), "now .* is before"),
        (lambda: overdue([(1, ["a"])], timed=True, now=5, skip_idle=1), "now cannot go with"),
    ],
)
def test_refusals(ask, message):
    with pytest.raises(ValueError, match=message):
        ask()


def test_the_commands(tmp_path):
    (log := tmp_path / "log").write_text("a b c\n" * 10 + "a\n" * 5)
    status, out, summary = run("overdue", log, "-k 1 --check")
    assert (status, out.split()[-1]) == (3, "b") and "There are more: -k all" in summary
    assert run("overdue", log).status == run("overdue", log, "--check --max-gap 9x").status == 0
    assert records("periods", log, "-k 1") == [
        {"items": ["a"], "support": 15, "period": 1, "steadiness": 1.0, "last_seen": 15}
    ]


def test_an_overdue_pair_has_its_lift():
    together, apart = [["a", "b"], [], ["c"], []] * 20, [["a"], [], ["b"], ["b"]] * 5
    late = overdue(together + apart, None, max_length=2)
    assert late.column("items") == [("c",), ("a", "b")]
    assert late.column("lift") == pytest.approx([1, 0.20 / (0.25 * 0.30)])


@pytest.mark.parametrize("ask", [periods, overdue, holes])
def test_an_empty_answer_names_what_emptied_it(ask):
    rows = [["a"]] * 60
    assert ask([]).why == "There are no transactions."
    assert ask(rows, min_support=61).why.startswith("No item that meets min_support ")
    assert ask(rows, exclude=["a"]).why.startswith("No item that meets exclude ")


def test_holes_refuse_a_tolerance_and_mlxtend_in_their_own_words():
    with pytest.raises(ValueError, match="slack applies only to mine, rules and explain"):
        holes([["a"]], slack=3)
    with pytest.raises(TypeError, match="which holes lack"):
        holes([["a"]]).to_mlxtend()
