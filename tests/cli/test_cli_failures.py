"""A failure is one line and a status, and leaves the files as they were."""

import os
import shlex
from pathlib import Path

import pytest
from command_line import SHOP, run, write
from systems import WINDOWS, missing

import htkrimp
from htkrimp.cli.messages import AS_FLAGS
from htkrimp.model.errors import advice, spelling


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("", 2, "start with a command"),
        ("mien data", 2, "did you mean mine?"),
        ("mine", 2, "name a FILE"),
        ("mine data --max_gap 3", 2, "did you mean --max-gap?"),
        ("mine data -k 2 --k 3", 2, "-k takes one value, but was given '2' and '3'"),
        ("mine data --max-gap 2 --max-gap=3", 2, "--max-gap takes one value"),
        ("mine data -o one.csv -o two.csv", 2, "--output takes one value"),
        ("watch data --by a --by b", 2, "--by takes one value"),
        ("mine data --config missing.toml", 1, "missing.toml: No such file"),
        ("mine data -k 0", 2, "-k must be at least 1"),
        ("mine data -k many", 2, "must be a whole number"),
        ("mine data -k all", 2, "--min-support is needed, as -k all asks for all"),
        ("mine data --max-gap 0", 2, "--max-gap must be at least 1"),
        ("mine data --max-gap 101%", 2, "--max-gap as a share"),
        ("mine data --max-gap 7d", 2, "--max-gap is a duration (7d), but"),
        ("mine data --window 5%", 2, "--window must be"),
        ("mine data --every 1d", 2, "--every needs times"),
        ("mine data --end never", 2, "--end 'never' is not"),
        ("mine data --min-length 3 --max-length 2", 2, "--min-length (3) is above --max-length"),
        (
            "mine data --include max_gap --exclude max_gap",
            2,
            "--include and --exclude both have 'max_gap'",
        ),
        ("mine data --memory-limit lots", 2, "--memory-limit must be a size"),
        ("mine data --algorithm best", 2, "--algorithm must be one of auto"),
        ("mine data --output-format xml", 2, "--output-format"),
        ("mine data -o top.xlsx", 2, "writes no .xlsx"),
        ("mine data -o ./data", 2, "would overwrite the input"),
        ("mine data -o same --state same", 2, "would overwrite the file of --state"),
        ("mine data --plot top.doc", 2, "--plot needs a name that ends in .png"),
        ("explain data", 2, "--items must name"),
        ("explain data --items a -o a.csv", 2, "writes table or jsonl"),
        ("explain data --items a --gaps 9999", 2, "--gaps must be at most"),
        ("overdue data --max-gap 0x", 2, "--max-gap in periods must be"),
        ("mine max_gap", 1, f"error: max_gap: {missing('max_gap')}"),
        ("mine data -o no/top.csv", 1, "no/top.csv: its folder does not exist"),
        ("mine data -o .", 1, ".: Is a directory"),
        ("mine data --spill-dir no", 1, "error: --spill-dir '"),
        ("mine data bad", 1, "bad, line 2: "),
        (
            "mine wide --min-support 1 --memory-limit 4MB",
            1,
            "raise --min-support, set --max-length",
        ),
        ("mine wide -k 9999999 --memory-limit 4MB", 1, "raise --min-support, lower -k"),
    ],
)
def test_a_failure_is_one_line_and_a_status(words, status, message):
    write("data", "a b\n")
    write("wide", " ".join(f"i{item}" for item in range(60)))
    Path("bad").write_bytes(b"a\nb \0\n")
    outcome = run(words)
    assert (outcome.status, outcome.out) == (status, "")
    assert outcome.err.startswith("htkrimp: error: ") and outcome.err.count("\n") == 1
    assert message in outcome.err
    assert Path("data").read_text() == "a b\n"


@pytest.mark.parametrize(
    ("settings", "shown"),
    [
        ({"encoding": "cp1252", "k": None}, "--encoding cp1252 -k all"),
        (
            {"time": ["Date", "Time of day"]},
            "--time Date --time " + ('"Time of day"' if WINDOWS else "'Time of day'"),
        ),
        (
            {"item": "it's $(x)"},
            "--item " + ('"it\'s $(x)"' if WINDOWS else shlex.quote("it's $(x)")),
        ),
        ({"header": False, "skip_bad_rows": True}, "--no-header --skip-bad-rows"),
    ],
)
def test_advice_is_given_in_flags(settings, shown, monkeypatch):
    monkeypatch.setenv("PROMPT", "$P$G")  # On Windows, that makes it advice for cmd.
    with spelling(AS_FLAGS):
        assert advice(**settings) == shown


def test_a_message_holds_no_control_sequence():
    assert "\\x1b[2J: " + missing("\x1b[2J") in run("mine \x1b[2J").err


def test_a_bug_is_no_traceback(monkeypatch):
    monkeypatch.setattr(htkrimp.Miner, "update", lambda *_: 1 / 0)
    status, _, err = run("mine", SHOP)
    assert status == 1 and "unexpected ZeroDivisionError" in err


def test_a_failed_run_leaves_the_output_file():
    write("top.csv", "as it was")
    assert run("mine", SHOP, "missing -o top.csv").status == 1
    assert Path("top.csv").read_text() == "as it was"
    assert run("mine", SHOP, "-k 1 -o top.csv")[:2] == (0, "")
    assert Path("top.csv").read_text() == 'items,support,regularity\n"pumpkin",17,11\n'
    assert os.listdir() == ["top.csv"]
