"""Rows that are read as they come: `sorted`, `reorder`, `allow_late`, merging, and raw logs."""

import gzip
import pickle
import random
import re
import sys
from datetime import UTC, datetime, timedelta
from itertools import chain

import pytest
from command_line import records, run
from reading import text

from htkrimp import InputError, Miner, mine, periods, read
from htkrimp.sources.order import files

SYSLOG = r"(?P<time>.{15}) (?P<host>\S+) (?P<item>\w+)"


def lines(rows):
    return "".join(f"{time} {' '.join(items)}\n" for time, items in rows)


def numbered(times):
    """Each row has an item of its own, whose time can then be asked."""
    return [(time, [f"row{place}"]) for place, time in enumerate(times)]


def taken(source, **settings):
    """Each item with its time, in the order that the miner has them."""
    with Miner(**settings) as miner:
        miner.update(source, timed=isinstance(source, list))
        miner.flush()
        items = [row.items for row in miner.top(None, min_support=1, max_length=1)]
        items.sort(key=lambda each: max(max(part, default=0) for part in miner.tidsets(each)))
        return [(miner.explain(each).last, [*each]) for each in items]


def by_time(rows):
    return sorted(rows, key=lambda row: row[0])


def jittered(seed, count=60):
    chance = random.Random(seed)
    steps = [chance.choice([0, 1, 1, 2, 2.5]) for _ in range(count)]
    times = [sum(steps[:place]) - 40 for place in range(count)]
    return numbered(sorted(times, key=lambda time: time + 10 * chance.random()))


@pytest.mark.parametrize("seed", range(5))
def test_reorder_sorts_by_every_route(seed):
    rows = jittered(seed)
    table = "at,what\n" + "".join(f"{time},{item}\n" for time, (item,) in rows)
    assert taken(text(lines(rows), format="pami", reorder="10s")) == by_time(rows)
    assert taken(text(table, time="at", item="what", reorder=10)) == by_time(rows)
    assert taken(text(lines(rows), format="pami"), reorder="10s") == by_time(rows)
    assert taken(rows, reorder="10s") == by_time(rows)
    assert mine(rows, timed=True, reorder="10s").transactions == len(rows)


@pytest.mark.parametrize("store", ["file", "pickle"])
def test_a_miner_holds_rows_across_calls_and_saves(store, tmp_path):
    miner = Miner(reorder=10)
    miner.update(text("0 a\n20 a\n25 text\n", format="pami"))
    miner.add([("object",)], 22)
    assert (miner.transactions, miner.held) == (1, 3)
    with pytest.raises(ValueError, match=r"14 comes after 25.*later than reorder"):
        miner.add(["b"], 14)
    with pytest.raises(ValueError, match="call flush"):
        Miner(reorder=10).extend(miner)
    miner.save(tmp_path / "state")
    miner = Miner.load(tmp_path / "state") if store == "file" else pickle.loads(pickle.dumps(miner))
    miner.add(["b"], 21)
    miner.add(["a"], 33)
    assert miner.transactions == 4
    miner.flush()
    assert [miner.tidsets([item]) for item in ("b", ("object",), "text")] == [[[3]], [[4]], [[5]]]


def test_a_state_keeps_the_rows_that_are_held(tmp_path):
    (one := tmp_path / "one").write_text("0 a\n20 a\n25 b\n")
    (two := tmp_path / "two").write_text("22 b\n50 a\n")
    flags = "--format pami --reorder 10s"
    assert [row["support"] for row in records("mine", one, two, flags)] == [3, 2]
    assert "2 held back" in run("mine", one, flags, "--state", tmp_path / "state").err
    found = records("mine", two, flags, "--state", tmp_path / "state")
    assert [row["support"] for row in found] == [2, 2]


def test_a_row_that_is_too_late():
    rows = numbered([*range(30), 3, 30])
    with Miner() as miner:
        with pytest.raises(InputError, match=r"line 31: 3 comes after 29.*skip_bad_rows"):
            miner.update(text(lines(rows), format="pami", reorder=10))
        assert miner.transactions == 30
    for options in ({"reorder": 10}, {}):
        source = text(lines(rows), format="pami", skip_bad_rows=True, **options)
        assert taken(source) == rows[:30] + rows[31:]
        assert "1 late row skipped" in source.summary()
    source = text(lines(rows), format="pami", skip_bad_rows=True)
    assert taken(source, reorder=10) == rows[:30] + rows[31:]
    assert "1 late row skipped" in source.summary()


@pytest.mark.parametrize(
    "options", [{"allow_late": True}, {"reorder": "5s"}, {"skip_bad_rows": True}]
)
def test_a_lone_time_far_ahead_gets_the_newest_one(options):
    source = text(lines(numbered([10, 20, 30, 86_440, 50, 60])), format="pami", **options)
    assert taken(source) == numbered([10, 20, 30, 30, 50, 60])
    assert "1 lone row far ahead given the newest time" in source.summary()
    source = text(lines(numbered([86_440, 10, 20, 30])), format="pami", **options)
    assert taken(source) == numbered([10, 10, 20, 30])
    assert "1 lone row far ahead" in source.summary()


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        ([1, 5, 3, 6], [1, 5, 5, 6]),
        ([2, 5, 1], [2, 5, 5]),
        ([1, 2, 3, 9000, 9001, 4], [1, 2, 3, 9000, 9001, 9001]),
        ([1, 2, 3, 9000], [1, 2, 3, 9000]),
        ([10**18 + 2, 10**18, 10**18 + 3], [10**18 + 2, 10**18 + 2, 10**18 + 3]),
    ],
)
def test_allow_late_gives_other_rows_the_newest_time(times, expected):
    assert taken(text(lines(numbered(times)), format="pami", allow_late=True)) == numbered(expected)


def test_reorder_needs_times():
    with pytest.raises(ValueError, match="reorder needs times"):
        mine(text("a b\n", reorder=5))
    with pytest.raises(ValueError, match="reorder needs times"):
        Miner(reorder=5).add(["a"])


# ---- Several files ----


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("packed", [False, True])
def test_files_are_merged_by_time(seed, packed, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "CACHED_BLOCK", 1)
    monkeypatch.setattr(files, "SMALLEST_SHARE", 40)
    monkeypatch.setattr(files, "EXCERPT", 100)
    chance, hosts = random.Random(seed), []
    for host in range(4):
        start = chance.choice([0, 0, 30, 100])
        times = sorted(chance.choices(range(start, start + 50), k=chance.choice([0, 30, 40, 50])))
        hosts.append([(time, [f"{host}.{place}"]) for place, time in enumerate(times)])
        content = lines(hosts[-1]).encode()
        (tmp_path / f"{host}").write_bytes(gzip.compress(content) if packed else content)
    assert taken(read(sorted(tmp_path.iterdir()), format="pami")) == by_time(chain(*hosts))


def test_files_that_follow_one_another_are_not_merged(tmp_path):
    (tmp_path / "a").write_text("1 a\n2 b\n"), (tmp_path / "b").write_text("2 c\n3 d\n")
    source = read(sorted(tmp_path.iterdir()), format="pami")
    assert mine(source).transactions == 4
    assert "merged" not in source.summary()


def test_one_files_bad_time_holds_up_no_other(tmp_path):
    (tmp_path / "a").write_text(lines([(time, ["a"]) for time in (0, 2, 4, 9000, 8, 10, 12)]))
    (tmp_path / "b").write_text(lines([(time, ["b"]) for time in range(1, 30, 2)]))
    result = mine(read(sorted(tmp_path.iterdir()), format="pami", reorder=1))
    assert [(row.support, row.regularity) for row in result] == [(15, 2), (7, 17)]
    with pytest.raises(InputError, match="a, line 5: times must not decrease"):
        mine(read(sorted(tmp_path.iterdir()), format="pami"))


# ---- Sorted tables ----

MOMENTS = [datetime(2023, 12, 30, 23, 59, 58) + timedelta(hours=9 * n, seconds=n) for n in range(9)]


@pytest.mark.parametrize(
    ("spelling", "options"),
    [
        ("%Y-%m-%dT%H:%M:%S", {}),
        ("%Y-%m-%d,%H:%M:%S.000", {"time": ["day", "at"]}),
        ("%d/%m/%Y %I:%M:%S %p", {}),
        ("%y%m%d %H%M%S", {"time_format": "%y%m%d %H%M%S"}),
        ("%a %b %d %H:%M:%S %Y", {}),
        ("%b %d %H:%M:%S", {"year": 2023}),
        ("%d.%m. %H:%M:%S", {"year": 2023, "time_format": "%d.%m. %H:%M:%S"}),
    ],
)
def test_a_sorted_table_needs_no_database(spelling, options, monkeypatch):
    monkeypatch.setitem(sys.modules, "htkrimp.sources.tables.grouping", None)
    rows = numbered(MOMENTS)
    content = "day," * ("," in spelling) + "at,what\n"
    content += "".join(f"{time:{spelling}},{item}\n" for time, (item,) in rows)
    assert taken(text(content, **{"time": "at"} | options, item="what", sorted=True)) == rows


@pytest.mark.parametrize(
    ("cell", "time_format"),
    [
        ("01/Mar/2024:10:00:00 -0230", None),
        ("2024-03-01T13:30:00+01:00", None),
        ("1709296200000", "milliseconds"),
        ("1709296200000000000", "nanoseconds"),
    ],
)
def test_sorted_times_with_zones(cell, time_format):
    source = text(f"at,what\n{cell},a\n", time="at", time_format=time_format, item=2, sorted=True)
    assert taken(source) == [(datetime(2024, 3, 1, 12, 30, tzinfo=UTC), ["a"])]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["5", "7", "6"], "line 4: times must not decrease, but 6 comes after 7"),
        (["13/01/2024", "12/01/2024"], "line 3: times must not decrease"),
        (["13/01/2024", "soon"], "line 3: the time 'soon' is not a date.*skip_bad_rows"),
        (
            ["01/01/2024", "02/01/2024"],
            "no row tells which: give time_format='dmy' or time_format='mdy'",
        ),
        (["1709296200000"], "look like milliseconds"),
        (["45364.375", "45364.5"], "spreadsheet.*time_format='excel'"),
    ],
)
def test_what_a_sorted_table_must_not_have(cells, cause):
    content = "at,what\n" + "".join(f"{cell},a\n" for cell in cells)
    with pytest.raises(InputError, match=cause):
        mine(text(content, time="at", item="what", sorted=True), max_gap="1h")


# ---- Raw logs ----


def syslog(times):
    return "".join(f"{t:%b} {t.day:2} {t:%T} web row{n}[7]: done\n" for n, t in enumerate(times))


def test_a_log_rolls_over_at_new_year_also_when_a_line_is_late():
    times = [datetime(2023, 12, 31, 23, 59, 58) + timedelta(seconds=n) for n in (0, 3, 1, 5)]
    source = text(syslog(times), pattern=SYSLOG, year=2023, reorder="10s")
    assert taken(source) == by_time(numbered(times))


@pytest.mark.parametrize("days", [2, 360])
def test_without_a_year_the_first_line_is_in_the_past(days):
    first = datetime.now(UTC).replace(tzinfo=None, microsecond=0) - timedelta(days)
    assert taken(text(syslog([first]), pattern=re.compile(SYSLOG))) == numbered([first])


def test_a_state_keeps_the_year(tmp_path):
    (tmp_path / "old").write_text(syslog([datetime(2005, 12, 30)]))
    (tmp_path / "new").write_text(syslog([datetime(2006, 1, 2)]))
    for name in "old", "new":
        flags = "--year 2005 --pattern", SYSLOG.replace(" ", r"\s"), "--state", tmp_path / "state"
        assert run("mine", tmp_path / name, *flags).status == 0
    assert Miner.load(tmp_path / "state").explain(["row0"]).last == datetime(2006, 1, 2)


def test_a_line_that_does_not_match_is_a_bad_row():
    content = syslog(MOMENTS[:1]) + "\n  at Main.java\r\n" + syslog(MOMENTS[1:2])
    with pytest.raises(InputError, match=r"line 3: pattern does not match '  at Main\.java'"):
        mine(text(content, pattern=SYSLOG))
    source = text(content, pattern=SYSLOG, item="host", skip_bad_rows=True)
    assert mine(source)[0][:2] == (("web",), 2)
    assert "1 bad row skipped" in source.summary()


def test_a_log_with_no_readable_time_is_an_error():
    source = text("soon a\nlater b\n", pattern=r"(?P<time>\w+) (?P<item>.)", skip_bad_rows=True)
    with pytest.raises(InputError, match="all 2 rows are bad"):
        mine(source)


def test_a_patterns_groups_are_columns_like_any():
    pytest.importorskip("duckdb")
    content = "5 [7] open\n6 [8] open\n7 [7] close\n8 [9] debug\n"
    pattern = r"(?P<at>\d+) \[(?P<pid>\d+)\] (?P<what>\w+)"
    source = text(content, pattern=pattern, transaction="pid", time="at", where="what <> 'debug'")
    assert [row.items for row in mine(source)] == [("open",), ("close",), ("close", "open")]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"pattern": "("}, "not a regular expression"),
        ({"pattern": r"(\w+)"}, "named groups"),
        ({"pattern": "(?P<a>.)(?P<b>.)"}, "item must name the group"),
        ({"pattern": SYSLOG, "item": "nothing"}, "no column 'nothing'"),
        ({"pattern": SYSLOG, "format": "pami"}, "does not go with pattern"),
    ],
)
def test_a_wrong_pattern_is_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        mine(text("ab\n", **options))


def test_the_periods_of_a_real_syslog(shared):
    pattern = r"(?P<time>.{15}) .* (?P<item>E\d+)$"
    found = periods(read(shared / "data/logs/linux.log", pattern=pattern, reorder="10s"))
    days = {row.items[0]: round(row.period / timedelta(1), 1) for row in found}
    assert days == {"E8": 1, "E101": 1, "E102": 1, "E37": 7, "E38": 7, "E90": 7}


@pytest.mark.parametrize("year", [2023, 2025, 2026])
def test_a_leap_day_does_not_move_a_log_to_another_year(year):
    log = "Feb 28 12:00:00 a\nFeb 29 12:00:00 a\nMar  1 12:00:00 a\n"
    with pytest.raises(ValueError, match="needs a leap year: give year"):
        mine(text(log, pattern=r"(?P<time>.{15}) (?P<item>a)", year=year))
