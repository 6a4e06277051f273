"""A pool of threads whose tasks work on C objects, and so must not outlive it.

concurrent.futures does not promise that after a Ctrl-C, and takes longer to import than a file of a
few megabytes takes to mine. Even threading is imported only once there is a task.
"""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from contextvars import copy_context
from functools import cached_property
from typing import Any, Generic, TypeVar

Outcome = TypeVar("Outcome")


class Task(Generic[Outcome]):
    def __init__(self, call: Callable[..., Outcome], arguments: tuple[Any, ...]) -> None:
        import threading

        self._call, self._arguments, self._context = call, arguments, copy_context()
        self._error: BaseException | None = None
        self._unfinished = threading.Lock()
        self._unfinished.acquire()

    def run(self) -> None:
        try:
            self._outcome = self._context.run(self._call, *self._arguments)
        except BaseException as error:
            self._error = error
        self._unfinished.release()

    def result(self) -> Outcome:
        with self._unfinished:
            if self._error:
                raise self._error
            return self._outcome


class ThreadPool(AbstractContextManager["ThreadPool"]):
    """Threads start with the first tasks. Tasks that are waiting when the block ends never run."""

    def __init__(self, threads: int) -> None:
        self._threads, self._started = threads, 0
        self._running: list[None] = []
        self.is_over = False

    @cached_property
    def _tasks(self) -> Any:
        from queue import SimpleQueue

        return SimpleQueue()

    def submit(self, call: Callable[..., Outcome], *arguments: Any) -> Task[Outcome]:
        import threading

        task = Task(call, arguments)
        self._tasks.put(task)
        if self._started < self._threads:
            self._started += 1
            threading.Thread(target=self._work, name="htkrimp", daemon=True).start()
        return task

    def _work(self) -> None:
        while task := self._tasks.get():
            self._running.append(None)
            if not self.is_over:
                task.run()
            self._running.pop()
        self._tasks.put(None)  # for the next thread

    def __exit__(self, *exception: object) -> None:
        self.is_over = True
        if self._started:
            self._tasks.put(None)
        # Not by joining: Ctrl-C in Thread.join marks a thread as ended while it still runs.
        while self._running:
            try:  # noqa: SIM105 (suppress could itself be interrupted)
                time.sleep(0.0001)
            except KeyboardInterrupt:
                pass
