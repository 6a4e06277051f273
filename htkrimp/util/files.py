"""A file is written here by one process at a time, and so that it is either whole or as it was."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from typing import BinaryIO

from . import system

Path = str | os.PathLike[str]
_pending: ContextVar[ExitStack | None] = ContextVar("pending", default=None)


@contextmanager
def blaming(name: str, helper: str) -> Iterator[None]:
    """Makes an error about our own file, `helper`, name the user's file instead."""
    try:
        yield
    except OSError as error:
        if error.errno and error.filename in (None, helper):
            raise OSError(error.errno, error.strerror, name) from None
        raise


def _sync(folder: str) -> None:
    """Flushes a folder to disk, if its file system can. The new file is in place either way."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def _replacement(name: str) -> Iterator[BinaryIO]:
    """Yields a file beside `name`, which takes its place unless the block fails."""
    target = os.path.realpath(name)
    folder, exists = os.path.dirname(target), os.path.exists(target)
    temporary = os.path.join(folder, f".htkrimp-{os.urandom(6).hex()}.tmp")
    opener = partial(os.open, mode=0o600 if exists else 0o666)
    try:
        with blaming(name, temporary), open(temporary, "xb", opener=opener) as file:
            if exists:
                system.inherit_access(file.fileno(), temporary, target)
            yield file
            file.close()  # Windows moves no open file.
            system.replace(temporary, target)
        _sync(folder)
    finally:
        with suppress(OSError):
            os.unlink(temporary)


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Writes beside `path`, and moves the file into place once it is safely on disk."""
    name = os.fspath(path)
    # A device, a pipe, or a file that the shell opened for us, is not ours to replace.
    if os.path.exists(name) and (
        not os.path.isfile(name) or name.startswith(("/dev/std", "/dev/fd/"))
    ):
        with open(name, "ab") as file:
            yield file
        return
    with ExitStack() as stack:
        yield (replacement := stack.enter_context(_replacement(name)))
        replacement.flush()
        os.fsync(replacement.fileno())
        if pending := _pending.get():
            pending.push(stack.pop_all())


@contextmanager
def written_together() -> Iterator[None]:
    """Each `atomic_write` in the block waits until all are on disk. Then the last moves first."""
    with ExitStack() as pending:
        token = _pending.set(pending)
        try:
            yield
        finally:
            _pending.reset(token)


@contextmanager
def locked(path: str, on_busy: Callable[[], object] | None) -> Iterator[None]:
    """Locks `path`, of which only the folder need exist. `on_busy` precedes a wait, and may raise.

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
        with suppress(OSError):  # A waiting run notices that the file is gone, and makes another.
            os.unlink(lock.lock_file)
        lock.release()
