"""Letting one process at a time have a file."""

import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from .files import blaming


def _open(lock: str) -> BinaryIO:
    def opener(path: str, flags: int) -> int:
        return os.open(path, flags | os.O_CREAT | os.O_NOFOLLOW, 0o666)

    try:
        return open(lock, "r+b", opener=opener)
    except PermissionError:  # it is another user's, and only NFS needs to write for a lock
        return open(lock, "rb", opener=opener)


def _is_at(file: BinaryIO, path: str) -> bool:
    try:
        return os.path.samestat(os.fstat(file.fileno()), os.stat(path))
    except FileNotFoundError:
        return False


@contextmanager
def locked(path: str, on_busy: Callable[[], object]) -> Iterator[None]:
    """`path` need not exist. `on_busy` is called before each wait, and may raise instead.

    The lock is on a file beside `path`, which is itself replaced when it is saved.
    """
    folder, name = os.path.split(os.path.realpath(path))
    lock = os.path.join(folder, f".htkrimp-{name[:60]}.lock")
    while True:
        with blaming(path, lock):
            file = _open(lock)
        with file:
            try:
                with blaming(path, lock):
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                on_busy()
                fcntl.flock(file, fcntl.LOCK_EX)
            if not _is_at(file, lock):  # the last holder has removed it
                continue
            try:
                yield
            finally:
                with suppress(OSError):
                    os.unlink(lock)
            return
