import asyncio
import csv
import pickle
import random
import threading
from datetime import UTC, date, datetime, timedelta, timezone
from fractions import Fraction
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from reading import text
from watch_oracle import Oracle

from htkrimp import Census, InputError, Miner, Monitor, read
from htkrimp.core.binding import InvalidData
from htkrimp.watch import labels

START = datetime(2024, 3, 1)


def brief(events):
    return [event[:5] for event in events]


def fed(monitor, rows):
    return [event for time, items, *group in rows for event in monitor.add(items, time, *group)]


def beats(until, stop=None, step=10):
    """A ping at each step, and a backup at every sixth until it stops."""
    for time in range(0, until, step):
        yield time, ["ping"] + ["backup"] * (time % (6 * step) == 0 and time < (stop or until))


def jobs(chance):
    """A few that jitter, lapse and change their pace, with an outage or two of them all."""
    rows = []
    for job in range(chance.randint(1, 5)):
        time, period = chance.randrange(20), chance.choice([3, 7, 10, 40])
        jitter, group = chance.choice([0, 0, 1, period]), chance.choice([None, "db1", "db2"])
        while time < 700:
            rows.append((time, [f"job{job % 3}"] * chance.randint(1, 2), group))
            time += max(period + chance.randint(-jitter, jitter), 0)
            time += chance.randrange(8 * period) * (chance.random() < 0.04)
            period = chance.choice([3, 7, 10, 40]) if chance.random() < 0.01 else period
    for _ in range(chance.randrange(3)):
        start, length = chance.randrange(700), chance.randrange(200)
        rows = [row for row in rows if not start < row[0] < start + length]
    return sorted(rows, key=lambda row: row[0])


RULES = [
    ({}, {}),
    ({"max_gap": "2x", "min_steadiness": "50%"}, {"periods": 2, "steadiness": Fraction(1, 2)}),
    ({"max_gap": 25}, {"gap": 25}),
    ({"max_gap": 300}, {"gap": 300}),
    ({"max_gap": "25s", "min_steadiness": 0.9}, {"gap": 25, "steadiness": Fraction(9, 10)}),
    ({"window": 40}, {"rows": 40}),
    ({"forget_after": 50}, {"forget": 50}),
    ({"skip_idle": 5}, {"step": 5}),
    ({"skip_idle": 4, "max_gap": 10}, {"step": 4, "gap": 10}),
]


@pytest.mark.parametrize(("keywords", "rules"), RULES, ids=lambda each: ",".join(each))
def test_events_are_those_of_the_definitions(keywords, rules):
    kinds = set()
    for seed in range(25):
        chance, monitor, oracle = random.Random(seed), Monitor(**keywords), Oracle(**rules)
        previous = 0
        for time, items, group in jobs(chance):
            if chance.random() < 0.2:
                now = chance.randint(previous, time)
                assert brief(monitor.check(now)) == oracle.check(now), (seed, now)
            if chance.random() < 0.02:
                monitor = pickle.loads(pickle.dumps(monitor))
            events = brief(monitor.add(items, time, group))
            assert events == oracle.add(items, time, group), (seed, time)
            assert not events or set(brief(monitor.silent)) == oracle.silent
            kinds.update((event[0], bool(event[1])) for event in events)
            previous = time
        ending = brief(monitor.check(previous + 1000))
        assert ending == oracle.check(previous + 1000)
        kinds.update((event[0], bool(event[1])) for event in ending)
    assert ("silent", False) in kinds
    assert rules.get("gap") == 300 or {("silent", True), ("back", True)} < kinds


@pytest.mark.parametrize("seed", range(10))
def test_rows_out_of_order_give_the_events_of_rows_in_order(seed, tmp_path):
    chance = random.Random(seed)
    rows = [(time + 1000 * (seed % 2), items, group) for time, items, group in jobs(chance)]
    came = sorted(rows, key=lambda row: row[0] + 10 * chance.random())
    monitor, half = Monitor(reorder="10s"), len(rows) // 2
    events = fed(monitor, came[:half])
    monitor.save(tmp_path / "state")
    events += Monitor.load(tmp_path / "state").run(came[half:])
    assert events == fed(Monitor(), sorted(came, key=lambda row: row[0]))


def test_an_outage_is_one_event_and_counts_against_no_item():
    def hosts(times):
        return [(time, ["beat"], f"host{time % 30}") for time in times]

    monitor = Monitor()
    events = fed(monitor, hosts([*range(600), *range(900, 1500)]))
    assert brief(events) == [("silent", (), None, 602, 599), ("back", (), None, 900, 599)]
    assert monitor.census == (30, 0, 0, 0, 0)


def test_a_stream_that_has_lost_most_of_its_hosts_does_not_flap():
    rows = [(time, ["ping"], time // 5 % 4) for time in range(0, 4000, 5)]
    events = fed(Monitor(), [row for row in rows if row[0] < 3000 or row[2] == 2])
    silent = [event.group for event in events if event.event == "silent"]
    assert [group for group in silent if group is not None] == [0, 1, 3]
    assert silent.count(None) <= 2 and events[-1].time < 3200


def test_a_row_that_comes_again_ends_no_silence():
    monitor = Monitor()
    fed(monitor, beats(600))
    assert [event.event for event in monitor.check(2000)] == ["silent"]
    assert monitor.add(["ping"], 590) == []
    assert [event.event for event in monitor.add(["ping"], 600)] == ["back"]


def test_a_lone_time_far_ahead_does_not_move_the_clock():
    rows = list(beats(1200, stop=600))
    expected = fed(Monitor(reorder="10s"), rows)
    assert brief(expected) == [("silent", ("backup",), None, 720, 540)]
    rows.insert(40, (86_400, ["stray"]))
    assert fed(Monitor(reorder="10s"), rows) == expected


def test_a_leap_that_the_next_row_or_the_present_confirms_is_believed():
    for confirm in (lambda it: it.add(["ping"], 9020), lambda it: it.check(9010)):
        monitor = Monitor(reorder=10)
        assert fed(monitor, [*beats(600), (9000, ["ping"])]) == []
        assert [(event.event, event.time) for event in confirm(monitor)] == [
            ("silent", 620),
            ("back", 9000),
        ]


@pytest.mark.parametrize(
    ("reorder", "cause"), [(None, "must not decrease.*reorder takes"), ("5s", "later than reorder")]
)
def test_a_late_row_is_an_error_that_changes_nothing(reorder, cause):
    monitor, rows = Monitor(reorder=reorder), list(beats(1200, stop=600))
    fed(monitor, rows[:70])
    with pytest.raises(ValueError, match=cause):
        monitor.add(["backup"], 660)
    assert brief(fed(monitor, rows[70:])) == [("silent", ("backup",), None, 720, 540)]


@pytest.mark.parametrize(
    "time",
    [
        int,
        float,
        lambda second: second + 0.25,
        lambda second: 1_700_000_000_000_000_000 + second,
        lambda second: START + timedelta(seconds=second),
        lambda second: datetime.fromtimestamp(second, ZoneInfo("Asia/Tokyo")),
        lambda second: datetime.fromtimestamp(second, timezone(timedelta(hours=-5))),
    ],
)
def test_times_have_the_type_of_the_input(time, tmp_path):
    monitor = Monitor()
    fed(monitor, [(time(second), items) for second, items in beats(1200, stop=600)])
    monitor.save(tmp_path / "state")
    (event,) = Monitor.load(tmp_path / "state").silent
    assert repr((event.time, event.last_seen)) == repr((time(720), time(540)))


def test_idle_days_are_those_of_the_local_calendar():
    """At +10:00 a shop's morning and afternoon are on different days of UTC."""
    zone, rows = timezone(timedelta(hours=10)), []
    for day in (day for day in range(40) if day % 7 < 5):
        morning = datetime(2024, 1, 1, 9, tzinfo=zone) + timedelta(day)
        rows += [(morning, ["soup"] * (day < 25)), (morning + timedelta(hours=6), ["tea"])]
    (event,) = fed(Monitor(skip_idle="1d"), rows)
    assert (event.items, event.last_seen.day, event.time.day) == (("soup",), 25, 30)
    in_utc = [(time.astimezone(UTC), items) for time, items in rows]
    assert fed(Monitor(skip_idle="1d", timezone=zone), in_utc) == [event]


def test_labels_come_back_as_they_went_in(tmp_path):
    items = [7, "7", 2.5, ("a", 1), b"raw", "jo\x1eint", "x" * 200_000, 2**70, "\udc80", True]
    rows = [(time, ["ping", None, ""] + items * (time < 100), (1, 2)) for time in range(0, 200, 5)]
    monitor = Monitor()
    assert {repr(*event.items) for event in fed(monitor, rows)} == set(map(repr, items))
    monitor.save(tmp_path / "state")
    loaded = Monitor.load(tmp_path / "state")
    assert loaded.silent == monitor.silent
    assert brief(loaded.add([1.0], 200, (1, 2))) == [("back", (True,), (1, 2), 200, 95)]


def test_forgetting():
    monitor = Monitor()
    fed(monitor, [(*row, host) for row in beats(1200, stop=600) for host in ("db1", "db10")])
    assert [event.group for event in monitor.silent] == ["db1", "db10"]
    assert monitor.forget(["backup", "unknown"], "db10") == 1
    assert monitor.forget(group="db1") == 2
    assert (monitor.silent, monitor.census) == ([], (1, 0, 0, 0, 0))
    assert monitor.add(["backup"], 1200, "db10") == []
    with pytest.raises(TypeError, match="needs items"):
        monitor.forget()


def test_memory_is_bounded_when_items_are_forgotten():
    monitor = Monitor(forget_after=100, memory_limit="2MB")
    assert fed(monitor, ((time, ["ping", f"id{time}", (time,)]) for time in range(30_000))) == []
    assert len(pickle.dumps(monitor)) < 100 * labels.FIRST_SWEEP


def test_the_census_says_why_items_are_not_watched():
    rows = [
        (time, [*items, f"once{time}"][: len(items) + (time < 20)]) for time, items in beats(900)
    ]
    rows = sorted(rows + [(time, ["login"]) for time in (1, 30, 45, 200, 260, 580, 800)])
    monitor, by_gap = Monitor(), Monitor(max_gap=30)
    fed(monitor, rows), fed(by_gap, rows)
    assert monitor.census == Census(watched=2, too_new=2, unsteady=1)
    assert by_gap.census.too_slow == 2


def test_the_status_lists_every_item():
    logins = [(time, ["login"], "db") for time in (1, 30, 45, 200, 260, 580, 800)]
    monitor = Monitor()
    fed(monitor, sorted([*beats(900, stop=600), *logins, (5, [7])], key=lambda row: row[0]))
    assert monitor.status == [
        (7, None, "too_new", "", 5, None, "not seen for long enough"),
        ("backup", None, "silent", "every 1m", 540, 720, ""),
        ("ping", None, "watched", "every 10s", 890, 920, ""),
        ("login", "db", "unsteady", "roughly every 3.67m", 800, None, "less than 80% steady"),
    ]


def test_excluded_items_are_not_reported(tmp_path):
    Monitor(exclude=["backup", 7, ("a", 1)]).save(tmp_path / "state")
    monitor = Monitor.load(tmp_path / "state")
    rows = [(time, [*items, "7", ("a", 1)], "db") for time, items in beats(900, stop=600)]
    assert fed(monitor, rows) == monitor.silent == []
    assert ([row.item for row in monitor.status], monitor.census) == (["ping"], (1, 0, 0, 0, 0))


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda: Monitor("5%"), ValueError, "max_gap must be a number of periods"),
        (lambda: Monitor(every="1d"), TypeError, "no keyword 'every'"),
        (lambda: Monitor(30).add(["a"], START), ValueError, "must be a duration"),
        (lambda: Monitor("30s").add(["a"], 1_700_000_000_000), ValueError, "milliseconds"),
        (lambda: Monitor().add("abc", 1), TypeError, "letter by letter"),
        (lambda: Monitor().add(["a"], None), ValueError, "time is missing"),
        (lambda: fed(Monitor(), [(1, ["a"]), (START, [])]), ValueError, "numeric times"),
        (lambda: list(Monitor().run([["a"]])), TypeError, r"\(time, items\)"),
        (lambda: Monitor().run("log.csv"), TypeError, "pass read"),
        (lambda: list(Monitor().run(text("a b\n"))), InputError, "needs times"),
    ],
)
def test_misuse_is_named(call, error, cause):
    with pytest.raises(error, match=cause):
        call()


def test_a_stored_monitor_opens_and_goes_on():
    """It was made with reorder="20s" from beats(1000, stop=600), in the group ("db", 1)."""
    monitor = Monitor.load(Path(__file__).parents[1] / "released" / "monitor.htk")
    assert monitor.silent == [("silent", ("backup",), ("db", 1), 720, 540, 60)]
    assert brief(monitor.run([(985, ["backup"], ("db", 1))])) == [
        ("back", ("backup",), ("db", 1), 985, 540)
    ]
    assert monitor.check(2000)[0][:5] == ("silent", (), None, 1020, 990)


def test_a_checkpoint_says_whose_it_is(tmp_path):
    Monitor().save(tmp_path / "monitor"), Miner().save(tmp_path / "miner")
    assert Monitor.load(tmp_path / "monitor").silent == []
    with pytest.raises(ValueError, match="holds a Miner, not a Monitor"):
        Monitor.load(tmp_path / "miner")


@pytest.mark.parametrize("keywords", [{}, {"skip_idle": 7, "window": 30, "forget_after": 500}])
def test_a_forged_state_is_refused_or_harmless(keywords):
    monitor = Monitor(reorder=30, **keywords)
    fed(monitor, [*beats(300, stop=200), (9000, ["late"])])
    state, chance, refused = monitor.__getstate__(), random.Random(1), 0
    for _ in range(600):
        pieces = dict(state["pieces"])
        words = bytearray(pieces[kind := chance.choice(["held", "tracks"])])
        place = chance.randrange(len(words) // 8) * 8
        word = chance.choice([0, 1, -1, 65, 2**62 - 1, 1 - 2**62, 2**63 - 1, -(2**63)])
        words[place : place + 8] = word.to_bytes(8, "little", signed=True)
        forged = Monitor.__new__(Monitor)
        try:
            forged.__setstate__(state | {"pieces": [*(pieces | {kind: bytes(words)}).items()]})
            fed(forged, [(time, ["ping", "backup"]) for time in (300, 9000, 9001, 4 * 10**12)])
            forged.check(4 * 10**12 + 10**6), forged.silent, pickle.dumps(forged)
        except (InvalidData, ValueError):
            refused += 1
    assert 0 < refused < 600


# ---- Running over a source ----

QUICK = [(time / 1000, items) for time, items in beats(600)]


def test_run_reports_while_a_generator_has_nothing():
    heard = threading.Event()

    def rows():
        yield from QUICK
        assert heard.wait(60)
        yield 0.6, ["ping"]

    events = Monitor().run(rows())
    assert next(events)[:4] == ("silent", (), None, 0.62)
    heard.set()
    assert next(events)[:4] == ("back", (), None, 0.6)


def test_run_reports_while_an_async_generator_has_nothing():
    async def main():
        heard = asyncio.Event()

        async def rows():
            for row in QUICK:
                yield row
            await heard.wait()
            yield 0.6, ["ping"]

        return [heard.set() or event.event async for event in Monitor().run(rows())]

    assert asyncio.run(asyncio.wait_for(main(), 60)) == ["silent", "back"]


def test_run_keeps_the_types_of_a_frame():
    pandas = pytest.importorskip("pandas")
    rows = [(time, 3, len(item)) for time, items in beats(1200, stop=600) for item in items]
    frame = pandas.DataFrame(rows[::-1], columns=["at", "rack", "job"])
    events = Monitor().run(read(frame, time="at", by="rack", item="job"))
    assert brief(events) == [("silent", (6,), 3, 720, 540)]


def test_groups_are_folded_as_items_are():
    rows = "".join(f"{300 * n},{'DB1,Ping' if n < 24 else 'db1,ping'}\n" for n in range(48))
    monitor = Monitor()
    assert not list(monitor.run(text("at,host,job\n" + rows, time=1, by=2, item=3, fold=True)))
    assert [(row.group, row.item) for row in monitor.status] == [("db1", "ping")]


def test_run_gives_the_events_before_an_error():
    lines = [f"{time} {' '.join(items)}\n" for time, items in beats(1200, stop=600)]
    events = Monitor().run(text("".join([*lines, "5 ping\n"]), format="pami"))
    assert next(events).items == ("backup",)
    with pytest.raises(InputError, match="line 121: times must not decrease"):
        next(events)


# ---- Real data ----


def test_motes_raise_few_alarms_and_each_death_is_found(shared):
    with open(shared / "data/logs/motes.csv") as file:
        rows = [(int(row["ts"]), row["mote"]) for row in csv.DictReader(file)]

    def alarms(monitor, rows):
        return [event for event in fed(monitor, rows) if event.event == "silent"]

    rows = [(time, [mote]) for time, mote in rows]
    late = [place for place, row in enumerate(rows[:-200]) if row[0] > rows[0][0] + 3 * 3600]
    monitor, done, raised = Monitor(), 0, []
    for place in sorted(random.Random(0).sample(late, 100)):
        raised += alarms(monitor, rows[done : place + 1])
        done, (death, victim) = place + 1, rows[place]
        left = [
            row for row in rows[done : done + 200] if row[1] != victim and row[0] <= death + 240
        ]
        found = alarms(pickle.loads(pickle.dumps(monitor)), left)
        assert [event.last_seen for event in found if [*event.items] == victim] == [death]
    assert len(raised + alarms(monitor, rows[done:])) <= 15


def test_the_bakery_runs_out_of_soup(shared):
    pytest.importorskip("duckdb")
    sales = read(shared / "data/wild/BreadBasket_DMS.csv", item="Item", time=["Date", "Time"])
    silent, back = (it for it in Monitor(skip_idle="1d").run(sales) if it.items == ("Soup",))
    assert (str(silent.last_seen.date()), str(back.time.date())) == ("2016-11-19", "2017-01-17")


def test_a_small_fleet():
    pytest.importorskip("numpy")
    from benchmarks.watching import STOPS, fleet, score

    made = fleet(STOPS + 6)
    content = "at,host,job\n" + "".join(f"{time},{host},{job}\n" for time, host, job in made.rows)
    events = Monitor().run(text(content, time="at", by="host", item="job", sorted=True))
    assert score(made, [it._asdict() for it in events if it.items]) == (STOPS + 1, 0, 0)


def test_dates_give_dates():
    monitor, first = Monitor(), date(2024, 1, 1)
    fed(monitor, [(first + timedelta(day), ["ping"] + ["b"] * (day < 9)) for day in range(20)])
    (event,) = pickle.loads(pickle.dumps(monitor)).silent
    assert (event.time, event.last_seen) == (date(2024, 1, 10), date(2024, 1, 9))


@pytest.mark.parametrize("make", [int, datetime.fromtimestamp])
def test_check_takes_the_clock(make):
    monitor = Monitor()
    fed(monitor, [(make(10**9 + 60 * beat), ["ping"]) for beat in range(20)])
    assert [(event.event, event.items) for event in monitor.check("now")] == [("silent", ())]


def test_forget_finds_a_label_s_twin_if_it_lacks_the_label():
    monitor = Monitor()
    monitor.add(["58", "59", 59, "x"], 1, group="7")
    assert [monitor.forget([item], 7) for item in (58, 58, 59, 59, 59)] == [1, 0, 1, 1, 0]
    assert monitor.forget(group=7) == 1
