"""A file of events that proves to be in time order is read without the database, and alike."""

import io
import random
from datetime import datetime, timedelta

import pytest

from htkrimp import InputError, Miner, read
from htkrimp.sources.tables import grouping

START = datetime(2024, 1, 1)
SPELLINGS = {
    "numbers": str,
    "fractions": lambda step: str(step / 4),
    "dates": lambda step: f"{START + timedelta(step):%Y-%m-%d}",
    "times": lambda step: f"{START + timedelta(hours=7 * step)}",
    "zoned": lambda step: f"{START + timedelta(hours=7 * step):%Y-%m-%dT%H:%M:%S}+02:00",
    "day first": lambda step: f"{START + timedelta(step):%d/%m/%Y}",
    "compact": lambda step: f"{START + timedelta(step):%Y%m%d}",
    "no year": lambda step: f"{START + timedelta(step):%b %d}",
}
PLAIN = "numbers", "fractions", "dates", "times", "zoned"
COLUMNS = {"time": "when", "item": "what"}


@pytest.fixture
def databases(monkeypatch):
    """A list that grows with each table that goes through the database."""
    opened, open_grouping = [], grouping.open_grouping
    monkeypatch.setattr(
        grouping, "open_grouping", lambda *given: opened.append(1) or open_grouping(*given)
    )
    return opened


def events(spell, count=80, steps=70):
    chance = random.Random(count)
    times = sorted(chance.choices(range(steps), k=count // 2) * 2)
    groups, items = ["7", "70", "ann", ""], ["tea", "jam", '"egg, large"', ""]
    return [f"{chance.choice(groups)},{spell(it)},{chance.choice(items)}" for it in times]


def outcome(file, settings, options):
    with Miner(**settings) as miner:
        source = read(file, **COLUMNS, **options)
        try:
            miner.update(source)
        except InputError as error:
            return str(error), miner.transactions
        found = miner.top(None, min_support=1)
        return list(found), found.transactions, source.summary()


def check_alike(tmp_path, lines, settings, **options):
    """An open file cannot be looked at, so it always goes through the database."""
    path = tmp_path / "events.csv"
    path.write_text("\n".join(["who,when,what", *lines, ""]), encoding="utf-8")
    opened = io.BytesIO(path.read_bytes())
    opened.name = str(path)
    assert outcome(path, settings, options) == outcome(opened, settings, options)


@pytest.mark.parametrize("by", [None, "who"])
@pytest.mark.parametrize("buckets", [False, True])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_plain_times_in_order_need_no_database(tmp_path, databases, spelling, buckets, by):
    every = 2 if spelling in ("numbers", "fractions") else "2d"
    check_alike(tmp_path, events(SPELLINGS[spelling]), {"every": every} if buckets else {}, by=by)
    assert len(databases) == (1 if spelling in PLAIN else 2)


@pytest.mark.parametrize("skip", [False, True])
@pytest.mark.parametrize(
    ("place", "line", "streams"),
    [
        (80, "ann,68,tea", False),
        (40, "ann,9000000,tea", False),
        (80, "ann,9000000,tea", True),
        (80, "ann,10000000000000000,tea", False),
        (80, "ann,69.5,tea", True),
        (40, "ann,soon,tea", False),
        (40, "ann,,tea", False),
        (40, "ann", False),
        (40, ",soon,tea", True),
        (40, "", True),
        (40, "who,when,what", True),
    ],
)
def test_an_odd_row_counts_alike(tmp_path, databases, monkeypatch, place, line, streams, skip):
    monkeypatch.setattr("htkrimp.sources.order.files.CACHED_BLOCK", 256)
    lines = events(str, steps=69)
    lines[-1] = "ann,69,jam"
    lines.insert(place, line)
    check_alike(tmp_path, lines, {"every": 1}, by="who", skip_bad_rows=skip)
    assert len(databases) == (1 if streams else 2)


@pytest.mark.parametrize(
    ("times", "settings"),
    [
        (["0", "20240101", *["20240102"] * 1000, "20240103"], {}),
        ([*range(30_000, 31_500), 90_000], {"max_gap": "1h"}),
        (range(30_000, 31_500), {"max_gap": "1h"}),
        ([*["2024-01-01"] * 1001, "2024-07-01 12:00"], {"timezone": "Europe/Paris"}),
    ],
)
def test_a_spelling_is_judged_by_the_whole_column(tmp_path, times, settings):
    check_alike(tmp_path, [f"{at},{time},tea" for at, time in enumerate(times)], settings, by="who")


@pytest.mark.parametrize("last", ["2024-01-02,10:00", "2024-01-02,", ",10:00"])
def test_a_time_may_take_two_columns(tmp_path, monkeypatch, last):
    monkeypatch.setitem(COLUMNS, "time", ["who", "when"])
    check_alike(tmp_path, ["2024-01-01,09:00,tea", f"{last},jam"], {})


def test_rows_that_all_lack_a_group_give_nothing(tmp_path):
    check_alike(tmp_path, [",1,tea", ",2,jam"], {}, by="who")


def test_only_the_rows_of_one_visit_share_a_line():
    rows = b"who,when,what\na,1,tea\na,1,jam\nb,1,tea\nb,11,egg\nb,11,jam\nbb,11,tea\nbb,111,egg\n"
    with Miner(every=1) as miner:
        miner.update(read(io.BytesIO(rows), **COLUMNS, by="who", sorted=True))
        assert miner.transactions == 5
        pairs = miner.top(None, min_support=1, min_length=2)
    assert [row.items for row in pairs] == [("jam", "tea"), ("egg", "jam")]


def test_skipped_rows_of_one_visit_are_each_counted():
    rows = b"who,when,what\na,5,tea\na,6,tea\nb,1,tea\nb,1,jam\na,7,tea\n"
    source = read(io.BytesIO(rows), **COLUMNS, by="who", sorted=True, skip_bad_rows=True)
    with Miner(every=1) as miner:
        miner.update(source)
    assert "2 late rows skipped" in source.summary()
