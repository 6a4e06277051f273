"""What `htkrimp watch` keeps through a stop, a full disk and a restart."""

import json
import os
import signal
import threading
import time

import pytest
from command_line import run, start
from systems import windows_lacks
from watching import EVENTS, FLAGS, HEADER, OUTAGE, PATIENCE, append, fleet, table, watching

from htkrimp import Monitor
from htkrimp.sources.io.live import IDLE_POLLS, Followed

DAY = 86_400
AS_JSON = *FLAGS.split(), "--output-format", "jsonl"


def age(path, seconds):
    os.utime(path, (then := time.time() - seconds, then))


@pytest.mark.parametrize("hosts", [["all"], ["db0", "db1", "db2"]])
def test_a_log_that_has_been_dead_for_days_is_silent_at_once(hosts, tmp_path):
    for host in hosts:
        rows = (row for row in fleet(range(20)) if host in ("all", row[1]))
        (tmp_path / host).write_text(HEADER + table(rows))
        age(tmp_path / host, 3 * DAY)
    with watching(*hosts, *AS_JSON, "--follow", cwd=tmp_path) as process:
        event = process.event()
        assert (event["event"], event["items"], event["last_seen"]) == ("silent", [], 1142)


def test_what_was_written_during_a_stop_is_read_before_its_age_counts(tmp_path):
    log = tmp_path / "jobs.csv"
    words = log, *AS_JSON, "--follow", "--state", tmp_path / "state"
    log.write_text(HEADER + table(fleet(range(20))))
    with watching(*words) as process:
        process.caught_up()
        assert process.stop(signal.SIGTERM)[:2] == (0, [])
    append(log, table(fleet(range(20, 5000))))
    age(log, DAY)
    with watching(*words) as process:
        event = process.event()
        assert (event["items"], event["last_seen"]) == ([], 4999 * 60 + 2)
        assert process.stop(signal.SIGTERM)[:2] == (0, [])
    with watching(*words) as process:
        append(log, table(fleet([7000])))
        assert process.event()["event"] == "back"


def test_a_file_that_grows_is_not_judged_by_its_servers_clock(tmp_path):
    (path := tmp_path / "log").write_bytes(b"a\n")
    age(path, DAY)
    file = Followed(str(path))
    try:
        assert file.read(9) == b"a\n" and file.silence() == 0
        assert all(file.waits() for _ in range(IDLE_POLLS)) and file.silence() >= DAY
        append(path, "b\n")
        age(path, DAY - 5)
        assert file.read(9) == b"b\n"
        assert all(file.waits() for _ in range(IDLE_POLLS)) and file.silence() == 0
    finally:
        file.close()


def test_restarts_that_come_sooner_than_the_limit_add_up(tmp_path):
    words = "-", *AS_JSON, "--max-gap", "2s", "--state", tmp_path / "state"
    for _ in range(20):
        with watching(*words) as process:
            process.write(HEADER + table((n / 10, "db1") for n in range(50)))
            process.caught_up()
            time.sleep(0.6)
            if events := process.stop(signal.SIGTERM)[1]:
                assert json.loads(events[0])["event"] == "silent"
                return
    pytest.fail("no event came")


@windows_lacks("SIGTERM from another process")
def test_no_number_of_sigterms_keeps_the_state_from_being_saved(tmp_path):
    state = tmp_path / "state"
    with watching("-", *AS_JSON, "--state", state) as process:
        process.write(HEADER + table(fleet(range(20))))
        process.caught_up()
        while process.popen.poll() is None:
            process.popen.terminate()
            time.sleep(0.002)
        assert process.popen.returncode == 0
    assert run("watch --state", state).err.startswith("3 items watched")


@windows_lacks("resource limits")
def test_a_full_disk_leaves_whole_lines_and_loses_no_event(tmp_path):
    import resource

    (log := tmp_path / "jobs.csv").write_text(HEADER + table(OUTAGE))
    (out := tmp_path / "events.jsonl").write_text("{}\n")
    words = "watch", log, *FLAGS.split(), "-o", out, "--state", tmp_path / "state"
    with start(
        *words, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (40, 40))
    ) as it:
        assert b"events.jsonl: File too large" in it.communicate(timeout=PATIENCE)[1]
    assert out.read_text() == "{}\n"
    assert run(*words).status == 0
    assert list(map(json.loads, out.read_text().splitlines())) == [{}, *EVENTS]


def test_a_line_with_no_end_is_kept_apart(tmp_path):
    (log := tmp_path / "jobs.csv").write_text(HEADER + table(OUTAGE))
    (out := tmp_path / "events.jsonl").write_text("{}")
    assert run("watch", log, FLAGS, "-o", out, "--state", tmp_path / "state").status == 0
    assert list(map(json.loads, out.read_text().splitlines())) == [{}, *EVENTS]


@windows_lacks("interval timers")
def test_a_signal_at_the_end_of_a_tick_does_not_stop_the_clock():
    """If it outlasts the timeout, the wait of Python's SimpleQueue never ends."""
    ended = threading.Event()

    def rows():
        yield from ((n / 10, ["ping"]) for n in range(50))
        signal.setitimer(signal.ITIMER_REAL, 0.05)
        ended.wait(PATIENCE)

    usual = signal.signal(signal.SIGALRM, lambda *_: time.sleep(0.1))
    try:
        assert next(Monitor(max_gap="1s").run(rows())).event == "silent"
    finally:
        ended.set()
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, usual)
