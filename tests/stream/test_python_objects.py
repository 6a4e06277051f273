"""Python's objects on their way through csrc/python: missing values, times, and references."""

import csv
import gc
import io
import pickle
import signal
import sys
import weakref
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from decimal import Decimal
from itertools import repeat
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st
from streams import baskets, fed, view
from systems import windows_lacks

from htkrimp import Itemset, Miner, mine

NAN = float("nan")
SHAPES = [list, tuple, set, frozenset, iter, dict.fromkeys]


def feedings(rows, times=None):
    """Miners that got the rows by `update` and by `add`, all of them or one at a time."""
    times = times or [None] * len(rows)
    timed = times[0] is not None
    pairs = list(zip(times, rows, strict=True))
    at_once, added, singly = Miner(), Miner(), Miner()
    at_once.update(iter(pairs if timed else rows), timed=timed)
    for time, row in pairs:
        added.add(row, time)
        singly.update([(time, row) if timed else row], timed=timed)  # which never takes a short cut
    return at_once, added, singly


# ---- Missing values ----


def check_padding(padding):
    rows = [["a", padding, padding], [padding, "a", 1], [padding], ["a", (2,), padding]]
    expected = view(fed([["a"], ["a", 1], [], ["a", (2,)]]))
    for miner in feedings(rows):
        assert view(miner) == expected


@pytest.mark.parametrize("padding", [None, "", NAN, Decimal("nan"), complex(NAN, 0)], ids=repr)
def test_a_missing_value_is_no_item(padding):
    check_padding(padding)


def test_the_missing_values_of_numpy_and_pandas():
    pandas, numpy = pytest.importorskip("pandas"), pytest.importorskip("numpy")
    scalars = (
        numpy.float32("nan"),
        numpy.float64("nan"),
        numpy.str_(""),
        numpy.datetime64("NaT", "s"),
    )
    for padding in pandas.NA, pandas.NaT, *scalars:
        check_padding(padding)
    for rows in [["a", "b"], ["a"], ["a"]], [[1, 2], [1], [1]]:
        values = pandas.DataFrame([[*row, None][:2] for row in rows]).values
        assert mine(values.tolist()) == mine(values) == mine(rows)


def test_the_empty_cells_of_a_csv_reader():
    assert mine(csv.reader(io.StringIO("a,,\na,b,\nb,,\n")), 1) == [(("a",), 2, 1)]


def test_nan_is_no_item_after_a_checkpoint_either():
    miner = pickle.loads(pickle.dumps(fed([["a", NAN]])))
    miner.add(["a", NAN])
    assert miner.top() == [(("a",), 2, 1)]


# ---- Rows and labels ----


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("label", [str, int, float, "é{}".format, "{:>9}".format, lambda n: (n,)])
def test_every_shape_of_row_gives_the_same(shape, label):
    rows = [*baskets(50, label), [label(item) for item in range(700)]]
    made = [shape(row) for row in rows]
    made = [row.keys() for row in made] if shape == dict.fromkeys else made
    assert mine(made, 60) == fed(rows).top(60) == feedings(rows)[2].top(60)


@given(
    st.lists(st.lists(st.text("a\0é\udc80", max_size=9) | st.integers(), max_size=4), min_size=1)
)
def test_labels_are_one_item_only_if_they_are_equal(rows):
    rows *= 2
    expected = {label: sum(label in row for row in rows) for row in rows for label in row}
    expected.pop("", None)
    for miner in feedings(rows):
        assert {row.items[0]: row.support for row in miner.top(999, max_length=1)} == expected


@pytest.mark.parametrize(
    ("row", "words"),
    [("ab", "letter by letter"), (["a", []], "not hashable"), ((1.5, ("a",)), "looks like a time")],
)
def test_a_bad_row_is_refused_on_the_short_cut_too(row, words):
    miner = Miner()
    with pytest.raises(TypeError, match=words):
        miner.update([["a"], ["a"], row])
    miner.add(["a"])
    with pytest.raises(TypeError, match=words):
        miner.add(row)
    assert view(miner) == (3, [(("a",), 3, 1)])


def test_a_label_that_empties_its_row():
    class Emptying:
        def __hash__(self):
            row.clear()
            return 0

    miner, row = Miner(), [Emptying(), *"abc"]
    miner.update([["a"], row])
    assert miner.transactions == 2


@windows_lacks("setitimer")
def test_an_endless_source_that_runs_no_python_can_be_interrupted():
    def stop(*_):
        raise KeyboardInterrupt

    previous = signal.signal(signal.SIGVTALRM, stop)
    try:
        with Miner(window=10) as miner, pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
            miner.update(repeat([]))
    finally:
        signal.signal(signal.SIGVTALRM, previous)


# ---- Times ----


def check_times(times, expected):
    for miner in feedings([[row] for row in range(len(times))], times):
        assert [miner.explain([row]).first for row in range(len(times))] == expected


@given(st.lists(st.datetimes(), min_size=1, max_size=5))
def test_datetimes_come_back(times):
    check_times(sorted(times), sorted(times))


@given(st.lists(st.floats(-1e9, 1e9) | st.integers(-(10**9), 10**9), min_size=1, max_size=5))
def test_numbers_come_back_to_a_millionth(times):
    check_times(sorted(times), [round(time * 10**6) / 10**6 for time in sorted(times)])


@pytest.mark.parametrize(
    "start", [datetime(2024, 3, 28, tzinfo=UTC), datetime(2024, 10, 24, tzinfo=UTC)]
)
@pytest.mark.parametrize("minutes", [25, 190])
@pytest.mark.parametrize("zone", [ZoneInfo("Europe/London"), timezone(-timedelta(hours=9.5))])
def test_zoned_datetimes_are_their_instants(start, minutes, zone):
    instants = [start + timedelta(minutes=at) for at in range(0, 6 * 24 * 60, minutes)]
    check_times([instant.astimezone(zone) for instant in instants], instants)


def test_other_kinds_of_time():
    class Zoneless(tzinfo):
        def utcoffset(self, time):
            return None

    class Stamp(datetime):
        pass

    days = [datetime(2024, 1, day) for day in range(1, 6)]
    given = [
        days[0],
        date(2024, 1, 2),
        "2024-01-03",
        Stamp(2024, 1, 4),
        days[4].replace(tzinfo=Zoneless()),
    ]
    check_times(given, days)


def test_the_times_of_pandas():
    pandas = pytest.importorskip("pandas")
    stamps = pandas.date_range("2024-10-26", periods=60, freq="h", tz="Europe/London")
    check_times(list(stamps), list(stamps.tz_convert("UTC")))
    with pytest.raises(ValueError, match="missing"):
        mine([(stamps[0], ["a"]), (pandas.NaT, ["a"])], timed=True)


# ---- References ----


def test_feeding_and_reading_keep_no_reference():
    zone = timezone(timedelta(hours=1))
    labels = ["some text" * 2, 10**12, 2.5, ("a", "tuple"), type("Text", (str,), {})("sub")]
    time = datetime(2024, 1, 1, tzinfo=zone)
    rows = [labels, tuple(labels), set(labels), labels[:2], [labels[0], []]]
    pairs = [(time, row) for row in rows] + [[time, labels]]
    watched = [*labels, *rows, *pairs, time, zone, Itemset]

    def job():
        with Miner() as miner:
            for pair in pairs:
                for call in (
                    lambda pair=pair: miner.update([pairs[0], pair], timed=True),
                    lambda pair=pair: miner.add(pair[1], pair[0]),
                    lambda pair=pair: miner.add(pair[1], "never"),
                    lambda pair=pair: miner.add(pair[1]),
                ):
                    with suppress(TypeError, ValueError):
                        call()
            assert len(list(miner.top(99))) == 31

    def counts():
        (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()
        gc.collect()
        return [*map(sys.getrefcount, watched)], sys.getallocatedblocks()

    job()
    references, blocks = counts()
    for _ in range(100):
        job()
    assert counts()[0] == references
    assert counts()[1] - blocks < 100


def test_a_label_that_holds_its_miner_or_its_row_is_collected():
    class Holder:
        pass

    label = Holder()
    label.miner = fed([[label]])
    label.rows = list(label.miner.top())
    label.miner.add([label])
    gone = weakref.ref(label)
    del label
    gc.collect()
    gc.collect()
    assert gone() is None


def test_rows_are_ordinary_named_tuples_that_the_collector_skips():
    (row,) = mine([["a"]])
    made = Itemset(("a",), 1, 1)
    assert (type(row), hash(row), pickle.loads(pickle.dumps(row))) == (Itemset, hash(made), made)
    assert not gc.is_tracked(row)
