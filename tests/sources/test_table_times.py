"""Times in tables: their spellings, their zones, and conditions on them."""

import io
import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest
from reading import sets, text, transactions

from htkrimp import InputError, mine, read

pytest.importorskip("duckdb")
BRISBANE = timezone(timedelta(hours=10))


def timed(*times, **options):
    """A row for each time, whose item is a letter."""
    rows = "".join(f'{chr(97 + index % 26)},"{time}"\n' for index, time in enumerate(times))
    return text("item,at\n" + rows, item="item", time="at", **options)


def moment(time, start, **options):
    """What it is read as."""
    return start + mine(timed(time, **options), start=start)[0].regularity


@pytest.mark.parametrize(
    ("time", "time_format"),
    [
        ("Fri Mar 01 09:30:00 2024", None),
        ("Fri Mar  1 09:30:00 2024", None),
        ("[Fri Mar 01 09:30:00 2024]", None),
        ("Friday, 1 March 2024 9:30", None),
        ("Fri 2024-03-01 09:30:00", None),
        ("2024-03-01 09:30:00,000", None),
        ("24/03/01 09:30", "ymd"),
        ("1/3/24 9:30 am", "%d/%m/%y %I:%M %p"),
        ("2024-09-5 0930", "%G-%V-%u %H%M"),
        ("Fri Mar  1 09:30:00 2024", "%c"),
        ("(2024-03-01) 09:30:00 100%", "(%F) %T 100%%"),
    ],
)
def test_spellings_without_a_zone(time, time_format):
    read_as = moment(time, datetime(2024, 1, 1), time_format=time_format)
    assert read_as == datetime(2024, 3, 1, 9, 30)


@pytest.mark.parametrize(
    ("time", "time_format"),
    [
        ("Fri Mar  1 09:30:00.025 UTC 2024", None),
        ("Fri Mar 1 10:30:00.025 2024 +0100", None),
        ("Fri Mar 01 2024 10:30:00.025 GMT+0100 (Central European Standard Time)", None),
        ("2024-03-01 04:30:00,025 -0500 EST", None),
        ("2024-03-01T09:30:00.025Z", "%Y-%m-%dT%H:%M:%S.%f%z"),
        ("2024-03-01T06:00:00.025-03:30", "%Y-%m-%dT%H:%M:%S.%f%z"),
        ("2024-03-01 09:30:00.025 GMT", "%F %T.%f %Z"),
        ("2024-03-01 10:30:00.025 BST +0100", "%F %T.%f %Z %z"),
        ("1709285400.025", "seconds"),
        ("1709285400025", "milliseconds"),
        ("1709285400025000", "microseconds"),
        ("1709285400025000999", "nanoseconds"),
    ],
)
def test_spellings_of_an_instant(time, time_format):
    read_as = moment(time, datetime(2024, 1, 1, tzinfo=UTC), time_format=time_format)
    assert read_as == datetime(2024, 3, 1, 9, 30, 0, 25_000, UTC)


@pytest.mark.parametrize(
    ("time", "time_format", "cause"),
    [
        ("2024-07-01 09:30 BST", "%Y-%m-%d %H:%M %Z", "%Z is UTC or GMT"),
        ("01/03/24", "%d/%m/%Y", "does not fit time_format="),
        ("30/02/2024", "%d/%m/%Y", "does not fit time_format="),
        ("2024", "%Q", "has %Q"),
        ("14. März 2024", None, "is not a date that can be read.*names are English"),
        ("1709285400025000", None, "time_format='microseconds'"),
        ("1709285400025000999", None, "time_format='nanoseconds'"),
    ],
)
def test_times_that_are_refused(time, time_format, cause):
    with pytest.raises(ValueError, match=cause):
        mine(timed(time, time_format=time_format), max_gap="1h")


def test_dates_that_fit_several_orders():
    days = [f"24/03/{day:02}" for day in range(1, 11)]
    with pytest.raises(InputError, match="time_format='dmy' or time_format='ymd'"):
        mine(timed(*days))
    assert mine(timed(*days, time_format="ymd"), max_gap="100%").max_gap == timedelta(9)
    assert transactions(timed("3/14/24", "3/13/24")) == sets("b", "a")


def test_a_table_without_years_starts_in_the_last_twelve_months():
    day = datetime.now().replace(day=1) - timedelta(60)
    result = mine(timed(f"{day:%b %d}", time_format="%b %d"))
    assert f"taken to start in {day.year}" in result.reading


@pytest.mark.parametrize("odd", ["01/03/24 09:30", "30/02/2024 09:30", "01/03/2024 24:00"])
def test_a_pattern_of_figures_is_as_strict_as_any(odd):
    with pytest.raises(InputError, match=r"line 3: .* does not fit"):
        mine(timed("01/03/2024 09:30", odd, time_format="%d/%m/%Y %H:%M"))


def test_the_year_may_come_first_beside_a_month_s_name():
    source = timed("24-Mar-01", "24-Mar-10", time_format="ymd")
    assert mine(source, max_gap="100%").max_gap.days == 9


def test_a_pattern_without_a_year():
    def span(*times, year=None):
        return mine(timed(*times, time_format="%b %d", year=year), max_gap="100%").max_gap.days

    assert transactions(timed("Dec 31", "Jan 1", time_format="%b %d")) == sets("a", "b")
    assert span("Dec 30", "Jan 1", "Dec 31", "Jan 2") == 3
    assert (span("Feb 28", "Mar 1", year=2023), span("Dec 31", "Feb 29", "Mar 1")) == (1, 61)
    assert span("Dec 31", "Mar 1", year=2023) == 61
    assert span("May 3", "Apr 1", "May 1") == 32
    with pytest.raises(InputError, match="line 4: the dates have no year"):
        span("Dec 1", "Jan 9", "Dec 5")


def typed(kind, times, folder, unit="ns"):
    """A table with a zoned column."""
    pandas, arrow = pytest.importorskip("pandas"), pytest.importorskip("pyarrow")
    frame = pandas.DataFrame({"item": "a", "at": pandas.DatetimeIndex(times).as_unit(unit)})
    if kind == "objects":
        return frame.assign(at=pandas.Series(times, dtype=object))
    table = arrow.Table.from_pandas(frame).replace_schema_metadata()
    if kind == "polars":
        return pytest.importorskip("polars").from_arrow(table)
    if kind == "parquet":
        path = folder / f"{len(os.listdir(folder))}.parquet"
        pytest.importorskip("pyarrow.parquet").write_table(table, path, version="2.6")
        return path
    if kind == "csv":
        return io.StringIO(frame.to_csv(index=False))
    if kind == "jsonl":
        return io.StringIO("".join(f'{{"item": "a", "at": "{time}"}}\n' for time in times))
    return table if kind == "arrow" else frame


KINDS = ["pandas", "objects", "polars", "arrow", "parquet", "csv", "jsonl"]


@pytest.mark.parametrize("kind", KINDS)
def test_days_are_those_of_the_times_own_zone(kind, tmp_path):
    zone = ZoneInfo("Australia/Sydney")  # whose clocks go back on the 7th
    times = [datetime(2024, 4, day, hour, tzinfo=zone) for day in range(5, 10) for hour in (0, 23)]

    def source(where):
        return read(typed(kind, times, tmp_path), item="item", time="at", where=where)

    result = mine(source("true"), every="1d")
    assert (result.transactions, result[0].regularity) == (5, timedelta(1))
    assert mine(source("at >= '2024-04-08'")).transactions == 4
    assert mine(source("at >= '2024-04-08'"), timezone="UTC").transactions == 3
    assert mine(source("at >= '2024-04-08T22:00+09:00'")).transactions == 3


def test_files_in_different_zones_keep_theirs(tmp_path):
    zones = BRISBANE, ZoneInfo("America/St_Johns")
    files = [
        typed("parquet", [datetime(2024, 3, day, hour, tzinfo=zone) for hour in (0, 23)], tmp_path)
        for day, zone in zip((1, 5), zones, strict=True)
    ]
    assert mine(read(files, item="item", time="at"), every="1d").transactions == 2


@pytest.mark.parametrize("kind", ["parquet", "csv"])
def test_a_naive_and_a_zoned_file_do_not_mix(kind, tmp_path):
    files = [typed(kind, [datetime(2024, 3, 1, tzinfo=zone)], tmp_path) for zone in (None, UTC)]
    with pytest.raises(InputError, match="has a time zone, unlike the others, so their order"):
        mine(read(files, item="item", time="at", skip_bad_rows=True))


def test_conditions_on_times():
    with pytest.raises(ValueError, match="column 'at' has no time zone"):
        mine(timed("2024-03-01 09:00", where="at > '2024-03-01 08:00:00+09:00'"))
    source = timed("01032024", "02032024", time_format="%d%m%Y", where="at > '2024-03-01'")
    assert transactions(source) == sets("b")
    assert transactions(timed("13/03/2024", "14/03/2024", where="at = '14/03/2024'")) == sets("b")
    rows = "item,sent\na,2024-03-01\nb,NA\nc,2024-03-02\n"
    options = {"item": "item", "format": "basket", "where": "sent < '2025-01-01'"}
    assert transactions(text(rows, **options)) == sets("a", "c")
    with pytest.raises(InputError, match="line 5: 'soon' in column 'sent' is not a date"):
        mine(text(rows + "d,soon\n", **options))


def test_the_machine_s_zone_and_calendar_do_not_count(tmp_path):
    times = [datetime(2024, 3, 1, hour, tzinfo=UTC) for hour in range(24)]
    where = "at >= TIMESTAMPTZ '2024-03-01 12:00:00' AND year(at) = 2024"
    code = (
        "import htkrimp as h, sys;"
        "print(h.mine(h.read(sys.argv[1], item='item', time='at', where=sys.argv[2])).transactions)"
    )
    command = [sys.executable, "-c", code, typed("parquet", times, tmp_path, "us"), where]
    machine = os.environ | {"TZ": "Asia/Tokyo", "LC_ALL": "th_TH.UTF-8"}
    assert subprocess.check_output(command, env=machine, text=True) == "12\n"


@pytest.mark.parametrize("given", [False, True])
@pytest.mark.parametrize(
    "pattern",
    [
        "%d/%m/%Y %H:%M:%S",
        "%d.%m.%Y %H:%M:%S.%f",
        "%b %d %Y %I:%M:%S %p",
        "%Y-%m-%dT%H:%M:%S.%f+05:30",
        "%d/%b/%Y:%H:%M:%S +0100",
    ],
)
def test_times_that_differ_within_an_hour(pattern, given):
    step = timedelta(seconds=401, microseconds=1234 if "%f" in pattern else 0)
    times = [datetime(2024, 3, 13, 9) + step * (index * index) for index in range(20)]
    time_format = pattern.partition("+")[0] + "%z" if "+" in pattern else pattern
    source = timed(
        *(it.strftime(pattern) for it in times), time_format=time_format if given else None
    )
    gaps = {it.items[0]: it.regularity for it in mine(source, k=20)}
    assert gaps == {chr(97 + at): max(it - times[0], times[-1] - it) for at, it in enumerate(times)}
