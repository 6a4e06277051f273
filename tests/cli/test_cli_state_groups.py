"""--state with --by: nightly runs answer for each group as the whole export does."""

import os
import random
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from command_line import records, run

import htkrimp
from htkrimp.cli.ledger import orders, screens

duckdb = pytest.importorskip("duckdb")

HEADER = "id,at,item,shop\n"
ORDERS = "--by shop --transaction id --item item --time at"
EVENTS = "--by shop --item item --time at"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def export(dice):
    """Shops use the same receipt numbers, in the same minutes, and often for the same items."""
    time, lines = datetime(2024, 3, 1, 9), []
    for id in range(100, 125):
        time += timedelta(minutes=dice.choice([1, 7, 600]))
        for shop in dice.sample(["1", "12", "north", ""], 3):
            for item in dice.sample(["tea", "jam", "milk"], dice.randint(1, 2)):
                lines.append(f"{id},{time:%Y-%m-%d %H:%M},{item},{shop}\n")
    return lines


def feed(name, lines, flags):
    Path(name).write_text(HEADER + "".join(lines))
    return run("mine", name, flags, "--state state")


def check_whole(lines, flags):
    Path("whole.csv").write_text(HEADER + "".join(lines))
    whole = records("mine whole.csv -k 20", flags)
    assert records("mine --state state -k 20") == whole != []
    return whole


@pytest.mark.parametrize("tail", [4, 1000])
@pytest.mark.parametrize(
    "flags",
    [
        ORDERS,
        f"{ORDERS} --every 1d",
        f"{ORDERS} --daily-ids --window 3d",
        EVENTS,
        f"{EVENTS} --sorted --every 1h",
    ],
)
def test_overlapping_nights_equal_the_whole(flags, tail, monkeypatch):
    for screen in screens, orders:
        monkeypatch.setattr(screen, "TAIL", tail)
    dice = random.Random(f"{flags} {tail}")
    lines, start = export(dice), 0
    for end in *sorted(dice.sample(range(20, len(lines)), 3)), len(lines):
        status, _, err = feed(f"{end}.csv", lines[start:end], flags)
        assert status == 0, err
        start = dice.randrange(end - 10)
    whole = check_whole(lines, flags)
    loaded = htkrimp.Miner.load("state").top(20)
    assert loaded.column("group") == [row["group"] for row in whole]
    assert loaded.column("support") == [row["support"] for row in whole]


@pytest.mark.parametrize("flags", [ORDERS, EVENTS, "--by shop --transaction id --item item"])
def test_a_row_that_differs_only_in_its_group_is_new(flags):
    lines = ["1,10,tea,ann\n", "1,10,tea,bob\n"]
    for line in lines:
        assert feed(f"{line[-4:-1]}.csv", [line], flags).status == 0
    assert len(check_whole(lines, flags)) == 2


@pytest.mark.parametrize("flags", [ORDERS, EVENTS])
def test_a_half_written_group_is_taken_back(flags):
    for shop in "", "1", "12\n":
        assert feed("a.csv", lines := ["1,10,tea,12\n", f"2,20,tea,{shop}"], flags).status == 0
    assert len(check_whole(lines, flags)) == 1


@pytest.mark.parametrize("flags", [ORDERS, f"{EVENTS} --sorted"])
def test_reorder_holds_groups_for_the_next_run(flags):
    lines = ["1,26,tea,ann\n", "3,30,tea,bob\n", "2,28,jam,ann\n", "4,35,jam,bob\n"]
    assert "2 held back" in feed("a.csv", lines[:2], f"{flags} --reorder 5").err
    assert feed("b.csv", lines[2:], flags).status == 0
    assert [(row["group"], row["items"]) for row in records("mine --state state")] == [
        ("ann", ["jam"]),
        ("ann", ["tea"]),
        ("bob", ["tea"]),
    ]


def test_parquet_s_integer_groups_stay_so_beside_text():
    rows = "SELECT 1 AS id, 10 AS \"at\", 'tea' AS item, 12 AS shop"
    duckdb.sql(rows).write_parquet("a.parquet")
    for modified in 1, 2:
        os.utime("a.parquet", (modified, modified))
        assert records("mine a.parquet --state state", ORDERS)[0]["group"] == 12
    assert feed("b.csv", ["1,10,tea,12\n", "2,20,tea,12\n"], ORDERS).status == 0
    assert [(row["group"], row["support"]) for row in records("mine --state state")] == [(12, 2)]


PLAIN = EVENTS.removeprefix("--by shop")


@pytest.mark.parametrize(
    ("first", "then", "message"),
    [
        (EVENTS, PLAIN, "--by is for all transactions or for none"),
        (PLAIN, EVENTS, "--by is for all transactions or for none"),
        (EVENTS, f"--by id {PLAIN}", "with --by shop: give that too"),
    ],
)
def test_a_night_with_other_groups_is_refused(first, then, message):
    assert feed("a.csv", ["1,10,tea,ann\n"], first).status == 0
    before = Path("state").read_bytes()
    status, _, err = feed("b.csv", ["2,20,tea,bob\n"], then)
    assert status == 2 and message in err
    assert Path("state").read_bytes() == before


@pytest.mark.parametrize("flags", [EVENTS, "--item item --time at"])
def test_a_run_that_feeds_nothing_refuses_groups_that_the_state_lacks(flags):
    feed("night.csv", ["1,2024-03-01 09:00,tea,north\n"], flags)
    assert "was not made with --by id" in run("mine --state state --by id").err
    assert run("mine night.csv --item item --time at --state state --by id").status == 2
    if flags == EVENTS:
        assert records("mine --state state --by shop")[0]["group"] == "north"
