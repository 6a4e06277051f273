"""Letting one process at a time have a file."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from .files import blaming


@contextmanager
def locked(path: str, on_busy: Callable[[], object] | None) -> Iterator[None]:
    """Only the folder need exist. `on_busy` is called before a wait, and may raise instead.

    The lock is on a file beside `path`, which is itself replaced when it is saved.
    """
    from filelock import FileLock, Timeout

    folder, name = os.path.split(os.path.realpath(path))
    lock = FileLock(os.path.join(folder, f".htkrimp-{name[:60]}.lock"), mode=0o666)
    with blaming(path, lock.lock_file):
        try:
            lock.acquire(blocking=False)
        except Timeout:
            if on_busy:
                on_busy()
            lock.acquire()
    try:
        yield
    finally:
        with suppress(OSError):  # a waiting run notices that the file is gone, and makes another
            os.unlink(lock.lock_file)
        lock.release()
