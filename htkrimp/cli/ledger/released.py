"""What 0.1.0 remembered of an input: its size on disk, and the CRCs of 64 KiB at each end.

That cannot be made into a fingerprint, so such entries are kept and checked as they are.
"""

import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from shutil import copyfileobj
from tempfile import TemporaryFile
from typing import Any, BinaryIO, NamedTuple

from ...sources.io.compression import CHUNK, compression_of, decompress
from ...sources.io.opening import Input
from .fingerprint import Fingerprinter

SAMPLE = 1 << 16


class ReleasedEntry(NamedTuple):
    name: str
    inode: int  # 0 for a pipe
    modified: int
    size: int
    sample: str


class Match(NamedTuple):
    """A file that starts as an entry did."""

    entry: ReleasedEntry
    ending: bytes | None  # the last bytes of that part, unless it has changed
    whole: bool  # there is nothing after that part

    def is_in(self, seen: Fingerprinter) -> bool:
        """Whether the text that was passed over ends there. In another encoding it would not."""
        return self.ending is not None and (self.whole or self.ending.endswith(seen.ending))


def released_entries(notes: dict[str, Any]) -> list[ReleasedEntry]:
    """A program may have a note of its own under this name."""
    saved = notes.get("fed")
    return [
        ReleasedEntry(*entry)
        for entry in (saved if isinstance(saved, list) else ())
        if isinstance(entry, list) and list(map(type, entry)) == [str, int, int, int, str]
    ]


def sample_of(head: bytes, tail: bytes) -> str:
    return f"{zlib.crc32(head):08x}{zlib.crc32(tail):08x}"


def sample_file(file: BinaryIO) -> str:
    size = file.seek(0, 2)
    file.seek(0)
    head = file.read(min(SAMPLE, size))
    file.seek(size - len(head))
    return sample_of(head, file.read(len(head)))


def _matches(content: Input, entries: Iterable[ReleasedEntry]) -> Iterator[Match]:
    head, tail, position, checked, crc = content.peek(SAMPLE), b"", 0, 0, 0
    for entry in sorted(entries, key=lambda entry: entry.size):
        crc, checked = zlib.crc32(head[checked : entry.size], crc), entry.size
        if not entry.sample.startswith(f"{crc:08x}"):
            continue
        while chunk := content.read(min(CHUNK, entry.size - position)):
            tail, position = (tail + chunk)[-SAMPLE:], position + len(chunk)
        same = position == entry.size and sample_of(head[: entry.size], tail) == entry.sample
        yield Match(entry, tail if same else None, not content.peek(1))


def contents(path: str) -> Iterator[Input]:
    """A file's bytes, and then any that they decompress to."""
    with open(path, "rb") as file:
        kind = compression_of((content := Input(path, file.readinto, None)).peek(SAMPLE))
        yield content
        if kind:
            file.seek(0)
            yield Input.of_chunks(path, decompress(kind, file.read, path))


def matches(path: str, entries: list[ReleasedEntry]) -> list[Match]:
    return next(filter(None, (list(_matches(it, entries)) for it in contents(path))), [])


def spooled(path: str, entries: list[ReleasedEntry]) -> tuple[Any, ReleasedEntry | None]:
    """A copy of a pipe, which could not be looked at beforehand, and an entry that equals it."""
    copy: Any = TemporaryFile(buffering=0)  # noqa: SIM115
    with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as pipe:
        copyfileobj(pipe, copy)
    copy.name, known = "standard input" if path == "-" else path, (copy.tell(), sample_file(copy))
    copy.seek(0)
    return copy, next((it for it in entries if (it.size, it.sample) == known), None)
