"""save, load and extend."""

import pickle
from datetime import datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from zoneinfo import ZoneInfo

import oracle
import pytest

from htkrimp import Miner
from htkrimp.core.transfer import Piece, take
from htkrimp.model.engines import Engine
from htkrimp.stream import checkpoint

VERSION_1 = Path(__file__).parents[1] / "released" / "version1.htk"
START = datetime(2024, 1, 1)
HOUR = timedelta(hours=1)


def version_1_rows():
    """What the kept file was made from, in partitions of 100. It has all three containers."""
    rules = {"odd": 2, "é": 3, 7: 20, "7": 25}
    return [
        ["always", *(label for label, step in rules.items() if row % step == 1)]
        + ["once"] * (row == 0)
        for row in range(230)
    ]


def test_version_1_still_opens():
    rows = [*version_1_rows(), ["always", "odd"]]
    miner = Miner.load(VERSION_1)
    miner.add(rows[-1], START + 230 * HOUR)
    expected = oracle.top(rows, 99, 30, times=range(231))
    assert miner.top(99) == [(items, support, gap * HOUR) for items, support, gap in expected]
    assert miner.notes == {"fed": ["january"]}
    assert miner.explain(["once"]).untracked == (("once", START),)


def test_every_kind_of_label_that_save_takes(tmp_path):
    labels = ["\ud83d\ude00", "😀", b"\xff", True, -5, 2**20000, 0.1, float("inf"), 1j]
    labels += [
        Fraction(1, 3),
        Decimal("2.50"),
        (),
        ("a", (1, b"", None)),
        START,
        START.date(),
        HOUR,
    ]
    miner = Miner()
    miner.add(labels)
    miner.save(tmp_path / "state")
    found = [itemset.items[0] for itemset in Miner.load(tmp_path / "state").top(99, max_length=1)]
    assert {(label, type(label)) for label in found} == {(label, type(label)) for label in labels}


def test_other_labels_need_pickle(tmp_path):
    miner = Miner()
    miner.add([frozenset("a")])
    (tmp_path / "state").write_text("earlier")
    with pytest.raises(TypeError, match="use pickle"):
        miner.save(tmp_path / "state")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
    assert pickle.loads(pickle.dumps(miner)).top(1) == [((frozenset("a"),), 1, 1)]


@pytest.mark.parametrize("gap", ["6%", "100%", 0.125, "1.5d", 7, None])
def test_settings_survive(tmp_path, gap):
    miner = Miner(gap, window=5, every="90s", start=0.5, history=True)
    miner.save(tmp_path / "state")
    assert Miner.load(tmp_path / "state")._guard._stream.settings == miner._guard._stream.settings


def test_any_damage_is_a_value_error(tmp_path):
    whole = VERSION_1.read_bytes()
    cut = [whole[:size] for size in range(0, len(whole), 13)] + [whole[:-16], whole + b"\0"]
    flipped = [
        whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :] for at in range(0, len(whole), 7)
    ]
    for damaged in cut + flipped:
        (tmp_path / "state").write_bytes(damaged)
        with pytest.raises(ValueError, match="state"):
            Miner.load(tmp_path / "state")


def test_a_newer_version_is_refused(tmp_path):
    whole = VERSION_1.read_bytes()
    (tmp_path / "state").write_bytes(whole[:8] + b"\3" + whole[9:])
    with pytest.raises(ValueError, match=r"version 3.*newer htkrimp"):
        Miner.load(tmp_path / "state")


@pytest.mark.parametrize("kind", ["settings", "extras"])
def test_what_a_later_release_added_is_refused_by_name(tmp_path, kind):
    Miner().save(path := tmp_path / "state")
    pieces = dict(checkpoint.load(path, "Miner", list))
    pieces[kind]["moon_phase"] = 3
    checkpoint.save(path, "Miner", map(Piece._make, pieces.items()))
    with pytest.raises(ValueError, match="needs a newer htkrimp: it uses moon_phase"):
        Miner.load(path)


def test_the_file_can_hold_something_else(tmp_path):
    second = datetime(2024, 10, 27, 1, 30, fold=1, tzinfo=ZoneInfo("Europe/London"))
    content = {"seen": {("db1", 7): (second, None)}, "gaps": b"\0\1"}
    checkpoint.save(path := tmp_path / "state", "Diary", [Piece("extras", content)])
    loaded = checkpoint.load(path, "Diary", lambda pieces: take(pieces, "extras"))
    assert repr(loaded) == repr(content)
    with pytest.raises(ValueError, match="holds a Diary, not a Miner"):
        Miner.load(path)


@pytest.mark.parametrize("settings", [{"max_gap": 4}, {"max_gap": 3, "window": 9}])
def test_extend_needs_the_same_settings(settings):
    with pytest.raises(ValueError, match="needs the same"):
        Miner(3).extend(Miner(**settings))


def test_extend_refuses_an_earlier_shard_and_goes_on():
    first, second = Miner(), Miner()
    first.add(["a"], 5)
    second.add(["a"], 4)
    with pytest.raises(ValueError, match="must not decrease"):
        first.extend(second)
    second.extend(first)
    assert (first.top(1), second.top(1)) == ([(("a",), 1, 0)], [(("a",), 2, 1)])


def test_start_binds_only_the_first_shard():
    shards = [Miner(5, start=0, algorithm=Engine(partitions=1)) for _ in range(2)]
    shards[0].update([(4, ["a", "b"]), (8, ["a", "b"])], timed=True)
    shards[1].update([(10, ["a"]), (12, ["a", "b"])], timed=True)
    shards[0].extend(shards[1])
    assert shards[0].top(9) == [(("a",), 4, 4), (("b",), 3, 4), (("a", "b"), 3, 4)]


def test_a_label_that_a_later_shard_ignored_has_no_count():
    first, second = (Miner(2, algorithm="h-tkrimp") for _ in range(2))
    first.update([["a", "b"]] * 2)
    second.update([["a"]] * 4)
    second.add(["a", "b"])
    first.extend(second)
    told = first.explain(["b"])
    assert (told.support, told.untracked) == (None, (("b", 2),))
