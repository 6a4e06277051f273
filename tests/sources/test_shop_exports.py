"""Tables as shops and spreadsheets export them, which read alike from text, Parquet and frames."""

import io
import random
from datetime import datetime

import pytest
from reading import sets, transactions

from htkrimp import InputError, mine, read

pytest.importorskip("duckdb")
pandas, polars = pytest.importorskip("pandas"), pytest.importorskip("polars")
arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
COLUMNS = {"transaction": "id", "item": "item"}


@pytest.fixture(params=["csv", "parquet", "pandas", "polars", "arrow"])
def table(request, tmp_path):
    """Reads rows of an id, an item and perhaps a third cell, called `more`."""

    def make(rows, **options):
        cells = map(list, zip(*rows, strict=True))
        columns = dict(zip(("id", "item", "more"), cells, strict=False))
        if request.param == "csv":
            made = io.StringIO(pandas.DataFrame(columns, dtype=object).to_csv(index=False))
        elif request.param == "parquet":
            parquet.write_table(arrow.table(columns), made := tmp_path / "table.parquet")
        else:
            makers = {"pandas": pandas.DataFrame, "polars": polars.DataFrame, "arrow": arrow.table}
            made = makers[request.param](columns)
        return read(made, **COLUMNS, **options)

    return make


def orders(cells, ids=None):
    """An order of three rows for each cell, which is on the first."""
    return [
        (ids[at] if ids else at, f"{item}{at}", cell if item == "a" else None)
        for at, cell in enumerate(cells)
        for item in "abc"
    ]


def whole(*numbers):
    return [{f"{item}{number}" for item in "abc"} for number in numbers]


def test_a_status_on_first_rows_is_the_order_s(table):
    rows = orders(["paid", "void", "paid"])
    source = table(rows, where="more = 'paid'")
    assert transactions(source) == whole(0, 2)
    assert "more taken from each transaction's first row" in source.summary()
    by_item = sorted(rows, key=lambda row: row[1])
    assert transactions(table(by_item, where="more = 'paid'")) == whole(0, 2)
    assert transactions(table(rows + rows, where="more = 'paid'")) == whole(0, 2)


@pytest.mark.parametrize("word", ["None", "N/A"])
def test_a_word_for_no_value_on_a_first_row_is_the_order_s_too(table, word):
    rows = orders(["paid", word, "void", "paid"] * 3)
    kept = [number for number in range(12) if number % 4 != 2]
    assert transactions(table(rows, where="more <> 'void'")) == whole(*kept)


@pytest.mark.parametrize("word", ["NA", "nan", "None", r"\N", "<NA>"])
@pytest.mark.parametrize("number", ["7", "1,234.5", "1234567890123456789"])
def test_a_word_for_no_value_is_null_among_numbers(word, number):
    rows = f"id;item;more\n1;a;{number}\n2;b;{word}\n3;c;0\n"
    for where, item in ("more > 0", "a"), ("more IS NULL", "b"):
        assert transactions(read(io.StringIO(rows), **COLUMNS, where=where)) == [{item}]


def test_a_status_that_is_written_once_in_other_ways(table):
    rows, paid = orders(["paid", "void"] * 3), whole(0, 2, 4)
    assert transactions(table(rows[::-1], where="more = 'paid'")) == paid[::-1]
    as_in_r = [(id, item, cell or "NA") for id, item, cell in rows]
    assert transactions(table(as_in_r, where="more = 'paid'")) == paid
    on_all = [(9, f"{item}9", "paid") for item in "abc"]
    assert transactions(table(rows + on_all, where="more = 'paid'")) == paid + whole(9)


def test_conditions_may_end_in_comments(table):
    assert transactions(table(PRICES, where=["more > 50 -- dear", "item <> 'b'"])) == sets("c")


def test_a_code_that_only_some_orders_have(table):
    rows = orders(["SALE", None] * 5)
    assert transactions(table(rows, where="more IS NULL")) == whole(1, 3, 5, 7, 9)


def test_a_time_on_first_rows_is_the_order_s(table):
    days = [datetime(2024, 3, day) for day in (3, 1, 2)]
    assert transactions(table(orders(days), time="more")) == whole(1, 2, 0)
    again = table(orders(days, ids=[1, 2, 1]), time="more", daily_ids=True)
    assert transactions(again) == whole(1, 2, 0)


def test_a_group_on_first_rows_is_the_order_s(table):
    found = mine(table(orders(["north", "south"]), by="more"), min_length=3)
    assert [row.items for row in found] == [("a0", "b0", "c0"), ("a1", "b1", "c1")]
    assert found.column("group") == ["north", "south"]


def test_filled_ids_follow_the_same_rule(table):
    rows = orders(["paid", "void", "paid"])
    bare = [(id if cell else None, item, cell) for id, item, cell in rows]
    for each in rows, bare:
        source = table(each, where="more = 'paid'", fill_ids=True)
        assert transactions(source) == whole(0, 2)
        assert "more taken from" in source.summary()


def test_a_row_s_own_cells_stay_its_own(table):
    notes = orders(["gift", None, None, "gift", None, None])
    assert transactions(table(notes, where="more = 'gift'")) == sets("a0", "a3")
    kinds = {"a": "goods", "b": "goods", "postage": None}
    rows = [(id, item, kind) for id in range(9) for item, kind in kinds.items()]
    assert transactions(table(rows, where="more = 'goods'")) == sets("a b") * 9
    chance = random.Random(1)
    rows = [(chance.randrange(200), *chance.choice([("a", "x"), ("b", None)])) for _ in range(900)]
    assert set().union(*transactions(table(rows, where="more = 'x'"))) == {"a"}


PRICES = [(1, "a", "25.00"), (2, "b", "120.50"), (3, "c", "100.00")]


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("more > '100'", ["b"]),
        ("'100' < more", ["b"]),
        ("more BETWEEN '9' AND '100'", ["a", "c"]),
        ("more = '100'", ["c"]),
        ("more IN ('25', '120.5')", ["a", "b"]),
        ("more NOT IN ('25.00', 'free')", ["b", "c"]),
        ("more <> ''", ["a", "b", "c"]),
    ],
)
def test_numbers_in_quotes_are_numbers(table, where, expected):
    assert transactions(table(PRICES, where=where)) == sets(*expected)


@pytest.mark.parametrize("where", ["more > 5", "more > '5'", "'5' < more", "more>id", "id<more"])
def test_amounts_with_a_currency_are_refused(table, where):
    rows = [(id, item, f"${price}") for id, item, price in PRICES]
    with pytest.raises(InputError, match=r"'\$25.00' in column 'more' is not a number") as raised:
        mine(table(rows, where=where))
    assert "CAST" not in str(raised.value)
    assert transactions(table(rows, where="more[2:]::DOUBLE > 100")) == sets("b")


def test_a_column_is_not_both_text_and_numbers(table):
    with pytest.raises(ValueError, match="where must be"):
        mine(table(PRICES, where="more LIKE '%0' AND more > '100'"))


def test_codes_keep_their_spelling(table):
    rows = [(1, "a", "01"), (2, "b", "1")]
    assert transactions(table(rows, where="more = '1'")) == sets("b")
    assert transactions(table(rows, where="'1' = more AND item NOT IN ('a, 5 oz')")) == sets("b")
    assert transactions(table([*rows, (3, "c", "C1")], where="more = '01'")) == sets("a")


@pytest.mark.parametrize("id", ["1.00E+12", "4,5e+11", "NULL", "NA", "#N/A", "nan", r"\N"])
def test_cells_that_are_no_ids_merge_nothing(table, id):
    rows = [("1", "a"), (id, "b"), (id, "c"), ("2", "d")]
    with pytest.raises(InputError, match=r"in column 'id' .*(rounded|missing id)") as raised:
        mine(table(rows))
    assert repr(id) in str(raised.value)
    source = table(rows, skip_bad_rows=True)
    assert transactions(source) == sets("a", "d")
    assert "2 bad rows" in source.summary()


def test_ids_that_only_look_flawed(table):
    assert transactions(table([("NA", "a"), ("ZA", "b"), ("NA", "c")])) == sets("a c", "b")
    assert transactions(table([("1e+05", "a"), ("12E34", "b")])) == sets("a", "b")


def test_ids_that_a_float_has_rounded():
    frame = pandas.DataFrame({"id": [10.0**17 + 1, 10.0**17 + 2], "item": ["a", "b"]})
    with pytest.raises(InputError, match="rounded"):
        mine(read(frame, **COLUMNS))


def test_ids_that_come_on_several_days_are_refused(table):
    rows = [(1, "a", datetime(2024, 3, 1)), (1, "b", datetime(2024, 3, 2))]
    with pytest.raises(InputError, match="comes on several days"):
        mine(table(rows, time="more"))


def test_binary_strings_are_text(tmp_path):
    word = "café".encode()
    columns = {"id": [b"\xff", b"\xfe", b"\xff"], "item": [word, b"b", b"c"], "of": [[word]] * 3}
    parquet.write_table(arrow.table(columns), path := tmp_path / "old.parquet")
    for each in path, arrow.table(columns), polars.DataFrame(columns), pandas.DataFrame(columns):
        assert transactions(read(each, **COLUMNS)) == sets("café c", "b")
        assert transactions(read(each, **COLUMNS, where="item = 'café'")) == sets("café")
        assert transactions(read(each, transaction="id", item="of")) == sets("café", "café")


def test_a_dictionary_with_a_repeated_value():
    ids = arrow.DictionaryArray.from_arrays([0, 1, 2], ["x", "y", "x"])
    source = read(arrow.table({"id": ids, "item": ["a", "b", "c"]}), **COLUMNS)
    assert transactions(source) == sets("a c", "b")
