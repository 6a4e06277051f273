"""Tolerance, spells and rules on the command line."""

import pytest
from command_line import SHOP, records, run


def test_a_measure_that_is_tested_is_written():
    assert records("mine", SHOP, "--max-gap 3 --min-coverage 70% --slack 9 -k 1") == [
        {"items": ["pumpkin"], "support": 17, "regularity": 11, "coverage": 22 / 30, "lateness": 8}
    ]


def test_spells_are_objects():
    assert records("spells", SHOP, "--max-gap 2 -k 1 --max-share none")[0] == {
        "items": ["pumpkin"],
        "support": 17,
        "spells": [{"start": 11, "end": 27, "count": 17}],
        "running": False,
    }


def test_rules_read_as_rules(tmp_path):
    assert "bread → milk" in run("rules", SHOP, "--consequent milk -k 1").out
    [rule] = records("rules", SHOP, "--consequent milk -k 1 --column antecedent_support")
    assert (rule["antecedent"], rule["antecedent_support"], rule["support"]) == (["bread"], 12, 11)


@pytest.mark.parametrize(
    "words", ["rules", "rules --min-lift 99", "spells --max-gap 2 --max-share 1"]
)
def test_a_picture(tmp_path, words):
    pytest.importorskip("matplotlib")
    assert run(words, SHOP, "--plot", tmp_path / "it.svg").status == 0
    assert " in 30 transactions" in (tmp_path / "it.svg").read_text()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("rules --rank lift", "give --max-gap or --min-support"),
        ("rules --min-confidence 120%", "--min-confidence must be a share"),
        ("mine --column lif", "--column must be one of items, support, regularity, lift"),
        ("rules --column coverage", "--column must be one of antecedent"),
        ("spells", "--max-gap is needed"),
        ("mine --slack 3", "--slack forgives gaps over --max-gap"),
    ],
)
def test_bad_usage_is_refused_before_reading(words, message):
    status, _, err = run(words, "no-such-file")
    assert status == 2 and message in err


def test_a_state_takes_a_querys_own_tolerance(tmp_path):
    keeping, dropping = tmp_path / "keeping", tmp_path / "dropping"
    records("mine", SHOP, "--max-gap 2 --history --state", keeping)
    for words in (
        "mine --min-coverage 50%",
        "spells --max-share none",
        "rules --rank lift --slack 9",
    ):
        assert records(words, "--state", keeping) == records(words, SHOP, "--max-gap 2") != []
    records("mine", SHOP, "--max-gap 2 --state", dropping)
    status, _, err = run("mine --min-coverage 50% --state", dropping)
    assert status == 2 and "--history" in err
    assert "--history is needed for spells" in run("spells --query-gap 1 --state", dropping).err
