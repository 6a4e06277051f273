"""A state knows its inputs by their content, so that nothing counts twice and nothing is lost."""

import bz2
import gzip
import os
import random
import shutil
from pathlib import Path

import pytest
from command_line import itemsets, run, start

import htkrimp
from htkrimp.cli.ledger.entries import facts_of
from htkrimp.cli.ledger.rotation import follows


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def lines(first, stop):
    return [f"everything n{n % 7} a{n % 100} b{n // 100}\n" for n in range(first, stop)]


def write(name, text, encoding="utf-8"):
    pack = {".gz": gzip.compress, ".bz2": bz2.compress}.get(Path(name).suffix, bytes)
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(pack("".join(text).encode(encoding)))


def fed(*words):
    """How many transactions the state holds after this command."""
    status, _, err = run("mine", *words, "--state state")
    assert status == 0, err
    return htkrimp.Miner.load("state").transactions


def refused(*words):
    before = Path("state").read_bytes()
    status, out, err = run("mine", *words, "--state state")
    assert (status, out, Path("state").read_bytes()) == (1, "", before)
    return err


@pytest.mark.parametrize("size", [1, 5, 4000])
@pytest.mark.parametrize("growth", [0, 3])
@pytest.mark.parametrize(
    "name", ["app.log", "app.log.gz", "app.log.1", "app-2024-03-01.log.bz2", "old/app.log.2.gz"]
)
def test_a_log_feeds_only_its_new_part_under_any_of_its_names(size, growth, name):
    write("app.log", lines(0, size))
    assert fed("app.log") == size
    os.remove("app.log")
    write(name, lines(0, size + growth))
    assert fed(name) == fed(name) == size + growth
    assert itemsets("mine --state state -k 30") == itemsets("mine -k 30", name)


def test_weeks_of_rotation_count_each_line_once():
    pick, written, logs = random.Random(1), 0, [[]]
    for _ in range(25):
        for _ in range(pick.randrange(3)):
            logs[0] += lines(written, written := written + pick.randrange(4))
            logs[:0] = [[]] * (pick.random() < 0.4)
        names = ["app.log", "app.log.1", *(f"app.log.{n}.gz" for n in range(2, len(logs)))]
        for name, log in zip(names, logs, strict=False):
            write(name, log)
        assert fed(*pick.sample(names[: len(logs)], len(logs))) == written


ROTATIONS = [
    ("app.log.10.gz", "app.log.2.gz", "app.log.1"),
    ("app.3.log.gz", "app.2.log.gz", "app.1.log.gz"),
    ("app-20270102.log.gz", "app-20270103.log.gz", "app-20270104.log"),
    ("app-2027-01-09.log", "app-2027-01-10.log", "app-2027-01-11.log"),
    ("app.log-20270102.bz2", "app.log-20270103", "app.log-20270104"),
]


def as_whole(count):
    write("whole/all.txt", lines(0, count))
    return itemsets("mine --state state -k 200") == itemsets("mine whole/all.txt -k 200")


@pytest.mark.parametrize("names", ROTATIONS)
@pytest.mark.parametrize("newest", [0, 4])
def test_naming_the_log_feeds_what_was_rotated_away_in_its_order(names, newest):
    write("app.log.11", ["from before the state\n"])
    write("app.log", lines(0, 10))
    fed("app.log")
    for name, span in reversed([*zip(names, [(0, 13), (13, 30), (30, 41)], strict=True)]):
        write(name, lines(*span))
    write("app.log", lines(41, 41 + newest))
    assert f"with the rotated {' and '.join(names)}" in run("mine app.log --state state").err
    assert fed("app.log") == 41 + newest and as_whole(41 + newest)


@pytest.mark.parametrize("names", [ROTATIONS[0], ROTATIONS[4]])
def test_rotated_files_are_fed_oldest_first_however_they_are_named(names):
    for name, first in zip([*names, "app.log"], range(0, 40, 10), strict=True):
        write(name, lines(first, first + 10))
    assert fed("app.log", *reversed(names)) == 40 and as_whole(40)


@pytest.mark.parametrize("first", [0, 5])
def test_a_log_that_was_empty_is_followed_through_its_rotation(first):
    write("app.log", lines(0, first))
    fed("app.log")
    os.rename("app.log", "app.log.1")
    write("app.log", [])
    assert fed("app.log") == first
    os.rename("app.log.1", "app.log.2")
    write("app.log.1.gz", lines(first, 9))
    write("app.log", lines(9, 12))
    assert fed("app.log") == 12 and as_whole(12)


def test_files_that_are_only_named_like_a_log_are_left_alone():
    write("sales.txt", lines(0, 9))
    fed("sales.txt")
    write("sales-2027-01-04.txt", ["a report\n"])
    write("sales.txt", lines(9, 20))
    write("sales.txt.gz", lines(9, 20))
    assert fed("sales.txt") == 20


FORMS = {
    "long.csv": ("id,item\n", "{0},milk\n{0},x{1}\n", "--transaction id --item item"),
    "timed.csv": (
        "at;items\n",
        "2024-03-{0:02};milk,x{1}\n",
        "--time at --item items --item-separator ,",
    ),
    "flags.csv": ("milk,jam,tea\n", "1,{1},0\n", ""),
    "rows.jsonl": ("", '{{"id": {0}, "items": ["milk", "x{1}"]}}\n', ""),
    "named.spmf": ("@CONVERTED_FROM_TEXT\n@ITEM=1=milk\n@ITEM=20=jam\n", "1 2{1} 10{0}\n", ""),
}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", FORMS)
def test_the_new_part_is_read_under_the_header(name, encoding):
    if name in ("long.csv", "timed.csv"):
        pytest.importorskip("duckdb")
    header, row, flags = FORMS[name]
    flags += " --encoding utf-16" * (encoding == "utf-16")
    for days in 14, 15, 28:
        write(name, [header, *(row.format(n + 1, n % 3 // 2) for n in range(days))], encoding)
        assert fed(name, flags) == days
    assert itemsets("mine --state state") == itemsets("mine", name, flags)


@pytest.mark.parametrize("indent", ["", " \t"])
def test_spmf_names_among_the_old_rows_still_hold(indent):
    write("a.spmf", text := f"@ITEM=1=milk\n1\n{indent}@ITEM=2=jam\n1 2\n")
    fed("a.spmf")
    write("a.spmf", text + "2\n2\n")
    fed("a.spmf")
    assert itemsets("mine --state state -k 1") == [(("jam",), 3, 2)]


def test_a_long_header_is_no_likeness():
    names = [f"@ITEM={n}=name{n}\n" for n in range(9000)]
    for day, rows in enumerate(["", "1 2\n3\n", "4\n5 6\n"]):
        write("today.spmf", [*names, rows])
        assert fed("today.spmf") == 2 * day


@pytest.mark.parametrize(
    ("text", "bad"), [("a b\nc\nd\n", "e \0\n"), ('["a"]\n["c"]\n["d"]\n', "[e\n")]
)
def test_an_error_in_the_new_part_names_the_files_line(text, bad):
    write("app.log", text * 2000)
    fed("app.log")
    write("app.log", text * 2001 + bad)
    assert "app.log, line 6004" in refused("app.log")


@pytest.mark.parametrize(
    ("first", "then", "count"),
    [("", "\n", 2), ("", "\r\nc\r\n", 3), ("\r", "\nc\r\n", 3), ("\r", "c\r", 3), ("", "\n\nc", 4)],
)
def test_a_last_line_may_get_its_end_later(first, then, count):
    write("app.log", "a\nb" + first)
    assert fed("app.log --keep-blank") == 2
    write("app.log", "a\nb" + first + then)
    assert fed("app.log --keep-blank") == count


@pytest.mark.parametrize("settings", ["", "--window 7", "--max-gap 9000", "--algorithm tkrimpe"])
@pytest.mark.parametrize("size", [0, 1, 32766, 40000])
def test_a_last_line_that_grows_takes_the_place_of_its_half(size, settings):
    write("app.log", [*lines(0, size), "everything br"])
    assert fed("app.log", settings) == size + 1
    write("app.log", [*lines(0, size), "everything bre"])
    assert fed("app.log") == size + 1
    write("app.log", ["jam\n"])
    write("app.log.1.gz", [*lines(0, size), "everything bread\n", "tea\n"])
    assert fed("app.log") == size + 3
    whole = itemsets("mine app.log.1.gz app.log -k 500 --max-length 1", settings)
    assert itemsets("mine --state state -k 500 --max-length 1") == whole


@pytest.mark.parametrize("size", [3, 4000])
def test_the_half_lines_of_several_logs_are_taken_back(size):
    a, b = lines(0, size), lines(size, 2 * size)
    write("a.log", [*a, "mi"])
    write("b.log", [*b, "te"])
    fed("a.log b.log")
    write("a.log", [*a, "milk\n"])
    write("b.log", [*b, "tea\n"])
    assert fed("a.log b.log") == 2 * size + 2
    write("whole.txt", [*a, *b, "milk\n", "tea\n"])
    assert itemsets("mine --state state -k 2000") == itemsets("mine whole.txt -k 2000")


def test_a_half_line_below_a_very_long_one_never_counts_twice():
    text = f"1\t{'a' * 900}\n" * 9 + "2\t" + "b\t" * 40000 + "b\n3\tmi"
    write("app.log", text)
    fed("app.log --format pami")
    write("app.log", text + "lk\n")
    assert "can no longer take it back" in refused("app.log --format pami")


def test_a_last_line_that_was_no_row_may_grow_into_one():
    write("app.log", "a\nb\n ")
    assert fed("app.log") == 2
    write("app.log", "a\nb\n c\n")
    assert fed("app.log") == 3


def test_spmf_names_hold_for_a_half_line():
    text = "@ITEM=1=milk\n1\n@ITEM=2=jam\n@ITEM=23=tea\n1 2"
    for more, last in ("", "jam"), ("3", "tea"):
        write("a.spmf", text + more)
        assert fed("a.spmf") == 2
        assert itemsets("mine --state state --min-length 2") == [((*sorted(["milk", last]),), 1, 2)]


def test_a_last_line_may_end_a_quoted_cell():
    write("a.csv", 'milk,jam\ntea,jam\nmilk,"green\ntea"')
    assert fed("a.csv --format basket") == 3


def test_a_bad_last_line_is_named():
    write("a.txt", lines(0, 3))
    fed("a.txt")
    write("b.txt", [*lines(3, 4000), "a \0"])
    assert "b.txt, line 3998" in refused("b.txt")


@pytest.mark.parametrize(("end", "after"), [("\r", 0), ("\n", 40000)])
def test_a_half_line_that_is_out_of_reach_is_an_error(end, after):
    write("app.log", f"a{end}milk br")
    write("other.log", lines(0, after))
    fed("app.log other.log")
    write("app.log", f"a{end}milk bread{end}")
    assert "can no longer take it back" in refused("app.log")


@pytest.mark.parametrize("size", [3, 10, 4000])
@pytest.mark.parametrize("growth", [0, 50])
@pytest.mark.parametrize("place", [0, 0.5, 1])
def test_a_file_with_a_line_removed_is_refused(size, growth, place):
    write("app.log", text := lines(0, size))
    fed("app.log")
    del text[int(place * (size - 1))]
    write("app.log", text + lines(size, size + growth))
    assert "changed copy" in refused("app.log")
    assert fed("app.log --again") == 2 * size - 1 + growth


@pytest.mark.parametrize("name", ["app.log", "export-2.txt"])
@pytest.mark.parametrize("first", [1500, 3994, 3997])
def test_a_file_that_overlaps_the_last_is_refused(first, name):
    write("app.log", lines(0, 4000))
    fed("app.log")
    write(name, lines(first, 9000))
    assert "changed copy" in refused(name)


def test_a_cycle_that_ends_a_day_may_start_the_next():
    write("monday.txt", ["start\n", *lines(0, 6) * 5])
    write("tuesday.txt", [*lines(0, 6) * 5, "stop\n"])
    assert fed("monday.txt tuesday.txt") == 62


@pytest.mark.parametrize("name", ["export.txt", "other.txt"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        (lines(0, 3000), sorted(lines(0, 3000))),
        (lines(0, 3000), lines(0, 3500)[::-1]),
        (lines(0, 3000), lines(1000, 2000)),
        (lines(0, 20), lines(0, 20)[::-1]),
        (lines(0, 500) * 3, sorted(lines(0, 500) * 3)),
    ],
)
def test_old_rows_in_another_order_or_from_the_middle_are_refused(old, new, name):
    write("export.txt", old)
    fed("export.txt")
    write(name, new)
    assert "looks like a changed copy" in refused(name)


def test_days_of_real_baskets_are_not_taken_for_each_other():
    pick = random.Random(3)
    for day in range(30):
        baskets = (pick.sample(range(30), pick.randint(1, 3)) for _ in range(40 << day % 6))
        write("today.txt", (" ".join(map(str, sorted(basket))) + "\n" for basket in baskets))
        fed("today.txt")
    assert fed("today.txt") == 5 * 40 * 63


def test_part_of_an_older_file_is_refused():
    write("may.txt", lines(0, 30))
    write("june.txt", lines(30, 60))
    fed("may.txt june.txt")
    write("sample.txt", lines(0, 10))
    assert "may.txt" in refused("sample.txt")


def test_a_new_part_that_was_fed_by_itself_is_refused():
    write("app.log", lines(0, 9))
    write("rest.txt", lines(9, 20))
    assert fed("app.log rest.txt") == 20
    write("app.log", lines(0, 25))
    assert "rest.txt" in refused("app.log")


@pytest.mark.parametrize(("growth", "words"), [(0, "a copy of"), (2, "down to line 9")])
def test_the_same_data_under_an_unrelated_name_is_refused(growth, words):
    write("day-1.txt", lines(0, 9))
    fed("day-1.txt")
    write("day-2.txt.gz", lines(0, 9 + growth))
    assert words in refused("day-2.txt.gz")


def test_a_copy_that_a_pattern_reads_without_times_is_refused():
    flags = r"(?P<item>n\d)"
    write("day-1.txt", lines(0, 9))
    fed("day-1.txt --pattern", flags)
    write("day-2.txt", lines(0, 9))
    assert "a copy of" in refused("day-2.txt --pattern", flags)


@pytest.mark.parametrize("name", ["today.txt", "day-{}.txt"])
def test_days_that_are_merely_alike_are_fed(name):
    pick = random.Random(2)
    for day in range(30):
        rows = pick.choices(["milk\n", "milk bread\n", "jam\n", "tea\n"], [6, 2, 1, 1], k=200)
        write(name.format(day), rows)
        assert fed(name.format(day)) == 200 * (day + 1)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("/l/syslog", "/l/syslog.1", True),
        ("/l/syslog.1", "/l/syslog.2.gz", True),
        ("/l/messages", "/l/messages-20240301.xz", True),
        ("/l/a.log.gz", "/l/a.log", True),
        ("/l/a.1.log", "/l/a.2.log.gz", True),
        ("/l/syslog.1", "/l/syslog", False),
        ("/l/syslog.2", "/l/syslog.1", False),
        ("/l/syslog.10", "/l/syslog.9.gz", False),
        ("/l/a.2.log", "/l/a.1.log", False),
        ("/l/day1", "/l/day12", False),
        ("/l/part-0001", "/l/part-0002", False),
        ("/web1/a.log", "/web2/a.log", False),
        ("/web/a.log", "/web2/a.log", False),
    ],
)
def test_which_names_are_one_logs(old, new, expected):
    assert follows(old, new) == expected


def test_a_file_that_is_named_twice_counts_once():
    write("a.txt", lines(0, 3))
    write("a.txt.gz", lines(0, 3))
    assert fed("a.txt ./a.txt a.txt.gz") == 3
    status, _, err = run("mine a.txt ./a.txt")
    assert status == 2 and "named twice" in err
    assert "from 6 transactions" in run("mine a.txt a.txt --again").err


def test_parquet_is_known_whole():
    pandas = pytest.importorskip("pandas")

    def export(ids):
        pandas.DataFrame({"id": ids, "item": "milk"}).to_parquet("sales.parquet")

    flags = "--transaction id --item item"
    export([1, 2])
    assert fed("sales.parquet", flags) == 2
    export([1, 2])
    assert fed("sales.parquet", flags) == 2
    shutil.copy("sales.parquet", "other.parquet")
    assert "a copy of" in refused("other.parquet", flags)
    export([1, 2, 3])
    assert "written again" in refused("sales.parquet", flags)
    os.replace("sales.parquet", "other.parquet")
    export([4])
    assert fed("sales.parquet --again", flags) == 3


def test_a_programs_own_notes_are_left_alone():
    miner = htkrimp.Miner()
    miner.notes["fed"] = ["shop.txt"]
    miner.save("state")
    write("a.txt", lines(0, 3))
    assert fed("a.txt") == 3
    assert htkrimp.Miner.load("state").notes["fed"] == ["shop.txt"]


def test_the_hashes_that_states_hold_never_change():
    write("a.txt", "milk bread and butter\r\njam")
    fed("a.txt")
    ((_, _, content, *_),) = htkrimp.Miner.load("state").notes["htkrimp.fed"]
    ends, sample = "47c47a4f5aa25910", "5aa2591047c47a4f"
    assert content == [26, "765420ee87fe5d3d5aa25910", 1494777424, ends, ends, sample]


class TestAReleasedState:
    """It has had old.log.gz, app.log, and "a d" from a pipe: 6 transactions."""

    LOG = "a b\na\nb c\n"

    @pytest.fixture(autouse=True)
    def state(self, folder, released):
        """The names that it holds are moved to this folder."""
        miner = htkrimp.Miner.load(released / "ledger.state")
        for entry in miner.notes["fed"][:2]:
            entry[0] = os.path.realpath(os.path.basename(entry[0]))
        miner.save("state")
        shutil.copy(released / "old.log.gz", ".")

    @pytest.mark.parametrize("name", ["app.log", "app.log.1.gz"])
    @pytest.mark.parametrize("more", ["", "d\n"])
    def test_its_logs_go_on(self, name, more):
        write(name, self.LOG + more)
        assert fed("old.log.gz", name) == 6 + len(more) // 2
        write(name, self.LOG + more + "e\n")
        assert fed("old.log.gz", name) == 7 + len(more) // 2

    @pytest.mark.parametrize(("name", "text"), [("copy.gz", LOG), ("old.log", "a c\nc\n")])
    def test_copies_are_refused(self, name, text):
        write(name, text)
        assert "copy of" in refused(name)

    def test_its_pipe_is_known(self):
        for data, status in (b"a d\n", 1), (b"a e\n", 0), (b"a e\n", 1):
            with start("mine", "-", "--state", "state") as process:
                process.communicate(data)
            assert process.returncode == status


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_long_table_that_the_first_release_fed_may_grow_but_not_change(encoding):
    rows = ["milk,jam,tea\n", *(f"1,{n % 2},{n % 3 // 2}\n" for n in range(20_000))]
    write("a.csv", rows, encoding)
    with htkrimp.Miner() as miner:
        miner.update("a.csv")
        miner.notes["fed"] = [[os.path.realpath("a.csv"), *facts_of("a.csv")]]
        miner.save("state")
    write("a.csv", [*rows[:-1], "0,0,1\n", "0,1,1\n"], encoding)
    assert "changed copy" in refused("a.csv")
    write("b.csv", [*rows, "0,1,1\n"], encoding)
    assert "down to line 20,001" in refused("b.csv")
    os.replace("b.csv", "a.csv")
    assert fed("a.csv") == 20_001
    assert itemsets("mine --state state") == itemsets("mine a.csv")


def test_each_sheet_of_a_workbook_is_an_input():
    pytest.importorskip("python_calamine")
    pandas = pytest.importorskip("pandas")
    pytest.importorskip("openpyxl")

    def export(**sheets):
        with pandas.ExcelWriter("sales.xlsx") as book:
            for name, ids in sheets.items():
                pandas.DataFrame({"id": ids, "item": "tea"}).to_excel(book, sheet_name=name)

    command = "sales.xlsx --transaction id --item item --sheet"
    export(may=[1, 2], june=[3])
    assert [fed(command, sheet) for sheet in ("may", "june", "may")] == [2, 3, 3]
    export(may=[1, 2], june=[3, 4, 5])
    assert fed(command, "may --sheet june") == 5
