"""What goes with a result: its summary, advice, statistics and picture."""

import re
from pathlib import Path

import pytest
from command_line import SHOP, Word, itemsets, run, write
from systems import split_command


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_summary_is_one_line_and_each_warning_has_its_own():
    assert len(run("mine", SHOP).err.splitlines()) == 1
    data = write("data", "a b\n\nA a\n" * 5)
    status, out, err = run("mine", data, "-k 3 --max-gap 50% --exclude z")
    summary, blank, twins, unmatched = err.splitlines()
    assert (status, len(out.splitlines())) == (0, 4)
    assert summary.startswith("3 itemsets from 10 transactions, max gap 5, in ")
    assert blank == "warning: 5 blank lines skipped"
    assert twins.startswith("warning: ") and twins.endswith("(--fold merges them)")
    assert unmatched == "warning: No tracked item matches 'z'."
    assert run("mine", data, "-q").err == ""


def suggested(*words):
    """The words of the one command that a short result offers, after the program's name."""
    (command,) = re.findall(r"^Try: htkrimp (.*)", run(*words).err, re.M)
    return [Word(word) for word in split_command(command)]


@pytest.mark.parametrize(
    "gap", ["--max-gap 2", "--max-gap=2", "--max-gap 3 --query-gap 2", "--config gap.toml"]
)
def test_a_short_answer_offers_a_command_that_fills_it(gap):
    write("gap.toml", "max-gap = 2")
    shop = Word(write("-Ann's shop", SHOP.read_text()))
    command = suggested("mine -k 6", gap, "--output-format csv --", shop)
    assert len(run(*command).out.splitlines()) == 1 + 6


def test_no_command_is_offered_where_none_would_help():
    err = run("mine", SHOP, "--min-length 9 --closed").err
    assert err.splitlines()[1:] == ["No itemset meets --min-length and --closed."]
    err = run("mine", SHOP, "--max-gap 2 --state state").err
    assert "start a new one" in err and "Try:" not in err


@pytest.mark.parametrize(("gap", "k"), [("1d", 10), ("7d", 100)])
def test_the_christmas_closure_is_explained(shared, gap, k):
    pytest.importorskip("duckdb")
    year = shared / "data" / "wild" / "online_retail_year.parquet"
    words = "mine", year, "--transaction InvoiceNo --item StockCode --time InvoiceDate -k", k
    status, out, err = run(*words, "--max-gap", gap)
    assert (status, out) == (0, "")
    assert "from 2010-12-23 17:41:00 to 2011-01-04 10:00:00.\n" in err
    command = suggested(*words, "--max-gap", gap)
    assert "--skip-idle 1d" in " ".join(command) and "12d" not in err
    assert len(itemsets(*command)) == k


def test_stats():
    status, out, err = run("mine", SHOP, "--min-support 2 --algorithm kdci --stats -q")
    assert (status, out) == (0, run("mine", SHOP, "--min-support 2").out)
    for line in (r"algorithm +kdci", r"peak memory +[\d,]+ bytes", r"level 2 +\d+ candidates"):
        assert re.search(f"^{line}", err, re.M)


@pytest.mark.parametrize(
    "words", ["mine", "explain --items milk bread", "overdue --max-gap 2 --window 20"]
)
def test_plot(words):
    pytest.importorskip("matplotlib")
    assert run(words, "--plot top.svg", SHOP).status == 0
    assert re.search("itemsets? in [23]0 transactions", Path("top.svg").read_text(encoding="utf-8"))
