"""A folder as its files, and the columns that folders such as `day=2024-03-01` stand for."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ...model.errors import InputError
from .compression import CHUNK, ENDINGS
from .opening import STANDARD_INPUT, Input, is_path

_NO_VALUE = ("__HIVE_DEFAULT_PARTITION__", "NULL")
_PASSED_OVER = (".", "_", "~$")  # hidden files, Spark's markers and Excel's locks


def _by_number(name: str) -> list[str | int]:
    """So that month=9 comes before month=10."""
    return [int(it) if odd % 2 else it for odd, it in enumerate(re.split(r"([0-9]+)", name))]


def _walk(folder: str) -> Iterator[str]:
    names = sorted(os.listdir(folder), key=_by_number)
    if "_delta_log" in names:
        cause = "a Delta table keeps files that no longer count: read it with Polars or deltalake"
        raise InputError(cause, folder)
    for name in names:
        if "=" in name or not name.startswith(_PASSED_OVER):
            path = os.path.join(folder, name)
            yield from _walk(path) if os.path.isdir(path) else [path]


def _kind(path: str) -> str:
    """Its extension, without that of compression or a rotated log's number."""
    endings = os.path.basename(path).lower().split(".")[1:]
    return next((it for it in endings[::-1] if it.isalpha() and f".{it}" not in ENDINGS), "")


def _files_in(folder: str) -> list[str]:
    """At any depth, in the order of their names."""
    if not (paths := [path for path in _walk(folder) if not path.endswith(".crc")]):
        raise InputError("the folder holds no files", folder)
    if odd := next((path for path in paths if _kind(path) != _kind(paths[0])), None):
        one, other = (os.path.relpath(path, folder) for path in (paths[0], odd))
        cause = (
            f"the folder holds files of several kinds, such as {one} and {other}: name the files"
        )
        raise InputError(cause, folder)
    return paths


def expanded(files: Iterable[Any]) -> list[Any]:
    """With each folder's files in its place."""
    opened: list[Any] = []
    for file in files:
        is_folder = is_path(file) and file != STANDARD_INPUT and os.path.isdir(file)
        opened += _files_in(os.fsdecode(file)) if is_folder else [file]
    return opened


def partition_of(path: str) -> dict[str, str]:
    """By column, what the folders above a file say of all its rows."""
    from urllib.parse import unquote

    folders = (name.partition("=") for name in path.split(os.sep)[:-1] if "=" in name[1:])
    return {unquote(key): "" if value in _NO_VALUE else unquote(value) for key, _, value in folders}


def _lines(input: Input) -> Iterator[list[bytes]]:
    rest = b""
    while chunk := input.read(max(CHUNK, len(rest))):
        *lines, rest = (rest + chunk).splitlines(keepends=True)
        yield lines
    yield [rest]


def with_partition(input: Input, partition: Mapping[str, str], delimiter: str | None) -> Input:
    """JSON Lines, or text under a header, with those columns at the end of each row."""
    import json

    first = input.peek(CHUNK).lstrip().partition(b"\n")[0].decode(errors="replace")
    delimiter = delimiter or max(",;\t|", key=first.count)
    own = {cell.strip('" \r') for cell in first.split(delimiter)}
    columns = {name: value for name, value in partition.items() if name not in own}

    def cells(texts: list[str]) -> bytes:
        return "".join(delimiter + '"' + it.replace('"', '""') + '"' for it in texts).encode()

    def rows() -> Iterator[bytes]:
        ending, values, quoted = cells(list(columns)), cells(list(columns.values())), 0
        for lines in _lines(input):
            for index, line in enumerate(lines):
                quoted ^= line.count(b'"') & 1
                if not quoted and line.strip():
                    lines[index], ending = line.rstrip(b"\r\n") + ending + b"\n", values
            yield b"".join(lines)

    def objects() -> Iterator[bytes]:
        opening = json.dumps(columns)[:-1].encode() + b","
        for lines in _lines(input):
            yield b"".join(line.replace(b"{", opening, 1) for line in lines)

    return Input.of_chunks(input.name, objects() if first.startswith("{") else rows())
