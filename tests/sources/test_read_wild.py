"""Real files, byte for byte: the expected answers, and refusals whose advice works."""

import csv
import json
import shlex
from collections import Counter, defaultdict
from functools import partial

import pytest
from advice import advised
from reading import transactions

from htkrimp import InputError, read
from htkrimp.cli import main
from htkrimp.sources.detect.plain import plain_delimiter

CASES = 12


@pytest.fixture
def wild(shared, monkeypatch):
    monkeypatch.chdir(shared / "data" / "wild")
    return shared / "data" / "wild"


def run(capsys, *arguments):
    status = main(["mine", *map(str, arguments), "--output-format", "jsonl"])
    out, err = capsys.readouterr()
    return status, [json.loads(line) for line in out.splitlines()], err


@pytest.mark.parametrize("index", range(CASES))
def test_expected_answers(shared, wild, capsys, index):
    cases = json.loads((shared / "expected/wild/cases.json").read_text())
    assert len(cases) == CASES
    case = cases[index]
    if "--item" in case["arguments"]:
        pytest.importorskip("duckdb")
    files, *flags = shlex.split(case["arguments"])
    status, found, err = run(capsys, *sorted(wild.glob(files)), *flags, "-k", 100)
    assert status == 0, err
    lines = (shared / "expected/wild" / case["expected"]).read_text("utf-8").splitlines()
    expected = [(int(s), int(r), items) for s, r, *items in (line.split("\t") for line in lines)]
    assert [(row["support"], row["regularity"], row["items"]) for row in found] == expected
    assert f"{case['transactions']:,} transactions" in err


def commonest(rows):
    return Counter(item for row in rows for item in row).most_common(1)[0]


@pytest.mark.parametrize(
    ("name", "answers", "top", "count"),
    [
        ("groceries_padded_with_count.csv", [{"skip_columns": 1}], ("whole milk", 2513), 9835),
        ("groceries_itemslist_quoted.csv", [{"item_separator": ","}], ("whole milk", 2363), 14963),
        (
            "basket_analysis_onehot.csv",
            [{"format": "onehot", "skip_columns": 1}],
            ("chocolate", 421),
            999,
        ),
        ("BreadBasket_DMS.csv", [{"transaction": 3, "item": 4}], ("Coffee", 4528), 9531),
    ],
)
@pytest.mark.parametrize("header", [True, False])
def test_the_advice_works(wild, tmp_path, name, answers, top, count, header):
    pytest.importorskip("duckdb")
    lines = (wild / name).read_bytes().splitlines(keepends=True)
    (tmp_path / name).write_bytes(b"".join(lines if header or "onehot" in name else lines[1:]))
    if header and "itemslist" in name:
        answers = [{"header": True}, *answers]
    rows = advised(partial(read, tmp_path / name), *answers)
    assert (commonest(rows), len(rows)) == (top, count)


def test_a_table_that_ends_mid_row(wild):
    pytest.importorskip("duckdb")
    name, columns = "OnlineRetail_latin1.csv", {"transaction": "InvoiceNo", "item": "Description"}
    found = advised(partial(read, name), columns, {"encoding": "cp1252"}, {"skip_bad_rows": True})
    with open(name, encoding="cp1252", newline="") as file:
        rows = list(csv.reader(file))
    with pytest.raises(InputError, match=f"line {len(rows)}: the row is cut short"):
        transactions(read(name, **columns, encoding="cp1252"))
    invoices, (top, support) = defaultdict(set), commonest(found)
    for row in rows[1:-1]:
        invoices[row[2].strip()].add(row[0])
    assert support == len(invoices[top]) == max(map(len, invoices.values()))


def test_a_time_that_steps_back(wild):
    with pytest.raises(InputError, match=r"counts upward.*format='pami'"):
        transactions("pami_pollution_space.txt")
    with pytest.raises(
        InputError, match="line 704: times must not decrease, but 0 comes after 718"
    ):
        transactions(read("pami_pollution_space.txt", format="pami"))


def test_the_items_of_a_utility_file(wild):
    lines = (wild / "spmf_foodmart_utility.txt").read_text().splitlines()
    expected = [set(line.partition(":")[0].split()) for line in lines]
    assert transactions("spmf_foodmart_utility.txt") == expected


def test_benchmark_sets_are_never_in_doubt(shared):
    for path in (shared / "data" / "fimi").iterdir():
        with open(path, "rb") as file:
            assert plain_delimiter(file.read(4096), trusted=False) == " ", path
