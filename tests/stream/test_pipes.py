"""A miner that reads an open pipe takes lines as they come, and answers other threads meanwhile."""

import gzip
import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from systems import roomy_pipe

from htkrimp import Miner, read


def wait_for(miner, count):
    deadline = time.monotonic() + 30
    while miner.transactions < count:
        assert time.monotonic() < deadline
        time.sleep(0.005)


@pytest.mark.parametrize(
    ("opening", "line", "options", "mode"),
    [
        ("", "a b{n}\n", {}, "rb"),
        ("", "a b{n}\r\n", {}, "r"),
        ("", "a b{n}\n", {"encoding": "cp1252"}, "raw"),
        ("", '{{"at": {n}.5, "is": ["a"]}}\n', {"time": "at", "format": "jsonl"}, "rb"),
        ("at,is\n", "{n},a\n", {"time": "at", "item": "is", "sorted": True}, "rb"),
        ("", "Mar  1 10:00:0{n} a\n", {"pattern": "(?P<time>.{15}) (?P<item>.)"}, "raw"),
    ],
)
def test_lines_are_taken_as_they_come(opening, line, options, mode):
    out, into = os.pipe()
    miner, last = Miner(), line.format(n=3).encode()
    with (
        open(out, *(["rb", 0] if mode == "raw" else [mode])) as pipe,
        ThreadPoolExecutor(1) as pool,
    ):
        reading = pool.submit(miner.update, read(pipe, **options))
        try:
            os.write(into, (opening + line.format(n=1)).encode())
            wait_for(miner, 1)
            os.write(into, line.format(n=2).encode() + last[:2])
            wait_for(miner, 2)
            assert miner.top(1)[0][:2] == (("a",), 2)
            os.write(into, last[2:].rstrip())
        finally:
            os.close(into)
        reading.result(60)
    assert miner.top(1)[0][:2] == (("a",), 3)


def test_text_that_the_file_has_in_hand_is_not_lost():
    out, into = os.pipe()
    os.write(into, b"title\na b\na\n"), os.close(into)
    with open(out, encoding="utf-8") as pipe, Miner() as miner:
        pipe.readline()
        miner.update(pipe)
        assert miner.transactions == 2


def test_another_thread_may_feed_or_close_meanwhile():
    out, into = os.pipe()
    miner = Miner()
    with open(out, "rb") as pipe, ThreadPoolExecutor(1) as pool:
        reading = pool.submit(miner.update, read(pipe, format="pami"))
        try:
            os.write(into, b"1 a\n")
            wait_for(miner, 1)
            miner.add(["a"], 1.5)  # for which the store is made anew
            os.write(into, b"2 a\n")
            wait_for(miner, 3)
            assert miner.top(1)[0] == (("a",), 3, 0.5)
            miner.close()
            os.write(into, b"3 a\n")
        finally:
            os.close(into)
        with pytest.raises(ValueError, match="closed"):
            reading.result(60)


@pytest.mark.parametrize("content", [b"a b\n" * 9000, gzip.compress(b"a b\n" * 9000)], ids=len)
def test_a_pipe_that_is_full_and_closed_is_read_whole(content):
    out, into = roomy_pipe()
    os.write(into, content), os.close(into)
    with open(out, "rb") as pipe, Miner() as miner:
        miner.update(pipe)
        assert miner.transactions == 9000
