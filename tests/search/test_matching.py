"""An item in a query is found by its twin or its name, and one that is not found is reported."""

import pickle
from pathlib import Path

import pytest
from command_line import records, run

import htkrimp

NUMBERS = [[58, 3], [58, 3], [58], [-4]]


@pytest.mark.parametrize(("stored", "asked"), [(str, int), (int, str)])
def test_a_label_finds_its_twin(stored, asked):
    with htkrimp.Miner() as miner:
        miner.update([list(map(stored, row)) for row in NUMBERS])
        kept = miner.top(exclude=[asked(58), asked(-4)])
        assert (kept, kept.unmatched) == ([((stored(3),), 2, 2)], {})
        assert miner.top(1, include=[asked(3)])[0].items == (stored(3),)
        assert miner.explain([asked(58), asked(3)])[:4] == ((stored(3), stored(58)), 4, True, 2)
        with pytest.raises(ValueError, match="include and exclude both"):
            miner.top(include=[3], exclude=["3"])


def test_a_label_that_occurs_is_not_its_twin():
    rows = [[1, "1"], [1, "1", "01"]]
    assert htkrimp.mine(rows, max_length=1, exclude=["1"]).column("items") == [(1,), ("01",)]
    assert htkrimp.mine(rows, max_length=1, exclude=[1]).column("items") == [("1",), ("01",)]


def test_a_typed_accent_finds_a_files_label(tmp_path):
    (path := tmp_path / "rows").write_text("café tea\n", encoding="utf-8")
    assert htkrimp.mine(path, exclude=["cafe\u0301"]).column("items") == [("tea",)]


def test_what_matches_nothing_is_named_with_its_near_matches():
    rows = [["NONE", "Coffee", "007", "70"]]
    result = htkrimp.mine(rows, exclude=["none", "Cofee", 7, "jam"])
    assert result.unmatched == {"none": ("NONE",), "Cofee": ("Coffee",), 7: ("007",), "jam": ()}
    assert "'none' (did you mean 'NONE'?)" in repr(pickle.loads(pickle.dumps(result)))
    assert htkrimp.mine(rows, include=["coffee"]).unmatched == {"coffee": ("Coffee",)}


def test_the_summary_names_it(tmp_path):
    Path(path := tmp_path / "rows").write_text("NONE tea\ntea\n")
    status, out, err = run("mine", path, "--exclude none")
    assert status == 0 and "NONE" in out
    assert "No tracked item matches 'none' (did you mean 'NONE'?)" in err


def test_explain_on_the_command_line_finds_typed_numbers(tmp_path):
    pandas = pytest.importorskip("pandas")
    pytest.importorskip("duckdb")
    pandas.DataFrame({"t": [1, 1, 2], "i": [58, 3, 58]}).to_parquet(path := tmp_path / "a.parquet")
    (told,) = records("explain", path, "--transaction t --item i --items 58 3")
    assert (list(map(int, told["items"])), told["support"]) == ([3, 58], 1)
