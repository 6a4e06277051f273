"""Every spelling of a time, through every source and every way of ordering, means the same."""

import csv
import io
import json
import pickle
import random
from datetime import UTC, date, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest
from command_line import run
from reading import text

from htkrimp import InputError, Miner, Monitor, mine, overdue, read
from htkrimp.sources.io import blocks
from htkrimp.sources.tables import paging

duckdb = pytest.importorskip("duckdb")
HOURS = [datetime(2024, 1, 20, 10) + timedelta(days=7 * n, hours=3 * n) for n in range(4)]
DAYS = [time.replace(hour=0) for time in HOURS]
INSTANTS = [time.replace(tzinfo=timezone(timedelta(hours=-3, minutes=-30))) for time in HOURS]
SECONDS = [int(time.timestamp()) for time in INSTANTS]


def spelled(times, pattern, **options):
    return [f"{time:{pattern}}" for time in times], times, options


SPELLINGS = {
    "iso": spelled(HOURS, "%Y-%m-%d %H:%M:%S"),
    "iso hour": spelled(HOURS, "%Y-%m-%dT%H"),
    "iso day": spelled(DAYS, "%Y-%m-%d"),
    "iso offset": spelled(INSTANTS, "%Y-%m-%dT%H:%M%z"),
    "slashes": spelled(HOURS, "%Y/%m/%d %H:%M"),
    "run together": spelled(DAYS, "%Y%m%d"),
    "day first": spelled(HOURS, "%d.%m.%Y %H:%M"),
    "month first": spelled(HOURS, "%m/%d/%Y %I:%M %p"),
    "named month": spelled(HOURS, "%d %B %Y %H:%M:%S"),
    "syslog": spelled(HOURS, "%b %e %H:%M:%S", year=2024),
    "access log": spelled(INSTANTS, "%d/%b/%Y:%H:%M:%S %z"),
    "pattern": spelled(HOURS, "%y%m%d %H%M", time_format="%y%m%d %H%M"),
    "mixed": (
        ["2024-03-01", "2024-03-01 10:00", "2024-03-02 1:00 PM", "2024-03-02T14"],
        [datetime(2024, 3, *parts) for parts in [(1,), (1, 10), (2, 13), (2, 14)]],
        {},
    ),
    "numbers": (["-2", "+3", "1e1", "20"], [-2, 3, 10, 20], {}),
    "fractions": (["1", "2", "2.5", "3.000001"], [1, 2, 2.5, 3.000001], {}),
    "large numbers": ([f"{n}{'0' * 9}" for n in SECONDS], [n * 10**9 for n in SECONDS], {}),
    "seconds": ([f"{n}.0" for n in SECONDS], INSTANTS, {"time_format": "seconds"}),
    "milliseconds": ([f"{n}000" for n in SECONDS], INSTANTS, {"time_format": "milliseconds"}),
    "nanoseconds": ([f"{n}000000999" for n in SECONDS], INSTANTS, {"time_format": "nanoseconds"}),
    "excel": (
        ["45311", "45311.25", "45312,5", "45313"],
        [datetime(2024, 1, *parts) for parts in [(20,), (20, 6), (21, 12), (22,)]],
        {"time_format": "excel"},
    ),
}
SOURCES = ["csv", "long csv", "two files", "jsonl", "log", "pami", "pandas", "parquet"]
ORDERS = {
    "as given": ({}, {}),
    "sorted": ({"sorted": True}, {}),
    "allow_late": ({"sorted": True, "allow_late": True}, {}),
    "reorder in read": ({"reorder": "1s"}, {}),
    "reorder in the miner": ({}, {"reorder": "1s"}),
}


def as_csv(rows):
    csv.writer(content := io.StringIO()).writerows([("at", "what"), *rows])
    return content.getvalue()


def source_of(kind, cells, folder, **options):
    rows = [(cell, f"row{place}") for place, cell in enumerate(cells)]
    columns = {"time": "at", "item": "what", **options}
    match kind:
        case "csv":
            return text(as_csv(rows), **columns)
        case "long csv":
            return text(as_csv(rows), transaction="what", **columns)
        case "two files":
            half = len(rows) // 2
            (folder / "a.csv").write_text(as_csv(rows[:half]))
            (folder / "b.csv").write_text(as_csv(rows[half:]))
            return read(folder / "a.csv", folder / "b.csv", **columns)
        case "jsonl":
            lines = (json.dumps({"at": cell, "what": item}) + "\n" for cell, item in rows)
            return text("".join(lines), **columns)
        case "log":
            lines = (f"{cell} | {item}\n" for cell, item in rows)
            return text("".join(lines), pattern=r"(?P<at>.*) \| (?P<what>.*)", **columns)
        case "pami":
            lines = (f"{cell}\t{item}\n" for cell, item in rows)
            return text("".join(lines), format="pami", delimiter="tab", header=False, **options)
    frame = pytest.importorskip("pandas").DataFrame(rows, columns=["at", "what"])
    if kind == "parquet":
        pytest.importorskip("pyarrow")
        frame.to_parquet(folder / "t")
        return read(folder / "t", **columns)
    return read(frame, **columns)


def times_in(miner, count):
    miner.flush()
    return [miner.explain([f"row{place}"]).last for place in range(count)]


@pytest.mark.parametrize("kind", SOURCES)
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_cell_means_the_same_everywhere(spelling, kind, tmp_path):
    cells, times, options = SPELLINGS[spelling]
    for order, (reading, settings) in ORDERS.items():
        if spelling == "large numbers" and "reorder" in order:
            reading, settings = ({"reorder": 1}, {}) if reading else ({}, {"reorder": 1})
        with Miner(**settings) as miner:
            miner.update(source_of(kind, cells, tmp_path, **options, **reading))
            assert times_in(miner, len(cells)) == times, order


@pytest.mark.parametrize("kind", ["csv", "long csv", "jsonl", "log", "pandas"])
@pytest.mark.parametrize("spelling", [name for name in SPELLINGS if name != "large numbers"])
def test_a_monitor_reads_them_as_a_miner_does(spelling, kind, tmp_path):
    cells, times, options = SPELLINGS[spelling]
    monitor = Monitor()
    list(monitor.run(source_of(kind, cells, tmp_path, **options)))
    before = times[0] - (1 if isinstance(times[0], int) else timedelta(1))
    with pytest.raises(ValueError, match="comes after") as refusal:
        monitor.add(["late"], before)
    newest = times[-1].astimezone(UTC) if getattr(times[-1], "tzinfo", None) else times[-1]
    assert f"comes after {newest}" in str(refusal.value)


def test_rows_that_are_read_as_they_come_wait_for_the_order_of_day_and_month(monkeypatch):
    monkeypatch.setattr(blocks, "FIRST_BLOCK", 64)
    days = [date(2024, 3, day) for day in range(1, 14) for _ in range(3000)]
    source = text(as_csv((f"{day:%m/%d/%Y}", "a") for day in days), time=1, item=2, sorted=True)
    assert mine(source)[0] == (("a",), len(days), timedelta(1))
    assert "dates month first" in source.summary()


@pytest.mark.parametrize("seed", range(3))
def test_a_transaction_may_span_the_pages_of_a_table(seed, monkeypatch):
    monkeypatch.setattr(paging, "STEP", 3)
    monkeypatch.setattr(paging, "BLOCK_ROWS", 4)
    chance = random.Random(seed)
    baskets = [(id, chance.sample("abcdefgh", chance.randint(1, 8))) for id in range(30)]
    rows = "".join(f"{id},{id},{item},{item}\n" for id, items in baskets for item in items)
    source = text("id,at,what,name\n" + rows, transaction=1, time=2, item=3, name=4)
    assert list(mine(source, k=99)) == list(mine(baskets, timed=True, k=99))


# ---- Times with no zone, beside `timezone` ----

LONDON = ZoneInfo("Europe/London")


def ticking(start, count=40, step=timedelta(minutes=10)):
    """What London's clocks show at equal steps of real time."""
    instants = (start.replace(tzinfo=UTC) + place * step for place in range(count))
    return [instant.astimezone(LONDON).replace(tzinfo=None) for instant in instants]


SPRING, AUTUMN = ticking(datetime(2024, 3, 30, 22)), ticking(datetime(2024, 10, 26, 22))


def with_folds(times):
    return [(time, time.fold) for time in times]


@pytest.mark.parametrize("walls", [SPRING, AUTUMN], ids=["spring", "autumn"])
@pytest.mark.parametrize("kind", [*SOURCES, "timestamps", "python", "add"])
def test_gaps_are_the_time_that_really_passed(kind, walls, tmp_path):
    written = [time.replace(fold=0) for time in walls]
    rows = [(time, [f"row{place}"]) for place, time in enumerate(written)]
    for order, (reading, settings) in ORDERS.items():
        with Miner(timezone="Europe/London", **settings) as miner:
            if kind == "python":
                miner.update(rows, timed=True)
            elif kind == "add":
                for time, items in rows:
                    miner.add(items, time)
            elif kind == "timestamps":
                frame = pytest.importorskip("pandas").DataFrame(rows, columns=["at", "what"])
                miner.update(read(frame, time="at", item="what", **reading))
            else:
                miner.update(source_of(kind, list(map(str, written)), tmp_path, **reading))
            assert with_folds(times_in(miner, len(walls))) == with_folds(walls), order
            assert miner.top(1)[0].regularity == 39 * timedelta(minutes=10)


@pytest.mark.parametrize("walls", [SPRING, AUTUMN], ids=["spring", "autumn"])
def test_a_change_of_the_clocks_is_no_outage(walls):
    written = [time.replace(fold=0) for time in walls]
    monitor = Monitor(timezone="Europe/London")
    for time in written:
        monitor = pickle.loads(pickle.dumps(monitor))
        assert monitor.add(["ping"], time) == []
    (event,) = monitor.check(written[-1] + timedelta(hours=1))
    assert (event.last_seen, event.period) == (written[-1], timedelta(minutes=10))
    log = text(as_csv((time, "ping") for time in written), time=1, item=2)
    assert list(Monitor(timezone="Europe/London").run(log)) == []
    assert "late" not in log.summary()


def test_the_repeated_hour_goes_on_across_a_save():
    miner = Miner(timezone="Europe/London")
    for time in AUTUMN:
        miner = pickle.loads(pickle.dumps(miner))
        miner.add(["ping"], time.replace(fold=0))
    assert miner.top(1)[0] == (("ping",), 40, timedelta(minutes=10))


def test_a_row_just_behind_the_last_stays_in_the_first_pass():
    times = [datetime(2024, 10, 27, 1, minute) for minute in (10, 40, 35, 59)]
    result = mine([(time, ["a"]) for time in times], timed=True, timezone=LONDON, reorder="10m")
    assert result[0].regularity == timedelta(minutes=25)


@pytest.mark.parametrize("kind", ["dates", "text", "csv", "long csv", "timestamps"])
def test_dates_alone_stay_whole_days_apart(kind, tmp_path):
    days = [date(2024, 10, day) for day in range(25, 30)]
    if kind == "timestamps":
        pandas = pytest.importorskip("pandas")
        source = read(pandas.DataFrame({"at": pandas.to_datetime(days), "a": "a"}), time=1, item=2)
    elif "csv" in kind:
        source = source_of(kind, list(map(str, days)), tmp_path)
    else:
        source = [(day if kind == "dates" else str(day), ["a"]) for day in days]
    result = mine(source, timed=type(source) is list, timezone=LONDON, max_gap="100%")
    assert result.max_gap == timedelta(4)


def test_dates_alone_do_not_switch_the_zone_off_for_later_times(tmp_path):
    cells = ["2024-03-29"] * 1500 + list(map(str, SPRING))
    source = text(as_csv((cell, "a") for cell in cells), time=1, item=2)
    assert mine(source, timezone=LONDON, max_gap="100%").max_gap == timedelta(hours=52, minutes=30)
    miner = Miner(timezone=LONDON)
    miner.add(["a"], date(2024, 3, 29))
    miner.add(["a"], datetime(2024, 3, 30))
    with pytest.raises(ValueError, match=r"dates alone.*has a time of day"):
        pickle.loads(pickle.dumps(miner)).add(["a"], SPRING[0])


def test_each_merged_file_has_its_own_row_before(tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "FIRST_BLOCK", 100)
    for host in "ab":
        (tmp_path / host).write_text(as_csv((time, host) for time in AUTUMN))
    result = mine(read(tmp_path, time=1, item=2, sorted=True), timezone=LONDON)
    assert [row[1:] for row in result] == [(40, timedelta(minutes=10))] * 2


def test_the_present_may_lie_in_the_second_pass():
    rows = [(time.replace(fold=0), ["a"]) for time in AUTUMN[:21]]
    end = datetime(2024, 10, 27, 1, 45)
    assert mine(rows, timed=True, timezone=LONDON, end=end)[0].regularity == timedelta(minutes=25)


def test_an_absence_is_told_in_real_time(tmp_path):
    rows = [
        (time, job)
        for at, time in enumerate(AUTUMN)
        for job in "ab"
        if job == "a" or not 12 < at < 18
    ]
    (tmp_path / "log").write_text(as_csv(rows))
    assert (
        "away for 1h"
        in run("watch", tmp_path / "log", "--time 1 --item 2 --timezone Europe/London").out
    )


@pytest.mark.parametrize("ordered", [False, True])
def test_what_is_nearly_a_time_is_a_bad_row(ordered):
    odd = ["2024-03-01 10.30", "2024-03-01 10:30.5", "2024-03-01-05", "2024-03-01 24:01"]
    for cells in (
        [*odd, "2024-03-01 24:00", "2024-03-03"],
        ["00000000", "20240301", "20240302", "20240303"],
    ):
        rows = as_csv((cell, "a") for cell in cells)
        result = mine(text(rows, time=1, item=2, sorted=ordered, skip_bad_rows=True))
        assert result[0].regularity == timedelta(1)
        assert result.transactions == (2 if cells[0] in odd else 3)


def test_a_timestamp_past_the_year_9999_is_a_bad_row():
    table = duckdb.sql(
        "SELECT unnest(['2024-03-01', '20240-03-01']::TIMESTAMP[]) AS t, 'a' AS item"
    )
    with pytest.raises(InputError, match="row 2, the time '20240-03-01 00:00:00' is out of range"):
        mine(read(table, time="t", item="item"))


def test_results_keep_the_type_of_times_with_no_zone():
    rows = [(time, ["ping"]) for time in ticking(datetime(2024, 7, 1))]
    late = overdue(rows, timed=True, timezone=LONDON, now=datetime(2024, 7, 1, 9))
    assert (late[0].last_seen, late[0].regularity) == (rows[-1][0], timedelta(minutes=90))
    assert pickle.loads(pickle.dumps(late))[0].last_seen == rows[-1][0]
    pytest.importorskip("pyarrow")
    assert late.to_arrow()["last_seen"].to_pylist() == [rows[-1][0]]
    days = [(datetime(2024, 10, day, hour), ["a"]) for day in (26, 27, 28) for hour in (0, 23)]
    with Miner(timezone=LONDON, every="1d") as miner:
        miner.update(days, timed=True)
        assert miner.top(1)[0] == (("a",), 3, timedelta(1))
        assert miner.explain(["a"]).last == datetime(2024, 10, 28)


def test_a_late_row_is_given_no_delay_that_was_not_tried():
    with pytest.raises(InputError, match="reorder takes the longest that any row is late"):
        mine(text("1 a\n50 a\n2 a\n", format="pami"))


# ---- A miner's own hold ----


def test_an_add_that_raises_keeps_no_row():
    with Miner(reorder=10, start=5) as miner:
        for items, time, error in [
            (["a"], 4, ValueError),
            ([["unhashable"]], 6, TypeError),
            (["a"], 10**15, ValueError),
        ]:
            miner.add(["b"], 6)
            with pytest.raises(error):
                miner.add(items, time)
        miner.flush()
        assert list(miner.top()) == [(("b",), 3, 1)]


def test_a_missing_value_is_not_held():
    miner = Miner(reorder=10)
    miner.add(["a", pytest.importorskip("pandas").NA, None], 1)
    miner = pickle.loads(pickle.dumps(miner))
    miner.flush()
    assert [row.items for row in miner.top()] == [("a",)]


def test_held_rows_keep_their_labels_through_a_sweep_and_a_fraction():
    rows = [(time + 0.5 * (time == 30_000), [f"label {time}", (time,)]) for time in range(40_000)]
    with Miner(reorder=3000, window=100) as miner:
        miner.update(rows, timed=True)
        miner.flush()
        found = {row.items for row in miner.top(None, min_support=1, min_length=2)}
    assert found == {tuple(items) for _, items in rows[-100:]}
