"""Every output serves any kind of row, by the kinds of its columns."""

import copy
import csv
import io
import json
from array import array
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import pytest
from command_line import SHOP, records, run

import htkrimp
from htkrimp.model.clock import Clock
from htkrimp.output.columns import Figures, Groups, Itemsets, Nested, Table

DAY = 86_400 * 10**6
DAYS = [datetime(1970, 1, day) for day in range(1, 5)]


class Run(NamedTuple):
    start: datetime
    count: int


class Row(NamedTuple):
    left: tuple
    right: tuple
    gap: timedelta
    runs: tuple


@pytest.fixture
def result():
    def numbers(*values):
        return array("q", values)

    clock, labels = Clock("naive"), ["tea", "jam;=1", "bun"]
    runs = {
        "start": Figures("time", numbers(0, 2 * DAY), clock),
        "count": Figures("count", numbers(5, 6)),
    }
    columns = {
        "left": Itemsets(numbers(0, 2, 3), array("I", [0, 2, 2]), labels),
        "right": Itemsets(numbers(0, 1, 2), array("I", [1, 0]), labels),
        "gap": Figures("gap", numbers(DAY, 500_000), clock),
        "runs": Nested(numbers(0, 2, 2), Table(Run, 2, runs), "{count} from {start}"),
        "share": Figures("share", array("d", [0.5, 1])),
        "open": Figures("flag", numbers(1, 0)),
        "group": Groups(array("I", [1, 0]), [4, 12]),
    }
    table = Table(Row, 2, columns, {"odds": lambda: Figures("ratio", array("d", [2, 1e999]))})
    return htkrimp.Result(table, transactions=9, max_gap=None, stats=None)


def lines(result, output_format):
    result.write(file := io.StringIO(), output_format, columns=["odds"])
    return file.getvalue().splitlines()


def test_rows_and_columns(result):
    runs = (Run(DAYS[0], 5), Run(DAYS[2], 6))
    rows = [
        (("tea", "bun"), ("jam;=1",), timedelta(1), runs),
        (("bun",), ("tea",), timedelta(seconds=0.5), ()),
    ]
    for each in (result, copy.deepcopy(result)):
        assert list(each) == rows and each[1] == rows[1] and each[0].runs[1].count == 6
    assert [result.column(name) for name in ("open", "group")] == [[True, False], [12, 4]]
    with pytest.raises(ValueError, match=r"column must be one of left, .*odds, not 'lift'"):
        result.column("lift")


def test_text(result):
    assert lines(result, "table") == [
        "group             gap   share  open   odds  left → right       runs",
        "12                 1d   50.0%   yes  2.000  tea, bun → jam;=1  "
        "5 from 1970-01-01 00:00:00; 6 from 1970-01-03 00:00:00",
        "4      0:00:00.500000  100.0%    no    inf  bun → tea          ",
    ]
    first, second = map(json.loads, lines(result, "jsonl"))
    runs = [{"start": DAYS[0].isoformat(), "count": 5}, {"start": DAYS[2].isoformat(), "count": 6}]
    assert list(first.values()) == [["tea", "bun"], ["jam;=1"], 86_400, runs, 0.5, True, 12, 2]
    assert (second["gap"], second["runs"], second["odds"]) == (0.5, [], "inf")
    row, _ = csv.DictReader(lines(result, "csv"))
    assert json.loads(row.pop("runs")) == runs
    assert list(row.values()) == ["tea, bun", "jam;'=1", "86400", "0.5", "true", "12", "2.0"]
    assert lines(result, "spmf")[1].startswith("bun ==> tea #GAP: 0.5 #SHARE: 1.0")
    assert "<td>50.0%</td>" in result._repr_html_()


def test_frames_and_parquet(result, tmp_path):
    parquet = pytest.importorskip("pyarrow.parquet")
    pytest.importorskip("pandas")
    expected = {name: result.column(name) for name in result.columns}
    assert result.to_pandas(columns=["odds"]).to_dict("list") == expected
    expected["runs"] = [[run._asdict() for run in runs] for runs in expected["runs"]]
    expected |= {name: list(map(list, expected[name])) for name in ("left", "right")}
    table = result.to_arrow(columns=["odds"])
    table.validate(full=True)
    assert table.to_pydict() == expected
    result.write(tmp_path / "a.parquet", columns=["odds"])
    stored = parquet.read_table(tmp_path / "a.parquet").to_pydict()
    assert stored == expected | {"gap": [86_400, 0.5]}


@pytest.mark.parametrize(
    ("rows", "items"),
    [([], []), ([[3]], [[3]]), ([[3, "é"]], [["3"], ["é"]]), ([["\ud800"]], [["\\ud800"]])],
)
def test_arrow_takes_any_labels(rows, items):
    pytest.importorskip("pyarrow")
    assert htkrimp.mine(rows, max_length=1).to_arrow()["items"].to_pylist() == items


@pytest.mark.parametrize(
    "times", [(1, 4), (0.5, 4), DAYS[::3], [day.replace(tzinfo=UTC) for day in DAYS[::3]]]
)
def test_arrow_gaps_are_the_rows(times):
    pytest.importorskip("pyarrow")
    found = htkrimp.mine([(time, ["a"]) for time in times], timed=True)
    assert found.to_arrow()["regularity"].to_pylist() == [found[0].regularity]


def test_lift_is_a_column_of_any_itemsets():
    with htkrimp.Miner(window=25) as miner:
        miner.update(SHOP)
        found = miner.top(30, min_length=2)
        assert found.column("lift") == pytest.approx([miner.explain(row).lift for row in found])
    shown = records("mine", SHOP, "-k 30 --window 25 --min-length 2 --column lift")
    assert [row["lift"] for row in shown] == found.column("lift")
    assert run("mine", SHOP, "--column lyft")[:2] == (2, "")


def test_the_command_writes_parquet(tmp_path):
    parquet = pytest.importorskip("pyarrow.parquet")
    assert run("mine", SHOP, "-o", tmp_path / "top.parquet").status == 0
    assert parquet.read_table(tmp_path / "top.parquet").to_pylist() == records("mine", SHOP)
    assert "write it to a file" in run("mine", SHOP, "--output-format parquet").err
