"""A made-up year of scheduled jobs, and a judge of the alerts that it raises."""

import random
from bisect import bisect_right
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

HOUR, DAY = timedelta(hours=1), timedelta(days=1)
LEARNING = 35 * DAY
# By the wall clock, in steps of five minutes.
CALENDAR = {
    "every 5m": lambda t: True,
    "hourly": lambda t: t.minute == 15,
    "nightly": lambda t: (t.hour, t.minute) == (3, 30),
    "nightly, about the hour": lambda t: (t.hour, t.minute) == (4, 0),
    "weekday mornings": lambda t: (t.hour, t.minute) == (6, 10) and t.weekday() < 5,
    "office hours": lambda t: t.minute % 15 == 0 and 9 <= t.hour < 17 and t.weekday() < 5,
    "by day": lambda t: t.minute == 20 and 6 <= t.hour < 23,
    "hourly on weekdays": lambda t: t.minute == 40 and t.weekday() < 5,
    "three a day": lambda t: t.minute == 30 and t.hour in (8, 12, 18),
    "Tuesdays and Thursdays": lambda t: (t.hour, t.minute) == (14, 30) and t.weekday() in (1, 3),
    "weekly": lambda t: (t.weekday(), t.hour, t.minute) == (6, 5, 30),
    "monthly": lambda t: (t.day, t.hour, t.minute) == (1, 7, 30),
}
TIMERS = {"every 5h": 5 * HOUR, "every 7m": timedelta(minutes=7)}


def runs(seed=0, zone="America/New_York", calendar=CALENDAR):
    """Each job's times in UTC. "ping" keeps the stream alive; "logins" and "errors" are random."""
    rng, zone = random.Random(seed), ZoneInfo(zone)
    start = datetime(2025, 1, 1, tzinfo=UTC) + rng.randrange(7 * 24) * HOUR
    found = {name: [] for name in (*calendar, *TIMERS, "ping", "logins", "errors")}
    for step in range(365 * 288):
        now = start + timedelta(minutes=5 * step)
        local = now.astimezone(zone)
        found["ping"].append(now)
        for name, is_due in calendar.items():
            if is_due(local):
                early = 90 * ("about" in name)
                found[name].append(now + timedelta(seconds=rng.randint(-early, early or 20)))
        if 8 <= local.hour < 18 and local.weekday() < 5 and rng.random() < 0.06:
            found["logins"].append(now + timedelta(seconds=rng.randrange(300)))
        if rng.random() < 0.004:
            found["errors"].append(now + timedelta(seconds=rng.randrange(300)))
    for name, every in TIMERS.items():
        found[name] = [
            start + n * every + timedelta(seconds=rng.randrange(9))
            for n in range(365 * DAY // every)
        ]
    return found


def break_jobs(healthy, seed=0):
    """Stops each job for good, on a day of its own. Gives the runs, and when alerts may come."""
    broken, due = dict(healthy), {}
    for name in healthy.keys() - {"ping", "logins", "errors"}:
        times = healthy[name]
        first_missed = bisect_right(
            times, times[0] + random.Random(f"{seed}{name}").uniform(200, 290) * DAY
        )
        broken[name] = times[:first_missed]
        shortest = min(b - a for a, b in pairwise(times))
        if shortest > 27 * DAY:
            latest = times[first_missed] + 7 * DAY
        elif shortest < 1.5 * HOUR or name in TIMERS:
            latest = times[first_missed + 3] + 2 * HOUR
        else:
            latest = times[first_missed] + 3 * HOUR
        due[name] = (times[first_missed] - HOUR / 12, latest)
    return broken, due


def judge(alerts, found, due=()):
    """Of (job, time) alerts: the false ones after five weeks, those before, and missed stops."""
    learnt, due = found["ping"][0] + LEARNING, dict(due)
    true = [(name, time) for name, time in alerts if name in due and time >= due[name][0]]
    false = [alert for alert in alerts if alert not in true]
    missed = sorted(due.keys() - {name for name, time in true if time <= due[name][1]})
    return [a for a in false if a[1] >= learnt], [a for a in false if a[1] < learnt], missed


def rows(found, zone="America/New_York"):
    events = sorted((time, name) for name, times in found.items() for time in times)
    return [(time.astimezone(ZoneInfo(zone)), name) for time, name in events]
