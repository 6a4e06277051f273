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
