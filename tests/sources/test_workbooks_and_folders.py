"""Workbooks, and folders with their partition columns."""

import io
import sys
import zipfile
from datetime import date, datetime, time, timedelta

import pytest
from reading import sets, transactions

from htkrimp import InputError, mine, read

duckdb = pytest.importorskip("duckdb")
COLUMNS = {"transaction": "id", "item": "item"}


def workbook(**sheets):
    pytest.importorskip("python_calamine")
    book = pytest.importorskip("openpyxl").Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return io.BytesIO(file.getvalue())


def test_cells_are_read_as_they_are_shown():
    rows = [
        [],
        [None, "Sales in March"],
        [None, "id", "item", "at"],
        [None, 1, 7, datetime(2024, 3, 2, 9, 30)],
        [None, 1.0, "007", datetime(2024, 3, 2, 9, 30)],
        [None, 2, 'a, "b"\nc', date(2024, 3, 1)],
        [None, 2, 0.1 + 0.2, datetime(2024, 3, 1)],
    ]
    source = read(workbook(sales=rows), transaction="id", item=3, time="at")
    assert transactions(source) == [{'a, "b" c', "0.3"}, {"7", "007"}]
    with pytest.raises(InputError, match="sheet 'sales', line 8: column 'id' is empty"):
        mine(read(workbook(sales=[*rows, [None, None, "d"]]), **COLUMNS))
    rows = [["item", "day", "hour"], *(["a", date(2024, 3, 1), time(hour)] for hour in (9, 11))]
    source = read(workbook(log=rows), item="item", time=["day", "hour"])
    assert mine(source)[0].regularity == timedelta(hours=2)


def test_a_sheet_may_hold_baskets_or_flags():
    assert transactions(workbook(one=[["oat milk", "jam"], ["jam"]])) == [
        {"oat milk", "jam"},
        {"jam"},
    ]
    assert transactions(workbook(one=[["a", "b"], [True, False], [True, True]])) == sets("a", "a b")


def test_an_error_cell_is_not_taken_for_an_empty_one():
    book = workbook(one=[["id", "item", "n"], [1, "a", 1], [1, "b", 2], [2, "b", "#DIV/0!"]])
    with pytest.raises(InputError, match="line 4: '#DIV/0!' in column 'n'"):
        mine(read(book, **COLUMNS, where="n > 0"))


def test_an_error_cell_is_empty_and_counted():
    rows = [["id", "item", "n"], [1, "a", 1], [1, "#N/A", 1], [2, "#REF!", "#N/A"], [2, "b", 1]]
    source = read(workbook(one=rows), **COLUMNS)
    assert transactions(source) == sets("a", "b")
    assert "3 error cells read as empty" in source.summary()
    assert transactions(read(workbook(one=rows), **COLUMNS, where="item <> 'a'")) == sets("b")
    with pytest.raises(InputError, match="line 6: column 'id' is empty"):
        mine(read(workbook(one=[*rows, ["#N/A", "c", 1]]), **COLUMNS))


def rewritten(book, old, new):
    with zipfile.ZipFile(book) as before, zipfile.ZipFile(file := io.BytesIO(), "w") as after:
        for entry in before.infolist():
            after.writestr(entry, before.read(entry).replace(old, new))
    return io.BytesIO(file.getvalue())


def test_a_formula_with_no_saved_value_is_an_error_where_it_is_read():
    rows = [["=TODAY()"], ["id", "item", "sum"], [1, "a", "=A3"], [2, "b", "=A4"]]
    assert transactions(read(workbook(one=rows, other=[["=A2"]]), **COLUMNS)) == sets("a", "b")
    rows.append([3, "=B4", 1])
    book = rewritten(workbook(one=rows), b"<v />", b"<v></v>").getvalue()
    for saved in (b"<v></v>", b"<v/>", b"", b"<v>0</v>"):
        with pytest.raises(InputError, match="line 5: column 2 holds a formula with no saved"):
            mine(read(rewritten(io.BytesIO(book), b"<v></v>", saved), **COLUMNS))
    calculated = rewritten(io.BytesIO(book), b"<v></v>", b"<v>7</v>")
    assert transactions(read(calculated, **COLUMNS)) == sets("a", "b", "7")
    with pytest.raises(InputError, match="line 1: column 1 holds a formula"):
        mine(workbook(one=[["=B9"]]))


def open_document(*rows):
    pytest.importorskip("python_calamine")
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        body = "".join(
            f'<table:table-row table:number-rows-repeated="{count}">{cells}</table:table-row>'
            for count, cells in rows
        )
        archive.writestr("content.xml", f'<table:table table:name="one">{body}</table:table>')
    return io.BytesIO(file.getvalue())


def test_an_open_document_sheet_is_held_to_the_same_rules():
    jam = '<table:table-cell office:value-type="string"><text:p>jam</text:p></table:table-cell>'
    gap = '<table:table-cell table:number-columns-repeated="700"/>'
    assert transactions(open_document((2, jam + gap), (10**6, gap))) == sets("jam", "jam")
    with pytest.raises(InputError, match="reaches row 20,002 and column 701"):
        mine(open_document((1, jam), (20_000, gap), (1, gap + jam)))
    with pytest.raises(InputError, match="line 1: column 2 holds a formula"):
        mine(open_document((1, jam + '<table:table-cell table:formula="of:=A1"/>')))


def test_a_sheet_s_row_of_totals_is_no_basket():
    rows = [["id", "a", "b"], [7, 2, 0], [8, 1, 1], [9, 0, 3], ["Total", 3, 4]]
    source = read(workbook(one=rows), format="onehot", transaction="id")
    assert transactions(source) == sets("a", "a b", "b")


def test_a_cell_with_an_item_on_each_line():
    book = workbook(one=[["id", "item"], [1, "oat milk\njam"], [2, "jam"]])
    source = read(book, **COLUMNS, item_separator="newline")
    assert transactions(source) == [{"oat milk", "jam"}, {"jam"}]


def test_a_zipped_workbook():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("sales.xlsx", workbook(one=[["a", "b"], ["b"]]).getvalue())
    assert transactions(io.BytesIO(file.getvalue())) == sets("a b", "b")


def test_several_sheets_need_a_choice():
    def source(sheet):
        header = ["id", "item"]
        return read(
            workbook(may=[header, [1, "a"]], june=[header, [2, "b"]]), **COLUMNS, sheet=sheet
        )

    with pytest.raises(InputError, match="sheet='may'"):
        mine(source(None))
    assert transactions(source("June")) == transactions(source(3)) == sets("b")
    assert transactions(source(["may", "june"])) == sets("a", "b")
    with pytest.raises(InputError, match="no sheet 'july'"):
        mine(source("july"))
    book = workbook(notes=[["Read me"]], sales=[["ID", "Item"], [1, "a"]])
    assert transactions(read(book, **COLUMNS)) == sets("a")


def test_workbooks_that_cannot_be_read(monkeypatch):
    whole = workbook(one=[["a"]]).getvalue()
    with pytest.raises(InputError, match="the workbook cannot be read"):
        mine(io.BytesIO(whole[:-200]))
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    with pytest.raises(ImportError, match="pip install python-calamine"):
        mine(io.BytesIO(whole))


def test_a_folder_is_its_files_in_order(tmp_path):
    with pytest.raises(InputError, match="no files"):
        mine(tmp_path)
    (tmp_path / "week 1").mkdir()
    for name in "week 1/day10.txt", "week 1/day9.txt", "_SUCCESS", ".hidden":
        (tmp_path / name).write_text(name[7:-4] + "\n")
    assert transactions(tmp_path) == sets("day9", "day10")
    (tmp_path / "README.md").write_text("These are our sales\n")
    with pytest.raises(InputError, match=r"several kinds, such as README\.md"):
        mine(tmp_path)


def test_a_file_that_may_hold_data_is_not_passed_over(tmp_path):
    for name in "april.csv", "_march.csv":
        (tmp_path / name).write_text("a,b\n")
    with pytest.raises(InputError, match=r"_march\.csv: .*may hold data"):
        mine(tmp_path)


@pytest.mark.parametrize("quotes", [None, False])
def test_an_inch_mark_in_a_partitioned_folder(tmp_path, quotes):
    (tmp_path / "shop=north").mkdir()
    (tmp_path / "shop=north" / "a.csv").write_text('id,item\n1,nail 3"\n,\n2,jam\n')
    source = read(tmp_path, **COLUMNS, where="shop = 'north'", quotes=quotes)
    assert transactions(source) == [{'nail 3"'}, {"jam"}]


@pytest.mark.parametrize("format", ["parquet", "csv", "jsonl"])
def test_partition_columns(format, tmp_path):
    for folder, item in {
        "land=U%2FK/day=2024-03-02": "a",
        "land=U%2FK/day=2024-03-01": 'b,"\nc',
        "land=__HIVE_DEFAULT_PARTITION__/day=2024-03-03": "d",
    }.items():
        (tmp_path / folder).mkdir(parents=True)
        path = tmp_path / folder / f"part-0.{format}"
        duckdb.execute(f"COPY (SELECT 1 AS id, '{item}' AS item) TO '{path}'")
    source = read(
        tmp_path,
        transaction=["id", "day"],
        item="item",
        time="day",
        where="land = 'U/K'",
        item_separator="none",
    )
    assert transactions(source) == [{'b," c'}, {"a"}]
    assert transactions(read(tmp_path, transaction="id", item="land")) == sets("U/K")


def test_a_json_value_does_not_pass_for_a_partition_column(tmp_path):
    (path := tmp_path / "day=1" / "x.jsonl").parent.mkdir()
    path.write_text('{"tags":["a","day","b"]}\n{"tags":["a"]}\n')
    assert transactions(read(path, item="tags", time="day")) == [{"a", "day", "b"}, {"a"}]
