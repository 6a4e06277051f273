"""Adds the columns that folders such as `day=2024-03-01` stand for."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from urllib.parse import unquote

from ..choosing import mentioned_in, places_named
from ..options import Options
from .blocks import whole_lines
from .compression import CHUNK
from .opening import Input

_NO_VALUE = ("__HIVE_DEFAULT_PARTITION__", "NULL")


def columns_in(path: str, options: Options) -> dict[str, str]:
    """Returns what a file's folders say of all its rows, for the columns that options mention."""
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
    """Adds the partition's columns to each row of JSON Lines, or of text under a header."""
    first = input.peek(CHUNK).lstrip().partition(b"\n")[0].decode(errors="replace")
    delimiter = options.delimiter or max(",;\t|", key=first.count)
    is_json = first.startswith("{")  # Then a row's own field comes later, and so counts.
    own = set() if is_json else {cell.strip('" \r') for cell in first.split(delimiter)}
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

    chunks = map(objects, whole_lines(input)) if is_json else rows()
    widened = Input.of_chunks(input.name, chunks)
    widened.original = input
    return widened
