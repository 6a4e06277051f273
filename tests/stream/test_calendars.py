"""Days and weeks are the local calendar's, by every route."""

import io
import os
import pickle
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta, timezone
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st
from streams import SHORT_PARTITIONS

from htkrimp import InputError, Miner, mine, read
from htkrimp.model.engines import Engine

DAY, HOUR = timedelta(days=1), timedelta(hours=1)
LONDON, BRISBANE = ZoneInfo("Europe/London"), timezone(10 * HOUR)
SHOP = [
    (datetime(2024, 3, day, hour, tzinfo=BRISBANE), [item])
    for day in range(1, 29)
    for hour, item in ((9, "open"), (17, "close"))
]
NIGHTLY = [(datetime(2024, 1, 1, tzinfo=LONDON) + day * DAY, ["job"]) for day in range(366)]


def in_utc(rows):
    return [(time.astimezone(UTC), items) for time, items in rows]


def as_file(rows):
    text = "".join(f"{time.isoformat()} {' '.join(items)}\n" for time, items in rows)
    return read(io.BytesIO(text.replace(" ", "\t").encode()), format="pami")


def by_update(miner, rows):
    miner.update(rows, timed=True)
    return miner


def by_add_of_text(miner, rows):
    for time, items in rows:
        miner.add(items, time.isoformat())
    return miner


def by_file(miner, rows):
    miner.update(as_file(rows))
    return miner


def by_shards(miner, rows):
    empty = pickle.dumps(miner)
    for first in range(0, len(rows), 7):
        miner.extend(by_update(pickle.loads(empty), rows[first : first + 7]))
    return miner


def by_resuming(miner, rows):
    for first in range(0, len(rows), 7):
        miner = pickle.loads(pickle.dumps(by_update(miner, rows[first : first + 7])))
    return miner


ROUTES = [by_update, by_add_of_text, by_file, by_shards, by_resuming]
routes = pytest.mark.parametrize("feed", ROUTES)


@routes
def test_a_shop_east_of_greenwich_has_its_own_days(feed):
    for miner in (
        feed(Miner(every="1d"), SHOP),
        feed(Miner(every="1d", timezone="+10:00"), in_utc(SHOP)),
    ):
        assert miner.transactions == 28
        assert miner.top(1, min_length=2) == [(("close", "open"), 28, DAY)]
        assert miner.explain(["open"]).first.isoformat() == "2024-03-01T00:00:00+10:00"


@routes
def test_daylight_saving_leaves_whole_days(feed):
    for miner in (
        feed(Miner("1d", every="1d", algorithm=SHORT_PARTITIONS), NIGHTLY),
        feed(Miner("1d", every="1d", timezone="Europe/London"), in_utc(NIGHTLY)),
    ):
        assert miner.top() == [(("job",), 366, DAY)]
        assert miner.explain(["job"]).last == NIGHTLY[-1][0]


@routes
def test_a_query_cuts_idle_days_by_the_offsets_that_were_fed(feed):
    rows = [
        (time, [*items, "first"] if time == NIGHTLY[0][0] else items) for time, items in NIGHTLY
    ]
    assert feed(Miner(), rows).explain(["first"], skip_idle="1d").regularity == 365 * DAY
    # In UTC the first opening would be a day by itself, so that "close" began two days in.
    assert feed(Miner(), SHOP).top(skip_idle="1d") == [(("close",), 28, DAY), (("open",), 28, DAY)]


@pytest.mark.parametrize(
    "make", [lambda day: day, lambda day: (day - date(1970, 1, 1)) // timedelta(seconds=1)]
)
def test_weeks_start_on_monday(make):
    monday = date(2024, 1, 1)
    rows = [(make(monday + day * DAY), [day % 7]) for day in range(21)]
    result = mine(rows, 1, every="1w", min_length=7, timed=True)
    assert (result.transactions, result[0].support) == (3, 3)


def test_a_window_holds_whole_local_days():
    miner = by_update(Miner(every="1d", window="7d"), NIGHTLY[:95])
    assert miner.top() == [(("job",), 7, DAY)]
    assert miner.explain(["job"]).first == NIGHTLY[88][0]


def test_start_and_end_fall_in_local_days():
    start, end = datetime(2024, 2, 27, 1, tzinfo=BRISBANE), datetime(2024, 4, 1, 1, tzinfo=BRISBANE)
    for convert in (lambda time: time), (lambda time: time.astimezone(UTC)):
        assert mine(SHOP, 1, every="1d", start=convert(start), timed=True)[0].regularity == 3 * DAY
        assert mine(SHOP, 1, every="1d", end=convert(end), timed=True)[0].regularity == 4 * DAY


def test_epoch_seconds_follow_the_timezone():
    miner = Miner(every="1d", timezone=BRISBANE)
    miner.update([(time.timestamp(), items) for time, items in SHOP], timed=True)
    assert miner.top(1, min_length=2) == [(("close", "open"), 28, 86_400)]
    assert miner.explain(["open"]).first == (SHOP[0][0] - 9 * HOUR).timestamp()


def test_times_without_a_zone_are_local_already():
    naive = [(time.replace(tzinfo=None), items) for time, items in SHOP]
    assert mine(naive, every="1d", timezone="America/Lima", timed=True).transactions == 28


MIXED = [
    (datetime.fromisoformat(time), ["a"])
    for time in ("2024-03-05T12:00Z", "2024-03-06T01:00+10:00", "2024-03-05T16:00Z")
]


@routes
def test_mixed_zones_that_step_back_ask_for_a_timezone(feed):
    miner = Miner(every="1d")
    with pytest.raises(InputError if feed is by_file else ValueError, match="timezone="):
        feed(miner, MIXED)
    assert feed(Miner(every="1d", timezone="UTC"), MIXED).transactions == 1
    assert feed(Miner(every="1w"), MIXED).transactions == 1

    miner = feed(Miner(), MIXED)
    assert miner.top(skip_idle="1w")[0].support == 3
    with pytest.raises(ValueError, match="timezone="):
        miner.top(skip_idle="1d")


@pytest.mark.parametrize("every", [None, "1d"])
def test_zones_that_step_back_between_shards(every):
    first, second = (by_update(Miner(every=every), rows) for rows in (MIXED[:2], MIXED[2:]))
    with pytest.raises(ValueError, match="timezone="):
        first.extend(second)
        first.top(skip_idle="1d")


def test_mixed_zones_take_little_memory():
    zones, start = [UTC, BRISBANE, LONDON], datetime(2024, 6, 1, tzinfo=UTC)
    rows = [((start + row * HOUR / 100).astimezone(zones[row % 3]), ["a"]) for row in range(24_000)]
    assert len(by_update(Miner(), rows)._guard._stream.store.shifts()) < 100


def test_a_clock_that_goes_back_past_midnight_keeps_its_day():
    start = datetime(2010, 11, 7, 2, tzinfo=UTC)  # at 00:01 in Newfoundland it became 23:01
    rows = [(start + minute * HOUR / 60, ["a"]) for minute in range(120)]
    for feed in by_update, by_file:
        assert feed(Miner(every="1d", timezone="America/St_Johns"), rows).transactions == 2


@given(
    st.sampled_from(["Europe/London", "America/Sao_Paulo", "Australia/Lord_Howe", "Pacific/Apia"]),
    st.lists(st.integers(0, 24 * 400), min_size=1, max_size=30),
    st.sampled_from([1, 2, 7, 14]),
    st.sampled_from(ROUTES),
    st.booleans(),
)
def test_buckets_are_those_of_the_dates(name, hours, days, feed, named):
    zone, start = ZoneInfo(name), datetime(2011, 9, 1, tzinfo=UTC)
    rows = [((start + hour * HOUR).astimezone(zone), ["a"]) for hour in sorted(hours)]
    anchor = date(1970, 1, 1) if days % 7 else date(1969, 12, 29)
    steps = sorted({(time.date() - anchor).days // days for time, _ in rows})
    longest = max((b - a for a, b in pairwise(steps)), default=0) * days * DAY
    miner = Miner(
        every=days * DAY, timezone=name if named else None, algorithm=Engine(partitions=4)
    )
    assert feed(miner, in_utc(rows) if named else rows).top() == [(("a",), len(steps), longest)]


@pytest.mark.parametrize("zone", ["Mars/Olympus", "+25:00", "localtime", "../etc", "", "Europe"])
def test_an_unknown_zone_is_refused(zone):
    with pytest.raises(ValueError, match="timezone must be a name"):
        Miner(timezone=zone)


def test_extend_needs_the_same_zone():
    Miner(timezone="+1000").extend(Miner(timezone=BRISBANE))
    with pytest.raises(ValueError, match="same timezone"):
        Miner(timezone=LONDON).extend(Miner())


def test_the_zone_of_the_machine_changes_nothing():
    program = (
        "import htkrimp; m = htkrimp.Miner(every='1d', timezone='Asia/Tokyo');"
        "m.update([(1_700_000_000 + 9_000 * n, [n % 3]) for n in range(40)], timed=True);"
        "print(list(m.top()), m.explain([0]))"
    )
    outputs = {
        subprocess.check_output([sys.executable, "-c", program], env=os.environ | {"TZ": zone})
        for zone in ("UTC", "America/Los_Angeles")
    }
    assert len(outputs) == 1
