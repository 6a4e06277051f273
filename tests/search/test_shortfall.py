"""Why a result is short. Advice is tested by following it."""

import gc
import pickle
import re
import weakref
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from time import sleep

import oracle
import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import constraints, engines, gaps, idle_steps, rising_times, streams, tolerances

from htkrimp import Miner, mine, rules, spells
from htkrimp.model.engines import Engine
from htkrimp.search.shortfall import Adviser

ROWS = [["a"], ["a", "b"], ["a"], ["a"], ["a"], ["a", "b"]]
DAY = timedelta(days=1)


def shop(closed=(), missing=()):
    return [
        (datetime(2024, 1, 1, 12) + day * DAY, ["bread"] + ["milk"] * (day not in missing))
        for day in range(100)
        if day not in closed
    ]


@given(
    streams, st.sampled_from([1, 3, 9, 40]), gaps.filter(bool), engines, tolerances, idle_steps,
    constraints(), st.booleans(),
)  # fmt: skip
def test_a_suggested_gap_fills_the_query_and_less_does_not(
    rows, k, gap, engine, tolerance, step, limits, timed
):
    times = rising_times(k, len(rows)) if timed or step else None
    asked = tolerance | limits | {"skip_idle": step}
    source = list(zip(times, rows, strict=True)) if times else rows
    result = mine(source, k, gap, timed=bool(times), algorithm=engine, **asked)
    assert (result.why is None) == (len(result) >= k)

    def fills(max_gap):
        return len(oracle.top(rows, k, max_gap, times=times, **asked)) >= k

    if result.suggestion and "history" not in result.suggestion:
        changed = {"max_gap": gap} | asked | result.suggestion
        more = len(oracle.top(rows, k, times=times, **changed))
        assert more > len(result) and re.search(rf"gives (at least )?{min(more, k)}\b", result.why)
    if result.suggested_gap:
        assert fills(result.suggested_gap)
        assert not fills(result.suggested_gap * 3 // 4)
    elif result.why and fills(10**9) and not limits.get("maximal"):
        assert "is not known" in result.why


@pytest.mark.parametrize(
    ("silence", "suggested"),
    [("49h", "49h"), ("47h", "2d"), ("290h", "13d"), ("61s", "61s"), ("2500ms", "2500ms")],
)
def test_a_suggested_duration_is_round_but_close(silence, suggested):
    later = datetime(2024, 1, 1) + Miner(silence).settings.max_gap
    rows = [(datetime(2024, 1, 1), ["a"]), (later, ["a"])]
    assert mine(rows, 1, "1s", timed=True).suggested_gap == suggested


def test_the_gap_is_that_of_the_itemsets_and_not_of_their_items():
    rows = [["a", "b"]] + [["a"], ["b"]] * 10 + [["a", "b"]]
    assert mine(rows, 1, 1, min_length=2).suggested_gap == 21


def test_items_that_lapsed_or_came_late_are_kept_while_the_stream_is_small():
    rows = [["a"]] * 100_000 + [["a", "late"]]
    assert mine(rows, 2, 5).suggested_gap == 110_000
    dropping = mine(rows, 2, 5, algorithm=Engine(keep_share=1e-9))
    assert dropping.suggested_gap is None
    assert "is not known" in dropping.why and "history=True" in dropping.why


def test_what_no_gap_can_fill():
    assert mine(ROWS, 9).why == "Only 3 itemsets occur."
    result = mine(ROWS, 9, 2)
    assert result.suggested_gap is None
    assert "max_gap=4 gives 3, and no gap gives more." in result.why
    assert mine([[], [], ["a", "b"]], None, 1, min_support=1).why.endswith("gives at least 1.")
    assert mine(ROWS, None, min_support=7).why == "No itemset meets min_support."


def test_an_included_item_is_named():
    assert "No tracked item matches 'z'." in repr(mine(ROWS, include=["z"]))
    assert "No tracked item matches 'z'." in repr(rules(ROWS, consequent=["z"]))
    assert mine(ROWS, include=["b"], min_support=3).why.endswith("min_support and include.")
    assert mine(ROWS, 1, 2, include=["a", "b"]).suggested_gap == 4


def test_a_closure_is_named_with_its_dates():
    sales = shop(closed=range(40, 50))
    why = mine(sales, 3, "7d", timed=True).why
    assert "from 2024-02-09 12:00:00 to 2024-02-20 12:00:00. skip_idle='1d' gives 3." in why
    assert len(mine(sales, 3, "7d", timed=True, skip_idle="1d")) == 3


def test_idle_time_is_suggested_with_the_gap_that_then_fills_the_query():
    result = mine(shop(closed=range(40, 50), missing=[7, 8]), 3, "1d", timed=True)
    assert result.suggestion == {"skip_idle": "1d", "max_gap": "3d"}
    assert result.suggested_gap == "11d"
    assert pickle.loads(pickle.dumps(result)).suggestion == result.suggestion
    assert mine(shop(), 3, "1d", timed=True).suggestion == {}


def test_idle_time_is_suggested_for_spells():
    weekdays = shop(closed=range(5, 100, 7), missing=range(30, 100))
    assert spells(weekdays, 1, "1d", timed=True).suggestion == {"skip_idle": "1d"}


def test_a_start_that_was_meant_as_a_filter_points_to_where():
    with pytest.raises(ValueError, match="to leave out earlier rows, use where"):
        mine(shop(), timed=True, start="2024-02-01")


def test_spells_name_their_limits():
    rows = [["tea", "ice"]] * 3 + [["tea"]] * 20
    assert "min_duration, min_spells, max_share" in spells(rows, 5, 1).why


def test_advice_that_waited_is_the_same_and_lets_go_of_the_stream():
    class Label:
        pass

    rare = Label()
    rows, watcher = [*ROWS, ["a", rare]], weakref.ref(rare)
    with Miner(2) as miner:
        miner.update(rows)
        at_once = miner.top(2).why
    result = mine(rows, 2, 2)
    del rows, rare, miner
    assert pickle.loads(pickle.dumps(result)).why == at_once
    gc.collect()
    assert watcher() is None


@pytest.fixture
def trials(monkeypatch):
    """Grows by one for each time that advice is worked out."""
    made, work_out = [], Adviser.shortfall
    monkeypatch.setattr(Adviser, "shortfall", lambda *given: made.append(1) or work_out(*given))
    return made


def test_a_miner_works_out_only_the_advice_that_is_read(trials):
    with Miner(2) as miner:
        miner.update(ROWS)
        miner.top(2)
        miner.add(["a"])
        first, second = miner.top(2), miner.rules(2)
    assert not trials
    assert (first.suggested_gap, first.why) == (4, mine([*ROWS, ["a"]], 2, 2).why)
    assert len(trials) == 2 and "No rule" in second.why


LATER = datetime(2024, 9, 1)
USES = {
    "add": lambda miner: [miner.add(["milk"], LATER) for _ in range(3)],
    "update": lambda miner: miner.update([(LATER, ["milk"])], timed=True),
    "extend": lambda miner: miner.extend(fed([(LATER, ["milk"])], window="200d")),
    "flush": lambda miner: miner.flush(),
    "now": lambda miner: miner.overdue(now=LATER),
    "another clock": lambda miner: miner.top(skip_idle="1w"),
    "close": lambda miner: miner.close(),
}


def fed(rows, **settings):
    miner = Miner(**settings)
    miner.update(rows, timed=True)
    return miner


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("asked", [{}, {"skip_idle": "1d"}])
def test_advice_is_for_the_stream_as_it_was_asked(use, asked):
    sales = shop(closed=range(40, 50), missing=range(90, 100))
    miner = fed(sales, window="200d", reorder="1d" if use in ("flush", "now") else None)
    expected = miner.top(3, max_gap="1d", **asked).why
    result = miner.top(3, max_gap="1d", **asked)
    USES[use](miner)
    assert result.why == expected and "gives 3" in expected


def test_advice_is_right_while_another_thread_feeds():
    miner = Miner()
    miner.update([["a", "b"], ["a"], ["a"]])
    with ThreadPoolExecutor(1) as pool:
        feeding = pool.submit(miner.update, (["a"] for _ in range(300_000)))
        results = []
        while not (feeding.done() and results):
            results.append(miner.top(2, max_gap=1))
            sleep(0.001)
    for result in results:
        silence = result.transactions - 1
        assert silence <= result.suggested_gap <= 8 * silence // 7


def test_rules_get_advice_that_counts_rules():
    closed = rules(shop(closed=range(40, 50)), 2, "1d", timed=True, rank="lift")
    assert closed.why.endswith("skip_idle='1d' gives 2.")
    assert closed.suggested_gap in ("11d", "12d")
    lapsed = rules(shop(missing=range(40, 43)), 5, "1d", timed=True)
    assert "gives 2, and no gap gives more." in lapsed.why


def test_advice_on_rules_gives_up_a_hopeless_trial():
    rows = [range(70), [], [], [], range(70)]
    assert rules(rows, max_gap=2, min_lift=9, max_length=None).why.endswith("and min_lift.")


def test_a_trial_that_is_refused_leaves_the_answer_standing():
    miner = Miner()
    for time in ("03T01:00+10:00", "02T09:00-08:00", "20T09:00-08:00"):
        miner.add(["a"], f"2024-03-{time}")
    miner.add(["a"], "2024-03-22T01:00+10:00")
    miner.add(["a"], "2024-03-21T09:00-08:00")
    assert "Nothing at all happened from 2024-03-02" in miner.top(max_gap="2d").why
