"""Items are mined by id, and shown by name."""

import copy
import io
import json
import pickle
from pathlib import Path

import pytest
from command_line import records, run

import htkrimp
from htkrimp.plot import Timeline

ROWS = [[1, 2], [1, 2], [1, 3], [1, 4]]
NAMES = {1: "tea, green", 2: "jam", 3: "jam"}
SALES = "Receipt,Code,Title\n1,A1,Tea\n1,B2,Jam\n2,A1,Tea\n"
COLUMNS = "--transaction Receipt --item Code --name Title"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def lines(result, output_format):
    result.write(file := io.StringIO(), output_format)
    return file.getvalue().splitlines()


def test_people_get_names_and_programs_get_both():
    result = pickle.loads(pickle.dumps(htkrimp.mine(ROWS, 5, names=NAMES)))
    assert result == htkrimp.mine(ROWS, 5) and result.names == NAMES
    shown = ['"tea, green"', "jam (2)", '"tea, green", jam (2)', "jam (3)", "4"]
    assert [line[21:] for line in lines(result, "table")[1:]] == shown
    assert "jam (3)" in repr(result) and "jam (3)" in result._repr_html_()
    assert lines(result, "spmf")[1] == "jam_(2) #SUP: 2 #MAXPER: 2"
    assert lines(result, "csv")[:3:2] == ["items,names,support,regularity", '"2","jam",2,2']
    row = json.loads(lines(result, "jsonl")[2])
    assert (row["items"], row["names"]) == ([1, 2], ["tea, green", "jam"])
    assert result.column("names")[-1] == ("4",)


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("a.csv", '\ufeffProduct id,Name,Aisle\r\n1,"tea, green",x\r\n\r\n2,jam,y\r\n3,,z\r\n'),
        ("a.csv", "1;tea, green\n2; jam\n"),
        ("a.tsv", "1\ttea, green\n2\tjam\n"),
        ("a.txt", "1 tea, green\n2   jam\n"),
        ("a.json", '{"1": "tea, green", "2": "jam", "3": null}'),
    ],
)
def test_a_look_up_file(file, text):
    Path(file).write_text(text, encoding="utf-8", newline="")
    assert htkrimp.mine(ROWS, names=file).names == {1: "tea, green", 2: "jam"}


def test_a_look_up_table():
    pandas, polars = pytest.importorskip("pandas"), pytest.importorskip("polars")
    pytest.importorskip("pyarrow")
    columns = {"id": [1, 2, 3], "name": ["tea", "jam", None]}
    frame = pandas.DataFrame(columns)
    frame.to_parquet("names.parquet")
    for names in (frame, frame.set_index("id")["name"], polars.DataFrame(columns), "names.parquet"):
        assert htkrimp.mine(ROWS, names=names).names == {1: "tea", 2: "jam"}


@pytest.mark.parametrize(
    ("content", "cause"), [(b"1\n2\n", "two columns"), (b"1,caf\xe9\n", "UTF-8"), (b'1,"a', "CSV")]
)
def test_a_bad_look_up_file_is_named(content, cause):
    Path("bad.csv").write_bytes(content)
    with pytest.raises(htkrimp.InputError, match=f"bad.csv: .*{cause}"):
        htkrimp.mine(ROWS, names="bad.csv")


def test_a_query_may_give_a_name():
    with htkrimp.Miner() as miner:
        miner.update(ROWS)
        assert miner.top(max_length=1, exclude=["jam"], names=NAMES).column("items") == [(1,), (4,)]
        told = miner.explain(["tea, green", 4], names=NAMES)
        assert (told.items, told.names, told.support) == ((1, 4), ("tea, green", None), 1)
        assert miner.top(exclude=["Jam"], names=NAMES).unmatched == {"Jam": ("jam",)}
        with pytest.raises(ValueError, match="names several items: give one of 2, 3"):
            miner.top(include=["jam"], names=NAMES)


def test_the_plot_shows_names():
    pytest.importorskip("matplotlib")
    with htkrimp.Miner() as miner:
        miner.update(ROWS)
        axes = Timeline(miner, miner.top(max_length=1, names=NAMES)).figure().axes[0]
    shown = [label.get_text() for label in axes.get_yticklabels()]
    assert shown == ['"tea, green"', "jam (2)", "jam (3)", "4"]


def test_a_miner_keeps_the_names_that_it_read():
    pytest.importorskip("duckdb")
    Path("sales.csv").write_text(SALES)
    miner, later = htkrimp.Miner(), htkrimp.Miner()
    miner.update(htkrimp.read("sales.csv", transaction="Receipt", item="Code", name="Title"))
    Path("more").write_text("A1 C3\nA1\n")
    later.update(htkrimp.read("more", names={"A1": "Green tea"}))
    miner.extend(later)
    miner.save("state")
    for each in (htkrimp.Miner.load("state"), pickle.loads(pickle.dumps(miner)), copy.copy(miner)):
        assert each.top().names == {"A1": "Green tea", "B2": "Jam"}
    assert miner.top(names={"B2": "Honey"}).names == {"A1": "Green tea", "B2": "Honey"}


def test_the_command_guards_its_look_up_file():
    Path("rows").write_text("1 2\n")
    Path("names.csv").write_text("1,Tea\n")
    assert (
        "would overwrite the file of --names" in run("mine rows --names names.csv -o names.csv").err
    )
    Path("names.csv").write_text("1\n")
    assert run("mine rows --names names.csv").status == 1


def test_names_follow_folded_ids():
    pytest.importorskip("duckdb")
    Path("sales.csv").write_text(SALES)
    assert records("mine sales.csv --fold", COLUMNS)[0]["names"] == ["Tea"]


def test_commands_show_names():
    pytest.importorskip("duckdb")
    Path("sales.csv").write_text(SALES)
    Path("names.csv").write_text("B2,Honey\n")
    assert "Tea (A1)" in run("explain sales.csv --items Tea", COLUMNS).out
    assert run("mine sales.csv --state state", COLUMNS).status == 0
    assert records("mine --state state")[2]["names"] == ["Tea", "Jam"]
    assert records("mine --state state --names names.csv")[2]["names"] == ["Tea", "Honey"]


def test_a_rule_shows_its_names():
    assert ' jam (2) → "tea, green"' in repr(htkrimp.rules(ROWS, names=NAMES))


def test_a_query_is_folded_as_its_input_is():
    pytest.importorskip("duckdb")
    Path("sales.csv").write_text(SALES)
    Path("names.csv").write_text("A1,Tea\n")
    words = "sales.csv --transaction Receipt --item Code --fold"
    assert run("mine", words, "--names names.csv --exclude B2").out.endswith("1  Tea\n")
    assert records("explain", words, "--items A1")[0]["support"] == 2


def test_the_columns_of_a_product_table_can_be_chosen():
    Path("rows").write_text("1 2\n1\n")
    Path("products.csv").write_text("maker,id,kind,size\n69,1,Tea,80 g\n2,2,Jam,\n")
    words = "mine rows --names products.csv --names-columns id --names-columns kind"
    assert records(words, "--names-columns size")[2]["names"] == ["Tea 80 g", "Jam"]
    assert "must be among 'maker', 'id'" in run(words, "--names-columns Size").err
    assert "--names-columns needs --names" in run("mine rows --names-columns kind").err
    source = htkrimp.read("rows", names="products.csv", names_columns="kind")
    assert htkrimp.mine(source).names == {"2": "Jam"}
    frame = pytest.importorskip("pandas").read_csv("products.csv")
    chosen = htkrimp.spells(
        ROWS,
        max_gap=9,
        min_duration=0,
        max_share=None,
        names=frame,
        names_columns=["id", "kind", "size"],
    )
    assert chosen.names == {1: "Tea 80 g", 2: "Jam"}
