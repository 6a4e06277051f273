"""Holds the only Python that differs by system, and finds what this process may use of it."""

import errno
import os
import re
import stat
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from time import monotonic, sleep
from typing import Any

register_at_fork = getattr(os, "register_at_fork", lambda **_: None)  # Windows does not fork.

if sys.platform == "win32":
    import msvcrt
    from _winapi import GENERIC_READ, INVALID_HANDLE_VALUE, OPEN_EXISTING, PeekNamedPipe
    from glob import glob

    CLOSED_PIPE = errno.EINVAL  # A write fails with this once the reader has left.
    PHYSICAL_MEMORY = 2 * 2**30  # Windows runs on no less, and this is enough for every default.
    SHARE_ALL = 7  # Others may read, write, and rename or delete.
    REPLACING_TIME = 2  # `replace` tries for so many seconds.

    def quote(word: str) -> str:
        """Both cmd and PowerShell take double quotes, and two of them for one."""
        if re.fullmatch(r"[\w%+=:./\\-]+", word):
            return word
        # PowerShell would act on these in double quotes. Only cmd sets PROMPT.
        if re.search("[$`\u201c-\u201e]", word) and "PROMPT" not in os.environ:
            return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'"
        return '"' + re.sub(r'(\\+)(?="|$)', r"\1\1", word).replace('"', '""') + '"'

    def matching_files(word: str) -> list[str]:
        """The shells leave * and ? to the program. Brackets are ordinary characters here."""
        if os.path.exists(word) or not re.search("[*?]", word):
            return [word]
        if not (paths := glob(word.replace("[", "[[]"))):
            raise OSError(errno.ENOENT, "no file matches", word)
        return sorted(paths, key=str.casefold)

    def open_shared(path: str, flags: int) -> int:
        """Opens a file for reading, and lets others rename or delete it meanwhile."""
        import ctypes

        create = ctypes.WinDLL("kernel32", use_last_error=True).CreateFileW
        create.restype = ctypes.c_size_t
        handle = create(path, GENERIC_READ, SHARE_ALL, None, OPEN_EXISTING, 0, None)
        if handle == INVALID_HANDLE_VALUE:
            code = ctypes.get_last_error()
            raise OSError(None, ctypes.FormatError(code), path, code)
        return msvcrt.open_osfhandle(handle, flags)

    def await_input(file: Any, timeout: float | None) -> bool:
        """Windows cannot wait for a pipe, so this looks again, and less often as time passes."""
        began = monotonic()
        with suppress(OSError):  # It has ended, or is no pipe. A read tells which.
            handle = msvcrt.get_osfhandle(file.fileno())
            while not (msvcrt.kbhit() if file.isatty() else PeekNamedPipe(handle)[0]):
                if timeout is not None and monotonic() - began >= timeout:
                    return False
                sleep(min((monotonic() - began) / 8, 0.05))
        return True

    def inherit_access(descriptor: int, path: str, model: str) -> None:
        """A new file takes its permissions from its folder."""

    def replace(source: str, target: str) -> None:
        """Windows replaces no file that is open, as one is briefly by a query or a virus scan."""
        deadline = monotonic() + REPLACING_TIME
        while True:
            try:
                return os.replace(source, target)
            except PermissionError:
                if monotonic() > deadline:
                    cause = "it is open in another program, or read-only"
                    raise OSError(errno.EACCES, cause) from None
                sleep(0.02)

else:
    import select
    from shlex import quote as quote

    CLOSED_PIPE = errno.EPIPE
    PHYSICAL_MEMORY = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    open_shared = os.open

    def matching_files(word: str) -> list[str]:
        """The shell has expanded the patterns."""
        return [word]

    def await_input(file: Any, timeout: float | None) -> bool:
        """Returns whether the file can be read within `timeout` seconds."""
        poll = select.poll()
        poll.register(file, select.POLLIN)
        return bool(poll.poll(None if timeout is None else 1000 * timeout))

    def inherit_access(descriptor: int, path: str, model: str) -> None:
        """Gives a file another's owner, group and permissions, as far as we may."""
        from shutil import copystat

        status = os.stat(model)
        for owner, group in (-1, status.st_gid), (status.st_uid, -1):
            with suppress(OSError):
                os.fchown(descriptor, owner, group)
        with suppress(PermissionError):  # Some file systems have no permissions.
            copystat(model, path)  # This copies the access control list too.
            os.utime(descriptor)
        if os.fstat(descriptor).st_gid != status.st_gid:  # Our group gets only what all had.
            mode = stat.S_IMODE(status.st_mode)
            os.fchmod(descriptor, mode & ~stat.S_IRWXG | mode & (mode & stat.S_IRWXO) << 3)

    def replace(source: str, target: str) -> None:
        os.replace(source, target)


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
