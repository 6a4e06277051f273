"""A miner that is shared, called from inside itself, forked, or closed. CI also runs this under
ThreadSanitizer."""

import copy
import gc
import io
import os
import pickle
import random
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest
from streams import SHORT_PARTITIONS, as_text, baskets, fed, view, with_times
from systems import windows_lacks

import htkrimp
from htkrimp import Miner
from htkrimp.model.engines import Engine

ROWS = baskets(400)


@pytest.fixture
def side_by_side():
    """Runs functions at once, with the interpreter switching between them as often as it can."""

    def run(*functions):
        start = threading.Barrier(len(functions))
        with ThreadPoolExecutor(len(functions)) as pool:
            futures = [pool.submit(lambda f=f: (start.wait(), f())[1]) for f in functions]
            return [future.result() for future in futures]

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield run
    sys.setswitchinterval(interval)


def supports(miner):
    return {found.items: found.support for found in miner.top(None, min_support=1)}


# ---- Threads ----


def test_threads_that_feed_and_ask_lose_no_transaction(side_by_side, tmp_path):
    each = 20_000
    (path := tmp_path / "rows.dat").write_text("all file\n" * each)
    miner = Miner(algorithm=SHORT_PARTITIONS)

    def add():
        for _ in range(each):
            miner.add(["all", "add"])

    def ask():
        for _ in range(20):
            result = miner.top(5)
            assert not result or max(found.support for found in result) == result.transactions
            miner.save(tmp_path / "miner.htk")

    side_by_side(
        add,
        add,
        lambda: miner.update(["all", "generator"] for _ in range(each)),
        lambda: miner.update([["all", "list"]] * each),
        lambda: miner.update(path),
        ask,
    )
    found = supports(miner)
    assert miner.transactions == found["all",] == 5 * each
    assert found["add", "all"] == 2 * each
    assert found["all", "generator"] == found["all", "list"] == found["all", "file"] == each


def test_miners_on_different_threads_share_nothing(side_by_side):
    def job():
        return list(htkrimp.mine(ROWS * 10, 500, 90))

    assert side_by_side(job, job, job) == [job()] * 3


def test_two_miners_can_extend_each_other(side_by_side):
    one, other = fed([["a"]]), fed([["a"]])
    side_by_side(
        lambda: [one.extend(other) for _ in range(8)], lambda: [other.extend(one) for _ in range(8)]
    )
    for miner in (one, other):
        assert supports(miner) == {("a",): miner.transactions}


def test_closing_while_others_use_it(side_by_side):
    def until_closed(call):
        with pytest.raises(ValueError, match="closed"):
            while True:
                call()

    for _ in range(10):
        miner = fed(ROWS)
        side_by_side(
            lambda m=miner: until_closed(lambda: m.top(100)),
            lambda m=miner: until_closed(lambda: m.add(["a", "b"])),
            lambda m=miner: (m.top(100), m.close()),
        )


@pytest.mark.parametrize(
    "settings",
    [{}, {"max_gap": 2000}, {"window": 30_000}],
    ids=["growing", "closed to new labels", "window"],
)
def test_reading_and_counting_on_threads(tmp_path, settings):
    engine = Engine(scan_threads_from=0, count_threads_from=0, tids_per_thread=1000)
    settings = settings | {"algorithm": engine}
    (path := tmp_path / "rows.dat").write_text(as_text(baskets(10_000, rare=10**5)) * 30)
    alone = htkrimp.mine(path, 300, threads=1, **settings)
    assert list(htkrimp.mine(path, 300, threads=3, memory_limit="50MB", **settings)) == list(alone)


# ---- Calls from inside a call ----


def test_a_generator_may_ask_and_feed_its_own_miner():
    miner, seen = Miner(), []

    def rows():
        for _ in range(3):
            yield ["outer"]
            miner.add(["inner"])
            seen.append(miner.top(1).transactions)

    miner.update(rows())
    assert seen == [2, 4, 6]
    assert supports(miner) == {("inner",): 3, ("outer",): 3}


def test_a_generator_may_close_its_own_miner():
    miner = Miner()

    def rows():
        yield from ROWS
        miner.close()
        yield ["late"]

    with pytest.raises(ValueError, match="closed"):
        miner.update(rows())


@pytest.mark.parametrize("call", [Miner.top, Miner.close, copy.copy])
def test_a_label_that_calls_its_miner_is_refused(call):
    class Meddling:
        armed = False

        def __hash__(self):
            if self.armed:
                call(miner)
            return 0

    miner, label = fed([["a"]]), Meddling()
    miner.add([label])
    label.armed = True
    with pytest.raises(RuntimeError, match="inside"):
        miner.add([label])
    label.armed = False
    assert supports(miner) == {("a",): 1, (label,): 1}


def test_a_file_that_calls_its_miner_is_refused_or_served():
    class Meddling(io.RawIOBase):
        text = io.BytesIO(b"a b\n" * 100_000)

        def readable(self):
            return True

        def readinto(self, buffer):
            try:
                miner.update([["c"]])
                served.append(1)
            except RuntimeError as refusal:
                assert "inside" in str(refusal)
            return self.text.readinto(buffer)

    miner, served = Miner(), []
    miner.update(Meddling())
    assert supports(miner)["a", "b"] == 100_000 == miner.transactions - len(served)


def test_a_list_that_grows_while_it_is_fed():
    class Growing(int):
        def __hash__(self):
            rows[1].append(7)
            return int.__hash__(self)

    rows = [[Growing(1), "x"], [2]]
    with fed(rows) as miner:
        assert miner.transactions == 2
        assert supports(miner)[(1, "x")] == 1


# ---- Forks ----


def in_child(function):
    if not (child := os.fork()):
        try:
            function()
            os._exit(0)
        finally:
            traceback.print_exc()
            os._exit(1)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 0


forks = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning", "ignore:.*fork.*:Warning")


@forks
@windows_lacks("fork")
def test_a_fork_gets_its_own_miner():
    miner, whole = fed(ROWS[:300], algorithm=SHORT_PARTITIONS), view(fed(ROWS))
    before = view(miner)

    def go_on():
        miner.update(ROWS[300:])
        assert view(miner) == whole

    in_child(go_on)
    assert view(miner) == before


@forks
@windows_lacks("fork")
def test_a_fork_cannot_write_to_its_parents_spill_file():
    pick = random.Random(0)
    rows = [pick.sample(range(2500), 40) for _ in range(1000)] * 12
    miner = fed(rows, memory_limit="2MB")
    before = view(miner)
    assert miner.top(1).stats.spilled_bytes

    def refused():
        with pytest.raises(ValueError, match="forked"):
            miner.update(rows)
        miner.close()

    in_child(refused)
    assert view(miner) == before


@forks
@windows_lacks("fork")
def test_a_fork_refuses_a_miner_that_another_thread_was_using():
    inside, forked = threading.Event(), threading.Event()

    class Slow:
        def __repr__(self):  # a query puts such labels in order by it
            inside.set()
            forked.wait(60)
            return "slow"

    def refused():
        with pytest.raises(ValueError, match="forked"):
            miner.top()

    miner = fed([[Slow(), Slow()]])
    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(miner.top)
        assert inside.wait(60)
        try:
            in_child(refused)
        finally:
            forked.set()
        assert len(result.result()) == 3


# ---- Lifetimes ----

CALLS = {
    "add": lambda miner: miner.add(["a"]),
    "update": lambda miner: miner.update(ROWS),
    "top": Miner.top,
    "overdue": lambda miner: miner.overdue(max_gap=3),
    "explain": lambda miner: miner.explain(["0"]),
    "tidsets": lambda miner: miner.tidsets(["0"]),
    "transactions": lambda miner: miner.transactions,
    "extend": lambda miner: miner.extend(Miner()),
    "be extended with": lambda miner: Miner().extend(miner),
    "save": lambda miner: miner.save("never-written.htk"),
    "pickle": pickle.dumps,
    "deepcopy": copy.deepcopy,
}


@pytest.mark.parametrize("call", CALLS)
def test_use_after_close_is_refused(call, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    miner = fed(ROWS)
    miner.close()
    miner.close()
    with pytest.raises(ValueError, match="closed"):
        CALLS[call](miner)
    assert "closed" in repr(miner)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("rows", [ROWS, with_times(ROWS)], ids=["untimed", "timed"])
def test_a_copy_and_a_result_outlive_their_miner(rows):
    miner = fed(rows, algorithm=SHORT_PARTITIONS)
    twin, result = copy.deepcopy(miner), miner.top(60)
    miner.cycle = miner
    del miner
    gc.collect()
    assert view(twin) == (len(rows), list(result)) == view(fed(rows))
