"""The command as a process: its pipes, signals, terminal and imports."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from command_line import SHOP, start, write
from systems import needs_dev_full, windows_lacks

import htkrimp


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_standard_input_and_utf_8_whatever_the_locale(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    process = start("mine", "-", "-k", 1, "--output-format", "spmf")
    out, _ = process.communicate("é b\né\n".encode())
    assert (process.returncode, out.decode()) == (0, "é #SUP: 2 #MAXPER: 1\n")


def test_a_reader_that_leaves_ends_it_quietly():
    data = write("data", " ".join("abcdefghijklmnopq"))
    with start("mine", data, "-k", 100_000) as process:
        assert process.stdout.readline().split() == [b"support", b"regularity", b"items"]
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@needs_dev_full
def test_a_full_disk_under_standard_output():
    with open("/dev/full", "wb") as full, start("mine", SHOP, stdout=full) as process:
        assert (
            process.stderr.read() == b"htkrimp: error: standard output: No space left on device\n"
        )
        assert process.wait() == 1


def test_ctrl_c():
    restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with start("mine", "-", preexec_fn=restore) as process:
        process.stdin.write(b"a b\n" * 100_000)  # more than a pipe holds, so it is being read
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert process.communicate() == (b"", b"htkrimp: interrupted\n")
        assert process.returncode == 130


@windows_lacks("pseudo-terminals")
def test_progress_shows_only_on_a_terminal():
    screen, terminal = os.openpty()
    pytest.importorskip("termios").tcsetwinsize(terminal, (24, 80))
    watched, logged = start("mine", "-", stderr=terminal), start("mine", "-")
    os.close(terminal)
    for pause in (0.6, 0):
        for process in (watched, logged):
            process.stdin.write(b"a b\n" * 600_000)
            process.stdin.flush()
        time.sleep(pause)
    assert b"reading" not in logged.communicate()[1]
    watched.communicate()
    assert b"reading" in os.read(screen, 4096)
    os.close(screen)


def test_a_small_job_imports_nothing_heavy():
    code = (
        "import sys; before = set(sys.modules); from htkrimp.cli import main;"
        f" main(['mine', {str(SHOP)!r}, '-o', {os.devnull!r}]); print(*set(sys.modules) - before)"
    )
    environment = os.environ | {"PYTHONPATH": str(Path(htkrimp.__file__).parents[1])}
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True, env=environment)
    heavy = {"numpy", "tqdm", "logging", "dataclasses", "inspect", "shutil", "duckdb", "tempfile"}
    assert "htkrimp.miner" in loaded.split() and not heavy.intersection(loaded.split())
