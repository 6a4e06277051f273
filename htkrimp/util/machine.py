"""Finds what this process may use of the machine."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from .system import PHYSICAL_MEMORY

DEFAULT_MEMORY_LIMIT = 2**30


def _cgroup_limits(listing: str, root: str) -> Iterator[int]:
    """Yields the memory limits of this process's control groups (v1 or v2) and their parents."""
    with suppress(OSError), open(listing, encoding="utf-8") as groups:
        for _, controllers, path in (line.rstrip("\n").split(":", 2) for line in groups):
            if controllers not in ("", "memory"):
                continue
            name = "memory.limit_in_bytes" if controllers else "memory.max"
            folders = path.split("/")
            for depth in range(1, len(folders) + 1):
                file = os.path.join(root, controllers, *folders[1:depth], name)
                with suppress(OSError, ValueError), open(file, "rb") as limit:  # It may say "max".
                    yield int(limit.read())


@cache
def default_memory_limit(listing: str = "/proc/self/cgroup", root: str = "/sys/fs/cgroup") -> int:
    """Returns 1 GiB, or half of what the machine or the control group has if that is less."""
    return min(DEFAULT_MEMORY_LIMIT, min([PHYSICAL_MEMORY, *_cgroup_limits(listing, root)]) // 2)


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
