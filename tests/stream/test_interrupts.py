"""Ctrl-C at every point of an operation leaves a miner that is right, or that refuses to be used.

Python runs a signal's handler as a function is entered or a C function returns. A profile hook sees
the same moments, so raising there visits them one by one.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
from streams import as_text, baskets, fed, view, viewer, with_times

from htkrimp import Miner
from htkrimp.model.engines import Engine

TINY_PARTITIONS = Engine(partitions=4)
ROWS = baskets(12, rare=3)

# An interrupt inside a finalizer, or between opening a file and `with`, is Python's to report.
pytestmark = pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")


def sweep(trial):
    """Calls `trial(attempt)` once for each moment of the operation that it hands to `attempt`."""

    def hook(frame, event, argument):
        nonlocal left
        if event in ("call", "c_return") and (left := left - 1) == 0:
            raise KeyboardInterrupt

    def attempt(operation):
        try:
            sys.setprofile(hook)
            operation()
            sys.setprofile(None)
        except KeyboardInterrupt:
            return False
        finally:
            sys.setprofile(None)
        return True

    for moment in count(1):
        left = moment
        trial(attempt)
        if left > 0:
            break
    assert moment > 10
    print(moment - 1, "interrupts injected")


@pytest.mark.parametrize(
    "rows",
    [ROWS, with_times(ROWS), baskets(6, lambda item: (item,), rare=3)],
    ids=["text", "timed", "objects"],
)
@pytest.mark.parametrize("shape", [list, iter])
def test_update_keeps_a_prefix(rows, shape):
    timed, expected = isinstance(rows[0], tuple), viewer(rows)

    def trial(attempt):
        with Miner(algorithm=TINY_PARTITIONS) as miner:
            attempt(lambda: miner.update(shape(rows), timed=timed))
            kept = miner.transactions
            assert view(miner) == expected(kept)
            miner.update(rows[kept:], timed=timed)
            with miner.__copy__() as copy:
                assert view(miner) == view(copy) == expected(len(rows))

    sweep(trial)


def test_a_row_is_held_or_added_once():
    rows = [(time, [f"row{time}", ("object",)]) for time in (2, 1, 4, 3, 9, 9.5, 7, 20, 21, 30)]
    expected = view(fed(sorted(rows)))

    def trial(attempt):
        with Miner(reorder=3) as miner:
            attempt(lambda: miner.update(iter(rows), timed=True))
            miner.update(rows[miner.transactions + miner.held :], timed=True)
            attempt(miner.flush)
            miner.flush()
            assert view(miner) == expected

    sweep(trial)


def test_labels_that_left_the_window_are_not_confused_with_new_ones():
    rows = [[("object", row)] for row in range(12)]
    later = [["text", *map(str, range(10))], [("object", 0), ("object", 1)]]
    expected = view(fed(later))[1]

    def trial(attempt):
        with Miner(window=2, algorithm=TINY_PARTITIONS) as miner:
            attempt(lambda: miner.update(rows))
            miner.update(later)
            assert view(miner)[1] == expected

    sweep(trial)


def test_reading_a_file_keeps_a_prefix(tmp_path):
    (path := tmp_path / "rows.dat").write_text(as_text(ROWS))
    expected = viewer(ROWS)
    Miner().update(path)  # so that no import is interrupted

    def trial(attempt):
        with Miner(algorithm=TINY_PARTITIONS) as miner:
            attempt(lambda: miner.update(path))
            miner.update(ROWS[miner.transactions :])
            assert view(miner) == expected(len(ROWS))

    sweep(trial)


def test_a_query_can_be_asked_again():
    expected = viewer(ROWS)

    def trial(attempt):
        with fed(ROWS[:6], algorithm=Engine(memo_from=0)) as miner:
            miner.top(5)
            miner.update(ROWS[6:9])
            attempt(lambda: miner.top(60))
            miner.update(ROWS[9:])
            assert view(miner) == expected(len(ROWS))

    sweep(trial)


def test_extend_is_whole_or_the_miner_refuses():
    expected = viewer(ROWS)
    with fed(ROWS[5:], algorithm=TINY_PARTITIONS) as later:
        fed(ROWS).extend(later)

        def trial(attempt):
            with fed(ROWS[:5]) as miner:
                attempt(lambda: miner.extend(later))
                assert later.transactions == len(ROWS) - 5
                try:
                    assert view(miner) in (expected(5), expected(len(ROWS)))
                except ValueError as refusal:
                    assert "cannot be used" in str(refusal)

        sweep(trial)


def test_other_threads_are_not_locked_out():
    def trial(attempt):
        miner = Miner()
        attempt(lambda: miner.add(["a"], time=1))
        assert other_thread.submit(lambda: miner.transactions).result(timeout=60) in (0, 1)

    other_thread = ThreadPoolExecutor(1)
    sweep(trial)
    other_thread.shutdown()
