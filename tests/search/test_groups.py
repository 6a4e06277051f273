"""`by`: each group against brute force, from every kind of table, and what it refuses."""

import io
import json
import pickle
import random
from math import prod

import oracle
import pytest
import rhythm_oracle
from command_line import records, run
from hypothesis import given, settings
from hypothesis import strategies as st
from rhythm_strategies import overdue_keywords, periods_keywords, rhythmic_rows
from strategies import (
    LABELS,
    constraints,
    engines,
    ranks,
    spell_limits,
    tolerances,
    top_constraints,
)

import htkrimp
from htkrimp import Miner, read

pytest.importorskip("duckdb")

GROUPS = ["ann", "bob", "10", "9", "007"]
fewer = settings(max_examples=max(settings().max_examples // 2, 40))
ks = st.sampled_from([None, 1, 2, 5, 60])


def as_text(keywords):
    """Items from a file are text."""
    lists = {name: list(map(str, it)) for name, it in keywords.items() if isinstance(it, list)}
    return keywords | {name: list(dict.fromkeys(items)) for name, items in lists.items()}


def as_file(events):
    lines = (json.dumps({"at": at, "who": who, "items": items}) for at, who, items in events)
    return io.BytesIO("\n".join(lines).encode())


class Case:
    """A source with its settings, and what the oracle is to see of the whole and of each group."""

    def __init__(self, seed, timing, window, engine, early, late, named):
        dice, events = random.Random(seed), []
        for who in [*dice.sample(GROUPS, dice.randint(1, 5)), None]:
            rows = rhythmic_rows(dice.random(), dice.choice([2, 14, 40]))
            at, step = dice.choice([0, 0, 30]), dice.choice([1, 3])
            events += [(at + step * i, who, list(map(str, row))) for i, row in enumerate(rows)]
        events.sort(key=lambda event: event[0])
        timed = {} if timing == "none" else {"time": "at", "time_format": "number"}
        if timed and seed % 8 != 5:  # else the database sorts them, which takes longer
            timed["sorted"] = True
        self.source = read(as_file(events), format="jsonl", item="items", by="who", **timed)
        every, step = 4 if timing == "every" else None, 2 if timing == "idle" else None
        window = None if every else window
        self.settings = {"window": window, "every": every, "skip_idle": step, "algorithm": engine}

        events = [event for event in events if event[1]]
        if not timed:
            events = [(tid, *event[1:]) for tid, event in enumerate(events, 1)]
        if every:
            buckets = {}
            for at, who, items in events:
                buckets.setdefault((at // every * every, who), []).extend(items)
            events = [(*key, items) for key, items in buckets.items()]
        self.events = events = events[-(window or 0) :]
        dates = [event[0] for event in events]
        self.time_of = dict(zip(dates, oracle.stepped(dates, step) if step else dates, strict=True))
        self.start, self.end = 0 if step else dates[0] - (not timed), self.time_of[dates[-1]]
        self.ending = {}
        if timed and not step:
            if early is not None and not window:
                self.settings["start"] = dates[0] - early
                self.start = (dates[0] - early) // (every or 1) * (every or 1)
            if late is not None:
                end = dates[-1] + late
                self.ending = {
                    htkrimp.overdue: {"now": end},
                    htkrimp.periods: {},
                    None: {"end": end},
                }
                self.end = end // (every or 1) * (every or 1)
        self.names = {str(label): f"the {label}" for label in LABELS} if named else None

    def expected(self, answer):
        """`answer` takes a group's rows, times and dates."""
        found = []
        for group in sorted({event[1] for event in self.events}, key=oracle.label_key):
            dates, _, rows = zip(*(it for it in self.events if it[1] == group), strict=True)
            times = list(map(self.time_of.get, dates))
            found += [(group, *row) for row in answer(rows, times, dates)]
        return found

    def ask(self, question, **keywords):
        ending = self.ending.get(question, self.ending.get(None, {}))
        result = question(self.source, **keywords, **self.settings, **ending, names=self.names)
        if self.names:
            assert result.column("names") == [tuple(map(self.names.get, row[0])) for row in result]
        assert result.transactions == len(self.events)
        return result


def with_groups(result, *columns):
    more = map(result.column, columns)
    return [
        (group, *row, *rest)
        for group, row, *rest in zip(result.column("group"), result, *more, strict=True)
    ]


cases = st.builds(
    Case,
    st.integers(0, 10**6),
    st.sampled_from(["times", "idle", "every"] * 2 + ["none"]),
    st.sampled_from([None, None, 30]),
    engines,
    st.sampled_from([None, 0, 5]),
    st.sampled_from([None, 0, 3, 25]),
    st.booleans(),
)


@fewer
@given(cases, ks, st.sampled_from([2, 9, 40, 200]), top_constraints(), tolerances, ranks)
def test_mine(case, k, gap, limits, terms, rank):
    asked = as_text(limits) | terms | {"k": k, "max_gap": gap, "rank": rank}
    asked["exclude"] = [item for item in asked["exclude"] if item not in asked["include"]]
    result, ends = case.ask(htkrimp.mine, **asked), {"start": case.start, "end": case.end}
    assert with_groups(result) == case.expected(
        lambda rows, times, _: oracle.top(rows, times=times, **ends, **asked)
    )
    for group, items, support, _, lift in with_groups(result, "lift")[:20]:
        rows = [row for _, who, row in case.events if who == group]
        chance = prod(sum(item in row for row in rows) / len(rows) for item in items)
        assert lift == pytest.approx(support / len(rows) / chance)


@fewer
@given(cases, ks, st.sampled_from([1, 4, 9]), constraints(), spell_limits)
def test_spells(case, k, gap, limits, lengths):
    asked = as_text(limits) | lengths | {"k": k, "max_gap": gap}
    asked["exclude"] = [item for item in asked["exclude"] if item not in asked["include"]]
    found = [
        (*row, tuple((case.time_of[first], case.time_of[last], n) for first, last, n in spells))
        for *row, spells in with_groups(case.ask(htkrimp.spells, **asked))
    ]
    ends = {"start": case.start, "end": case.end}
    assert found == case.expected(
        lambda rows, times, _: oracle.spells(rows, times=times, **ends, **asked)
    )


@fewer
@given(cases, periods_keywords.map(as_text))
def test_periods(case, asked):
    asked["keep_chance"] = True
    assert with_groups(case.ask(htkrimp.periods, **asked)) == case.expected(
        lambda rows, times, dates: rhythm_oracle.periods(rows, times=times, dates=dates, **asked)
    )


@fewer
@given(cases, overdue_keywords.map(as_text))
def test_overdue(case, asked):
    def expected(k):
        return case.expected(
            lambda rows, times, dates: rhythm_oracle.overdue(
                rows, times=times, now=case.end, dates=dates, **asked | {"k": k}
            )
        )

    result = case.ask(htkrimp.overdue, **asked)
    assert with_groups(result, "period") == expected(asked["k"])
    assert result.more == (len(result) < len(expected(None)))


SALES = """\
shop,till,day,item
10,1,1,tea
9,1,1,tea
9,1,1,jam
,1,2,tea
,1,2,jam
9,2,2,tea
10,2,3,jam
"""
COLUMNS = {"by": "shop", "transaction": "till", "item": "item", "time": "day"}
TOP = [(9, ("tea",), 2, 1), (9, ("jam",), 1, 2), (10, ("jam",), 1, 2), (10, ("tea",), 1, 2)]


def test_a_transaction_s_id_is_its_group_s_own_and_rows_with_no_group_are_counted(tmp_path):
    (path := tmp_path / "sales.csv").write_text(SALES)
    source = read(path, **COLUMNS)
    result = pickle.loads(pickle.dumps(htkrimp.mine(source, 2)))
    assert with_groups(result) == [(str(group), *row) for group, *row in TOP]
    assert "2 rows with no group skipped" in source.summary()
    assert repr(result).splitlines()[2].split()[0] == "9"
    flags = [f"--{name} {column}" for name, column in COLUMNS.items()]
    assert records("mine", path, *flags, "--min-support 100% -k 1") == [
        {"group": "9", "items": ["tea"], "support": 2, "regularity": 1}
    ]


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_a_frame_s_integer_groups_stay_integers(library, tmp_path):
    frame = pytest.importorskip(library).read_csv(io.StringIO(SALES))
    assert with_groups(htkrimp.mine(read(frame, **COLUMNS), 2)) == TOP


def test_groups_that_do_not_fit_in_memory_at_once(tmp_path):
    """One of them does not fit by itself."""
    dice, path = random.Random(4), tmp_path / "events.csv"
    with path.open("w") as file:
        file.write("at,who,what\n")
        for at in range(150_000):
            who = "large" if at % 3 else dice.randrange(40)
            print(at, who, " ".join(map(str, dice.sample(range(12), 4))), sep=",", file=file)
    source = read(path, by="who", time="at", item="what", item_separator=" ", sorted=True)
    for question, asked in (
        (htkrimp.mine, {"k": 30}),
        (htkrimp.periods, {"min_steadiness": 0, "keep_chance": True}),
    ):
        small = question(source, memory_limit="4MB", **asked)
        assert with_groups(small) == with_groups(question(source, **asked)) != []
        assert small.stats.spilled_bytes and small.stats.peak_memory <= 4 * 10**6


def test_an_item_cannot_pass_for_a_group():
    with pytest.raises(htkrimp.InputError, match="FDD0"):
        htkrimp.mine(read(io.StringIO(SALES.replace("jam", "\ufdd0jam")), **COLUMNS))


def sales(**more):
    return read(io.StringIO(SALES), **COLUMNS | more)


@pytest.mark.parametrize(
    "misuse",
    [
        lambda miner: miner.add(["tea"], 9),
        lambda miner: miner.update(sales(by=None)),
        lambda miner: miner.explain(["tea"]),
        lambda miner: miner.tidsets(["tea"]),
        lambda miner: miner.rules(),
    ],
)
def test_a_miner_of_groups_refuses_what_would_mix_them(misuse):
    miner = Miner(2)
    miner.update(sales())
    with pytest.raises(ValueError, match=r"^by "):
        misuse(miner)
    assert len(miner.top(2)) == 4


@pytest.mark.parametrize("words", ["mine --plot p.png", "explain --items a", "rules"])
def test_commands_refuse_before_they_read(words):
    status, _, message = run(words, "--by shop --item item absent.csv")
    assert status == 2 and "error: --by " in message
