"""Saves and looks up the inputs that a state has had."""

import os
import stat
import zlib
from collections import defaultdict
from collections.abc import Iterable
from itertools import islice
from typing import Any, BinaryIO, NamedTuple

from .fingerprint import Fingerprint, key_of

RECENT = 16
SAMPLE = 1 << 16


class Facts(NamedTuple):
    """A file's facts show that it is untouched, and so need not be read."""

    inode: int  # A pipe has 0.
    modified: int  # The time is in nanoseconds.
    size: int
    sample: str  # The sample is the CRCs of its first and last SAMPLE bytes.


def sample_of(head: bytes, tail: bytes) -> str:
    return f"{zlib.crc32(head):08x}{zlib.crc32(tail):08x}"


def sample_file(file: BinaryIO) -> str:
    size = file.seek(0, 2)
    file.seek(0)
    head = file.read(min(SAMPLE, size))
    file.seek(size - len(head))
    return sample_of(head, file.read(len(head)))


def facts_of(path: str) -> Facts | None:
    """Returns None for a pipe or a device."""
    if path == "-" or not stat.S_ISREG((status := os.stat(path)).st_mode):
        return None
    with open(path, "rb") as file:
        return Facts(status.st_ino, status.st_mtime_ns, status.st_size, sample_file(file))


class Entry(NamedTuple):
    name: str  # A file's name is the real path at which it was last seen.
    facts: Facts | None  # Only a whole file has facts.
    content: Fingerprint
    half_size: int = 0  # These are the size and the CRC of a last line that had no line end.
    half_crc: int = 0
    half_key: str | None = None  # The tail knows that line's row by this.

    def ends_like(self, other: "Entry") -> bool:
        return (self.half_size, self.half_crc) == (other.half_size, other.half_crc)


class Entries:
    """The entries are indexed, as a state may have had a file an hour for years."""

    def __init__(self, saved: Iterable[Any]) -> None:
        self.all: dict[Entry, None] = {}
        self._by_key: dict[str, list[Entry]] = defaultdict(list)
        self.by_facts: dict[Facts | None, Entry] = {}
        self.latest: dict[str, Entry] = {}
        """Each name maps to the last entry that had it."""
        for name, facts, content, *half_line in saved:
            self.add(Entry(name, facts and Facts(*facts), Fingerprint(*content), *half_line))
        self.changed = False

    def add(self, entry: Entry, instead_of: Entry | None = None) -> None:
        for old in {entry, instead_of or entry} & self.all.keys():
            del self.all[old]
            self._by_key[old.content.key].remove(old)
            self.by_facts.pop(old.facts, None)
            if self.latest.get(old.name) == old:
                del self.latest[old.name]
        self.all[entry] = None
        self._by_key[entry.content.key].append(entry)
        self.by_facts[entry.facts] = self.latest[entry.name] = entry
        self.changed = True

    def near(self, name: str) -> list[Entry]:
        """Returns the recent entries, newest first, and then the last one under this name."""
        same_name = [self.latest[name]] if name in self.latest else []
        return [*islice(reversed(self.all), RECENT), *same_name]

    def starting_like(self, opening: bytes) -> list[Entry]:
        """Returns the entries with the same first line, the newest last."""
        return self._by_key.get(key_of(opening), [])

    def opening(self, opening: bytes, name: str) -> list[Entry]:
        """Returns the entries that an input with these first bytes may start with.

        Any day may start as a quiet one did, so a short entry counts only if it is near, or equal.
        """
        candidates = [entry for entry in self.near(name) if entry.content.is_short]
        for entry in self.starting_like(opening):
            if not entry.content.is_short or entry.content.size >= len(opening):
                candidates.append(entry)
        return [entry for entry in candidates if entry.content.may_open(opening)]
