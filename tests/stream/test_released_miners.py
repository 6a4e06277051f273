"""What a release saved opens whole, and answers as that release did."""

import json
import pickle
from datetime import datetime
from pathlib import Path

import pytest
from released_miners import CASES, SAVED, answer, feed
from stored_timed_miners import answers

from htkrimp import Miner


def opened(path):
    return Miner.load(path) if path.suffix == ".htk" else pickle.loads(path.read_bytes())


@pytest.mark.parametrize("again", [None, "htk", "pickle"])
@pytest.mark.parametrize("form", ["htk", "pickle"])
@pytest.mark.parametrize("case", CASES)
def test_it_answers_and_goes_on_as_before(released, tmp_path, case, form, again):
    as_saved, when_fed = json.loads((released / "answers.json").read_text())[case]
    miner = opened(released / f"{case}.{form}")
    if again == "htk":
        miner.save(tmp_path / "again.htk")
    elif again:
        (tmp_path / "again.pickle").write_bytes(pickle.dumps(miner))
    miner = opened(tmp_path / f"again.{again}") if again else miner
    assert answer(miner) == as_saved
    feed(miner, case, range(SAVED, SAVED + 60))
    assert answer(miner) == when_fed


def test_held_rows_and_times_with_no_zone_go_on_as_before():
    path = Path(__file__).parents[1] / "released/timed-0.2.0.pickle"
    saved, expected = pickle.loads(path.read_bytes())
    assert answers(*pickle.loads(saved)) == expected
    assert answers(*pickle.loads(pickle.dumps(pickle.loads(saved)))) == expected


def test_a_pickle_keeps_its_resources(released):
    assert opened(released / "dropped.pickle").top(1).stats.algorithm == "h-tkrimp"
    assert opened(released / "spilled.pickle").__getstate__()["options"]["memory_limit"] == "2MB"


def test_weeks_from_thursday_are_not_joined_to_weeks_from_monday(released):
    later = Miner(every="1w")
    later.add(["every1"], datetime(2025, 1, 6))
    with pytest.raises(ValueError, match="same calendar"):
        Miner.load(released / "weeks.htk").extend(later)
