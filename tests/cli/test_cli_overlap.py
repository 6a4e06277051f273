"""However an export is cut into runs, a state answers as for the whole, or refuses the run."""

import os
import pickle
import random
import shutil
from array import array
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from command_line import itemsets, run
from systems import WINDOWS

import htkrimp
from htkrimp.cli.ledger import orders, screens
from htkrimp.core.lines import hash_rows

pytest.importorskip("duckdb")

ORDERS = "--transaction id --item item --time at"
UNTIMED = "--transaction id --item item"
EVENTS = "--item item --time at"
FILTERED = "--format basket --skip-columns at --where id>0"
HEADER = "id,at,item\n"
ASKED = "-k 300 --max-length 3"
ITEMS = ["milk", "bread", "jam", "tea", "teapot", "eggs", "rice", "salt"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def export(count=40, seed=0, steps=(0, 1, 7, 200)):
    """A long table's lines, in order of time. Some orders share a minute, and some take two."""
    pick, time, lines = random.Random(seed), datetime(2024, 3, 1, 9), []
    for id in range(100, 100 + count):
        time += timedelta(minutes=pick.choice(steps))
        for item in pick.sample(ITEMS, pick.randint(1, 4)):
            time += timedelta(minutes=1 if pick.random() < 0.1 else 0)
            lines.append(f"{id},{time:%Y-%m-%d %H:%M},{item}\n")
    return lines


LINES = export()
CUT = next(n for n in range(50, 99) if LINES[n - 1][:3] == LINES[n][:3])  # inside an order
END = next(
    n
    for n in range(CUT, 99)
    if LINES[n - 1][4:20] != LINES[n][4:20] and LINES[n - 1][:3] != LINES[n][:3]
)


def by_product(lines):
    return sorted(lines, key=lambda line: line.split(",")[2])


def attempt(name, lines, flags):
    """Runs with this export. If that is refused, the state has to be as it was."""
    Path(name).write_text(HEADER + "".join(lines))
    before = os.path.exists("state") and Path("state").read_bytes()
    status, _, err = run("mine", name, flags, "--state state")
    if status:
        assert status == 1 and "unexpected" not in err, err
        assert before == (os.path.exists("state") and Path("state").read_bytes())
    return status, err


def feed(name, lines, flags=ORDERS):
    status, err = attempt(name, lines, flags)
    assert status == 0, err
    return err


def refused(name, lines, flags=ORDERS):
    status, err = attempt(name, lines, flags)
    assert status == 1, err
    return err


def check_whole(lines, flags=ORDERS):
    Path("whole.csv").write_text(HEADER + "".join(lines))
    answer, whole = (run("mine", it, ASKED) for it in ("--state state", f"whole.csv {flags}"))
    assert (answer.out, answer.err.split(",")[0]) == (whole.out, whole.err.split(",")[0])


# ---- With times ----


@pytest.mark.parametrize(
    ("again", "flags", "name"),
    [
        (6, ORDERS, "tuesday.csv"),
        (30, f"{ORDERS} --every 1h", "monday.csv"),
        (END, ORDERS, "tuesday.csv"),
        (6, EVENTS, "monday.csv"),
        (2, f"{EVENTS} --sorted", "tuesday.csv"),
        (30, f"{EVENTS} --every 1h", "tuesday.csv"),
        (END, f"{EVENTS} --sorted", "tuesday.csv"),
    ],
)
def test_the_last_lines_again_are_passed_over_and_counted(again, flags, name):
    feed("monday.csv", LINES[:END], flags)
    assert f"{again} rows passed over" in feed(name, LINES[END - again :], flags)
    check_whole(LINES, flags)


@pytest.mark.parametrize("flags", [ORDERS, EVENTS])
def test_since_the_last_time_inclusive(flags):
    lines = export(steps=[0, 0, 0, 5])
    feed("monday.csv", lines[:60], flags)
    since = [line for line in lines if line[4:20] >= lines[59][4:20]]
    feed("tuesday.csv", by_product(since), flags)
    check_whole(lines, flags)


@pytest.mark.parametrize("flags", [ORDERS, EVENTS])
def test_a_wide_overlap_sorted_by_product(flags):
    feed("monday.csv", by_product(LINES[:END]), flags)
    assert f"{END - 9} rows passed over" in feed("tuesday.csv", by_product(LINES[9:]), flags)
    check_whole(LINES, flags)


@pytest.mark.parametrize("flags", [ORDERS, UNTIMED, f"{ORDERS} --every 1d"])
@pytest.mark.parametrize("grown", [False, True])
def test_an_order_that_is_cut_in_two_is_one_transaction(grown, flags):
    feed("monday.csv", LINES[:CUT], flags)
    check_whole(LINES[:CUT], flags)
    feed(*(("monday.csv", LINES) if grown else ("tuesday.csv", LINES[CUT:])), flags)
    check_whole(LINES, flags)


def test_the_orders_of_several_tills_may_all_be_cut():
    lines = [f"{id},2024-03-01 23:5{n},{ITEMS[n + id]}\n" for n in range(3) for id in range(3)]
    lines += ["1,2024-03-02 00:01,salt\n", "3,2024-03-02 00:02,salt\n"]
    for night, line in enumerate(lines):
        feed(f"{night}.csv", [line])
    check_whole(lines)


def test_python_has_the_last_orders_too():
    feed("monday.csv", LINES[:CUT])
    miner = htkrimp.Miner.load("state")
    whole = htkrimp.read("monday.csv", transaction="id", item="item", time="at")
    expected = list(htkrimp.mine(whole))
    assert list(miner.top()) == list(pickle.loads(pickle.dumps(miner)).top()) == expected
    miner.save("state")
    assert "cannot tell" in refused("tuesday.csv", LINES[CUT - 6 :])
    feed("tuesday.csv", LINES[END:])
    check_whole(LINES[:CUT] + LINES[END:])


def test_an_order_that_goes_on_too_late_is_refused(monkeypatch):
    for module in screens, orders:
        monkeypatch.setattr(module, "TAIL", 2)
    feed("monday.csv", [f"{id},2024-03-01 10:0{id},milk\n" for id in range(4)])
    assert "line 2: this row goes on with" in refused("tuesday.csv", ["1,2024-03-01 10:09,jam\n"])


def test_daily_ids_part_the_days_of_the_chosen_zone():
    times = ["01T12:00", "01T13:30", "01T14:30", "01T23:30", "02T00:30", "02T15:00"]
    lines = [f"1,2024-03-{time}Z,{item}\n" for time, item in zip(times, ITEMS, strict=False)]
    flags = f"{ORDERS} --daily-ids --timezone +10:00"
    feed("a.csv", lines[:3], flags)
    feed("b.csv", lines[2:], flags)
    check_whole(lines, flags)
    assert htkrimp.Miner.load("state").transactions == 3


def test_receipt_numbers_may_start_again_each_day():
    days = [[f"{id},2024-03-0{day} 1{id}:00,{ITEMS[id]}\n" for id in range(4)] for day in (1, 2, 3)]
    feed("1.csv", days[0])
    assert "--daily-ids" in refused("2.csv", days[0][-1:] + days[1])
    assert "1 row passed over" in feed("2.csv", days[0][-1:] + days[1], f"{ORDERS} --daily-ids")
    feed("3.csv", days[2])
    check_whole([line for day in days for line in day], f"{ORDERS} --daily-ids")


@pytest.mark.parametrize("flags", [ORDERS, EVENTS])
@pytest.mark.parametrize("id", ["100", "999"])
def test_an_earlier_row_that_was_not_fed_is_late(id, flags):
    feed("monday.csv", LINES[:END], flags)
    lines = [f"{id}{LINES[0][3:21]}forgotten\n", *LINES]
    assert "times must not decrease" in refused("tuesday.csv", lines, flags)
    summary = feed("tuesday.csv", lines, f"{flags} --allow-late")
    assert f"{END} rows passed over" in summary and "1 late row given the newest time" in summary
    last = [line for line in LINES if line[:3] == LINES[END - 1][:3]]
    newest = last[0 if flags == ORDERS else -1][4:20]
    check_whole([*LINES[:END], f"998,{newest},forgotten\n", *LINES[END:]], flags)


@pytest.mark.parametrize("flags", [ORDERS, EVENTS])
def test_an_export_that_is_edited_past_its_opening_is_read_whole(flags):
    lines = [line.replace("\n", ",open\n") for line in export(1200, steps=[1])]
    Path("all.csv").write_text("id,at,item,status\n" + "".join(lines[:2800]))
    assert run("mine all.csv --state state", flags).status == 0
    lines[2790] = lines[2790].replace("open", "paid")
    Path("all.csv").write_text("id,at,item,status\n" + "".join(lines))
    assert "2,800 rows passed over" in run("mine all.csv --state state", flags).err
    check_whole(export(1200, steps=[1]), flags)


def test_parquet_may_be_written_again_and_overlap_text():
    pandas = pytest.importorskip("pandas")
    lines = [f"{line[:21]}{ITEMS.index(line[21:-1])}\n" for line in LINES]
    for span in slice(0, 20), slice(10, END):
        Path("part.csv").write_text(HEADER + "".join(lines[span]))
        pandas.read_csv("part.csv", parse_dates=["at"]).to_parquet("sales.parquet")
        assert run("mine sales.parquet --state state", ORDERS).status == 0
    assert "6 rows passed over" in feed("rest.csv", lines[END - 6 :])
    check_whole(lines)


def test_a_fraction_does_not_hide_the_whole_times_that_were_fed():
    for flags in ORDERS, EVENTS:
        feed("monday.csv", ["1,10,milk\n", "2,20,tea\n", "3,30,jam\n"], flags)
        assert "2 rows" in feed("tuesday.csv", ["2,20,tea\n", "3,30,jam\n", "4,30.5,tea\n"], flags)
        os.remove("state")


@pytest.mark.parametrize("start", [20, CUT - 1])
def test_files_of_one_run_may_overlap_if_they_have_ids(start):
    Path("monday.csv").write_text(HEADER + "".join(LINES[:CUT]))
    for flags in EVENTS, f"{EVENTS} --sorted":
        assert "in a run each" in refused("tuesday.csv", LINES[start:], f"monday.csv {flags}")
    feed("tuesday.csv", LINES[start:], f"monday.csv {ORDERS}")
    check_whole(LINES)


def test_a_window_keeps_hashes_only_as_far_back_as_the_exports_reach():
    lines, sizes = export(4000, steps=[1, 2]), []
    for start in range(0, 9000, 1000):
        feed("sales.csv", lines[max(start - 1500, 0) : start + 1000], f"{ORDERS} --window 50")
        sizes.append(os.path.getsize("state"))
    check_whole(lines[:9000], f"{ORDERS} --window 50")
    assert sizes[-1] < 1.2 * sizes[5]
    assert refused("all.csv", by_product(lines[:9000]), f"{ORDERS} --allow-late")


@pytest.mark.parametrize(
    ("flags", "missing"),
    [
        (ORDERS, '--where "id>100"' if WINDOWS else "--where 'id>100'"),
        (f"{EVENTS} --where id>0", "--transaction id"),
        ("--transaction id --item id --time at --where id>0", "--item item"),
    ],
)
def test_a_night_that_reads_the_same_table_otherwise_is_refused(flags, missing):
    feed("monday.csv", LINES[:END], f"{ORDERS} --where id>100")
    Path("tuesday.csv").write_text(HEADER + "".join(LINES[END:]))
    status, _, err = run("mine tuesday.csv --state state", flags)
    assert status == 2 and missing in err
    feed("tuesday.csv", LINES[END:], f"{ORDERS} --where true")


class TestRowsWithoutIds:
    def test_each_row_that_was_fed_excuses_one(self):
        lines = ["0,10,ping\n", "0,20,ping\n", "0,20,ping\n", "0,20,ping\n", "0,30,ping\n"]
        feed("a.csv", lines[:3], EVENTS)
        assert "3 rows passed over" in feed("b.csv", lines, EVENTS)
        check_whole(lines, EVENTS)

    @pytest.mark.parametrize("again", ["20\ta\tb\r\n", '20\t"a"\tb\n', "20\tb\ta\n"])
    def test_a_row_is_known_however_it_is_written(self, again):
        for name, lines in ("a.txt", "10\ta\n20\ta\tb\n"), ("b.txt", f"{again}30\tb\n"):
            Path(name).write_text(lines, newline="")
            err = run("mine", name, "--format pami --state state").err
        assert "1 row passed over" in err
        assert htkrimp.Miner.load("state").transactions == 3

    def test_rows_of_the_same_day_that_are_only_alike_are_new(self):
        first = [f"0,2024-03-01,{item}\n" for item in ("tea", "jam", "milk")]
        second = [f"0,2024-03-01,{item}\n" for item in ("tea", "eggs", "milk")]
        feed("a.csv", first, EVENTS)
        assert "passed over" not in feed("b.csv", second, EVENTS)
        check_whole(first + second, EVENTS)

    @pytest.mark.parametrize("rotated", [False, True])
    def test_a_log_may_go_on_with_the_same_line(self, rotated):
        lines = ["0,10,pong\n", "0,20,ping\n", "0,20,ping\n", "0,30,pong\n"]
        feed("app.log", lines[:2], EVENTS)
        if rotated:
            os.rename("app.log", "app.log.1")
        feed("app.log", lines[2:] if rotated else lines, EVENTS)
        check_whole(lines, EVENTS)

    def test_rows_that_are_held_are_known(self):
        lines = [f"0,{time},{ITEMS[time % 8]}\n" for time in (1, 3, 2, 6, 5, 9, 8, 7, 12, 11, 99)]
        feed("a.csv", lines[:7], f"{EVENTS} --reorder 3")
        assert "5 rows passed over" in feed("b.csv", lines[2:], EVENTS)
        miner = htkrimp.Miner.load("state")
        assert miner.transactions + miner.held == len(lines)


# ---- Without times ----


def receipts(*baskets, first=1):
    return [f"{id},0,{item}\n" for id, it in enumerate(baskets, first) for item in it.split()]


MONDAY = receipts("milk bread", "tea jam eggs", "rice", "salt milk")


@pytest.mark.parametrize(
    "again",
    [MONDAY[2:], MONDAY[3:], MONDAY[-2:], [*MONDAY[3:], "4,0,tea\n"], by_product(MONDAY[:6])],
)
def test_ids_that_come_again_with_their_items_are_a_likely_repeat(again):
    feed("monday.csv", MONDAY, UNTIMED)
    lines = [line.replace(",0,", ",unread,") for line in again] + receipts("tea", first=5)
    assert "line 2: this id, like all that come again" in refused("tuesday.csv", lines, UNTIMED)
    feed("tuesday.csv", lines, f"{UNTIMED} --again")


@pytest.mark.parametrize("size", [20, 1000])
def test_a_sorted_overlap_that_cuts_two_orders_is_a_likely_repeat(size, monkeypatch):
    monkeypatch.setattr(orders, "TAIL", size)
    lines = receipts(*(f"milk jam x{n}" for n in range(60)))
    feed("monday.csv", lines[:121], UNTIMED)
    assert "that come again" in refused("tuesday.csv", by_product(lines[32:]), UNTIMED)


@pytest.mark.parametrize("changed", range(4))
def test_ids_of_which_one_has_other_items_have_started_again(changed):
    feed("monday.csv", MONDAY, UNTIMED)
    baskets = ["bread milk", "jam eggs tea", "rice", "milk salt"]
    baskets[changed] = "teapot"
    assert "4 transactions added" in feed("tuesday.csv", receipts(*baskets), UNTIMED)


def test_an_order_is_known_after_it_was_cut():
    feed("1.csv", MONDAY[:3], UNTIMED)
    feed("2.csv", MONDAY[3:4], UNTIMED)
    feed("3.csv", MONDAY[4:], UNTIMED)
    check_whole(MONDAY, UNTIMED)
    assert "that come again" in refused("4.csv", by_product(MONDAY[2:5]), UNTIMED)


# ---- A half-written line ----

HALF = [*LINES[:CUT], f"{LINES[CUT - 1][:21]}teacups\n", *LINES[CUT:]]


@pytest.mark.parametrize(
    "flags", [ORDERS, UNTIMED, EVENTS, f"{EVENTS} --sorted", f"{EVENTS} --every 1d", FILTERED]
)
def test_a_whole_line_takes_the_place_of_its_half(flags):
    for length in 23, 28:
        feed("sales.csv", half := [*HALF[:CUT], HALF[CUT][:length]], flags)
        check_whole(half, flags)
    feed("sales.csv", [*HALF[: CUT + 2], HALF[CUT + 2][:-2]], flags)
    feed("sales.csv", HALF, flags)
    check_whole(HALF, flags)


@pytest.mark.parametrize("flags", [ORDERS, EVENTS])
def test_a_half_line_is_taken_back_below_a_byte_order_mark(flags):
    for rest in "mi", "milk\n":
        Path("a.csv").write_text(f"{HEADER}1,10,tea\n2,20,{rest}", "utf-8-sig")
        assert run("mine a.csv --state state", flags).status == 0
    check_whole(["1,10,tea\n", "2,20,milk\n"], flags)


@pytest.mark.parametrize("flags", [ORDERS, EVENTS, UNTIMED])
def test_a_line_may_grow_in_a_column_that_is_not_read(flags):
    for note in "", "gi", "gift\n":
        Path("a.csv").write_text(f"id,at,item,note\n1,10,tea,\n1,10,jam,\n2,20,milk,{note}")
        assert run("mine a.csv --state state", flags).status == 0
    check_whole(["1,10,tea\n", "1,10,jam\n", "2,20,milk\n"], flags)


@pytest.mark.parametrize("flags", [ORDERS, EVENTS])
def test_a_half_line_that_was_skipped_is_fed_whole(flags):
    feed("sales.csv", [*LINES[:CUT], LINES[CUT][:9]], f"{flags} --skip-bad-rows")
    feed("sales.csv", LINES, flags)
    check_whole(LINES, flags)


@pytest.mark.parametrize("flags", [ORDERS, EVENTS])
def test_exports_that_simply_end_so_may_overlap(flags):
    feed("monday.csv", [*LINES[: END - 1], LINES[END - 1].strip()], flags)
    assert "6 rows passed over" in feed("tuesday.csv", LINES[END - 6 :], flags)
    check_whole(LINES, flags)


def noted(lines, note):
    """With a column that is not read, before the item, in which the first line is edited."""
    notes = [note, *["x"] * len(lines)]
    return "note,id,at,item\n" + "".join(map("{},{}".format, notes, lines))


@pytest.mark.parametrize("flags", [ORDERS, EVENTS, f"{EVENTS} --sorted"])
@pytest.mark.parametrize("lengths", [[23], [23, 23, 28], [28, 99]])
def test_a_half_line_is_taken_back_from_a_file_that_is_edited_higher_up(flags, lengths):
    for night, length in enumerate(lengths):
        half = [*HALF[:CUT], HALF[CUT][:length].strip()]
        Path("a.csv").write_text(noted(half, f"night {night}"))
        assert run("mine a.csv --state state", flags).status == 0
        check_whole(half, flags)
    Path("a.csv").write_text(noted(HALF, "last night"))
    assert run("mine a.csv --state state", flags).status == 0
    check_whole(HALF, flags)


@pytest.mark.parametrize("flags", [ORDERS, EVENTS, f"{EVENTS} --sorted"])
@pytest.mark.parametrize("first", [0, CUT])
def test_a_half_line_is_taken_back_in_a_partitioned_folder(flags, first):
    os.mkdir("land=uk")
    nights = [[*HALF[first:CUT], HALF[CUT][:length]] for length in (23, 28)]
    for lines in *([HALF[:9]] if first == 0 else []), *nights, HALF[first:]:
        feed("land=uk/a.csv", lines, f"{flags} --where land='uk'")
        check_whole(lines, flags)


@pytest.mark.parametrize("flags", [ORDERS, EVENTS])
def test_rolling_exports_that_end_with_no_line_end_lose_no_row(flags):
    for start, end in (0, 20), (10, 40), (39, END), (END, len(LINES)):
        feed("sales.csv", [*LINES[start : end - 1], LINES[end - 1].strip()], flags)
    check_whole(LINES, flags)


@pytest.mark.parametrize("flags", [ORDERS, EVENTS])
def test_a_line_that_may_be_a_half_line_grown_or_a_new_row_is_refused(flags):
    feed("sales.csv", ["1,10,jam\n", "2,20,tea"], flags)
    assert "may finish the last line" in refused("sales.csv", ["2,20,teapot"], flags)


def test_the_half_lines_of_several_logs_are_taken_back():
    logs = {
        host: [f"{time} {host}-{time % 3}x\n" for time in range(n, 40, 2)]
        for n, host in enumerate("ab")
    }
    flags = ("--pattern", Path(r"(?P<time>\d+) (?P<item>\S+)"))
    for count in 5, 11, 20:
        for host, lines in logs.items():
            Path(host).write_text("".join(lines[:count])[: -2 if count < 20 else None])
        status, _, err = run("mine a b --state state --reorder 4", *flags)
        assert status == 0, err
    miner = htkrimp.Miner.load("state")
    miner.flush()
    assert list(miner.top(20)) == itemsets("mine a b -k 20", *flags)


# ---- Any cutting ----


def cuttings(pick, lines, overlapping):
    """Runs that each start no later than the last ended, and may end in the middle of a line."""
    ends, start = [*sorted(pick.sample(range(1, len(lines)), 3)), len(lines)], 0
    for end in ends:
        yield lines[start:end]
        start = pick.choice([end, max(end - 1, 0), pick.randrange(end + 1)]) if overlapping else end


@pytest.mark.parametrize("seed", range(9))
def test_any_cutting_gives_the_answer_of_the_whole_or_an_error(seed, monkeypatch):
    pick = random.Random(seed)
    for module in screens, orders:
        monkeypatch.setattr(module, "TAIL", [2, 1000][seed % 2])
    flags = [ORDERS, EVENTS, UNTIMED][seed % 3]
    settings = pick.choice(["", "--window 12", "--history", "--every 3h" * (flags != UNTIMED)])
    lines, fed = export(25, seed), 0
    for night, part in enumerate(cuttings(pick, lines, overlapping=True)):
        name = pick.choice(["sales.csv", f"night-{night}.csv"])
        if flags == ORDERS and "window" not in settings and pick.random() < 0.5:
            part = by_product(part)
        end = max(map(lines.index, part)) + 1
        if pick.random() < 0.5:
            part = [*part[:-1], part[-1].strip()]
        status, err = attempt(name, part, f"{flags} {settings}")
        if status:  # which times leave no reason for. What is really new is still taken
            assert flags == UNTIMED, err
            feed(f"rest-{night}.csv", lines[fed:end], flags)
        check_whole(lines[: (fed := end)], f"{flags} {settings}")


@pytest.mark.parametrize("seed", range(4))
def test_a_file_may_be_fed_at_any_byte_as_it_grows(seed):
    pick = random.Random(seed)
    flags, text = [ORDERS, EVENTS, UNTIMED, FILTERED][seed % 4], "".join(export(15, seed))
    for end in sorted(pick.sample(range(200, len(text)), 5)):
        attempt("sales.csv", [text[:end]], flags)
    feed("sales.csv", [text], flags)
    check_whole([text], flags)


def test_the_hashes_of_rows_never_change():
    line, times = b"7\x1emilk\x1etea\x1e\n", array("q", [5])
    assert [*hash_rows(line, times), *hash_rows(line, times, True)] == [
        -3860324238132115319,
        3291134979602690321,
        -6601550799463007214,
    ]


@pytest.mark.parametrize("flags", [f"{UNTIMED} --where paid=1", f"{ORDERS} --where paid=1", ORDERS])
@pytest.mark.parametrize("cuts", [(61,), (62, 63), (60, 63, 66)])
def test_a_shop_export_may_be_cut_anywhere_and_its_nights_be_short(flags, cuts):
    lines = []
    for id in range(30):
        first = f"{id},2024-03-{id + 1:02} 10:00,tea,{int(id % 7 != 0)}\n"
        lines += [first, f"{id},,milk,\n", f"{id},,jam,\n"]
    Path("all.csv").write_text("id,at,item,paid\n" + "".join(lines))
    for start, end in zip((0, *cuts), (*cuts, None), strict=True):
        Path(f"{start}.csv").write_text("id,at,item,paid\n" + "".join(lines[start:end]))
        found = itemsets("mine", f"{start}.csv", flags, "--state state")
    assert found == itemsets("mine all.csv", flags)
    assert len(found) == 7


# ---- What 0.2.0 stored ----


@pytest.mark.parametrize("flags", [ORDERS, EVENTS])
class TestAReleasedState:
    """It has had LINES[:END], as monday.csv."""

    @pytest.fixture(autouse=True)
    def state(self, folder, flags):
        name = "orders" if flags == ORDERS else "events"
        shutil.copy(Path(__file__).parents[1] / "released" / f"{name}-0.2.0.state", "state")

    def test_it_goes_on_and_then_settles_overlaps(self, flags):
        feed("tuesday.csv", LINES[END : END + 20], flags)
        assert "6 rows passed over" in feed("wednesday.csv", LINES[END + 14 :], flags)
        check_whole(LINES, flags)

    @pytest.mark.parametrize("late", ["", "--allow-late"])
    @pytest.mark.parametrize("lines", [LINES, LINES[END - 1 :], LINES[: END - 9]])
    def test_rows_that_it_has_no_hashes_of_are_not_counted_twice(self, lines, late, flags):
        refused("tuesday.csv", lines, f"{flags} {late}")
