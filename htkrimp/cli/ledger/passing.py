"""Taking off an input what comes before its new part."""

import re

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


def finish_line(input: Input, seen: Fingerprinter) -> bool:
    """Takes the end of a last line that was fed without one. Says if the line has grown instead."""
    if not (line := seen.hasher.unfinished):
        return False
    ahead = input.peek(2)
    if line.endswith(b"\r"):
        seen.update(input.read(1 if ahead.startswith(b"\n") else 0))
    elif ahead[:1] in b"\r\n":
        seen.update(input.read(2 if ahead == b"\r\n" else 1))
    else:
        return True
    return False
