"""Pickled results open whole, in this release and in later ones."""

import io
import pickle
import pickletools
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import htkrimp

RELEASED = Path(__file__).parents[1] / "released" / "results-0.1.0.pickle"
MARCH = [None, *(datetime(2024, 3, day, tzinfo=UTC) for day in range(1, 8))]


@pytest.mark.parametrize("again", [False, True])
def test_results_of_the_first_release_open_whole(again):
    stored = pickle.loads(RELEASED.read_bytes())
    if again:
        stored = pickle.loads(pickle.dumps(stored))
    found = stored["all"]
    assert type(found) is htkrimp.Result and type(found[0]) is htkrimp.Itemset
    assert found[:3] == [(("tea",), 7, 1), ((7,), 3, 3), ((7, "tea"), 3, 3)]
    assert (len(found), found.transactions, found.max_gap) == (7, 7, None)
    assert (found.stats.algorithm, found.stats.levels[-1].length) == ("auto", 3)
    assert (stored["short"].suggested_gap, stored["short"].why[:14]) == (6, "Only 1 itemset")
    assert list(stored["empty"]) == [] and "no transactions" in repr(stored["empty"])
    assert stored["fractions"].column("regularity") == [1.5]

    late = htkrimp.Overdue((7,), 3, timedelta(3), MARCH[4])
    assert list(stored["overdue"]) == [late] and stored["overdue"].max_gap == timedelta(2)
    stored["overdue"].write(table := io.StringIO())
    assert "silent for" in table.getvalue()
    assert stored["rows"] == [(("tea",), 7, timedelta(1)), late]
    assert list(map(type, stored["rows"])) == [htkrimp.Itemset, htkrimp.Overdue]

    told = stored["explanation"]
    assert (told.support, told.regular, told.last, told.timeline) == (3, False, MARCH[4], (3, 0))
    assert (told.max_gap, told.timed) == (timedelta(2), True)
    assert told.gaps == (htkrimp.Absence(timedelta(3), MARCH[4], MARCH[7]),)


def test_a_pickle_needs_no_import_before_it():
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer)['all'][0])"
    out = subprocess.check_output(
        [sys.executable, "-c", code], input=RELEASED.read_bytes(), cwd=RELEASED.parents[2]
    )
    assert out.strip() == b"Itemset(items=('tea',), support=7, regularity=1)"


def test_a_new_pickle_names_only_public_classes():
    miner = htkrimp.Miner(every="1d")
    miner.update([(day, ["tea", (1, 2)]) for day in MARCH[1:]], timed=True)
    result = miner.top(None, min_support=1)
    data = pickle.dumps([result, result[0], miner.explain(["tea"])], 2)
    named = {text for code, text, _ in pickletools.genops(data) if code.name == "GLOBAL"}
    assert {name.split()[0] for name in named if "htkrimp" in name} == {"htkrimp"}
    copy = pickle.loads(data)[0]
    assert (copy, copy.column("lift"), copy.stats) == (result, [1, 1, 1], result.stats)


def test_settings_of_the_first_release_open():
    share = b"chtkrimp.parameters\nShare\n(I6\nI100\nt\x81"
    settings = pickle.loads(b"chtkrimp.settings\nMeaning\n(" + share + b"I9\nNNI00\nt\x81.")
    assert settings == htkrimp.Miner("6%", window=9).settings
