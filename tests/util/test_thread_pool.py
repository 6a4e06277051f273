"""A pool's tasks work on C objects that are freed as soon as its block is left."""

import signal
import threading
import time

import pytest
from systems import WINDOWS

from htkrimp.util.threads import ThreadPool


def test_no_task_outlives_a_pool_whose_thread_was_just_starting(monkeypatch):
    working, finished, start = threading.Event(), [], threading.Thread.start

    def start_and_interrupt(thread):
        start(thread)
        working.wait(60)
        raise KeyboardInterrupt

    monkeypatch.setattr(threading.Thread, "start", start_and_interrupt)
    with pytest.raises(KeyboardInterrupt), ThreadPool(1) as pool:
        pool.submit(lambda: (working.set(), time.sleep(0.05), finished.append(True)))
    assert finished


def test_no_task_outlives_a_pool_after_a_second_interrupt():
    working, finished, main = threading.Event(), [], threading.get_ident()

    def task():
        working.set()
        time.sleep(0.2)  # for the main thread to start waiting for this task
        if WINDOWS:
            signal.raise_signal(signal.SIGINT)
        else:
            signal.pthread_kill(main, signal.SIGINT)
        time.sleep(0.1)
        finished.append(True)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt), ThreadPool(1) as pool:
            pool.submit(task)
            working.wait(60)
            raise KeyboardInterrupt
        assert finished
    finally:
        signal.signal(signal.SIGINT, before)
