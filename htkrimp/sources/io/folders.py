"""A folder stands for its files, and one with a name such as `day=2024-03-01` also for a column."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import filterfalse
from typing import Any
from urllib.parse import unquote

from ...model.errors import InputError
from ..choosing import mentioned_in, places_named
from ..options import Options
from .blocks import whole_lines
from .compression import CHUNK, ENDINGS
from .opening import STANDARD_INPUT, Input, is_path

_PASSED_OVER = (".", "_", "~$")  # hidden files, Spark's markers and Excel's locks
_NO_VALUE = ("__HIVE_DEFAULT_PARTITION__", "NULL")


def _by_number(name: str) -> list[str | int]:
    """A sorting key under which month=9 comes before month=10."""
    parts = enumerate(re.split(r"([0-9]+)", name))
    return [int(part) if place % 2 else part for place, part in parts]


def _is_passed_over(path: str) -> bool:
    name = os.path.basename(path)
    return name.endswith(".crc") or (name.startswith(_PASSED_OVER) and "=" not in name)


def _walk(folder: str) -> Iterator[str]:
    names = sorted(os.listdir(folder), key=_by_number)
    if "_delta_log" in names:
        cause = "a Delta table keeps files that no longer count: read it with Polars or deltalake"
        raise InputError(cause, folder)
    for name in names:
        path = os.path.join(folder, name)
        if not os.path.isdir(path):
            yield path
        elif not _is_passed_over(path):
            yield from _walk(path)


def _kind(path: str) -> str:
    """The file's extension, without that of compression or a rotated log's number."""
    endings = os.path.basename(path).lower().split(".")[1:]
    return next((it for it in endings[::-1] if it.isalpha() and f".{it}" not in ENDINGS), "")


def _files_in(folder: str) -> list[str]:
    """The folder's files at any depth, in the order of their names."""
    everything = list(_walk(folder))
    if not (paths := list(filterfalse(_is_passed_over, everything))):
        raise InputError("the folder holds no files", folder)
    if odd := next((path for path in paths if _kind(path) != _kind(paths[0])), None):
        one, other = (os.path.relpath(path, folder) for path in (paths[0], odd))
        cause = f"the folder holds files of several kinds, such as {one} and {other}"
        raise InputError(f"{cause}: name the files", folder)
    for path in filter(_is_passed_over, everything):
        if os.path.basename(path).startswith("_") and _kind(path) == _kind(paths[0]) != "":
            cause = "a name that starts with _ is passed over, but this file may hold data"
            raise InputError(f"{cause}: rename it, or name the files", path)
    return paths


def expanded(files: Iterable[Any]) -> list[Any]:
    """The files, with each folder replaced by those in it."""
    opened: list[Any] = []
    for file in files:
        is_folder = is_path(file) and file != STANDARD_INPUT and os.path.isdir(file)
        opened += _files_in(os.fsdecode(file)) if is_folder else [file]
    return opened


def columns_in(path: str, options: Options) -> dict[str, str]:
    """What the folders above a file say of all its rows, for the columns that options mention."""
    *names, _ = os.path.normpath(path).split(os.sep)
    folders = (name.partition("=") for name in names if "=" in name[1:])
    found = {unquote(key): value for key, _, value in folders}
    return {
        name: "" if value in _NO_VALUE else unquote(value)
        for name, value in found.items()
        if mentioned_in(options.where, [name])
        or any(places_named(column, [name]) for column in options.columns)
    }


def with_columns(input: Input, partition: Mapping[str, str], options: Options) -> Input:
    """JSON Lines, or text under a header, with those columns added to each row."""
    first = input.peek(CHUNK).lstrip().partition(b"\n")[0].decode(errors="replace")
    delimiter = options.delimiter or max(",;\t|", key=first.count)
    own = {cell.strip('" \r') for cell in first.split(delimiter)}
    columns = {name: value for name, value in partition.items() if name not in own}
    quotes = options.quotes is not False
    # As in the scanner, a quote counts only at the start of a cell. The group is its closing one.
    quoted_cell = re.compile(rf'(?:^|{re.escape(delimiter)})[ \t]*"(?:[^"]|"")*+("?)'.encode())

    def cells(texts: list[str]) -> bytes:
        written = ['"' + text.replace('"', '""') + '"' for text in texts] if quotes else texts
        return "".join(delimiter + text for text in written).encode()

    def rows() -> Iterator[bytes]:
        ending, values = cells(list(columns)), cells(list(columns.values()))
        blank, open_quote = f"{delimiter} \r\n".encode(), b""
        for block in whole_lines(input):
            lines = block.splitlines(keepends=True)
            for index, line in enumerate(lines):
                if quotes and b'"' in line:
                    open_quote = b'"' if b"" in quoted_cell.findall(open_quote + line) else b""
                if not open_quote and line.strip(blank):
                    lines[index], ending = line.rstrip(b"\r\n") + ending + b"\n", values
            yield b"".join(lines)

    def objects(block: bytes) -> bytes:
        opening = json.dumps(columns)[:-1].encode() + b","
        return b"".join(line.replace(b"{", opening, 1) for line in block.splitlines(keepends=True))

    chunks = map(objects, whole_lines(input)) if first.startswith("{") else rows()
    widened = Input.of_chunks(input.name, chunks)
    widened.original = input
    return widened
