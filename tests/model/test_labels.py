"""Labels: which are the same item, how they come back, and their order."""

import enum
import os
import subprocess
import sys
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

import oracle
import pytest
from hypothesis import given
from hypothesis import strategies as st

from htkrimp import Miner, mine
from htkrimp.model.order import label_key, label_order


class Colour(enum.StrEnum):
    RED = "red"


@dataclass(frozen=True)
class Point:
    x: int


def singles(rows):
    return [(itemset.items[0], itemset.support) for itemset in mine(rows, 999, max_length=1)]


ODD = [
    *(-(2**70), -(2**63), -1, 0, True, 2**48 - 1, 2**48, 2**63 - 1, 2**63),
    *(
        "\0",
        "a\0",
        "a\0b",
        "\n",
        "é",
        "\udc80",
        "seven77",
        "eight888",
        "x" * (2**20 + 1),
        Colour.RED,
    ),
    *(0.5, Decimal("2.5"), b"a", ("a", 1), frozenset({1, 2}), date(2024, 1, 1), Point(1)),
]


@pytest.mark.parametrize("label", ODD, ids=lambda label: ascii(label)[:20])
@pytest.mark.parametrize("company", [[], ["text"], [7], [(1, 2)]])
def test_a_label_comes_back_as_it_went_in(label, company):
    miner = Miner()
    miner.update([[label]])
    miner.update([[label, *company]])
    ((found,),) = [itemset.items for itemset in miner.top(9) if itemset.support == 2]
    assert (found, type(found)) == (label, type(label))


def test_equal_labels_are_one_item_whichever_way_they_come():
    miner = Miner()
    for row in [1], [1.0], ["1"], [True, "red"], [Colour.RED], [Decimal(1), "1"]:
        miner.update([row])
    found = [(itemset.items[0], itemset.support) for itemset in miner.top(9, max_length=1)]
    assert found == [(1, 4), ("1", 2), ("red", 2)]
    assert [type(label) for label, _ in found] == [int, str, str]


def test_a_file_and_python_share_their_text(tmp_path):
    (tmp_path / "rows.txt").write_text("007 7 chocolate\n")
    miner = Miner()
    miner.update(tmp_path / "rows.txt")
    miner.add(["7", "chocolate", 7])
    assert [itemset.items for itemset in miner.top(9, min_support=2, max_length=1)] == [
        ("7",),
        ("chocolate",),
    ]


def test_label_order():
    ordered = [
        -3,
        0,
        "0",
        2,
        "2",
        10,
        "10",
        "9" * 5000,
        "-1",
        "007",
        "B",
        "a",
        "٣",
        0.5,
        b"a",
        (1,),
    ]
    assert [label for label, _ in singles([ordered[::-1]])] == ordered


@given(
    st.lists(st.text("0019a", max_size=3), unique=True)
    | st.lists(st.text("019", min_size=1), unique=True)
)
def test_the_short_cut_for_text_keeps_the_order(labels):
    ordered = [labels[index] for index in label_order(labels)]
    assert ordered == sorted(labels, key=label_key) == sorted(labels, key=oracle.label_key)


def test_order_does_not_depend_on_the_hash_seed():
    program = (
        "import htkrimp;"
        "row = {frozenset('abc'), frozenset('abd'), frozenset('xb'), b'q', b'r', ('a',)};"
        "print([sorted(i.items[0]) if type(i.items[0]) is frozenset else i.items"
        " for i in htkrimp.mine([row], 7)])"
    )
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", program], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "123"
    }
    assert len(outputs) == 1


@pytest.mark.parametrize("make", [str, int, lambda number: ("event", number)])
def test_a_window_forgets_labels_that_keep_changing(make):
    rows = [[make(number), make(number // 50 + 10**6), "always"] for number in range(60_000)]
    miner = Miner(window=200, memory_limit="8MB")
    miner.update(iter(rows))
    assert miner.top(9, min_support=2) == mine(rows[-200:], 9, min_support=2)
    assert miner._guard._stream.store.state.ids < 12_000


def test_an_absolute_gap_stops_admitting_labels():
    miner = Miner(10, memory_limit="24MB")
    miner.update([("event", number), "always"] for number in range(120_000))
    assert miner.top(9) == [(("always",), 120_000, 1)]
    assert miner._guard._stream.store.state.ids < 45_000
