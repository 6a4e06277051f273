"""Which inputs a state file has been fed, so that none counts twice."""

import io
import os
import stat
import sys
import zlib
from collections.abc import Iterable
from typing import Any, NamedTuple

from ..model.errors import InputError

SAMPLE = 1 << 16  # bytes from each end stand for an input's content, so that it is read just once


class Entry(NamedTuple):
    name: str
    inode: int  # 0 for a pipe
    modified: int
    size: int
    sample: str


def _digest(head: bytes, tail: bytes) -> str:
    return f"{zlib.crc32(head):08x}{zlib.crc32(tail):08x}"


def _sample(path: str, size: int) -> str:
    """Stands for a file's first `size` bytes."""
    with open(path, "rb") as file:
        head = file.read(min(SAMPLE, size))
        file.seek(size - len(head))
        return _digest(head, file.read(len(head)))


class Pipe(io.RawIOBase):
    """An input that cannot be looked at beforehand, so it is sampled as it passes."""

    def __init__(self, path: str) -> None:
        self.name = "standard input" if path == "-" else path
        self._path = path
        self._file: Any = None
        self._size = 0
        self._head = self._tail = b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._file is None:  # not sooner: opening a named pipe waits for its writer
            self._file = sys.stdin.buffer if self._path == "-" else io.FileIO(self._path)
        count: int = self._file.readinto(buffer)
        self._size += count
        self._head += buffer[: min(count, SAMPLE - len(self._head))]
        self._tail = (self._tail + buffer[max(count - SAMPLE, 0) : count])[-SAMPLE:]
        return count

    def finish(self) -> Entry:
        if self._file and self._path != "-":
            self._file.close()
        return Entry(self.name, 0, 0, self._size, _digest(self._head, self._tail))


class Ledger:
    """With `again`, it records inputs but lets all of them through."""

    def __init__(self, saved: Iterable[Any], again: bool) -> None:
        self.entries = list(map(Entry._make, saved))
        self.skipped = 0
        earlier = [] if again else self.entries
        self._untouched = {entry[1:] for entry in earlier}
        self._by_content = {(entry.size, entry.sample): entry for entry in earlier}
        self._by_name = {entry.name: entry for entry in earlier}
        self._by_inode = {entry.inode: entry for entry in earlier}
        self._pipes: list[Pipe] = []

    def _record(self, name: str, entry: Entry) -> None:
        if twin := self._by_content.get((entry.size, entry.sample)):
            raise InputError(
                f"it looks like a copy of what the state has already had from {twin.name!r}:"
                " leave it out, or add --again if it is new data",
                name,
            )
        if entry.size:
            self.entries.append(entry)

    def _refuse_if_grown(self, path: str, entry: Entry) -> None:
        for before in filter(
            None, (self._by_name.get(entry.name), self._by_inode.get(entry.inode))
        ):
            if before.size < entry.size and _sample(path, before.size) == before.sample:
                raise InputError(
                    f"the state has already had its first {before.size:,} bytes: feed only the"
                    f" rest (tail -c +{before.size + 1}), or add --again if it is all new data",
                    path,
                )

    def admit(self, path: str) -> str | Pipe | None:
        """What to read for a path. Nothing, if it was fed and has not been touched since."""
        if path == "-" and sys.stdin is None:
            return path  # for the reader to refuse
        if path == "-" or stat.S_ISFIFO((status := os.stat(path)).st_mode):
            self._pipes.append(Pipe(path))
            return self._pipes[-1]
        if not stat.S_ISREG(status.st_mode):
            return path
        facts = status.st_ino, status.st_mtime_ns, status.st_size, _sample(path, status.st_size)
        if facts in self._untouched:
            self.skipped += 1
            return None
        entry = Entry(os.path.abspath(path), *facts)
        self._refuse_if_grown(path, entry)
        self._record(path, entry)
        return path

    def check_pipes(self) -> None:
        """Once they have been read."""
        for pipe in self._pipes:
            self._record(pipe.name, pipe.finish())
