"""Reads what 0.1.0 kept of an input: its size on disk, and the CRCs of 64 KiB at each end.

That tells whether a file starts with such an input, and then that part can get a fingerprint.
"""

import sys
import zlib
from collections.abc import Iterator
from contextlib import nullcontext
from shutil import copyfileobj
from tempfile import TemporaryFile
from typing import Any, NamedTuple

from ...sources.io.compression import CHUNK, compression_of, decompress
from ...sources.io.opening import Input
from .entries import SAMPLE, Facts, sample_file, sample_of

Released = dict[Facts, str]
"""The facts of each input that 0.1.0 was fed map to its name."""


class Match(NamedTuple):
    """A match says that a file starts as one of those inputs did."""

    name: str
    size: int
    ending: bytes | None  # These are the last bytes of that part, or None if it has changed.
    whole: bool  # If so, there is nothing after that part.


def released_inputs(notes: dict[str, Any]) -> Released:
    """A program may have a note of its own under this name."""
    saved = notes.get("fed")
    return {
        Facts(*entry[1:]): entry[0]
        for entry in (saved if isinstance(saved, list) else ())
        if isinstance(entry, list) and list(map(type, entry)) == [str, int, int, int, str]
    }


def _matches(content: Input, released: Released) -> Iterator[Match]:
    head, tail, position, checked, crc = content.peek(SAMPLE), b"", 0, 0, 0
    for facts in sorted(released, key=lambda facts: facts.size):
        crc, checked = zlib.crc32(head[checked : facts.size], crc), facts.size
        if not facts.sample.startswith(f"{crc:08x}"):
            continue
        while chunk := content.read(min(CHUNK, facts.size - position)):
            tail, position = (tail + chunk)[-SAMPLE:], position + len(chunk)
        same = position == facts.size and sample_of(head[: facts.size], tail) == facts.sample
        yield Match(released[facts], facts.size, tail if same else None, not content.peek(1))


def contents(path: str) -> Iterator[Input]:
    """Yields a file's bytes, and then any that they decompress to."""
    with open(path, "rb") as file:
        kind = compression_of((content := Input(path, file.readinto, None)).peek(SAMPLE))
        yield content
        if kind:
            file.seek(0)
            yield Input.of_chunks(path, decompress(kind, file.read, path))


def matches(path: str, released: Released) -> list[Match]:
    return next(filter(None, (list(_matches(it, released)) for it in contents(path))), [])


def spooled(path: str, released: Released) -> tuple[Any, str | None]:
    """Returns a copy of a pipe, which cannot be read twice, and the name of an equal input."""
    copy: Any = TemporaryFile(buffering=0)  # noqa: SIM115
    with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as pipe:
        copyfileobj(pipe, copy)
    copy.name, known = "standard input" if path == "-" else path, (copy.tell(), sample_file(copy))
    copy.seek(0)
    equal = (name for it, name in released.items() if (it.size, it.sample) == known)
    return copy, next(equal, None)
