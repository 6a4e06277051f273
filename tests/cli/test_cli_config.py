"""Repeated conditions, and flags from a file."""

import pytest
from command_line import SHOP, Word, itemsets, run, write

import htkrimp


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def sales():
    pytest.importorskip("duckdb")
    rows = ["Id,Code,Count,Land", "1,a,1,UK", "2,b,1,FR", "3,c,-1,FR", "4,d,2,DE", "5,e,-1,DE"]
    return write("sales.csv", "\n".join(rows))


def codes(*words):
    return "".join(items[0] for items, _, _ in itemsets("mine", *words))


def test_repeated_conditions_must_all_hold(sales):
    either, positive = "Land = 'FR' OR Land = 'DE'", "Count > 0"
    flags = "--transaction Id --item Code --where", Word(either), "--where", Word(positive)
    assert codes(sales, *flags) == "bd"
    source = htkrimp.read(sales, transaction="Id", item="Code", where=[positive, either])
    assert [row.items for row in htkrimp.mine(source)] == [("b",), ("d",)]


def test_the_command_line_overrules_a_config_but_conditions_add_up(sales):
    text = 'transaction = 1\nitem = "Code"\nwhere = "Count > 0"\nexclude = ["a", "b"]\nk = 2'
    config = "--config", write("shop.toml", "\ufeff" + text)
    assert codes(sales, *config) == "d"
    assert codes(sales, *config, "--exclude d") == "ab"
    assert codes(sales, *config, "--exclude z -k 3") == "abd"
    assert codes(sales, *config, "--exclude z --where Land<>'UK'") == "bd"
    assert codes(sales, *config, "--item Land") == "DEFR"


def test_a_config_holds_switches_shares_and_dates():
    write("it.toml", "closed = true\nmax-gap = 0.2\nmin_length = 2\nheader = false")
    asked = {"max_gap": 0.2, "min_length": 2}
    assert itemsets("mine", SHOP, "--config it.toml") == htkrimp.mine(SHOP, closed=True, **asked)
    write("it.toml", "closed = true\nk = 'all'\nmin-support = 9")
    assert itemsets("mine", SHOP, "--config it.toml --no-closed") == list(
        htkrimp.mine(SHOP, None, min_support=9)
    )
    write("it.toml", "format = 'pami'\nend = 2024-01-02T00:01:00")
    log = write("log", "2024-01-02T00:00:00\ta\n")
    assert itemsets("mine", log, "--config it.toml") == [(("a",), 1, 60)]


def test_one_config_serves_every_command():
    write("it.toml", "k = 1\nmin-lift = 2")
    status, out, err = run("mine", SHOP, "--config it.toml")
    assert (status, len(out.splitlines())) == (0, 2)
    assert "warning: mine does not take --min-lift, which it.toml gives\n" in err
    assert "warning" not in run("rules", SHOP, "--config it.toml").err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("wher = 1", "it.toml: there is no flag 'wher': did you mean where?"),
        ("item = Code", "it.toml: Invalid value (at line 1"),
        ("closed = 'no'", "it.toml: closed must be true or false"),
        ("item = true", "it.toml: item takes text or a number"),
        ("k = [1, 2]", "it.toml: -k takes one value"),
        ("max_gap = 1\nmax-gap = 2", "it.toml: max-gap is given twice"),
        ("config = 'it.toml'", "there is no flag 'config'"),
        ("output = 'it.toml'", "would overwrite the file of --config"),
    ],
)
def test_a_bad_config_is_named(text, message):
    status, _, err = run("mine", SHOP, "--config", write("it.toml", text))
    assert status == 2 and message in err
