"""`periods` and `overdue`: against brute force, and as an operator would ask."""

import io
import pickle
import random
import time
from datetime import UTC, datetime, timedelta

import pytest
import rhythm_oracle as oracle
from command_line import records, run
from hypothesis import given, settings
from hypothesis import strategies as st
from rhythm_strategies import overdue_keywords, periods_keywords, rhythmic_streams
from strategies import LABELS, engines

from htkrimp import Miner, overdue, periods
from htkrimp.model.engines import Engine

more = settings(max_examples=max(settings().max_examples, 200))
NOON = datetime(2024, 3, 1, 12)
SECOND = timedelta(seconds=1)
STEPS = [(1,), (10, 10, 10, 9, 12), (0, 1, 1, 2, 9), (1000, 1001, 999, 123_456)]
names = st.sampled_from([None, {label: f"the {label}" for label in LABELS}])


def check_names(result, names):
    if names:
        assert result.column("names") == [tuple(map(names.get, row.items)) for row in result]


@st.composite
def cases(draw):
    """A fed miner and the query's clock; then what the oracle is to see: rows, times and dates."""
    rows = draw(rhythmic_streams)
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
    miner, _, clock, rows, times, dates = case
    result = miner.periods(**keywords, **clock, names=names)
    check_names(result, names)
    everything = oracle.periods(rows, times=times, dates=dates, **keywords | {"k": None})
    assert result == everything[: keywords["k"]]
    assert result.more == (len(result) < len(everything))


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
        found = small.periods(None, min_steadiness=0)
        assert found == large.periods(None, min_steadiness=0) and len(found) == 6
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
        (lambda: overdue([], max_gap="0.5x"), "1x or more"),
        (lambda: overdue([], max_gap=3, slack=1), "slack does not apply"),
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
