"""Long tables, their times and filters, Parquet, and data frames."""

import io
import os
import random
import sys
from datetime import UTC, datetime, timedelta

import pytest
from reading import sets, text, transactions
from systems import STAR

from htkrimp import InputError, mine, read
from htkrimp.sources.tables.database import ABANDONED_SECONDS, PREFIX, scratch_folder

pytest.importorskip("duckdb")
COLUMNS = {"transaction": "id", "item": "item"}


def long(*rows, header="id,item,time", **options):
    return text("\n".join([header, *rows]), **COLUMNS | options)


@pytest.mark.parametrize("timed", [False, True])
@pytest.mark.parametrize("order", ["rising", "in runs", "shuffled"])
def test_rows_may_lie_anywhere(order, timed):
    chance = random.Random(4)
    ids = list(range(9000)) if order == "rising" else chance.sample(range(9000), 9000)
    rows = [
        (id, chance.choice(["a", "b", "007", "7", " c ", ""]), place // 3)
        for place, id in enumerate(ids)
        for _ in range(chance.randint(1, 6))
    ]
    if order == "shuffled":
        rows = [(id, item, chance.randrange(500)) for id, item, _ in chance.sample(rows, len(rows))]
    found = {}
    for id, item, time in rows:
        found.setdefault(id, []).append((time * timed, item.strip()))
    expected = [
        {item for _, item in each} - {""}
        for each in sorted(found.values(), key=lambda e: min(e)[0])
    ]
    lines = (",".join(map(str, row)) for row in rows)
    assert transactions(long(*lines, time="time" if timed else None)) == expected


def test_files_with_their_own_layouts():
    files = [
        '\ufeffExport of 1 March\n\n ID ;Item\r\n1;a\r\n2;"b;""\n\x1fc"\r\n ID ;Item\r\n',
        "note,item,id\n,d,1\n",
    ]
    source = read(map(io.StringIO, files), **COLUMNS)
    assert transactions(source) == [{"a", "d"}, {'b;"  c'}]


def test_several_columns_for_each():
    content = (
        'shop,day,hour,it\'s,"a ""b"""\n'
        "1,2024-03-02,9:00,a,x\n1,2024-03-01,9:00,b,\n2,2024-03-01,8:00,c,\n"
    )
    source = text(content, transaction=["shop", 2], item=["it's", 'a "b"'], time=["day", "hour"])
    assert transactions(source) == sets("c", "b", "a x")


def test_baskets_and_flags_beside_a_time():
    assert transactions(text("2 Mar 2024,a,b\n1 Mar 2024,c\n", time=1)) == sets("c", "a b")
    assert transactions(text("at,a,b\n2,1,0\n1,1,1\n", time="at")) == sets("a b", "a")
    lines = '{"id": 1, "item": "a"}\n{"id": 2, "item": ["b"]}\n{"id": 1, "item": "c"}\n'
    assert transactions(text(lines, **COLUMNS)) == sets("a c", "b")


MOMENTS = [datetime(2024, 3, 1, 0, 30), datetime(2024, 3, 13, 12, 5), datetime(2024, 11, 2, 21, 0)]


@pytest.mark.parametrize(
    ("spell", "time_format"),
    [
        ("{:%Y-%m-%dT%H:%M:%S.000}".format, None),
        ("{:%d/%m/%Y %H:%M}".format, None),
        ("{0.month}/{0.day}/{0:%y %I:%M:%S %p}".format, None),
        ("{:%d.%m.%Y, %H:%M}".format, None),
        ("{:%a, %d %b %Y %H:%M:%S}".format, None),
        ("{0:%B} {0.day}, {0:%Y %H:%M}".format, None),
        ("{:%Y/%m/%d %H:%M}".format, None),
        ("{:%H%M on %j of %Y}".format, "%H%M on %j of %Y"),
        (lambda moment: (moment - datetime(1899, 12, 30)) / timedelta(1), "excel"),
    ],
)
def test_spellings_of_dates(spell, time_format):
    rows = [f'{index},{"abc"[index]},"{spell(MOMENTS[index])}"' for index in (2, 0, 1)]
    start = datetime(2023, 1, 1)
    result = mine(long(*rows, time="time", time_format=time_format), start=start)
    assert [itemset.regularity for itemset in result] == [moment - start for moment in MOMENTS]


def test_zones_are_instants():
    rows = [
        "1,a,2024-03-01T12:00:00Z",
        "2,b,2024-03-01 13:00+02:00",
        "3,c,01/Mar/2024:07:30:00 -0430",
    ]
    assert transactions(long(*rows, time="time")) == sets("b", "a", "c")
    result = mine(long(*rows, time="time"), start=datetime(2024, 3, 1, tzinfo=UTC))
    assert result[2].regularity == timedelta(hours=12)


def test_day_and_month_either_way_round():
    rows = ["1,a,01/02/2024", "2,b,02/01/2024"]
    with pytest.raises(InputError, match="time_format='dmy' or time_format='mdy'"):
        mine(long(*rows, time="time"))
    assert transactions(long(*rows, time="time", time_format="dmy")) == sets("b", "a")
    assert transactions(long(*rows, time="time", time_format="mdy")) == sets("a", "b")
    source = long(*rows * 500, "3,c,13/01/2024", time="time")
    assert transactions(source) == sets("b", "c", "a")
    assert "dates day first" in source.summary()


@pytest.mark.parametrize(
    ("times", "pattern"),
    [
        (("20240229093000", "20240301093000"), "%Y%m%d%H%M%S"),
        (("202402290930", "202403010930"), "%Y%m%d%H%M"),
        (("240229", "240301"), "%y%m%d"),
        (("29022024", "01032024"), "%d%m%Y"),
    ],
)
def test_dates_without_separators_are_no_seconds(times, pattern):
    rows = [f"{id},a,{time}" for id, time in enumerate(times)]
    options = {"header": "id,item,date", "time": "date"}
    with pytest.raises(InputError, match=f"time_format='{pattern}'"):
        mine(long(*rows, **options), max_gap="7d")
    result = mine(long(*rows, **options, time_format=pattern), max_gap="7d")
    assert result[0].regularity == timedelta(1)


def test_numbers_that_stand_for_dates():
    assert mine(long("1,a,20240229", "2,a,20240301", time="time"))[0].regularity == timedelta(1)
    assert mine(long("1,a,0.5", "2,a,2", time="time"))[0].regularity == 1.5
    with pytest.raises(InputError, match="time_format='excel'"):
        mine(long("1,a,45352", header="id,item,OrderDate", time=3))
    for time, advice in (45352, "excel"), (1709251200000, "milliseconds"):
        with pytest.raises(InputError, match=f"time_format='{advice}'"):
            mine(long(f"1,a,{time}", time="time"), max_gap="7d")
        assert mine(long(f"1,a,{time}", time="time", time_format=advice), max_gap="7d")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("3,c", "the row is cut short"),
        ("3,c,d,2024-03-01", "the row is too long"),
        (",c,2024-03-01", "column 'id' is empty"),
        ("3,c,", "the time is missing"),
        ("3,c,2024-02-30", "the time '2024-02-30' is not a date"),
        ("3,c,2024-03-01T09:00Z", "the time '2024-03-01T09:00Z' has a time zone"),
    ],
)
def test_bad_rows(row, cause):
    rows = ['1,"a\n",2024-03-01', "", row, "2,b,2024-03-02"]
    with pytest.raises(InputError, match=f"line 5: {cause}"):
        mine(long(*rows, time="time"))
    source = long(*rows, time="time", skip_bad_rows=True)
    assert transactions(source) == sets("a", "b")
    assert "1 bad row skipped" in source.summary()


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("quantity > 2", ["a"]),
        ("\"Unit price\" > 2.2 AND item <> 'Quantity'", ["a", "c"]),
        ("id = '01'", ["a b"]),
        ("id NOT LIKE '0%' AND quantity IS NULL", ["c"]),
        ("length(id) = 2 AND quantity < 0", ["b"]),
        ("time >= '2024-03-01'", ["c"]),
        ("false", []),
    ],
)
def test_where(where, expected):
    rows = ["01;a;10;2,5;13/02/2024", "01;b;-1;1;13/02/2024", "1;c;NA;1.200,5;02/03/2024"]
    source = long(*rows, header="id;item;Quantity;Unit price;time", where=where)
    assert transactions(source) == sets(*expected)


def test_where_that_cannot_be_met():
    with pytest.raises(InputError, match="line 3: 'two' in column 'time' is not a number"):
        mine(long("1,a,1", "2,b,two", where="time > 0"))
    with pytest.raises(ValueError, match=r"where must be .*price"):
        mine(long("1,a,1", where="price > 0"))


def test_columns_that_are_missing():
    with pytest.raises(InputError, match="no column 'sku': the columns are 'id', 'item', 'time'"):
        mine(long("1,a,1", item="sku"))
    with pytest.raises(InputError, match="transaction=COLUMN item='item'"):
        mine(long("1,a,1", transaction=None))
    assert transactions(long(time="time")) == []


def test_what_it_needs(monkeypatch):
    with pytest.raises(ValueError, match=r"memory_limit must be at least 256 ?MB"):
        mine(long("1,a,1"), memory_limit="64MB")
    monkeypatch.setitem(sys.modules, "duckdb", None)
    with pytest.raises(ImportError, match="pip install duckdb"):
        mine(long("1,a,1"))


def test_scratch_files_of_killed_runs_are_cleared(tmp_path):
    spill_dir = tmp_path / f"it's [odd]{STAR}"
    (spill_dir / f"{PREFIX}killed").mkdir(parents=True)
    (spill_dir / f"{PREFIX}killed" / "rows0").write_text("left behind")
    long_ago = (spill_dir.stat().st_mtime - ABANDONED_SECONDS - 1,) * 2
    for path in spill_dir.rglob("*"):
        os.utime(path, long_ago)
    with scratch_folder(str(spill_dir)) as running:
        open(os.path.join(running, "rows0"), "w").close()
        os.utime(running, long_ago)  # A run that still appends to its file is alive.
        assert transactions(long("1,a,1"), spill_dir=spill_dir) == sets("a")
        assert os.listdir(spill_dir) == [os.path.basename(running)]
    assert not os.listdir(spill_dir)


@pytest.fixture(params=["pandas", "polars", "arrow", "batches", "parquet", "piped parquet"])
def make(request, tmp_path):
    arrow = pytest.importorskip("pyarrow")

    def make(**columns):
        if request.param in ("pandas", "polars"):
            return pytest.importorskip(request.param).DataFrame(columns)
        table = arrow.table(columns)
        if "parquet" not in request.param:
            return table if request.param == "arrow" else table.to_reader()
        pytest.importorskip("pyarrow.parquet").write_table(
            table, path := tmp_path / f"a[1]{STAR}.pq"
        )
        return path if request.param == "parquet" else io.BytesIO(path.read_bytes())

    return make


def test_typed_long_tables(make):
    columns = {
        "id": [2, 1, 2, 3, 4],
        "item": [" a", "b\nc", "007", None, "d"],
        "time": [MOMENTS[index] for index in (2, 1, 0, 2, 2)],
        "count": [1, 1, 1, 1, -1],
    }
    source = read(make(**columns), **COLUMNS, time="time", where="count > 0")
    assert transactions(source) == [{"a", "007"}, {"b c"}, set()]
    with pytest.raises(InputError, match="transaction=COLUMN item=COLUMN"):
        mine(make(**columns))


def test_typed_lists_and_flags(make):
    assert transactions(make(id=[1, 2, 3], of=[["a", "b"], [], None])) == sets("a b", "", "")
    assert transactions(make(a=[True, False, None], b=[1, 0, 1])) == sets("a b", "", "b")
    columns = {"id": [5, 5], "a": [True, False], "b": [True, True]}
    with pytest.raises(InputError, match="format='onehot'"):
        mine(make(**columns))
    assert transactions(read(make(**columns), transaction="id")) == sets("a b", "b")


def test_integer_items_come_back_as_integers(make):
    source = read(make(id=[1, 1, 2, 2], item=[7, -3, 2**50, None]), **COLUMNS)
    assert transactions(source) == [{7, -3}, {2**50}]
    assert mine(make(of=[[1, 2], [2]]), include=[2])[0] == ((2,), 2, 1)


@pytest.mark.parametrize("sparse", [False, True])
def test_one_hot_pandas_frames(sparse):
    pandas, numpy = pytest.importorskip("pandas"), pytest.importorskip("numpy")
    flags = numpy.random.default_rng(0).random((70_000, 3)) < 0.1
    labels = ["a", 5, ("b", 1)]
    frame = pandas.DataFrame(flags, columns=labels)
    frame = frame.astype(pandas.SparseDtype(bool)) if sparse else frame
    rows = [
        {label for label, flag in zip(labels, row, strict=True) if flag} for row in flags.tolist()
    ]
    assert transactions(frame) == rows


def test_a_pandas_index_may_be_named():
    pandas = pytest.importorskip("pandas")
    index = pandas.DatetimeIndex(MOMENTS[::-1], name="at", tz="Europe/Paris")
    frame = pandas.DataFrame({"item": pandas.Categorical(list("abc"))}, index)
    assert transactions(read(frame, time="at")) == sets("c", "b", "a")
    with pytest.raises(InputError, match=r"1  a .*\n +2  b "):
        mine(pandas.DataFrame({"a": ["x"], "b": ["y"]}))


def test_a_frame_s_own_numbers_name_its_columns():
    frame = pytest.importorskip("pandas").DataFrame([["x", "a"], ["x", "b"]])
    assert transactions(read(frame, transaction=0, item=1)) == sets("a b")


def test_names_that_differ_only_in_case(make):
    assert transactions(make(jam=[True, False], Jam=[True, True])) == sets("jam Jam", "Jam")


def test_pandas_columns_of_sets_arrays_and_periods():
    pandas, numpy = pytest.importorskip("pandas"), pytest.importorskip("numpy")
    months = pandas.period_range("2024-01", periods=2, freq="M")[::-1]
    for kind in (set, numpy.array):
        frame = pandas.DataFrame({"of": [kind(["a", "b"]), kind(["c"])], "month": months})
        assert transactions(read(frame, time="month")) == sets("c", "a b")
        assert type(frame["of"][0]) is type(kind([]))


@pytest.mark.parametrize("container", [list, lambda chunks: chunks])
def test_chunks_are_one_table(container):
    pandas = pytest.importorskip("pandas")
    content = "id,item\n1,7\n2,8\n3,\n1,9\nA,7.5\n2,7\n"  # so each chunk has other types
    with pandas.read_csv(io.StringIO(content), chunksize=2) as chunks:
        assert transactions(read(container(chunks), **COLUMNS)) == sets("7 9", "8 7", "", "7.5")
    chunks = pandas.read_csv(io.StringIO(content), chunksize=2)
    with chunks, pytest.raises(InputError, match="transaction="):
        mine(container(chunks))
