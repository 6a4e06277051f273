"""Results as files, DataFrames, HTML and pictures. Labels must stay text in all of them."""

import csv
import io
import json
import os
import random
import re
from datetime import UTC, datetime, timedelta
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

import htkrimp
from htkrimp import plot
from htkrimp.output import columns
from htkrimp.output.display import printable
from htkrimp.output.exports import TEXT_FORMATS as FORMATS

BASKETS = [["tea", "whole milk"], ["tea"], ["tea", "whole milk"]]
NOON = datetime(2024, 3, 1, 12)
AWKWARD = ["=1+1", "+1", "-1", "@A1", " =1", "\t=1", "a;=1", "a,b", '"', "", "$x^$", "<b>&amp;"]
AWKWARD += ["\x1b[2J", "\x9b2J", "a\nb", "\r", "\u202eabc", "\ud800", "日本", "%s"]


def text_of(result, output_format):
    result.write(file := io.StringIO(), output_format)
    return file.getvalue()


def timed_miner(start=NOON):
    miner = htkrimp.Miner("1d", history=True)
    for hours, items in [(-20, "b"), (0, "ab"), (10, "ab"), (30, "a"), (50, "a")]:
        miner.add(list(items), start + timedelta(hours=hours))
    return miner


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("top.txt", "support  regularity  items\n      2           2  tea, whole milk\n"),
        ("top.CSV", 'items,support,regularity\n"tea, whole milk",2,2\n'),
        ("top.jsonl", '{"items": ["tea", "whole milk"], "support": 2, "regularity": 2}\n'),
        ("top.spmf", "tea whole_milk #SUP: 2 #MAXPER: 2\n"),
        ("top.pami", "tea\twhole milk:2:2 \n"),
    ],
)
def test_the_extension_picks_the_layout(tmp_path, name, text):
    htkrimp.mine(BASKETS, min_length=2).write(tmp_path / name)
    assert (tmp_path / name).read_bytes() == text.encode()


def test_a_format_that_is_not_written_is_refused(tmp_path):
    result = htkrimp.mine(BASKETS)
    with pytest.raises(ValueError, match="must be one of table, csv"):
        result.write(tmp_path / "top", "xml")
    with pytest.raises(ValueError, match=r"no \.xlsx"):
        result.write(tmp_path / "top.xlsx")
    assert not os.listdir(tmp_path)


def test_an_empty_result():
    texts = {name: text_of(htkrimp.mine([]), name) for name in FORMATS}
    assert texts == dict.fromkeys(FORMATS, "") | {"csv": "items,support,regularity\n"}


def test_durations_are_seconds_in_files():
    late = timed_miner().overdue()
    assert text_of(late, "csv").splitlines() == [
        "items,support,regularity,last_seen,period",
        '"b",3,144000,2024-03-01T22:00:00,72000',
    ]
    assert json.loads(text_of(late, "jsonl"))["last_seen"] == "2024-03-01T22:00:00"
    assert text_of(late, "pami") == "b:3:144000:72000 \n"
    assert text_of(late, "table").splitlines() == [
        "support   silent for            last seen    period  items",
        "      3  1d 16:00:00  2024-03-01 22:00:00  20:00:00  b",
    ]
    brief = htkrimp.mine([(NOON, ["a"]), (NOON + timedelta(seconds=1.5), ["a"])], timed=True)
    assert json.loads(text_of(brief, "jsonl"))["regularity"] == 1.5


def test_rows_and_lines_agree_across_chunks(monkeypatch):
    result = htkrimp.mine([list("abcdef"), list("abc")], 50)
    rows, text = list(result), text_of(result, "csv")
    monkeypatch.setattr(columns, "CHUNK", 7)
    assert (list(result), text_of(result, "csv")) == (rows, text)
    assert (result[-1], result[9:23], result[::-9]) == (rows[-1], rows[9:23], rows[::-9])
    assert (result[20:3:-1], result[5:5]) == (rows[20:3:-1], [])


def outline(label):
    """Labels that differ in this are written differently in every format."""
    return re.sub(r"[\s_']", "", printable(label))


LABELS = st.sampled_from(AWKWARD) | st.text() | st.integers()


@given(st.lists(LABELS, min_size=1, max_size=3, unique_by=outline))
def test_labels_stay_text(labels):
    result = htkrimp.mine([[label for label in labels if label != ""] or ["a"]])
    lines = text_of(result, "jsonl").split("\n")[:-1]
    assert [tuple(json.loads(line)["items"]) for line in lines] == [row.items for row in result]
    for name in FORMATS:
        text = text_of(result, name)
        assert not re.search("[\0-\x08\x0b-\x1f\x7f-\x9f\u202e\ud800-\udfff]", text)
        assert text.count("\n") == len(result) + (name in ("table", "csv"))

    _, *rows = csv.reader(io.StringIO(text_of(result, "csv")))
    for (cell, _, _), itemset in zip(rows, result, strict=True):
        read = next(csv.reader([cell], skipinitialspace=True))
        assert not any(part.lstrip().startswith(tuple("=+-@")) for part in [cell, *read])
        for back, label in zip(read, map(str, itemset.items), strict=True):
            assert back in (label, "'" + label) or not label.isprintable()
    at_semicolons = csv.reader(io.StringIO(text_of(result, "csv")), delimiter=";")
    assert {len(row) for row in at_semicolons} == {1}


@pytest.mark.parametrize(
    ("label", "value"),
    [((1, "a"), [1, "a"]), ((None,), [None]), (float("inf"), "inf"), (b"a", "b'a'")],
)
def test_other_labels_give_valid_json(label, value):
    assert json.loads(text_of(htkrimp.mine([[label]]), "jsonl"))["items"] == [value]


@pytest.mark.parametrize(
    ("name", "one", "other"),
    [
        ("spmf", "a b", "a_b"),
        ("pami", "\t", "\\t"),
        ("csv", "'=1", "=1"),
        *((name, 1, "1") for name in ("spmf", "pami", "csv", "parquet")),
    ],
)
def test_two_labels_are_never_written_alike(tmp_path, name, one, other):
    if name == "parquet":
        pytest.importorskip("pyarrow")
    baskets, path = [[one, other], [one], ["c"]], tmp_path / f"top.{name}"
    for result in htkrimp.mine(baskets), htkrimp.rules(baskets, 1):
        with pytest.raises(ValueError, match="jsonl") as refusal:
            result.write(path)
        assert repr(one) in str(refusal.value) and repr(other) in str(refusal.value)
        assert not path.exists()
    htkrimp.mine(baskets, min_length=2, exclude=[other]).write(path)
    htkrimp.mine([[one, "c"], [other], [other]], min_length=2).write(path)  # No row has `other`.


def test_arrow_refuses_labels_that_look_alike_but_not_a_shared_name():
    pytest.importorskip("pyarrow")
    with pytest.raises(ValueError, match="the labels 1 and '1' alike"):
        htkrimp.mine([[1, "1"]]).to_arrow()
    named = htkrimp.mine([[1, 2, 3]], 3, names={1: "3", 2: "3"})
    assert named.to_arrow()["names"].to_pylist() == [["3"]] * 3
    assert len(text_of(named, "spmf").splitlines()) == 3


def test_two_groups_are_never_written_alike(tmp_path):
    pytest.importorskip("duckdb")
    (path := tmp_path / "sales.csv").write_text("shop,id,item\na b,1,tea\na_b,2,tea\n")
    result = htkrimp.mine(htkrimp.read(path, by="shop", transaction="id", item="item"))
    with pytest.raises(ValueError, match="'a b' and 'a_b'"):
        text_of(result, "spmf")


def test_the_notebook_table():
    class Page(HTMLParser):
        def handle_starttag(self, tag, attributes):
            tags.add(tag)

        def handle_data(self, data):
            texts.append(data)

    tags, texts = set(), []
    Page().feed(htkrimp.mine([["<b>&amp;", *"vwxyz"]], 30)._repr_html_())
    assert tags == {"div", "table", "thead", "tbody", "tr", "th", "td", "p"}
    assert "<b>&amp;" in texts and "... and 5 more" in texts
    assert "no transactions" in htkrimp.mine([])._repr_html_()


def test_to_pandas():
    pytest.importorskip("pandas")
    fractions = htkrimp.mine([(0.5, ["a"]), (2, ["a"])], timed=True)
    for result in (htkrimp.mine(BASKETS), timed_miner().top(), timed_miner().overdue(), fractions):
        frame, fields = result.to_pandas(), list(result[0]._fields)
        assert list(frame[fields].itertuples(index=False)) == list(result)
        assert list(frame.columns) == fields + ["period"] * ("last_seen" in fields)
    assert htkrimp.mine([]).to_pandas().shape == (0, 3)


def test_mlxtend_draws_the_same_rules_as_from_its_own_itemsets():
    patterns = pytest.importorskip("mlxtend.frequent_patterns")
    pandas = pytest.importorskip("pandas")
    draw = random.Random(1)
    baskets = [draw.sample("abcdef", draw.randint(1, 4)) for _ in range(200)]
    onehot = pandas.DataFrame([{item: item in basket for item in "abcdef"} for basket in baskets])

    def rules(frame):
        found = patterns.association_rules(frame, min_threshold=0.101).itertuples()
        return {(rule.antecedents, rule.consequents): rule.lift for rule in found}

    theirs = rules(patterns.apriori(onehot, 0.05, use_colnames=True))
    ours = rules(htkrimp.mine(baskets, None, min_support="5%").to_mlxtend())
    assert theirs and ours == pytest.approx(theirs)
    best = rules(htkrimp.mine(baskets, 12, 40).to_mlxtend())
    assert best and best == pytest.approx({rule: theirs[rule] for rule in best})


def test_the_timeline_shows_every_lapse_the_spells_and_idle_time():
    pytest.importorskip("matplotlib")
    miner = htkrimp.Miner()
    times = [*range(20), *range(30, 50)]
    miner.update(((time, ["a"] * (time not in (3, 4, 9, 10, 11))) for time in times), timed=True)
    terms = {"max_gap": 2, "skip_idle": 2}

    def drawn(result):
        axes = plot.Timeline(miner, result).figure().axes[0]
        marks = [place for place in axes.lines[0].get_xdata() if place == place]
        return marks, [
            tuple(path.get_extents().intervalx) for path in axes.collections[0].get_paths()
        ]

    assert drawn(miner.top(min_coverage=0.5, **terms)) == ([8, 12], [(19, 30)])
    assert drawn(miner.top(min_coverage=0.5, max_gap=2))[0] == [19, 30, 8, 12, 2, 5]
    assert drawn(miner.spells(min_duration=4, max_share=None, **terms))[0] == [0, 8, 12, 49]


def test_the_timeline_boxes_each_hole_where_it_is_in_the_stream():
    pytest.importorskip("matplotlib")
    miner = htkrimp.Miner(window=100)
    miner.update([["a"]] * 90 + [["b"]] * 30 + [["a"]] * 30)
    figure = plot.Timeline(miner, miner.holes()).figure()
    (box,) = figure.axes[0].collections[-1].get_paths()
    assert tuple(box.get_extents().intervalx) == (90, 121)
    assert [text.get_text() for text in figure.legends[0].get_texts()][1:] == ["hole"]

    shops = htkrimp.Miner()
    for row in [["a"]] * 40 + [["b"]] * 30 + [["a"]] * 30:
        shops.add(["c"], group="north")
        shops.add(row, group="south")
    (box,) = plot.Timeline(shops, shops.holes()).figure().axes[0].collections[-1].get_paths()
    assert tuple(box.get_extents().intervalx) == (80, 142)


def test_the_timeline_shows_occurrences_and_the_longest_gap():
    pytest.importorskip("matplotlib")
    miner = htkrimp.Miner()
    miner.update(list(row) for row in ["ab", "a", "ab", "a", "a", "a", "ab"])
    axes = plot.Timeline(miner, miner.top(3), rows=2).figure().axes[0]
    assert [label.get_text() for label in axes.get_yticklabels()] == ["a", "b"]
    assert list(axes.images[1].get_array()[0] > 0) == [1, 0, 1, 0, 0, 0, 1]
    assert list(axes.lines[1].get_xdata()[:-1]) == [3, 7]


@pytest.mark.filterwarnings("error")
def test_any_result_can_be_drawn(tmp_path):
    pytest.importorskip("matplotlib")
    odd, instant, aware = htkrimp.Miner(), htkrimp.Miner(), timed_miner(NOON.replace(tzinfo=UTC))
    odd.add([*AWKWARD[-10:], "x" * 999])
    instant.add(["a"], NOON)
    cases = [(odd, odd.top(11)), (odd, []), (instant, [["a"], ["b"]]), (aware, aware.overdue())]
    for (miner, shown), name in zip(cases, ["a.svg", "b.png", "c.pdf", "d.png"], strict=True):
        plot.Timeline(miner, shown).save(tmp_path / name)
        assert name[2:].encode() in (tmp_path / name).read_bytes()[:200].lower()
    assert "$x^$" in (tmp_path / "a.svg").read_text(encoding="utf-8")
