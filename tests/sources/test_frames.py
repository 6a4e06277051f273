"""The types that frames and Parquet bring, and the shapes in which they come."""

import random
import subprocess
import sys
from datetime import datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest
from reading import sets, transactions

from htkrimp import InputError, mine, read

duckdb = pytest.importorskip("duckdb")
pandas, polars = pytest.importorskip("pandas"), pytest.importorskip("polars")
arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
COLUMNS = {"transaction": "id", "item": "item"}
NAN = float("nan")


def supports(source):
    return {row.items[0]: row.support for row in mine(source, max_length=1)}


@pytest.mark.parametrize(
    ("rare", "expected"),
    [
        ("007", {"7": 4999, "007": 1}),
        (7.4, {"7": 4999, "7.4": 1}),
        (7.0, {7: 5000}),
        (2**53 + 1, {7: 4999, 2**53 + 1: 1}),
        (2**70, {"7": 4999, str(2**70): 1}),
        ([8, NAN], {7: 4999, 8: 1}),
        *((missing, {7: 4999}) for missing in (None, NAN, pandas.NA, pandas.NaT)),
    ],
)
def test_every_cell_of_an_object_column_counts(rare, expected):
    frame = pandas.DataFrame({"item": pandas.Series([7] * 4001 + [rare] + [7] * 998, dtype=object)})
    assert supports(read(frame, item="item")) == expected


def test_a_slice_with_a_step():
    columns = {"id": [1, 9, 1, 9, 2, 9], "item": list("axbxcx"), "n": [1.0, 0, 1, 0, 1, 0]}
    frame = pandas.DataFrame(columns)
    for each in frame, frame.convert_dtypes(), frame.astype("category"), frame.astype(object):
        assert transactions(read(each.iloc[::2], **COLUMNS, where="n > 0")) == sets("a b", "c")


def test_categories():
    frame = pandas.DataFrame(
        {"id": [" A", "A", "B"], "item": [2**53, 2**53 + 1, None]}, dtype=object
    )
    frame = frame.astype("category")
    assert transactions(read(frame, **COLUMNS)) == [{2**53, 2**53 + 1}, set()]
    with pytest.raises(InputError, match="in row 2, column 'id' is empty"):
        mine(read(frame.assign(id=pandas.Categorical(["A", " ", "B"])), **COLUMNS))


@pytest.mark.parametrize("make", [pandas.DataFrame, polars.DataFrame, arrow.table])
def test_lists_of_floats(make):
    assert transactions(make({"of": [[1.0, NAN], [None, 2.0], []]})) == [{1}, {2}, set()]
    assert transactions(make({"of": [[1.0, NAN], [2.5]]})) == sets("1", "2.5")
    assert transactions(make({"of": [["a", None, ""], None]})) == sets("a", "")


def test_nested_objects_are_no_items():
    for cells in [[{"sku": 1}], []], [{"sku": 1}, None], [[["a"]], ["b"]]:
        with pytest.raises(InputError, match="not items or lists of items"):
            mine(read(pandas.DataFrame({"of": cells}), item="of"))


def test_twin_names_beside_a_list(tmp_path):
    table = arrow.table({"T": [1, 1], "of": [["a"], ["b"]], "t": [1, 2]})
    parquet.write_table(table, path := tmp_path / "twins.parquet")
    for source in table, path, polars.from_arrow(table):
        assert transactions(read(source, transaction="t", item="of")) == sets("a", "b")


def test_files_whose_ids_differ_in_type(tmp_path):
    paths = [tmp_path / f"{index}.parquet" for index in range(3)]
    for path, id, item in zip(paths, ([1.0], ["1"], [1]), "abc", strict=True):
        parquet.write_table(arrow.table({"id": id, "item": [item]}), path)
    assert transactions(read(paths, **COLUMNS)) == sets("a b c")


ROWS = {"id": [1, 2, 1], "item": ["a", "b", "c"]}


def test_unused_columns_of_any_type():
    odd = pandas.DataFrame(ROWS).assign(
        z=[1j, 2j, 3j], span=pandas.interval_range(0, 3), any=[{}, object(), {1: 2}]
    )
    wide = arrow.array([Decimal(1)] * 3, arrow.decimal256(50))
    objects = polars.Series([object()] * 3, dtype=polars.Object)
    for table in odd, arrow.table(ROWS | {"w": wide}), polars.DataFrame(ROWS | {"o": objects}):
        assert transactions(read(table, **COLUMNS)) == sets("a c", "b")


def test_relations_lazy_frames_and_batches():
    table = arrow.table(ROWS)
    for source in (
        duckdb.sql("FROM (VALUES (1, 'a'), (2, 'b'), (1, 'c')) rows(id, item)"),
        polars.LazyFrame(ROWS),
        (batch for batch in table.to_batches(1)),
        polars.DataFrame(ROWS).iter_slices(2),
        pytest.importorskip("pyarrow.dataset").dataset(table),
    ):
        assert transactions(read(source, **COLUMNS)) == sets("a c", "b")
    assert transactions(iter(arrow.table({"of": [[1], [2]]}).to_batches(1))) == [{1}, {2}]


@pytest.mark.skipif(not hasattr(polars.LazyFrame, "collect_batches"), reason="Polars is too old")
def test_a_lazy_frame_is_never_whole(monkeypatch):
    monkeypatch.delattr(polars.LazyFrame, "collect")
    monkeypatch.setattr(
        polars.LazyFrame, "collect_batches", lambda *_, **__: [polars.DataFrame(ROWS)] * 2
    )
    assert mine(read(polars.LazyFrame(ROWS), item="item", format="basket")).transactions == 6


def test_polars_and_duckdb_need_no_pyarrow():
    code = (
        "import sys; sys.modules['pyarrow'] = None; import duckdb, htkrimp, polars\n"
        "for table in polars.DataFrame({'of': [[7]]}), duckdb.sql('SELECT [7] AS items'):\n"
        "    assert htkrimp.mine(table)[0].items == (7,)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("make", [pandas.DataFrame, polars.DataFrame, arrow.table])
def test_counts_and_attributes(make):
    counts = make({"id": ["x", "y"], "tea": [2, 0], "jam": [0.5, NAN]})
    assert transactions(read(counts, format="onehot", transaction="id")) == sets("tea jam", "")
    table = make({"host": [1.0, NAN], "rack": [1, 2], "kind": [" b", ""]})
    assert transactions(read(table, format="attributes")) == sets("host=1 rack=1 kind=b", "rack=2")


@pytest.mark.parametrize("make", [pandas.DataFrame, polars.DataFrame, arrow.table])
@pytest.mark.parametrize("seed", range(6))
def test_the_short_cut_for_clean_frames_changes_nothing(make, seed, monkeypatch):
    chance = random.Random(seed)
    ids = [chance.randrange(600) for _ in range(1500)]
    ids = sorted(ids) if seed % 2 else ids
    start = datetime(2024, 3, 1, 22, tzinfo=ZoneInfo("Asia/Tokyo") if seed > 3 else None)
    ticks = [id // 3 + chance.randrange(2) for id in ids]
    frame = make(
        {
            "id": list(map(str, ids)) if seed % 3 else ids,
            "item": chance.choices([3, 1, -2] if seed == 2 else ["a b", "7", "é", None], k=1500),
            "at": ticks if seed == 1 else [start + timedelta(minutes=tick) for tick in ticks],
        }
    )

    def answers(**options):
        source = read(frame, **COLUMNS, time="at" if seed else None, **options)
        days = mine(source, every="1d").transactions if seed > 1 else None
        return transactions(source), list(mine(source)), days

    expected = answers(where="true")
    monkeypatch.setitem(sys.modules, "duckdb", None)
    assert answers() == expected


def test_lists_in_a_pandas_column(monkeypatch):
    frame = pandas.DataFrame({"at": [2, 1, 2], "of": [["a", "b"], ["c"], []]})
    assert transactions(frame.assign(of=[[" a"], ["a", ""], []])) == sets("a", "a", "")
    monkeypatch.setitem(sys.modules, "duckdb", None)
    assert transactions(frame) == sets("a b", "c", "")
    assert transactions(read(frame, time="at")) == sets("c", "a b", "")


def test_the_margins_of_a_crosstab_are_no_basket():
    pandas = pytest.importorskip("pandas")
    orders, items = [1, 1, 2, 3, 3, 4], ["tea", "jam", "tea", "tea", "jam", "milk"]
    table = pandas.crosstab(pandas.Series(orders), pandas.Series(items), margins=True)
    result = mine(read(table, format="onehot", skip_columns="All"))
    assert (result.transactions, result[0]) == (4, (("tea",), 3, 1))
    assert "1 row of totals skipped" in result.reading
