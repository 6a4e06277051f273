"""Rests and missed runs, in a monitor and in `overdue`."""

import pickle
import random
from collections import Counter
from datetime import UTC, date, datetime, timedelta, timezone
from pathlib import Path

import fleet
import pytest
from fleet import DAY, HOUR
from reading import text

from htkrimp import Monitor, overdue, read

MONDAY = datetime(2025, 1, 6)
MINUTE = timedelta(minutes=1)


def at(time, hour, minute):
    return (time.hour, time.minute) == (hour, minute)


OTHERS = {
    "night shift": lambda t: (
        t.minute % 20 == 0 and (t - 22 * HOUR).hour < 8 and (t - 22 * HOUR).weekday() < 5
    ),
    "first Monday": lambda t: at(t, 9, 0) and t.weekday() == 0 and t.day < 8,
    "second Tuesday": lambda t: at(t, 18, 0) and t.weekday() == 1 and 7 < t.day < 15,
    "every other week": lambda t: at(t, 11, 45) and t.toordinal() % 14 == 3,
    "last of the month": lambda t: at(t, 23, 50) and (t + DAY).day == 1,
    "twice daily": lambda t: at(t, 7, 0) or at(t, 17, 30),
    "nearly twice daily": lambda t: at(t, 7, 5) or at(t, 18, 5),
    "six days": lambda t: at(t, 19, 55) and t.weekday() < 6,
    "with lunch": lambda t: t.minute == 0 and 8 <= t.hour < 17 and t.hour != 12 and t.weekday() < 5,
    "weekends": lambda t: at(t, 10, 0) and t.weekday() > 4,
    "every third day": lambda t: at(t, 12, 0) and t.toordinal() % 3 == 0,
    "uneven hours": lambda t: t.minute == 45 and t.hour in (0, 6, 12, 18, 20),
}


@pytest.mark.parametrize(
    ("seed", "zone", "calendar"),
    [(0, "America/New_York", fleet.CALENDAR), (1, "Australia/Sydney", OTHERS)],
)
def test_a_year_has_no_false_alert_and_no_missed_stop(seed, zone, calendar):
    found, due = fleet.break_jobs(fleet.runs(seed, zone, calendar), seed)
    lines = [f'{time.isoformat()},"{job}"\n' for time, job in fleet.rows(found, zone)]
    monitor, alerts = Monitor(), []
    for start in range(0, len(lines), 30_000):
        rows = "".join(["time,job\n", *lines[start : start + 30_000]])
        events = monitor.run(text(rows, time="time", item="job", sorted=True))
        alerts += [(*event.items, event.time) for event in events if event.event == "silent"]
        monitor = pickle.loads(pickle.dumps(monitor))
    false, early, missed = fleet.judge(alerts, found, due)
    assert (false, missed) == ([], [])
    assert max(Counter(job for job, _ in early).values()) <= 2


JOBS = {name: fleet.CALENDAR[name] for name in ("nightly", "weekday mornings", "office hours")}


def log(days, runs=lambda time, job: True, jobs=JOBS, first=0):
    """A ping each five minutes, with the jobs that are due then and that run."""
    for step in range(288 * first, round(288 * days)):
        time = MONDAY + 5 * step * MINUTE
        yield time, ["ping", *(job for job, due in jobs.items() if due(time) and runs(time, job))]


def alerts(rows, monitor=None, since=14):
    """Each is the job, the day's number and the time of day."""
    return [
        (*event.items, (event.time - MONDAY).days, f"{event.time:%H:%M}")
        for event in (monitor or Monitor()).run(list(rows))
        if event.event == "silent" and event.time > MONDAY + since * DAY
    ]


def except_on(*days):
    return lambda time, job: (time - MONDAY).days not in days


def on(day):
    return [("nightly", day, "05:00"), ("weekday mornings", day, "07:40")]


def test_a_holiday_is_one_alert_for_each_job_that_keeps_it():
    assert alerts(log(70, except_on(35))) == [*on(35), ("office hours", 35, "10:30")]


def test_an_outage_that_mends_does_not_hide_another_a_week_later():
    first, second = ([*on(day), ("office hours", day, "10:30")] for day in (37, 44))
    assert alerts(log(50, except_on(37, 44))) == first + second


def test_a_silence_in_two_of_four_weeks_is_a_rest():
    assert {day for _, day, _ in alerts(log(56, except_on(37, 44, 51)))} == {37, 44}


def test_weeks_without_the_item_are_no_rests():
    found = alerts(log(62, except_on(*range(30, 54), *range(58, 62))))
    assert [alert for alert in found if alert[0] == "nightly"] == [on(30)[0], on(58)[0]]


def test_a_quick_item_that_stops_in_its_hours_has_three_periods():
    stop = MONDAY + 30 * DAY + 15 * HOUR
    found = alerts(log(32, lambda time, job: job != "office hours" or time <= stop))
    assert found == [("office hours", 30, "15:45")]


@pytest.mark.parametrize(
    ("keywords", "expected"),
    [
        ({"max_gap": "3x"}, [("nightly", 30, "03:30"), ("weekday mornings", 28, "12:10")]),
        ({"max_gap": "2d"}, [("nightly", 29, "03:30"), ("weekday mornings", 27, "06:10")]),
    ],
)
def test_a_limit_that_is_given_has_rests_only_in_periods(keywords, expected):
    jobs = {name: JOBS[name] for name, *_ in expected}
    rows = log(35, except_on(*range(28, 35)), jobs)
    assert sorted(alerts(rows, Monitor(**keywords), since=27)) == expected


@pytest.mark.parametrize(("start", "hours"), [(30 + 3 / 24, 4), (30 + 2 / 24, 50), (32.5, 70)])
def test_an_outage_of_the_stream_hides_runs_but_no_stop(start, hours):
    begins = MONDAY + start * DAY
    rows = log(42, except_on(*range(37, 42)))
    found = alerts(row for row in rows if not begins < row[0] < begins + hours * HOUR)
    assert found == [(int(start), f"{begins + 15 * MINUTE:%H:%M}"), *on(37), found[-1]]
    assert found[-1] == ("office hours", 37, "10:30")


@pytest.mark.parametrize("minutes", [(0, 20), (0, 5), (5, 20, 25), (0, 10, 25)])
def test_a_quick_and_uneven_job_is_watched(minutes):
    chance, jobs = random.Random(0), {"cron": lambda time: time.minute in minutes}
    rows = log(22, except_on(21), jobs)
    ((job, day, time),) = alerts((t + chance.random() * MINUTE / 3, it) for t, it in rows)
    assert (job, day) == ("cron", 21) and time < "03:00"  # as fleet.py asks of quick jobs


def test_what_comes_by_chance_does_not_keep_to_the_week():
    chance, monitor, rows = random.Random(0), Monitor(), []
    for item, per_hour in enumerate([0.1, 0.7, 2] * 4):
        hours = 0
        while (hours := hours + chance.expovariate(per_hour)) < 24 * 180:
            if item % 2 or (8 <= hours % 24 < 18 and hours % 168 < 120):
                rows.append((MONDAY + hours * HOUR, [item]))
    assert alerts(sorted(rows), monitor, since=35) == []
    assert monitor.census.unsteady == 12


def test_a_real_log_s_bursts_are_not_taken_for_a_schedule(shared):
    source = read(
        shared / "data/logs/linux.log", pattern="syslog", mask=True, year=2005, allow_late=True
    )
    monitor = Monitor()
    silences = [event for event in monitor.run(source) if event.event == "silent"]
    assert {(event.items, event.time - event.last_seen > DAY) for event in silences} == {
        (("sshd(pam_unix): *",), True)
    }
    rhythms = {row.item: row.rhythm for row in monitor.status}
    assert (rhythms["logrotate: *"], rhythms["cups: *"]) == ("every 1d", "every 7d")


def test_the_status_has_rhythms_in_words_and_deadlines_after_rests():
    monitor = Monitor()
    alerts(log(97, jobs=JOBS | {name: OTHERS[name] for name in list(OTHERS)[1:7:5]}), monitor)
    assert [(row.item, row.rhythm, f"{row.deadline:%a %d %H:%M}") for row in monitor.status] == [
        ("first Monday", "monthly", "Mon 05 10:30"),
        ("nearly twice daily", "at set times of the week", "Sun 13 08:30"),
        ("nightly", "every 1d", "Sun 13 05:00"),
        ("office hours", "every 15m, with rests", "Mon 14 10:30"),
        ("ping", "every 5m", "Sun 13 00:10"),
        ("weekday mornings", "every 1d, with rests", "Mon 14 07:40"),
    ]


def test_a_stored_monitor_goes_on_and_learns_its_rests():
    """Release 0.2.0 made it from log(10)."""
    monitor = Monitor.load(Path(__file__).parents[1] / "released" / "jobs-0.2.0.htk")
    assert monitor.status[0][:6] == (
        *("nightly", None, "watched", "every 1d"),
        *(datetime(2025, 1, 15, 3, 30), datetime(2025, 1, 18, 3, 30)),
    )
    found = alerts(log(47, except_on(44), first=10), monitor, since=21)
    assert found == [*on(44), ("office hours", 44, "10:30")]


def test_a_row_with_a_date_alone_may_come_at_any_hour_of_its_day():
    monitor = Monitor()
    for day in range(1, 21):
        monitor.add(["daily"], date(2025, 1, day))
    assert monitor.check(datetime(2025, 1, 21, 23, 59)) == []
    (event,) = monitor.check(datetime(2025, 1, 22, 0, 1))
    assert (event.items, event.time) == (("daily",), date(2025, 1, 21))


def test_times_of_day_cannot_follow_dates_beside_a_zone():
    monitor = Monitor(timezone="Europe/London")
    monitor.add(["a"], date(2025, 6, 1))
    with pytest.raises(ValueError, match="times of day cannot be mixed with dates alone"):
        monitor.add(["a"], datetime(2025, 6, 2, 9))


# ---- overdue ----


def overdue_on(day, runs=lambda time, job: True, make=lambda time: time, **keywords):
    jobs = {"weekdays": fleet.CALENDAR["hourly on weekdays"]}
    rows = [(make(time), items) for time, items in log(day, runs, jobs)]
    return [row.items for row in overdue(rows, timed=True, **keywords)]


def test_overdue_does_not_list_an_item_that_rests():
    assert overdue_on(27.5) == []
    assert overdue_on(27.5, max_gap="3h") == [("weekdays",)]
    assert overdue_on(27.5, except_on(25)) == [("weekdays",)]
    assert overdue_on(28.2, except_on(28)) == [("weekdays",)]
    assert overdue_on(6.5) == [("weekdays",)]  # It has had no weekend yet.


def test_overdue_takes_rests_from_the_local_calendar():
    def moved_west(time):
        return time.replace(tzinfo=UTC if time < MONDAY + 24 * DAY else timezone(-8 * HOUR))

    def in_seconds(time):
        return int(time.replace(tzinfo=UTC).timestamp())

    assert overdue_on(27.95, make=moved_west) == []
    assert overdue_on(27.5, make=in_seconds, timezone="UTC") == []
    assert overdue_on(27.5, make=in_seconds) == [("weekdays",)]


def test_overdue_has_rests_in_each_group():
    rows = log(27.5, jobs={"weekdays": fleet.CALENDAR["hourly on weekdays"]})
    lines = [
        f"{time},{host},{job}\n"
        for time, jobs in rows
        for job in jobs
        for host in "ab"
        if job == "ping" or host == "a" or time < MONDAY + 25 * DAY
    ]
    source = text("".join(["at,host,job\n", *lines]), time="at", by="host", item="job", sorted=True)
    assert overdue(source).column("group") == ["b"]
