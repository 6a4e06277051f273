"""Runs tasks in a pool of threads. They work on C objects, and so must not outlive the pool.

concurrent.futures does not promise that after a Ctrl-C, and takes longer to import than a file of a
few megabytes takes to mine. Even threading is imported only once there is a task.
"""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from contextvars import copy_context
from functools import partial
from typing import Any, TypeVar

Outcome = TypeVar("Outcome")


class ThreadPool(AbstractContextManager["ThreadPool"]):
    """Threads start with the first tasks. Tasks that are waiting when the block ends never run."""

    def __init__(self, threads: int) -> None:
        self._threads, self._started = threads, 0
        self._running: list[None] = []
        self.is_over = False

    def submit(self, call: Callable[..., Outcome], *arguments: Any) -> Callable[[], Outcome]:
        """Returns a function, to be called once, that waits for the task and gives its outcome."""
        import threading
        from queue import SimpleQueue

        done: SimpleQueue[Outcome | BaseException] = SimpleQueue()

        def result() -> Outcome:
            if isinstance(outcome := done.get(), BaseException):
                raise outcome
            return outcome

        if not self._started:
            self._tasks: SimpleQueue[Any] = SimpleQueue()
        self._tasks.put((partial(copy_context().run, call, *arguments), done))
        if self._started < self._threads:
            self._started += 1
            threading.Thread(target=self._work, name="htkrimp", daemon=True).start()
        return result

    def _work(self) -> None:
        while task := self._tasks.get():
            self._running.append(None)
            call, done = task
            try:
                if not self.is_over:
                    done.put(call())
            except BaseException as error:
                done.put(error)
            self._running.pop()
        self._tasks.put(None)  # This ends the next thread.

    def __exit__(self, *exception: object) -> None:
        self.is_over = True
        if self._started:
            self._tasks.put(None)
        # This polls, as Ctrl-C in Thread.join marks a thread as ended while it still runs.
        while self._running:
            try:  # noqa: SIM105 (suppress could itself be interrupted)
                time.sleep(0.0001)
            except KeyboardInterrupt:
                pass
