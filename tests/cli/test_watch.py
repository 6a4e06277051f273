"""`htkrimp watch`. The live tests wait for what they expect, and assert nothing about how soon."""

import gzip
import json
import os
import queue
import re
import shlex
import signal
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from command_line import records, run
from systems import windows_lacks
from watching import EVENTS, FLAGS, HEADER, OUTAGE, PATIENCE, append, fleet, table, watching


@pytest.mark.parametrize(("how", "step"), [("", 1), ("", -1), ("--sorted", 1), ("--reorder 5s", 1)])
def test_a_finished_file_is_replayed(how, step, tmp_path):
    if step < 0:
        pytest.importorskip("duckdb")
    (path := tmp_path / "jobs.csv").write_text(HEADER + table(OUTAGE[::step]).rstrip())
    assert records("watch", path, FLAGS, how) == EVENTS
    _, out, err = run("watch", path, FLAGS, how)
    assert out.splitlines() == [
        "1321  silent  db1: ping             last seen 1141, usually every 1m",
        "1801  back    db1: ping             last seen 1141, away for 11m",
    ]
    assert err.startswith("3 items watched, 0 silent; 2 events in 95 rows")


@pytest.mark.parametrize("step", [1, -1])
def test_no_bad_line_ends_it(step, tmp_path):
    if step < 0:
        pytest.importorskip("duckdb")
    bad = [
        b"soon,db1,ping",
        b"1500,db1",
        b'1500,db1,"ping',
        b"1500,db1,\xff",
        b"\0\0",
        b"1500,\xe9,a",
    ]
    lines = (HEADER + table(OUTAGE[::step])).encode().splitlines()
    lines[70:70] = [*bad, b"1500,,ping"]
    (path := tmp_path / "jobs.csv").write_bytes(b"\n".join(lines))
    assert records("watch", path, FLAGS) == EVENTS
    summary = run("watch", path, FLAGS).err
    assert "6 bad rows skipped" in summary and "1 row with no group skipped" in summary


def test_late_and_lone_times_are_counted(tmp_path):
    rows = [*OUTAGE[:40], (5, "db1"), OUTAGE[40], (90_000, "db2"), *OUTAGE[41:]]
    (path := tmp_path / "jobs.csv").write_text(HEADER + table(rows))
    assert records("watch", path, FLAGS, "--sorted") == EVENTS
    assert (
        "1 late row given the newest time\nwarning: 1 lone row far ahead"
        in run("watch", path, FLAGS, "--sorted").err
    )


def test_a_lone_time_is_not_sorted_to_the_end(tmp_path):
    (path := tmp_path / "jobs.csv").write_text(
        HEADER + table([*OUTAGE[:41], (90_000, "db2"), *OUTAGE[41:]])
    )
    assert records("watch", path, FLAGS) == records("watch", path, FLAGS, "--reorder 5s") == EVENTS


def test_a_state_goes_on_with_a_file_that_has_grown(tmp_path):
    path, state = tmp_path / "jobs.csv", ("--state", tmp_path / "state")
    rows = [*OUTAGE[:40], (90_000, "db1"), *OUTAGE[40:]]
    found = []
    for count in 50, 75, 75, len(rows), len(rows):
        path.write_text(HEADER + table(rows[:count]))
        found.append(records("watch", path, FLAGS, "--sorted", *state))
        silent = [row for row in records("watch", *state) if row["standing"] == "silent"]
        assert [(it["group"], it["deadline"]) for it in silent] == [("db1", 1321)] * (count == 75)
    assert found == [[], EVENTS[:1], [], EVENTS[1:], []]
    assert run("watch", "--min-steadiness 80%", *state).status == 0
    status, _, err = run("watch", "--max-gap 3x", *state)
    assert status == 2 and "was made without --max-gap" in err


def test_a_state_keeps_what_to_exclude_until_that_is_given_anew(tmp_path):
    path, state = tmp_path / "jobs.csv", ("--state", tmp_path / "state")
    found = []
    for count, words in (50, "--exclude ping"), (75, ""), (len(OUTAGE), "--exclude other"):
        path.write_text(HEADER + table(OUTAGE[:count]))
        found.append(records("watch", path, FLAGS, words, *state))
    assert found == [[], [], EVENTS[1:]]


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        ("--max-gap 5%", 2, "--max-gap must be a number of periods"),
        ("-o out.csv", 2, "table or jsonl"),
        ("--format basket", 1, "watching needs times"),
        (f"{FLAGS} --follow --where ts>5", 2, "--where needs a whole table"),
    ],
)
def test_misuse_is_named(words, status, cause, tmp_path):
    (path := tmp_path / "jobs.csv").write_text(HEADER + table(OUTAGE))
    outcome = run("watch", path, words)
    assert outcome.status == status and cause in outcome.err


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_pipe_a_signal_and_a_restart(number, tmp_path):
    words = "-", *FLAGS.split(), "--output-format", "jsonl", "--state", tmp_path / "state"
    with watching(*words) as process:
        process.write(HEADER + table(OUTAGE[:75]) + "1700,db")
        assert process.event() == EVENTS[0]
        assert "another run is using" in run("watch", *words).err
        status, rest, err = process.stop(number)
        assert (status, rest) == (130 * (number == signal.SIGINT), [])
        assert "3 items watched, 1 silent; 1 event in 75 rows" in err and "bad row" not in err
    with watching(*words) as process:  # as `tail -f` does, it repeats the last lines
        process.write(HEADER + table(OUTAGE[65:]))
        assert process.event() == EVENTS[1]
        assert process.stop(signal.SIGTERM)[:2] == (0, [])


def test_the_wall_clock_moves_a_stream_that_has_nothing():
    with watching("-", "--time", "at", "--item", "job", "--output-format", "jsonl") as process:
        process.write("".join(f'{{"at": {n / 100}, "job": "a"}}\n' for n in range(50)))
        assert process.event().items() >= {("event", "silent"), ("time", 0.52)}
        process.write('{"at": 900, "jo')
        process.write('b": "a"}\n')
        back = process.event()
        assert (back["event"], back["items"], back["time"]) == ("back", [], 900)


def test_the_files_of_several_hosts_are_followed(tmp_path):
    def write(rows):
        for host in {host for _, host in rows}:
            append(tmp_path / host, table(row for row in rows if row[1] == host))

    for host in "db0", "db1", "db2", "idle":
        (tmp_path / host).write_text(HEADER)
    write(OUTAGE[:75])
    words = *sorted(tmp_path.iterdir()), *FLAGS.split(), "--output-format", "jsonl"
    with watching(*words, "--follow") as process:
        assert process.event() == EVENTS[0]
        append(tmp_path / "db1", table([(1680, "db1")]))
        assert process.event() == EVENTS[1] | {"time": 1680}


def test_the_manuals_live_example(tmp_path):
    """Through growth, both kinds of rotation, a signal, a rotation meanwhile, and a restart."""
    manual = (Path(__file__).parents[2] / "docs" / "watching.md").read_text(encoding="utf-8")
    command = re.search(r"```sh\nhtkrimp watch (.*?)```", manual, re.S)[1]
    words = shlex.split(command.replace("\\\n", " "))
    log = tmp_path / Path(words[0]).name

    def lines(minutes, stopped=()):
        moments = [
            (datetime(2023, 12, 31, 23, 30) + timedelta(0, time), host)
            for time, host in fleet(minutes, stopped)
        ]
        return "".join(f"{time:%b %e %T} {host} backup[7]: done\n" for time, host in moments)

    log.write_text(lines(range(20)))
    with watching(log, *words[1:], "--year", "2023", cwd=tmp_path) as process:
        assert "3 items watched" in process.caught_up()
        append(log, lines(range(20, 26), ["db1"]))
        assert process.line().startswith("2023-12-31 23:52:01  silent  db1: backup")
        os.rename(log, f"{log}.1")
        append(f"{log}.1", lines([26]))
        log.write_text(lines(range(27, 29)))
        assert process.line().startswith("2023-12-31 23:56:01  back    db1: backup")
        log.write_text(lines(range(29, 36), ["db2"]))
        assert process.line().startswith("2024-01-01 00:01:02  silent  db2: backup")
        assert process.stop(signal.SIGTERM)[:2] == (0, [])
    append(log, lines(range(36, 38)))
    os.rename(log, f"{log}.2")
    log.write_text(lines(range(38, 45), ["db0"]))
    with watching(log, *words[1:], cwd=tmp_path) as process:
        assert process.line().startswith("2024-01-01 00:06:02  back    db2: backup")
        assert process.line().startswith("2024-01-01 00:10:00  silent  db0: backup")
        assert process.stop(signal.SIGTERM)[:2] == (0, [])
    with watching("-", *words[1:], cwd=tmp_path) as process:  # the same through a pipe
        process.write(lines(range(43, 45), ["db0"]) + lines(range(45, 47)))
        assert process.line().startswith("2024-01-01 00:15:00  back    db0: backup")


@pytest.mark.parametrize(
    ("copied", "older", "newer"),
    [
        (False, "jobs.csv.2.gz", "jobs.csv.1"),
        (True, "jobs.csv.2.gz", "jobs.csv.1"),
        (False, "jobs.2.csv.gz", "jobs.1.csv"),
        (True, "jobs-20270103.csv.gz", "jobs-20270104.csv"),
    ],
)
def test_a_restart_reads_all_that_was_rotated_meanwhile(copied, older, newer, tmp_path):
    log, packed = tmp_path / "jobs.csv", tmp_path / older
    words = log, *FLAGS.split(), "--follow", "--output-format", "jsonl", "--state", tmp_path / "s"
    (tmp_path / "jobs-2.csv").write_text(HEADER)
    log.write_text(HEADER + table(OUTAGE[:50]), newline="")
    with watching(*words) as process:
        process.caught_up()
        process.stop(signal.SIGTERM)
    append(tmp_path / "jobs-2.csv", table([(1300, "db1")]))  # another log, and no copy
    packed.write_bytes(gzip.compress((HEADER + table(OUTAGE[:70])).encode()))
    os.utime(packed, (later := os.path.getmtime(tmp_path / "s"), later))
    (tmp_path / newer).write_text(HEADER + table(OUTAGE[70:85]))
    if not copied:
        log.unlink()
    log.write_text(HEADER + table(OUTAGE[85:]))
    with watching(*words) as process:
        assert [process.event(), process.event()] == EVENTS
        assert process.stop(signal.SIGTERM)[:2] == (0, [])


def test_a_nightly_run_reads_what_was_rotated_too(tmp_path):
    pytest.importorskip("duckdb")
    log, state = tmp_path / "jobs.csv", ("--state", tmp_path / "state")
    log.write_text(HEADER + table(OUTAGE[:50]))
    assert records("watch", log, FLAGS, *state) == []
    (tmp_path / "jobs.1.csv.gz").write_bytes(gzip.compress((HEADER + table(OUTAGE[:85])).encode()))
    log.write_text(HEADER + table(OUTAGE[85:]))
    assert records("watch", log, FLAGS, *state) == EVENTS


def test_a_restart_takes_a_new_row_at_the_newest_time(tmp_path):
    path, state = tmp_path / "jobs.csv", ("--state", tmp_path / "state")
    path.write_text(HEADER + table(fleet(range(20)) + fleet(range(20, 25), ["db1"])))
    assert records("watch", path, FLAGS, *state) == EVENTS[:1]
    path.write_text(HEADER + table([(1442, "db2"), (1442, "db1")]))
    assert records("watch", path, FLAGS, *state) == [EVENTS[1] | {"time": 1442}]


@pytest.mark.parametrize(
    "name", ["", pytest.param("*.csv", marks=windows_lacks("unexpanded patterns"))]
)
def test_follow_refuses_what_it_would_only_replay(name, tmp_path):
    (tmp_path / "jobs.csv").write_text(HEADER + table(OUTAGE))
    status, _, err = run("watch", tmp_path / name, FLAGS, "--follow")
    assert status == 2 and "one by one" in err


def test_a_banner_and_a_long_line_do_not_blind_it():
    pattern = r"(?P<time>\S+ +\S+ \S+) (?P<host>\S+) (?P<item>\w+)"
    with watching("-", "--pattern", pattern, "--by", "host", "--year", "2023") as process:
        process.write("-- Logs begin at some time --\n")
        assert "1 bad row" in process.caught_up()
        process.write("x" * 500_000 + "\n")
        for time, host in OUTAGE:
            process.write(f"Mar  1 00:{time // 60:02}:{time % 60:02} {host} ping {'x' * 10_000}\n")
        assert process.line().startswith("2023-03-01 00:22:01  silent  db1: ping")


def test_a_stream_of_nothing_but_late_rows_is_silent():
    with watching("-", "--time", "at", "--item", "job", "--output-format", "jsonl") as process:
        process.write("at,job\n" + "".join(f"{9 + n / 10},a\n" for n in range(50)))
        for _ in range(100 * PATIENCE):
            process.write("1,a\n")
            with suppress(queue.Empty):
                assert json.loads(process.out.get(timeout=0.01))["items"] == []
                return
        pytest.fail("no event came")
