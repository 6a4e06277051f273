"""A miner whose rows have groups: fed from Python, and saved, copied and joined."""

import copy
import io
import pickle
import random
from datetime import date, datetime
from decimal import Decimal
from itertools import accumulate, pairwise

import oracle
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from strategies import engines

import htkrimp
from htkrimp import Miner, read

GROUPS = ["ann", "7", 7, -3, "007", 2**70, "é" * 200, "\udc80", b"7", 0.5, (1, "a"), date.min]
QUESTIONS = {
    "rules": {"max_gap": 20},
    "spells": {"max_gap": 10, "min_duration": 5, "max_share": None},
    "periods": {"min_steadiness": 0, "keep_chance": True},
    "overdue": {"max_gap": 5},
    "holes": {"min_depth": 1},
}


def by_group(result):
    return [(group, *row) for group, row in zip(result.column("group"), result, strict=True)]


def timed_rows(dice, count=70):
    groups = [*dice.sample(GROUPS, 4), None]
    times = accumulate(dice.choices([0, 1, 2], k=count))
    return [(time, dice.sample("abcd", dice.randint(0, 3)), dice.choice(groups)) for time in times]


def expected(rows, gap, window=None, every=None):
    rows = [row for row in rows if row[2] is not None][-(window or 0) :]
    if every:
        buckets = {}
        for time, items, group in rows:
            buckets.setdefault((time // every * every, group), []).extend(items)
        rows = [(time, items, group) for (time, group), items in buckets.items()]
    found, ends = [], {"start": rows[0][0], "end": rows[-1][0]}
    for group in sorted({row[2] for row in rows}, key=htkrimp.model.order.label_key):
        times, baskets, _ = zip(*(row for row in rows if row[2] == group), strict=True)
        found += [(group, *row) for row in oracle.top(baskets, 9, gap, times=times, **ends)]
    return found


def reloaded(miner, folder):
    miner.save(folder / "miner.htk")
    return Miner.load(folder / "miner.htk")


def moved(dice, miner, folder):
    ways = copy.copy, lambda it: pickle.loads(pickle.dumps(it)), lambda it: reloaded(it, folder)
    return dice.choice(ways)(miner)


def feed(dice, miner, rows):
    if dice.random() < 0.5:
        return miner.update(map(dice.choice([tuple, list]), rows), timed=True)
    for time, items, group in rows:
        miner.add(items, time, group="" if group is None else group)


@settings(max_examples=150)
@given(st.integers(0, 10**6), engines, st.sampled_from([{}, {"window": 25}, {"every": 5}]))
def test_shards_that_are_saved_and_joined_answer_as_each_group_alone(
    tmp_path_factory, seed, engine, terms
):
    dice, folder = random.Random(seed), tmp_path_factory.getbasetemp()
    rows, gap = timed_rows(dice), dice.choice([20, 40, 200])
    miner = Miner(gap, algorithm=engine, **terms)
    for start, stop in pairwise([0, *sorted(dice.choices(range(71), k=3)), 70]):
        if dice.random() < 0.5:
            feed(dice, later := Miner(gap, algorithm=engine, **terms), rows[start:stop])
            miner.extend(moved(dice, later, folder))
        else:
            feed(dice, miner, rows[start:stop])
        miner = moved(dice, miner, folder)
    assert by_group(miner.top(9)) == expected(rows, gap, **terms)
    for question, asked in QUESTIONS.items():
        whole = getattr(htkrimp, question)(rows, timed=True, **asked, **terms)
        assert by_group(getattr(miner, question)(**asked)) == by_group(whole)


@pytest.mark.parametrize("seed", range(20))
def test_rows_that_are_held_keep_their_groups_across_a_save(seed, tmp_path):
    dice = random.Random(seed)
    rows = timed_rows(dice)
    arrived, miner = sorted(rows, key=lambda row: row[0] + dice.uniform(0, 4)), Miner(reorder=5)
    for start in range(0, 70, 10):
        feed(dice, miner, arrived[start : start + 10])
        miner = moved(dice, miner, tmp_path)
    assert miner.held
    miner.flush()
    assert by_group(miner.top(9)) == expected(rows, None)


def table(text, **more):
    return read(io.StringIO("at,who,what\n" + text), time="at", by="who", item="what", **more)


def test_a_miner_s_reorder_holds_a_reader_s_groups():
    miner = Miner(reorder=5)
    miner.update(table("3,ann,tea\n2,bob,jam\n", sorted=True))
    miner = copy.copy(miner)
    miner.update(table("1,ann,tea\n4,bob,jam\n", sorted=True))
    miner.flush()
    assert by_group(miner.top()) == [("ann", ("tea",), 2, 2), ("bob", ("jam",), 2, 2)]


@pytest.mark.parametrize("first", [7, 7.0, Decimal(7), True, datetime(2024, 3, 1), (7.0,)])
def test_equal_groups_are_one_and_come_back_as_the_first_went_in(first, tmp_path):
    twin = {bool: 1, datetime: first, tuple: (7,)}.get(type(first), 7)
    for opening in [], [(0, ["tea"], "other")]:  # The short cut takes all rows but the first.
        miner = Miner()
        miner.update([*opening, (1, ["tea"], first), (2, ["tea"], twin)], timed=True)
        miner = reloaded(miner, tmp_path)
        miner.update([(3, ["tea"], twin), (4, ["tea"], first)], timed=True)
        (row,) = (row for row in by_group(miner.top()) if row[0] != "other")
        assert (repr(row[0]), row[2]) == (repr(first), 4)


def test_a_frame_a_file_and_python_agree_on_an_integer_group(tmp_path):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"at": [1, 2], "who": [7, -8], "what": ["tea", "tea"]})
    miner = Miner()
    miner.update(read(frame, time="at", by="who", item="what"))
    miner = reloaded(miner, tmp_path)
    miner.update(table("3,7,tea\n4,07,tea\n"))
    miner.update([(5, ["tea"], frame.who[0]), (6, ["tea"], -8), (7, ["tea"], "7")], timed=True)
    assert {row[0]: row[2] for row in by_group(miner.top())} == {7: 3, -8: 2, "07": 1, "7": 1}


@pytest.mark.parametrize("missing", [None, "", float("nan"), Decimal("nan")])
def test_a_missing_group_is_skipped_and_counted(missing):
    groups = [missing, "ann", missing, missing, "ann"]
    result = htkrimp.mine([(at, ["tea"], who) for at, who in enumerate(groups)], timed=True)
    assert by_group(result) == [("ann", ("tea",), 2, 3)]
    assert result.reading == "3 rows with no group skipped"


def test_groups_need_no_times():
    miner = Miner()
    for group in "abaa":
        miner.add(["tea"], group=group)
    assert by_group(miner.top()) == [("a", ("tea",), 3, 2), ("b", ("tea",), 1, 2)]


@pytest.mark.parametrize("reorder", [None, 100])
@pytest.mark.parametrize(("ours", "theirs"), [(["ann"], []), ([], ["ann"]), ([], [float("nan")])])
def test_rows_with_and_without_groups_do_not_mix_and_none_is_lost(ours, theirs, reorder):
    miner, rows = Miner(reorder=reorder), [(time, ["tea"], *ours) for time in range(4)]
    with pytest.raises(ValueError, match="for all transactions or for none"):
        miner.update([*rows[:2], (2, ["jam"], *theirs), rows[2]], timed=True)
    miner.update(rows[2:3], timed=True)
    with pytest.raises(ValueError, match="for all transactions or for none"):
        miner.add(["jam"], 3, *theirs)
    miner.add(["tea"], 3, *ours)
    miner.flush()
    assert miner.top() == [(("tea",), 4, 1)]


def test_miners_with_and_without_groups_are_not_joined():
    grouped, plain = Miner(), Miner()
    grouped.add(["tea"], group="ann")
    plain.add(["jam"])
    for one, other in (grouped, plain), (plain, grouped):
        with pytest.raises(ValueError, match="for all transactions or for none"):
            one.extend(other)
    assert (grouped.top(), plain.top()) == ([(("tea",), 1, 1)], [(("jam",), 1, 1)])


def test_a_group_that_is_not_hashable_is_refused():
    miner = Miner()
    miner.add(["tea"], group="ann")
    with pytest.raises(TypeError, match="a group must be hashable"):
        miner.add(["jam"], group=["ann"])
    assert miner.transactions == 1


def test_a_window_forgets_groups_of_any_type(tmp_path):
    miner = Miner(window=2)
    for start in range(0, 60_000, 20_000):
        rows = ((n, ["tea"], [n, float(n), (n,)][n % 3]) for n in range(start, start + 20_000))
        miner.update(rows, timed=True)
    assert repr(reloaded(miner, tmp_path).top().column("group")) == "[59998.0, (59999,)]"
    assert (tmp_path / "miner.htk").stat().st_size < 2 * 10**6


def test_groups_are_an_extra_which_an_earlier_release_refuses_by_name():
    miner = Miner()
    miner.add(["tea"], group="ann")
    assert dict(miner.__getstate__()["pieces"])["extras"] == {"groups": "str"}


def test_a_failed_first_add_leaves_no_trace_of_its_group():
    miner = Miner(max_gap="3d")
    before = miner.settings
    with pytest.raises(ValueError, match="max_gap"):
        miner.add(["a"], group="ann")
    assert miner.settings == before
    assert "group" not in miner.top().columns


@pytest.mark.parametrize("earlier", [[], [(1, ["a"], "ann")]])
def test_follow_only_loses_no_group(earlier):
    miner = Miner()
    miner.update(earlier, timed=True)
    miner.follow_only(["a"])
    miner.add(["a"], 2, "bob")
    miner.update(read(io.StringIO("g,i,t\ncy,a,3\ncy,a,4\n"), by="g", item="i", time="t"))
    assert [miner.explain(["a"], group=it).support for it in ("bob", "cy")] == [1, 2]
    assert miner.top(1).column("group")[-2:] == ["bob", "cy"]


def test_groups_that_look_alike_are_named_as_they_were_written():
    table = read(io.StringIO("g,i,t\nWeb,a,1\nweb,a,2\n"), by="g", item="i", time="t")
    assert "'Web' and 'web' differ only in case" in htkrimp.mine(table).reading


def test_one_groups_silence_is_not_called_a_closure():
    rows = [(time, ["a"], "xyz"[time % 3]) for time in range(30)]
    assert "Nothing at all" not in htkrimp.mine(rows, max_gap=1, timed=True).why
    rows += [(time, ["a"], "xyz"[time % 3]) for time in range(60, 90)]
    assert "happened from 29 to 60." in htkrimp.mine(rows, max_gap=1, timed=True).why
