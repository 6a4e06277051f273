"""One miner's life against brute force: feeding, queries, windows, shards, spills, checkpoints."""

import pickle
import tempfile
from pathlib import Path

import oracle
import pytest
import rhythm_oracle
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule
from strategies import (
    LABELS,
    constraints,
    engines,
    gaps,
    generated_rows,
    idle_steps,
    ranks,
    rising_times,
    short_streams,
    spell_limits,
    tolerances,
)

from htkrimp import Miner
from htkrimp.model.settings import Resources

LIMIT = 16 * 2**20
batches = short_streams | st.builds(
    generated_rows, st.integers(0, 10**6), st.sampled_from([40, 300])
)
ks = st.sampled_from([1, 3, 40])
seeds = st.integers(0, 99)


class Life(RuleBasedStateMachine):
    @initialize(
        gap=gaps,
        timed=st.booleans(),
        window=st.sampled_from([None, None, None, 1, 10, 100, "5s", "150s"]),
        every=st.sampled_from([None, None, 4]),
        engine=engines,
        spilling=st.booleans(),
        terms=st.just({}) | tolerances,
        step=idle_steps,
        history=st.booleans(),
    )
    def start(self, gap, timed, window, every, engine, spilling, terms, step, history):
        # What only long streams get by default, so that short ones test it.
        engine = Resources.parse(algorithm=engine).engine._replace(
            many_seeds=1, count_threads_from=0, tids_per_thread=50, memory_per_thread=1
        )
        if not engine.early_stop:  # That leaves counts unfinished, so its preset has no memo.
            engine = engine._replace(memo_from=0)

        self.timed, self.gap, self.spilling = timed, gap, spilling
        self.window = None if isinstance(window, str) and not timed else window
        self.every = every if timed else None
        self.resources = {"algorithm": engine, "memory_limit": LIMIT, "threads": 3}
        self.terms = (terms if gap else {}) | {"skip_idle": step if timed else None}
        self.history = history
        self.rows, self.times = [], []
        self.use(self.new_miner())

    def new_miner(self, **resources):
        settings = {"window": self.window, "every": self.every, "history": self.history}
        return Miner(self.gap, **settings, **self.terms, **resources or self.resources)

    def use(self, miner):
        self.miner = miner
        if self.spilling:  # with half of the budget taken, every partition goes to the file
            with miner._guard as stream:
                stream.budget.charge(LIMIT // 2)

    def feed(self, miner, rows, seed, one_by_one=False):
        times = rising_times(seed, len(rows), first=self.times[-1] if self.times else -5)
        self.rows += rows
        self.times += times
        if one_by_one:
            for time, row in zip(times, rows, strict=True):
                miner.add(row, time if self.timed else None)
        else:
            miner.update(zip(times, rows, strict=True) if self.timed else rows, timed=self.timed)

    def whole_stream(self):
        if not self.every:
            return self.rows, self.times
        buckets = {}
        for time, row in zip(self.times, self.rows, strict=True):
            buckets.setdefault(time - time % self.every, []).extend(row)
        return list(buckets.values()), list(buckets)

    def seen(self):
        rows, times = self.whole_stream()
        count = self.window or len(rows)
        if isinstance(self.window, str):
            count = sum(times[-1] - time < int(self.window[:-1]) for time in times)
        return rows[-count:], times[-count:] if self.timed else None

    @rule(rows=batches, seed=seeds, one_by_one=st.booleans())
    def add(self, rows, seed, one_by_one):
        self.feed(self.miner, rows, seed, one_by_one)

    @rule(rows=batches, seed=seeds, engine=engines)
    def extend(self, rows, seed, engine):
        with self.new_miner(algorithm=engine) as shard:
            self.feed(shard, rows, seed)
            self.miner.extend(shard)

    @rule()
    def save_and_load(self):
        with tempfile.TemporaryDirectory() as folder:
            self.miner.save(Path(folder, "state"))
            self.use(Miner.load(Path(folder, "state"), **self.resources))

    @rule()
    def pickle_and_unpickle(self):
        self.use(pickle.loads(pickle.dumps(self.miner)))

    @rule(
        k=ks,
        tighter=gaps,
        limits=constraints(),
        rank=ranks,
        terms=st.just({}) | tolerances,
        step=idle_steps,
    )
    def query(self, k, tighter, limits, rank, terms, step):
        rows, times = self.seen()
        gap = min(filter(None, [self.gap, tighter]), default=None)
        terms = (terms if gap else {}) | ({"skip_idle": step} if step and self.timed else {})
        try:
            result = self.miner.top(k, max_gap=gap, rank=rank, **limits, **terms)
        except ValueError as refusal:
            assert "history=True" in str(refusal) and terms and self.may_drop()
            return
        assert result == oracle.top(
            rows, k, gap, times=times, rank=rank, **limits, **self.terms | terms
        )

    def may_drop(self):
        keeping = self.history or self.window or self.every or self.terms["skip_idle"]
        return self.gap and not keeping and ("slack" in self.terms or len(self.terms) == 1)

    @rule(k=ks, gap=gaps.filter(bool), lengths=spell_limits, longest=st.sampled_from([1, 2, None]))
    def spells(self, k, gap, lengths, longest):
        asked = lengths | {"max_gap": min(gap, self.gap or gap), "max_length": longest}
        if self.may_drop():
            with pytest.raises(ValueError, match="history=True"):
                self.miner.spells(k, **asked)
            return
        rows, times = self.seen()
        before = len(self.rows) - len(rows)  # tids are the whole stream's
        clock = {
            "times": times or range(before + 1, len(self.rows) + 1),
            "start": None if times else before,
        }
        expected = oracle.spells(rows, k, **asked, **clock, skip_idle=self.terms["skip_idle"])
        assert self.miner.spells(k, **asked) == expected

    @rule(items=st.sets(st.sampled_from(LABELS), min_size=1, max_size=2))
    def explain(self, items):
        told = self.miner.explain(items)
        rows = self.seen()[0]
        items = {oracle.as_stored(item, rows) for item in items}
        support = sum(items <= set(row) for row in rows)
        assert told.support == support or (told.support is None and told.untracked)

    @rule()
    def overdue(self):
        if self.may_drop() or self.terms["skip_idle"] or not self.rows:
            return
        rows, times = self.seen()
        times = times or range(len(self.rows) - len(rows) + 1, len(self.rows) + 1)
        late = rhythm_oracle.overdue(rows, 5, times, times[-1], max_gap=self.gap or "3x")
        assert self.miner.overdue(5) == [row[:4] for row in late]
        span = times[-1] - times[0] if self.timed else len(rows)
        assert self.miner.periods(5) == rhythm_oracle.periods(rows, 5, times, span=span)

    @rule()
    def top(self):
        rows, times = self.seen()
        result = self.miner.top(20)
        assert result == oracle.top(rows, 20, self.gap, times=times, **self.terms)
        assert result.transactions == len(rows)

    @invariant()
    def counts_its_transactions(self):
        assert self.miner.transactions == len(self.whole_stream()[0])


TestLife = Life.TestCase
TestLife.settings = settings(stateful_step_count=20)
