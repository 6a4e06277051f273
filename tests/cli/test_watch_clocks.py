"""No few wrong stamps, and no one host's wrong clock, blind `watch` or raise an alert."""

import shutil
import time
from pathlib import Path

import pytest
from command_line import records, run
from watching import FLAGS, HEADER, table, watching

START = 1_700_000_000
FUTURE = 200 * 365 * 86400  # from the start
HOSTS = "db0", "db1", "db2", "db3"


def log(skew=0):
    """Each host pings every 20 seconds for two hours, but db1 pauses. db2's clock is off."""
    return [
        (START + second + skew * (host == "db2"), host)
        for second in range(0, 7200, 5)
        if (host := HOSTS[second // 5 % 4]) != "db1" or not 3600 < second < 5400
    ]


EVENTS = [("silent", "db1", START + 3645), ("back", "db1", START + 5405)]


def watched(tmp_path, rows, *words):
    (path := tmp_path / "jobs.csv").write_text(HEADER + table(rows))
    found = records("watch", path, FLAGS, "--sorted", *words)
    return [(event["event"], event["group"], event["time"]) for event in found]


def in_runs(tmp_path, rows, again, *words):
    """The events of several runs of a state, which read the whole log `again` or only its news."""
    found, done = [], 0
    for count in 302, 800, 1050, len(rows), len(rows):
        if part := rows[0 if again else done : count]:
            found += watched(tmp_path, part, "--state", tmp_path / f"state{again}", *words)
        done = count
    return found


@pytest.mark.parametrize("skew", [-30, -3600, -START + 9, 30, 3600, FUTURE])
def test_a_host_with_a_wrong_clock_changes_no_event(skew, tmp_path):
    rows = log(skew)
    assert watched(tmp_path, rows) == EVENTS
    moved = "late rows" if skew < 0 else "lone rows far ahead"
    (warning,) = run("watch", tmp_path / "jobs.csv", FLAGS, "--sorted").err.splitlines()[1:]
    assert warning.endswith(f"{moved} given the newest time")
    assert in_runs(tmp_path, rows, True) == in_runs(tmp_path, rows, False) == EVENTS


@pytest.mark.parametrize("skew", [-30, -3600, -START + 9, 3600, FUTURE])
def test_a_host_with_a_wrong_clock_may_open_the_log(skew, tmp_path):
    rows = log(skew)[2:]
    assert rows[0][1] == "db2"
    assert watched(tmp_path, rows) == EVENTS


@pytest.mark.parametrize("skew", [-30, 3600])
def test_a_host_with_a_wrong_clock_is_watched(skew, tmp_path):
    rows = log(skew)
    rows[1200:] = [row for row in rows[1200:] if row[1] != "db2"]
    assert [event[:2] for event in watched(tmp_path, rows)[2:]] == [("silent", "db2")]


@pytest.mark.parametrize(
    ("ahead", "count", "place"),
    [(FUTURE, 2, 300), (FUTURE, 2, 0), (FUTURE, 2, 9999), (FUTURE, 50, 500), (86400, 5, 500)],
)
def test_a_few_wrong_stamps_change_no_event(ahead, count, place, tmp_path):
    rows = log()
    rows[place:place] = [(START + ahead + n, "db0") for n in range(count)]
    assert watched(tmp_path, rows) == watched(tmp_path, rows, "--reorder 10s") == EVENTS
    assert in_runs(tmp_path, rows, True) == in_runs(tmp_path, rows, False) == EVENTS


def test_the_clock_comes_back_from_the_future_after_many_wrong_stamps(tmp_path):
    rows = log()
    rows[300:300] = [(START + FUTURE, "db0")] * 1000
    found = watched(tmp_path, rows)
    assert [event[1] for event in found[:2]] == [None, None] and found[2:] == EVENTS


@pytest.mark.parametrize("again", [True, False])
def test_a_state_that_was_left_blind_sees_again(again, tmp_path):
    """Release 0.2.0 made it from the first 400 of these rows."""
    rows, state = log(), tmp_path / "state"
    rows[300:300] = [(START + FUTURE + n, "db0") for n in range(2)]
    shutil.copy(Path(__file__).parents[1] / "released" / "blinded-0.2.0.state", state)
    found = watched(tmp_path, rows[0 if again else 400 :], "--state", state)
    assert [event for event in found if event[1]] == EVENTS
    assert watched(tmp_path, rows, "--state", state) == []
    assert (
        f"{len(rows) - 2:,} repeated rows"
        in run("watch", tmp_path / "jobs.csv", FLAGS, "--sorted --state", state).err
    )


def test_a_live_watch_waits_out_wrong_stamps():
    rows = log(-30)
    with watching("-", *FLAGS.split(), "--output-format", "jsonl") as process:
        process.write(HEADER + table([*rows[:300], *[(START + FUTURE, "db0")] * 2]))
        process.caught_up()
        process.write(table(rows[300:]))
        found = [process.event() for _ in EVENTS]
    assert [(event["event"], event["group"], event["time"]) for event in found] == EVENTS


@pytest.mark.parametrize("count", [2, 5])
def test_wrong_stamps_that_open_a_log_change_no_event(count, tmp_path):
    rows = [(START + 86400 + n, "db0") for n in range(count)] + log()
    assert watched(tmp_path, rows) == EVENTS


@pytest.mark.parametrize("ahead", [(3600, 86400), (FUTURE, 3 * FUTURE), (900, 9000, 90000)])
def test_wrong_stamps_do_not_confirm_one_another(ahead, tmp_path):
    rows = log()
    rows[300:300] = [(rows[300][0] + seconds, "db0") for seconds in ahead]
    assert watched(tmp_path, rows) == EVENTS


def test_a_fast_host_s_row_at_the_end_is_no_outage(tmp_path):
    assert watched(tmp_path, log(3600)[:-1]) == EVENTS


def test_a_live_watch_is_not_blind_when_only_a_fast_host_is_left():
    now = time.time()
    rows = [(now + n / 10 - 20 + 3600 * (n % 4 == 2), HOSTS[n % 4]) for n in range(200)]
    with watching("-", *FLAGS.split(), "--output-format", "jsonl") as process:
        process.write(HEADER + table(rows))
        process.caught_up()
        for _ in range(200):  # which is fewer rows than may wait
            process.write(table([(time.time() + 3600, "db2")]))
            time.sleep(0.05)
            if not process.out.empty():
                break
        assert '"silent"' in process.out.get_nowait()
