import errno
import os
import shutil
from pathlib import Path

import pytest
from command_line import itemsets, records, run, start
from systems import missing, needs_dev_full

import htkrimp

DAYS = {"monday": "a b\na\nb c\n", "tuesday": "a b\nc\n", "wednesday": "a\na c\na\n"}


@pytest.fixture(autouse=True)
def days(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in DAYS.items():
        Path(name).write_text(text)


@pytest.fixture
def saved():
    assert run("mine monday --state state --max-gap 4").status == 0
    return Path("state").read_bytes()


def test_day_by_day_is_as_all_at_once(saved):
    assert "2 transactions added to state" in run("mine tuesday --state state --max-gap 4").err
    whole = itemsets("mine", *DAYS, "--max-gap 4")
    assert itemsets("mine wednesday --state state") == whole
    assert itemsets("mine --state state") == whole
    assert itemsets("mine --state state --query-gap 3") == itemsets("mine", *DAYS, "--max-gap 3")
    assert list(htkrimp.Miner.load("state").top()) == whole


def test_the_same_command_twice_counts_once(saved):
    again = run("mine monday --state state --max-gap 4")
    assert again.out == run("mine monday --max-gap 4").out
    assert "state is unchanged, 1 file skipped" in again.err
    assert Path("state").read_bytes() == saved


def test_a_pattern_that_matches_old_files_feeds_the_new_ones(saved):
    os.rename("monday", "archived")
    assert itemsets("mine archived tuesday --state state") == itemsets(
        "mine archived tuesday --max-gap 4"
    )


def test_one_name_may_hold_new_data_each_day(saved):
    Path("monday").write_text(DAYS["wednesday"])
    assert "from 6 transactions" in run("mine monday --state state").err


def test_a_copy_is_refused_unless_it_is_said_to_be_new(saved):
    shutil.copy("monday", "copy")
    status, _, err = run("mine copy --state state")
    assert status == 1 and "copy of" in err and "--again" in err
    assert "from 6 transactions" in run("mine copy --state state --again").err


def test_a_pipe_that_was_fed_is_refused():
    def pipe(data, *words):
        process = start("mine", "-", "--state", "state", *words)
        return process.communicate(data)[1].decode(), process.returncode

    Path("long").write_bytes(long := b"".join(b"a x%d\n" % (row % 97) for row in range(50_000)))
    assert pipe(long)[1] == 0
    message, status = pipe(long)
    assert status == 1 and "standard input: it looks like a copy" in message
    assert "copy of" in run("mine long --state state").err
    assert "changed copy" in pipe(long[:-2] + b"y\n")[0]
    assert "down to line 50,000" in pipe(long + b"b\n")[0]
    assert "from 100,000 transactions" in pipe(long.replace(b"x", b"y"))[0]
    assert "from 150,000 transactions" in pipe(long, "--again")[0]


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("mine tuesday --max-gap 5", 2, "state was made with --max-gap 4"),
        ("mine tuesday --window 5", 2, "state was made without --window"),
        ("mine tuesday --history", 2, "state was made without --history"),
        ("mine tuesday --query-gap 5", 2, "--query-gap"),
        ("overdue tuesday", 2, "--history"),
        ("mine tuesday missing", 1, f"missing: {missing('missing')}"),
        ("mine tuesday bad", 1, "bad, line 1"),
        pytest.param("mine tuesday -o /dev/full", 1, "/dev/full: No space", marks=needs_dev_full),
    ],
)
def test_a_failed_run_leaves_the_state(saved, words, status, message):
    Path("bad").write_bytes(b"a \0\n")
    outcome = run(words, "--state state")
    assert outcome.status == status and message in outcome.err
    assert Path("state").read_bytes() == saved


def test_a_file_that_is_no_state_is_left_alone():
    status, _, err = run("mine monday --state tuesday")
    assert status == 1 and "tuesday is not an htkrimp checkpoint" in err
    assert Path("tuesday").read_text() == DAYS["tuesday"]
    assert run("mine --state missing").status == 1 and not Path("missing").exists()


def test_overlapping_runs_take_turns(saved):
    with start("mine", "-", "--state", "state") as slow:
        slow.stdin.write(b"slow\n" * 100_000)  # more than a pipe holds, so it is being read
        slow.stdin.flush()
        with start("mine", "tuesday", "--state", "state") as quick:
            waiting = quick.stderr.readline()
            asked = run("mine --state state")
            slow.communicate()
    assert b"waiting for another run" in waiting and "from 3 transactions" in asked.err
    assert (slow.returncode, quick.returncode) == (0, 0)
    assert htkrimp.Miner.load("state").transactions == 100_005
    assert sorted(os.listdir()) == sorted([*DAYS, "state"])


@pytest.mark.parametrize("step", ["fsync", "replace"])
def test_a_failed_save_leaves_the_output_too(saved, monkeypatch, step):
    def failing(*arguments):
        if any(path.read_bytes().startswith(saved[:8]) for path in Path().glob(".*.tmp")):
            raise OSError(errno.EIO, os.strerror(errno.EIO))
        return real(*arguments)

    Path("top.csv").write_text("yesterday's")
    real = getattr(os, step)
    monkeypatch.setattr(os, step, failing)
    status, _, err = run("mine tuesday --state state -o top.csv")
    assert status == 1 and "state: Input/output error" in err
    assert (Path("top.csv").read_text(), Path("state").read_bytes()) == ("yesterday's", saved)


def test_the_state_is_saved_though_the_reader_leaves():
    with start("mine", "monday", "--state", "state") as process:
        process.stdout.close()
        assert process.wait() == 0
    assert htkrimp.Miner.load("state").transactions == 3


def test_all_commands_share_a_state():
    assert records("explain monday --items a --state state --max-gap 2")[0]["support"] == 2
    assert itemsets("overdue tuesday wednesday --state state") == [(("b",), 3, 4)]
    assert records("explain --items b c --state state")[0]["support"] == 1
    assert itemsets("mine --state state") == itemsets("mine", *DAYS, "--max-gap 2")


@pytest.mark.parametrize("order", [1, -1])
def test_a_number_and_its_text_are_one_item_as_it_first_came(order):
    pandas = pytest.importorskip("pandas")
    pandas.DataFrame({"id": [1, 2, 2, 2, 2], "item": [7, 7, -3, 2**62, 8]}).to_parquet("a.parquet")
    Path("b.csv").write_text(f"id,item\n3,7\n3,-3\n3,007\n4,7\n4,{2**62}\n4,9\n")
    files, flags = ["a.parquet", "b.csv"][::order], "--transaction id --item item --max-length 1"
    for file in files:
        found = itemsets("mine", file, flags, "--state state")
    first = int if order == 1 else str
    supports = {first(7): 4, first(-3): 2, first(2**62): 2, 8: 1, "9": 1, "007": 1}
    assert {items[0]: support for items, support, _ in found} == supports
    assert itemsets("mine", *files, flags, "-k 1") == [(("7",), 4, 1)]  # one table, of text
