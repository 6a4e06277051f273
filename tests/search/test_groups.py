"""`by`: each group against brute force, and against the group alone."""

import io
import json
import random
from math import prod

import oracle
import pytest
import rhythm_oracle
from grouped import fed, with_groups
from hypothesis import given, settings
from hypothesis import strategies as st
from rhythm_strategies import holes_keywords, overdue_keywords, periods_keywords, rhythmic_rows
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
from htkrimp import read
from htkrimp.model.engines import Engine
from htkrimp.model.order import label_key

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
        self.ending, self.timed = {}, bool(timed)
        if timed and not step:
            if early is not None and not window:
                self.settings["start"] = dates[0] - early
                self.start = (dates[0] - early) // (every or 1) * (every or 1)
            if late is not None:
                end = dates[-1] + late
                self.ending = {
                    htkrimp.overdue: {"now": end},
                    htkrimp.periods: {},
                    htkrimp.holes: {},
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
    judged = sum(
        row[1] for row in case.expected(lambda rows, times, _: [rhythm_oracle.census(rows, times)])
    )
    whole = {
        "span": case.time_of[case.events[-1][0]] - case.start,  # `periods` takes no end.
        "whole": (judged, [case.time_of[it[0]] for it in case.events]),
    }
    assert with_groups(case.ask(htkrimp.periods, **asked)) == case.expected(
        lambda rows, times, dates: rhythm_oracle.periods(
            rows, times=times, dates=dates, **whole, **asked
        )
    )


@fewer
@given(cases, holes_keywords.map(as_text), st.sampled_from([1, 2]))
def test_holes(case, asked, min_depth):
    asked["min_depth"], before = min_depth, 0 if case.timed else case.start
    assert with_groups(case.ask(htkrimp.holes, **asked)) == case.expected(
        lambda rows, _, dates: rhythm_oracle.holes(
            rows, dates=[it - before for it in dates], **asked
        )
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


# ---- Each question by group, against that question of each group alone ----

QUESTIONS = {
    "top": st.builds(
        lambda limits, terms, rank: limits | terms | {"rank": rank, "max_gap": 40},
        top_constraints(),
        tolerances,
        ranks,
    ),
    "rules": st.fixed_dictionaries(
        {
            "max_gap": st.sampled_from([9, 40, "90%"]),
            "min_support": st.sampled_from([1, 3, "20%"]),
            "rank": st.sampled_from(["support", "confidence", "lift"]),
            "max_consequent": st.sampled_from([1, 2]),
            "consequent": st.sampled_from([None, LABELS[:1], LABELS[1:4]]),
            "exclude": st.sampled_from([None, LABELS[-1:]]),
        }
    ),
    "spells": st.builds(
        lambda limits, lengths, gap: limits | lengths | {"max_gap": gap},
        constraints(),
        spell_limits,
        st.sampled_from([1, 4, 9]),
    ),
    "periods": periods_keywords.map(lambda asked: asked | {"keep_chance": True}),
    "holes": st.fixed_dictionaries(
        {"min_depth": st.sampled_from([1, 2, 5]), "max_share": st.sampled_from([None, "33%"])}
    ),
    "overdue": overdue_keywords,
}
ON_THREADS = {"threads": 3, "algorithm": Engine(tids_per_thread=1, memory_per_thread=1)}


def events_of(seed):
    dice, events = random.Random(seed), []
    for group in dice.sample([*GROUPS, 7, ("north", 1)], dice.randint(1, 6)):
        at, step = dice.choice([0, 0, 30]), dice.choice([1, 3])
        rows = rhythmic_rows(dice.random(), dice.choice([2, 14, 40]))
        events += [(at + step * i, row, group) for i, row in enumerate(rows)]
    return sorted(events, key=lambda event: event[0]) or [(0, ["a"], "ann")]


def each_alone(events):
    """Yields each group, and a miner of its rows that starts with the whole input."""
    for group in sorted({event[2] for event in events}, key=label_key):
        rows = [event[:2] for event in events if event[2] == group]
        yield group, fed(rows, start=events[0][0])


def assert_as_each_alone(events, miner, question, asked):
    result = getattr(miner, question)(**asked)
    ending = {"periods": None, "holes": None, "overdue": "now"}.get(question, "end")
    asked = asked | ({ending: events[-1][0]} if ending else {})
    parts = {group: getattr(one, question)(**asked) for group, one in each_alone(events)}
    assert result.column("group") == [group for group, part in parts.items() for _ in part]
    for group, part in parts.items():
        assert ("group", *part.columns) == result.columns, group
    for name in result.columns[1:]:
        assert result.column(name) == [it for part in parts.values() for it in part.column(name)]
    assert result.more == any(part.more for part in parts.values())
    assert result.left_out == {
        it: sum(part.left_out[it] for part in parts.values()) for it in result.left_out
    }
    assert result.transactions == len(events)
    return result


@pytest.mark.parametrize("question", QUESTIONS)
@fewer
@given(
    st.data(), st.integers(0, 10**6), ks, st.just(ON_THREADS) | st.builds(dict, algorithm=engines)
)
def test_a_question_by_group_is_that_of_each_group_alone(question, data, seed, k, resources):
    events, asked = events_of(seed), data.draw(QUESTIONS[question]) | {"k": k}
    assert_as_each_alone(events, fed(events, **resources), question, asked)


@fewer
@given(st.integers(0, 10**6), st.lists(st.sampled_from("abc"), min_size=1, max_size=2))
def test_explain_by_group_is_that_of_the_group_alone(seed, items):
    events, asked = events_of(seed), {"max_gap": 6, "bins": 7}
    miner = fed(events)
    for group, alone in each_alone(events):
        expected = alone.explain(items, end=events[-1][0], **asked)
        # What is unmatched is what the whole input lacks.
        found = miner.explain(items, group=group, **asked)._replace(unmatched=expected.unmatched)
        assert found == expected


def test_groups_that_do_not_fit_in_memory_at_once():
    """One of them does not fit by itself."""
    dice = random.Random(4)
    events = [
        (at, dice.sample(range(12 - at // 50_000), 4), "large" if at % 3 else dice.randrange(40))
        for at in range(150_000)
    ]
    miner = fed(events, memory_limit="4MB")
    for question, asked in {
        "top": {"k": 30},
        "rules": {"min_confidence": 0.3, "min_lift": 0},
        "spells": {"max_gap": 2000},
        "periods": {"min_steadiness": 0, "keep_chance": True},
        "holes": {"min_depth": 5},
        "overdue": {},
    }.items():
        result = assert_as_each_alone(events, miner, question, asked)
        assert result and result.stats.spilled_bytes and result.stats.peak_memory <= 4 * 10**6


def test_small_groups_fill_many_steps_on_many_threads():
    events = [(day, [who % 7, "tea"], who) for day in range(3) for who in range(9000)]
    result = fed(events, memory_limit="40MB", **ON_THREADS).top(3)
    itemsets = [[(who % 7,), ("tea",), (who % 7, "tea")] for who in range(9000)]
    assert with_groups(result) == [(who, it, 3, 1) for who in range(9000) for it in itemsets[who]]


def test_what_is_too_much_for_a_thread_s_share_of_memory_is_done_on_one():
    events = [(0, range(15), "ann"), *((0, [1], who) for who in range(5))]
    miner = fed(events, memory_limit="8MB", **ON_THREADS | {"threads": 6})
    assert len(miner.top(None, min_support=1)) == 2**15 - 1 + 5


def test_a_thread_s_error_stops_the_others():
    with pytest.raises(MemoryError, match="limit of 8 MB"):
        events = [(0, range(40), who) for who in range(3)]
        fed(events, memory_limit="8MB", **ON_THREADS).top(None, min_support=1)
