"""What this process may use of the machine, and a pool of threads that is safe to interrupt."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from concurrent.futures import Executor

DEFAULT_MEMORY_LIMIT = 2**30


def _cgroup_limits(listing: str, root: str) -> Iterator[int]:
    """The memory limits of this process's control groups, version 1 or 2, and of their parents."""
    with suppress(OSError), open(listing, encoding="utf-8") as groups:
        for _, controllers, path in (line.rstrip("\n").split(":", 2) for line in groups):
            if controllers not in ("", "memory"):
                continue
            name = "memory.limit_in_bytes" if controllers else "memory.max"
            folders = path.split("/")
            for depth in range(1, len(folders) + 1):
                file = os.path.join(root, controllers, *folders[1:depth], name)
                with suppress(OSError, ValueError), open(file, "rb") as limit:  # it may say "max"
                    yield int(limit.read())


@cache
def default_memory_limit(listing: str = "/proc/self/cgroup", root: str = "/sys/fs/cgroup") -> int:
    """1 GiB, or half of what the machine or the control group has if that is less."""
    physical = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return min(DEFAULT_MEMORY_LIMIT, min([physical, *_cgroup_limits(listing, root)]) // 2)


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@contextmanager
def thread_pool(threads: int) -> Iterator["Executor"]:
    """No task outlives the block, even after a second Ctrl-C: it would be using freed memory.

    Joining is not enough. Ctrl-C in Thread.start hides the thread from its pool, and in Thread.join
    it marks the thread as ended.
    """
    from concurrent.futures import Future, ThreadPoolExecutor

    running: list[None] = []
    over = False

    def run(task: Callable[[], Any]) -> Any:
        running.append(None)
        try:
            return None if over else task()
        finally:
            running.pop()

    class Pool(ThreadPoolExecutor):
        def submit(self, task: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
            return super().submit(run, partial(task, *args, **kwargs))

    pool = Pool(threads, thread_name_prefix="htkrimp")
    try:
        yield pool
    finally:
        over = True
        while running:
            try:  # noqa: SIM105 (suppress could itself be interrupted)
                time.sleep(0.001)
            except KeyboardInterrupt:
                pass
        pool.shutdown()
