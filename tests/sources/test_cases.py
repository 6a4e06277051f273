"""Small files that were once misread or refused. cases.json lists the outcomes that are right."""

import json
from pathlib import Path

import pytest
from command_line import run

FOLDER = Path(__file__).with_name("cases")
CASES = json.loads((FOLDER / "cases.json").read_text("utf-8"))


class Word(str):
    """One argument, which `run` does not split at its spaces."""


def is_met(outcome, status, out, err):
    if "error" in outcome:
        return status == 1 and outcome["error"] in err and outcome.get("without", "\0") not in err
    top = [[row["items"], row["support"]] for row in map(json.loads, out.splitlines())]
    count = f" {outcome['transactions']:,} transactions" if "transactions" in outcome else ""
    return (
        status == 0
        and top[: len(outcome.get("top", ()))] == outcome.get("top", [])
        and count in err
        and outcome.get("summary", "") in err
    )


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_case(case, monkeypatch, request):
    arguments = case["arguments"]
    public = arguments[0].startswith("../data")
    monkeypatch.chdir(request.getfixturevalue("shared") / "cases" if public else FOLDER)
    if {"--transaction", "--time"}.intersection(arguments):
        pytest.importorskip("duckdb")
    if arguments[0].endswith(".xlsx"):
        pytest.importorskip("python_calamine")
    found = run("mine", *map(Word, arguments), "--output-format jsonl")
    assert any(is_met(outcome, *found) for outcome in case["accept"]), found
