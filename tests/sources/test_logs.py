"""The logs that `pattern` knows by name, and the times of a log."""

import random
from datetime import UTC, datetime, timedelta, timezone

import pytest
from reading import text, transactions

from htkrimp import InputError, Miner, mine, periods, read

PARIS = timezone(timedelta(hours=1))
NOON = datetime(2024, 3, 1, 12)


def times_of(source):
    """Each item's last time."""
    with Miner() as miner:
        miner.update(source)
        rows = miner.top(None, min_support=1, max_length=1)
        return {row.items[0]: miner.explain(row.items).last for row in rows}


@pytest.mark.parametrize(
    ("stamp", "time"),
    [
        ("Mar  1 12:00:00", NOON),
        ("Mar 01 12:00:00", NOON),
        ("<30>Mar 1 12:00:00", NOON),
        ("Mar 01 12:00:00.250000", NOON.replace(microsecond=250_000)),
        ("2024-03-01T12:00:00.000007+01:00", NOON.replace(microsecond=7, tzinfo=PARIS)),
        ("2024-03-01T12:00:00+0100", NOON.replace(tzinfo=PARIS)),
        ("2024-03-01T12:00:00Z", NOON.replace(tzinfo=UTC)),
    ],
)
def test_the_stamps_of_syslog(stamp, time):
    source = text(f"{stamp} web1 cron[7]: (root) done\n", pattern="syslog", year=2024)
    assert times_of(source) == {"cron: (root) done": time}


@pytest.mark.parametrize(
    ("rest", "program", "pid", "message", "item"),
    [
        ("postfix/smtpd[12]: to: a", "postfix/smtpd", "12", "to: a", "postfix/smtpd: to: a"),
        ("kernel: [ 0.1] up", "kernel", "", "[ 0.1] up", "kernel: [ 0.1] up"),
        ("su(pam_unix)[3]: in", "su(pam_unix)", "3", "in", "su(pam_unix): in"),
        ("dbus-:1.2[3]:", "dbus-:1.2", "3", "", "dbus-:1.2:"),
        ("-- MARK --", "", "", "-- MARK --", "-- MARK --"),
    ],
)
def test_the_groups_of_syslog(rest, program, pid, message, item):
    cells = {"host": "web1", "program": program, "pid": pid, "message": message, None: item}
    for group, cell in cells.items():
        source = text(f"Mar  1 12:00:00 web1 {rest}\n", pattern="syslog", item=group)
        assert transactions(source) == [{cell} - {""}]


def test_a_journal_has_banners_and_messages_of_several_lines():
    journal = (
        "-- Logs begin at Fri 2024-03-01 11:00:00 CET, end at Fri 2024-03-01 13:00:00 CET. --\n"
        "Mar 01 12:00:00 web1 app[7]: Traceback:\n"
        "                             ValueError\n"
        "-- Boot 0123456789abcdef0123456789abcdef --\n"
        "Mar 01 12:05:00 web1 kernel: up\n"
    )
    assert transactions(text(journal, pattern="syslog")) == [{"app: Traceback:"}, {"kernel: up"}]
    with pytest.raises(InputError, match="line 6: pattern does not match 'not syslog'"):
        mine(text(journal + "not syslog\n", pattern="syslog"))


REQUEST = '[01/Mar/2024:12:00:00 +0100] "GET /a?id=7 HTTP/1.1" 200 512'
COMMON = {"client": "10.0.0.1", "user": "-", "method": "GET", "path": "/a", "item": "GET /a"}


@pytest.mark.parametrize(
    ("line", "cells"),
    [
        (f"10.0.0.1 - - {REQUEST}", COMMON | {"status": "200", "size": "512"}),
        (rf'10.0.0.1 - - {REQUEST} "/b" "A \"B\"" "-"', {"referrer": "/b", "agent": r"A \"B\""}),
        (f'shop.test:443 10.0.0.1 - - {REQUEST} "-" "-"', COMMON | {"host": "shop.test:443"}),
        (f"::1 - Ann Lee {REQUEST}", {"client": "::1", "user": "Ann Lee"}),
        ('::1 - - [01/Mar/2024:12:00:00 +0100] "-" 408 -', {"item": "-", "status": "408"}),
        (r'::1 - - [01/Mar/2024:12:00:00 +0100] "\x16\x03" 400 0 "-" "-"', {"status": "400"}),
    ],
)
def test_the_groups_of_an_access_log(line, cells):
    for group, cell in cells.items():
        source = text(f"{line}\n", pattern="access", item=group)
        assert times_of(source) == {cell: NOON.replace(tzinfo=PARIS)}


def test_a_slow_request_is_put_in_its_place():
    def log(*clock):
        lines = (f'::1 - - [01/Mar/2024:{it}:00 +0000] "GET /{it} HTTP/2" 200 1\n' for it in clock)
        return "".join(lines)

    found = transactions(text(log("12:00", "12:09", "12:01", "12:10"), pattern="access"))
    assert found == [{f"GET /12:{minute:02}"} for minute in (0, 1, 9, 10)]
    late = log("12:00", "12:09", "12:18", "12:19", "12:01")
    with pytest.raises(InputError, match=r"line 5.*reorder"):
        mine(text(late, pattern="access"))
    assert mine(text(late, pattern="access", reorder="1h")).transactions == 5


@pytest.mark.parametrize(
    "spelling",
    [
        "%b %d %H:%M:%S",
        "%b %d %H:%M:%S.%f",
        "%d/%b/%Y:%H:%M:%S +0100",
        "%a %b %d %H:%M:%S %Y",
        "%m/%d/%Y %I:%M:%S %p",
        "%d %b %Y %H:%M:%S,%f +01:00",
        "%d/%b/%y:%H:%M",
    ],
)
def test_times_in_the_same_hour_are_each_their_own(spelling):
    chance, times = random.Random(1), [datetime(2023, 12, 31, 22, 40)]
    unit = timedelta(seconds=1.000003 if "%f" in spelling else 1 if "%S" in spelling else 60)
    for _ in range(200):
        times.append(times[-1] + chance.choice([0, 1, 2, 3, 300]) * unit)
    log = "".join(f"{time:{spelling}}|{row}\n" for row, time in enumerate(times))
    found = times_of(text(log, pattern=r"(?P<time>.*)\|(?P<item>.*)", year=2023))
    zone = PARIS if "+" in spelling else None
    assert found == {str(row): time.replace(tzinfo=zone) for row, time in enumerate(times)}


def test_an_hour_of_a_day_that_does_not_exist_is_all_bad_rows():
    days = ["Feb 28", "Feb 30", "Mar  1"]
    log = "".join(f"{day} 12:00:{second} a b: {day}\n" for day in days for second in range(10, 30))
    source = text(log, pattern="syslog", year=2023, skip_bad_rows=True)
    assert [row[:2] for row in mine(source)] == [(("b: Feb 28",), 20), (("b: Mar  1",), 20)]
    assert "20 bad rows" in source.summary()
    with pytest.raises(InputError, match="line 21: the time 'Feb 30 12:00:10'"):
        mine(text(log, pattern="syslog", year=2023))


def test_masking_finds_the_events_that_a_real_log_is_labelled_with(shared):
    pytest.importorskip("duckdb")
    logs, pattern = shared / "data/logs", r"^\S+ (?P<time>\S+ \S+) [^[]*\[[^]]*\] (?P<item>.*)"
    raw = periods(read(logs / "openstack.log", pattern=pattern, mask=True), 99)
    labelled = periods(read(logs / "openstack.csv", time=["Date", "Time"], item="EventId"), 99)
    assert len(raw) == 34
    assert sorted(row[1:] for row in raw) == sorted(row[1:] for row in labelled)
    charges = periods(read(logs / "statement.csv", time="Date", item="Payee", mask=True))
    assert (("STREAMCO *",), 24, timedelta(31)) in [row[:3] for row in charges]


def test_a_real_syslog(shared):
    found = periods(read(shared / "data/logs/linux.log", pattern="syslog", year=2005))
    assert (("logrotate: E8",), 43) in [row[:2] for row in found]
