"""Fails the n-th allocation of an operation, for every n: once, and from there on.

The operation must raise MemoryError or do without. Then the miner must give the answers of one that
met no fault, or refuse to be used, and once it is closed its budget must have every byte back.
`pytest -rP` shows how many faults each test injected.
"""

import copy
import gc
import io
import pickle
import random
import threading
from collections import Counter
from datetime import datetime
from itertools import count
from zoneinfo import ZoneInfo

import pytest
from fuzz import text
from streams import SHORT_PARTITIONS, as_text, baskets, fed, view, viewer, with_times

import htkrimp
from htkrimp import Miner
from htkrimp.core.binding import Budget, lib
from htkrimp.model.engines import ALGORITHMS, Engine

ONCE, FOR_GOOD = 1, 2**62


def let_go():
    """A pool's threads end soon after it, and an exception's frames may be in a cycle."""
    for thread in threading.enumerate():
        if thread.name == "htkrimp":
            thread.join(60)
    gc.collect()
    gc.collect()  # for what the first one's finalizers held


class Faults:
    """Sees every budget that is made, and what Python charges to it."""

    def __init__(self, monkeypatch):
        self._charged = Counter()
        self._plan = 0, 0
        self._refused = 0
        make, charge = Budget.__init__, Budget.charge

        def made(budget, *arguments):
            make(budget, *arguments)
            self._charged[budget] = 0
            lib.htk_budget_refuse(budget.pointer, *self._plan)

        def charged(budget, size):
            charge(budget, size)
            self._charged[budget] += size

        monkeypatch.setattr(Budget, "__init__", made)
        monkeypatch.setattr(Budget, "charge", charged)

    def _arm(self, *plan):
        self._plan = plan
        return sum(lib.htk_budget_refuse(budget.pointer, *plan) for budget in self._charged)

    def _leaked(self):
        return sum(budget.used - charged for budget, charged in self._charged.items())

    def attempt(self, operation):
        """Runs it under this round's fault, and returns its result, or MemoryError."""
        self._arm(*self._round)
        try:
            return operation()
        except MemoryError:
            self._raised += 1
            return MemoryError
        finally:
            self._refused = self._arm(0, 0)

    def sweep(self, trial):
        """Calls `trial`, which calls `attempt`, until no allocation is left to fail."""
        injected = self._raised = 0
        for lasting in (ONCE, FOR_GOOD):
            for after in count():
                self._round = after, lasting
                self._charged.clear()
                trial()
                if self._leaked():
                    let_go()
                assert not self._leaked(), f"after a fault in allocation {after + 1}"
                if not self._refused:
                    break
                injected += 1
        assert self._raised, "no fault had any effect"
        print(injected, "faults injected")


@pytest.fixture
def faults(monkeypatch):
    gc.freeze()  # Otherwise each of hundreds of collections would walk all that is imported.
    return Faults(monkeypatch)


STREAMS = {
    "text": (baskets(400), {"max_gap": 90}),
    "ints": (baskets(400, int), {"max_gap": "30%"}),
    "objects": (baskets(200, lambda item: (item,), rare=5), {}),
    "timed": (with_times(baskets(400)), {"max_gap": 60}),
    "whole then fractional times": (
        with_times(baskets(200), lambda row: row + (row > 150) / 2),
        {"max_gap": 60},
    ),
    "zoned": (
        with_times(baskets(150), lambda row: datetime.fromtimestamp(row * 10**6, ZoneInfo("CET"))),
        {},
    ),
    "window": (
        [["always", *map(str, range(20 * row, 20 * row + 20))] for row in range(300)],
        {"window": 30},
    ),
}


@pytest.mark.parametrize("shape", [list, iter])
@pytest.mark.parametrize("stream", STREAMS)
def test_update_keeps_a_prefix(faults, stream, shape):
    rows, settings = STREAMS[stream]
    timed, expected = isinstance(rows[0], tuple), viewer(rows, **settings)

    def trial():
        with Miner(algorithm=SHORT_PARTITIONS, **settings) as miner:
            outcome = faults.attempt(lambda: miner.update(shape(rows), timed=timed))
            kept = miner.transactions
            assert outcome is MemoryError or kept == len(rows)
            assert view(miner) == expected(kept)
            miner.update(rows[kept:], timed=timed)
            assert view(miner) == expected(len(rows))

    faults.sweep(trial)


def test_add_takes_all_or_nothing(faults):
    rows = [[f"item {item}" for item in range(row % 5, 3000, 5)] for row in range(60)]
    expected = viewer(rows)

    def trial():
        added = 0

        def add_all():
            nonlocal added
            for added, row in enumerate(rows):  # noqa: B007
                miner.add(row)
            added += 1

        with Miner(algorithm=Engine(partitions=16)) as miner:
            faults.attempt(add_all)
            assert view(miner) == expected(added)

    faults.sweep(trial)


def test_an_object_stays_one_item_when_ids_are_reused(faults):
    rows = [[("always",), *range(40 * row, 40 * row + 40)] for row in range(120)]
    expected = viewer(rows, window=20)

    def trial():
        with Miner(window=20, algorithm=Engine(partitions=4)) as miner:
            faults.attempt(lambda: miner.update([rows[0][:1]]))
            for row in range(1, len(rows), 8):
                miner.update(rows[row : row + 8])
                assert miner.top(1)[0].items == (("always",),)
                assert miner.top(1)[0].support == min(miner.transactions, 20)
            assert view(miner)[1] == expected(len(rows))[1]

    faults.sweep(trial)


def test_buckets_can_be_fed_again(faults):
    rows, settings = with_times(baskets(600)), {"every": 3, "max_gap": 90}
    expected = viewer(rows, **settings)

    def trial():
        remaining = iter(rows)
        with Miner(algorithm=SHORT_PARTITIONS, **settings) as miner:
            faults.attempt(lambda: miner.update(remaining, timed=True))
            miner.update(remaining, timed=True)
            assert view(miner) == expected(len(rows))

    faults.sweep(trial)


@pytest.mark.parametrize(
    ("size", "settings"),
    [
        (500, {"max_gap": 90}),
        (12_000, {"threads": 1}),
        (12_000, {"threads": 2, "memory_limit": "12MB"}),
        (12_000, {"threads": 2, "memory_limit": "12MB", "max_gap": 900}),
    ],
    ids=["small", "one thread", "threads", "threads that stop admitting"],
)
def test_reading_a_file_keeps_a_prefix(faults, tmp_path, size, settings):
    settings = settings | {"algorithm": Engine(scan_threads_from=0)}
    rows = baskets(size, lambda item: f"{item:0{8 if item == 9 else 1}}")
    (path := tmp_path / "rows.dat").write_text(as_text(rows))
    expected = viewer(rows, **settings)

    def trial():
        with Miner(**settings) as miner:
            outcome = faults.attempt(lambda: miner.update(path))
            kept = miner.transactions
            assert outcome is MemoryError or kept == len(rows)
            assert view(miner) == expected(kept)
            miner.update(rows[kept : kept + 100])
            assert view(miner) == expected(min(kept + 100, size))

    faults.sweep(trial)


TABLE = ({"transaction": "id", "item": "item"}, b'id,item\n1,a\n2,"b ""c"""\n1,b\n2,a\n')


@pytest.mark.parametrize(("options", "content"), [*text.EXAMPLES, TABLE], ids=count())
def test_each_format_gives_all_of_a_file_or_an_error(faults, options, content):
    if "transaction" in options:
        pytest.importorskip("duckdb")

    def job():
        return list(htkrimp.mine(htkrimp.read(io.BytesIO(content), **options), 1))

    def trial():
        assert faults.attempt(job) in (MemoryError, expected)

    expected = job()
    faults.sweep(trial)


def sweep_query(faults, make, ask):
    with make() as miner:
        expected = ask(miner)
    assert expected

    def trial():
        with make() as miner:
            assert faults.attempt(lambda: ask(miner)) in (MemoryError, expected)
            assert ask(miner) == expected

    faults.sweep(trial)


QUERIES = {
    "top": lambda miner: list(miner.top(300)),
    "all": lambda miner: list(miner.top(None, min_support=10)),
    "closed": lambda miner: list(miner.top(50, closed=True, ties=True)),
    "constrained": lambda miner: list(miner.top(50, include=["1"], exclude=["2"], min_length=3)),
    "maximal": lambda miner: list(miner.top(50, min_support=10, maximal=True)),
    "all-confidence": lambda miner: list(miner.top(50, min_all_confidence=0.1)),
    "tolerance": lambda miner: list(miner.top(20, max_gap=20, slack=30, rank="regularity")),
    "spells": lambda miner: list(miner.spells(5, max_gap=5, min_duration=5, max_length=2)),
    "shortfall": lambda miner: list(miner.top(500, max_gap=8)),
    "rules": lambda miner: list(miner.rules(30, consequent=["0"], max_length=4)),
    "rules by lift": lambda miner: list(
        miner.rules(5, rank="lift", min_support=20, max_consequent=2)
    ),
    "overdue": lambda miner: list(miner.overdue(20, max_gap="1x", max_length=3)),
    "periods": lambda miner: list(miner.periods(20, min_steadiness=0)),
    "holes": lambda miner: list(miner.holes(3, min_depth=2)),
    "explain": lambda miner: miner.explain(["0", "4", "7"], bins=4),
    "tidsets": lambda miner: miner.tidsets(["0", "4"]),
}


@pytest.mark.parametrize("window", [None, 300])
@pytest.mark.parametrize("query", QUERIES)
def test_a_query_can_be_asked_again(faults, query, window):
    rows = baskets(400)
    sweep_query(
        faults, lambda: fed(rows, window=window, algorithm=SHORT_PARTITIONS), QUERIES[query]
    )


@pytest.mark.parametrize("query", ["spells", "overdue"])
def test_groups_can_be_asked_again(faults, query):
    rows = (f"{at},{at % 2},{' '.join(row)}\n" for at, row in enumerate(baskets(40)))
    text, columns = "at,who,what\n" + "".join(rows), {"time": "at", "by": "who", "item": "what"}

    def make():
        source = htkrimp.read(io.StringIO(text), sorted=True, item_separator=" ", **columns)
        miner = Miner(skip_idle=1)
        miner.update(source)
        return miner

    sweep_query(faults, make, QUERIES[query])


def test_skipping_idle_time_can_be_asked_again(faults):
    rows = with_times(baskets(300))
    sweep_query(
        faults,
        lambda: fed(rows, algorithm=SHORT_PARTITIONS),
        lambda miner: list(miner.top(20, max_gap=60, skip_idle=3)),
    )


def test_bundles_and_listings_can_be_asked_again(faults):
    rows = [["a", "b", row, -(row % 40)] for row in range(1, 200)] + [range(1, 200, 6)]
    sweep_query(faults, lambda: fed(rows), lambda miner: list(miner.top(700, min_length=3)))


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_each_algorithm_can_be_asked_again(faults, algorithm):
    rows = baskets(300)
    sweep_query(faults, lambda: fed(rows, max_gap=100, algorithm=algorithm), QUERIES["top"])


@pytest.mark.parametrize("query", ["top", "closed", "constrained", "tolerance"])
def test_a_depth_first_search_can_be_asked_again(faults, query):
    rows, engine = with_times(baskets(300)), SHORT_PARTITIONS._replace(deep_from=1)
    sweep_query(faults, lambda: fed(rows, algorithm=engine), QUERIES[query])


def test_counting_from_sheets_can_be_asked_again(faults):
    rows, engine = with_times(baskets(300)), SHORT_PARTITIONS._replace(deep_from=0, direct_length=9)
    sweep_query(faults, lambda: fed(rows, algorithm=engine), QUERIES["all"])


def test_a_repeated_query_recalls_nothing_that_was_cut_short(faults):
    rows = baskets(400)
    expected = viewer(rows)

    def trial():
        with fed(rows[:200], algorithm=Engine(memo_from=0)) as miner:
            miner.top(20)
            miner.update(rows[200:300])
            assert faults.attempt(lambda: view(miner)) in (MemoryError, expected(300))
            miner.update(rows[300:])
            assert view(miner) == expected(400)

    faults.sweep(trial)


def test_counting_on_threads(faults):
    engine = SHORT_PARTITIONS._replace(count_threads_from=0, tids_per_thread=50)
    rows = baskets(400)
    sweep_query(faults, lambda: fed(rows, threads=3, algorithm=engine), view)


@pytest.mark.parametrize("window", [None, 9000])
def test_spilling(faults, tmp_path, window):
    pick = random.Random(0)
    rows = [[str(item) for item in pick.sample(range(2500), 40)] for _ in range(1000)]
    (path := tmp_path / "rows.dat").write_text(as_text(rows) * 8)
    expected = viewer(rows * 16, window=window)

    def trial():
        def go_on():
            miner.update(rows * 2)
            return view(miner)

        with Miner(window=window, memory_limit="2MB") as miner:
            miner.update(path)
            outcome = faults.attempt(go_on)
            assert miner.top(1).stats.spilled_bytes
            assert view(miner) == expected(miner.transactions)
            assert outcome in (MemoryError, expected(10_000))

    faults.sweep(trial)


JOINED = STREAMS | {"buckets": (with_times(baskets(900)), {"every": 3, "max_gap": 90})}


@pytest.mark.parametrize("stream", JOINED)
def test_extend_is_whole_or_the_miner_refuses(faults, stream):
    rows, settings = JOINED[stream]
    cut, expected = len(rows) // 3, viewer(rows, **settings)
    settings = settings | {"algorithm": SHORT_PARTITIONS}
    with fed(rows[cut:], **settings) as later:
        later_view = view(later)

    def trial():
        with fed(rows[:cut], **settings) as miner, fed(rows[cut:], **settings) as later:
            outcome = faults.attempt(lambda: miner.extend(later))
            assert view(later) == later_view
            try:
                now = view(miner)
            except ValueError as refusal:
                assert outcome is MemoryError and "cannot be used" in str(refusal)
                with pytest.raises(ValueError, match="cannot be used"):
                    miner.add(["a"])
                return
            if outcome is MemoryError and now == expected(cut):
                miner.extend(later)
            assert view(miner) == expected(len(rows))
            assert outcome is not MemoryError or now == expected(cut), "it failed, yet took effect"

    faults.sweep(trial)


@pytest.mark.parametrize("stream", JOINED)
def test_load_and_copy_give_a_whole_miner_or_none(faults, tmp_path, stream):
    rows, settings = JOINED[stream]
    with fed(rows, algorithm=SHORT_PARTITIONS, **settings) as original:
        original.save(path := tmp_path / "miner.htk")
        pickled, expected = pickle.dumps(original), view(original)

        for restore in (
            lambda: Miner.load(path),
            lambda: pickle.loads(pickled),
            lambda: copy.deepcopy(original),
        ):

            def trial(restore=restore):
                if (miner := faults.attempt(restore)) is not MemoryError:
                    with miner:
                        assert view(miner) == expected

            faults.sweep(trial)


def test_a_failed_save_leaves_the_earlier_file(faults, tmp_path):
    rows, path = [*baskets(399), [f"new {item}" for item in range(600)]], tmp_path / "miner.htk"
    expected = viewer(rows)

    def trial():
        with fed(rows[:10], algorithm=SHORT_PARTITIONS) as miner:
            miner.save(path)
            miner.update(rows[10:-1])
            lib.htk_budget_refuse(miner._guard._stream.budget.pointer, 0, FOR_GOOD)
            with pytest.raises(MemoryError):  # so the last row waits, and saving has to add it
                miner.update(rows[-1:])
            failed = faults.attempt(lambda: miner.save(path)) is MemoryError
            assert view(miner) == expected(400)
        with Miner.load(path) as saved:
            assert view(saved) == expected(10 if failed else 400)
        assert list(tmp_path.iterdir()) == [path]

    faults.sweep(trial)


def test_mine_from_start_to_end(faults):
    rows = baskets(300)
    expected = list(htkrimp.mine(rows, 100, 60))

    def trial():
        assert faults.attempt(lambda: list(htkrimp.mine(rows, 100, 60))) in (MemoryError, expected)

    faults.sweep(trial)


# ---- Watching, and rows that are held ----

BEATS = [
    (time + time % 3 * 2, ["ping", f"once{time}"] + ["backup"] * (not 60 < time < 120))
    for time in range(0, 140, 2)
]
BEAT_LINES = "".join(f"{time} {' '.join(items)}\n" for time, items in BEATS).encode()


@pytest.mark.parametrize("keywords", [{}, {"forget_after": 40, "skip_idle": 1}])
def test_a_monitor_loses_no_event(faults, keywords):
    rows = [*BEATS, (145, [f"new{item}" for item in range(1100)]), (150, ["ping"]), (160, [])]
    expected = list(htkrimp.Monitor(8, reorder=5, **keywords).run(rows))
    assert expected

    def trial():
        monitor, events, done = htkrimp.Monitor(8, reorder=5, **keywords), [], 0

        def feed():
            nonlocal done
            for time, items in rows:
                events.extend(monitor.add(items, time))
                done += 1
            return monitor.silent

        faults.attempt(feed)
        assert [*events, *pickle.loads(pickle.dumps(monitor)).run(rows[done:])] == expected

    faults.sweep(trial)


def test_a_monitor_can_be_loaded_again(faults):
    monitor = htkrimp.Monitor(reorder=5)
    for time, items in BEATS[:55]:
        monitor.add(items, time)
    saved, silent = pickle.dumps(monitor), monitor.silent
    assert silent

    def trial():
        assert faults.attempt(lambda: pickle.loads(saved).silent) in (silent, MemoryError)

    faults.sweep(trial)


@pytest.mark.parametrize("holder", ["reader", "miner"])
def test_reordered_text_is_read_whole_or_not_at_all(faults, holder):
    def mined():
        reading, settings = ({"reorder": 5}, {})[:: 1 if holder == "reader" else -1]
        source = htkrimp.read(io.BytesIO(BEAT_LINES), format="pami", **reading)
        return list(htkrimp.mine(source, 3, **settings))

    expected = mined()

    def trial():
        assert faults.attempt(mined) in (expected, MemoryError)

    faults.sweep(trial)
