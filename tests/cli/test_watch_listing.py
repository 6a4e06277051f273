"""What `htkrimp watch` shows of its items: the listing of a state, and the metrics."""

import csv
import json
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest
from command_line import records, run
from systems import windows_lacks
from watching import FLAGS, HEADER, OUTAGE, PATIENCE, append, fleet, table, watching

import htkrimp

MANUAL = (Path(__file__).parents[2] / "docs" / "watching.md").read_text(encoding="utf-8")
ODD = '=a"} 1\\n\x1b[2J é'


@pytest.fixture
def log(tmp_path, monkeypatch):
    """In it db1 has fallen silent, and db2 has had one item more."""
    monkeypatch.chdir(tmp_path)
    (path := tmp_path / "jobs.csv").write_text(HEADER + table(OUTAGE[:70]) + "1443,db2,login\n")
    return path


def samples(path):
    parser = pytest.importorskip("prometheus_client.parser")
    families = parser.text_string_to_metric_families(Path(path).read_text(encoding="utf-8"))
    found = (sample for family in families for sample in family.samples)
    return {(it.name.removeprefix("htkrimp_"), *it.labels.values()): it.value for it in found}


def promtool(*words, **options):
    if not shutil.which("promtool"):
        pytest.skip("needs promtool, from Debian's package prometheus")
    done = subprocess.run(["promtool", *words], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr


def in_manual(kind):
    return re.search(rf"```{kind}\n(.*?)```", MANUAL, re.S)[1]


def test_a_state_lists_every_item_and_the_silent_first(log):
    run("watch", log, FLAGS, "--state s")
    assert run("watch --state s").out.splitlines() == [
        "standing  rhythm    last seen  deadline  reason                    group  item",
        "silent    every 1m  1141       1321      -                         db1    ping",
        "watched   every 1m  1440       1620      -                         db0    ping",
        "watched   every 1m  1442       1622      -                         db2    ping",
        "too_new   -         1443       -         not seen for long enough  db2    login",
    ]
    fields = "standing", "rhythm", "last_seen", "deadline", "reason", "group", "item"
    silent = dict(zip(fields, ["silent", "every 1m", 1141, 1321, None, "db1", "ping"], strict=True))
    assert records("watch --state s")[0] == silent
    assert run("watch --state s -o s.csv").status == 0
    with open("s.csv", newline="") as file:
        assert next(csv.DictReader(file)) == {name: str(it or "") for name, it in silent.items()}
    assert [row["item"] for row in records("watch --state s --exclude ping")] == ["login"]


def test_a_listing_as_parquet(log):
    parquet = pytest.importorskip("pyarrow.parquet")
    run("watch", log, FLAGS, "--state s")
    assert run("watch --state s -o s.parquet").status == 0
    assert parquet.read_table("s.parquet")["group"].to_pylist() == ["db1", "db0", "db2", "db2"]


def test_the_metrics_of_a_finished_file(log):
    pytest.importorskip("prometheus_client")
    began = time.time()
    assert run("watch", log, FLAGS, "--metrics m.prom").status == 0
    found = samples("m.prom")
    assert began <= found.pop(("updated_timestamp_seconds",)) <= time.time()
    assert found == {
        **{("silent", host, "ping"): host == "db1" for host in ("db0", "db1", "db2")},
        ("last_seen_timestamp_seconds", "db0", "ping"): 1440,
        ("last_seen_timestamp_seconds", "db1", "ping"): 1141,
        ("last_seen_timestamp_seconds", "db2", "ping"): 1442,
    }


def test_an_items_text_stays_text(log):
    pytest.importorskip("prometheus_client")
    lines = (json.dumps({"at": f"2024-03-01 12:{n:02}", "job": ODD}) + "\n" for n in range(30))
    Path("odd.jsonl").write_text("".join(lines))
    run("watch odd.jsonl --time at --item job --timezone Asia/Tokyo --metrics m.prom --state s")
    shown, seen = ODD.replace("\x1b", "\\x1b"), datetime(2024, 3, 1, 3, 29, tzinfo=UTC)
    assert samples("m.prom")["last_seen_timestamp_seconds", "", shown] == seen.timestamp()
    assert "\x1b" not in run("watch --state s").out
    assert ",\"'=a" in run("watch --state s --output-format csv").out


def test_metrics_are_refused_before_any_reading(log, monkeypatch):
    assert "would overwrite the input" in run("watch", log, FLAGS, "--metrics", log).err
    assert "folder does not exist" in run("watch", log, FLAGS, "--metrics no/m.prom").err
    assert "needs a FILE" in run("watch", "--state s --metrics m.prom").err
    monkeypatch.setitem(sys.modules, "prometheus_client", None)
    status, out, err = run("watch", log, FLAGS, "--metrics m.prom")
    assert (status, out) == (1, "") and "pip install prometheus-client" in err


def await_sample(key, value):
    deadline = time.monotonic() + PATIENCE
    while not (Path("m.prom").exists() and samples("m.prom").get(key) == value):
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_the_metrics_keep_up_with_a_followed_file(log):
    pytest.importorskip("prometheus_client")
    with watching(log, *FLAGS.split(), "--follow", "--metrics", "m.prom", "-q"):
        await_sample(("silent", "db1", "ping"), 1)
        append(log, table(fleet([25])))
        await_sample(("silent", "db1", "ping"), 0)


def test_a_silent_stream_shows_everywhere(log):
    pytest.importorskip("prometheus_client")
    words = "-", *FLAGS.split(), "--state", "s", "--metrics", "m.prom"
    with watching(*words) as process:
        process.write(HEADER + table((n / 100, "db1") for n in range(50)))
        await_sample(("silent", "", ""), 1)
        assert "0 silent; the stream is silent" in process.stop(signal.SIGTERM)[2]
    stream = records("watch --state s")[0]
    assert (stream["standing"], stream["item"], stream["last_seen"]) == ("silent", None, 0.49)


@pytest.mark.parametrize("command", ["watch", "periods"])
def test_a_state_holds_later_runs_to_its_masking(command, log):
    flags = "--time ts --item host --sorted"
    for state, first, second in ("a", "--mask", ""), ("b", "", "--mask"):
        assert run(command, log, flags, first, "--state", state).status == 0
        status, _, err = run(command, log, flags, second, "--state", state)
        assert status == 2 and f"made {'with' if first else 'without'} --mask" in err
        assert run(command, log, flags, first, "--state", state).status == 0
        assert run(command, "--state", state).status == 0


@pytest.mark.parametrize("command", ["watch", "periods"])
@pytest.mark.parametrize("mask", [False, True])
def test_so_does_a_state_that_a_program_saved(command, log, mask):
    source = htkrimp.read(log, time="ts", item="host", sorted=True, mask=mask)
    if command == "watch":
        list((holder := htkrimp.Monitor()).run(source))
    else:
        (holder := htkrimp.Miner()).update(source)
    holder.save("s")
    flags = "--time ts --item host --sorted --state s"
    status, _, err = run(command, log, flags, "" if mask else "--mask")
    assert status == 2 and f"made {'with' if mask else 'without'} --mask" in err


@windows_lacks("systemd")
def test_the_manuals_unit_and_rules_page_for_a_silent_job(log):
    """The unit's command writes the metrics, on which promtool then runs the rules."""
    pytest.importorskip("prometheus_client")
    command = re.search(r"ExecStart=\S+ watch (.*)", in_manual("ini").replace("\\\n", ""))[1]
    words = [Path(word).name if word[0] == "/" else word for word in shlex.split(command)]
    rows = (
        f"2024-03-01T00:{at // 60:02}:00Z {host} cron[7]: run {at}\n" for at, host in OUTAGE[:70]
    )
    item = '=a"} \\n\x07 é'  # It has no digit, which the unit's mask would take.
    odd = (f"2024-03-01T00:{at:02}:00Z db0 {item}\n" for at in range(25))
    Path(words[0]).write_text("".join(sorted([*rows, *odd])))
    words[words.index("--metrics") + 1] = "m.prom"
    with watching(*words):
        await_sample(("silent", "db1", "cron: run *"), 1)
    assert ("silent", "db0", item.replace("\x07", "\\x07")) in samples("m.prom")
    with open("m.prom", "rb") as metrics:
        promtool("check", "metrics", stdin=metrics)
    Path("rules.yml").write_text(in_manual("yaml"))
    promtool("check", "rules", "rules.yml")

    lines = Path("m.prom").read_text().splitlines()
    series = dict(line.rsplit(" ", 1) for line in lines if line[0] != "#")
    series = {name: f"{value}+0x30" for name, value in series.items()}
    series["htkrimp_updated_timestamp_seconds"] = "0+60x10 600+0x20"  # It stops after 10 minutes.

    def alerts(name, minute, *labels):
        expected = [{"exp_labels": each} for each in labels]
        return {"alertname": name, "eval_time": f"{minute}m", "exp_alerts": expected}

    cases = [
        {
            "input_series": [{"series": name, "values": it} for name, it in series.items()],
            "alert_rule_test": [
                alerts("Silent", 5, {"group": "db1", "item": "cron: run *"}),
                alerts("WatchDown", 10),
                alerts("WatchDown", 20, {}),
            ],
        },
        {"alert_rule_test": [alerts("WatchDown", 20, {})]},
    ]
    tests = {"rule_files": ["rules.yml"], "tests": [it | {"interval": "1m"} for it in cases]}
    Path("tests.yml").write_text(json.dumps(tests))
    promtool("test", "rules", "tests.yml")
