"""Taking off an input what comes before its new part."""

import re

from ...model.errors import InputError
from ...sources.io.compression import CHUNK
from ...sources.io.opening import Input
from .fingerprint import Fingerprinter

_SPMF_PREAMBLE = re.compile(rb"([ \t]*([@#%][^\r\n]*)?(\r\n?|\n))+")
_SPMF_NAME = re.compile(rb"^@ITEM=.*\n", re.MULTILINE)


def take_spmf_preamble(input: Input) -> bytes:
    """The scanner needs its names each time, and every file may have the same."""
    taken = []
    while found := _SPMF_PREAMBLE.match(input.peek(CHUNK)):
        taken.append(input.read(found.end()))
    return b"".join(taken)


def pass_over(input: Input, size: int, seen: Fingerprinter, spmf: bool) -> bytes:
    """Takes up to `size` bytes, and returns the SPMF names among them."""
    names = []
    while chunk := input.read(min(CHUNK, size - seen.size)):
        names += _SPMF_NAME.findall(seen.hasher.unfinished + chunk) if spmf else []
        seen.update(chunk)
    return b"".join(names)


def finish_line(input: Input, seen: Fingerprinter, first_line: int) -> None:
    """A last line was fed without its end. That may have come since, but nothing else."""
    if not (line := seen.hasher.unfinished):
        return
    ahead = input.peek(2)
    if line.endswith(b"\r"):
        seen.update(input.read(ahead.startswith(b"\n")))
    elif ahead[:1] in b"\r\n":
        seen.update(input.read(2 if ahead == b"\r\n" else 1))
    else:
        raise InputError(
            "the state was fed this line while it had no line end, and it has grown since:"
            " start a new --state file, or feed only the lines below it",
            input.name,
            first_line + seen.lines,
        )
